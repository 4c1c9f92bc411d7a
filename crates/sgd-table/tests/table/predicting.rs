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

#[test]
fn a_percentage_is_read_only_where_training_shows_its_scale() {
    let trained_on = |cells: [&str; 3]| read(priced("rate", ',', cells)).unwrap().schema;
    let in_per_cent = trained_on(["5.46", "8.79", "24.5"]);
    assert_error(apply(&in_per_cent, "rate\n19.99%\n"), &["line 2", "19.99%", "bare number"]);
    for fractions in
        [trained_on(["0.0546", "0.0879", "0.245"]), trained_on(["5.46%", "8.79%", "24.5%"])]
    {
        assert_eq!(apply(&fractions, "rate\n12.5%\n0.125\n").unwrap().x, array![[0.125], [0.125]]);
    }
    assert_error(
        apply(&trained_on(["5.46%", "8.79%", "24.5%"]), "rate\n12.5\n"),
        &["line 2", "with a %"],
    );
}

#[test]
fn a_column_that_is_blank_or_far_from_training_is_a_warning() {
    let schema = read(priced("x,z", ',', ["52.3,1", "87.1,3", "64.9,2"])).unwrap().schema;
    let said = |text| apply_with(&schema, text, &Options::default()).unwrap().1;
    assert_says(&said("x,z\n,1\n,2\n"), &["no row", "\"x\""]);
    for text in ["x,z\n52300,1\n60,2\n70,2\n", "x,z\n0.6,1\n0.7,2\n"] {
        assert_says(&said(text), &["\"x\"", "far outside", "about 50 to 90"]);
    }
    assert_eq!(said("x,z\n95,1\n,2\n40,4\n"), "");
}
