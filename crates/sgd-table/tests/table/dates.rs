use sgd_table::{DateOrder, Options, Table};

use crate::support::*;

fn dated(cells: &[&str]) -> String {
    priced("when", ';', cells)
}

/// Each part's name, with its values or their levels.
fn parts(table: &Table) -> Vec<String> {
    let part = |(field, values): (&sgd_table::Field, ndarray::ArrayView1<f64>)| {
        let shown = |&value: &f64| {
            field
                .levels
                .as_ref()
                .map_or(format!("{value:.3}"), |levels| levels[value as usize].clone())
        };
        format!("{} {}", field.name, Vec::from_iter(values.iter().map(shown)).join(" "))
    };
    table.schema.features.iter().zip(table.x.columns()).map(part).collect()
}

#[test]
fn every_spelling_gives_the_calendars_parts() {
    let spellings = [
        ["2020-02-28 00:00", "2020-03-01 18:00"],
        ["2020-02-28", "2020-03-01T18:00:00.000"],
        ["2020-02-28T00:00:00+05:30", "2020-03-01T18:00:00+0530"],
        ["2020/2/28 0:00", "2020/3/1 18:00"],
        ["28/02/2020 00:00", "01/03/2020 18:00"],
        ["28.02.20 00:00", "01.03.20 18:00"],
        ["2/28/2020 12:00:00 AM", "3/1/2020 6:00:00 PM"],
        ["28-Feb-2020", "1-MAR-2020 18:00"],
        ["February 28th, 2020", "March 1, 2020 at 6:00 pm"],
        ["Fri, 28 Feb 2020 00:00:00 GMT", "Sun, 01 Mar 2020 18:00:00 -0000"],
        ["Fri Feb 28 00:00:00 EST 2020", "Sun Mar  1 18:00:00 EST 2020"],
        ["28 de fevereiro de 2020", "1. März 2020 18:00"],
        ["20200228T000000Z", "20200301T180000Z"],
        ["28FEB2020", "01MAR2020:18:00:00"],
        ["28/Feb/2020:00:00:00 +0100", "01/Mar/2020:18:00:00 +0100"],
        ["2020年2月28日", "2020年3月1日 18:00"],
    ];
    // 2020 was a leap year, and began on a Wednesday.
    let expected = [
        "when.elapsed_days 0.000 2.750",
        "when.month Feb Mar",
        "when.day 28.000 1.000",
        "when.weekday Fri Sun",
        "when.hour 00 18",
    ];
    for cells in spellings {
        let table = read(dated(&cells)).unwrap();
        assert_eq!(parts(&table), expected, "{cells:?}");
        // The model remembers the order, which the second cell alone does not show.
        assert_eq!(
            apply(&table.schema, &dated(&cells[1..])).unwrap().x.row(0),
            table.x.row(1),
            "{cells:?}"
        );
        assert_eq!(apply(&table.schema, &dated(&spellings[0])).unwrap().x, table.x, "{cells:?}");
    }
}

#[test]
fn the_order_is_the_whole_columns() {
    let early = Vec::from_iter(
        (0..3000).map(|row| format!("{}/{}/{}", 1 + row % 12, 1 + row / 12 % 12, 2000 + row / 144)),
    );
    let early = Vec::from_iter(early.iter().map(String::as_str));
    for (last, second_row) in [("13/1/2030", 1.0), ("1/13/2030", 31.0)] {
        assert_eq!(read(dated(&[&early[..], &[last]].concat())).unwrap().x[[1, 0]], second_row);
    }
    for cells in [&early[..], &["13/1/2030", "1/13/2030"]] {
        assert_error(read(dated(cells)), &["\"when\"", "`date_order = dmy`"]);
    }
    let options = Options::default().with_date_order(DateOrder::Mdy);
    assert_eq!(read_with(dated(&early), &options, &roles()).unwrap().x[[1, 0]], 31.0);
}

#[test]
fn a_file_to_predict_never_has_its_order_guessed() {
    let day_first = read(dated(&["13/01/2020", "20/02/2020"])).unwrap().schema;
    assert_error(
        apply(&day_first, &dated(&["01/14/2020"])),
        &["line 2", "day first", "`date_order = mdy`"],
    );
    let iso = read(dated(&["2020-01-01", "2020-02-20"])).unwrap().schema;
    assert_error(apply(&iso, &dated(&["02/01/2020"])), &["line 2", "`date_order = dmy`"]);
    assert_eq!(
        apply(&iso, &dated(&["02/01/2020", "14/01/2020"])).unwrap().x.column(0).to_vec(),
        [1.0, 13.0]
    );
}

#[test]
fn time_elapses_between_instants_and_hours_are_the_clocks() {
    // Summer time begins between them.
    let table = read(dated(&["2021-03-28T01:00+01:00", "2021-03-28T04:00+02:00"])).unwrap();
    assert_eq!(parts(&table), ["when.elapsed_days 0.000 0.083", "when.hour 01 04"]);
    assert_eq!(
        apply(&table.schema, &dated(&["2021-03-28T00:00Z"])).unwrap().x.row(0),
        table.x.row(0)
    );
}

