//! From a row's probabilities to its class.

use ndarray::{Array1, ArrayRef2};
use serde::{Deserialize, Serialize};
use sgd_core::{Name, metrics};
use sgd_support::wording::listed;

use crate::choices::Decision;
use crate::error::{Error, Result};
use crate::model::Model;

/// The class of interest, and the probability from which it is predicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    positive: Option<usize>,
    threshold: Option<f64>,
    /// The factor by which class weights have raised the odds of the second of two classes.
    tilt: Option<f64>,
}

impl Verdict {
    /// For a model whose classes had these weights.
    pub(crate) fn after_weights(factors: &[f64]) -> Self {
        let tilt = if let [first, second] = factors { Some(second / first) } else { None };
        Self { tilt: tilt.filter(|tilt| tilt.is_normal()), ..Self::default() }
    }

    /// The same, with all that a `decision` says about these `classes`.
    pub(crate) fn with(mut self, decision: &Decision, classes: Option<&[String]>) -> Result<Self> {
        let count = classes.map_or(0, <[_]>::len);
        if let Some(label) = &decision.positive {
            let place = place_of(label, classes)?;
            if Some(place) != self.positive(count) {
                self.threshold = self.threshold.map(|threshold| 1.0 - threshold);
            }
            self.positive = Some(place);
        }
        let usage = |message: &str| Err(Error::Usage(message.into()));
        let threshold = match (decision.threshold, decision.cost) {
            (None, None) => return Ok(self),
            (Some(_), Some(_)) => return usage("`threshold` and `cost` say the same; give one"),
            (Some(_), None) if count != 2 => {
                return usage("`threshold` needs a model of two classes");
            }
            (None, Some(_)) if count != 2 => return usage("`cost` needs a model of two classes"),
            (Some(threshold), None) => threshold,
            (None, Some(costs)) => self.cheapest_threshold(costs)?,
        };
        let name = Name::option("the threshold", "threshold");
        sgd_core::Error::require((0.0..=1.0).contains(&threshold), name, threshold, "from 0 to 1")?;
        Ok(Self { threshold: Some(threshold), ..self })
    }

    /// Bayes's rule: raise the alarm where p·miss ≥ (1 − p)·false_alarm.
    fn cheapest_threshold(self, [miss, false_alarm]: [f64; 2]) -> Result<f64> {
        for cost in [miss, false_alarm] {
            let is_valid = (1e-100..=1e100).contains(&cost);
            sgd_core::Error::require(
                is_valid,
                Name::option("a cost", "cost"),
                cost,
                "a number above 0",
            )?;
        }
        let tilt = self.tilt.unwrap_or(1.0);
        let tilted = if self.sign(2) > 0.0 { false_alarm * tilt } else { false_alarm / tilt };
        Ok(tilted / (tilted + miss))
    }

    /// Its place among `count` classes. Of more than two, none is of interest unless it was named.
    pub(crate) fn positive(self, count: usize) -> Option<usize> {
        self.positive.or((count == 2).then_some(1))
    }

    /// The classes whose rankings are judged.
    pub(crate) fn ranked(self, count: usize) -> std::ops::Range<usize> {
        self.positive(count).map_or(0..count, |place| place..place + 1)
    }

    /// An estimator's one score is the log-odds of the second class. Times this, it is the positive one's.
    pub(crate) fn sign(self, count: usize) -> f64 {
        if count == 2 && self.positive == Some(0) { -1.0 } else { 1.0 }
    }

    pub(crate) fn classes(self, probabilities: &ArrayRef2<f64>) -> Array1<u32> {
        let Some(threshold) = self.threshold else { return metrics::classes(probabilities) };
        let positive = self.positive.unwrap_or(1);
        let class = |p: f64| if p >= threshold { positive } else { 1 - positive } as u32;
        probabilities.column(positive).mapv(class)
    }

    pub(crate) fn suits(self, count: usize) -> bool {
        self.positive.is_none_or(|place| place < count) && (self.threshold.is_none() || count == 2)
    }
}

/// A label may be typed in another case, or as another spelling of its number.
fn place_of(label: &str, classes: Option<&[String]>) -> Result<usize> {
    let Some(classes) = classes else {
        return Err(Error::Usage("`positive` is for classes, but the target holds numbers".into()));
    };
    let label = label.trim();
    let number = |text: &str| text.parse().unwrap_or(f64::NAN);
    let is_alike = |class: &String| {
        class.to_lowercase() == label.to_lowercase() || number(class) == number(label)
    };
    let place = classes
        .iter()
        .position(|class| class == label)
        .or_else(|| classes.iter().position(is_alike));
    place.ok_or_else(|| {
        Error::Usage(format!(
            "`positive` is {label:?}, but the classes are {}",
            listed(classes.iter())
        ))
    })
}

impl Model {
    /// The same model, with another class of interest or threshold. What a `decision` leaves open stays.
    pub fn with_decision(self, decision: &Decision) -> Result<Self> {
        Ok(Self { verdict: self.verdict.with(decision, self.layout.classes())?, ..self })
    }

    /// The class that its scores, odds and contributions are about: the one that was named, or else
    /// the second of two.
    pub fn positive(&self) -> Option<&str> {
        let classes = self.layout.classes()?;
        Some(&classes[self.verdict.positive(classes.len())?])
    }

    /// Whether that class was named.
    pub fn has_named_positive(&self) -> bool {
        self.verdict.positive.is_some()
    }

    /// The probability from which that class is predicted, unless the likeliest class always is.
    pub fn threshold(&self) -> Option<f64> {
        self.verdict.threshold
    }

    /// The place of each row's class, given the `probabilities` that it predicted.
    pub fn classes_of(&self, probabilities: &ArrayRef2<f64>) -> Array1<u32> {
        self.verdict.classes(probabilities)
    }

    /// What turns an estimator's scores, if it has so many, into those of the class of interest.
    pub fn sign(&self, scores: usize) -> f64 {
        if scores == 1 { self.verdict.sign(self.baseline.len()) } else { 1.0 }
    }
}
