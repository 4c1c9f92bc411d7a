//! Works out from a file's start what separates its cells.

use super::records::{Row, commonest_width, sample};
use crate::values::number::is_number_somewhere;

/// How well a delimiter cuts some text.
struct Trial {
    delimiter: u8,
    /// The rows that have the commonest width; 0 if that cut is not plausible.
    agreeing: usize,
    numbers: usize,
    /// Rows with a cell that holds a semicolon or a tab, and with one that is several cells.
    holding_rivals: usize,
    undercut: usize,
}

impl Trial {
    fn new(text: &[u8], delimiter: u8) -> Self {
        let rows = sample(text, delimiter);
        let (agreeing, width) = commonest_width(&rows);
        let cells = rows.iter().flat_map(|row| &row.cells);
        let numbers = cells.filter(|cell| is_number_somewhere(cell)).count();
        let is_padding = |row: &Row| row.cells.len() == width && row.cells[0].ends_with([',', ';']);
        let is_plausible = width > 1 && (delimiter != b' ' || !rows.iter().skip(1).any(is_padding));
        let rows_with = |test: fn(&str) -> bool| {
            rows.iter().filter(|row| row.cells.iter().any(|cell| test(cell))).count()
        };
        Self {
            delimiter,
            agreeing: if is_plausible { agreeing } else { 0 },
            numbers,
            holding_rivals: rows_with(|cell| cell.contains([';', '\t'])),
            undercut: rows_with(is_several_cells),
        }
    }

    /// Whether `spaces` find the cells better.
    fn loses_to(&self, spaces: &Self) -> bool {
        let cuts_as_evenly = spaces.agreeing > 0 && spaces.agreeing >= self.agreeing;
        2 * self.agreeing < spaces.agreeing
            || match self.delimiter {
                b',' => cuts_as_evenly && spaces.numbers > self.numbers,
                b'\t' => cuts_as_evenly && 2 * self.undercut > self.agreeing,
                _ => false,
            }
    }
}

/// Whether it is several numbers, or a number that is set well apart from a text.
fn is_several_cells(cell: &str) -> bool {
    let Some((first, rest)) = cell.split_once(' ') else { return false };
    is_number_somewhere(first)
        && !is_number_somewhere(cell)
        && (rest.starts_with([' ', '"']) || rest.split_whitespace().all(is_number_somewhere))
}

/// The delimiter that gives the most rows one width.
pub(super) fn find(text: &[u8]) -> u8 {
    let [mut comma, bar, semicolon, tab, spaces] = b",|;\t ".map(|mark| Trial::new(text, mark));
    // Decimal commas cut rows evenly too, but leave the real delimiter inside cells.
    if comma.holding_rivals >= comma.agreeing.max(2) {
        let rival = tab.agreeing.max(semicolon.agreeing).max(comma.agreeing / 2);
        comma.agreeing = comma.agreeing.min(rival);
    }
    // Of equals the last wins, and the rarer a mark is in text, the likelier it is the delimiter.
    let marks = [comma, bar, semicolon, tab];
    let best = marks.iter().max_by_key(|trial| trial.agreeing).expect("there are marks");
    if best.loses_to(&spaces) {
        b' '
    } else if best.agreeing > 0 {
        best.delimiter
    } else {
        b','
    }
}

/// What stands between cells, in the plural.
pub(super) fn name(delimiter: u8) -> String {
    match delimiter {
        b',' => "commas".into(),
        b';' => "semicolons".into(),
        b'\t' => "tabs".into(),
        b' ' => "spaces".into(),
        other => format!("{:?}", char::from(other)),
    }
}
