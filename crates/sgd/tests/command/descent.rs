use crate::support::*;

const LINEAR: &str = "train linear t.csv --target y";

fn line() -> Folder {
    Folder::with_table(table("x,y", 101, |i| format!("{},{}", 1000 + 40 * i, 3007 + 120 * i)))
}

#[test]
fn every_solver_answers_in_the_datas_units() {
    for solver in ["qr", "gd", "sgd"] {
        assert_near(
            &estimates(&line().json(&format!("{LINEAR} --solver {solver}"))),
            &[7.0, 3.0],
            1e-4,
        );
    }
}

#[test]
fn least_squares_gives_the_textbook_standard_errors() {
    // Σ(x − x̄)² = 10, Σx² = 55 and SSE = 2.4, so s² = 0.8.
    let folder = Folder::with_table("x;y\n1,0;2\n2,0;4\n3,0;5\n4,0;4\n5,0;5\n");
    let trained = folder.json(LINEAR);
    let errors = [0, 1].map(|term| trained["coefficients"][term]["std_error"].as_f64().unwrap());
    assert_near(&estimates(&trained), &[2.2, 0.6], 1e-14);
    assert_near(&errors, &[0.88_f64.sqrt(), 0.08_f64.sqrt()], 1e-14);
    assert_says(&folder.run(LINEAR).out, &["std. error", "p value", "baseline", "solved directly"]);
    assert!(folder.json(&format!("{LINEAR} --l2 0.1"))["coefficients"][1]["std_error"].is_null());
    assert_says(
        &folder.run(&format!("{LINEAR} --solver sgd")).out,
        &["guaranteed step", "this run"],
    );
}

#[test]
fn a_huge_step_is_blamed_and_no_model_is_written() {
    let folder = line();
    for family in ["linear --solver gd", "linear --solver sgd", "net --optimizer sgd"] {
        let words = format!("train {family} t.csv --target y --lr 1000 --out m");
        folder.fails(&words, 1, &["diverged in", "step size 1000"]);
        assert!(!folder.path("m").exists());
    }
}

#[test]
fn a_step_just_past_stability_is_divergence_however_short_the_run() {
    line().fails(&format!("{LINEAR} --solver gd --lr 2.5 --epochs 20"), 1, &["diverged"]);
}

#[test]
fn dependent_columns_are_named_and_predictions_stay_exact() {
    let folder =
        Folder::with_table(table("a,b,y", 12, |a| format!("{a},{},{}", 2 * a, 5 + 11 * a)));
    assert_says(
        &folder.run(&format!("{LINEAR} --out m")).notes,
        &["warning", "dependent", "\"b\""],
    );
    assert_near(
        &folder.values("m t.csv"),
        &Vec::from_iter((0..12).map(|a| f64::from(5 + 11 * a))),
        1e-12,
    );

    folder.write("t.csv", "a,b,c,d,y\n1,5,2,7,3\n4,1,8,2,9\n6,3,3,9,-2\n");
    assert_says(&folder.run(&format!("{LINEAR} --l2 0 --out m")).notes, &["dependent"]);
    assert_near(&folder.values("m t.csv"), &[3.0, 9.0, -2.0], 1e-12);
}

#[test]
fn a_constant_or_tiny_column_has_no_effect() {
    let cells = |i: i32| (i % 13, i % 7, 2 * (i % 13) - i % 7 + i % 3);
    let folder = Folder::with_table(table("a,b,y", 1000, |i| {
        let (a, b, y) = cells(i);
        format!("{a},{b},{y}")
    }));
    folder.write(
        "odd.csv",
        table("a,b,k,y", 1000, |i| {
            let (a, b, y) = cells(i);
            format!("{a},{b}e-12,14.62,{y}")
        }),
    );
    for family in [
        "linear",
        "linear --solver gd",
        "linear --solver sgd --epochs 20",
        "boost --trees 20",
        "net --layers 8 --epochs 3",
    ] {
        let [plain, odd] = ["t.csv", "odd.csv"].map(|file| {
            folder.train(&format!("{family} {file} --target y"));
            folder.values(&format!("m {file}"))
        });
        assert_near(&odd, &plain, 1e-5);
    }
}

