//! Files as people save them.

use std::io::Write;

use ndarray::array;
use proptest::prelude::*;
use sgd_table::{Decimal, Options, Reader, Roles, Rows, Table, Task};

use crate::support::{assert_error, read, read_with};

const CLEAN: &str = "size,place,price\n1.5,north,10\n2.25,south,20.5\n-3,north,31\n4,south,12\n";

#[test]
fn every_way_of_saving_gives_the_same_table() {
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', " \t").replace('\n', " \r\n  "),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ", ").replace("north", "\"north\""),
        european.clone(),
        european.replace(';', " "),
        european.replace(';', "\t"),
        format!("Prices, 2020\n\n{european}"),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', ",\n").replacen(",\n", "\n", 1),
        CLEAN.replace('\n', "\n\n,,\n  \n"),
        CLEAN.trim_end().replace('-', "−"),
        format!("Prices\n{CLEAN}"),
        format!("Prices, north and south\nSource: a survey\n\n{CLEAN}"),
        format!("Prices,,\n,,\n{CLEAN}"),
        format!("# made on a Monday, at noon, by hand, slowly\n{CLEAN}"),
        "\"size\" \"place\" \"price\"\n\"1\" 1.5 north 10\n\"2\" 2.25 south 20.5\n\"3\" -3 north \
         31\n\"4\" 4 south 12\n"
            .into(),
    ];
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(CLEAN.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([zipped.finish().unwrap(), utf16])
    {
        let text = String::from_utf8_lossy(&bytes);
        let table = read(&bytes).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(
            (table.x, table.y),
            (
                array![[1.5, 0.0], [2.25, 1.0], [-3.0, 0.0], [4.0, 1.0]],
                array![10.0, 20.5, 31.0, 12.0]
            ),
            "{text:?}"
        );
        assert!(
            table.schema.features.iter().map(|field| &field.name).eq(["size", "place"]),
            "{text:?}"
        );
    }
}

#[test]
fn two_readings_are_an_error_that_names_the_flag() {
    let text = "a;price\n1,234;1\n5,678;2\n9,000;3\n";
    let roles = Roles::default().with_target("price");
    assert_error(read(text), &["line 2", "`decimal = comma`"]);
    for (decimal, first) in [(Decimal::Point, 1234.0), (Decimal::Comma, 1.234)] {
        assert_eq!(
            read_with(text, &Options::default().with_decimal(decimal), &roles).unwrap().x[[0, 0]],
            first
        );
    }
    let headless = CLEAN.split_once('\n').unwrap().1;
    let roles = Roles::default().with_target("3");
    assert_error(read_with(headless, &Options::default(), &roles), &["`header = false`"]);
    assert_eq!(
        read_with(headless, &Options::default().with_header(false), &roles).unwrap().x,
        read(CLEAN).unwrap().x
    );
}

#[test]
fn mistakes_are_placed() {
    assert_error(
        read(CLEAN.replace("2.25", "2.2S").replace('\n', "\r\n\r\n")),
        &["t.csv, line 5, column 1", "2.2S", "`missing = "],
    );
    let long: String = (0..2000)
        .map(|row| if row == 1500 { "1O,3\n".into() } else { format!("{row}.5,{row}\n") })
        .collect();
    assert_error(read(format!("a,price\n{long}")), &["line 1502, column 1", "1O"]);
    assert_error(read(CLEAN.replace("-3", "inf")), &["line 4", "inf"]);
    assert_error(read(CLEAN.replace("-3,", "")), &["line 4", "expected 3"]);
    assert_error(read(CLEAN.replace("31", "31,7")), &["line 4", "found 4"]);
    assert_error(read(CLEAN.replace("31", "\"31")), &["line 4", "quote"]);
    assert_error(read(CLEAN.replace("place", "size")), &["name"]);
    assert_error(read(CLEAN.replace("price", "cost")), &["`target = ", "\"cost\""]);
    assert_error(read("size,price\n"), &["no rows"]);
    assert_error(read("\n\n"), &["empty"]);
    let latin = b"a,b,price\n1,x,1\n2,M\xe9dia,2\n3,x,3\n";
    assert_error(read(latin), &["line 3", "`encoding = "]);
    let table =
        read_with(latin, &Options::default().with_encoding("latin1"), &Roles::default()).unwrap();
    assert_eq!(table.schema.features[1].levels.as_ref().unwrap()[0], "Média");
}

