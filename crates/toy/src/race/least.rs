//! The least value of a formula, found by searching, so that its runs can show a gap.

use ndarray::Array1;
use sgd_core::{Descent, FiniteSum, Rule, Schedule, StopReason};

use super::Function;

impl Function {
    /// Unless its minimum is known, looks for one downhill from each of the `points`, and keeps the
    /// lowest. If any search finds no floor, the function has no least value to show.
    pub(super) fn seek_least(&mut self, points: &[Vec<f64>]) {
        if self.has_known_minimum {
            return;
        }
        let ends: Option<Vec<_>> = points.iter().map(|point| self.floor_below(point)).collect();
        let lowest = ends.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0));
        self.least = lowest.as_ref().map(|&(value, _)| value);
        // A minimum far beyond the runs would shrink their picture to a dot.
        let reach = 4.0 * points.iter().flatten().fold(1.0_f64, |most, x| most.max(x.abs()));
        let minimum = lowest.map(|(_, point)| point);
        self.minima =
            Vec::from_iter(minimum.filter(|point| point.iter().all(|x| x.abs() <= reach)));
    }

    /// The value and the point at which L-BFGS comes to rest.
    fn floor_below(&self, start: &[f64]) -> Option<(f64, Vec<f64>)> {
        let descent = Descent::batch(Schedule::fixed(1.0), 500).with_rule(Rule::LBFGS);
        let end = descent.minimize(self, start.to_vec().into()).ok()?;
        let slope = |point: &[f64]| {
            let mut gradient = Array1::zeros(point.len());
            self.gradient(point.into(), gradient.view_mut());
            gradient.dot(&gradient).sqrt()
        };
        let point = end.point.to_vec();
        // At the edge of where it is defined, as ln x at 0, the slope is vast. At a corner it is not.
        let is_floor = slope(&point) <= 1e3 * (1.0 + slope(start));
        let is_lost = matches!(end.stop, StopReason::Diverged | StopReason::NotFiniteAtStart);
        (is_floor && !is_lost).then(|| (self.value(end.point.view()), point))
    }
}
