//! SAGA and SVRG beside SGD, at one step size.

use anyhow::Result;
use sgd_core::bounds::Measure;
use sgd_core::{Descent, Rule, Sampling, Schedule};
use sgd_linear::{Loss, Regression};
use sgd_plot::{Chart, Series, Sheet, row, thin};

use super::context::Context;
use super::experiment::{Experiment, Shown, markdown_table};
use super::regressions::{CORRELATED, correlated};

const STEPS: u64 = 30_000;
const RUNS: u64 = 30;

pub fn experiment() -> Experiment {
    Experiment::new(
        "variance-reduction",
        "Variance reduction removes the noise floor",
        compute,
        present,
    )
}

fn compute(context: &Context) -> Result<Sheet> {
    let (x, y) = correlated(context.seed("variance reduction"));
    let problem = Regression::new(x, y, Loss::Squared, 0.0, Vec::new())?;
    let facts = problem.facts();
    let schedule = Schedule::fixed(1.0 / (6.0 * facts.uniform.smoothness));
    let drawn = Descent::new(schedule, STEPS).with_seed(context.seed("draws").value());
    let full =
        Descent::new(Schedule::fixed(1.0 / facts.smoothness), 45).with_sampling(Sampling::Full);
    let methods = [
        ("SGD", drawn.clone().with_steps(3 * STEPS / 2), RUNS),
        ("SAGA", drawn.clone().with_rule(Rule::SAGA), RUNS),
        ("SVRG", drawn.with_rule(Rule::SVRG), RUNS),
        ("Gradient descent", full, 1),
    ];
    let mut sheet = Sheet::new(["method", "step", "gradients", "squared_distance", "bound"]);
    for (name, descent, runs) in methods {
        let kept = thin::evenly(descent.steps as usize + 1, 100);
        let guarantee = facts.guarantee(&descent, Measure::Distance)?;
        let simulation = problem.simulate(&descent, Measure::Distance, runs, &kept)?;
        sheet.extend(simulation.means.iter().zip(simulation.gradients).map(|(mean, gradients)| {
            row![name, mean.steps, gradients, mean.mean, guarantee.after(mean.steps as u64)]
        }));
    }
    Ok(sheet)
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let groups = sheet.groups("method");
    let axes = |counted, title| {
        Chart::new(counted, "E‖x − x*‖²").title(title).log_y().y_range(1e-14, 100.0)
    };
    let mut by_steps = axes("Step", "Beside their bounds").x_range(0.0, STEPS as f64);
    let mut by_cost =
        axes("Gradients of single rows", "By their cost").x_range(0.0, 1.5 * STEPS as f64);
    for (color, (name, part)) in groups.iter().enumerate() {
        by_cost = by_cost
            .with(Series::line(*name, part.points("gradients", "squared_distance")).color(color));
        if part.last("step") >= STEPS as f64 {
            by_steps = by_steps
                .with(Series::line(*name, part.points("step", "squared_distance")).color(color));
            // SVRG's bound is SAGA's.
            let label =
                if *name == "SGD" { "SGD's bound" } else { "The bound of SAGA and of SVRG" };
            by_steps =
                by_steps.with_all((color < 2).then(|| {
                    Series::line(label, part.points("step", "bound")).dashed().color(color)
                }));
        }
    }
    let rows = groups.iter().map(|(name, part)| {
        let [distance, bound] = ["squared_distance", "bound"].map(|column| part.last(column));
        format!("{name} | {:.0} | {distance:.1e} | {bound:.1e}", part.last("gradients"))
    });
    let caption = format!(
        "Least squares on {CORRELATED}. The three stochastic methods draw one row a step, with the \
         same fixed step 1/(6·L_max), and each curve is the mean of {RUNS} runs. SGD stops at its \
         floor. SAGA and SVRG correct each gradient by an older one of the same row, so their noise \
         dies away and they converge linearly. SVRG keeps no table, and pays for that with three \
         gradients a step. Gradient descent has the step 1/L.\n\n{}",
        markdown_table("Method | Gradients | Last squared distance | Bound", rows)
    );
    Shown::charts(title, [by_steps, by_cost], caption)
}
