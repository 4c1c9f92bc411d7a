use serde_json::Value;

use crate::support::*;

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|value| value.as_f64().unwrap_or(f64::NAN)).collect()
}

/// Standardised, x is ±1, so H = I and ‖xᵢ‖² = 2. The solution is (3, 2), and each residual ±1.
fn square() -> Folder {
    Folder::with_table("x,y\n10,0\n10,2\n30,4\n30,6\n")
}

#[test]
fn the_constants_and_curves_have_their_closed_forms() {
    let theory = square().json("theory t.csv --target y --lr 0.1,0.5 --steps 30 --runs 2000");
    let constants = ["L", "c", "M", "M_G"].map(|name| theory["constants"][name].as_f64().unwrap());
    assert_near(&constants, &[1.0, 1.0, 4.0, 4.0], 1e-12);
    let steps = ["guaranteed_step", "largest_stable_step"].map(|key| theory[key].as_f64().unwrap());
    assert_near(&steps, &[0.25, 1.0], 1e-9);

    // gap ← (1 − 2α + 2α²)·gap + α², and the bound tends to αLM/(2c).
    let curve = &theory["curves"][0];
    let exact =
        Vec::from_iter((0..=30).map(|k| 1.0 / 18.0 + (6.5 - 1.0 / 18.0) * 0.82_f64.powi(k)));
    let bound = Vec::from_iter((0..=30).map(|k| 0.2 + 6.3 * 0.9_f64.powi(k)));
    assert_eq!(numbers(&curve["k"]), Vec::from_iter((1..=31).map(f64::from)));
    assert_near(&numbers(&curve["exact_gap"]), &exact, 1e-12);
    assert_near(&numbers(&curve["bound"]), &bound, 1e-12);
    let error = numbers(&curve["standard_error"])[30];
    assert!((numbers(&curve["mean_gap"])[30] - exact[30]).abs() < 4.0 * error && error < 0.003);

    let bold = &theory["curves"][1];
    assert!(bold["bound"][0].is_null() && bold["exact_gap"][30].is_f64());
    assert_says(bold["violation"].as_str().unwrap(), &["larger than", "0.25"]);
}

#[test]
fn unasked_it_shows_both_theorems_and_an_unstable_step() {
    let folder = square();
    let printed = folder.run("theory t.csv --target y --steps 200 --runs 50 --report r").out;
    assert_says(&printed, &["4 times as large", "stays under its bound", "grows without limit"]);
    assert_says(
        &folder.text("r/theory.svg"),
        &["Fixed, batch 1", "Decreasing, batch 1", "Bound", "Exact"],
    );
    assert_says(&folder.text("r/index.html"), &["theory.png", "M_G", "grows without limit"]);
}

#[test]
fn theorem_3_7_bounds_mini_batches() {
    let flags = "--lr 0.5 --schedule decreasing --batch-size 4 --steps 50 --runs 2";
    let curve = &square().json(&format!("theory t.csv --target y {flags}"))["curves"][0];
    // β = 2 and γ = 3, so ν = max(2M/4, 4·gap₁).
    let bound = Vec::from_iter((1..=51).map(|k| 26.0 / f64::from(3 + k)));
    assert_near(&numbers(&curve["bound"]), &bound, 1e-12);
    assert!(
        numbers(&curve["exact_gap"])[1..].iter().zip(&bound[1..]).all(|(gap, bound)| gap < bound)
    );
}

