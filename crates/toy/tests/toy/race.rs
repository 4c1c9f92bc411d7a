//! Races, through the real binary.

use std::fs;

use sgd_plot::Sheet;
use tempfile::TempDir;

/// The folder written to, and what was printed.
fn race(arguments: &str, status: i32) -> (TempDir, String) {
    let dir = tempfile::tempdir().unwrap();
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("toy");
    command.args(arguments.split_whitespace()).arg("--out").arg(dir.path());
    let output = command.assert().code(status).get_output().clone();
    (dir, String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn sheet(dir: &TempDir) -> Sheet {
    Sheet::from_csv(&fs::read(dir.path().join("race.csv")).unwrap()).unwrap()
}

#[test]
fn each_combination_takes_its_own_steps() {
    let flags = "--lr 0.1,0.25 --schedule fixed,decreasing --steps 3 --start 1,2 --format svg";
    let all = sheet(&race(&format!("--function x^2+y^2/2 {flags}"), 0).0);
    let header = [
        "optimizer",
        "learning_rate",
        "schedule",
        "step",
        "x",
        "y",
        "value",
        "gap",
        "gradients",
        "sampling",
    ];
    assert_eq!(Vec::from_iter(all.header()), header);
    let run = |lr, schedule| all.only("learning_rate", lr).only("schedule", schedule);
    assert_eq!(run("0.1", "fixed").numbers("x"), [1.0, 0.8, 0.64, 0.512]);
    assert_eq!(run("0.25", "decreasing").numbers("y"), [2.0, 1.5, 1.2, 1.0]);
    assert_eq!(run("0.25", "fixed").numbers("value")[..2], [3.0, 1.375]);
}

#[test]
fn a_run_that_diverges_is_drawn_and_labelled() {
    let (dir, printed) = race("--noise 0 --lr 0.1,2,1e300 --format svg", 0);
    let svg = fs::read_to_string(dir.path().join("race.svg")).unwrap();
    assert!(svg.contains("sgd 2.0: diverged") && svg.contains("sgd 0.1<"));
    assert!(printed.contains("diverged") && !svg.contains("NaN"));
    assert_eq!(sheet(&dir).only("learning_rate", "2").numbers("x")[..3], [1.0, -3.0, 9.0]);
    assert!(race("--lr 5", 1).0.path().join("race.png").exists());
    assert!(race("--function x^2-y^2 --lr 0.1 --format svg", 0).1.contains("diverged downhill"));
    assert!(!race("--function x^2-1e5x --lr 0.1 --format svg", 0).1.contains("diverged"));
    assert!(race("--function x^2+100 --lr 1.02 --format svg", 0).1.contains("diverged"));
    let noisy = race("--function x^2 --start 0 --noise 1000 --lr 0.5 --format svg", 0).1;
    assert!(noisy.contains("ended above its start"), "{noisy}");
    assert!(race("--function sqrt(x) --lr 0.5 --format svg", 0).1.contains("undefined value"));
}

#[test]
fn a_long_run_is_thinned_but_keeps_its_last_step() {
    let run = sheet(&race("--optimizer adam --dim 1 --steps 10001 --format svg", 0).0);
    assert!(run.last("step") == 10_001.0 && run.numbers("step").len() < 3000);
}

#[test]
fn many_runs_settle_at_the_known_floor() {
    // e ← (1 − 2α)²e + α²σ² settles at ασ²/(4(1 − α)).
    let (dir, _) = race("--function x^2 --dim 1 --noise 2 --lr 0.2 --runs 2000 --steps 30", 0);
    let run = sheet(&dir);
    assert!((run.last("mean_value") - 0.25).abs() < 4.0 * run.last("standard_error"));
    assert!(run.last("standard_error") < 0.01);
}

#[test]
fn animate_writes_a_gif() {
    let (dir, _) = race("--function saddle --steps 2 --animate", 0);
    assert!(fs::read(dir.path().join("race.gif")).unwrap().starts_with(b"GIF89a"));
}

#[test]
fn bad_races_are_explained() {
    let cases = [
        ("--function rosenbrok", "double-well"),
        ("--function ln(x) --start -1", "--start"),
        ("--function valley --dim 1", "two dimensions"),
        ("--function x+y --dim 1", "no y"),
        ("--noise -1", "--noise"),
        ("--lr 0.1,0", "positive"),
        ("--optimizer adan", "adam"),
        ("--lr bets", "or best"),
        ("--optimizer saga --noise 1", "draw again"),
        ("--optimizer lbfgs --noise 1", "exact gradients"),
        ("--optimizer svrg --sampling full", "drawn gradients"),
    ];
    for (arguments, phrase) in cases {
        assert!(race(arguments, 2).1.contains(phrase), "{arguments}");
    }
}

#[test]
fn noise_alone_is_never_called_divergence() {
    let (dir, printed) = race("--dim 1 --lr 0.7,0.8 --steps 30 --seed 2 --runs 1000", 0);
    assert!(!printed.contains("diverged"), "{printed}");
    // The mean of x² settles at α/(3(1 − α)), above the least value of 1/3.
    let run = sheet(&dir).only("learning_rate", "0.8");
    let gap = run.last("mean_value") - 1.0 / 3.0;
    assert!((gap - 4.0 / 3.0).abs() < 4.0 * run.last("standard_error"), "{gap}");

    // On x², steps below 1 are stable, and those above are not.
    for seed in 0..10 {
        let verdicts = |steps: &str| {
            let mut plan = toy::race::Plan::default();
            plan.function = Some("x^2".into());
            plan.step_sizes = steps.split(',').map(|step| step.parse().unwrap()).collect();
            (plan.noise, plan.steps, plan.runs, plan.seed) = (Some(500.0), Some(40), Some(5), seed);
            Vec::from_iter(plan.run().unwrap().runs.iter().map(|run| run.ending.to_string()))
        };
        assert!(!verdicts("0.1,0.5,0.8,0.99").concat().contains("diverged"));
        assert_eq!(verdicts("1.05,1.5"), ["diverged", "diverged"]);
    }
}

#[test]
fn a_deep_minimum_is_no_divergence() {
    let printed = race("--function x^2-1e7x --start 0 --lr 0.1 --format svg", 0).1;
    assert!(printed.contains("too far to follow") && !printed.contains("diverged"), "{printed}");
}

#[test]
fn every_rule_makes_headway_at_its_default_step() {
    let mut plan = toy::race::Plan::default();
    plan.function = Some("x^2 + 10y^2".into());
    plan.optimizers = sgd_core::Rule::ALL.to_vec();
    for run in plan.run().unwrap().runs {
        assert!(run.last().value < 0.5, "{}", run.descent.rule);
    }
}

#[test]
fn the_best_step_is_the_known_one() {
    // On curvatures 1 and 10, plain descent's rate is best at 2/11.
    let (dir, _) =
        race("--function x^2/2+5y^2 --optimizer sgd,adam:lr=0.1 --lr best --steps 60", 0);
    let best = sheet(&dir).only("optimizer", "sgd").last("learning_rate");
    assert!((best - 2.0 / 11.0).abs() < 0.004, "{best}");
    let sweep = Sheet::from_csv(&fs::read(dir.path().join("sweep.csv")).unwrap()).unwrap();
    assert_eq!(sweep.groups("optimizer").len(), 1);
    assert!(sweep.numbers("learning_rate").len() > 60 && dir.path().join("sweep.png").exists());
}

#[test]
fn a_formula_has_a_gap_only_if_it_has_a_floor() {
    for (formula, least) in
        [("(x-3)^2+(y+x)^2+7", 7.0), ("abs(x)+abs(y)-2", -2.0), ("cosh(x)+y^4", 1.0)]
    {
        let run = sheet(&race(&format!("--function {formula} --lr 0.01 --format svg"), 0).0);
        assert!((run.last("value") - run.last("gap") - least).abs() < 1e-9, "{formula}");
    }
    for formula in ["x+y", "x^2-y^2", "ln(x)+y^2"] {
        let run = sheet(&race(&format!("--function {formula} --lr 0.001 --format svg"), 0).0);
        assert!(run.last("gap").is_nan(), "{formula}");
    }
}

#[test]
fn a_second_step_size_keeps_the_dimension_and_the_bounds() {
    let all = sheet(&race("--lr 0.1,0.05 --runs 200 --format svg", 0).0);
    assert!(all.last("y").is_nan());
    for (step, exact, bound) in
        [("0.1", 0.0371111853, 0.0668001335), ("0.05", 0.0175789832, 0.0334257410)]
    {
        let run = all.only("learning_rate", step);
        assert!(
            (run.last("exact_gap") - exact).abs() < 1e-9
                && (run.last("bound") - bound).abs() < 1e-8
        );
    }
}

#[test]
fn theorem_3_8_has_its_known_values() {
    let (dir, printed) =
        race("--function rippled --dim 1 --lr 0.1,0.2 --steps 999 --runs 200 --format svg", 0);
    let run = sheet(&dir).only("learning_rate", "0.1");
    assert!(
        (run.last("bound") - 1.250).abs() < 1e-3
            && (run.last("mean_square_gradient") - 0.965).abs() < 0.02
    );
    assert!(
        printed.contains("Theorem 3.8") && printed.contains("no bound for sgd 0.2"),
        "{printed}"
    );
}

#[test]
fn on_the_line_the_axis_counts_each_methods_gradients() {
    let flags = "--function line --optimizer sgd,saga:lr=0.02,fista --runs 20 --axis gradients --format svg";
    let (dir, _) = race(flags, 0);
    let all = sheet(&dir);
    for (rule, gradients) in [("sgd", 400.0), ("saga:lr=0.02", 420.0), ("fista", 8000.0)] {
        let run = all.only("optimizer", rule);
        assert_eq!(run.last("gradients"), gradients);
        assert!(run.last("mean_gap") < run.last("bound"), "{rule}");
    }
    assert!(
        fs::read_to_string(dir.path().join("race.svg"))
            .unwrap()
            .contains("Gradients of single terms")
    );
}

#[test]
fn of_steps_that_all_reach_the_minimum_the_quickest_is_best() {
    let (dir, _) = race("--function x^2+7 --dim 1 --optimizer sgd --lr best --format svg", 0);
    assert!((sheet(&dir).last("learning_rate") - 0.5).abs() < 0.01);
}
