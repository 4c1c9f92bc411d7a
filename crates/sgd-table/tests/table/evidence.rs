//! A guess never beats what a table shows, or what the user says.

use ndarray::array;
use sgd_table::{Column, Datum, Options, Reader, Roles, Table, Task, forget_rare_categories};

use crate::support::*;

fn text(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n")
}

/// Scatter from 0 to 1, with no order in it.
fn noise(index: usize) -> f64 {
    (sgd_core::Seed::new(7).nth(index as u64).value() % 1000) as f64 / 1000.0
}

fn used(table: &Table) -> Vec<&str> {
    table.schema.features.iter().map(|field| field.name.as_str()).collect()
}

fn read_as(text: &str, roles: Roles) -> Result<Table, sgd_table::Error> {
    read_with(text, &Options::default(), &roles)
}

#[test]
fn letter_case_counts_where_nothing_else_varies_or_the_target_shows_it() {
    let genes = ["AABB", "AaBb", "aabb"];
    assert_eq!(levels(&read(priced("gene", ',', genes.repeat(3))).unwrap(), 0), genes.join(" "));

    let spellings = ["MBps", "Mbps", "kbps"];
    let speeds = |effect: f64| {
        let row = |i: usize| format!("{},{}", spellings[i % 3], effect * (i % 3) as f64 + noise(i));
        levels(&read(text("unit,price", 60, row)).unwrap(), 0)
    };
    assert_eq!(speeds(1.0), "MBps Mbps kbps");
    assert_eq!(speeds(0.0), "MBps kbps");
}

#[test]
fn long_answers_that_repeat_are_categories() {
    let answers =
        ["", "I would not recommend it at all", "", "I would recommend it to a friend", ""];
    assert_eq!(used(&read(priced("answer", ',', answers.repeat(8))).unwrap()), ["answer"]);
}

#[test]
fn a_named_column_is_used_or_refused() {
    let named = || roles().with_features(names(["name"]));
    let mostly_rare =
        priced("name", ',', (0..60).map(|i| format!("n{}", if i < 50 { i } else { 0 })));
    assert!(used(&read(&mostly_rare).unwrap()).is_empty());
    let mut table = read_as(&mostly_rare, named()).unwrap();
    forget_rare_categories(&mut table.schema, &mut table.x).unwrap();
    assert_eq!(levels(&table, 0), "n0");
    assert_eq!(table.x.iter().filter(|code| **code == 0.0).count(), 11);

    let mut table =
        read_as(&priced("name", ',', (0..60).map(|i| format!("n{i}"))), named()).unwrap();
    assert_says(
        &forget_rare_categories(&mut table.schema, &mut table.x).unwrap_err(),
        &["\"name\""],
    );
    let vast = priced("name", ',', (0..10_500).map(|i| format!("n{i}")));
    assert_eq!(
        read_as(&vast, named()).unwrap().schema.features[0].levels.as_ref().unwrap().len(),
        10_500
    );
}

#[test]
fn numbers_with_one_unit_are_numbers() {
    for rows in [6, 60, 600] {
        for (spelt, unit) in
            [(" cc", "cc"), ("kg", "kg"), (" °C", "°C"), (" years", "year"), (" m/s", "m/s")]
        {
            let table =
                read(priced("a", ',', (0..rows).map(|i| format!("{}.5{spelt}", i * 7 % 601))))
                    .unwrap();
            assert!(table.x.iter().copied().eq((0..rows).map(|i| f64::from(i * 7 % 601) + 0.5)));
            assert_eq!(table.schema.features[0].unit(), Some(unit));
            assert_eq!(
                apply(&table.schema, &format!("a\n1010{spelt}\n7\n")).unwrap().x,
                array![[1010.0], [7.0]]
            );
            assert_error(apply(&table.schema, "a\n1.4 L\n"), &["line 2", "1.4 L", unit]);
        }
    }
    let mixed =
        (0..60).map(|i| if i % 3 == 0 { format!("{} g", 900 + i) } else { format!("{i}.5 kg") });
    assert_error(read(priced("a", ',', mixed)), &["line 2", "\"900 g\" is not in kg"]);
}

