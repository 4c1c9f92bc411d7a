//! Reproduces the tables and figures, and times the workspace beside its peers.

mod experiments;
mod peers;
mod reproduce;
mod select;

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
            anstream::eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
