//! A race as charts: the paths, and the gap against the steps or the gradients.

use sgd_core::{Axis, FiniteSum};
use sgd_plot::{Chart, Figure, Series, animation};

use super::frame::{Point, Range, across, exit, extremes, inner, widened};
use super::{Ending, Function, Iterate, Race, Run};

const FRAMES: usize = 30;
/// A logarithmic axis shows at most so many powers of ten.
const DECADES: i32 = 16;

/// The axes of a race, which stay the same for all the frames of its animation.
pub struct Picture<'a> {
    race: &'a Race,
    /// By default the function's.
    pub title: String,
    /// The function, without the runs.
    ground: Chart,
    x: Range,
    /// Of y, or in one dimension of the value.
    y: Range,
    values: Range,
    is_logarithmic: bool,
    steps: u64,
}

impl<'a> Picture<'a> {
    /// Chooses axes that hold the start, any known minimum, and the runs that went downhill.
    pub fn new(race: &'a Race) -> Self {
        let (x, y) = race.frame();
        let least = race.function.least();
        let shown = race.runs.iter().flat_map(|run| {
            let steps =
                if run.has_left() && run.ending != Ending::Undefined { 1 } else { run.path.len() };
            values(run).take(steps).map(|(_, value)| value - least.unwrap_or(0.0))
        });
        let promises = race.runs.iter().filter_map(|run| run.promise.as_ref());
        let first_bounds =
            promises.filter_map(|promise| promise.bounds.iter().flatten().next().copied());
        let shown = Vec::from_iter(shown.chain(first_bounds.filter(|_| !race.measures_slopes())));
        let (low, high) = extremes(shown.iter().copied());
        let is_logarithmic = high > 0.0 && (least.is_some() || (low >= 0.0 && high > 100.0 * low));
        let any_left = race.runs.iter().any(Run::has_left);
        let values = if is_logarithmic {
            let low = extremes(shown.into_iter().filter(|&value| value > 0.0)).0;
            let room = if any_left { 1e3 } else { 4.0 };
            (low.max(high / 10_f64.powi(DECADES)) / 2.0, room * high)
        } else {
            widened((low, high), if any_left { 0.5 } else { 0.05 })
        };
        let steps = race.runs.iter().map(|run| run.last().step).max().unwrap_or(0).max(1);
        Self {
            race,
            title: race.function.title.clone(),
            ground: ground(&race.function, x, y),
            x,
            y,
            values,
            is_logarithmic,
            steps,
        }
    }

    /// The finished race.
    pub fn figure(&self) -> Figure {
        self.figure_after(self.steps)
    }

    /// The race as it unfolds, as a GIF of under 2 MB.
    pub fn gif(&self) -> Result<Vec<u8>, sgd_plot::Error> {
        // Runs move most at first, so time begins slowly.
        let step = |frame: usize| self.steps as f64 * (frame as f64 / FRAMES as f64).powi(2);
        let mut steps = Vec::from_iter((0..=FRAMES).map(|frame| step(frame).round() as u64));
        steps.dedup();
        animation(steps.len(), |frame| self.figure_after(steps[frame]))
    }

    /// The value against the step, for the whole race.
    pub fn value_chart(&self) -> Chart {
        self.values_after(self.steps)
    }

    fn figure_after(&self, steps: u64) -> Figure {
        let values = self.values_after(steps).title(&match self.race.averaged {
            Some(runs) => format!("Mean of {runs} runs"),
            None if self.race.function.least().is_some() => "Gaps".into(),
            None => "Values".into(),
        });
        let charts = [self.paths_after(steps), values].into_iter().chain(self.slope_chart());
        Figure::charts(&self.title, charts.collect())
    }

    /// Theorem 3.8's measure beside its bound, if that is being checked.
    pub fn slope_chart(&self) -> Option<Chart> {
        let axes =
            Chart::new("Iterates K", "Mean of ‖∇f‖² so far").title("Theorem 3.8").log_x().log_y();
        let curves = self.race.runs.iter().enumerate().flat_map(|(index, run)| {
            let slopes = run.promise.iter().flat_map(|promise| &promise.mean_square_slopes);
            let means =
                Series::line(run.label(), slopes.map(|mean| (mean.steps as f64 + 1.0, mean.mean)));
            [means.color(index)]
                .into_iter()
                .chain(bound(index, run, u64::MAX, |at| at.step as f64 + 1.0))
        });
        self.race.measures_slopes().then(|| axes.with_all(curves))
    }

    fn paths_after(&self, steps: u64) -> Chart {
        let function = &self.race.function;
        let height = |point: &[f64]| function.value(point.into());
        let place = |at: &[f64]| (at[0], at.get(1).copied().unwrap_or_else(|| height(at)));
        let paths = self.race.runs.iter().enumerate().flat_map(|(index, run)| {
            let points = run.path.iter().map(|at| (at.step, on_paths(at)));
            draw(index, run, points, steps, |from, to| exit(from, to, inner(self.x), inner(self.y)))
        });
        self.ground
            .clone()
            .with_all(function.minima.iter().map(|minimum| Series::star("Minimum", place(minimum))))
            .with_all(paths)
            .with(Series::markers("Start", [place(&function.start)]).black())
    }

