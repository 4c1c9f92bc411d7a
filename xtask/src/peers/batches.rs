//! Our side of the mini-batch cases.

use anyhow::Result;
use mnist_io::{Dataset, Images};
use nn::{Fit, Predict, Settings};
use sgd_core::{Rule, Schedule};
use sgd_learn::Features;

use super::case::{Arguments, Case};
use super::python::Python;
use super::timing::{Timing, best_time};

pub fn cases() -> [Case; 5] {
    let case = |id, title, ours, arguments, peers| Case {
        id,
        title,
        threads: 2,
        ours,
        script: ("batches", arguments),
        peers,
    };
    let all = &["jax", "torch", "sklearn"][..];
    let deep = &["jax", "torch"][..];

    [
        case(
            "mlp",
            "`mlp` epoch on MNIST",
            |python, _| epoch(python, Settings::mlp(), mnist()?),
            &["mlp", "train"],
            all,
        ),
        case("mlp-dense", "`mlp` epoch on Fashion-MNIST", dense_epoch, &["mlp", "train"], all),
        case(
            "lenet",
            "`lenet` epoch on MNIST",
            |python, _| epoch(python, Settings::lenet(), mnist()?),
            &["lenet", "train"],
            deep,
        ),
        case(
            "mlp-predict",
            "`mlp` predicts 60,000 images",
            |python, _| predict(python, Settings::mlp()),
            &["mlp", "predict"],
            all,
        ),
        case(
            "lenet-predict",
            "`lenet` predicts 60,000 images",
            |python, _| predict(python, Settings::lenet()),
            &["lenet", "predict"],
            deep,
        ),
    ]
}

fn mnist() -> Result<Dataset> {
    Ok(Dataset::from_bytes(mnist_data::FILES)?)
}

fn dense_epoch(python: &Python, arguments: &Arguments) -> Result<Vec<Timing>> {
    if !arguments.fashion.exists() {
        let folder = arguments.fashion.display();
        anstream::eprintln!("mlp-dense is skipped: {folder} is missing; give --fashion DIR");
        return Ok(Vec::new());
    }
    epoch(python, Settings::mlp(), Dataset::open(&arguments.fashion)?)
}

/// Shares the images, and gives the recipe's layers the peers' plain Adam.
fn prepare(python: &Python, recipe: Settings, data: &Dataset) -> Result<Settings> {
    python.share("x", &data.train.normalized())?;
    python.share("y", &data.train.labels())?;
    Ok(recipe
        .with_rule(Rule::ADAM)
        .with_schedule(Schedule::fixed(0.001))
        .with_label_smoothing(0.0)
        .with_batch_size(128)
        .with_epochs(1))
}

fn epoch(python: &Python, recipe: Settings, data: Dataset) -> Result<Vec<Timing>> {
    let settings = prepare(python, recipe, &data)?;
    on_floats_and_bytes(&data.train, |x| {
        let (seconds, network) = best_time(|| settings.fit(x, data.train.targets()))?;
        let loss = network.history().curve[0].loss;
        Ok(Timing::ours(seconds, format!("mean loss {loss:.3}; batches of 128, Adam")))
    })
}

fn predict(python: &Python, recipe: Settings) -> Result<Vec<Timing>> {
    let data = mnist()?;
    let network =
        prepare(python, recipe, &data)?.fit(data.train.features(), data.train.targets())?;
    on_floats_and_bytes(&data.train, |x| {
        let (seconds, _) = best_time(|| network.predict(x))?;
        let rate = x.rows() as f64 / seconds / 1e3;
        Ok(Timing::ours(seconds, format!("{rate:.0} thousand images a second")))
    })
}

/// The peers get floats, so those are compared; the command keeps images as bytes.
fn on_floats_and_bytes(
    images: &Images,
    time: impl Fn(Features) -> Result<Timing>,
) -> Result<Vec<Timing>> {
    Ok(vec![time((&images.normalized()).into())?, time(images.features())?.by("on bytes")])
}