#[test]
fn codes_that_begin_with_digits_are_categories() {
    for cells in
        [["1st", "2nd", "3rd"], ["3G", "4G", "5G"], ["1 kg", "2 lb", "3 oz"], ["1", "2", "3+"]]
    {
        assert_eq!(levels(&read(priced("a", ',', cells.repeat(12))).unwrap(), 0), cells.join(" "));
    }
    let seats =
        (0..360).map(|i| format!("{}{}", i % 20, ["A", "B", "C", "D", "E", "F"][i / 20 % 6]));
    assert_eq!(read(priced("a", ',', seats)).unwrap().columns[0].kind, sgd_table::Kind::Category);
}

#[test]
fn durations_are_seconds() {
    let spellings = [
        ["0 days 00:01:23.500000", "1 days 02:00:00", "-1 days +23:59:30"],
        ["0:01:23.5", "1 day, 2:00:00", "-1 day, 23:59:30"],
        ["01:23.5", "26:00:00", "-0:00:30"],
    ];
    for cells in spellings {
        let table = read(priced("a", ';', cells)).unwrap();
        assert_eq!(table.x, array![[83.5], [93_600.0], [-30.0]], "{cells:?}");
        assert_eq!(apply(&table.schema, &priced("a", ';', spellings[0])).unwrap().x, table.x);
        assert_error(apply(&table.schema, "a\n83.5\n"), &["line 2", "durations"]);
    }
    let laps = read("x,price\n1,0:01:23\n2,0:01:31\n4,0:01:19\n").unwrap();
    assert_eq!(laps.y, array![83.0, 91.0, 79.0]);
}

#[test]
fn flagged_numbers_are_an_error_with_their_line() {
    for flagged in ["143.9#", "<0.5", "12.5E", "7*"] {
        let row = |i: usize| match i % 5 {
            4 => format!("{flagged},{}", i % 7).replace('5', &(i % 9).to_string()),
            _ => format!("{}.25,{}", i * 7 % 101, i % 7),
        };
        assert_error(read(text("rain,price", 100, row)), &["line 6", "not a number"]);
        assert_error(read(text("price,x", 100, row)), &["line 6", "not a number"]);
    }
}

#[test]
fn a_labelled_total_is_left_out_of_training_and_scoring_whatever_columns_are_used() {
    let shops = |range: std::ops::Range<i32>| {
        String::from_iter(range.map(|i| format!("shop {i},{},{}\n", 1 + i % 4, 10 + i * 3 % 7)))
    };
    let clean = read(format!("shop,x,price\n{}", shops(0..28))).unwrap();
    let tables = [
        format!("{}Total,2.5,364\n", shops(0..28)),
        format!("{}GRAND TOTAL:,,370\nMean,2.5,13\nMax,4,16\n", shops(0..28)),
        format!("Total,70,364\n{}", shops(0..28)),
        format!("{}Average,2.5,13\n", shops(0..28)),
        format!(
            "{}North total,33,182\n{}South total,37,182\nTotal,70,364\n",
            shops(0..14),
            shops(14..28)
        ),
    ];
    for rows in tables {
        let text = format!("shop,x,price\n{rows}");
        for roles in [roles(), roles().with_features(names(["x"]))] {
            let table = read_as(&text, roles).unwrap();
            assert_eq!(
                (&table.x, &table.y, &table.schema),
                (&clean.x, &clean.y, &clean.schema),
                "{rows}"
            );
            assert_says(&table.warnings.concat(), &["totals", "out"]);
        }
        let reader = Reader::new("t.csv", text.as_bytes(), &Options::default()).unwrap();
        assert_eq!(Table::read_like(reader, &clean.schema).unwrap().y, clean.y);
    }
    let years = text("year,price", 12, |i| format!("{},{}", 2000 + i, 5 + i % 3)) + "Total,72\n";
    assert_eq!(read(years).unwrap().columns[0].values, "2000.0 to 2011.0");
}

#[test]
fn rows_that_only_resemble_totals_are_kept() {
    let firms = read(priced("firm", ',', ["BP", "Shell", "BP", "Shell", "Eni", "Total"])).unwrap();
    let ratings =
        read(priced("rating", ',', ["Good", "Average", "Poor", "Good", "Average"].repeat(5)))
            .unwrap();
    assert_eq!((firms.y.len(), ratings.y.len()), (6, 25));

    let header = String::from_iter((0..2000).map(|column| format!("x{column},"))) + "price";
    let cell = |index: usize| format!("{:.1}", 4.0 * noise(index) - 2.0);
    let wide = text(&header, 10, |row| {
        Vec::from_iter((0..=2000).map(|column| cell(2001 * row + column))).join(",")
    });
    assert_eq!(read(wide).unwrap().y.len(), 10);
}

