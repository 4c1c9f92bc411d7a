/// A table that could not be read. A remedy in backticks, such as `` `header = false` ``, is a field
/// of [`Options`](crate::Options) or [`Roles`](crate::Roles).
#[derive(Debug, thiserror::Error)]
#[error("{file}{}{}: {cause}", line.map_or(String::new(), |line| format!(", line {line}")), column.as_ref().map_or(String::new(), |(place, name)| format!(", column {} ({})", place + 1, quoted(name))))]
#[non_exhaustive]
pub struct Error {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: Option<u64>,
    /// The column's position from 0, and its name.
    pub column: Option<(usize, String)>,
    /// What is wrong, and what to do.
    pub cause: String,
}

impl Error {
    pub(crate) fn new(file: &str, cause: impl ToString) -> Self {
        Self { file: file.into(), line: None, column: None, cause: cause.to_string() }
    }

    pub(crate) fn on_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn in_column(self, index: usize, name: &str) -> Self {
        Self { column: Some((index, name.into())), ..self }
    }
}

/// A user's text, short and safe to print.
pub(crate) fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(40).collect();
    format!("{:?}", if shown.len() < text.len() { shown + "…" } else { shown })
}

/// The first few of some texts.
pub(crate) fn listed<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    let shown = texts
        .into_iter()
        .take(21)
        .enumerate()
        .map(|(index, text)| if index < 20 { quoted(text) } else { "…".into() });
    shown.collect::<Vec<_>>().join(", ")
}
