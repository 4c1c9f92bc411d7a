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
    assert_says(&folder.run(&format!("{LINEAR} --out m")).notes, &["dependent"]);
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
