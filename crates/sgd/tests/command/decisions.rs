//! The class of interest, thresholds, costs and monotone effects.

use crate::support::*;

const TRAIN: &str = "t.csv --target loan";

/// The rare class is the first. Its odds rise with `debt`, but for a dip in the middle.
fn loans(labels: [&str; 2]) -> String {
    table("debt,age,loan", 1500, |i| {
        let (debt, age) = (uniform(i, 0), 20.0 + 50.0 * uniform(i, 1));
        let score = 5.0 * debt - 4.5 - 2.0 * f64::from((0.6..0.8).contains(&debt));
        format!(
            "{debt},{age},{}",
            labels[usize::from(uniform(i, 2) > 1.0 / (1.0 + (-score).exp()))]
        )
    })
}

#[test]
fn naming_the_first_class_is_like_making_it_the_second() {
    let folder = Folder::with_table(loans(["bad", "good"]));
    folder.write("z.csv", loans(["worse", "good"]));
    assert_says(
        &folder.run(&format!("train linear {TRAIN}")).notes,
        &["commoner", "--positive \"bad\""],
    );
    let named = folder.json(&format!("train linear {TRAIN} --positive BAD --folds 3 --out m"));
    let second = folder.json("train linear z.csv --target loan --out z");
    assert_eq!(named["coefficients"][1]["class"], "bad");
    for key in [
        "/coefficients/1/estimate",
        "/coefficients/1/z_value",
        "/coefficients/1/lower",
        "/coefficients/1/ratio",
        "/training/average_precision",
        "/training/baseline/average_precision",
    ] {
        let [found, expected] = [&named, &second].map(|run| number(run.pointer(key).unwrap()));
        assert_near(&[found], &[expected], 1e-7);
    }
    assert!(number(&named["cross_validation"]["average_precision"]) < 0.7);
    let [own, expected] =
        ["m t.csv", "z z.csv"].map(|words| sheet(&folder.run(&format!("explain {words}")).out));
    for column in ["base", "debt"] {
        assert_near(&own.numbers(column), &expected.numbers(column), 1e-7);
    }
    assert!(number(&folder.json("eval m t.csv --positive good")["average_precision"]) > 0.9);
    let streamed = folder.json(&format!("train linear {TRAIN} --stream --positive bad"));
    assert!(number(&streamed["progressive"]["average_precision"]) < 0.7);
    folder.fails(&format!("train boost {TRAIN} --positive ugly"), 2, &["\"bad\", \"good\""]);
}

#[test]
fn a_model_keeps_its_threshold() {
    let folder = Folder::with_table(loans(["bad", "good"]));
    let trained =
        folder.json(&format!("train boost {TRAIN} --positive bad --cost 4,1 --trees 30 --out m"));
    assert_eq!(trained["threshold"], 0.2);
    let predicted = sheet(&folder.run("predict m t.csv --probabilities").out);
    let expected = |threshold| {
        Vec::from_iter(
            predicted
                .numbers("probability_bad")
                .into_iter()
                .map(|p| if p >= threshold { "bad" } else { "good" }),
        )
    };
    assert_eq!(predicted.texts("prediction"), expected(0.2));
    assert_eq!(folder.labels("m t.csv --positive good"), expected(0.2));
    assert_eq!(folder.labels("m t.csv --threshold 0.1"), expected(0.1));
    assert_ne!(expected(0.1), expected(0.2));
    let scored = folder.json("eval m t.csv");
    let alarms = number(&scored["confusion"][0][0]) + number(&scored["confusion"][1][0]);
    assert_eq!(alarms as usize, expected(0.2).iter().filter(|&&label| label == "bad").count());
    assert_eq!(scored["accuracy"], trained["training"]["accuracy"]);
    folder.fails("train boost t.csv --target age --threshold 0.3", 2, &["two classes"]);
    folder.fails(&format!("train boost {TRAIN} --cost 0,1"), 2, &["above 0"]);
}

#[test]
fn costs_choose_the_same_rows_whether_or_not_classes_were_weighed() {
    // With a term for each level, both fits know each level's share exactly: 10%, 20% and 30%.
    let row = |i: i32| format!("g{},{}", i % 3, if i / 3 % 10 <= i % 3 { "bad" } else { "good" });
    let folder = Folder::with_table(table("g,loan", 300, row));
    for flags in ["", "--class-weight balanced"] {
        for (costs, expected) in [
            ("--positive bad --cost 3,1", ["good", "good", "bad"]),
            ("--cost 1,5", ["good", "bad", "bad"]),
        ] {
            folder.train(&format!("linear {TRAIN} {costs} {flags}"));
            assert_eq!(folder.labels("m t.csv")[..3], expected, "{costs} {flags}");
        }
    }
}

#[test]
fn monotone_is_about_the_class_of_interest() {
    let folder = Folder::with_table(loans(["bad", "good"]));
    folder.write("grid.csv", table("debt,age", 100, |i| format!("{},40", f64::from(i) / 100.0)));
    let risks = |flags: &str| {
        folder.train(&format!("boost {TRAIN} {flags}"));
        sheet(&folder.run("predict m grid.csv --probabilities").out).numbers("probability_bad")
    };
    assert!(!risks("").is_sorted());
    let rising = risks("--positive bad --monotone debt=up");
    assert!(rising.is_sorted() && rising[99] > 5.0 * rising[0]);
    assert_eq!(risks("--monotone Debt=down"), rising);
    folder.fails(&format!("train boost {TRAIN} --monotone debt"), 2, &["debt=up"]);
    folder.fails(&format!("train boost {TRAIN} --monotone loan=up"), 2, &["\"debt\", \"age\""]);
}

#[test]
fn one_rows_chart_adds_up_to_its_log_odds() {
    let folder = Folder::with_table(loans(["bad", "good"]));
    for family in ["linear", "boost --trees 20"] {
        folder.train(&format!("{family} {TRAIN} --positive bad"));
        let own = folder.run("explain m t.csv --row 7 --report r").out;
        assert_eq!(own.lines().nth(1), folder.run("explain m t.csv").out.lines().nth(7));
        assert_eq!(own.lines().count(), 2);
        let p =
            sheet(&folder.run("predict m t.csv --probabilities").out).numbers("probability_bad")[6];
        let total = sheet(&folder.text("r/row.csv")).numbers("contribution").iter().sum();
        assert_near(&[total], &[(p / (1.0 - p)).ln()], 1e-4);
    }
    folder.fails("explain m t.csv --row 1501", 2, &["1500 rows"]);
}

#[test]
fn a_rare_classs_calibration_bins_each_expect_a_tenth_of_it() {
    let folder = Folder::with_table(loans(["bad", "good"]));
    folder.train(&format!("linear {TRAIN} --positive bad --report r"));
    let bins = sheet(&folder.text("r/calibration.csv"));
    assert_eq!(bins.texts("class"), ["bad"; 10]);
    let expected = Vec::from_iter(
        bins.points("rows", "mean_probability").into_iter().map(|(rows, p)| rows * p),
    );
    assert_near(&expected, &[expected[0]; 10], 0.06);
}

#[test]
fn a_resumed_run_keeps_its_class_and_threshold() {
    let folder = Folder::with_table(loans(["bad", "good"]));
    let run = format!("net {TRAIN} --epochs 3 --positive bad --cost 5,1");
    folder.train(&format!("{run} --stop-after 1 --checkpoint c"));
    assert_eq!(folder.train(&format!("net {TRAIN} --resume c")), folder.train(&run));
}
