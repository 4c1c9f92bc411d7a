//! A race as two charts: the paths, and the value against the step.

use sgd_core::FiniteSum;
use sgd_plot::{Chart, Figure, Series, animation};

use super::{Ending, Function, Iterate, Race, Run};

const FRAMES: usize = 30;
/// The width of the paths' panel over its height, so that a circle is drawn round.
const ASPECT: f64 = 1.42;
/// A logarithmic axis shows at most so many powers of ten.
const DECADES: i32 = 16;

type Range = (f64, f64);
type Point = (f64, f64);

/// The axes of a race, which stay the same for all the frames of its animation.
pub struct Picture<'a> {
    race: &'a Race,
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
        let (x, y) = frame_paths(race);
        let least = race.function.least();
        let shown = race.runs.iter().flat_map(|run| {
            let steps =
                if run.has_left() && run.ending != Ending::Undefined { 1 } else { run.path.len() };
            values(run).take(steps).map(|(_, value)| value - least.unwrap_or(0.0))
        });
        let shown = Vec::from_iter(shown);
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
        Self { race, ground: ground(&race.function, x, y), x, y, values, is_logarithmic, steps }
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
        let function = &self.race.function;
        let title = match function.noise {
            Some(noise) if noise > 0.0 => format!("{}, with noise {noise}", function.title),
            _ => function.title.clone(),
        };
        let values = self.values_after(steps).title(&match self.race.averaged {
            Some(runs) => format!("Mean of {runs} runs"),
            None => "Values".into(),
        });
        Figure::charts(&title, vec![self.paths_after(steps), values])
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
        let whole = (0.0, 1.02 * self.steps as f64);
        let (low, high) = self.values;
        let axes = Chart::new("Step", if least.is_some() { "Gap f − f*" } else { "Value f" })
            .x_range(whole.0, whole.1)
            .y_range(low, high);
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
        let curves = self.race.runs.iter().enumerate().flat_map(|(index, run)| {
            let point = |(step, value): (u64, f64)| {
                (step, (step as f64, floor.max(value - least.unwrap_or(0.0))))
            };
            draw(index, run, values(run).map(point), steps, leaves)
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
    let line = Series::line(label(run), points);
    let line = match index / Series::COLORS % 3 {
        0 => line,
        1 => line.dashed(),
        _ => line.dotted(),
    };
    [line.color(index), mark.color(index)]
}

fn label(run: &Run) -> String {
    let mut label = run.descent.rule.to_string();
    if run.descent.rule.step_size().is_none() {
        label += &format!(" {:?}", run.step_size());
    }
    if run.descent.schedule.name() != "fixed" {
        label += &format!(" {}", run.descent.schedule.name());
    }
    if run.ending != Ending::Finished {
        label += &format!(": {}", run.ending);
    }
    label
}

/// The mean values where there are any, and otherwise the run's own.
fn values(run: &Run) -> impl Iterator<Item = (u64, f64)> {
    let value = |(index, at): (usize, &Iterate)| {
        (at.step, run.means.get(index).map_or(at.value, |estimate| estimate.mean))
    };
    run.path.iter().enumerate().map(value)
}

fn on_paths(at: &Iterate) -> Point {
    (at.x, at.y.unwrap_or(at.value))
}

fn frame_paths(race: &Race) -> (Range, Range) {
    let function = &race.function;
    let marks = function.minima.iter().chain([&function.start]);
    let mut points = Vec::from_iter(marks.map(|at| (at[0], at.get(1).copied().unwrap_or(0.0))));
    for run in &race.runs {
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

/// Up to three, if they stay near.
fn first_steps(run: &Run) -> &[Iterate] {
    let reach = 4.0 * run.path[0].size().max(1.0);
    &run.path[..run.path.iter().take(4).take_while(|at| at.size() <= reach).count()]
}

/// Where the segment from a point inside these ranges to one outside comes to their edge.
fn exit(from: Point, to: Point, x: Range, y: Range) -> Option<Point> {
    let share = |from: f64, to: f64, (low, high): Range| match to.max(low).min(high) {
        edge if edge == to => 1.0,
        edge => ((edge - from) / (to - from)).max(0.0),
    };
    let share = share(from.0, to.0, x).min(share(from.1, to.1, y));
    (share < 1.0).then_some((from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)))
}

/// A mark on the very edge of a range would be cut in half.
fn inner(range: Range) -> Range {
    widened(range, -0.035)
}

fn across((low, high): Range) -> impl Iterator<Item = f64> {
    (0..=300).map(move |i| low + (high - low) * f64::from(i) / 300.0)
}

fn extremes(values: impl Iterator<Item = f64>) -> Range {
    values.fold((f64::NAN, f64::NAN), |(low, high), value| (low.min(value), high.max(value)))
}

fn widened((low, high): Range, share: f64) -> Range {
    let margin = share * if high > low { high - low } else { low.abs().max(1.0) };
    (low - margin, high + margin)
}
