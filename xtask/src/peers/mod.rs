//! Times our code and other libraries on the same work, one after the other.

mod batches;
mod boosting;
mod case;
mod cores;
mod linear;
mod networks;
mod peak;
mod pictures;
mod python;
mod reading;
mod sparse;
mod tables;
mod timing;

use std::io::{self, Write};

use anyhow::Result;
pub use case::Arguments;
use case::Case;
use python::Python;
use timing::Timing;

use crate::select::select;

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut all = networks::cases();
    all.extend(batches::cases());
    all.extend(linear::cases());
    all.extend(boosting::cases());
    all.extend([reading::case(), tables::case(), pictures::case()]);
    all.extend(sparse::cases());
    let chosen = select(&all, &arguments.only, |case| case.id, |_| true);
    let mut out = io::stdout();
    if arguments.list {
        return Ok(all
            .iter()
            .try_for_each(|case| writeln!(out, "{:<20}{}", case.id, case.title))?);
    }
    let python = Python::set_up(&arguments.work)?;
    for case in chosen {
        let pool = cores::pool(case.threads)?;
        let mut timings = pool.install(|| (case.ours)(&python, arguments))?;
        if timings.is_empty() {
            continue;
        }
        let ours = timings.len();
        for peer in case.peers {
            anstream::eprintln!("{}: timing {peer}", case.id);
            timings.push(pool.install(|| python.time(case.script, peer, case.threads))?);
        }
        write!(out, "{}", report(case, &timings, ours))?;
    }
    Ok(())
}

/// A Markdown table of `timings`, of which the first `ours` are ours.
fn report(case: &Case, timings: &[Timing], ours: usize) -> String {
    let threads = match case.threads {
        1 => "one thread".to_owned(),
        threads => format!("{threads} threads"),
    };
    let mut text = format!("### {}\n\n`{}`, {threads}.", case.title, case.id);
    let ratio = |timing: &Timing| timing.seconds / timings[0].seconds;
    let fastest = timings[ours..].iter().map(ratio).fold(f64::INFINITY, f64::min);
    text += &format!(" **{fastest:.1}×** the speed of the fastest peer");
    text += ".\n\n| Implementation | Seconds | Ratio | Notes |\n|---|--:|--:|---|\n";
    for timing in timings {
        let Timing { name, seconds, note } = timing;
        text += &format!("| {name} | {seconds:.4} | {:.1} | {note} |\n", ratio(timing));
    }
    text + "\n"
}