#[test]
fn ridge_by_descent_matches_the_closed_form() {
    // On one standardised term, ridge divides the slope by 1 + λ; the line still passes through the means.
    let expected = [9007.0 - 2.0 * 3000.0, 2.0];
    for (solver, tolerance) in [("qr", 1e-12), ("gd", 1e-7), ("sgd", 1e-2)] {
        let trained = line().json(&format!("{LINEAR} --l2 0.5 --solver {solver}"));
        assert_near(&estimates(&trained), &expected, tolerance);
    }
}

#[test]
fn separable_classes_and_a_start_at_the_optimum_give_the_true_reason() {
    let folder = Folder::with_table(table("x,y", 20, |x| format!("{x},{}", x > 9)));
    assert_eq!(folder.json(&format!("{LINEAR} --l2 0"))["stop_reason"], "separable");
    folder.write("t.csv", "x,y\n-1,1\n0,-2\n1,1\n");
    assert_eq!(
        folder.json(&format!("{LINEAR} --solver gd --task regression"))["stop_reason"],
        "converged"
    );
}

#[test]
fn an_interaction_with_a_year_is_fitted_as_one_with_the_years_since() {
    // Moving the origin changes neither the slopes nor the loss.
    let row = |i: i32, origin: i32| {
        let since = i * 7 % 20;
        let trend = since * (1 - 2 * (i % 2));
        let y = trend + 20 + i * i % 7;
        format!("{},{},{y},{}", origin + since, ["a", "b"][i as usize % 2], i32::from(y % 3 == 0))
    };
    let folder = Folder::with_table(table("t,g,y,k", 200, |i| row(i, 0)));
    for origin in [2000, 20_200_601] {
        folder.write("far.csv", table("t,g,y,k", 200, |i| row(i, origin)));
        for flags in [
            "k~t*g",
            "y~t*g --loss poisson",
            "y~t*g --loss absolute",
            "y~t*g --loss quantile --quantile 0.8",
            "y~t*g --loss huber",
        ] {
            let fit = |file: &str, solver: &str| {
                let trained =
                    folder.json(&format!("train linear {file} --formula {flags} {solver}"));
                assert_eq!(trained["stop_reason"], "converged", "{flags} {solver}");
                estimates(&trained)[3]
            };
            let near = fit("t.csv", "");
            assert_near(&[fit("far.csv", "")], &[near], 1e-5);
            assert_near(&[fit("far.csv", "--solver sgd")], &[near], 1e-2);
        }
    }
    let short = folder.json("train linear far.csv --formula y~t*g --solver gd --lr 0.1");
    assert_eq!(short["stop_reason"], "unconverged");
    assert_says(&short["warnings"].to_string(), &["did not converge", "--lr"]);
}

#[test]
fn every_level_of_a_column_counts() {
    let row = |i: i32| format!("shop{},{}.{}", i / 4, i / 4 * 37 % 11, i % 4);
    let folder = Folder::with_table(table("shop,y", 1600, row));
    let trained = folder.json(LINEAR);
    assert_eq!(estimates(&trained).len(), 400);
    assert!(number(&trained["training"]["r2"]) > 0.998);
    let network =
        folder.json("train net t.csv --target y --layers 8 --epochs 40 --lr 0.03 --validation 0");
    assert!(number(&network["training"]["r2"]) > 0.9);
}

#[test]
fn a_refusal_has_the_true_count_of_terms_and_the_fold_at_fault() {
    let row = |i: i32| format!("a{},b{},{}", i % 3000, i / 3, i % 7);
    let folder = Folder::with_table(table("a,b,y", 9000, row));
    folder.fails("train linear t.csv --formula y~a+b", 2, &["terms is 5999"]);
    folder.write("t.csv", table("x,y", 20, |i| format!("{i}.5,{}", 3 * i32::from(i == 7))));
    folder.fails(
        &format!("{LINEAR} --loss poisson --folds 4"),
        1,
        &["of fold", "every target is 0"],
    );
}

#[test]
fn numbers_that_would_overflow_or_vanish_are_refused() {
    line().fails(&format!("{LINEAR} --l2 1e308"), 2, &["L2 penalty"]);
    let folder = Folder::with_table(table("x,y", 30, |i| format!("{i}.5,{}e-300", i * i % 13)));
    for family in ["linear", "boost", "net"] {
        folder.fails(&format!("train {family} t.csv --target y"), 1, &["rescale"]);
    }
}
