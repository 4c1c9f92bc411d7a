//! Learning a row at a time, for data that is never all in memory.
//!
//! The update is FTRL-Proximal (McMahan and others, 2013), which without a penalty is AdaGrad. A weight
//! is a function of its own sums, so a step touches only its row's columns, and none has to catch up.
//! Each column is measured by its mean size so far, so its unit does not matter.

mod columns;
mod persist;

use ndarray::Array2;
use sgd_core::algebra::soft_threshold;
use sgd_core::{Error, Result, Sampling, StopReason};
use sgd_learn::{Examples, History, Link, Loss, Progress, SparseRow};
use sgd_support::cancel;

use crate::sparse::Penalty;
use crate::vector::{dot, vectorized};
use crate::{Model, Settings};
use columns::{Centres, Size, mean_length};

/// The multiples of the usual learning rate that are tried on the first rows.
const RATES: [f64; 3] = [0.35, 1.0, 3.0];
const LEAST_TRIAL_ROWS: usize = 200;
const MOST_TRIAL_ROWS: usize = 3000;
/// Of a usual gradient.
const CAUTION: f64 = 0.5;

/// A linear model that is still learning.
///
/// ```
/// use ndarray::array;
/// use sgd_linear::{Online, Predict, Settings};
///
/// let (x, y) = (array![[1.0], [2.0], [3.0]], array![3.0, 5.0, 7.0]);
/// let examples = sgd_learn::Examples::new(&x, &y)?;
/// let mut online = Online::new(&Settings::default(), &examples)?;
/// for _ in 0..2000 {
///     online.learn(&examples)?;
/// }
/// assert!((online.model()?.predict(&array![[4.0]])?[[0, 0]] - 9.0).abs() < 0.01);
/// # Ok::<(), sgd_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Online {
    loss: Loss,
    penalty: Penalty,
    intercept: bool,
    /// 1/α, for the learning rate α in the scores' units.
    inverse_rate: f64,
    /// For a column of size 1.
    caution: f64,
    /// The rows so far, and their weight.
    rows: usize,
    seen: f64,
    /// The largest target so far.
    largest: f64,
    centres: Centres,
    /// For the intercept and each column.
    sizes: Vec<Size>,
    /// For each of those, one for each score.
    weights: Vec<Weight>,
    curve: Vec<f64>,
    round: Round,
}

/// Sums since the learning curve's last point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Round {
    rows: usize,
    weight: f64,
    loss: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Weight {
    /// What it was before any of these rows.
    start: f64,
    /// The sum of its gradients, less what the growing curvature would pull it back by.
    z: f64,
    /// The root of the sum of their squares.
    root: f64,
    /// Σ t²·(its change at time t), from which an average that favours later iterates follows.
    lag: f64,
}

/// What turns a [`Weight`] into a number at some time.
#[derive(Clone, Copy)]
struct Pull {
    l1: f64,
    l2: f64,
    /// The column's size over the learning rate.
    stiffness: f64,
    /// Is added to a weight's root, so that its first gradient does not move it by the whole rate.
    caution: f64,
}

impl Pull {
    /// What holds a weight to its earlier values, where its gradients have this `root`.
    #[inline(always)]
    fn curvature(self, root: f64) -> f64 {
        self.stiffness * (root + self.caution)
    }
}

impl Weight {
    /// How far it is from its start, and how far a gradient of 1 would move it.
    #[inline(always)]
    fn change_and_rate(&self, pull: Pull) -> (f64, f64) {
        let z = if pull.l1 > 0.0 { soft_threshold(self.z, pull.l1) } else { self.z };
        let rate = (pull.curvature(self.root) + pull.l2 + f64::MIN_POSITIVE).recip();
        (-z * rate, rate)
    }
}

