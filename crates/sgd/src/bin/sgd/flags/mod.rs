//! From flags to the library's settings.

mod boost;
mod data;
mod linear;
mod loss;
mod net;
mod rows;
mod run;

pub use boost::BoostFlags;
pub use data::DataFlags;
pub use linear::LinearFlags;
pub use net::{NetFlags, Steps, optimizer};
pub use run::{RunFlags, require_suits};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Command, CommandFactory};

/// Parses one of `all` by its name.
fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find = move |text: String| {
        *all.iter()
            .find(|&&value| name(value).eq_ignore_ascii_case(&text))
            .expect("clap checked the name")
    };
    PossibleValuesParser::new(all.iter().map(|&value| name(value))).map(find)
}

/// A library's message, with flags in place of the settings that it names.
pub fn in_flags(message: &str) -> String {
    sgd::reworded(message, |name, value| {
        let flag = format!("--{}", name.replace('_', "-"));
        match (name, value) {
            _ if !is_flag(&crate::Cli::command(), &flag[2..]) => None,
            (_, Some("false")) => Some(format!("--no-{name}")),
            (_, Some("true") | None) => Some(flag),
            (_, Some(value)) => Some(format!("{flag} {value}")),
        }
    })
}

fn is_flag(command: &Command, name: &str) -> bool {
    command.get_arguments().any(|argument| argument.get_long() == Some(name))
        || command.get_subcommands().any(|subcommand| is_flag(subcommand, name))
}
