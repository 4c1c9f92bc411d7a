//! The lecture's boosting, on its parabola.

use anyhow::Result;
use sgd_boost::{Fit, Loss, Predict, Settings};
use sgd_plot::{Chart, Figure, Series, Sheet, row};

use super::context::Context;
use super::experiment::{Experiment, Shown, markdown_table};
use super::regressions::{PARABOLA, parabola, true_parabola};

pub fn experiments() -> [Experiment; 2] {
    [
        Experiment::new("lecture-boosting", "Boosting, round by round", rounds, present_rounds),
        Experiment::new(
            "lecture-losses",
            "Squared, absolute and Huber boosting on data with outliers",
            losses,
            present_losses,
        ),
    ]
}

pub(super) fn small_trees() -> Settings {
    Settings::default().with_leaves(4).with_min_leaf(10).with_step_size(0.3)
}

fn root_mean_square(values: impl IntoIterator<Item = f64>) -> f64 {
    ndarray::Array1::from_iter(values).pow2().mean().unwrap_or(f64::NAN).sqrt()
}

fn rounds(context: &Context) -> Result<Sheet> {
    let (x, y) = parabola(context.seed("parabola"));
    let mut sheet = Sheet::new(["round", "x", "y", "fitted", "residual"]);
    for (round, fitted) in (1..).zip(small_trees().fit(&x, &y)?.predict_each_round(&x)?) {
        if [1, 2, 3, 10, 100].contains(&round) {
            sheet.extend(
                (0..y.len())
                    .map(|i| row![round, x[[i, 0]], y[i], fitted[[i, 0]], y[i] - fitted[[i, 0]]]),
            );
        }
    }
    Ok(sheet)
}

fn present_rounds(title: &str, sheet: &Sheet) -> Shown {
    let groups = sheet.groups("round");
    let rows = groups.iter().map(|(round, part)| {
        format!("{round} | {:.2}", root_mean_square(part.numbers("residual")))
    });
    let caption = format!(
        "The first figure has all five rounds, and each of the others one. {PARABOLA}. Each round adds 0.3 times a tree of four leaves, fitted to the residuals. A \
         training error below the noise's 10 is overfitting.\n\n{}",
        markdown_table("Rounds | Training RMSE", rows)
    );
    let mut shown = Shown::charts(title, all_rounds(&groups), caption);
    shown.figures.extend(groups.iter().enumerate().map(|(color, (round, part))| {
        let title = format!("Boosting, after round {round}");
        (format!("-{round}"), Figure::charts(&title, one_round(part, color)))
    }));
    shown
}

/// The fit's axes with the data on them, and the residuals' axes.
fn axes(data: &Sheet) -> [Chart; 2] {
    let dots = Series::dots("Data", data.points("x", "y")).color(7);
    let fit = Chart::new("x", "y").title("Fit").y_range(-50.0, 150.0).with(dots);
    let residuals = Chart::new("x", "y − ŷ").title("Residuals").y_range(-75.0, 100.0);
    [fit, residuals.with(Series::line("", [(-5.0, 0.0), (5.0, 0.0)]).black().thin())]
}

fn one_round(part: &Sheet, color: usize) -> Vec<Chart> {
    let [fit, residuals] = axes(part);
    vec![
        fit.with(Series::line("Model", part.points("x", "fitted")).color(color)),
        residuals.with(Series::dots("Residuals", part.points("x", "residual")).color(color)),
    ]
}

fn all_rounds(rounds: &[(&str, Sheet)]) -> [Chart; 2] {
    let [mut fit, mut residuals] = axes(&rounds[0].1);
    for (color, (round, part)) in rounds.iter().enumerate() {
        let label = format!("Round {round}");
        let points = part.points("x", "residual");
        let means = points.chunk_by(|a, b| a.0 == b.0).map(|same| {
            (same[0].0, same.iter().map(|point| point.1).sum::<f64>() / same.len() as f64)
        });
        fit = fit.with(Series::line(&label, part.points("x", "fitted")).color(color));
        residuals = residuals.with(Series::line(&label, means).color(color));
    }
    [fit, residuals.title("Mean residual at each x")]
}

const LOSSES: [(&str, Loss); 3] =
    [("Squared", Loss::Squared), ("Absolute", Loss::Absolute), ("Huber", Loss::HUBER)];

fn losses(context: &Context) -> Result<Sheet> {
    let (x, mut y) = parabola(context.seed("parabola"));
    context
        .seed("outliers")
        .permutation(y.len())
        .into_iter()
        .take(25)
        .for_each(|row| y[row] += 250.0);
    let mut sheet = Sheet::new(["loss", "x", "y", "fitted", "truth"]);
    for (name, loss) in LOSSES {
        let fitted = small_trees().with_step_size(0.1).with_loss(loss).fit(&x, &y)?.predict(&x)?;
        sheet.extend(
            (0..y.len())
                .map(|i| row![name, x[[i, 0]], y[i], fitted[[i, 0]], true_parabola(x[[i, 0]])]),
        );
    }
    Ok(sheet)
}

fn present_losses(title: &str, sheet: &Sheet) -> Shown {
    let groups = sheet.groups("loss");
    let data = sheet.only("loss", LOSSES[0].0);
    let fits = Chart::new("x", "y")
        .title("The fits")
        .with(Series::dots("Data", data.points("x", "y")).color(7));
    let fits =
        fits.with_all(groups.iter().enumerate().map(|(color, (name, part))| {
            Series::line(*name, part.points("x", "fitted")).color(color)
        }));
    let shapes = LOSSES.map(|(name, loss)| {
        let loss = if loss == Loss::HUBER { Loss::Huber(1.0) } else { loss };
        Series::line(
            name,
            (-60..=60).map(|r| f64::from(r) / 20.0).map(|r| (r, loss.differentiate(r, &mut [0.0]))),
        )
    });
    let charts = [
        fits.with(Series::line("The true curve", data.points("x", "truth")).dotted().black()),
        Chart::new("Residual", "Loss").title("The losses, with δ = 1").with_all(shapes),
    ];
    let rows = groups.iter().map(|(name, part)| {
        format!(
            "{name} | {:.2}",
            root_mean_square(
                part.points("fitted", "truth").into_iter().map(|(fitted, truth)| fitted - truth)
            )
        )
    });
    let caption = format!(
        "{PARABOLA}, with 250 added to 25 of them. 100 trees of four leaves at step 0.1; Huber's \
         δ is the 0.9 quantile of |r| in each round.\n\n{}",
        markdown_table("Loss | RMSE from the true curve", rows)
    );
    Shown::charts(title, charts, caption)
}
