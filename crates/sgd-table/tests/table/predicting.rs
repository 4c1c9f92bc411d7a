//! A file read by a model's schema.

use ndarray::array;
use sgd_table::{Options, Roles};

use crate::support::*;

#[test]
fn only_a_line_with_nothing_on_it_is_no_record() {
    let two = read(priced("x,z", ',', ["1,5", "2,3", "4,4"])).unwrap().schema;
    let missing =
        |schema, text| apply(schema, text).unwrap().x.column(0).mapv(f64::is_nan).to_vec();
    assert_eq!(missing(&two, "x,z\n,\n1,1\n\n,\n3,1\n,\n\n"), [true, false, true, false, true]);
    let one = read(priced("x", ',', ["1", "2", "4"])).unwrap().schema;
    assert_eq!(missing(&one, "x\n1\n\"\"\n3\n\n"), [false, true, false]);
}

#[test]
fn a_model_without_a_header_expects_none() {
    let options = Options::default().with_header(false);
    let schema = read_with("a,u,1\nb,v,2\na,v,4\n", &options, &Roles::default().with_target("3"))
        .unwrap()
        .schema;
    assert_eq!(apply(&schema, "new,other\na,v\nb,u\n").unwrap().x.nrows(), 3);
    assert_eq!(apply(&schema, ",\na,v\nb,u\n").unwrap().x.nrows(), 3);
}

#[test]
fn no_column_feeds_two_features() {
    let schema = read(priced("t,T,Size", ',', ["1,5,2", "2,3,1", "4,4,7"])).unwrap().schema;
    assert_error(apply(&schema, "t,size\n1,2\n"), &["lacks \"T\","]);
    assert_eq!(apply(&schema, "size,T,t\n1,2,3\n").unwrap().x, array![[3.0, 2.0, 1.0]]);
    let schema = read(priced("PRICE", ',', ["1", "2", "4"])).unwrap().schema;
    assert_error(apply(&schema, "price\n1\n"), &["lacks \"PRICE\""]);
}

#[test]
fn rows_know_their_records() {
    let table = read("x,price\n1,5\n2,\n\n,\n4,6\n5,9\n").unwrap();
    assert_eq!([0, 1, 2].map(|row| table.origins.record(row)), [0, 3, 4]);
}
