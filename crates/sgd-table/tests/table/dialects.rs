//! A random table, written in a random dialect, reads back equal.

use proptest::prelude::*;
use proptest::sample::select;
use sgd_table::Options;

use crate::support::*;

const LEVELS: [&str; 6] = ["a \"b\"", "café", "dark, red", "one;two", "plain", "two\nlines"];

#[derive(Clone, Debug)]
struct Dialect {
    delimiter: &'static str,
    decimal: &'static str,
    line_end: &'static str,
    missing: &'static str,
    quotes_all: bool,
    above: &'static str,
    ends_last_line: bool,
}

/// An amount in hundredths, a level, a day in March, and a price in quarters.
type Row = (Option<i32>, Option<usize>, Option<u32>, Option<i32>);

fn dialect() -> impl Strategy<Value = Dialect> {
    let marks = select(
        &[
            (",", "."),
            (", ", "."),
            (";", ","),
            (";", "."),
            ("\t", ","),
            ("|", "."),
            ("  ", "."),
            (",", ","),
        ][..],
    );
    let above = select(&["", "\u{feff}", "Prices\n\n", "# made at noon\n"][..]);
    (
        marks,
        select(&["\n", "\r\n", "\r"][..]),
        select(&["", "NA", "?"][..]),
        any::<bool>(),
        above,
        any::<bool>(),
    )
        .prop_map(
            |((delimiter, decimal), line_end, missing, quotes_all, above, ends_last_line)| {
                Dialect { delimiter, decimal, line_end, missing, quotes_all, above, ends_last_line }
            },
        )
}

fn rows() -> impl Strategy<Value = Vec<Row>> {
    use proptest::option::weighted;
    let row = (
        weighted(0.8, -999_999..999_999),
        weighted(0.8, 0..LEVELS.len()),
        weighted(0.8, 1..=31_u32),
        weighted(0.8, 400..800),
    );
    // These make each column's kind plain, and one record empty.
    let sure = (0..12).map(|i| (Some(i), Some(i as usize % 6), Some(1 + i as u32), Some(401 + i)));
    let sure = Vec::from_iter(sure.chain([(None, None, None, None)]));
    prop::collection::vec(row, 0..400)
        .prop_flat_map(move |rows| Just([rows, sure.clone()].concat()).prop_shuffle())
}

impl Dialect {
    fn cell(&self, text: Option<String>) -> String {
        let text = text.unwrap_or(self.missing.into());
        let is_lost = text.is_empty() && self.delimiter == "  ";
        if self.quotes_all
            || is_lost
            || text.contains([',', ';', '"', '\n', ' '])
                && (self.delimiter.starts_with(',') || text.contains(char::is_alphabetic))
        {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text
        }
    }

    fn write(&self, rows: &[Row]) -> String {
        let number = |number: f64| format!("{number:.2}").replace('.', self.decimal);
        let cells = rows.iter().map(|&(amount, level, day, price)| {
            [
                amount.map(|amount| number(f64::from(amount) / 100.0)),
                level.map(|level| LEVELS[level].into()),
                day.map(|day| format!("2021-03-{day:02}")),
                price.map(|price| number(f64::from(price) / 4.0)),
            ]
        });
        let header = ["amount", "level", "when", "price"].map(|name| Some(name.into()));
        let lines = [header]
            .into_iter()
            .chain(cells)
            .map(|row| row.map(|cell| self.cell(cell)).join(self.delimiter));
        let last_end = if self.ends_last_line { self.line_end } else { "" };
        self.above.replace('\n', self.line_end)
            + &Vec::from_iter(lines).join(self.line_end)
            + last_end
    }
}

/// The amount, the level and the elapsed days of each row.
fn found(x: &ndarray::Array2<f64>) -> Vec<[Option<f64>; 3]> {
    x.rows()
        .into_iter()
        .map(|row| [0, 1, 2].map(|place| Some(row[place]).filter(|cell| !cell.is_nan())))
        .collect()
}

fn expected<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<[Option<f64>; 3]> {
    let row = |&(amount, level, day, _): &Row| {
        [
            amount.map(|amount| f64::from(amount) / 100.0),
            level.map(|level| level as f64),
            day.map(|day| f64::from(day - 1)),
        ]
    };
    rows.map(row).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: proptest::test_runner::RngSeed::Fixed(2),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_table_reads_back_equal_and_gives_a_row_for_each_record(rows in rows(), trained in dialect(), predicted in dialect()) {
        let table = read(trained.write(&rows)).unwrap();
        let priced = rows.iter().filter(|row| row.3.is_some());
        prop_assert_eq!(found(&table.x), expected(priced.clone()));
        prop_assert!(table.y.iter().map(|y| Some((4.0 * y) as i32)).eq(priced.map(|row| row.3)));

        let (batch, said) = apply_with(&table.schema, &predicted.write(&rows), &Options::default()).unwrap();
        prop_assert_eq!(found(&batch.x), expected(rows.iter()));
        prop_assert_eq!(table.warnings.concat() + &said, "");
    }
}
