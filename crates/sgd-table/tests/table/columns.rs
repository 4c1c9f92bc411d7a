//! What a column is taken to be.

use ndarray::array;
use sgd_table::{Column, Options, Reader, Roles, Table, Task};

use crate::support::*;

fn read_as(text: &str, roles: Roles) -> Table {
    read_with(text, &Options::default(), &roles).unwrap()
}

#[test]
fn categories_and_classes_are_distinct_as_typed() {
    let text = priced("a", ',', ["007", "250.10", "7", "250.1"]);
    let table = read_as(&text, roles().with_categorical(names(["a"])));
    assert_eq!(levels(&table, 0), "007 7 250.1 250.10");
    assert_eq!(apply(&table.schema, &text).unwrap().x, array![[0.0], [3.0], [1.0], [2.0]]);

    let table = read_as("a,price\n1,2.1\n2,2.10\n4,2.2\n", roles().with_task(Task::Classification));
    assert_eq!(table.y, array![0.0, 1.0, 2.0]);

    let table = read("a,price\n1,1\n2,0\n4,1.0\n").unwrap();
    assert_eq!(table.y, array![1.0, 0.0, 1.0]);
    assert_says(&table.notes.concat(), &["\"1.0\" count as \"1\""]);

    let long = ["9007199254740992", "9007199254740993"];
    let table = read_as(&priced("a", ',', long), roles().with_categorical(names(["a"])));
    assert_eq!(table.x, array![[0.0], [1.0]]);
}

#[test]
fn leading_zeros_make_codes_however_late_they_come() {
    for before in [2, 700] {
        let codes = (0..3 * before).map(|row| (10_000 + row % before).to_string());
        let text = priced("zone", ',', codes.chain(names(["00420"])));
        let table = read(&text).unwrap();
        assert!(levels(&table, 0).starts_with("00420 10000 10001"));
        assert_says(&table.notes.concat(), &["leading zeros", "`numeric = \"zone\"`"]);
        assert_eq!(read_as(&text, roles().with_numeric(names(["zone"]))).x[[3 * before, 0]], 420.0);
    }
}

#[test]
fn ordinary_columns_are_used() {
    let long = "x".repeat(1001);
    let row = |row: usize| {
        let tick = ["1", ""][row % 2];
        format!("{tick},{},{},{row}", 37 * row * row + 5, if row == 3 { &long } else { "short" })
    };
    let text = priced("tick,AMOUNT_PAID,remark,USERID", ',', (0..24).map(row));
    let table = read_as(&text, roles().with_categorical(names(["remark"])));
    let left_out = Vec::from_iter(table.columns.iter().map(|column| column.left_out));
    assert_eq!(
        left_out,
        [None, None, None, Some(sgd_table::LeftOut::Identifiers), Some(sgd_table::LeftOut::Target)]
    );
    assert_eq!(levels(&table, 0), "1");
}

#[test]
fn na_may_be_a_label() {
    let text = "a,price\n1,NA\n2,EU\n4,AS\n5,\n";
    assert_says(&read(text).unwrap().notes.concat(), &["`not_missing = \"NA\"`"]);
    let table =
        read_with(text, &Options::default().with_not_missing(names(["NA"])), &roles()).unwrap();
    assert_eq!(table.y, array![2.0, 1.0, 0.0]);

    let text = priced("a", ',', ["NA", "EU", "EU", "NA"]);
    let table =
        read_with(text, &Options::default().with_not_missing(names(["NA"])), &roles()).unwrap();
    assert_eq!(apply(&table.schema, "a\nNA\n").unwrap().x, array![[1.0]]);
}

#[test]
fn a_fault_in_an_unused_column_stops_nothing() {
    let bytes = b"a,b,c,price\n1,2,M\xe9dia,5\n2,oops,x,7\n4,3,x,6\n5,4,x,9\n";
    let table =
        read_with(bytes, &Options::default(), &roles().with_features(names(["A"]))).unwrap();
    assert_eq!(table.x, array![[1.0], [2.0], [4.0], [5.0]]);
}

#[test]
fn columns_of_one_name_or_none_are_read_and_found_again() {
    let text = priced("a,a", ',', ["1,50", "2,30", "4,20"]);
    assert_error(read(&text), &["column 2", "`ignore = "]);
    for (ignored, expected) in
        [("2", array![[1.0], [2.0], [4.0]]), ("1", array![[50.0], [30.0], [20.0]])]
    {
        let table = read_as(&text, roles().with_ignore(names([ignored])));
        assert_eq!((&table.x, &apply(&table.schema, &text).unwrap().x), (&expected, &expected));
    }
    let text = priced("a,,", ',', ["1,5.5,u", "2,3.5,v", "4,2.5,u"]);
    let table = read(&text).unwrap();
    assert_eq!((table.x.ncols(), &table.x), (3, &apply(&table.schema, &text).unwrap().x));
}

#[test]
fn columns_in_memory_are_typed_as_a_files_are() {
    let columns = vec![
        Column::numbers("a", vec![1.5, f64::NAN, 4.0, 2.0]),
        Column::texts("b", ["u", "v", "NA", "u"]),
        Column::texts("c", ["2021-03-04", "2021-05-06", "2021-03-09", ""]),
        Column::texts("d", ["1", "2", "1", "2"]).of_categories(Vec::new()),
        Column::numbers("price", vec![3.0, 5.0, 4.0, f64::NAN]),
    ];
    let reader = Reader::from_columns("frame", columns, &Options::default()).unwrap();
    let found = Table::read(reader, &roles()).unwrap();
    let text =
        "a,b,c,d,price\n1.5,u,2021-03-04,1,3\n,v,2021-05-06,2,5\n4,,2021-03-09,1,4\n2,u,,2,\n";
    let expected = read_as(text, roles().with_categorical(names(["d"])));
    assert_eq!((found.schema, found.y), (expected.schema, expected.y));
    assert_eq!(found.x.mapv(f64::to_bits), expected.x.mapv(f64::to_bits));
}
