//! The ranges of a race's axes, and where a path leaves them.

use sgd_core::FiniteSum;

use super::{Ending, Iterate, Race, Run};

/// The width of the paths' panel over its height, so that a circle is drawn round.
const ASPECT: f64 = 1.42;

pub(super) type Range = (f64, f64);
pub(super) type Point = (f64, f64);

impl Race {
    /// Ranges of x and y that hold the start, any known minimum, and the runs that went downhill.
    pub fn frame(&self) -> (Range, Range) {
        let function = &self.function;
        let marks = function.minima.iter().chain([&function.start]);
        let mut points = Vec::from_iter(marks.map(|at| (at[0], at.get(1).copied().unwrap_or(0.0))));
        for run in &self.runs {
            // The first steps of a run that blows up show why it does.
            let shown = match run.ending {
                Ending::Diverged | Ending::GivenUp | Ending::Unbounded | Ending::Uphill => {
                    first_steps(run)
                }
                _ => &run.path,
            };
            points.extend(shown.iter().map(|at| (at.x, at.y.unwrap_or(0.0))));
        }
        let x = extremes(points.iter().map(|point| point.0));
        let y = extremes(points.iter().map(|point| point.1));
        let side = ((x.1 - x.0) / ASPECT).max(y.1 - y.0);
        let side = if side > 0.0 { side } else { x.0.abs().max(y.0.abs()).max(1.0) };
        let [x, y] = [(x, ASPECT * side), (y, side)].map(|((low, high), side)| {
            let middle = (low + high) / 2.0;
            (middle - 0.7 * side, middle + 0.7 * side)
        });
        if function.dimension() == 2 {
            return (x, y);
        }
        let heights = across(x).map(|x| function.value([x][..].into()));
        (x, widened(extremes(heights.filter(|height| height.is_finite())), 0.05))
    }
}

/// Up to three, if they stay near.
fn first_steps(run: &Run) -> &[Iterate] {
    let reach = 4.0 * run.path[0].size().max(1.0);
    &run.path[..run.path.iter().take(4).take_while(|at| at.size() <= reach).count()]
}

/// Where the segment from a point inside these ranges to one outside comes to their edge.
pub(super) fn exit(from: Point, to: Point, x: Range, y: Range) -> Option<Point> {
    let share = |from: f64, to: f64, (low, high): Range| match to.max(low).min(high) {
        edge if edge == to => 1.0,
        edge => ((edge - from) / (to - from)).max(0.0),
    };
    let share = share(from.0, to.0, x).min(share(from.1, to.1, y));
    (share < 1.0).then_some((from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)))
}

/// A mark on the very edge of a range would be cut in half.
pub(super) fn inner(range: Range) -> Range {
    widened(range, -0.035)
}

pub(super) fn across((low, high): Range) -> impl Iterator<Item = f64> {
    (0..=300).map(move |i| low + (high - low) * f64::from(i) / 300.0)
}

pub(super) fn extremes(values: impl Iterator<Item = f64>) -> Range {
    values.fold((f64::NAN, f64::NAN), |(low, high), value| (low.min(value), high.max(value)))
}

pub(super) fn widened((low, high): Range, share: f64) -> Range {
    let margin = share * if high > low { high - low } else { low.abs().max(1.0) };
    (low - margin, high + margin)
}
