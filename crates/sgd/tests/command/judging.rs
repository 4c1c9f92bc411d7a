//! Scores that can be believed.

use crate::support::*;

const FAMILIES: [&str; 3] = ["linear", "boost --trees 30", "net --layers 16 --epochs 30"];

/// Scatter from −0.5 to 0.5, which no model can learn.
fn noise(i: i32) -> f64 {
    sgd_core::Seed::new(7).nth(i as u64).value() as f64 / u64::MAX as f64 - 0.5
}

#[test]
fn leaving_one_out_is_the_closed_form() {
    // A mean that leaves a row out misses it by n/(n − 1) of its distance from the whole mean.
    let folder = Folder::with_table("x,y\n1,1\n1,2\n1,4\n1,9\n");
    let folds = &folder.json("train linear t.csv --target y --folds 4")["cross_validation"];
    let misses = [3.0, 2.0, 0.0, 5.0].map(|distance| distance * 4.0 / 3.0);
    let mean = misses.iter().sum::<f64>() / 4.0;
    let variance = misses.iter().map(|miss| (miss - mean).powi(2)).sum::<f64>() / 3.0;
    let rmse = (misses.iter().map(|miss| miss * miss).sum::<f64>() / 4.0).sqrt();
    let found = [&folds["mae"], &folds["standard_error"]["mae"], &folds["rmse"]].map(number);
    assert_near(&found, &[mean, (variance / 4.0).sqrt(), rmse], 1e-12);
}

#[test]
fn folds_are_the_same_on_any_threads() {
    let folder = Folder::with_table(prices());
    for family in FAMILIES {
        let [one, three] = [1, 3].map(|threads| {
            let words =
                format!("train {family} t.csv --target price --folds 3 --threads {threads}");
            folder.json(&words)["cross_validation"]["rmse"].take()
        });
        assert!(one.is_f64() && one == three, "{family}");
    }
}

#[test]
fn groups_keep_a_model_from_recognising_its_patients() {
    let row = |i| format!("p{},{},{}", i % 40, noise(i % 40), noise(100 + i % 40));
    let folder = Folder::with_table(table("patient,mark,y", 400, row));
    let r2 = |flags: &str| {
        let trained = folder.json(&format!("train boost t.csv --target y --folds 4 {flags}"));
        [number(&trained["validation"]["r2"]), number(&trained["cross_validation"]["r2"])]
    };
    assert!(r2("--ignore patient --trees 200").iter().all(|&r2| r2 > 0.8));
    assert!(r2("--group patient --trees 200").iter().all(|&r2| r2 < 0.2));
}

#[test]
fn time_holds_out_the_future_and_is_hinted_at() {
    let row = |i| format!("{}-{:02}-15,{i}", 2000 + i / 12, 1 + i % 12);
    let folder = Folder::with_table(table("when,y", 240, row));
    let words = "train boost t.csv --target y --validation 0.25 --trees 100";
    assert_says(&folder.run(words).notes, &["--time"]);
    // Trees cannot rise above the last target that they saw, 179, and the future averages 209.5.
    let trained = folder.json(&format!("{words} --time when"));
    assert!(number(&trained["validation"]["mae"]) >= 30.5);
    assert!(!trained["warnings"].to_string().contains("--time"));
}

#[test]
fn a_model_that_finds_no_positive_says_so() {
    let row = |i| format!("{},{}", noise(i), if i % 30 == 0 { "ill" } else { "well" });
    let folder = Folder::with_table(table("x,y", 600, row));
    let notes = folder.run("train linear t.csv --target y --folds 3 --out m").notes;
    assert_says(&notes, &["never predicts \"ill\"", "no better than the baseline"]);
    assert_eq!(folder.json("eval m t.csv")["balanced_accuracy"], 0.5);
    assert!(folder.labels("m t.csv --threshold 1").iter().all(|label| label == "ill"));
}

#[test]
fn auto_chooses_the_family_that_suits_and_saves_it_refitted() {
    let line: fn(f64) -> f64 = |x| 9.0 * x;
    let steps: fn(f64) -> f64 = |x| 9.0 * f64::from((20.0 * x).round() as i32 % 2 == 0);
    for (shape, family) in [(line, "linear"), (steps, "boost")] {
        let x = |i| f64::from(i % 20) / 20.0;
        let row = |i| format!("{},{}", x(i), shape(x(i)) + noise(i) / 100.0);
        let folder = Folder::with_table(table("x,y", 300, row));
        let trained = folder.json("train auto t.csv --target y --folds 2 --out m");
        assert_eq!(trained["family"], family);
        assert_eq!(trained["candidates"].as_array().unwrap().len(), 3);
        assert_eq!(trained["cross_validation"]["used_to_choose"], true);
        assert_eq!(trained["rows"], 300);
        assert!(number(&folder.json("eval m t.csv")["r2"]) > 0.999);
    }
}

#[test]
fn folds_that_lack_a_class_flatter_no_score() {
    let folder = Folder::with_table(table("x,y", 90, |i| format!("{},{}", noise(i), i % 30 == 0)));
    let folds = &folder.json("train linear t.csv --target y --folds 9")["cross_validation"];
    let baseline = &folds["baseline"];
    let found = [&folds["balanced_accuracy"], &baseline["auc"], &baseline["average_precision"]];
    assert_near(&found.map(number), &[0.5, 0.5, 1.0 / 30.0], 1e-12);
}

#[test]
fn a_refit_learns_the_latest_rows_and_keeps_their_honest_score() {
    let row = |i| format!("{},{},{}", 2000 + i / 40, i % 4, i % 4 + 10 * i32::from(i >= 200));
    let folder = Folder::with_table(table("year,x,y", 240, row));
    let words = "train boost t.csv --target y --time year --trees 60";
    assert_says(&folder.run(words).notes, &["latest 40 rows", "--refit"]);
    let refitted = folder.json(&format!("{words} --refit --out m"));
    assert_eq!(refitted["rows"], 240);
    assert_eq!(refitted["validation"], folder.json(words)["validation"]);
    assert!(folder.values("m t.csv")[239] > 5.0);

    // The first fold trains on one year.
    let chosen = folder.json("train auto t.csv --target y --time year");
    assert_eq!(chosen["rows"], 240);
    assert!(chosen["candidates"].as_array().unwrap().iter().all(|family| family["rmse"].is_f64()));
}
