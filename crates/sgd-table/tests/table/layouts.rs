//! What stands above, below and between a table's rows.

use ndarray::array;
use sgd_table::{Error, Lines, Options, Roles, Table};

use crate::support::*;

/// Rows of x, z and the price, between `delimiter`s.
fn rows(range: std::ops::Range<i32>, delimiter: &str) -> String {
    let row = |i| format!("{}.5{delimiter}{}{delimiter}{}\n", i * 7 % 11, i % 4, 20 + i * 5 % 17);
    range.map(row).collect()
}

fn skipping(lines: &str) -> Options {
    Options::default().with_skip_lines(lines.parse::<Lines>().unwrap())
}

/// As the command reads it, which tells the reader the target's name.
fn read_for(target: &str, text: &str, options: Options) -> Result<Table, Error> {
    read_with(text, &options.with_sought(names([target])), &Roles::default().with_target(target))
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
        line("Lot", range.map(row).fold([0, 0], |a, b| [a[0] + b[0], a[1] + b[1]]))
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
        assert!(read_with(&text, &skipping("none"), &roles()).unwrap().y.len() > 12);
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
    let dittos = with_notes("\"", "\"");
    assert_error(read(&dittos), &["line 3", "line 5", "`skip_lines = none`"]);
    assert_eq!(read_with(&dittos, &skipping("none"), &roles()).unwrap().y.len(), 3);
    let address = read(with_notes("\"Flat 1, Elm Road\nLeeds, England\"", "a")).unwrap();
    assert_eq!((address.y.len(), address.warnings.len()), (5, 0));
    let table = read(with_notes("\"one,\ntwo\"", "\"three\r\nfour\"")).unwrap();
    assert_eq!((table.y.len(), table.warnings.len()), (5, 0));
}

#[test]
fn a_total_is_found_above_other_summaries() {
    let shops = String::from_iter((1..=30).map(|x| format!("shop,{x},{}\n", 100 + 2 * x)));
    let read = |last: &str| read(format!("name,x,price\n{shops}{last}"));
    assert_error(read("Lot,465,3930\nEach,15.5,131\n"), &["total", "`skip_lines = 32-33`"]);
    assert_eq!(read("Total,480,4060\n").unwrap().y.len(), 30);
}

#[test]
fn names_are_below_a_band_and_never_shifted_over_repeating_cells() {
    let table = read(format!("Inputs,,Output\nx,z,price\n{}", rows(0..24, ","))).unwrap();
    assert_eq!(table.schema.features[1].name, "z");
    assert_error(read("x,price\n1,5,0\n2,7,0\n1,6,1\n"), &["line 2", "expected 2 cells"]);
}

#[test]
fn the_row_that_holds_the_targets_name_is_the_header() {
    let body = rows(0..60, ",");
    let clean = read(format!("x,z,price\n{body}")).unwrap();
    let preambles = [
        "Topic,Sales,\nUnit,Euro,net\nSource,Our office,2020\n".to_owned(),
        "price,,\n".into(),
        "Target,price,\nYear,2020,\n".into(),
        "# cost,in,euros\n".into(),
        String::from_iter((0..30).map(|key| format!("key {key},{key},set\n"))),
    ];
    for preamble in preambles {
        let text = format!("{preamble}x,z,price\n{body}");
        let table = read_for("price", &text, Options::default()).unwrap();
        assert_eq!((&table.x, &table.schema), (&clean.x, &clean.schema), "{preamble}");
        assert_eq!(apply(&clean.schema, &text).unwrap().x, clean.x, "{preamble}");
    }
    let numbered = read_for("price", &format!("0,1,price\n{body}"), Options::default());
    assert_eq!(numbered.unwrap().x, clean.x);
}

#[test]
fn a_name_among_the_data_is_no_header() {
    let text = format!("x,kind\n{}", "1,cost\n2,price\n3,tax\n".repeat(4));
    assert_error(read_for("price", &text, Options::default()), &["no column's name", "\"kind\""]);
    let labels = format!("text,label\n{}", "good,label\nbad,other\n".repeat(4));
    assert_eq!(read_for("label", &labels, Options::default()).unwrap().y.len(), 8);
}

#[test]
fn a_header_may_start_as_a_comment_does() {
    let body = "red,big,yes\nblue,small,no\nred,small,no\nblue,big,yes\n".repeat(2);
    for header in ["#tint,size,sold", "# tint,size,sold", "#,size,sold", "# a,b,c\ntint,size,sold"]
    {
        let table = read_for("sold", &format!("{header}\n{body}"), Options::default()).unwrap();
        assert_eq!(table.x.dim(), (8, 2), "{header}");
    }
    let text = format!("# a,b,c\ntint,size,sold\n{body}");
    assert_error(
        read_for("3", &text, Options::default()),
        &["`skip_lines = 1`", "`header = true`"],
    );
    assert_eq!(read_for("3", &text, skipping("1")).unwrap().y.len(), 8);
    assert_eq!(read_for("3", &text, Options::default().with_header(true)).unwrap().y.len(), 9);
}

#[test]
fn a_repeated_header_is_no_row_of_texts() {
    let part = "tint,sold\nred,yes\nblue,no\nred,no\n";
    let text = format!("{part}{part}\u{feff}{part}");
    assert_error(read_for("sold", &text, Options::default()), &["header", "`skip_lines = 5,9`"]);
    assert_eq!(read_for("sold", &text, skipping("5,9")).unwrap().y.len(), 9);

    let part = format!("2019,2020,2021\n{}", rows(0..30, ","));
    assert_error(read_for("2021", &part.repeat(2), Options::default()), &["`skip_lines = 32`"]);
}

#[test]
fn a_second_row_of_names_is_not_fitted() {
    let body = String::from_iter(
        (0..24).map(|i| format!("s{},{},{i},{},{}\n", i % 2, i * 7 % 11, i % 5, i % 3)),
    );
    let headers = [
        "site,income,,cost,\n,2022,2023,2022,2023",
        "site,income,,cost,\nname,10,20,10,20",
        "site,income,cost,,\n,1,2,3,4",
    ];
    for header in headers {
        let text = format!("{header}\n{body}");
        assert_error(read_for("income", &text, Options::default()), &["`skip_lines = 2`"]);
        assert_eq!(read_for("income", &text, skipping("2")).unwrap().y.len(), 24);
    }
    let noted = format!("x,z,price,\n1,2,30,checked\n{}", rows(0..24, ",").replace('\n', ",\n"));
    assert_eq!(read_for("price", &noted, Options::default()).unwrap().y.len(), 25);
}

#[test]
fn in_a_table_of_one_column_an_empty_line_between_rows_is_a_missing_cell() {
    let schema = read(priced("x", ',', ["1", "2", "4"])).unwrap().schema;
    let missing = |text: &str, options: &Options| {
        let (batch, _) = apply_with(&schema, text, options).unwrap();
        batch.x.column(0).mapv(f64::is_nan).to_vec()
    };
    let plain = Options::default();
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(missing(&"x\n1.0\n\n3.0\n\n".replace('\n', end), &plain), [false, true, false]);
    }
    assert_eq!(missing("x\r\r\n1\r\r\n3\r\r\n", &plain), [false, false]);
    assert_eq!(missing("x\n\n1\nnote\n3\n", &skipping("4")), [true, false, false]);
    let long = missing(&format!("x\n{}7\n", "1.25\n\n\n".repeat(100_000)), &plain);
    assert!(long.into_iter().eq((0..=300_000).map(|row| row % 3 > 0)));
}
