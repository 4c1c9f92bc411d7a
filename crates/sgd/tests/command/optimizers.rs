//! Every update rule works everywhere: the registered ones, and one that is defined here.

use sgd::{Checkpoint, Data, Fit, Model, Predict, Reading, Rule, Training, choices, nn};
use sgd_core::Real;
use sgd_core::methods::{About, Algorithm, Constant, DefaultStep, Iteration};

use crate::support::*;

fn plane() -> Folder {
    let row = |i: i32| {
        let (a, b) = (i * 7 % 23, i * 5 % 17);
        format!("{a},{b},{},c{}", 100 + 3 * a - 2 * b + i % 5, i32::from(a + i % 13 > 17))
    };
    Folder::with_table(table("a,b,y,k", 240, row))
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
            for solver in ["--epochs 300", "--solver gd"] {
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
        for rule in Rule::ALL[1..].iter().map(Rule::name).chain(["sgd:weight_decay=0.5"]) {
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
        // Wide enough for several threads to share a step.
        let run = format!("net t.csv --target k --layers 300,20 --epochs 3 --optimizer {rule}");
        let whole = folder.train(&format!("{run} --threads 1"));
        folder.run(&format!("train {run} --threads 7 --stop-after 1 --checkpoint {rule}"));
        assert!(folder.train(&format!("net t.csv --target k --resume {rule}")) == whole, "{rule}");
        help.iter().for_each(|help| assert_says(help, &[&format!("{rule}:")]));
    }
}

#[test]
fn theory_runs_every_rule_and_bounds_only_plain_steps() {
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
        assert!(curve["bound"][1].is_null() && curve["violation"].is_string(), "{rule}");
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
        default_step: DefaultStep { network: 0.25, function: 0.1, share_of_stable: None },
        is_coordinatewise: false,
    };

    fn step<T: Real>(it: Iteration<T>) {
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
