//! The recipes' learning curves, and their accuracy.

use anyhow::Result;
use ndarray::Array1;
use nn::{Fit, Network, Predict, Settings, Trainer};
use rayon::prelude::*;
use sgd_core::metrics;
use sgd_plot::{Cell, Chart, Series, Sheet, row};

use super::context::Context;
use super::experiment::{Experiment, Shown, markdown_table};
use super::table1::ARCHITECTURE_II;

/// Scoring all the training images each epoch would take as long as the training.
const SCORED: usize = 10_000;

pub fn experiments() -> [Experiment; 2] {
    let errors = "Training and test error of the recipes";
    [
        Experiment::new("recipes", errors, curves, present_curves),
        Experiment::new("accuracy", "Test accuracy of the recipes", accuracy, present_accuracy)
            .only_on_request(),
    ]
}

fn percent_right(network: &Network, images: &mnist_io::Images) -> Result<f64> {
    Ok(100.0 * metrics::accuracy(&network.predict(images.features())?, &images.labels())?)
}

fn curves(context: &Context) -> Result<Sheet> {
    let data = context.data();
    let seed = context.training_seeds(1)[0];
    let recipes = [
        ("thesis", Settings::thesis(&ARCHITECTURE_II)),
        ("mlp", Settings::mlp()),
        ("lenet", Settings::lenet()),
    ];
    let bar = context.progress(recipes.iter().map(|(_, settings)| settings.epochs).sum());
    let scored = data.train.first(SCORED);
    let curve = |(name, settings): (&str, Settings)| -> Result<Vec<Vec<Cell>>> {
        let settings = settings.with_image(data.train.size()).with_seed(seed);
        let mut trainer = Trainer::new(&settings, data.train.features(), data.train.targets())?;
        let mut rows = Vec::new();
        while let Some(progress) = trainer.next_epoch()? {
            let network = trainer.network();
            rows.push(row![
                name,
                progress.round,
                100.0 - percent_right(&network, &scored)?,
                100.0 - percent_right(&network, &data.test)?
            ]);
            bar.inc(1);
        }
        Ok(rows)
    };
    // Side by side, the threads wait for each other less than they do within one run.
    let curves: Vec<_> = recipes.into_par_iter().map(curve).collect::<Result<_>>()?;
    let mut sheet = Sheet::new(["recipe", "epoch", "training_error", "test_error"]);
    sheet.extend(curves.concat());
    Ok(sheet)
}

fn present_curves(title: &str, sheet: &Sheet) -> Shown {
    let groups = sheet.groups("recipe");
    let errors = [sheet.numbers("test_error"), sheet.numbers("training_error")].concat();
    let highest = errors.into_iter().fold(1.0, f64::max).ceil();
    let charts = groups.iter().map(|(name, part)| {
        let axes = Chart::new("Epoch", "Error, %")
            .title(name)
            .x_range(0.0, part.last("epoch"))
            .y_range(0.0, highest);
        axes.with(Series::line("Test", part.points("epoch", "test_error")))
            .with(Series::line("Training", part.points("epoch", "training_error")).dashed())
    });
    let rows = groups.iter().map(|(name, part)| {
        format!("`{name}` | {:.2} | {:.2}", part.last("training_error"), part.last("test_error"))
    });
    let caption = format!(
        "One run each. The training error is that of the first 10,000 training images. The gap \
         between the curves is overfitting.\n\n{}",
        markdown_table("Recipe | Final training error, % | Final test error, %", rows)
    );
    Shown::charts(title, charts.collect::<Vec<_>>(), caption)
}

fn accuracy(context: &Context) -> Result<Sheet> {
    let data = context.data();
    let seeds = context.training_seeds(3);
    let mut undistorted = Settings::cnn();
    undistorted.distortion = None;
    let recipes = [
        ("mlp", Settings::mlp()),
        ("cnn", Settings::cnn()),
        ("cnn without distortion", undistorted),
    ];
    let bar = context.progress(recipes.len() * seeds.len());
    let mut sheet = Sheet::new(["recipe", "mean", "sd", "seeds"]);
    for (name, settings) in recipes {
        let score = |&seed: &u64| {
            let settings = settings.clone().with_image(data.train.size()).with_seed(seed);
            let network = settings.fit(data.train.features(), data.train.targets())?;
            bar.inc(1);
            percent_right(&network, &data.test)
        };
        let scores = seeds.iter().map(score).collect::<Result<Array1<f64>>>()?;
        sheet.push(row![name, scores.mean(), scores.std(1.0), seeds.len()]);
    }
    Ok(sheet)
}

fn present_accuracy(_: &str, sheet: &Sheet) -> Shown {
    let rows = sheet
        .groups("recipe")
        .into_iter()
        .map(|(name, part)| format!("{name} | {:.2} | {:.2}", part.last("mean"), part.last("sd")));
    let caption = format!(
        "{}\nOver {} seeds. The recipes were chosen by training on the first 50,000 training \
         images and scoring on the other 10,000. This experiment takes minutes, so it runs only \
         with `--only accuracy`.",
        markdown_table("Recipe | Mean test accuracy, % | SD", rows),
        sheet.last("seeds")
    );
    Shown::text(caption)
}
