//! One entrant's run, and how it ended.

use std::fmt;
use std::ops::ControlFlow;

use ndarray::ArrayView1;
use sgd_core::methods::Need;
use sgd_core::{
    Descent, Divergence, Error, Estimate, FiniteSum, Name, Result, Sampling, Step, StopReason,
};
use sgd_plot::thin;
use sgd_support::wording::significant;

use super::promise::Known;
use super::{Function, Promise};
use crate::mean_over_runs;
use crate::runs::keeps_growing;

/// About so many iterates of a long run are kept.
const MOST_KEPT: usize = 2000;

/// A descent's path.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Its settings.
    pub descent: Descent,
    /// From the start to the last iterate whose value is finite. A long run is thinned.
    pub path: Vec<Iterate>,
    /// How it ended.
    pub ending: Ending,
    /// The mean value over many runs at each iterate of the path, if that was asked for and none of
    /// them diverged.
    pub means: Vec<Estimate>,
    /// What the theorems say of those means, if the function's constants are known.
    pub promise: Option<Promise>,
    /// The step sizes that were tried, each with its late value, if its best was sought.
    pub sweep: Vec<(f64, f64)>,
}

/// A point on a path.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Iterate {
    /// The steps taken.
    pub step: u64,
    /// The gradients of single terms that they cost.
    pub gradients: u64,
    /// The first coordinate.
    pub x: f64,
    /// The second, if there are two.
    pub y: Option<f64>,
    /// The function's exact value there.
    pub value: f64,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It took all its steps, or converged before.
    Finished,
    /// Its line search found no lower point.
    Stalled,
    /// It fell below the lower bound that Polyak's step was given.
    BelowLowerBound,
    /// It ended higher than it began.
    Uphill,
    /// It blew up.
    Diverged,
    /// It was stopped at a vast value, though its step size is stable there.
    GivenUp,
    /// Its value falls without end.
    Unbounded,
    /// It came to where the function or its gradient is undefined.
    Undefined,
    /// It finished, but some of the runs that were to be averaged with it blew up.
    OthersDiverged,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Finished => "",
            Self::Stalled => "stalled",
            Self::BelowLowerBound => "fell below its lower_bound",
            Self::Uphill => "ended above its start",
            Self::Diverged => "diverged",
            Self::GivenUp => "went too far to follow",
            Self::Unbounded => "diverged downhill",
            Self::Undefined => "met an undefined value or slope",
            Self::OthersDiverged => "some runs diverged",
        })
    }
}

impl Run {
    pub(super) fn new(
        function: &Function,
        descent: &Descent,
        runs: Option<u64>,
        known: Option<&Known>,
    ) -> Result<Self> {
        let iterate = |step, gradients, point: ArrayView1<f64>| Iterate {
            step,
            gradients,
            x: point[0],
            y: point.get(1).copied(),
            value: function.value(point),
        };
        let mut path = vec![iterate(0, 0, (&function.start).into())];
        let observer = |step: &Step<f64>| {
            path.push(iterate(step.k, step.gradients, step.point));
            ControlFlow::Continue(())
        };
        let outcome =
            descent.minimize_observed(function, function.start.clone().into(), observer)?;
        if outcome.stop == StopReason::NotFiniteAtStart {
            let expected = "a point at which the function and its gradient are finite";
            return Err(Error::setting(
                Name::option("the start", "start"),
                format_args!("{:?}", function.start),
                expected,
            ));
        }
        let is_unstable = || keeps_growing(function, descent, &outcome);
        let is_whole = outcome.steps == descent.steps || outcome.stop == StopReason::Converged;
        let ending = match outcome.stop {
            StopReason::Stalled => Ending::Stalled,
            StopReason::BelowLowerBound => Ending::BelowLowerBound,
            _ => ending(&path, is_whole, is_unstable),
        };
        path.retain(Iterate::is_finite);
        let path = thinned(path);
        let run = Self {
            descent: descent.clone(),
            path,
            ending,
            means: Vec::new(),
            promise: None,
            sweep: Vec::new(),
        };
        let mut run = match runs {
            Some(runs) if !run.has_left() => run.averaged(function, runs, known)?,
            _ => run,
        };
        if run.promise.is_none() {
            run.promise =
                known.and_then(|known| known.violation(function, descent, run.path.len()));
        }
        Ok(run)
    }

