use crate::Error;

/// Where in their file some rows stood, given that others were left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origins {
    /// Only the rows that do not directly follow the row before.
    breaks: Vec<Origin>,
    rows: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Origin {
    row: usize,
    record: usize,
    line: u64,
}

impl Origins {
    /// A row's place among all the file's records, from 0.
    pub fn record(&self, row: usize) -> usize {
        let before = self.break_before(row);
        before.record + (row - before.row)
    }

    /// Those of some rising `rows`.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut selected = Self::default();
        rows.iter().for_each(|&row| selected.push(self.record(row), self.line(row)));
        selected
    }

    /// The line on which a row starts, from 1.
    pub fn line(&self, row: usize) -> u64 {
        let before = self.break_before(row);
        before.line + (row - before.row) as u64
    }

    /// An error on a row's line of this `file`.
    pub fn error(&self, file: &str, row: usize, cause: String) -> Error {
        Error::new(file, cause).on_line(self.line(row))
    }

    fn break_before(&self, row: usize) -> Origin {
        let count = self.breaks.partition_point(|origin| origin.row <= row);
        self.breaks[..count].last().copied().unwrap_or_default()
    }

    /// Adds a row, which is this `record` of its file.
    pub fn push(&mut self, record: usize, line: u64) {
        let last = self.breaks.last().copied().unwrap_or_default();
        let since = self.rows - last.row;
        if record != last.record + since || line != last.line + since as u64 {
            self.breaks.push(Origin { row: self.rows, record, line });
        }
        self.rows += 1;
    }
}
