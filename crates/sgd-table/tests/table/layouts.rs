//! What stands above, below and between a table's rows.

use ndarray::array;
use sgd_table::{Lines, Options, Roles};

use crate::support::*;

/// Rows of x, z and the price, between `delimiter`s.
fn rows(range: std::ops::Range<i32>, delimiter: &str) -> String {
    let row = |i| format!("{}.5{delimiter}{}{delimiter}{}\n", i * 7 % 11, i % 4, 20 + i * 5 % 17);
    range.map(row).collect()
}

fn skipping(lines: &str) -> Options {
    Options::default().with_skip_lines(lines.parse::<Lines>().unwrap())
}

#[test]
fn the_header_is_found() {
    let clean = read(format!("x,z,price\n{}", rows(0..24, ","))).unwrap();
    let texts = [
        format!("# x z price\n{}", rows(0..24, " ")),
        format!("# x,z,price\n{}", rows(0..24, ",")),
        format!("# logger 7\n# rate, in Hz, 60\nx,z,price\n{}", rows(0..24, ",")),
        format!("x;z;price\n{}", rows(0..23, ";")).replace('\n', "\r")
            + &rows(23..24, ";").replace('\n', "\r\n"),
    ];
    for text in &texts {
        for options in [Options::default(), Options::default().with_header(true)] {
            let table = read_with(text, &options, &roles()).unwrap();
            assert_eq!(
                (&table.x, &table.y, &table.schema),
                (&clean.x, &clean.y, &clean.schema),
                "{text}"
            );
        }
    }
    for titles in ["", "\"Source\",\"Our office\",\n\n\"Updated\",\"2020-01-01\",\n\n"] {
        let text = format!("{titles}2019,2020,2021\n{}", rows(0..24, ","));
        assert_eq!(
            read_with(text, &Options::default(), &Roles::default().with_target("2021")).unwrap().x,
            clean.x
        );
    }
}

#[test]
fn spaces_and_quotes_keep_every_cell() {
    let texts = [
        "x, kind, price\n1.5, \"red, dark\", 3\n2, \"\", 5\n4, \"red, dark\", 4\n",
        "\"x\" \"kind\" \"price\"\n\"1\" 1.5 \"red, dark\" 3\n\"2\" 2 \"\" 5\n\"3\" 4 \"red, dark\" 4\n",
        "x   kind\tprice\n1.5   \"red, dark\"\t3\n2   \"\"\t5\n4   \"red, dark\"\t4\n",
    ];
    for text in texts {
        let table = read(text).unwrap();
        assert_eq!(
            (levels(&table, 1).as_str(), &table.y),
            ("red, dark", &array![3.0, 5.0, 4.0]),
            "{text}"
        );
    }
}

#[test]
fn a_byte_order_mark_outranks_a_named_encoding() {
    let text = format!("\u{feff}{}", priced("a", ',', ["café", "thé", "café"]));
    assert_eq!(
        levels(&read_with(text, &Options::default().with_encoding("latin1"), &roles()).unwrap(), 0),
        "café thé"
    );
}

#[test]
fn rows_that_are_no_data_are_an_error_that_gives_the_lines_to_skip() {
    let first = rows(0..12, ",");
    let second = rows(12..24, ",");
    let clean = read(format!("x,z,price\n{first}{second}")).unwrap();
    let cases = [
        (format!("x,z,price\ncm,kg,s\n{first}{second}"), "2"),
        (format!("x,z,price\n{first}{second}\nSource: our office\n"), "27"),
        (format!("North,,\nx,z,price\n{first},,\nSouth,,\nx,z,price\n{second}"), "17"),
        (
            format!("x,z,price\ncm,kg,s\n{first}x,z,price\n{second}Notes\nnone, so far\n"),
            "2,15,28-29",
        ),
    ];
    for (text, lines) in &cases {
        assert_error(read(text), &[&format!("`skip_lines = {lines}`")]);
        let table = read_with(text, &skipping(lines), &roles()).unwrap();
        assert_eq!((&table.x, &table.y), (&clean.x, &clean.y));
    }
    assert_eq!(read_with(&cases[1].0, &skipping("-1"), &roles()).unwrap().x, clean.x);
    assert_error(read_with(&cases[3].0, &skipping("2"), &roles()), &["`skip_lines = 2,15,28-29`"]);
    assert_error(apply(&clean.schema, &cases[3].0), &["`skip_lines = 2,15,28-29`"]);
}

