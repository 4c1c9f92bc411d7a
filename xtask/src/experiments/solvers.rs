//! The lecture's paths of descent, for the least-squares line.

use std::cell::Cell;
use std::ops::ControlFlow;

use anyhow::Result;
use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1, array};
use sgd_core::{Descent, FiniteSum, LineSearch, Schedule};
use sgd_linear::LeastSquares;
use sgd_plot::{Chart, Series, Sheet, row, thin};

use super::context::Context;
use super::experiment::{Experiment, Shown, markdown_table};

const ROWS: usize = 100;
const SOLVED: &str = "Normal system";
const DATA: &str =
    "y = 2 + x + N(0, 1) at 100 equally spaced x from −1 to 3, with F = ‖Xβ − y‖²/(2n)";

pub fn experiments() -> [Experiment; 2] {
    [
        Experiment::new(
            "lecture-step-size",
            "A step too small, right, and too large",
            step_sizes,
            present_step_sizes,
        ),
        Experiment::new(
            "lecture-solvers",
            "Five ways to the least-squares line",
            solvers,
            present_solvers,
        ),
    ]
}

fn x_of(row: usize) -> f64 {
    4.0 * row as f64 / (ROWS - 1) as f64 - 1.0
}

fn problem(context: &Context) -> Result<LeastSquares> {
    let x = Array2::from_shape_fn((ROWS, 2), |(row, column)| [1.0, x_of(row)][column]);
    let y = x.dot(&array![2.0, 1.0]) + Array1::from_iter(context.seed("line").normals().take(ROWS));
    Ok(LeastSquares::new(x, y)?)
}

/// Counts the rows that descent reads, line searches included.
struct Counted<'a>(&'a LeastSquares, Cell<usize>);

impl FiniteSum for Counted<'_> {
    fn terms(&self) -> usize {
        ROWS
    }

    fn dimension(&self) -> usize {
        2
    }

    fn add_term(&self, i: usize, x: ArrayView1<f64>, gradient: ArrayViewMut1<f64>) -> f64 {
        self.1.update(|rows| rows + 1);
        self.0.add_term(i, x, gradient)
    }

    fn curvature(&self, direction: ArrayView1<f64>) -> Option<f64> {
        self.1.update(|rows| rows + ROWS);
        self.0.curvature(direction)
    }
}

/// The solution, then each method's path for at most `passes` passes over the data.
fn paths(problem: &LeastSquares, methods: &[(&str, Descent)], passes: f64) -> Result<Sheet> {
    let mut sheet = Sheet::new(["method", "passes", "intercept", "slope", "gap"]);
    sheet.push(row![SOLVED, 1, problem.solution()[0], problem.solution()[1], 0]);
    for (name, descent) in methods {
        let counted = Counted(problem, Cell::new(0));
        let start = array![-1.0, -0.5];
        let mut path = vec![(0.0, start.clone())];
        descent.minimize_observed(&counted, start, |step| {
            let used = counted.1.get() as f64 / ROWS as f64;
            if used > passes {
                return ControlFlow::Break(());
            }
            path.push((used, step.point.to_owned()));
            ControlFlow::Continue(())
        })?;
        let kept = thin::both_ways(path.len(), 200).into_iter().map(|index| &path[index]);
        sheet.extend(
            kept.map(|(used, beta)| row![*name, *used, beta[0], beta[1], problem.gap(beta.view())]),
        );
    }
    Ok(sheet)
}

fn charts(sheet: &Sheet) -> [Chart; 2] {
    let solved = sheet.only("method", SOLVED);
    let best = (solved.last("intercept"), solved.last("slope"));
    let root_gap = |intercept: f64, slope: f64| {
        let squares =
            (0..ROWS).map(|row| (intercept - best.0 + (slope - best.1) * x_of(row)).powi(2));
        (squares.sum::<f64>() / (2 * ROWS) as f64).sqrt()
    };
    let groups = sheet.groups("method");
    let curves =
        |x, y| groups[1..].iter().map(move |(name, part)| Series::line(*name, part.points(x, y)));
    let paths = Chart::new("Intercept", "Slope").title("Paths").contours(
        "√gap",
        (-1.5, 4.5),
        (-2.0, 4.0),
        root_gap,
    );
    [
        paths
            .with_all(curves("intercept", "slope"))
            .with(Series::star("The normal system's solution", best)),
        Chart::new("Passes over the data", "Gap")
            .title("Gaps")
            .log_y()
            .with_all(curves("passes", "gap")),
    ]
}

fn last_gaps(sheet: &Sheet) -> String {
    let rows = sheet.groups("method").into_iter().map(|(name, part)| {
        let [passes, intercept, slope, gap] =
            ["passes", "intercept", "slope", "gap"].map(|column| part.last(column));
        format!("{name} | {passes} | {intercept:.4} | {slope:.4} | {gap:.1e}")
    });
    markdown_table("Method | Passes | Intercept | Slope | Gap", rows)
}

fn step_sizes(context: &Context) -> Result<Sheet> {
    let problem = problem(context)?;
    let at =
        |share: f64| Descent::batch(Schedule::fixed(share / problem.constants().smoothness), 30);
    let methods =
        [("Too small: 0.03/L", at(0.03)), ("Right: 1/L", at(1.0)), ("Too large: 2.03/L", at(2.03))];
    paths(&problem, &methods, 30.0)
}

fn present_step_sizes(title: &str, sheet: &Sheet) -> Shown {
    let caption = format!(
        "Gradient descent on {DATA}. Past 2/L, each step overshoots the valley by more than the \
         last. The lecture's J is 2n·F, so its steps are 2n times smaller.\n\n{}",
        last_gaps(sheet)
    );
    Shown::charts(title, charts(sheet), caption)
}

fn solvers(context: &Context) -> Result<Sheet> {
    let problem = problem(context)?;
    let constants = problem.constants();
    let batch = |alpha| Descent::batch(Schedule::fixed(alpha), 30);
    let beta = 1.0 / constants.convexity;
    let stochastic = Descent::new(Schedule::decreasing(beta, beta / 0.1 - 1.0), 30 * ROWS as u64);
    let methods = [
        ("Fixed step 1/L", batch(1.0 / constants.smoothness)),
        ("Backtracking", batch(1.0).with_line_search(LineSearch::Backtracking)),
        ("Exact line search", batch(1.0).with_line_search(LineSearch::Exact)),
        ("SGD", stochastic.with_seed(context.seed("solvers").value())),
    ];
    paths(&problem, &methods, 30.0)
}

fn present_solvers(title: &str, sheet: &Sheet) -> Shown {
    let caption = format!(
        "{DATA}. Every pass is counted: each trial of backtracking, and the curvature that exact \
         search needs. SGD's steps are β/(γ + k), from 0.1 with β = 1/c; it leads at first, and \
         then its noise holds it back.\n\n{}",
        last_gaps(sheet)
    );
    Shown::charts(title, charts(sheet), caption)
}
