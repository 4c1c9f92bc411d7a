//! Times our code and other libraries on the same work, one after the other.

mod batches;
mod boosting;
mod linear;
mod networks;
mod peak;
mod python;
mod reading;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use python::Python;
use serde::Deserialize;

/// Time sgd beside pinned Python libraries, which are installed on first use (about 7 GB)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cargo xtask peers --only one-sample-II")]
pub struct Arguments {
    /// Run only these cases
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Where the virtual environment and the data go
    #[arg(long, value_name = "DIR", default_value = "target/peers")]
    work: PathBuf,
    /// The Fashion-MNIST folder, for the dense cases; by default where Debian's dataset-fashion-mnist puts it
    #[arg(long, value_name = "DIR", default_value = "/usr/share/datasets/fashion-mnist")]
    fashion: PathBuf,
    /// A folder with housing.csv, winequality-white.csv, hour.csv and adult.data; see docs/benchmarks.md
    #[arg(long, value_name = "DIR")]
    tables: Option<PathBuf>,
    /// List the cases
    #[arg(long)]
    list: bool,
}

/// One piece of work that we and our peers do.
struct Case {
    id: &'static str,
    title: &'static str,
    threads: usize,
    /// Saves the peers' data and times our side; the first result is the one compared. None skips the case.
    ours: fn(&Python, &Arguments) -> Result<Vec<Timing>>,
    /// The Python module, and its arguments after the peer's name.
    script: (&'static str, &'static [&'static str]),
    peers: &'static [&'static str],
    /// How many times faster than the fastest peer we mean to be.
    target: Option<f64>,
}

#[derive(Deserialize)]
struct Timing {
    name: String,
    seconds: f64,
    /// What shows that the work was the same, or how it differed.
    note: String,
}

impl Timing {
    fn ours(seconds: f64, note: String) -> Self {
        Self { name: "sgd".into(), seconds, note }
    }
}

/// The least time of five runs, as the peers' is, and the last run's result.
fn best_time<T, E>(mut work: impl FnMut() -> Result<T, E>) -> Result<(f64, T), E> {
    let mut timed = || {
        let start = Instant::now();
        work().map(|result| (start.elapsed().as_secs_f64(), result))
    };
    let mut best = timed()?;
    for _ in 1..5 {
        let (seconds, result) = timed()?;
        best = (seconds.min(best.0), result);
    }
    Ok(best)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut all = networks::cases();
    all.extend(batches::cases());
    all.extend(linear::cases());
    all.extend(boosting::cases());
    all.push(reading::case());
    let chosen = crate::select(&all, &arguments.only, |case| case.id, |_| true);
    let mut out = io::stdout();
    if arguments.list {
        return Ok(all
            .iter()
            .try_for_each(|case| writeln!(out, "{:<20}{}", case.id, case.title))?);
    }
    let python = Python::set_up(&arguments.work)?;
    for case in chosen {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(case.threads).build()?;
        let mut timings = pool.install(|| (case.ours)(&python, arguments))?;
        if timings.is_empty() {
            continue;
        }
        let ours = timings.len();
        for peer in case.peers {
            eprintln!("{}: timing {peer}", case.id);
            timings.push(python.time(case, peer)?);
        }
        write!(out, "{}", report(case, &timings, ours))?;
    }
    Ok(())
}

/// A Markdown table of `timings`, of which the first `ours` are ours.
fn report(case: &Case, timings: &[Timing], ours: usize) -> String {
    let threads = if case.threads == 1 {
        "one thread".to_owned()
    } else {
        format!("{} threads", case.threads)
    };
    let mut text = format!("### {}\n\n`{}`, {threads}.", case.title, case.id);
    let ratio = |timing: &Timing| timing.seconds / timings[0].seconds;
    let fastest = timings[ours..].iter().map(ratio).fold(f64::INFINITY, f64::min);
    text += &format!(" **{fastest:.1}×** the speed of the fastest peer");
    if let Some(target) = case.target {
        text += &format!(
            "; the target of {target}× is {}",
            if fastest >= target { "met" } else { "**missed**" }
        );
    }
    text += ".\n\n| Implementation | Seconds | Ratio | Notes |\n|---|--:|--:|---|\n";
    for timing in timings {
        text += &format!(
            "| {} | {:.3} | {:.1} | {} |\n",
            timing.name,
            timing.seconds,
            ratio(timing),
            timing.note
        );
    }
    text + "\n"
}
