//! Reproduces the tables and figures, and times the workspace beside its peers.

mod experiments;
mod peers;
mod reproduce;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Reproduces sgd's tables and figures, and times it beside its peers
#[derive(Parser)]
#[command(version, bin_name = "cargo xtask")]
enum Command {
    Reproduce(reproduce::Arguments),
    Peers(peers::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Reproduce(arguments) => reproduce::run(&arguments),
        Command::Peers(arguments) => peers::run(&arguments),
    };
    match result {
        Err(error)
            if error
                .downcast_ref()
                .is_none_or(|error: &io::Error| error.kind() != io::ErrorKind::BrokenPipe) =>
        {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// The items whose ids are in `only`, or the default ones if it is empty. An unknown id ends the
/// program as wrong usage.
fn select<'a, T>(
    items: &'a [T],
    only: &[String],
    id: fn(&T) -> &str,
    by_default: fn(&T) -> bool,
) -> Vec<&'a T> {
    let ids: Vec<&str> = items.iter().map(id).collect();
    if let Some(unknown) = only.iter().find(|wanted| !ids.contains(&wanted.as_str())) {
        let message = format!("--only names '{unknown}', but the ids are: {}\n", ids.join(", "));
        clap::Error::raw(clap::error::ErrorKind::InvalidValue, message).exit();
    }
    let wanted = |item: &&T| {
        if only.is_empty() { by_default(item) } else { only.iter().any(|name| name == id(item)) }
    };
    items.iter().filter(wanted).collect()
}
