//! Newton's method and L-BFGS beside gradient descent.

use std::ops::ControlFlow;

use anyhow::Result;
use libm::exp;
use ndarray::{ArrayView1, ArrayViewMut1, array};
use sgd_core::{Descent, FiniteSum, LineSearch, Rule, Schedule};
use sgd_plot::{Chart, Series, Sheet, row};

use super::experiment::{Experiment, Shown, markdown_table};

const START: (f64, f64) = (-2.0, 1.0);
const MINIMUM: (f64, f64) = (0.0, 0.0);
const CLOSE: f64 = 1e-10;

pub fn experiment() -> Experiment {
    Experiment::new("lecture-second-order", "Second-order steps", |_| compute(), present)
}

/// eᵘ − u + 10(eᵛ − v) − 11 with u = x + y and v = y − x/3: convex, and 0 at the origin.
struct Slopes;

impl Slopes {
    fn height(x: f64, y: f64) -> f64 {
        let rise = |t: f64| libm::expm1(t) - t;
        rise(x + y) + 10.0 * rise(y - x / 3.0)
    }
}

impl FiniteSum for Slopes {
    fn terms(&self) -> usize {
        1
    }

    fn dimension(&self) -> usize {
        2
    }

    fn add_term(&self, _: usize, at: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let (in_u, in_v) = (libm::expm1(at[0] + at[1]), 10.0 * libm::expm1(at[1] - at[0] / 3.0));
        gradient[0] += in_u - in_v / 3.0;
        gradient[1] += in_u + in_v;
        Self::height(at[0], at[1])
    }
}

fn compute() -> Result<Sheet> {
    let descent = Descent::batch(Schedule::fixed(1.0), 100).with_tolerance(1e-9);
    let methods = [
        ("Gradient descent", descent.clone().with_line_search(LineSearch::Backtracking)),
        ("L-BFGS", descent.clone().with_rule(Rule::LBFGS)),
        ("Newton", descent.with_rule(Rule::NEWTON)),
    ];
    let mut sheet = Sheet::new(["method", "step", "x", "y", "gap"]);
    for (name, descent) in methods {
        let mut record = |step: u64, x, y| sheet.push(row![name, step, x, y, Slopes::height(x, y)]);
        record(0, START.0, START.1);
        descent.minimize_observed(&Slopes, array![START.0, START.1], |step| {
            record(step.k, step.point[0], step.point[1]);
            ControlFlow::Continue(())
        })?;
    }
    Ok(sheet)
}

/// Newton's step on eˣ − x, from x = 1.5.
fn one_step() -> Chart {
    let at = 1.5;
    let (value, slope, curvature) = (exp(at) - at, exp(at) - 1.0, exp(at));
    let parabola = |x: f64| value + slope * (x - at) + curvature * (x - at) * (x - at) / 2.0;
    let next = at - slope / curvature;
    let across = || (-50..=100).map(|x| f64::from(x) / 50.0);
    Chart::new("x", "eˣ − x")
        .title("One Newton step")
        .x_range(-1.0, 2.0)
        .y_range(0.5, 5.0)
        .with(Series::line("", across().map(|x| (x, exp(x) - x))).black())
        .with(
            Series::line("The parabola of the same curvature", across().map(|x| (x, parabola(x))))
                .dashed()
                .color(2),
        )
        .with(Series::markers("", [(at, value), (next, parabola(next))]).color(2))
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let groups = sheet.groups("method");
    let curves =
        |x, y| groups.iter().map(move |(name, part)| Series::line(*name, part.points(x, y)));
    let charts = [
        one_step(),
        Chart::new("x", "y")
            .title("Paths")
            .relief((-2.4, 0.8), (-1.4, 1.3), Slopes::height)
            .with_all(curves("x", "y"))
            .with(Series::star("Minimum", MINIMUM)),
        Chart::new("Step", "Gap")
            .title("Gaps")
            .x_range(0.0, 40.0)
            .log_y()
            .y_range(1e-14, 1e2)
            .with_all(curves("step", "gap")),
    ];
    let rows = groups.iter().map(|(name, part)| {
        let first = part.points("step", "gap").into_iter().find(|&(_, gap)| gap < CLOSE);
        format!("{name} | {}", first.map_or("over 100".into(), |(step, _)| step.to_string()))
    });
    let caption = format!(
        "Newton's method goes to the lowest point of the parabola that has the function's slope and \
         curvature. Near the minimum, each step doubles the right digits. L-BFGS estimates the \
         curvature from its last gradients. All three have a line search. The function is \
         eᵘ − u + 10(eᵛ − v), with u = x + y and v = y − x/3.\n\n{}",
        markdown_table(&format!("Method | Steps to a gap of {CLOSE:e}"), rows)
    );
    Shown::charts(title, charts, caption)
}
