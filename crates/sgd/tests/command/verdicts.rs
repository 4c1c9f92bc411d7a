//! A verdict is printed only when it is true, and a remedy only where it works.

use sgd::{Data, Method, Reading, Rule, choices};
use sgd_core::Seed;

use crate::support::*;

fn normal(row: i32, column: u64) -> f64 {
    Seed::new(column).nth(row as u64).normals().next().unwrap()
}

fn noise(row: i32) -> String {
    Vec::from_iter((0..4).map(|column| format!("{:.3}", normal(row, column)))).join(",")
}

#[test]
fn held_out_rows_that_repeat_training_rows_are_pointed_out() {
    let folder = Folder::with_table(table("a,b,c,y", 300, |i| noise(i % 100)));
    let said = |words: &str| folder.run(&format!("train {words} --target y")).notes;
    assert_says(
        &said("boost t.csv --folds 3 --trees 5"),
        &["200 of the 300", "repeat training rows"],
    );
    assert!(!said("linear t.csv").contains("repeat"));

    folder.write("clean.csv", table("a,b,c,y", 200, noise));
    folder.write("test.csv", table("a,b,c,y", 50, |i| noise(190 + i)));
    assert!(!said("linear clean.csv --folds 3").contains("repeat"));
    assert_says(&said("linear clean.csv --test test.csv"), &["10 of the test rows repeat"]);
}

#[test]
fn rows_of_a_few_categories_repeat_with_no_alarm() {
    let level = |i: i32, column, count: f64| (normal(i, column).abs() * 1e6 % count) as i32;
    let tables: [&dyn Fn(i32) -> String; 3] = [
        &|i| format!("k{},k{},{}", level(i, 0, 3.0), level(i, 1, 4.0), level(i, 2, 5.0)),
        &|i| format!("k{},k{},{}", i % 8, i % 9, i % 8 + i % 9),
        &|i| format!("town{},region{},{}", i % 90, i % 90 / 3, level(i, 2, 3.0)),
    ];
    for row in tables {
        let folder = Folder::with_table(table("a,b,y", 500, row));
        let notes = folder.run("train boost t.csv --target y --trees 5").notes;
        assert!(!notes.contains("repeat"), "{notes}");
    }
}

#[test]
fn only_a_model_that_has_learnt_is_said_to_overfit() {
    let row = |i| format!("{},{}", noise(i), ["p", "q", "r"][i as usize % 3]);
    let folder = Folder::with_table(table("a,b,c,d,y", 90, row));
    let said =
        |flags: &str| folder.run(&format!("train net t.csv --target y --folds 3 {flags}")).notes;
    let stuck = said("--recipe thesis --layers 8,8,8,8,8,8 --init glorot --epochs 1");
    assert_says(&stuck, &["has not learnt", "--epochs"]);
    assert!(!stuck.contains("verfit") && !stuck.contains("--class-weight"), "{stuck}");
    let by_heart = said("--validation 0 --epochs 300");
    assert!(by_heart.contains("overfitted") && !by_heart.contains("not learnt"), "{by_heart}");
}

#[test]
fn a_fold_without_counts_is_named() {
    let folder =
        Folder::with_table(table("x,y", 20, |i| format!("{}.5,{}", i % 7, 3 * i32::from(i == 4))));
    for family in ["linear", "boost"] {
        let words = format!("train {family} t.csv --target y --loss poisson --folds 4");
        folder.fails(&words, 1, &["in the training rows of fold", "every target is 0"]);
    }
    folder.fails(
        "train boost t.csv --target y --task regression --folds 4 --lr 7",
        2,
        &["step size"],
    );
}

#[test]
fn a_remedy_is_left_out_where_it_would_not_work() {
    let row = |i| format!("{:.3},{}", normal(i, 0), if i % 30 == 0 { "ill" } else { "well" });
    let folder = Folder::with_table(table("x,y", 300, row));
    let in_training = folder.run("train linear t.csv --target y --out m").notes;
    assert!(in_training.contains("--class-weight") && in_training.contains("--threshold"));
    let in_scoring = folder.run("eval m t.csv").notes;
    assert!(in_scoring.contains("--threshold") && !in_scoring.contains("--class-weight"));

    let refusal =
        exited(folder.command("theory t.csv --target y --loss squared").output().unwrap(), 2).notes;
    assert_says(&refusal, &["holds classes", "--target"]);
    assert!(!refusal.contains("--task") && !refusal.contains("holds numbers"), "{refusal}");
}

#[test]
fn no_choice_for_a_network_is_dropped() {
    let folder = Folder::with_table(prices());
    let data = Data::open(folder.path("t.csv"), &Reading::for_target("price")).unwrap();
    let rule = |rule| choices::Net::default().with_optimizer(rule).settings(&data).unwrap().rule;
    let usual = choices::Net::default().settings(&data).unwrap().rule;
    assert_eq!(rule(Rule::ADAMW), usual);
    assert_eq!(rule(Rule::ADAMW.with_momentum(0.5)), usual.with_momentum(0.5));
    assert_eq!(rule(Rule::ADAMW.with_weight_decay(0.3)), Rule::ADAMW.with_weight_decay(0.3));
    assert_eq!(
        rule(Rule::ADAM.with("epsilon", 0.1).unwrap()),
        Rule::ADAM.with("epsilon", 0.1).unwrap()
    );

    folder.train("net t.csv --target price --recipe thesis --patience 2");
    let model = sgd::Model::load(folder.path("m")).unwrap();
    assert!(matches!(model.method(), Method::Net(settings) if settings.validation > 0.0));
    folder.fails("train net t.csv --target price --label-smoothing 0.1", 2, &["--label-smoothing"]);
    folder.fails("train net t.csv --target price --layers none --dropout 0.1", 2, &["--dropout"]);
}

#[test]
fn the_residual_plot_of_a_large_table_reaches_its_outlier() {
    let row = |i| format!("{}.5,{}", i % 97, if i == 4321 { 9100 } else { i % 97 + i % 5 });
    let folder = Folder::with_table(table("x,y", 12_000, row));
    folder.run("train linear t.csv --target y --report r");
    assert_says(&folder.text("r/residuals.svg"), &[">8000<"]);
}