impl Online {
    /// The `first` rows are not learnt from yet. They show the best constant, the targets' scale, and
    /// which learning rate suits. Some thousands are enough, in a random order.
    pub fn new(settings: &Settings, first: &Examples) -> Result<Self> {
        let mut online = Self::untuned(settings, first)?;
        let trial = &first.split().train[..first.y().rows().min(MOST_TRIAL_ROWS)];
        if settings.step_size.is_none() && trial.len() >= LEAST_TRIAL_ROWS {
            let losses = RATES
                .map(|factor| online.trial_loss(factor, first, trial).unwrap_or(f64::INFINITY));
            let best = (0..RATES.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
            online.inverse_rate /= best.map_or(1.0, |best| RATES[best]);
        }
        Ok(online)
    }

    fn untuned(settings: &Settings, first: &Examples) -> Result<Self> {
        settings.require_all_rows_unneeded("a row at a time")?;
        let loss = first.linear_loss(settings.loss)?;
        let constants = first_scores(first, loss, settings.intercept);
        let targets = || first.split().train.iter().map(|&row| first.y().value(row));
        let residuals = || targets().map(|y| y - constants[0]);
        let loss = loss.with_fixed_delta(residuals(), first.weights());
        let unit = match root_mean_square(residuals()) {
            _ if loss.link() != Link::Identity => 1.0,
            0.0 => constants[0].abs().max(1.0),
            spread => spread,
        };
        let slope = |y: f64| {
            let mut scores = constants.clone();
            loss.differentiate(y, &mut scores);
            dot(&scores, &scores).sqrt()
        };
        let mean_weight = first.total_weight(&first.split().train) / first.y().rows() as f64;
        let centres = if settings.intercept { Centres::of(first.x()) } else { Centres::default() };
        let mut weights = vec![Weight::default(); (1 + first.x().columns()) * constants.len()];
        weights.iter_mut().zip(&constants).for_each(|(weight, &constant)| weight.start = constant);
        Ok(Self {
            loss,
            penalty: Penalty { l1: settings.l1, l2: settings.l2 },
            intercept: settings.intercept,
            inverse_rate: settings
                .step_size
                .map_or_else(|| mean_length(&centres.apply(first.x())), f64::recip)
                / unit,
            caution: CAUTION * mean_weight * root_mean_square(targets().map(slope)),
            rows: 0,
            seen: 0.0,
            largest: targets().reduce(f64::max).filter(|&y| y > 0.0).unwrap_or(1.0),
            centres,
            sizes: vec![Size::default(); 1 + first.x().columns()],
            weights,
            curve: Vec::new(),
            round: Round::default(),
        })
    }

    /// The progressive loss on the later half of some `rows`, at a multiple of its rate.
    fn trial_loss(&self, factor: f64, examples: &Examples, rows: &[usize]) -> Result<f64> {
        let mut trial = Self { inverse_rate: self.inverse_rate / factor, ..self.clone() };
        for half in rows.chunks(rows.len().div_ceil(2)) {
            trial.round = Round::default();
            trial.learn_rows(examples, half)?;
        }
        Ok(trial.round.loss)
    }

    /// Continues from a fitted `model`, as if its rows had been like the `first` ones.
    pub fn after(model: &Model, settings: &Settings, first: &Examples) -> Result<Self> {
        let mut online = Self::untuned(&settings.clone().with_loss(model.loss), first)?;
        Error::require(
            model.l1() == 0.0,
            "the model",
            "a lasso",
            "another to go on from; a lasso can only learn in batches from its start",
        )?;
        let mut starts = model.by_column().into_owned();
        Error::require_size("coefficients", online.weights.len(), starts.len())?;
        online.centres.shift(&mut starts, online.scores(), 1.0);
        online
            .weights
            .iter_mut()
            .zip(starts.iter())
            .for_each(|(weight, &start)| weight.start = start);
        let mut trial = Self { inverse_rate: 1e100, ..online.clone() };
        trial.learn(first)?;
        let times = (model.history.rows as f64 / trial.round.rows as f64).sqrt();
        online
            .weights
            .iter_mut()
            .zip(&trial.weights)
            .for_each(|(weight, tried)| weight.root = times * tried.root);
        Ok(Self { rows: model.history.rows, sizes: trial.sizes, ..online })
    }

    fn scores(&self) -> usize {
        self.weights.len() / self.sizes.len()
    }

    /// Takes a step on each row in turn. It returns what it predicted for each just before, which
    /// is what progressive validation scores.
    pub fn learn(&mut self, examples: &Examples) -> Result<Array2<f64>> {
        self.learn_rows(examples, &examples.split().train)
    }

    /// Takes a step on each row, in a random order.
    pub fn learn_shuffled(&mut self, examples: &Examples, seed: u64) -> Result<()> {
        let order = Sampling::epoch_order(seed, self.curve.len() as u64, examples.y().rows());
        self.learn_rows(examples, &order).map(drop)
    }

    fn learn_rows(&mut self, examples: &Examples, rows: &[usize]) -> Result<Array2<f64>> {
        Error::require_size("features", self.sizes.len() - 1, examples.x().columns())?;
        examples.x().require_finite()?;
        let x = self.centres.apply(examples.x());
        let (width, outputs) = (self.scores(), self.loss.outputs(self.scores()));
        Error::require_size("classes", outputs, examples.y().outputs())?;
        let mut predicted = vec![0.0; rows.len() * outputs];
        let mut changes = Vec::new();
        let mut scores = vec![0.0; width];
        let mut total = 0.0;
        cancel::check();
        vectorized!(for (&row, prediction) in rows.iter().zip(predicted.chunks_mut(outputs)) {
            total += match width {
                // A known length takes the loops over the scores away.
                1 => self.step(examples, row, x.row(row), &mut changes, &mut [0.0], prediction),
                _ => self.step(examples, row, x.row(row), &mut changes, &mut scores, prediction),
            };
        });
        if !total.is_finite() {
            return Err(Error::Diverged {
                unit: "row",
                at: self.rows as u64,
                step_size: self.inverse_rate.recip(),
            });
        }
        self.round.rows += rows.len();
        self.round.weight += examples.total_weight(rows);
        self.round.loss += total;
        Ok(Array2::from_shape_vec((rows.len(), outputs), predicted).expect("sized above"))
    }

    /// Adds a point to the learning curve: the mean loss since the last. The rows since then count
    /// among the model's if they `were_new`.
    pub fn end_round(&mut self, were_new: bool) {
        let Round { rows, weight, loss } = std::mem::take(&mut self.round);
        self.rows += if were_new { rows } else { 0 };
        self.curve.push(loss / weight);
    }

    /// Predicts one row and learns from it, and returns its loss.
    #[inline(always)]
    fn step(
        &mut self,
        examples: &Examples,
        row: usize,
        x: SparseRow,
        changes: &mut Vec<f64>,
        scores: &mut [f64],
        prediction: &mut [f64],
    ) -> f64 {
        let width = scores.len();
        changes.resize(changes.len().max((1 + x.values.len()) * width), 0.0);
        let (of_intercept, of_columns) = changes.split_at_mut(width);
        let one = f64::from(self.intercept);
        scores.fill(examples.offset(row));
        let mut reach = self.read(0, one, of_intercept, scores);
        for ((column, value), changes) in x.iter().zip(of_columns.chunks_exact_mut(width)) {
            reach += self.read(1 + column, value, changes, scores);
        }

        let (y, weight) = (examples.y().value(row), examples.weight(row));
        if self.loss.link() == Link::Log {
            // An early weight's noise would be blown up by the exponential.
            scores[0] = scores[0].min(libm::log(self.largest) + 1.0);
            self.largest = self.largest.max(y);
        }
        let loss = self.loss.predict_and_differentiate(y, scores, prediction);
        // An outlying row's step stops where its own loss is least, and does not spoil the other rows'.
        let overshoot = weight * reach / width as f64 * self.curvature(y, prediction[0], scores[0]);
        let share = weight / overshoot.max(1.0);
        scores.iter_mut().for_each(|gradient| *gradient *= share);
        self.update(0, one, of_intercept, scores);
        for ((column, value), changes) in x.iter().zip(of_columns.chunks_exact(width)) {
            self.update(1 + column, value, changes, scores);
        }
        self.seen += weight;
        weight * loss
    }

    /// The most that a row's `gradient` may change for each unit of its score, on the way to its target `y`.
    #[inline(always)]
    fn curvature(&self, y: f64, predicted: f64, gradient: f64) -> f64 {
        match self.loss.largest_hessian() {
            Some(bound) if bound.is_finite() => bound,
            Some(_) => self
                .loss
                .hessian(y, &[predicted], 0, 0)
                .max(self.loss.size_at(y) * f64::from(y > 0.0)),
            None => gradient.abs() / (y - predicted).abs().max(f64::MIN_POSITIVE),
        }
    }

    #[inline(always)]
    fn pull(&self, term: usize) -> Pull {
        let seen = if term > 0 { self.seen } else { 0.0 };
        let size = self.sizes[term].mean;
        Pull {
            l1: seen * self.penalty.l1,
            l2: seen * self.penalty.l2,
            stiffness: size * self.inverse_rate,
            caution: size * self.caution,
        }
    }

    /// Adds a term to the `scores`, and keeps how far its weights are from their starts. It returns
    /// how far a gradient of 1 in each score would move them all, through this term.
    #[inline(always)]
    fn read(&mut self, term: usize, value: f64, changes: &mut [f64], scores: &mut [f64]) -> f64 {
        if self.sizes[term].is_outgrown_by(value) {
            self.outgrow(term, value.abs());
        }
        let pull = self.pull(term);
        let weights = &self.weights[term * scores.len()..][..scores.len()];
        let mut rates = 0.0;
        for ((weight, change), score) in weights.iter().zip(changes).zip(scores) {
            let rate;
            (*change, rate) = weight.change_and_rate(pull);
            *score += (weight.start + *change) * value;
            rates += rate;
        }
        if value == 0.0 { 0.0 } else { rates * value * value }
    }

    /// A column's first values were smaller than this `size`, so its steps were too long, and shrink.
    #[cold]
    fn outgrow(&mut self, term: usize, size: f64) {
        let (shrinkage, scores) = (self.sizes[term].mean / size, self.scores());
        self.sizes[term].mean = size;
        self.weights[term * scores..][..scores]
            .iter_mut()
            .for_each(|weight| weight.lag *= shrinkage);
    }

    #[inline(always)]
    fn update(&mut self, term: usize, value: f64, changes: &[f64], gradients: &[f64]) {
        let before = self.pull(term);
        self.sizes[term] = self.sizes[term].with(value);
        let (after, time) = (self.pull(term), self.seen * self.seen);
        let weights = &mut self.weights[term * gradients.len()..][..gradients.len()];
        for ((weight, change), gradient) in weights.iter_mut().zip(changes).zip(gradients) {
            let g = gradient * value;
            let root = (weight.root * weight.root + g * g).sqrt();
            weight.z += g - (after.curvature(root) - before.curvature(weight.root)) * change;
            weight.root = root;
            weight.lag -= time * g / (after.curvature(root) + f64::MIN_POSITIVE);
        }
    }

    /// The model so far. Without a penalty it is an average of the iterates, which has less noise.
    pub fn model(&self) -> Result<Model> {
        let is_averaged = self.penalty == Penalty { l1: 0.0, l2: 0.0 } && self.seen > 0.0;
        let value = |(place, weight): (usize, &Weight)| {
            let lag = if is_averaged { weight.lag / (self.seen * self.seen) } else { 0.0 };
            weight.start + weight.change_and_rate(self.pull(place / self.scores())).0 - lag
        };
        let mut theta = Vec::from_iter(self.weights.iter().enumerate().map(value));
        self.centres.shift(&mut theta, self.scores(), -1.0);
        let mut history = History::new(self.rows);
        let rounds = self.curve.len();
        history.curve = (1..)
            .zip(&self.curve)
            .map(|(round, &loss)| Progress::new(round, rounds, loss, None))
            .collect();
        history.stop = StopReason::Budget;
        let terms = crate::design::plain_terms(self.sizes.len() - 1, self.intercept);
        Model::of_columns(terms, theta, self.loss, self.penalty, history)
    }
}

/// The best constant. A few rows must not rule a class out, so their shares are smoothed.
fn first_scores(first: &Examples, loss: Loss, intercept: bool) -> Vec<f64> {
    let share = |share: f64| libm::log(share * first.y().rows() as f64 + 1.0);
    match loss {
        _ if !intercept => vec![0.0; loss.scores(first.y().outputs())],
        Loss::Logistic => vec![share(first.mean_targets()[1]) - share(first.mean_targets()[0])],
        Loss::Multinomial => first.mean_targets().into_iter().map(share).collect(),
        _ => first.best_scores(loss),
    }
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}
