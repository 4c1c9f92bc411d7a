//! Every update rule works everywhere: the registered ones, and one that is defined here.

use sgd::{Checkpoint, Data, Fit, Model, Predict, Reading, Rule, Training, choices, nn};
use sgd_core::Real;
use sgd_core::methods::{About, Algorithm, Constant, Iteration, Need};

use crate::support::*;

fn plane() -> Folder {
    let row = |i: i32| {
        let (a, b) = (i * 7 % 23, i * 5 % 17);
        format!("{a},{b},{},c{}", 100 + 3 * a - 2 * b + i % 5, i32::from(a + i % 13 > 17))
    };
    Folder::with_table(table("a,b,y,k", 240, row))
}

fn for_networks() -> impl Iterator<Item = &'static Rule> {
    Rule::ALL.iter().filter(|rule| rule.require_batches_suffice().is_ok())
}

#[test]
fn every_rule_that_a_network_takes_learns_at_its_default_step() {
    let folder = plane();
    for rule in for_networks() {
        let flags = format!("--features a,b --batch-size 16 --epochs 30 --optimizer {rule}");
        let fit = folder.json(&format!("train net t.csv --target y {flags}"));
        assert!(number(&fit["validation"]["r2"]) > 0.9, "{rule}: {fit}");
    }
}

#[test]
fn a_schedule_a_sampling_and_an_average_each_change_the_fit_or_are_refused() {
    let folder = plane();
    let cases = [
        (
            "linear --solver sgd",
            &["--schedule sqrt", "--sampling replacement", "--sampling importance", "--no-average"]
                [..],
        ),
        ("linear --lr 0.1", &["--average --solver gd", "--schedule sqrt --solver gd"]),
        ("net --validation 0", &["--schedule sqrt", "--sampling replacement", "--average"]),
    ];
    for (family, choices) in cases {
        let predictions = |choice: &str| {
            folder.train(&format!("{family} t.csv --target y --features a,b --epochs 4 {choice}"));
            folder.values("m t.csv")
        };
        let usual = predictions("");
        choices
            .iter()
            .for_each(|choice| assert_ne!(predictions(choice), usual, "{family} {choice}"));
    }
    for flags in [
        "--solver qr --average",
        "--solver gd --sampling reshuffle",
        "--solver gd --optimizer saga",
        "--solver sgd --optimizer lbfgs",
    ] {
        folder.fails(&format!("train linear t.csv --target y {flags}"), 2, &["must be"]);
    }
}

#[test]
fn compare_gives_each_optimizer_and_activation_the_step_with_the_least_validation_loss() {
    let folder = plane();
    let flags = "--optimizer sgd,adam --activation relu,sigmoid --layers 8 --epochs 3 --seeds 2";
    let compared = folder.json(&format!("compare t.csv --target y {flags} --lr best --report r"));
    let sweep = sgd_plot::Sheet::from_csv(&folder.read("r/sweep.csv")).unwrap();
    let rows = compared["comparison"].as_array().unwrap();
    assert_eq!(rows.len(), 4);
    for row in rows {
        let own = |name| row[name].as_str().unwrap();
        let trials =
            sweep.only("optimizer", own("optimizer")).only("activation", own("activation"));
        let trials = trials.points("lr", "validation_loss");
        let best = trials.iter().min_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap().0;
        assert_near(&[number(&row["lr"])], &[best], 1e-12);
        assert!(trials[0].0 < best && best < trials[trials.len() - 1].0);
    }
    assert!(folder.read("r/sweep.png").starts_with(b"\x89PNG"));
    folder.fails("compare t.csv --target y --lr best --validation 0", 2, &["validation rows"]);
}

#[test]
fn a_report_shows_gradients_vanishing_and_the_loss_within_an_epoch() {
    let folder = plane();
    let first_over_last = |activation: &str| {
        let flags =
            format!("--layers 8,8,8,8,8,8 --activation {activation} --epochs 2 --validation 0");
        folder.run(&format!("train net t.csv --target y {flags} --report r"));
        let norms = sgd_plot::Sheet::from_csv(&folder.read("r/gradient-norms.csv")).unwrap();
        let norms = norms.only("epoch", "0").numbers("gradient_norm");
        norms[0] / norms[6]
    };
    assert!(first_over_last("sigmoid") < 1e-3 && first_over_last("tanh") > 0.1);
    let [within, curve] = ["within-epochs", "learning-curve"]
        .map(|name| sgd_plot::Sheet::from_csv(&folder.read(&format!("r/{name}.csv"))).unwrap());
    let first_epoch = &within.numbers("loss")[..7];
    assert_near(&[first_epoch.iter().sum::<f64>() / 7.0], &curve.numbers("loss")[..1], 0.02);
    assert_eq!(within.last("epoch"), 2.0);
}

