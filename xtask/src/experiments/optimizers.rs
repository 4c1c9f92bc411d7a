//! The update rules, raced on an ill-conditioned quadratic.

use std::ops::ControlFlow;

use anyhow::Result;
use ndarray::{ArrayView1, ArrayViewMut1, array};
use rayon::prelude::*;
use sgd_core::{Descent, FiniteSum, Rule, Schedule};
use sgd_plot::{Chart, Series, Sheet, row};
use toy::Valley;

use super::experiment::{Experiment, Shown, markdown_table};

/// Those that PyTorch has.
const RULES: [Rule; 7] = [
    Rule::SGD,
    Rule::MOMENTUM,
    Rule::NESTEROV,
    Rule::ADAGRAD,
    Rule::RMSPROP,
    Rule::ADAM,
    Rule::ADAMW,
];
const STEPS: u64 = 200;
/// A run is judged by its worst gap in so many last steps, so that a lucky swing does not win.
const LATE: usize = 20;
/// Smaller gaps are rounding, and count as equal.
const LEAST_GAP: f64 = 1e-24;
const START: (f64, f64) = (-3.0, 0.0);
/// The same point, when the valley is turned about its minimum to lie along the axes.
const ALIGNED_START: (f64, f64) = (-2.8, 2.6);

pub fn experiment() -> Experiment {
    Experiment::new(
        "optimizers",
        "The update rules on an ill-conditioned quadratic",
        |_| compute(),
        present,
    )
}

/// [`Valley`], along the axes.
struct Aligned;

impl Aligned {
    fn height(x: f64, y: f64) -> f64 {
        0.5 * (x - 1.0) * (x - 1.0) + 50.0 * (y - 1.0) * (y - 1.0)
    }
}

impl FiniteSum for Aligned {
    fn terms(&self) -> usize {
        1
    }

    fn dimension(&self) -> usize {
        2
    }

    fn add_term(&self, _: usize, x: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        gradient[0] += x[0] - 1.0;
        gradient[1] += 100.0 * (x[1] - 1.0);
        Self::height(x[0], x[1])
    }
}

struct TunedRun {
    step_size: f64,
    path: Vec<(f64, f64)>,
    late_gap: f64,
}

fn late_gap(gaps: impl DoubleEndedIterator<Item = f64>) -> f64 {
    gaps.rev().take(LATE).fold(LEAST_GAP, f64::max)
}

/// Sweeps the steps of two digits from 0.001 to 99, and then those of three around the best.
fn best_run(valley: &(impl FiniteSum + Sync), start: (f64, f64), rule: Rule) -> Result<TunedRun> {
    let run = |(digits, divisor): (u32, f64)| {
        let step_size = f64::from(digits) / divisor;
        let descent = Descent::new(Schedule::fixed(step_size), STEPS).with_rule(rule);
        let mut path = vec![start];
        descent.minimize_observed(valley, array![start.0, start.1], |step| {
            path.push((step.point[0], step.point[1]));
            ControlFlow::Continue(())
        })?;
        let late_gap = late_gap(path.iter().map(|&(x, y)| valley.value(array![x, y].view())));
        Ok(((digits, divisor), TunedRun { step_size, path, late_gap }))
    };
    let best = |steps: Vec<(u32, f64)>| -> Result<_> {
        let runs: Vec<_> = steps.into_par_iter().map(run).collect::<Result<_>>()?;
        let best = runs.into_iter().min_by(|a, b| a.1.late_gap.total_cmp(&b.1.late_gap));
        Ok(best.expect("the sweep has steps"))
    };
    let decades = [1e5, 1e4, 1e3, 1e2, 1e1].into_iter();
    let coarse = decades.flat_map(|divisor| (10..100).map(move |digits| (10 * digits, divisor)));
    let ((digits, divisor), _) = best(coarse.collect())?;
    Ok(best((digits - 9..=digits + 9).map(|digits| (digits, divisor)).collect())?.1)
}

fn compute() -> Result<Sheet> {
    let mut sheet = Sheet::new([
        "rule",
        "learning_rate",
        "step",
        "x",
        "y",
        "gap",
        "aligned_learning_rate",
        "aligned_gap",
    ]);
    for rule in RULES {
        let turned = best_run(&Valley, START, rule)?;
        let aligned = best_run(&Aligned, ALIGNED_START, rule)?;
        for (step, (&(x, y), &(u, v))) in turned.path.iter().zip(&aligned.path).enumerate() {
            let own = row![rule.name(), turned.step_size, step, x, y, Valley::height(x, y)];
            sheet.push([own, row![aligned.step_size, Aligned::height(u, v)]].concat());
        }
    }
    Ok(sheet)
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let groups = sheet.groups("rule");
    let curves =
        |x, y| groups.iter().map(move |(rule, part)| Series::line(*rule, part.points(x, y)));
    let paths =
        Chart::new("x", "y")
            .title("Paths")
            .contours("√gap", (-3.5, 2.5), (-3.0, 3.0), |x, y| Valley::height(x, y).sqrt());
    let gaps = |title, column| {
        Chart::new("Iteration", "Gap")
            .title(title)
            .x_range(0.0, sheet.last("step"))
            .log_y()
            .y_range(1e-12, 1e4)
            .with_all(curves("step", column))
    };
    let charts = [
        paths
            .with_all(curves("x", "y").map(Series::thin))
            .with(Series::star("Minimum", (1.0, 1.0))),
        gaps("Turned off the axes", "gap"),
        gaps("Along the axes", "aligned_gap"),
    ];
    let rows = groups.iter().map(|(rule, part)| {
        let late = |column| match late_gap(part.numbers(column).into_iter()) {
            LEAST_GAP => format!("below {LEAST_GAP:e}"),
            gap => format!("{gap:.1e}"),
        };
        format!(
            "{rule} | {} | {:.1e} | {} | {} | {}",
            part.last("learning_rate"),
            part.last("gap"),
            late("gap"),
            part.last("aligned_learning_rate"),
            late("aligned_gap")
        )
    });
    let header =
        "Rule | Step | Last gap | Late gap | Step along the axes | Late gap along the axes";
    let caption = format!(
        "Exact gradients of a quadratic with curvatures 1 and 100, turned off the axes and then \
         along them. Each rule has PyTorch's default constants and its best fixed step, from a \
         sweep of 0.001 to 99 that is refined to three digits. The best step has the least late \
         gap, which is the worst of the last {LATE} iterations. Turning changes nothing for SGD \
         and the two kinds of momentum. AdaGrad and RMSProp scale each coordinate by itself, which \
         undoes the conditioning only along the axes. Adam does about as well on both, since its \
         momentum sets its pace. AdamW's decay pulls towards zero, so it settles beside the \
         minimum.\n\n{}",
        markdown_table(header, rows)
    );
    Shown::charts(title, charts, caption)
}
