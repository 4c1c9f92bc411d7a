//! Figures 15 to 18: the images, and one run of architecture I on them.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use ndarray::Array1;
use nn::{Predict, Settings, Trainer};
use sgd_core::metrics;
use sgd_plot::{Chart, Figure, Series, Sheet, row, thin};

use super::context::Context;
use super::experiment::{Experiment, Shown};
use super::table1::ARCHITECTURE_I;

const EPOCHS: usize = 5;
const SETTING: &str = "Architecture I, step 0.1, 5 epochs: the first of Table 1's seeds.";

pub fn experiments() -> [Experiment; 4] {
    let run = Arc::new(OnceLock::new());
    let on_test_images = |id, title, most| {
        let run = run.clone();
        let compute = move |context: &Context| outcomes(context, &run, most);
        Experiment::new(id, title, compute, present_outcomes)
    };
    let few = on_test_images("fig17", "Figure 17. Right and wrong on 100 test images", 100);
    let all = on_test_images("fig18", "Figure 18. Right and wrong on all test images", usize::MAX);
    let losses = move |context: &Context| losses(context, &run);
    [
        Experiment::new("fig15", "Figure 15. Sample images", samples, present_samples),
        Experiment::new("fig16", "Figure 16. The running mean of the loss", losses, present_losses),
        few,
        all,
    ]
}

/// The run that Figures 16 to 18 show.
struct TrainingRecord {
    losses: Vec<f32>,
    predictions: Array1<u32>,
}

fn train_once<'a>(
    context: &Context,
    run: &'a OnceLock<TrainingRecord>,
) -> Result<&'a TrainingRecord> {
    if let Some(run) = run.get() {
        return Ok(run);
    }
    let data = context.data();
    let settings = Settings::thesis(&ARCHITECTURE_I)
        .with_epochs(EPOCHS)
        .with_seed(context.training_seeds(1)[0]);
    let mut trainer = Trainer::new(&settings, data.train.features(), data.train.targets())?;
    let mut losses = Vec::new();
    while trainer.next_epoch()?.is_some() {
        losses.extend(trainer.sample_losses());
    }
    let predictions = metrics::classes(&trainer.network().predict(data.test.features())?);
    Ok(run.get_or_init(|| TrainingRecord { losses, predictions }))
}

fn samples(context: &Context) -> Result<Sheet> {
    let data = context.data();
    let images = data.train.first(24);
    let (_, width) = data.train.size();
    let columns = ["image", "label", "row"]
        .map(String::from)
        .into_iter()
        .chain((0..width).map(|x| format!("x{x}")));
    let mut sheet = Sheet::new(columns);
    for (image, pixels) in images.normalized().rows().into_iter().enumerate() {
        for (y, line) in pixels.to_vec().chunks(width).enumerate() {
            let mut cells = row![image, data.classes[images.labels()[image] as usize], y];
            cells.extend(line.iter().map(|pixel| ((255.0 * pixel).round() as i32).into()));
            sheet.push(cells);
        }
    }
    Ok(sheet)
}

fn present_samples(title: &str, sheet: &Sheet) -> Shown {
    let width = (0..).take_while(|x| !sheet.last(&format!("x{x}")).is_nan()).count();
    let images = sheet.groups("image").into_iter().map(|(_, image)| {
        let columns: Vec<_> = (0..width).map(|x| image.numbers(&format!("x{x}"))).collect();
        let pixels = (0..image.texts("row").len())
            .flat_map(|y| columns.iter().map(move |column| column[y] / 255.0));
        (format!("Label {}", image.last("label")), pixels.collect())
    });
    let figure = Figure::images(title, &images.collect::<Vec<_>>(), width, 8);
    Shown::figure(figure, "The first training images, with 0 drawn white and 255 black.")
}

fn losses(context: &Context, run: &OnceLock<TrainingRecord>) -> Result<Sheet> {
    let losses = &train_once(context, run)?.losses;
    let sums = losses.iter().scan(0.0, |sum, &loss| {
        *sum += f64::from(loss);
        Some(*sum)
    });
    let sums: Vec<f64> = sums.collect();
    // The mean falls fastest at the start, so the start keeps more of its points.
    let kept = thin::both_ways(sums.len(), 600);
    let mut sheet = Sheet::new(["iteration", "running_mean_loss"]);
    sheet.extend(kept.into_iter().map(|index| row![index + 1, sums[index] / (index + 1) as f64]));
    Ok(sheet)
}

fn present_losses(title: &str, sheet: &Sheet) -> Shown {
    let chart = Chart::new("Iteration", "Mean of the losses so far").with(Series::line(
        "One sample's sum of squared errors, before its step",
        sheet.points("iteration", "running_mean_loss"),
    ));
    let charts = [
        chart.clone().title("Linear axes").x_range(0.0, sheet.last("iteration")),
        chart.title("Logarithmic axes").log_x().log_y(),
    ];
    let last = sheet.last("running_mean_loss");
    let caption = format!("{SETTING} The mean runs from the first step, and ends at {last:.4}.");
    Shown::charts(title, charts, caption)
}

fn outcomes(context: &Context, run: &OnceLock<TrainingRecord>, most: usize) -> Result<Sheet> {
    let data = context.data();
    let run = train_once(context, run)?;
    let mut sheet = Sheet::new(["image", "label", "prediction", "right"]);
    for (image, &predicted) in run.predictions.iter().enumerate().take(most) {
        let label = data.test.labels()[image];
        let class = |label: u32| data.classes[label as usize];
        sheet.push(row![image, class(label), class(predicted), u32::from(label == predicted)]);
    }
    Ok(sheet)
}

fn present_outcomes(title: &str, sheet: &Sheet) -> Shown {
    let pairs = sheet.texts("label").into_iter().zip(sheet.texts("prediction"));
    let outcomes: Vec<_> = pairs
        .map(|(label, prediction)| {
            if label == prediction {
                (true, label.to_owned())
            } else {
                (false, format!("{label}→{prediction}"))
            }
        })
        .collect();
    let right = outcomes.iter().filter(|(right, _)| *right).count();
    let marks = if outcomes.len() <= 100 {
        " Each shows its label, and after an arrow any wrong prediction."
    } else {
        ""
    };
    let caption = format!(
        "{SETTING} A square per test image, in reading order: {right} of {} are right.{marks}",
        outcomes.len()
    );
    Shown::figure(Figure::outcomes(title, &outcomes), caption)
}