#[test]
fn missing_cells_are_never_zero_and_rows_without_a_target_are_counted() {
    let text = "a,price\n,1\nNA,2\nNaN,3\n?,4\n-99,5\n7,6\n8,7\n9,NA\n";
    let table = read_with(
        text,
        &Options::default().with_missing(vec!["-99".to_owned()]),
        &Roles::default().with_target("price"),
    )
    .unwrap();
    assert_eq!(
        table.x.iter().map(|x| x.is_nan()).collect::<Vec<_>>(),
        [true, true, true, true, true, false, false]
    );
    assert!(table.notes.concat().contains("1 row(s) with no target"));
}

#[test]
fn what_cannot_help_is_left_out_aloud() {
    let rows: String = (0..30)
        .map(|i| format!("{i},{},name {i},14.62,01/04/2020,{},{}\n", 100 - i, i * i % 11, i % 7))
        .collect();
    let table = read(format!(",user_id,name,k,day,x,price\n{rows}")).unwrap();
    let reasons: Vec<_> = table
        .columns
        .iter()
        .map(|column| column.left_out.map_or("used".into(), |why| why.to_string()))
        .collect();
    assert_eq!(
        reasons,
        [
            "identifiers",
            "identifiers",
            "free text or identifiers",
            "constant",
            "constant",
            "used",
            "the target"
        ]
    );
    assert!(
        table.notes.concat().contains("\"k\" (constant)")
            && table.notes.concat().contains("`task = classification`")
    );
}

#[test]
fn labels_keep_their_spelling() {
    let levels = |labels: [&str; 4], roles: Roles| {
        let rows: String =
            labels.iter().zip(1..).map(|(label, x)| format!("{x},{label}\n")).collect();
        read_with(format!("x,y\n{rows}"), &Options::default(), &roles.with_target("y"))
            .unwrap()
            .schema
            .target
            .unwrap()
            .levels
            .map(|levels| levels.join(" "))
    };
    assert_eq!(levels(["+1", "-1", "1.0", "-1"], Roles::default()).unwrap(), "-1 +1");
    assert_eq!(levels(["dog", "cat", "dog", "cat"], Roles::default()).unwrap(), "cat dog");
    assert_eq!(
        levels(["3", "10", "04", "3"], Roles::default().with_task(Task::Classification)).unwrap(),
        "3 04 10"
    );
    assert_eq!(levels(["3", "10", "04", "3"], Roles::default()), None);
}

#[test]
fn a_schema_finds_its_columns_by_name() {
    let schema = read(CLEAN).unwrap().schema;
    let rows = |text: &'static str| {
        Rows::new(
            Reader::new("new.csv", text.as_bytes(), &Options::default()).unwrap(),
            &schema,
            false,
        )
    };
    let mut new = rows("extra;Place;SIZE\na;South.;1,5\nb;west;2\n").unwrap();
    assert_eq!(new.next_batch(1).unwrap().x, array![[1.5, 1.0]]);
    assert!(new.next_batch(9).unwrap().x[[0, 1]].is_nan() && new.notes()[1].contains("\"west\""));
    assert!(rows("place,price\nnorth,1\n").err().unwrap().to_string().contains("lacks \"size\""));
}

