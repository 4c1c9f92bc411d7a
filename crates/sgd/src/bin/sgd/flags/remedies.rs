//! The library's messages, in the flags of the command that is running.

use std::sync::LazyLock;

use clap::{Command, CommandFactory};
use sgd_support::wording::{followable, reworded};

use crate::Cli;

/// A model remembers these. The commands that use one accept them, but they change nothing.
const REMEMBERED: [&str; 8] =
    ["target", "features", "ignore", "categorical", "numeric", "text", "task", "transpose"];

static ALL: LazyLock<Vec<Command>> = LazyLock::new(|| leaves(&Cli::command()));
static RUNNING: LazyLock<Command> = LazyLock::new(|| {
    let mut command = Cli::command();
    let mut matches = Cli::command().get_matches();
    while let Some((name, inner)) = matches.remove_subcommand() {
        command = command.find_subcommand(name).expect("clap matched it").clone();
        matches = inner;
    }
    command
});

/// A library's message with flags in place of the settings that it names, and without the remedies
/// that would not work on this command.
pub fn in_flags(message: &str) -> String {
    for_command(message, &RUNNING)
}

fn for_command(message: &str, command: &Command) -> String {
    let kept = followable(message, |name, value| !is_setting(name) || works(command, name, value));
    reworded(&kept, |name, value| {
        is_setting(name).then(|| match value {
            Some("false") => format!("--no-{}", flag(name)),
            Some("true") | None => format!("--{}", flag(name)),
            Some(value) => format!("--{} {value}", flag(name)),
        })
    })
}

fn works(command: &Command, name: &str, value: Option<&str>) -> bool {
    match command.get_name() {
        "eval" | "predict" | "explain" if REMEMBERED.contains(&name) => false,
        "theory" if (name, value) == ("task", Some("classification")) => false,
        _ => has_flag(command, &flag(name)),
    }
}

fn flag(setting: &str) -> String {
    setting.replace('_', "-")
}

fn is_setting(name: &str) -> bool {
    ALL.iter().any(|command| has_flag(command, &flag(name)))
}

fn has_flag(command: &Command, flag: &str) -> bool {
    command.get_arguments().any(|argument| argument.get_long() == Some(flag))
}

/// The commands that can be run.
fn leaves(command: &Command) -> Vec<Command> {
    if command.has_subcommands() {
        command.get_subcommands().flat_map(leaves).collect()
    } else {
        vec![command.clone()]
    }
}

/// These read every string in the source, so that they cannot miss a new message.
#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    use super::*;

    /// The strings of the Rust files under a `path`, apart from their comments and tests.
    fn strings(path: &Path) -> Vec<(PathBuf, String)> {
        if path.is_dir() {
            let entries = fs::read_dir(path).unwrap();
            return entries.flat_map(|entry| strings(&entry.unwrap().path())).collect();
        }
        let source = fs::read_to_string(path).unwrap_or_default();
        let lines = source.lines().take_while(|line| *line != "#[cfg(test)]").map(str::trim);
        let is_code = |line: &&str| !line.starts_with("//") && !line.starts_with("#[expect");
        let code = Vec::from_iter(lines.filter(is_code)).join("\n");
        let code = code.replace(r"\\", "").replace("'\"'", "").replace("\\\n", "");
        let code = code.replace(r#"\""#, "\0");
        let inside = code.split('"').skip(1).step_by(2);
        inside.map(|text| (path.to_owned(), text.replace('\0', "\""))).collect()
    }

    fn messages() -> Vec<(PathBuf, String)> {
        let crates = ["sgd", "sgd-boost", "sgd-core", "sgd-linear", "sgd-table", "nn", "mnist-io"];
        crates.iter().flat_map(|name| strings(&Path::new("..").join(name).join("src"))).collect()
    }

    fn flags_in(text: &str) -> impl Iterator<Item = &str> {
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
        let flags = words.filter_map(|word| word.strip_prefix("--"));
        flags.filter(|flag| flag.starts_with(char::is_alphabetic) && !flag.ends_with('-'))
    }

    #[test]
    fn every_setting_in_a_message_is_some_commands_flag() {
        let mut count = 0;
        for (path, message) in messages() {
            for setting in message.split('`').skip(1).step_by(2) {
                let name = setting.split(" = ").next().unwrap();
                let is_name = name.starts_with(char::is_alphabetic);
                // A name that starts so is a method, for those who call the library.
                let is_method = name.starts_with("with_");
                assert!(is_setting(name) || !is_name || is_method, "`{name}` in {path:?}");
                count += 1;
            }
        }
        assert!(count > 50, "only {count} settings were found");
    }

    #[test]
    fn each_command_is_told_only_of_its_own_flags() {
        for (path, message) in messages().iter().filter(|(_, message)| message.contains('`')) {
            for command in ALL.iter() {
                let said = for_command(message, command);
                let (own, for_training) = said.split_once("train ").unwrap_or((&said, ""));
                for flag in flags_in(own) {
                    assert!(has_flag(command, flag), "{}: {said} ({path:?})", command.get_name());
                }
                assert!(flags_in(for_training).all(is_setting), "{said}");
            }
        }
    }

    #[test]
    fn a_flag_that_is_spelt_out_is_on_the_command_that_its_file_serves() {
        for (path, message) in messages() {
            let file = path.file_stem().unwrap();
            let is_example = message.contains("  sgd ");
            for flag in flags_in(&message).filter(|_| !is_example) {
                assert!(
                    path.iter().any(|part| part == "bin"),
                    "--{flag} in the library's {path:?}"
                );
                let own = Cli::command().find_subcommand(file).map_or(ALL.clone(), leaves);
                assert!(own.iter().any(|command| has_flag(command, flag)), "--{flag} in {path:?}");
            }
        }
    }
}
