//! Validation rows of the user's own, the learning curve as numbers, and groups in time.

use crate::support::*;

fn rows(first: i32, count: i32, slope: f64) -> String {
    table("x,note,y", count, |i| {
        let (x, word) = (uniform(first + i, 0), (first + i) * 7 % 3);
        let note = format!(
            "order {} was really {} this time",
            first + i,
            ["poor", "fair", "great"][word as usize]
        );
        format!("{x},{note},{}", slope * x + f64::from(word) + uniform(first + i, 1))
    })
}

#[test]
fn a_model_stops_by_the_rows_that_it_is_given_and_does_not_learn_them() {
    let folder = Folder::with_table(rows(0, 400, 4.0));
    folder.write("own.csv", rows(1000, 101, 1.0));
    for family in ["boost", "net --epochs 30", "linear"] {
        let trained = folder.json(&format!(
            "train {family} t.csv --target y --text note --validation-data own.csv --out m"
        ));
        assert_eq!([&trained["rows"], &trained["validation"]["rows"]], [400, 101], "{family}");
        let rmse = number(&trained["validation"]["rmse"]);
        assert_near(&[number(&folder.json("eval m own.csv")["rmse"])], &[rmse], 1e-9);
        if family == "boost" {
            let curve = trained["history"].as_array().unwrap();
            let least =
                curve.iter().map(|at| number(&at["validation_loss"])).fold(f64::MAX, f64::min);
            assert_near(&[(2.0 * least).sqrt()], &[rmse], 0.05);
            assert_eq!(curve.len(), trained["rounds"]);
        }
    }
    let plain = folder.json("train linear t.csv --target y --ignore note");
    let words = "train linear t.csv --target y --ignore note --validation-data own.csv";
    let given = folder.json(&format!("{words} --folds 4"));
    assert_near(&estimates(&given), &estimates(&plain), 1e-12);
    assert_eq!(given["cross_validation"]["rows"], 400);
    assert_eq!(folder.json(&format!("{words} --refit"))["rows"], 501);
    folder.fails(&format!("{words} --out own.csv --force"), 1, &["an input"]);
}

#[test]
fn a_fault_in_the_validation_rows_is_placed_in_their_file() {
    let folder = Folder::with_table(table("x,y,kind", 40, |i| format!("{i},{},k{}", i % 5, i % 2)));
    folder.write("own.csv", "x,y,kind\n1,2,k0\n2,-3,k1\n3,1,k2\n");
    folder.fails(
        "train boost t.csv --target y --loss poisson --validation-data own.csv",
        1,
        &["own.csv, line 3"],
    );
    let trained = folder.json("train boost t.csv --target kind --validation-data own.csv");
    assert_eq!(trained["validation"]["rows"], 2);
    assert_says(&trained["warnings"].to_string(), &["1 of the validation rows"]);
}

#[test]
fn held_out_rows_are_both_later_and_of_other_groups() {
    // Row i is customer i % 30 on day i / 30.
    let row = |i: i32| {
        format!("c{},{},{},{}", i % 30, i / 30, uniform(i, 0), uniform(i % 30, 1) + uniform(i, 0))
    };
    let folder = Folder::with_table(table("customer,day,x,y", 900, row));
    let trained = folder
        .json("train boost t.csv --target y --group customer --time day --folds 3 --report r");
    let held_out = Vec::from_iter(
        sheet(&folder.text("r/residuals.csv"))
            .numbers("row")
            .into_iter()
            .map(|row| row as usize - 1),
    );
    let first_day = held_out.iter().map(|row| row / 30).min().unwrap();
    let customers =
        std::collections::BTreeSet::from_iter(held_out.iter().map(|row| row % 30)).len();
    assert!(first_day >= 25 && customers >= 5);
    assert_eq!(trained["rows"], first_day * (30 - customers));
}

#[test]
fn copies_are_warned_of_among_validation_rows_and_texts() {
    let texts = rows(0, 100, 1.0);
    let folder = Folder::with_table(&texts);
    let notes =
        folder.run("train linear t.csv --target y --ignore note --validation-data t.csv").notes;
    assert_says(&notes, &["100 of the validation rows repeat"]);
    let row = |i: i32| format!("this is note number {} of many,{}", i / 2, uniform(i / 2, 0) < 0.5);
    folder.write("t.csv", table("note,y", 200, row));
    assert_says(
        &folder.run("train linear t.csv --target y --text note --folds 2").notes,
        &["100 of the 200 rows"],
    );
}

#[test]
fn a_refit_does_not_invent_weights_or_clusters_for_the_validation_rows() {
    let folder = Folder::with_table(table("x,g,w,y", 60, |i| {
        format!("{},g{},1000,{}", i % 2, i / 2, i % 3)
    }));
    folder.write("own.csv", table("x,y", 60, |i| format!("{},{}", i % 2, 10 + i % 3)));
    let trained = folder.json(
        "train linear t.csv --target y --weights w --group g --validation-data own.csv --refit",
    );
    assert_near(&estimates(&trained), &[6.0, 0.0], 1e-9);
    assert!(trained["inference"].is_null());
    assert_says(&trained["warnings"].to_string(), &["no weights", "groups are not known"]);
}
