//! Every rule that can train a network, each at its best step size.

use anyhow::Result;
use ndarray::Array1;
use nn::{Activation, Fit, Layer, Network, Predict, Settings};
use rayon::prelude::*;
use sgd_core::{Error, Rule, Schedule, Sweep, metrics};
use sgd_plot::{Chart, Series, Sheet, row};

use super::context::{Context, Data};
use super::experiment::{Experiment, Shown, markdown_table};

const SWEEP: Sweep = Sweep { per_decade: 2, reach: 2, halvings: 1 };
const EPOCHS: usize = 5;

pub fn experiment() -> Experiment {
    Experiment::new(
        "mnist-optimizers",
        "The update rules on MNIST, each at its best step",
        compute,
        present,
    )
    .only_on_request()
}

/// `None` if it diverges.
fn train(data: &Data, rule: Rule, alpha: f64, seed: u64) -> Result<Option<Network>> {
    // A rule that averages by itself wants no falling step.
    let schedule = if rule.about().answers_from_memory {
        Schedule::fixed(alpha)
    } else {
        Schedule::cosine(alpha)
    };
    let settings = Settings::mlp()
        .with_layers([128, 64].map(|units| Layer::Dense(units, Activation::Relu)).to_vec())
        .with_label_smoothing(0.0)
        .with_rule(rule)
        .with_schedule(schedule.with_warm_up(0.1))
        .with_epochs(EPOCHS)
        .with_validation(1.0 / 6.0)
        .with_seed(seed);
    match settings.fit(data.train.features(), data.train.targets()) {
        Err(Error::Diverged { .. }) => Ok(None),
        other => Ok(Some(other?)),
    }
}

fn validation_loss(network: Option<&Network>) -> Option<f64> {
    network?.history().best()?.validation_loss
}

fn compute(context: &Context) -> Result<Sheet> {
    let data = context.data();
    let (tuning_seed, seeds) = (context.seed("tuning").value(), context.training_seeds(5));
    let rules =
        Vec::from_iter(Rule::ALL.iter().filter(|rule| rule.require_batches_suffice().is_ok()));
    let bar = context.progress(rules.len());
    let mut sheet =
        Sheet::new(["rule", "stage", "learning_rate", "validation_loss", "test_accuracy"]);
    for &rule in rules {
        let loss = |alpha| {
            train(data, rule, alpha, tuning_seed)
                .map(|net| validation_loss(net.as_ref()).unwrap_or(f64::INFINITY))
        };
        let trials = SWEEP.run(rule.about().default_step.network, loss)?;
        let finite = |loss: f64| loss.is_finite().then_some(loss);
        sheet.extend(
            trials
                .losses
                .iter()
                .map(|&(alpha, loss)| row![rule.name(), "sweep", alpha, finite(loss), ""]),
        );
        let runs = Vec::from_par_iter(
            seeds.par_iter().map(|&seed| train(data, rule, trials.best(), seed)),
        );
        for network in runs {
            let network = network?;
            let accuracy = |network: &Network| {
                metrics::accuracy(&network.predict(data.test.features())?, &data.test.labels())
            };
            let percent = network.as_ref().map(accuracy).transpose()?.map(|share| 100.0 * share);
            sheet.push(row![
                rule.name(),
                "seed",
                trials.best(),
                validation_loss(network.as_ref()),
                percent
            ]);
        }
        bar.inc(1);
    }
    Ok(sheet)
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let groups = sheet.groups("rule");
    let sweeps = groups.iter().map(|(rule, part)| {
        Series::line(*rule, part.only("stage", "sweep").points("learning_rate", "validation_loss"))
    });
    let least = sheet.numbers("validation_loss").into_iter().fold(1.0, f64::min).max(1e-9);
    let chart = Chart::new("Learning rate", "Validation loss")
        .log_x()
        .y_range(0.8 * least, 4.0 * least)
        .with_all(sweeps);
    let rows = groups.iter().map(|(rule, part)| {
        let runs = part.only("stage", "seed");
        let scores = Array1::from_iter(
            runs.numbers("test_accuracy").into_iter().filter(|score| !score.is_nan()),
        );
        let diverged = runs.numbers("test_accuracy").len() - scores.len();
        let sd = if scores.len() > 1 { scores.std(1.0) } else { f64::NAN };
        format!(
            "{rule} | {} | {:.2} | {sd:.2} | {diverged}",
            runs.last("learning_rate"),
            scores.mean().unwrap_or(f64::NAN)
        )
    });
    let caption = format!(
        "A network of 128 and 64 ReLU units trains for {EPOCHS} epochs in batches of 128, with a sixth \
         of the training images held out. Each rule has its default constants, a warm-up, and then \
         a cosine schedule, or for schedule-free a fixed step. Its learning rate is the one with the \
         least validation loss on one seed. It is then trained on {} other seeds, and only those see \
         the test images. SAGA, SVRG, FISTA, L-BFGS and Newton's method do not train networks. This \
         experiment takes minutes, so it runs only with `--only mnist-optimizers`.\n\n{}",
        groups[0].1.only("stage", "seed").numbers("learning_rate").len(),
        markdown_table("Rule | Best learning rate | Mean test accuracy, % | SD | Diverged", rows)
    );
    Shown::charts(title, [chart], caption)
}
