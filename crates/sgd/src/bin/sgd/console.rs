//! Results on standard output; notes and progress on standard error.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sgd::Data;

use crate::flags::in_flags;

pub fn say(text: impl Display) -> Result<()> {
    writeln!(anstream::stdout(), "{text}").context("cannot write to standard output")
}

pub fn say_json(value: &impl serde::Serialize) -> Result<()> {
    writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(value)?)
        .context("cannot write to standard output")
}

/// A closed standard error is no reason to fail.
pub fn note(text: impl AsRef<str>) {
    let text = in_flags(text.as_ref());
    text.lines().for_each(|line| drop(writeln!(std::io::stderr(), "{}", harmless(line))));
}

pub fn warn(text: impl Display) {
    note(format!("warning: {text}"));
}

/// How some data was read.
pub fn tell_of(data: &Data) {
    notes(data.notes());
    data.warnings().iter().for_each(warn);
}

pub fn notes(texts: impl IntoIterator<Item: AsRef<str>>) {
    texts.into_iter().for_each(note);
}

/// A user's text must not steer the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Aligned columns: the first `texts` to the left, and the numbers after them to the right.
pub fn table(
    header: impl IntoIterator<Item: AsRef<str>>,
    texts: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .set_header(header.into_iter().map(|name| harmless(name.as_ref())));
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| harmless(&cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if index < texts {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

/// Drawn only on a terminal.
pub fn progress(unit: &'static str, length: usize) -> ProgressBar {
    let bar = spinner("");
    bar.set_length(length as u64);
    show_rounds(&bar, unit);
    bar
}

/// Turns a spinner into a bar.
pub fn show_rounds(bar: &ProgressBar, unit: &'static str) {
    let template = "{spinner} {prefix} {pos}/{len} {bar:20} {eta} left  {wide_msg}";
    bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
    bar.set_prefix(unit);
    bar.reset_eta();
}

/// For work of unknown length. Drawn only on a terminal.
pub fn spinner(message: &'static str) -> ProgressBar {
    let bar =
        ProgressBar::new_spinner().with_message(message).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}