#[test]
fn totals_are_refused_by_their_lines() {
    let row = |i: i32| [3 + i * 7 % 11, 20 + i * 5 % 17];
    let line = |name: &str, [x, price]: [i32; 2]| format!("{name},{x},{price}\n");
    let lines =
        |range: std::ops::Range<i32>| String::from_iter(range.map(|i| line("shop", row(i))));
    let total = |range: std::ops::Range<i32>| {
        line("All", range.map(row).fold([0, 0], |a, b| [a[0] + b[0], a[1] + b[1]]))
    };
    let groups = [lines(0..5), total(0..5), lines(5..12), total(5..12)].concat();
    let cases = [
        (lines(0..12) + &total(0..12), "14"),
        (total(0..12) + &lines(0..12), "2"),
        (groups.clone(), "7,15"),
        (groups + &total(0..12), "7,15-16"),
    ];
    for (rows, lines) in cases {
        let text = format!("name,x,price\n{rows}");
        assert_error(read(&text), &["total", &format!("`skip_lines = {lines}`")]);
        let table = read_with(&text, &skipping(lines), &roles()).unwrap();
        assert_eq!((table.y.len(), table.warnings.len()), (12, 0));
        assert_says(
            &read_with(&text, &skipping("none"), &roles()).unwrap().warnings.concat(),
            &["total"],
        );
    }
    let doubling =
        String::from_iter((0..20).map(|power| format!("{},{}\n", 1 << power, 3 << power)));
    for rows in ["1,2\n2,4\n3,6\n", &doubling, &"1,2\n2,4\n3,6\n6,12\n".repeat(5)] {
        assert!(read(format!("x,price\n{rows}")).unwrap().warnings.is_empty());
    }
}

#[test]
fn stray_quotes_are_told_from_cells_of_several_lines() {
    let with_notes = |first: &str, second: &str| {
        format!("x,price,note\n1,5,a\n2,7,{first}\n4,6,a\n5,9,{second}\n7,8,a\n")
    };
    assert_error(read(with_notes("\"big", "a \"small one")), &["line 3", "line 5"]);
    assert_says(&read(with_notes("\"", "\"")).unwrap().warnings.concat(), &["line 3", "line 5"]);
    let table = read(with_notes("\"one,\ntwo\"", "\"three\r\nfour\"")).unwrap();
    assert_eq!((table.y.len(), table.warnings.len()), (5, 0));
}

#[test]
fn a_total_is_found_above_other_summaries_and_a_label_alone_is_a_warning() {
    let shops = String::from_iter((1..=30).map(|x| format!("shop,{x},{}\n", 100 + 2 * x)));
    let read = |last: &str| read(format!("name,x,price\n{shops}{last}"));
    assert_error(read("All,465,3930\nEach,15.5,131\n"), &["total", "`skip_lines = 32-33`"]);
    assert_says(
        &read("Total,480,4060\n").unwrap().warnings.concat(),
        &["\"Total\"", "`skip_lines = 32`"],
    );
}

#[test]
fn names_are_below_a_band_and_never_shifted_over_repeating_cells() {
    let table = read(format!("Inputs,,Output\nx,z,price\n{}", rows(0..24, ","))).unwrap();
    assert_eq!(table.schema.features[1].name, "z");
    assert_error(read("x,price\n1,5,0\n2,7,0\n1,6,1\n"), &["line 2", "expected 2 cells"]);
}