#[test]
fn columns_get_what_a_linear_model_gives_them() {
    let row = |i: i32| {
        let gappy = if i % 9 == 0 { String::new() } else { (i % 7).to_string() };
        format!("{i}.5,{},{},{gappy},{}", 2 * i + 1, ["a", "b", "c"][i as usize % 3], i * i % 11)
    };
    let folder = Folder::with_table(table("u,twice,kind,gappy,y", 40, row));
    let theory = folder.json("theory t.csv --target y --steps 5 --runs 2");
    assert_eq!([&theory["rows"], &theory["terms"]], [40, 5]);
    assert_says(&theory["warnings"].to_string(), &["dependent", "twice"]);
    // F(0) − F(β*), from the fitted model's error.
    let rmse = folder.json("train linear t.csv --target y")["training"]["rmse"].as_f64().unwrap();
    let square = (0..40).map(|i| f64::from(i * i % 11).powi(2)).sum::<f64>() / 40.0;
    assert_near(
        &numbers(&theory["curves"][0]["exact_gap"])[..1],
        &[(square - rmse * rmse) / 2.0],
        1e-9,
    );
}

#[test]
fn a_wide_table_is_only_simulated() {
    let header = String::from_iter((0..70).map(|column| format!("x{column},"))) + "y";
    let mut normals = sgd_core::Seed::new(1).normals();
    let mut row = || Vec::from_iter(normals.by_ref().take(71).map(|x| format!("{x:.3}"))).join(",");
    let folder = Folder::with_table(String::from_iter((0..300).map(|_| format!("\n{}", row()))));
    folder.write("t.csv", header + &folder.text("t.csv"));
    let theory = folder.json("theory t.csv --target y --lr 0.001 --steps 50000 --runs 2");
    assert_says(&theory["warnings"].to_string(), &["only simulated", "--features"]);
    assert!(
        theory["curves"][0]["exact_gap"][0].is_null()
            && theory["curves"][0]["mean_gap"][9].is_f64()
    );
}

#[test]
fn wrong_settings_are_explained() {
    let cases = [
        ("", "--target"),
        ("--target y --lr 0", "step size"),
        ("--target y --runs 1", "runs"),
        ("--target y --batch-size 0", "batch size"),
        ("--target y --steps 10000000 --runs 1000000", "--runs"),
        ("--target y --task classification", "classes"),
    ];
    for (flags, phrase) in cases {
        square().fails(&format!("theory t.csv {flags}"), 2, &[phrase]);
    }
}

#[test]
fn stochastic_descent_plots_the_loss_of_its_result_and_points_here() {
    let folder = Folder::with_table(prices());
    for batch in [1, 4] {
        let words = format!(
            "train linear t.csv --target price --solver sgd --epochs 6 --batch-size {batch}"
        );
        assert_says(&folder.run(&format!("{words} --report r")).out, &["sgd theory \"t.csv\""]);
        let curve = sgd_plot::Sheet::from_csv(&folder.read("r/learning-curve.csv")).unwrap();
        let rmse = folder.json(&words)["training"]["rmse"].as_f64().unwrap();
        assert_near(&[curve.last("loss")], &[rmse * rmse / 2.0], 1e-9);
    }
}

#[test]
fn each_sentence_fits_its_case() {
    let said = |flags| square().run(&format!("theory t.csv --target y --runs 5 {flags}")).out;
    // With two rows a step, M_G = 2.5, and the second moment is stable below 2/1.5.
    assert_says(&said("--batch-size 2 --steps 9"), &["batches of 2", "up to 0.4;", "up to 1.33"]);
    let early = said("--lr 20 --schedule decreasing --steps 100");
    assert!(early.contains("given up") && !early.contains("standard errors"), "{early}");
    Folder::with_table("x,y\n1,0\n2,0\n").fails("theory t.csv --target y", 1, &["no gap"]);
}

#[test]
fn growth_is_blamed_on_rare_runs_only_where_few_runs_grow() {
    let steep =
        square().json("theory t.csv --target y --lr 2.2 --batch-size 16 --steps 50 --runs 40");
    assert_says(&steep["findings"].to_string(), &["100% of the runs", "above 2/L = 2,"]);
    assert!(!steep["findings"].to_string().contains("rare runs"));

    // A step of 0.15 multiplies the error by −6.5 at one row in a hundred, and by 0.92 at the others.
    let row = |i| format!("{},{}", if i == 0 { 10 } else { i % 2 * 2 - 1 }, 500 + i % 7);
    let folder = Folder::with_table(table("x,y", 100, row));
    let rare = folder.json("theory t.csv --target y --lr 0.15 --steps 2000 --runs 20");
    assert!(number(&rare["curves"][0]["grown_share"]) <= 0.1);
    assert_says(&rare["findings"].to_string(), &["rare runs"]);
}

