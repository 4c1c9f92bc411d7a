//! Gamma and Tweedie losses, exposures, and intervals for any regression.

use crate::support::*;

/// Amounts whose mean is years·e^(2x), with an exponential scatter.
fn claims(rows: std::ops::Range<i32>, unit: f64) -> String {
    table("x,years,y", rows.len() as i32, |i| {
        let [x, years, draw] = [0, 1, 2].map(|column| uniform(rows.start + i, column));
        format!("{x},{},{}", 0.1 + years, -unit * (0.1 + years) * (2.0 * x).exp() * draw.ln())
    })
}

#[test]
fn every_family_finds_the_mean_of_amounts_in_any_unit() {
    let folder = Folder::new();
    folder.write("new.csv", "x,years\n0.25,1\n0.75,1\n0.75,0.5\n");
    for unit in [1e-4, 1e6] {
        folder.write("t.csv", claims(0..4000, unit));
        for family in [
            "linear",
            "linear --stream",
            "linear --solver sgd",
            "boost --validation 0.2",
            "net --epochs 20",
        ] {
            for loss in ["gamma", "tweedie --power 1.3"] {
                folder.train(&format!("{family} t.csv --target y --loss {loss} --exposure years"));
                let found = folder.values("m new.csv");
                let errors = [found[0] / unit / 0.5_f64.exp(), found[1] / unit / 1.5_f64.exp()];
                assert!(
                    errors.iter().all(|ratio| (ratio - 1.0).abs() < 0.2),
                    "{family} {loss} {unit}: {errors:?}"
                );
                assert_near(&[found[1] / found[2]], &[2.0], 1e-6);
            }
        }
    }
}

#[test]
fn an_offset_that_is_an_exposure_is_questioned() {
    let folder = Folder::with_table(claims(0..500, 1.0));
    let train = "train linear t.csv --target y --loss gamma --offset years";
    assert_says(&folder.run(train).notes, &["an exposure?", "--exposure \"years\""]);
    let row =
        |i: i32| format!("{},{},{}", i % 5, f64::from(2 + i % 40).ln(), (2 + i % 40) * (1 + i % 3));
    folder.write("t.csv", table("x,years,y", 200, row));
    assert!(!folder.run(train).notes.contains("an exposure?"));
}

#[test]
fn what_these_losses_cannot_take_is_named() {
    let folder =
        Folder::with_table(table("x,years,y", 30, |i| format!("{i}.5,{},{}", 29 - i, i % 4)));
    for flags in ["", "--stream"] {
        folder.fails(
            &format!("train linear t.csv --target y --loss gamma {flags}"),
            1,
            &["line", "--loss tweedie"],
        );
    }
    folder.fails(
        "train boost t.csv --target y --loss tweedie --exposure years",
        1,
        &["line 31", "above 0"],
    );
    folder.fails("train boost t.csv --target y --loss tweedie --power 2", 2, &["between 1 and 2"]);
    folder.fails("train boost t.csv --target y --power 1.5", 2, &["--loss tweedie"]);
}

#[test]
fn intervals_hold_new_rows_as_often_as_they_say() {
    let folder = Folder::with_table(claims(0..3000, 1.0));
    folder.write("new.csv", claims(3000..13_000, 1.0));
    folder.write("own.csv", claims(13_000..15_000, 1.0));
    let y = sheet(&folder.text("new.csv")).numbers("y");
    for run in [
        "boost",
        "boost --loss gamma --exposure years --validation 0.5 --refit",
        "boost --loss quantile --quantile 0.9 --trees 50",
        "net --epochs 5 --validation-data own.csv",
        "linear --folds 3",
        "linear --loss tweedie --exposure years --folds 3",
    ] {
        folder.train(&format!("{run} t.csv --target y"));
        for level in [0.5, 0.9] {
            let ends = sheet(&folder.run(&format!("predict m new.csv --interval {level}")).out)
                .points("lower", "upper");
            let inside =
                y.iter().zip(&ends).filter(|(y, (lower, upper))| (lower..=upper).contains(y));
            // Three standard errors of a share of 1,500 held-out rows and 10,000 new ones.
            let slack = 3.0 * (level * (1.0 - level) * (1.0_f64 / 1500.0 + 1e-4)).sqrt();
            assert_near(&[inside.count() as f64 / 1e4], &[level], slack);
        }
    }
}

#[test]
fn an_interval_is_between_the_held_out_residuals_of_its_ranks() {
    // The model predicts 0, so the 19 validation targets are its residuals.
    let folder = Folder::with_table(table("x,y", 30, |i| {
        format!("{},{}.5", i / 2, ["-1", "1"][i as usize % 2])
    }));
    folder.write("own.csv", table("x,y", 19, |i| format!("1,{}", (i * 7 % 19 + 1).pow(2))));
    folder.train("linear t.csv --target y --task regression --l2 1 --validation-data own.csv");
    for (level, expected) in [(0.9, [1.0, 361.0]), (0.8, [4.0, 324.0]), (0.75, [4.0, 324.0])] {
        let (lower, upper) =
            sheet(&folder.run(&format!("predict m own.csv --interval {level}")).out)
                .points("lower", "upper")[0];
        assert_near(&[lower, upper], &expected, 1e-9);
    }
    folder.fails("predict m own.csv --interval 0.95", 2, &["19 held-out", "up to 0.9"]);
    folder.train("linear t.csv --target y --task regression --l2 1");
    folder.fails("predict m own.csv --interval 0.9", 2, &["--folds 5"]);
}