    fn values_after(&self, steps: u64) -> Chart {
        let least = self.race.function.least();
        let runs = &self.race.runs;
        let by_gradients = self.race.axis == Axis::Gradients;
        let place = |at: &Iterate| if by_gradients { at.gradients } else { at.step } as f64;
        let (shortest, longest) = extremes(runs.iter().map(|run| place(&run.last())));
        let whole = (0.0, 1.02 * longest.max(1.0));
        let (low, high) = self.values;
        let counted = if by_gradients { "Gradients of single terms" } else { "Step" };
        let axes = Chart::new(counted, if least.is_some() { "Gap f − f*" } else { "Value f" })
            .y_range(low, high);
        // A full gradient may cost a million times what a term's does.
        let is_uneven = by_gradients && longest > 100.0 * shortest;
        let axes = if is_uneven {
            axes.log_x().x_range(1.0, 2.0 * longest)
        } else {
            axes.x_range(whole.0, whole.1)
        };
        let scale = |y: f64| if self.is_logarithmic { y.ln() } else { y };
        let unscale = |y: f64| if self.is_logarithmic { y.exp() } else { y };
        let leaves = |from: Point, to: Point| {
            let [from, to] = [from, to].map(|(x, y)| (x, scale(y)));
            let (foot, top) = inner((scale(low), scale(high)));
            let foot = if self.is_logarithmic { f64::NEG_INFINITY } else { foot };
            exit(from, to, whole, (foot, top)).map(|(x, y)| (x, unscale(y)))
        };
        // A gap of 0 has no logarithm, so the least gaps run along the foot of the chart.
        let floor = if self.is_logarithmic { 1.2 * low } else { f64::NEG_INFINITY };
        let curves = runs.iter().enumerate().flat_map(|(index, run)| {
            let point = |(at, value): (&Iterate, f64)| {
                let across = place(at).max(f64::from(is_uneven));
                (at.step, (across, floor.max(value - least.unwrap_or(0.0))))
            };
            let bound = bound(index, run, steps, place).filter(|_| !self.race.measures_slopes());
            let references = bound.into_iter().chain(exact(run, steps, place));
            draw(index, run, values(run).map(point), steps, leaves).into_iter().chain(references)
        });
        if self.is_logarithmic { axes.log_y() } else { axes }.with_all(curves)
    }
}

/// Contours, or in one dimension the graph.
fn ground(function: &Function, x: Range, y: Range) -> Chart {
    let height = |point: &[f64]| function.value(point.into());
    if function.dimension() == 2 {
        return Chart::new("x", "y").title("Paths").relief(x, y, |x, y| height(&[x, y]));
    }
    let graph = Series::line("", across(x).map(|x| (x, height(&[x])))).black().thin();
    Chart::new("x", "f(x)").title("Paths").x_range(x.0, x.1).y_range(y.0, y.1).with(graph)
}

/// A run's `points` up to `steps`, with a mark at their end. A run with no result stops for good
/// where it first `leaves` the chart.
fn draw(
    index: usize,
    run: &Run,
    points: impl Iterator<Item = (u64, Point)>,
    steps: u64,
    leaves: impl Fn(Point, Point) -> Option<Point>,
) -> [Series; 2] {
    let so_far = points.take_while(|&(step, _)| step <= steps);
    let mut points = Vec::from_iter(so_far.map(|(_, point)| point));
    let exit = (1..points.len()).find_map(|i| Some((i, leaves(points[i - 1], points[i])?)));
    let exit = exit.filter(|_| run.ending != Ending::Finished);
    if let Some((index, point)) = exit {
        points.splice(index.., [point]);
    }
    let head = points[points.len() - 1];
    let is_over = run.has_left() && (exit.is_some() || steps >= run.last().step);
    let mark = if is_over { Series::cross("", head) } else { Series::markers("", [head]) };
    let line = Series::line(run.label(), points);
    let line = match index / Series::COLORS % 3 {
        0 => line,
        1 => line.dashed(),
        _ => line.dotted(),
    };
    [line.color(index), mark.color(index)]
}

/// The mean values where there are any, and otherwise the run's own.
fn values(run: &Run) -> impl Iterator<Item = (&Iterate, f64)> {
    let mean = |index: usize| Some(run.means.get(index)?.mean);
    run.path.iter().enumerate().map(move |(index, at)| (at, mean(index).unwrap_or(at.value)))
}

/// A run's bound up to `steps`, in its colour.
fn bound(index: usize, run: &Run, steps: u64, place: impl Fn(&Iterate) -> f64) -> Option<Series> {
    let promise = run.promise.as_ref()?;
    let label = format!("Bound: {}", promise.theorem.as_ref().ok()?);
    let so_far = run.path.iter().take_while(|at| at.step <= steps).zip(&promise.bounds);
    let points = so_far.filter_map(|(at, bound)| Some((place(at), (*bound)?)));
    Some(Series::line(label, points).dashed().color(index))
}

fn exact(run: &Run, steps: u64, place: impl Fn(&Iterate) -> f64) -> Option<Series> {
    let gaps =
        run.promise.as_ref().map(|promise| &promise.exact_gaps).filter(|gaps| !gaps.is_empty())?;
    let so_far = run.path.iter().take_while(|at| at.step <= steps).zip(gaps);
    Some(
        Series::line("Exact expectation", so_far.map(|(at, &gap)| (place(at), gap)))
            .dotted()
            .black(),
    )
}

fn on_paths(at: &Iterate) -> Point {
    (at.x, at.y.unwrap_or(at.value))
}