    fn averaged(self, function: &Function, runs: u64, known: Option<&Known>) -> Result<Self> {
        let kept = Vec::from_iter(self.path.iter().map(|iterate| iterate.step as usize));
        let value = |point: ArrayView1<f64>| function.value(point);
        match mean_over_runs(function, &self.descent, &function.start, (runs, &kept), value) {
            Ok(means) => {
                let promise =
                    known.map(|known| known.promise(function, &self.descent, (runs, &kept)));
                Ok(Self { means, promise: promise.transpose()?, ..self })
            }
            Err(Error::Diverged { .. }) => Ok(Self { ending: Ending::OthersDiverged, ..self }),
            Err(other) => Err(other),
        }
    }

    /// The end of its path.
    pub fn last(&self) -> Iterate {
        self.path[self.path.len() - 1]
    }

    pub(super) fn lowest(&self) -> Iterate {
        let lower = |a: Iterate, b: &Iterate| if b.value < a.value { *b } else { a };
        self.path.iter().fold(self.path[0], lower)
    }

    /// Its optimizer, and how it draws and averages, where that is a choice and not the usual one.
    pub fn method(&self) -> String {
        let sampling = match self.descent.sampling {
            Sampling::Shuffled(_) => " reshuffled",
            Sampling::Importance(_) => " importance",
            Sampling::Full if self.descent.rule.about().needs != Need::FullGradient => " full",
            _ => "",
        };
        let average = if self.descent.average_from.is_some() { " averaged" } else { "" };
        format!("{}{sampling}{average}", self.descent.optimizer())
    }

    /// Its name in a legend.
    pub fn label(&self) -> String {
        let mut label = self.method();
        if self.descent.rule.step_size().is_none() {
            let joint = if label.contains([':', ' ']) { ", step" } else { "" };
            label += &format!("{joint} {:?}", self.step_size());
        }
        if self.descent.schedule.name() != "fixed" {
            label += &format!(" {}", self.descent.schedule.name());
        }
        if self.ending != Ending::Finished {
            label += &format!(": {}", self.ending);
        }
        label
    }

    /// Whether it ended with no result.
    pub(crate) fn has_left(&self) -> bool {
        matches!(
            self.ending,
            Ending::Diverged | Ending::GivenUp | Ending::Unbounded | Ending::Undefined
        )
    }

    /// Its first step size, as it was given.
    pub fn step_size(&self) -> f64 {
        // β/(γ + 1) gives it back only to within rounding.
        significant(self.descent.schedule.peak(), 12)
    }
}

impl Iterate {
    /// Its coordinates.
    pub fn point(&self) -> Vec<f64> {
        [self.x].into_iter().chain(self.y).collect()
    }

    /// Its largest coordinate, without the sign.
    pub(super) fn size(&self) -> f64 {
        self.x.abs().max(self.y.unwrap_or(0.0).abs())
    }

    fn is_finite(&self) -> bool {
        [self.x, self.y.unwrap_or(0.0), self.value].iter().all(|number| number.is_finite())
    }
}

/// A long path keeps its peaks.
fn thinned(path: Vec<Iterate>) -> Vec<Iterate> {
    if path.len() <= MOST_KEPT + 1 {
        return path;
    }
    let spaced = thin::both_ways(path.len(), MOST_KEPT / 3);
    thin::with_peaks(&spaced, |index| path[index].value).into_iter().map(|i| path[i]).collect()
}

fn ending(path: &[Iterate], took_every_step: bool, is_unstable: impl Fn() -> bool) -> Ending {
    let first = path[0].value;
    let last = path[path.len() - 1];
    let is_near = last.size() < 1e12;
    let has_risen = last.value > first;
    let has_plunged = Divergence::from_start(first).has_diverged(first - last.value);
    if last.x.is_nan() || (last.value.is_nan() && is_near) {
        Ending::Undefined
    } else if !last.is_finite() || ((has_risen || has_plunged) && is_unstable()) {
        if last.value < first { Ending::Unbounded } else { Ending::Diverged }
    } else if !took_every_step {
        Ending::GivenUp
    } else if has_risen {
        Ending::Uphill
    } else {
        Ending::Finished
    }
}