#[test]
fn a_count_of_the_rows_is_left_out_unless_it_is_a_trend() {
    let table = |first: usize, target: &dyn Fn(usize) -> String| {
        read(text("Sl,x,price", 200, |i| format!("{},{},{}", first + i, noise(i), target(i))))
            .unwrap()
    };
    let sorted_class = |i: usize| ["a", "b"][i / 100].to_owned();
    let mut sorted = Vec::from_iter((0..200).map(|i| noise(i + 500)));
    sorted.sort_by(f64::total_cmp);
    for first in [0, 1, 5001] {
        assert_eq!(used(&table(first, &sorted_class)), ["x"]);
        assert_eq!(used(&table(first, &|i| sorted[i].to_string())), ["x"]);
        assert_eq!(used(&table(first, &|i| noise(i + 500).to_string())), ["x"]);
        assert_eq!(used(&table(first, &|i| (i * i).to_string())), ["Sl", "x"]);
        assert_eq!(
            used(&table(first, &|i| (i as f64 / 50.0 + noise(i + 500)).to_string())),
            ["Sl", "x"]
        );
    }
    assert_eq!(used(&table(1820, &sorted_class)), ["Sl", "x"]);
}

#[test]
fn the_labels_of_joined_frames_are_left_out() {
    for header in ["", "Unnamed: 0", "index", "__index_level_0__"] {
        let joined = text(&format!("{header},x,price"), 90, |i| {
            format!("{},{},{}", i % 30, noise(i), i / 30)
        });
        assert_eq!(used(&read(joined).unwrap()), ["x"], "{header}");
    }
}

#[test]
fn a_number_of_nines_that_stands_apart_is_a_warning() {
    let warnings = |mark: &str, low: f64| {
        let row = |i: usize| {
            if i % 10 == 3 { mark.to_owned() } else { format!("{}", low + 30.0 * noise(i)) }
        };
        read(priced("a", ',', (0..50).map(row))).unwrap().warnings.concat()
    };
    for mark in ["-99.9", "-999", "9999", "-9"] {
        assert_says(&warnings(mark, 0.0), &["5 cell(s)", &format!("`missing = \"{mark}\"`")]);
    }
    assert_eq!(warnings("99", 65.0), "");
}

#[test]
fn a_mark_may_be_for_one_column_and_never_takes_a_class_unasked() {
    let table = text("glucose,price", 30, |i| {
        format!("{},{}", if i % 5 == 0 { 0 } else { 70 + i * 7 % 50 }, i % 3)
    });
    let read = |marks: &[&str]| {
        let options = Options::default()
            .with_missing(Vec::from_iter(marks.iter().map(|&mark| mark.to_owned())));
        read_with(&table, &options, &roles().with_task(Task::Classification))
    };
    assert_error(read(&["0"]), &["class \"0\"", "`missing = \"price=0\"`"]);
    assert_error(read(&["sugar=0"]), &["sugar", "no column"]);
    assert_eq!(read(&["0", "price=0"]).unwrap().y.len(), 20);
    let table = read(&["glucose=0"]).unwrap();
    assert_eq!((table.y.len(), table.columns[0].missing), (30, 6));
    assert!(apply(&table.schema, "glucose\n0.0\n").unwrap().x[[0, 0]].is_nan());
    assert_eq!(table.schema.missing_numbers(&table.schema.features[0]), [0.0]);
}

#[test]
fn spellings_of_a_group_are_one_group() {
    let cells = ["Shop7", "shop7 ", "SHOP7.", "8", "8.0", "008", "Shop9"];
    let rows = cells.iter().enumerate().map(|(i, cell)| format!("{cell},{}", i * i % 5));
    let table = read_as(&priced("id,x", ',', rows), roles().with_group("id")).unwrap();
    assert_eq!(table.groups.unwrap(), [0.0, 0.0, 0.0, 3.0, 3.0, 3.0, 6.0]);
}

