use ndarray::array;
use sgd_table::{Decimal, Options};

use crate::support::*;

fn column(cells: &[&str]) -> String {
    priced("a", ';', cells)
}

#[test]
fn groups_and_currencies_need_no_setting_where_only_one_reading_fits() {
    let spellings = [
        ["1,234,567.5", "-2,000", "313"],
        ["1.234.567,5", "-2.000", "313"],
        ["12,34,567.5", "-2,000", "313"],
        ["1'234'567.5", "-2'000", "313"],
        ["1 234 567,5", "−2\u{202f}000", "313"],
        ["$1,234,567.50", "-$2,000.00", "$313"],
        [" $ 1,234,567.50 ", " $ (2,000.00)", "$313"],
        ["$1,234,567.50", "($2,000)", "313"],
        ["1.234.567,50 €", "-2.000 €", "313€"],
        ["R$ 1.234.567,50", "-R$ 2.000,00", "R$ 313"],
        ["CHF 1’234’567.50", "CHF -2’000", "CHF 313"],
    ];
    for cells in spellings {
        let table = read(column(&cells)).unwrap_or_else(|error| panic!("{cells:?}: {error}"));
        assert_eq!(table.x, array![[1_234_567.5], [-2000.0], [313.0]], "{cells:?}");
        // Alone, the second could be read in two ways.
        assert_eq!(
            apply(&table.schema, &column(&cells[1..2])).unwrap().x,
            array![[-2000.0]],
            "{cells:?}"
        );
    }
}

#[test]
fn a_second_currency_is_an_error() {
    assert_error(read(column(&["$1.50", "$2.50", "£4"])), &["line 4", "£4", "currency"]);
    let dollars = read(column(&["$1.50", "$2.50", "$4.20"])).unwrap().schema;
    assert_error(apply(&dollars, "a\n3\n€3\n"), &["line 3", "€3", "currency"]);
}

#[test]
fn a_point_that_could_separate_thousands_is_refused_until_it_is_settled() {
    // The doubt may come long after the start, from which the notation is worked out.
    for small in [1, 3000] {
        let cells =
            (0..small).map(|row| (300 + row % 600).to_string()).chain(names(["2.741", "1.684"]));
        let text = priced("a", ';', cells);
        assert_error(read(&text), &["\"2.741\"", "`decimal = comma`"]);
        for (decimal, value) in [(Decimal::Comma, 2741.0), (Decimal::Point, 2.741)] {
            let table =
                read_with(&text, &Options::default().with_decimal(decimal), &roles()).unwrap();
            assert_eq!((table.x[[small, 0]], table.warnings.len()), (value, 0));
            let (batch, said) =
                apply_with(&table.schema, "a;b\n2.741;1\n5;1\n", &Options::default()).unwrap();
            assert_eq!((batch.x[[0, 0]], said.as_str()), (value, ""));
        }
    }
    assert!(read(column(&["313", "2.741", "0.5"])).unwrap().warnings.is_empty());
    for delimiter in [',', '\t'] {
        assert_error(
            read(priced("a", delimiter, ["313", "2.741", "1.684"])),
            &["`decimal = point`"],
        );
        assert_eq!(read(priced("a", delimiter, ["3", "2.741", "1.684"])).unwrap().x[[1, 0]], 2.741);
    }
    let trained_on = |cells: [&str; 3]| read(column(&cells)).unwrap().schema;
    assert_error(
        apply(&trained_on(["900", "4100", "2500"]), "a;b\n2.741;1\n"),
        &["line 2", "`decimal = comma`"],
    );
    assert_eq!(
        apply(&trained_on(["0.9", "4.1", "2.5"]), "a;b\n2.741;1\n").unwrap().x,
        array![[2.741]]
    );
}

#[test]
fn a_dash_is_zero_in_accounts_and_otherwise_a_question() {
    let table = read(column(&["313.00", " -   ", "20.50", "$ -"])).unwrap();
    assert_eq!(table.x, array![[313.0], [0.0], [20.5], [0.0]]);
    assert_says(&table.notes.concat(), &["2 dash(es) count as 0"]);

    let bare = column(&["313.00", "-", "20.50"]);
    assert_error(read(&bare), &["line 3", "`missing = \"-\"`", "`numeric = \"a\"`"]);
    let table = read_with(&bare, &Options::default(), &roles().with_numeric(names(["a"]))).unwrap();
    assert_eq!(apply(&table.schema, "a\n-\n").unwrap().x, array![[0.0]]);
}

#[test]
fn a_number_past_the_limit_is_an_error_wherever_it_stands() {
    let limit = ["1e150", "limit of ±1e140"];
    assert_error(read(column(&["1e150", "2e150", "3e150"])), &limit);
    assert_error(read(column(&["1", "1e150", "3", "2e150"])), &limit);
    assert_error(read("a,price\n1,1e150\n2,2e150\n3,1e150\n"), &limit);
    assert_error(apply(&read(column(&["1", "5", "3"])).unwrap().schema, "a\n1e150\n"), &limit);
}

#[test]
fn what_a_failed_sum_leaves_is_an_error_that_names_missing() {
    for mark in ["inf", "-Infinity", "#DIV/0!", "#VALUE!", "#NAME?"] {
        let text = column(&["1.5", mark, mark, "2", mark]);
        assert_error(read(&text), &["line 3", &format!("`missing = \"{mark}\"`")]);
        let table =
            read_with(&text, &Options::default().with_missing(names([mark])), &roles()).unwrap();
        assert_eq!(table.columns[0].missing, 3);
    }
}

#[test]
fn a_number_that_means_missing_does_so_however_it_is_written() {
    let cells =
        (0..400).map(|row| if row % 100 == 99 { "-99.00".into() } else { format!("{row}.5") });
    let options = Options::default().with_missing(names(["-99"]));
    assert_eq!(
        read_with(priced("a", ',', cells), &options, &roles()).unwrap().columns[0].missing,
        4
    );
}

#[test]
fn decimal_commas_are_remembered_between_commas_only_if_training_had_them_there() {
    let new = "a,other\n950.125,1\n";
    let between_semicolons = read("a;price\n1.270,5;1\n3;5\n2;3\n").unwrap().schema;
    assert_eq!(apply(&between_semicolons, new).unwrap().x, array![[950.125]]);
    let between_commas = read("a,price\n\"1.270,5\",1\n3,5\n2,3\n").unwrap().schema;
    assert_eq!(apply(&between_commas, new).unwrap().x, array![[950_125.0]]);
}
