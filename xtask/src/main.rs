//! Reproduces the tables and figures, and times the workspace beside its peers.

mod experiments;
mod nist;
mod peers;
mod playground;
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
    Nist(nist::Arguments),
    Playground(playground::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Reproduce(arguments) => reproduce::run(&arguments),
        Command::Peers(arguments) => peers::run(&arguments),
        Command::Nist(arguments) => nist::run(&arguments),
        Command::Playground(arguments) => playground::run(&arguments),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    anstream::eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