#[test]
fn a_factor_and_a_class_are_told_apart_by_value() {
    let doses = priced("dose", ',', ["1", "1.0", "2.50", "2.5", "10"]);
    assert_eq!(
        levels(&read_as(&doses, roles().with_factors(names(["dose"]))).unwrap(), 0),
        "1 2.50 10"
    );
    let classes =
        read_as("x,price\n1,1\n2,1.0\n4,2\n5,3.0\n", roles().with_task(Task::Classification));
    assert_eq!(classes.unwrap().y, array![0.0, 0.0, 1.0, 2.0]);
}

#[test]
fn what_a_column_declares_is_believed() {
    let cells = |cells: [&'static str; 4]| move |row: usize| Datum::Text(cells[row]);
    let columns = vec![
        Column::typed("region", 4, cells(["NA", "EU", "", "NA"])).of_strings(),
        Column::typed("zip", 4, cells(["10001", "60601", "10001", "60601"])).of_strings(),
        Column::typed("amount", 4, cells(["1,200.50", "NA", "3.25", "2,000"])).of_strings(),
        Column::typed("dose", 4, cells(["high", "low", "placebo", "low"]))
            .of_categories(names(["placebo", "low", "high"])),
        Column::numbers("price", vec![3.0, 5.0, 4.0, 9.0]),
    ];
    let table =
        Table::read(Reader::from_columns("frame", columns, &Options::default()).unwrap(), &roles())
            .unwrap();
    assert_eq!(
        [0, 1, 3].map(|feature| levels(&table, feature)),
        ["EU NA", "10001 60601", "placebo low high"]
    );
    assert_eq!(format!("{}", table.x.column(2)), "[1200.5, NaN, 3.25, 2000]");
    let text = "region,zip,amount,dose\nNA,60601,7,high\n";
    assert_eq!(apply(&table.schema, text).unwrap().x, array![[1.0, 1.0, 7.0, 2.0]]);
}

#[test]
fn na_beside_empty_cells_is_a_category() {
    let regions = |cells: [&str; 4]| levels(&read(priced("region", ',', cells)).unwrap(), 0);
    assert_eq!(regions(["NA", "EU", "", "AS"]), "AS EU NA");
    assert_eq!(regions(["NA", "EU", "EU", "AS"]), "AS EU");
}

#[test]
fn a_second_header_in_another_order_is_not_to_be_skipped() {
    let refusal = read(priced("area", ',', 1..20) + "price,area\n104,7\n").unwrap_err().to_string();
    assert!(refusal.contains("another order") && !refusal.contains("skip_lines"), "{refusal}");
}

#[test]
fn dates_that_a_spreadsheet_half_converted_are_refused() {
    let written =
        |day| if day <= 12 { format!("2021-{day:02}-03") } else { format!("{day}/03/2021") };
    assert_error(read(priced("when", ',', (1..=28).map(written))), &["swapped day and month"]);
    let mixed =
        |day| if day % 2 == 0 { format!("2021-03-{day:02}") } else { format!("{day}/03/2021") };
    assert!(read(priced("when", ',', (1..=28).map(mixed))).is_ok());
}

#[test]
fn rare_categories_and_amounts_are_forgotten_beside_a_common_one() {
    let cells = |row| match row {
        0 => "8765.43,first".into(),
        1..8 => format!(",person {row}"),
        _ => ",nobody".into(),
    };
    let mut table = read(priced("bonus,approver", ',', (0..60).map(cells))).unwrap();
    forget_rare_categories(&mut table.schema, &mut table.x).unwrap();
    assert_eq!((used(&table), levels(&table, 0)), (vec!["approver"], "nobody".into()));
}

#[test]
fn true_is_one_and_a_fill_value_is_noticed_and_an_index_may_be_of_prices() {
    let cells = |row| {
        let depth = if row % 9 == 0 { -32768.0 } else { noise(row) };
        format!("{},{depth},{}", ["True", "False", "1", "0"][row % 4], 3000 + row * 37 % 101)
    };
    let table = read(priced("open,depth,index", ',', (0..40).map(cells))).unwrap();
    assert_eq!(
        (used(&table), levels(&table, 0)),
        (vec!["open", "depth", "index"], "False True".into())
    );
    assert_says(&table.warnings.concat(), &["missing = \"-32768\""]);
}
