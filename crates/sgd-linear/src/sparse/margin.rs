//! The classifier for text: each class against the rest by squared hinge loss, solved by stochastic
//! dual coordinate ascent (Shalev-Shwartz and Zhang, 2013). A column that tells the classes apart is
//! penalised less (Wang and Manning, 2012). Held-out rows choose the cost, and calibrate the scores.

use rayon::prelude::*;
use sgd_core::{Error, Name, Result, Sampling, StopReason};
use sgd_learn::{Examples, History, SparseRow};
use sgd_support::cancel;

use super::temperature::Calibration;
use super::{Fitted, Penalty, Task};
use crate::vector::vectorized;

// These were chosen by cross-validation on the training rows of seven public sets of texts.
const COSTS: [f32; 2] = [0.35, 1.4];
/// So many columns may be far larger than the rest, and are scaled down so as not to drown them.
const LOUD_COLUMNS: usize = 20;
const EPOCHS: u64 = 4;
const INTERCEPT_FREEDOM: f32 = 0.1;
const LEAST_FREEDOM: f32 = 0.2;
/// The occurrences that are added to each column's.
const SMOOTHING: f32 = 0.6;

const FOLDS: usize = 5;
/// So many held-out rows are enough to choose a cost and a temperature.
const ENOUGH_ROWS: usize = 800;

/// One class against the rest, at one cost C. Several share each pass over the rows.
#[derive(Clone, Copy)]
struct Machine {
    class: usize,
    cost: f32,
}

pub(super) fn fit(task: &Task) -> Result<Fitted> {
    let Task { examples, settings, loss, .. } = *task;
    let name = Name::option("the loss", "loss");
    Error::require(
        loss.is_for_classes(),
        name,
        loss.name(),
        "one for classes, to fit by a margin",
    )?;
    let count = examples.y().outputs();
    let classes = count - loss.scores(count)..count;
    let machines = |cost| classes.clone().map(move |class| Machine { class, cost });
    let rivals = Vec::from_iter(COSTS.into_iter().flat_map(machines));

    let mut folds = examples.up_to_folds(FOLDS, settings.seed);
    let needed = (FOLDS * ENOUGH_ROWS).div_ceil(examples.split().train.len());
    folds.drain(..folds.len().saturating_sub(needed));
    let scores: Vec<_> =
        folds.par_iter().map(|fold| held_out_scores(task, fold, &rivals)).collect();
    let scores = scores.concat();
    let rows =
        Vec::from_iter(folds.iter().flat_map(|fold| fold.split().validation.iter().copied()));
    let calibrated = |rival: usize| {
        let own = scores
            .chunks(rivals.len())
            .flat_map(|row| &row[rival * classes.len()..][..classes.len()]);
        (Calibration::fit(examples, loss, &rows, &Vec::from_iter(own.copied())), COSTS[rival])
    };
    let best = (0..COSTS.len()).map(calibrated).min_by(|a, b| a.0.loss.total_cmp(&b.0.loss));
    let (calibration, cost) = best.expect("there are costs");

    let mut coefficients = train(task, examples, &Vec::from_iter(machines(cost)));
    calibration.apply(&mut coefficients);
    let mut history = History::new(examples.split().train.len());
    history.stop = StopReason::Budget;
    Ok(Fitted { coefficients, loss, penalty: Penalty { l1: 0.0, l2: 0.0 }, history, path: None })
}

fn held_out_scores(task: &Task, fold: &Examples, machines: &[Machine]) -> Vec<f64> {
    let theta = train(task, fold, machines);
    let (constants, slopes) = theta.split_at(machines.len());
    let rows = &fold.split().validation;
    let mut scores = constants.repeat(rows.len());
    vectorized!(for (&row, scores) in rows.iter().zip(scores.chunks_mut(machines.len())) {
        task.x.row(row).add_scores(slopes, scores);
    });
    scores
}

/// A number for each machine, for the intercept and then for each column.
fn train(task: &Task, examples: &Examples, machines: &[Machine]) -> Vec<f64> {
    match machines.len() {
        ..=2 => in_lanes::<2>(task, examples, machines),
        3..=8 => in_lanes::<8>(task, examples, machines),
        _ => in_lanes::<16>(task, examples, machines),
    }
}

fn in_lanes<const N: usize>(task: &Task, examples: &Examples, machines: &[Machine]) -> Vec<f64> {
    let counts = Counts::new(task, examples);
    let solve = |machines: &[Machine]| {
        let lanes = std::array::from_fn(|lane| machines[lane.min(machines.len() - 1)]);
        vectorized!(ascend::<N>(task, examples, &counts.freedoms(lanes), lanes))
    };
    let blocks: Vec<_> = machines.par_chunks(N).map(solve).collect();
    let mut theta = Vec::with_capacity((1 + task.x.width()) * machines.len());
    for term in 0..=task.x.width() {
        let weights = blocks.iter().flat_map(|block| block[term]).take(machines.len());
        theta.extend(weights.map(f64::from));
    }
    theta
}

