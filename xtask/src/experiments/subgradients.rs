//! Descent on a loss with corners.

use std::ops::ControlFlow;

use anyhow::Result;
use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, s};
use sgd_core::bounds::Guarantee;
use sgd_core::{Descent, FiniteSum, Sampling, Schedule};
use sgd_linear::{Fit, Loss, Settings};
use sgd_plot::{Chart, Series, Sheet, row, thin};

use super::context::Context;
use super::experiment::{Experiment, Shown};
use super::regressions::correlated;

const ROWS: usize = 15;
const STEPS: u64 = 20_000;
const FIRST_STEP: f64 = 0.3;

pub fn experiment() -> Experiment {
    Experiment::new("lecture-subgradients", "Subgradients, on absolute loss", compute, present)
}

/// fᵢ(β) = |xᵢ·β − yᵢ|.
struct Deviations(Array2<f64>, Array1<f64>);

impl FiniteSum for Deviations {
    fn terms(&self) -> usize {
        self.0.nrows()
    }

    fn dimension(&self) -> usize {
        self.0.ncols()
    }

    fn add_term(&self, i: usize, beta: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let error = self.0.row(i).dot(&beta) - self.1[i];
        gradient.scaled_add(error.signum(), &self.0.row(i));
        error.abs()
    }
}

fn compute(context: &Context) -> Result<Sheet> {
    let (x, y) = correlated(context.seed("subgradients"));
    let f = Deviations(x.slice_move(s![..ROWS, ..]), y.slice_move(s![..ROWS]));
    let exact =
        Settings::default().with_loss(Loss::Absolute).with_intercept(false).fit(&f.0, &f.1)?;
    let solution = exact.coefficients().row(0).to_owned();
    let least = f.value(solution.view());
    let square_length = f.0.pow2().sum() / ROWS as f64;
    let mut sheet = Sheet::new(["schedule", "step", "gap", "average_gap", "bound"]);
    for schedule in [Schedule::fixed(FIRST_STEP), Schedule::sqrt(FIRST_STEP)] {
        let descent = Descent::new(schedule, STEPS).with_sampling(Sampling::Full);
        let bound = Guarantee::of_subgradients(&descent, solution.dot(&solution), square_length);
        let kept = thin::logarithmically(STEPS as usize + 1);
        let mut last = Array1::zeros(f.dimension());
        let (mut sum, mut weight) = (last.clone(), 0.0);
        descent.minimize_observed(&f, last.clone(), |step| {
            sum.scaled_add(step.step_size, &last);
            weight += step.step_size;
            last.assign(&step.point);
            if kept.binary_search(&(step.k as usize)).is_ok() {
                let [gap, average] = [&last, &(&sum / weight)].map(|at| f.value(at.view()) - least);
                sheet.push(row![schedule.name(), step.k, gap, average, bound.after(step.k)]);
            }
            ControlFlow::Continue(())
        })?;
    }
    Ok(sheet)
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let lines = [-0.6, -0.2, 0.3, 0.7].map(|slope: f64| {
        Series::line("Lines under the corner", [(-1.0, -slope), (1.0, slope)]).thin().color(2)
    });
    let corner = Chart::new("r", "|r|")
        .title("Any slope from −1 to 1 will do")
        .x_range(-1.0, 1.0)
        .with_all(lines)
        .with(Series::line("", [(-1.0, 1.0), (0.0, 0.0), (1.0, 1.0)]).black());
    let gaps = |schedule, title| {
        let part = sheet.only("schedule", schedule);
        let axes = Chart::new("Step", "Gap").title(title).log_x().log_y().y_range(1e-4, 50.0);
        axes.with(Series::line("Last iterate", part.points("step", "gap")).thin())
            .with(Series::line(
                "Average, weighted by the steps",
                part.points("step", "average_gap"),
            ))
            .with(
                Series::line("Bound on the average", part.points("step", "bound"))
                    .dashed()
                    .color(1),
            )
    };
    let last = |schedule| sheet.only("schedule", schedule).last("gap");
    let caption = format!(
        "Least absolute deviations on {ROWS} generated rows of five terms, with the subgradient of \
         all the rows and α = {FIRST_STEP}. A subgradient does not shrink near the minimum, so a \
         fixed step keeps jumping across it, and ends with a gap of {:.1e}. Steps α/√k end with \
         {:.1e}. The bound is (r₀² + G²Σα²)/(2Σα), where G² is the rows' mean squared length.",
        last("fixed"),
        last("sqrt")
    );
    Shown::charts(
        title,
        [corner, gaps("fixed", "A fixed step"), gaps("sqrt", "Steps α/√k")],
        caption,
    )
}