#[test]
fn every_rule_takes_a_linear_model_to_its_optimum() {
    let folder = plane();
    for target in ["y", "k", "y --loss poisson"] {
        let fit = |flags: &str| {
            folder.json(&format!("train linear t.csv --features a,b --target {target} {flags}"))
        };
        let best = estimates(&fit(""));
        for rule in Rule::ALL {
            let solvers = match rule.about().needs {
                Need::Terms => ["", "--sampling importance --batch-size 4"],
                Need::FullGradient => ["", "--solver gd"],
                // Normalised steps on single rows are biased.
                _ if *rule == Rule::MUON => ["--epochs 2000 --batch-size 60", "--solver gd"],
                _ => ["--epochs 300", "--solver gd"],
            };
            for solver in solvers {
                let found = estimates(&fit(&format!("--optimizer {rule} {solver}")));
                let is_near = |(a, b): (&f64, &f64)| (a - b).abs() < 0.05 * b.abs().max(0.5);
                assert!(
                    found.iter().zip(&best).all(is_near),
                    "{rule} {solver}: {found:?} but {best:?}"
                );
            }
        }
    }
    folder.fails(
        "train linear t.csv --target y --optimizer adam --solver qr",
        2,
        &["optimizer", "--solver sgd"],
    );
}

#[test]
fn plain_steps_are_taken_where_they_are_asked_for_though_the_default_has_momentum() {
    let folder = plane();
    let fit = |rule: &str| {
        let flags = "--features a,b --loss absolute --solver gd --epochs 9 --lr 0.5";
        estimates(
            &folder.json(&format!("train linear t.csv --target y {flags} --optimizer {rule}")),
        )
    };
    assert_near(&fit("sgd"), &fit("momentum:beta=0"), 1e-12);
    assert_ne!(fit("sgd"), fit("momentum"));
}

/// The fused one-row kernels take plain steps, so they must not be picked for any other rule.
#[test]
fn every_rule_takes_steps_of_its_own_on_single_rows() {
    let folder = plane();
    for family in ["linear", "net --layers 4"] {
        let predictions = |rule: &str| {
            let flags = "--features a,b --batch-size 1 --epochs 1 --lr 0.001";
            folder.train(&format!("{family} t.csv --target y {flags} --optimizer {rule}"));
            folder.values("m t.csv")
        };
        let plain = predictions("sgd");
        // Polyak's step is plain while its cap holds it back.
        let rules = for_networks().skip(1).map(Rule::name).filter(|&name| name != "polyak");
        for rule in rules.chain(["sgd:weight_decay=0.5", "polyak:c=1e4"]) {
            assert_ne!(predictions(rule), plain, "{family} with {rule}");
        }
        assert_near(&predictions("momentum:beta=0"), &plain, 1e-4);
    }
}

#[test]
fn every_rule_resumes_through_a_file_on_any_threads_and_is_in_the_help() {
    let folder = plane();
    let help = ["train net", "train linear", "compare", "theory"]
        .map(|command| folder.run(&format!("{command} --help")).out);
    for rule in Rule::ALL {
        help.iter().for_each(|help| assert_says(help, &[rule.name()]));
        if rule.require_batches_suffice().is_err() {
            folder.fails(
                &format!("train net t.csv --target k --optimizer {rule}"),
                2,
                &["for a network"],
            );
            continue;
        }
        // Wide enough for several threads to share a step.
        let run = format!("net t.csv --target k --layers 300,20 --epochs 3 --optimizer {rule}");
        let whole = folder.train(&format!("{run} --threads 1"));
        folder.run(&format!("train {run} --threads 7 --stop-after 1 --checkpoint {rule}"));
        assert!(folder.train(&format!("net t.csv --target k --resume {rule}")) == whole, "{rule}");
    }
}

