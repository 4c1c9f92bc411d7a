//! What one round of boosting does.

use anyhow::Result;
use sgd_boost::Fit;
use sgd_plot::{Chart, Figure, Series, Sheet, row};

use super::boosting::small_trees;
use super::context::Context;
use super::experiment::{Experiment, Shown};
use super::regressions::{PARABOLA, parabola};

const ROUNDS: usize = 10;

pub fn experiment() -> Experiment {
    Experiment::new("lecture-trees", "The tree that is fitted to the residuals", compute, present)
}

fn compute(context: &Context) -> Result<Sheet> {
    let (x, y) = parabola(context.seed("parabola"));
    let settings = small_trees();
    let model = settings.fit(&x, &y)?;
    let mut before = vec![y.mean().unwrap_or(0.0); y.len()];
    let mut sheet = Sheet::new(["round", "x", "y", "residual", "tree", "fitted"]);
    for (round, fitted) in (1..=ROUNDS).zip(model.predict_each_round(&x)?) {
        for (i, before) in before.iter_mut().enumerate() {
            let after = fitted[[i, 0]];
            let tree = (after - *before) / settings.step_size;
            sheet.push(row![round, x[[i, 0]], y[i], y[i] - *before, tree, after]);
            *before = after;
        }
    }
    Ok(sheet)
}

fn tree((round, part): &(&str, Sheet)) -> Chart {
    Chart::new("x", "Residual")
        .title(&format!("Round {round}: the tree"))
        .y_range(-75.0, 110.0)
        .with(Series::dots("Residuals before the round", part.points("x", "residual")).color(5))
        .with(Series::line("The tree fitted to them", part.points("x", "tree")).color(1))
}

fn sum((round, part): &(&str, Sheet)) -> Chart {
    Chart::new("x", "y")
        .title(&format!("Round {round}: the sum"))
        .y_range(-50.0, 150.0)
        .with(Series::dots("Data", part.points("x", "y")).color(7))
        .with(
            Series::line("The model, with 0.3 times the tree added", part.points("x", "fitted"))
                .color(0),
        )
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let rounds = sheet.groups("round");
    let shown = [0, 1, ROUNDS - 1].map(|place| &rounds[place]);
    let caption = format!(
        "{PARABOLA}. The model starts as the mean. Each round fits a tree of four leaves to the \
         residuals, which are the negative gradient of squared loss, and adds 0.3 times that tree."
    );
    let mut all = Shown::charts(title, [shown.map(tree), shown.map(sum)].concat(), caption);
    all.frames =
        rounds.iter().map(|round| Figure::charts(title, vec![tree(round), sum(round)])).collect();
    all
}
