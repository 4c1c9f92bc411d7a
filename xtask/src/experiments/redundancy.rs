//! What copies of the data cost batch and stochastic descent.

use anyhow::Result;
use ndarray::Axis;
use sgd_core::{Descent, Sampling, Schedule};
use sgd_linear::LeastSquares;
use sgd_plot::{Chart, Series, Sheet, row, thin};

use super::context::Context;
use super::experiment::{Experiment, Shown, markdown_table};
use super::regressions;

pub fn experiment() -> Experiment {
    Experiment::new(
        "lecture-redundancy",
        "Redundant data costs batch descent, and not SGD",
        compute,
        present,
    )
}

fn compute(context: &Context) -> Result<Sheet> {
    let (x, y) = regressions::correlated(context.seed("correlated"));
    let mut sheet = Sheet::new(["copies", "gap", "batch_evaluations", "sgd_evaluations", "factor"]);
    for copies in [1, 3, 10, 30, 100] {
        let rows: Vec<usize> = (0..copies * y.len()).map(|row| row % y.len()).collect();
        let problem = LeastSquares::new(x.select(Axis(0), &rows), y.select(Axis(0), &rows))?;
        let l = problem.constants().smoothness;
        let c = problem.constants().convexity;
        let mean_gaps = |descent: Descent, runs| {
            let kept = thin::logarithmically(descent.steps as usize + 1);
            toy::mean_over_runs(&problem, &descent, &[0.0; 5], (runs, &kept), |beta| {
                problem.gap(beta)
            })
        };
        let batch = Descent::new(Schedule::fixed(2.0 / (l + c)), 20).with_sampling(Sampling::Full);
        let batch = mean_gaps(batch, 1)?;
        let schedule =
            Schedule::decreasing(1.0 / c, 1.0 / (c * regressions::stable_step(&x)) - 1.0);
        let sgd = Descent::new(schedule, 50_000).with_seed(context.seed("redundancy").value());
        let sgd = mean_gaps(sgd, 40)?;
        for gap in [1e-1, 1e-2, 1e-3, 1e-4] {
            let [batch, sgd] = [&batch, &sgd].map(|means| {
                let reached = means.iter().find(|estimate| estimate.mean <= gap);
                reached.map(|estimate| estimate.steps as f64)
            });
            let batch = batch.map(|steps| steps * rows.len() as f64);
            let factor = batch.zip(sgd).map(|(batch, sgd)| batch / sgd);
            sheet.push(row![copies, gap, batch, sgd, factor]);
        }
    }
    Ok(sheet)
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let groups = sheet.groups("gap");
    let axes = |label| Chart::new("Copies of the 1,000 rows", label).log_x().log_y();
    let curves = |column| {
        groups.iter().enumerate().map(move |(color, (gap, part))| {
            Series::line(format!("Gap {gap}"), part.points("copies", column)).color(color)
        })
    };
    let charts = [
        axes("Gradients of one row")
            .title("Batch descent (solid) and SGD (dashed)")
            .with_all(curves("batch_evaluations"))
            .with_all(curves("sgd_evaluations").map(Series::dashed)),
        axes("Batch descent's over SGD's").title("The factor").with_all(curves("factor")).with(
            Series::line("The lecture's 100", [(1.0, 100.0), (100.0, 100.0)]).dotted().black(),
        ),
    ];
    let rows = groups.iter().map(|(gap, part)| {
        let claim = if part.last("factor") >= 100.0 { "holds" } else { "**fails**" };
        format!("{gap} | {:.1} | {:.0} | {claim}", part.numbers("factor")[0], part.last("factor"))
    });
    let caption = format!(
        "{}. Batch descent has its best fixed step, 2/(L + c). SGD draws with replacement, at \
         steps β/(γ + k) from 1/max‖x‖² with β = 1/c; it has reached a gap when the mean of 40 \
         runs has. The lecture claims a factor of at least 100, which depends on the gap \
         wanted.\n\n{}",
        regressions::CORRELATED,
        markdown_table(
            "Gap | Factor, one copy | Factor, 100 copies | The claim, at 100 copies",
            rows
        )
    );
    Shown::charts(title, charts, caption)
}