#[test]
fn a_word_among_dates_is_missing_and_an_unreadable_date_or_an_absent_column_is_an_error() {
    let rows = (1..=20).map(|day| {
        if day == 9 { "soon;3".into() } else { format!("2020-01-{day:02};{}", day % 7) }
    });
    let table = read(priced("when;size", ';', rows)).unwrap();
    assert_says(&table.warnings.concat(), &["\"soon\" on line 10", "missing"]);
    let (batch, said) =
        apply_with(&table.schema, "size;when\n4;never\n", &Options::default()).unwrap();
    assert_eq!(batch.x.row(0).mapv(f64::is_nan).to_vec(), [true, true, true, false]);
    assert_says(&said, &["\"never\"", "missing"]);
    assert_error(apply(&table.schema, "size\n4\n"), &["lacks \"when\""]);
    assert_error(apply(&table.schema, "size;when\n4;2020-13-45\n"), &["line 2", "2020-13-45"]);
    let days = ["2020-01-01", "2020-01-02", "2020-01-45", "2020-01-04"];
    assert_error(read(dated(&days)), &["line 4", "2020-01-45"]);
}

#[test]
fn times_of_day_are_features_and_versions_are_no_dates() {
    let table = read(dated(&["9:30", "5:00 pm"])).unwrap();
    assert_eq!(parts(&table)[..2], ["when.elapsed_hours 9.500 17.000", "when.hour 09 17"]);
    assert_eq!(
        read(dated(&["1.2.10", "1.3.11", "1.2.10"])).unwrap().columns[0].kind,
        sgd_table::Kind::Category
    );
}

#[test]
fn ratios_and_fiscal_years_are_categories() {
    for cells in [["1:10", "1:20", "1:50"], ["2003-04", "2004-05", "2011-12"]] {
        assert_eq!(levels(&read(dated(&cells.repeat(3))).unwrap(), 0), cells.join(" "));
    }
}

#[test]
fn a_year_of_two_digits_is_in_the_century_of_its_column() {
    for cells in [["03/25/1944", "01/01/1970", "12/31/1999"], ["03/25/44", "01/01/70", "12/31/99"]]
    {
        let table = read(dated(&cells)).unwrap();
        assert_says(&table.columns[0].values, &["1944-03-25 to 1999-12-31"]);
        let days = apply(&table.schema, &dated(&["03/25/54", "03/25/1954", "03/25/04"])).unwrap().x;
        assert_eq!(days.column(0).to_vec(), [3652.0, 3652.0, 21_915.0]);
    }
    assert_says(
        &read(dated(&["12/31/98", "12/30/24"])).unwrap().columns[0].values,
        &["1998-12-31 to 2024"],
    );
}

#[test]
fn months_quarters_weeks_and_bare_digits_are_dates() {
    let quarters = |spell: fn(usize, usize) -> String| {
        let cells = Vec::from_iter((0..12).map(|i| spell(2018 + i / 4, i % 4)));
        dated(&Vec::from_iter(cells.iter().map(String::as_str)))
    };
    let iso = read(quarters(|year, quarter| format!("{year}-{:02}-01", 3 * quarter + 1))).unwrap();
    let spellings: [fn(usize, usize) -> String; 6] = [
        |year, quarter| format!("{}-{}", ["Jan", "Apr", "Jul", "Oct"][quarter], year % 100),
        |year, quarter| format!("{year}Q{}", quarter + 1),
        |year, quarter| format!("Q{} {year}", quarter + 1),
        |year, quarter| format!("{year}M{:02}", 3 * quarter + 1),
        |year, quarter| format!("{year}{:02}", 3 * quarter + 1),
        |year, quarter| format!("{year}{:02}01", 3 * quarter + 1),
    ];
    for text in spellings.map(quarters) {
        assert_eq!(read(&text).unwrap().x, iso.x, "{text}");
        assert_eq!(apply(&iso.schema, &text).unwrap().x, iso.x, "{text}");
    }
    assert_says(
        &read(dated(&["2020-W01", "2020-W05"])).unwrap().columns[0].values,
        &["2019-12-30 to 2020-01-27"],
    );
    assert_eq!(
        read(dated(&["20180101", "20180230", "20180301"])).unwrap().columns[0].kind,
        sgd_table::Kind::Number
    );
}

#[test]
fn a_placeholder_is_a_missing_date() {
    for placeholder in ["0001-01-01", "9999-12-31 23:59:59", "0000-00-00", "1/1/0001"] {
        let table = read(dated(&[placeholder, "2020-01-01", placeholder, "2020-01-03"])).unwrap();
        assert_eq!(format!("{}", table.x.column(0)), "[NaN, 0, NaN, 2]");
        assert!(apply(&table.schema, &dated(&[placeholder])).unwrap().x[[0, 0]].is_nan());
    }
}

#[test]
fn a_zones_name_gives_its_offset_or_is_refused() {
    let table = read(dated(&["2024-02-29 16:00 PST", "2024-03-01 06:00 UTC"])).unwrap();
    assert_eq!(table.x.column(0).to_vec(), [0.0, 0.25]);
    assert_error(
        read(dated(&["2024-02-29 16:00 IST", "2024-03-01 06:00 UTC"])),
        &["line 3", "IST"],
    );
    assert_eq!(
        read(dated(&["2024-02-29 18:00 IST", "2024-03-01 06:00 IST"])).unwrap().x[[1, 0]],
        0.5
    );
}

#[test]
fn times_in_utc_are_told_by_trainings_clock_in_summer_and_in_winter() {
    let london = ["2023-01-10 09:00+00:00", "2023-07-10 10:00+01:00", "2023-11-10 11:00+00:00"];
    let table = read(dated(&london)).unwrap();
    let utc = ["2023-01-10 09:00Z", "2023-07-10 09:00Z", "2023-11-10 11:00Z"];
    assert_eq!(apply(&table.schema, &dated(&utc)).unwrap().x, table.x);

    let winter = read(dated(&["2023-01-10 09:00+01:00", "2023-01-10 10:00+01:00"])).unwrap();
    assert_eq!(apply(&winter.schema, &dated(&["2023-07-10 10:00+02:00"])).unwrap().x[[0, 1]], 1.0);
}
