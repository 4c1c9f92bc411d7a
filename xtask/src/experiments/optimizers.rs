//! The update rules, raced on an ill-conditioned quadratic.

use std::ops::ControlFlow;

use anyhow::Result;
use ndarray::array;
use sgd_core::{Descent, Rule, Schedule};
use sgd_plot::{Chart, Series, Sheet, row};
use toy::Valley;

use super::experiment::{Experiment, Shown, markdown_table};

const STEPS: u64 = 200;
const START: (f64, f64) = (-3.0, 0.0);

pub fn experiment() -> Experiment {
    Experiment::new(
        "optimizers",
        "The update rules on an ill-conditioned quadratic",
        |_| compute(),
        present,
    )
}

fn path(descent: &Descent) -> Result<Vec<(f64, f64)>> {
    let mut path = vec![START];
    descent.minimize_observed(&Valley, array![START.0, START.1], |step| {
        path.push((step.point[0], step.point[1]));
        ControlFlow::Continue(())
    })?;
    Ok(path)
}

fn compute() -> Result<Sheet> {
    let mut sheet = Sheet::new(["rule", "learning_rate", "step", "x", "y", "gap"]);
    let grid = [1e3, 1e2, 1e1, 1.0]
        .into_iter()
        .flat_map(|divisor| [1.0, 1.5, 2.0, 3.0, 5.0, 7.0].map(|digits| digits / divisor));
    for &rule in Rule::ALL {
        let mut tries = Vec::new();
        for alpha in grid.clone() {
            let path = path(&Descent::new(Schedule::fixed(alpha), STEPS).with_rule(rule))?;
            let late_gap =
                path.iter().rev().take(20).map(|&(x, y)| Valley::height(x, y)).fold(0.0, f64::max);
            tries.push((late_gap, alpha, path));
        }
        let (_, alpha, path) =
            tries.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("the grid has steps");
        sheet.extend(
            path.into_iter()
                .enumerate()
                .map(|(step, (x, y))| row![rule.name(), alpha, step, x, y, Valley::height(x, y)]),
        );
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
    let charts = [
        paths
            .with_all(curves("x", "y").map(Series::thin))
            .with(Series::star("Minimum", (1.0, 1.0))),
        Chart::new("Iteration", "Gap")
            .title("Gaps")
            .x_range(0.0, sheet.last("step"))
            .log_y()
            .with_all(curves("step", "gap")),
    ];
    let rows = groups.iter().map(|(rule, part)| {
        format!("{rule} | {} | {:.1e}", part.last("learning_rate"), part.last("gap"))
    });
    let caption = format!(
        "Exact gradients of a quadratic with curvatures 1 and 100, turned off the axes. Each rule \
         has PyTorch's default constants and the fixed step, of 24 from 0.001 to 7, with the \
         least worst gap over the last 20 iterations. AdamW's decay pulls towards zero, so it \
         settles beside the minimum.\n\n{}",
        markdown_table("Rule | Step | Last gap", rows)
    );
    Shown::charts(title, charts, caption)
}