/// Minimises Σⱼ θⱼ²/(2·freedomⱼ) + C·Σᵢ wᵢ·max(0, 1 − yᵢθᵀxᵢ)², where each row has a dual variable α.
#[inline(always)]
fn ascend<const N: usize>(
    task: &Task,
    examples: &Examples,
    freedoms: &[[f32; N]],
    machines: [Machine; N],
) -> Vec<[f32; N]> {
    let rows = &examples.split().train;
    let mut theta = vec![[0.0_f32; N]; 1 + task.x.width()];
    let (constant, slopes) = theta.split_first_mut().expect("there is an intercept");
    let constant_freedom = if task.settings.intercept { INTERCEPT_FREEDOM } else { 0.0 };
    let mut alphas = vec![[0.0_f32; N]; rows.len()];
    let mut lengths = vec![[constant_freedom; N]; rows.len()];
    for epoch in 0..EPOCHS {
        cancel::check();
        for place in Sampling::epoch_order(task.settings.seed, epoch, rows.len()) {
            let (x, label) = (task.x.row(rows[place]), examples.y().value(rows[place]) as usize);
            if epoch == 0 {
                lengths[place] = sum(lengths[place], x, freedoms, |x| x * x);
            }
            let scores = sum(*constant, x, slopes, |x| x);
            let weight = examples.weight(rows[place]) as f32;
            let changes: [f32; N] = std::array::from_fn(|lane| {
                let y = if machines[lane].class == label { 1.0 } else { -1.0 };
                let slack = 0.5 / (machines[lane].cost * weight);
                let alpha = &mut alphas[place][lane];
                let change = ((1.0 - y * scores[lane] - slack * *alpha)
                    / (lengths[place][lane] + slack))
                    .max(-*alpha);
                *alpha += change;
                y * change
            });
            if changes == [0.0; N] {
                continue;
            }
            (0..N).for_each(|lane| constant[lane] += constant_freedom * changes[lane]);
            for (column, value) in x.iter() {
                let (slopes, freedoms) = (&mut slopes[column], freedoms[column]);
                (0..N)
                    .for_each(|lane| slopes[lane] += value as f32 * changes[lane] * freedoms[lane]);
            }
        }
    }
    theta
}

/// `start`, and the vector of each of a row's columns times a `factor` of its value.
#[inline(always)]
fn sum<const N: usize>(
    start: [f32; N],
    x: SparseRow,
    vectors: &[[f32; N]],
    factor: impl Fn(f32) -> f32,
) -> [f32; N] {
    let add = |sum: &mut [f32; N], column: u32, value: f64| {
        let vector = vectors[column as usize];
        (0..N).for_each(|lane| sum[lane] += factor(value as f32) * vector[lane]);
    };
    // With one sum, each addition would wait for the last.
    let mut sums = [start, [0.0; N], [0.0; N], [0.0; N]];
    let ((columns, other_columns), (values, other_values)) =
        (x.columns.as_chunks::<4>(), x.values.as_chunks::<4>());
    for (columns, values) in columns.iter().zip(values) {
        (0..4).for_each(|part| add(&mut sums[part], columns[part], values[part]));
    }
    other_columns
        .iter()
        .zip(other_values)
        .for_each(|(&column, &value)| add(&mut sums[0], column, value));
    std::array::from_fn(|lane| sums.iter().map(|sum| sum[lane]).sum())
}

/// What naive Bayes would learn: how much of each column each class's rows have.
struct Counts {
    classes: usize,
    /// For each column, and then each class.
    counts: Vec<f32>,
    by_class: Vec<f32>,
    by_column: Vec<f32>,
    /// Each column's mean square, and the most that one may count for.
    squares: Vec<f32>,
    loudest: f32,
}

impl Counts {
    fn new(task: &Task, examples: &Examples) -> Self {
        let (classes, width) = (examples.y().outputs(), task.x.width());
        let mut counts = vec![0.0; width * classes];
        let mut by_class = vec![0.0; classes];
        let mut squares = vec![0.0; width];
        let rows = examples.split().train.len() as f64;
        for &row in &examples.split().train {
            let (class, weight) = (examples.y().value(row) as usize, examples.weight(row));
            for (column, x) in task.x.row(row).iter() {
                counts[column * classes + class] += weight as f32;
                squares[column] += (x * x / rows) as f32;
            }
            by_class[class] += weight * task.x.row(row).columns.len() as f64;
        }
        let loudest = match squares.len() > LOUD_COLUMNS {
            true => {
                4.0 * *squares
                    .clone()
                    .select_nth_unstable_by(LOUD_COLUMNS, |a: &f32, b| b.total_cmp(a))
                    .1
            }
            false => f32::MAX,
        };
        let loudest = if loudest > 0.0 { loudest } else { f32::MAX };
        let by_column = counts.chunks(classes).map(|counts| counts.iter().sum()).collect();
        Self {
            classes,
            counts,
            by_class: by_class.into_iter().map(|count| count as f32).collect(),
            by_column,
            squares,
            loudest,
        }
    }

    /// For each column, the size of the log ratio of its rates in each machine's class and in the rest.
    fn freedoms<const N: usize>(&self, machines: [Machine; N]) -> Vec<[f32; N]> {
        let total: f32 = self.by_class.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        // Each side is smoothed in proportion to its size.
        let rate = |count: f32, size: f32| count / size.max(f32::MIN_POSITIVE) + SMOOTHING / total;
        let freedom = |column: usize, class: usize| {
            let (own, count) = (self.by_class[class], self.counts[column * self.classes + class]);
            let ratio =
                rate(count, own) / rate((self.by_column[column] - count).max(0.0), total - own);
            (libm::logf(ratio).abs() + LEAST_FREEDOM)
                * (self.loudest / self.squares[column]).min(1.0)
        };
        let mut freedoms = Vec::from_iter(
            (0..self.squares.len())
                .map(|column| machines.map(|machine| freedom(column, machine.class))),
        );
        // With rows of a mean length of 1, a cost means the same on any data.
        let mut sums = [0.0; N];
        for (square, own) in self.squares.iter().zip(&freedoms) {
            (0..N).for_each(|lane| sums[lane] += square * own[lane]);
        }
        let scales = sums.map(|sum| if sum > 0.0 { 1.0 / sum } else { 0.0 });
        freedoms.iter_mut().for_each(|own| (0..N).for_each(|lane| own[lane] *= scales[lane]));
        freedoms
    }
}