#[test]
fn theory_runs_every_rule_beside_its_bound_or_the_reason_for_none() {
    let names = Vec::from_iter(Rule::ALL.iter().map(Rule::name)).join(",");
    let theory = plane().json(&format!(
        "theory t.csv --target y --features a,b --optimizer {names} --steps 500 --runs 5"
    ));
    let curves = theory["curves"].as_array().unwrap();
    assert!(curves[0]["bound"][1].is_number());
    for rule in &Rule::ALL[1..] {
        let curve = curves
            .iter()
            .find(|curve| {
                curve["optimizer"].as_str().unwrap().split(':').next() == Some(rule.name())
            })
            .unwrap();
        let gaps = curve["mean_gap"].as_array().unwrap();
        assert!(number(&gaps[gaps.len() - 1]) < 0.5 * number(&gaps[0]), "{rule}");
        let is_covered = ["polyak", "saga", "svrg", "fista", "newton"].contains(&rule.name());
        assert_eq!(
            curve["bound"][1].is_number() && curve["theorem"].is_string(),
            is_covered,
            "{rule}"
        );
        assert_eq!(curve["violation"].is_null(), is_covered, "{rule}");
    }
}

#[test]
fn constants_are_set_in_the_rules_text_and_label_its_results() {
    let folder = plane();
    let rules = ["adamw", "adamw:weight_decay=0.01", "adam:beta2=0.99:lr=0.02"];
    let compared = folder.json(&format!(
        "compare t.csv --target y --epochs 2 --seeds 1 --lr 0.001,0.1 --optimizer {}",
        rules.join(",")
    ));
    let rows = compared["comparison"].as_array().unwrap();
    let found = Vec::from_iter(
        rows.iter().map(|row| (row["optimizer"].as_str().unwrap(), number(&row["lr"]))),
    );
    assert_eq!(
        found,
        [(rules[0], 0.001), (rules[0], 0.1), (rules[1], 0.001), (rules[1], 0.1), (rules[2], 0.02)]
    );
    assert_ne!(rows[0]["training_rmse"], rows[2]["training_rmse"]);
    for (text, cause) in
        [("adam:beta=0.5", "beta1, beta2"), ("momentum:beta=1", "below 1"), ("sgd:lr", "a number")]
    {
        folder.fails(&format!("train net t.csv --target y --optimizer {text}"), 2, &[cause]);
    }
}

/// Each step has the length α, over the whole network.
struct Normalised;

impl Algorithm for Normalised {
    const ABOUT: About = About {
        name: "adam",
        source: "This test, which also takes a name that is in use",
        constants: &[Constant::fraction("beta", 0.5)],
        memory: &["direction"],
        needs: Need::WholeGradient,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let [beta] = it.constants().map(T::of);
        let norm = it.sum(|_, g, [m]| (beta * m + g).powi(2)).sqrt();
        let factor = T::of(it.step_size / norm);
        it.each(|x, g, [m]| {
            *m = beta * *m + g;
            *x -= factor * *m;
        });
    }
}

#[test]
fn a_rule_of_ones_own_sees_the_whole_network() {
    let data = Data::open(plane().path("t.csv"), &Reading::for_target("y")).unwrap();
    let settings = nn::Settings::mlp()
        .with_rule(Rule::of::<Normalised>())
        .with_schedule(sgd::Schedule::fixed(0.25))
        .with_batch_size(data.rows())
        .with_epochs(1);
    let before = nn::Trainer::new(&settings, data.features(), data.targets()).unwrap().network();
    let after = settings.fit(data.features(), data.targets()).unwrap();
    let moved = |(a, b): (nn::Weights, nn::Weights)| {
        (a.matrix - b.matrix).pow2().sum() + (a.biases - b.biases).pow2().sum()
    };
    let squares: f32 = before.weights().into_iter().zip(after.weights()).map(moved).sum();
    assert!((squares.sqrt() - 0.25).abs() < 1e-4, "{squares}");
}

#[test]
fn a_rule_of_ones_own_resumes_and_its_model_opens_anywhere() {
    let folder = plane();
    let data = Data::open(folder.path("t.csv"), &Reading::for_target("k")).unwrap();
    let own = choices::Net::default()
        .with_optimizer(Rule::of::<Normalised>())
        .with_schedule(sgd::Decay::Fixed);
    let epochs = |count| own.clone().with_epochs(count).settings(&data).unwrap();
    Training::new(&data, epochs(1)).with_checkpoint(folder.path("c")).run().unwrap();
    let checkpoint = Checkpoint::load(folder.path("c")).unwrap();
    let resumed = Training::new(&data, epochs(3)).resuming(checkpoint).run().unwrap().model;
    let whole = Model::train(&data, epochs(3)).unwrap();
    assert_eq!(resumed.predict(data.features()), whole.predict(data.features()));

    assert_eq!(folder.labels("c t.csv").len(), data.rows());
    folder.fails(
        "train net t.csv --target k --resume c",
        2,
        &["only the program that trained with it"],
    );
}