fn noisy_rows() -> Folder {
    let row = |i: i32| {
        let (a, b, c) = (i * 7 % 23, i * 5 % 17, i * i % 13);
        format!("{a},{b},{c},{},k{}", 3 * a - 2 * b + i % 11, i32::from(a + i % 19 > 19))
    };
    Folder::with_table(table("a,b,c,y,k", 60, row))
}

#[test]
fn saga_falls_under_its_bound_where_sgd_stalls() {
    for problem in [
        "y --ignore k",
        "k --ignore y --l2 0.05",
        "k --ignore y --loss logistic --l2 0.05 --l1 0.05",
    ] {
        let theory = noisy_rows()
            .json(&format!("theory t.csv --target {problem} --optimizer sgd,saga --runs 10"));
        let [sgd, saga] = [0, 1].map(|place| &theory["curves"][place]);
        let last = |curve: &Value, name| numbers(&curve[name]).pop().unwrap();
        let first = numbers(&sgd["mean_gap"])[0];
        assert!(
            last(sgd, "mean_gap") > 1e-4 * first && last(saga, "mean_gap") < 1e-8 * first,
            "{problem}"
        );
        assert!(last(saga, "bound") < last(sgd, "mean_gap") && saga["measure"] == "distance");
        assert_says(&theory["findings"].to_string(), &["stays under its bound", "Gorbunov"]);
    }
}

#[test]
fn the_solution_is_the_linear_models_and_a_lasso_has_its_closed_form() {
    let folder = noisy_rows();
    for target in ["y --ignore k", "k --ignore y"] {
        let flags = "--no-standardize --optimizer newton --steps 20";
        let theory = folder.json(&format!("theory t.csv --target {target} {flags}"));
        let fit = folder.json(&format!("train linear t.csv --target {target}"));
        assert_near(&numbers(&theory["solution"]), &estimates(&fit), 1e-8);
    }
    // With H = I, the solution (3, 2) is thresholded, and then shrunk.
    for (l1, slope) in [(0.5, 1.2), (2.5, 0.0)] {
        let theory = square()
            .json(&format!("theory t.csv --target y --l1 {l1} --l2 0.25 --optimizer fista"));
        assert_near(&numbers(&theory["solution"]), &[2.4, slope], 1e-12);
        assert_eq!(theory["curves"][0]["zeros"], f64::from(slope == 0.0));
    }
}

#[test]
fn each_way_to_draw_or_average_has_its_theorem() {
    let cases = [
        ("--sampling reshuffle", "Mishchenko"),
        ("--sampling importance --schedule sqrt", "Gower"),
        ("--average", "Bach"),
        ("--sampling full --l1 1", "Beck"),
        ("--sampling full --optimizer momentum", "Heavy ball"),
        ("--sampling full --optimizer nesterov --measure gap", "times L/2"),
    ];
    for (flags, source) in cases {
        let theory = noisy_rows()
            .json(&format!("theory t.csv --target y --ignore k --steps 300 --runs 20 {flags}"));
        assert_says(&theory["findings"].to_string(), &["stays under its bound", source]);
    }
    let folder = noisy_rows();
    let unbounded = folder.run("theory t.csv --target k --optimizer saga --steps 9").out;
    assert_says(&unbounded, &["not strongly convex"]);
    folder.fails("theory t.csv --target y --l1 1 --optimizer adam", 2, &["proximal"]);
    folder.fails("theory t.csv --target y --loss logistic", 2, &["two classes"]);
    Folder::with_table("x,y\n1,a\n2,a\n3,b\n4,b\n").fails(
        "theory t.csv --target y",
        2,
        &["separable", "--l2"],
    );
}
