//! Runs experiments, and writes or checks their files.

mod check;
mod page;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use clap::value_parser;
use rayon::prelude::*;
use sgd_plot::{Sheet, animation, save};

use crate::experiments::{self, Context, Experiment, Shown};
use crate::select::select;

/// Write a CSV for every table and figure, a PNG and an SVG for every figure, and a page that shows them
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cargo xtask reproduce --only table1,fig16 --seeds 3 --out my-results"
)]
pub struct Arguments {
    /// Run only these experiments
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    only: Vec<String>,
    /// The root of all randomness [default: 0]
    #[arg(long, value_name = "S", requires = "out")]
    seed: Option<u64>,
    /// Training runs behind each mean accuracy [default: 10 for Table 1, 4 for Table 2]
    #[arg(long, value_name = "N", requires = "out", value_parser = value_parser!(u64).range(1..=10_000))]
    seeds: Option<u64>,
    /// Threads; the results do not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// A folder of IDX files to use instead of MNIST
    #[arg(long, value_name = "DIR", requires = "out")]
    data: Option<PathBuf>,
    /// Where the files go [default: results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Compute again, write nothing, and fail if a CSV differs
    #[arg(long)]
    check: bool,
    /// List the experiments
    #[arg(long)]
    list: bool,
}

impl Arguments {
    /// The flags that change the numbers.
    fn changes(&self) -> String {
        let data =
            self.data.as_ref().map(|data| data.file_name().unwrap_or(data.as_os_str()).display());
        let flags = [
            self.seed.map(|seed| format!(" --seed {seed}")),
            self.seeds.map(|seeds| format!(" --seeds {seeds}")),
            data.map(|data| format!(" --data {data}")),
        ];
        flags.into_iter().flatten().collect()
    }

    fn folder(&self) -> PathBuf {
        // Cargo sets this when it runs us, so the default is the same from any folder of a checkout.
        let checkout = std::env::var_os("CARGO_MANIFEST_DIR")
            .and_then(|xtask| Some(Path::new(&xtask).parent()?.to_owned()));
        self.out.clone().unwrap_or_else(|| checkout.unwrap_or_default().join("results"))
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let all = experiments::all();
    let chosen = select(&all, &arguments.only, |one| &one.id, |one| one.by_default);
    if arguments.list {
        return list(&all);
    }
    rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.unwrap_or(0).into())
        .build_global()?;
    let context =
        Context::new(arguments.seed.unwrap_or(0), arguments.seeds, arguments.data.as_deref())?;
    let folder = arguments.folder();
    let message = if arguments.check {
        check(&chosen, &context, &folder)?
    } else {
        let seconds = write_files(&chosen, &context, &folder)?;
        let page = folder.join("README.md");
        let shown = sheets_to_show(&all, &chosen, &folder, &arguments.changes())?;
        save(&page, page::render(&shown, &arguments.changes()).as_bytes())?;
        format!("Done in {seconds:.0} s. The results are shown in {}", page.display())
    };
    Ok(writeln!(io::stdout(), "{message}")?)
}

/// Hands each experiment's sheet to `job`, and returns the seconds that all of it took. They share one
/// queue of work, so no core waits while one of them draws, or ends its last run.
fn compute_each(
    chosen: &[&Experiment],
    context: &Context,
    job: &(dyn Fn(&Experiment, &Sheet) -> Result<()> + Sync),
) -> Result<f64> {
    let started = Instant::now();
    chosen.iter().par_bridge().try_for_each(|experiment| {
        job(experiment, &experiment.compute(context).with_context(|| experiment.id.clone())?)?;
        let seconds = started.elapsed().as_secs_f64();
        context.bars.suspend(|| anstream::eprintln!("{seconds:>6.1} s  {}", experiment.id));
        anyhow::Ok(())
    })?;
    Ok(started.elapsed().as_secs_f64())
}

fn write_files(chosen: &[&Experiment], context: &Context, folder: &Path) -> Result<f64> {
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    compute_each(chosen, context, &|experiment, sheet| {
        save(&folder.join(format!("{}.csv", experiment.id)), &sheet.to_csv())?;
        let Shown { figures, frames, .. } = experiment.present(sheet);
        for (stem, figure) in figures {
            figure.save(folder, &stem)?;
        }
        if !frames.is_empty() {
            let gif = animation(frames.len(), |frame| &frames[frame])?;
            save(&folder.join(format!("{}.gif", experiment.id)), &gif)?;
        }
        Ok(())
    })
}

fn check(chosen: &[&Experiment], context: &Context, folder: &Path) -> Result<String> {
    let different = Mutex::new(Vec::new());
    let seconds = compute_each(chosen, context, &|Experiment { id, .. }, sheet| {
        let csv = folder.join(format!("{id}.csv"));
        if let Some(difference) = check::difference(&csv, &sheet.to_csv()) {
            anstream::eprintln!("{difference}");
            different.lock().expect("no holder panics").push(id.clone());
        }
        Ok(())
    })?;
    let mut different = different.into_inner().expect("no holder panics");
    different.sort();
    ensure!(
        different.is_empty(),
        "the saved results differ for {}; if that is intended, run again without --check",
        different.join(", ")
    );
    Ok(format!("All {} CSV files in {} match ({seconds:.0} s).", chosen.len(), folder.display()))
}

/// This run's sheets, and those that earlier runs with the same flags left in `folder`.
fn sheets_to_show<'a>(
    all: &'a [Experiment],
    chosen: &[&Experiment],
    folder: &Path,
    changes: &str,
) -> Result<Vec<(&'a Experiment, Sheet)>> {
    let earlier_page = std::fs::read_to_string(folder.join("README.md")).unwrap_or_default();
    let shown = all.iter().filter(|experiment| {
        chosen.iter().any(|one| one.id == experiment.id)
            || page::shows(&earlier_page, &experiment.id, changes)
    });
    let mut sheets = Vec::new();
    for experiment in shown {
        let path = folder.join(format!("{}.csv", experiment.id));
        if let Ok(bytes) = std::fs::read(&path) {
            let sheet = Sheet::from_csv(&bytes).with_context(|| path.display().to_string())?;
            sheets.push((experiment, sheet));
        }
    }
    Ok(sheets)
}

fn list(all: &[Experiment]) -> Result<()> {
    for experiment in all {
        let note = if experiment.by_default { "" } else { " (only with --only)" };
        writeln!(io::stdout(), "{:<24}{}{note}", experiment.id, experiment.title)?;
    }
    Ok(())
}
