//! The `sgd` command.

mod compare;
mod console;
mod eval;
mod explain;
mod export;
mod flags;
mod inspect;
mod outputs;
mod predict;
mod sink;
mod stream;
mod summary;
mod theory;
mod train;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand, value_parser};
use clap_complete::Shell;

/// Train networks, linear models and boosted trees on your own files
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:
  sgd train net mnist --out digits.safetensors
  sgd predict digits.safetensors photo.jpg"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; the results are the same for any number [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), display_order = 900)]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Fit a model to a table or to images
    #[command(
        subcommand,
        after_help = "Example:\n  sgd train boost penguins.csv --target species --out \
                      penguins.safetensors"
    )]
    Train(Box<train::Train>),
    Eval(eval::Eval),
    Predict(predict::Predictions),
    Explain(explain::Explain),
    Inspect(inspect::Inspect),
    Compare(Box<compare::Compare>),
    Theory(Box<theory::Theory>),
    Export(export::Export),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  sgd completions bash > \
                            ~/.local/share/bash-completion/completions/sgd")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

/// Flags that are missing or do not go together.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

fn run(Cli { command, threads }: Cli) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build_global()?;
    match command {
        Command::Train(train) => train.run(),
        Command::Eval(eval) => eval.run(),
        Command::Predict(predictions) => predictions.run(),
        Command::Explain(explain) => explain.run(),
        Command::Inspect(inspect) => inspect.run(),
        Command::Compare(compare) => compare.run(),
        Command::Theory(theory) => theory.run(),
        Command::Export(export) => export.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "sgd", &mut script);
            console::say(String::from_utf8(script)?)
        }
    }
}

fn is_wrong_usage(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(sgd::Error::Fit(cause)) => Some(cause),
        _ => error.downcast_ref(),
    };
    error.is::<Usage>()
        || matches!(error.downcast_ref(), Some(sgd::Error::Usage(_)))
        || matches!(cause, Some(sgd_core::Error::Setting { .. } | sgd_core::Error::Layer { .. }))
}

/// A library for a file format may panic on a damaged file, which the reader turns into an error.
fn hush_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !sgd::table::is_catching_panics() {
            report(panic);
        }
    }));
}

fn main() -> ExitCode {
    hush_caught_panics();
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    // A reader such as `head` has seen all that it wants.
    if error
        .downcast_ref()
        .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    console::note(format!("error: {error:#}"));
    ExitCode::from(if is_wrong_usage(&error) { 2 } else { 1 })
}
