//! The race view's jobs.

use std::ops::ControlFlow;

use anyhow::Result;
use ndarray::aview1;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sgd_core::{FiniteSum, Step};
use toy::LineFit;
use toy::race::{Function, Plan, Run};

/// Enough of a step's terms to light each of the line fit's points.
const MOST_TERMS: usize = 20;

pub(crate) fn race(plan: &Plan) -> Result<Value> {
    let race = plan.run()?;
    let function = &race.function;
    let runs = race.runs.iter().map(|run| describe(run, function)).collect::<Result<Vec<_>>>()?;
    let is_line = plan.function.as_deref() == Some("line") && plan.noise.is_none();
    Ok(json!({
        "title": function.title,
        "frame": race.frame(),
        "start": function.start,
        "minima": function.minima,
        "steps": plan.steps.unwrap_or(function.steps),
        "data": if is_line { LineFit::default().points } else { Vec::new() },
        "runs": runs,
    }))
}

fn describe(run: &Run, function: &Function) -> Result<Value> {
    // A race keeps only its paths, so the run is made again to see inside its steps.
    let mut steps = Vec::new();
    run.descent.minimize_observed(function, function.start.clone().into(), |step| {
        steps.push(inside(step, run));
        ControlFlow::Continue(())
    })?;
    let values = run.path.iter().map(|at| at.value);
    Ok(json!({
        "name": run.descent.rule.name(),
        "label": label(run),
        "step_size": run.step_size(),
        "ending": run.ending.to_string(),
        "points": Vec::from_iter(run.path.iter().map(|at| at.point())),
        "gaps": Vec::from_iter(values.clone().filter_map(|value| function.gap(value))),
        "values": Vec::from_iter(values),
        "steps": steps,
    }))
}

/// Its constants are on the sliders, so the legend leaves them out.
pub(crate) fn label(run: &Run) -> String {
    let label = format!("{}, α = {:?}", run.descent.rule.name(), run.step_size());
    match run.ending.to_string().as_str() {
        "" => label,
        ending => format!("{label} ({ending})"),
    }
}

fn inside(step: &Step<f64>, run: &Run) -> Value {
    let about = run.descent.rule.about();
    let saved = step.optimizer.saved();
    let vectors = about.memory.iter().zip(saved.vectors);
    let numbers = about.numbers.iter().zip(saved.numbers.map(|number| vec![number]));
    let memory = vectors.chain(numbers).map(|(name, values)| (name.to_string(), json!(values)));
    let mut terms = step.terms.to_vec();
    terms.sort_unstable();
    terms.dedup();
    terms.truncate(MOST_TERMS);
    json!({
        "step_size": step.step_size,
        "terms": terms,
        "gradient": step.gradient,
        "memory": Map::from_iter(memory),
    })
}

/// The cells of a contour map.
#[derive(Deserialize)]
pub(crate) struct Grid {
    function: String,
    ranges: [(f64, f64); 2],
    columns: u16,
    rows: u16,
}

impl Grid {
    /// The function at the centre of each cell, row by row from the lowest y.
    pub(crate) fn values(&self) -> Result<Value> {
        let function = Function::new(&self.function, 2)?;
        let centres = |(low, high): (f64, f64), count: u16| {
            (0..count).map(move |i| low + (high - low) * (f64::from(i) + 0.5) / f64::from(count))
        };
        let points = centres(self.ranges[1], self.rows)
            .flat_map(|y| centres(self.ranges[0], self.columns).map(move |x| [x, y]));
        Ok(points.map(|point| function.value(aview1(&point))).collect())
    }
}