#[test]
fn endless_input_is_refused() {
    for (filler, phrase) in [(b'x', "longer than"), (b'\n', "longer than"), (0, "zero bytes")] {
        let endless = std::io::Read::chain(CLEAN.as_bytes(), std::io::repeat(filler));
        assert_error(
            Reader::new("t.csv", endless, &Options::default())
                .and_then(|reader| Table::read(reader, &Roles::default())),
            &[phrase],
        );
    }
    assert_error(read("a,".repeat(30_000)), &["limit is 20000"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn numbers_survive_any_dialect(values in prop::collection::vec((-1e9..1e9, -1e-3..1e-3), 3..400), dialect in 0..5_usize, end in "\n|\r\n") {
        let (delimiter, mark) = [(",", "."), (";", ","), ("\t", ","), ("  ", "."), (";", ".")][dialect];
        let rows: String = values.iter().map(|(a, b): &(f64, f64)| format!("{a:?}{delimiter}{b:e}{end}").replace('.', mark)).collect();
        let table = read(format!("a{delimiter}price{end}{rows}")).unwrap();
        prop_assert!(table.x.into_iter().zip(table.y).eq(values));
    }

    #[test]
    fn mutated_files_give_a_table_or_an_error(edits in prop::collection::vec((0..CLEAN.len(), prop::sample::select(&b",;\t \"\n\r.1a#\xff"[..])), 1..25), header in any::<Option<bool>>()) {
        let mut bytes = CLEAN.as_bytes().to_vec();
let mut options = Options::default();
        edits.into_iter().for_each(|(place, byte)| bytes[place] = byte);
        options.header = header;
        match read_with(&bytes, &options, &Roles::default().with_target("1")) {
            Ok(table) => prop_assert_eq!(table.x.dim(), (table.y.len(), table.schema.features.len())),
            Err(error) => prop_assert!(error.to_string().starts_with("t.csv")),
        }
    }
}

#[test]
fn spellings_of_one_category_are_merged_aloud_unless_they_are_codes() {
    let text = |[first, second, third]: [&str; 3]| {
        format!("town,price\nSão Luís,1\n{first},2\nSão Luís,3\nRio,4\n{second},5\n{third},6\n")
    };
    let clean = read(text(["São Luís", "Rio", "Rio"])).unwrap();
    let typed = text(["Sa\u{303}o\u{a0}Luís", "RIO", "Rio."]);
    let merged = read(&typed).unwrap();
    assert_eq!((&merged.x, &merged.schema), (&clean.x, &clean.schema));
    assert!(merged.notes.last().unwrap().contains("`categorical = \"town\"`"));

    let levels = |table: Table| table.schema.features[0].levels.as_ref().unwrap().len();
    let roles = Roles::default().with_target("price").with_categorical(["town".to_owned()]);
    assert_eq!(levels(read_with(typed.as_bytes(), &Options::default(), &roles).unwrap()), 5);
    assert_eq!(levels(read("gene,price\nAA,1\nAa,2\naa,3\nAa,4\n").unwrap()), 3);
}

#[test]
fn numbers_may_be_formatted_as_a_spreadsheet_shows_them() {
    let table = read("a;price\n(1,5);1\n2,5-;2\n1\u{a0}106,5;3\n0,125;4\n").unwrap();
    assert_eq!(table.x.column(0).to_vec(), [-1.5, -2.5, 1106.5, 0.125]);
    assert_eq!(
        read("a;price\n12,5 %;1\n0;2\n50%;4\n").unwrap().x.column(0).to_vec(),
        [0.125, 0.0, 0.5]
    );
    assert_error(read("a;price\n12,5 %;1\n7;2\n50%;4\n"), &["line 3", "not in %"]);
}

#[test]
fn a_row_without_a_target_is_left_out_of_scoring_as_it_is_of_training() {
    let text = "area,price\n50,700\n31,400\n64,910\nsee the notes,\n";
    let table = read(text).unwrap();
    let reader = Reader::new("t.csv", text.as_bytes(), &Options::default()).unwrap();
    let batch = Rows::new(reader, &table.schema, true).unwrap().next_batch(10).unwrap();
    assert_eq!((batch.x, batch.y), (table.x, table.y));
}

#[test]
fn a_table_of_many_blocks_is_read_whole_on_any_number_of_threads() {
    // `late` repeats one number until long after the first block, and `id` is left out midway.
    let cells = |row: usize| {
        let late = if row < 20_000 { 7.0 } else { row as f64 / -8.0 };
        let gappy = if row.is_multiple_of(11) { f64::NAN } else { (row % 5) as f64 };
        [late, (row % 3) as f64, gappy, row as f64 / 7.0]
    };
    let mut text = String::from("late,id,kind,unwanted,gappy,price,long\n");
    for row in 0..30_000 {
        let ([late, _, gappy, long], kind) = (cells(row), ["a", "b", "c"][row % 3]);
        let price = if row % 1000 == 999 { String::new() } else { row.to_string() };
        text += &format!("{late},n{row},{kind},x,{gappy},{price},{long}\n");
    }
    let roles = Roles::default().with_target("price").with_ignore(vec!["unwanted".to_owned()]);
    let kept = Vec::from_iter((0..30_000).filter(|row| row % 1000 != 999));
    let bits = |value: f64| (value + 0.0).to_bits();
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let table = pool.install(|| read_with(&text, &Options::default(), &roles)).unwrap();
        assert!(table.y.iter().map(|&y| y as usize).eq(kept.iter().copied()));
        let expected = kept.iter().flat_map(|&row| cells(row));
        assert!(table.x.iter().copied().map(bits).eq(expected.map(bits)));
        assert_eq!(table.columns[0].values, "-3749.75 to 7.0");
    }
    let mistaken = text.replace("\n-3125,", "\n-3I25,");
    assert_error(read_with(mistaken, &Options::default(), &roles), &["line 25002", "-3I25"]);
}

#[test]
fn numbers_keep_their_rows_when_free_text_between_them_is_dropped() {
    let mut text = String::from("note,size,code,price,remark\n");
    (0..25_000).for_each(|row| text += &format!("n{row},{},c{row},{row},r{}\n", row % 7, row / 2));
    let table = read(text).unwrap();
    assert!(table.x.iter().map(|&size| size as usize).eq((0..25_000).map(|row| row % 7)));
    assert!(table.y.iter().map(|&price| price as usize).eq(0..25_000));
}
