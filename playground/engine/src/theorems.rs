//! The theorems view's jobs. The bowl is `toy`'s and a table is `sgd theory`'s, in one form.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use sgd::theory::{Curve, Study};
use sgd::{Data, Reading};
use sgd_core::bounds::Constants;
use sgd_support::wording::significant;
use toy::Quadratic;
use toy::race::{Function, Plan, Run};

use crate::File;
use crate::host::in_flags;

pub(crate) fn on_bowl(plan: &Plan) -> Result<Value> {
    let race = plan.run()?;
    let Constants { smoothness, convexity, noise, growth, .. } = Quadratic::LINE.constants();
    let constants = [
        ("L", smoothness),
        ("c", convexity),
        ("M", noise),
        ("M_G", growth),
        ("guaranteed step", 1.0 / (smoothness * growth)),
        ("largest stable step", 2.0 / smoothness),
    ];
    Ok(json!({
        "problem": "Runs from x = 1 on the mean of (x − a)², over 1,000 centres a from −1 to 1.",
        "measure": "gap",
        "constants": constants,
        "curves": Vec::from_iter(race.runs.iter().map(|run| bowl_curve(run, &race.function))),
        "warnings": [],
        "remarks": [],
    }))
}

fn bowl_curve(run: &Run, function: &Function) -> Value {
    // Runs that diverge have no mean, so one of them is shown.
    let values = match run.means.as_slice() {
        [] => Vec::from_iter(run.path.iter().map(|at| at.value)),
        means => means.iter().map(|mean| mean.mean).collect(),
    };
    let promise = run.promise.as_ref();
    let theorem = promise.map(|promise| promise.theorem.as_ref());
    json!({
        "label": crate::race::label(run),
        "step_size": run.step_size(),
        "steps": Vec::from_iter(run.path.iter().map(|at| at.step)),
        "mean": Vec::from_iter(values.into_iter().map(|value| function.gap(value))),
        "standard_error": Vec::from_iter(run.means.iter().map(|mean| mean.standard_error)),
        "exact": promise.map_or(&[][..], |promise| &promise.exact_gaps),
        "bound": promise.map_or(&[][..], |promise| &promise.bounds),
        "theorem": theorem.and_then(Result::ok),
        "violation": theorem.and_then(Result::err).map(ToString::to_string),
    })
}

pub(crate) fn columns((name, bytes): File) -> Result<Value> {
    Ok(json!(Data::from_bytes(name, bytes, &Reading::default())?.columns()))
}

/// A study of a regression on a table.
#[derive(Deserialize)]
pub(crate) struct OnTable {
    target: String,
    study: Study,
}

impl OnTable {
    pub(crate) fn run(&self, (name, bytes): File) -> Result<Value> {
        let reading = Reading::for_target(&self.target);
        let read = |reading: &Reading| Data::from_bytes(name, bytes, reading);
        // A target of text is then read as classes.
        let data = read(&self.study.reading(reading.clone())).or_else(|_| read(&reading))?;
        let theory = self.study.run(&data)?;
        let sentences = |texts: &[String]| Vec::from_iter(texts.iter().map(|text| in_flags(text)));
        Ok(json!({
            "problem": theory.objective(),
            "measure": theory.measure_in_words(),
            "constants": theory.named_constants(),
            "curves": Vec::from_iter(theory.curves.iter().map(table_curve)),
            "warnings": sentences(&theory.warnings),
            "remarks": sentences(&[&theory.findings, data.notes()].concat()),
        }))
    }
}

fn table_curve(curve: &Curve) -> Value {
    json!({
        "label": format!("{}, α = {:?}", curve.method(), significant(curve.learning_rate, 3)),
        "step_size": curve.learning_rate,
        "steps": Vec::from_iter(curve.k.iter().map(|k| k - 1)),
        "mean": curve.mean_gap,
        "standard_error": curve.standard_error,
        "exact": curve.exact_gap,
        "bound": curve.bound,
        "theorem": curve.theorem,
        "violation": curve.violation,
    })
}
