use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::{Array2, Axis};
use sgd_core::{Error, Name, Result, Seed};

use crate::split::Splitter;
use crate::{Dependence, Features, Link, Loss, Split, Targets};

/// Weights outside these bounds, times squares of the targets, could overflow or vanish.
const WEIGHTS: std::ops::RangeInclusive<f64> = 1e-20..=1e20;

/// What every family is fitted from: features, targets, any weights and offsets, and the rows that
/// are held out.
///
/// ```
/// use ndarray::array;
///
/// let x = array![[1.0], [2.0], [3.0], [4.0]];
/// let y = array![2.0, 4.0, 6.0, 8.0];
/// let examples = sgd_learn::Examples::new(&x, &y)?.holding_out(&[3])?;
/// assert_eq!(examples.split().train, [0, 1, 2]);
/// # Ok::<(), sgd_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Examples<'a> {
    x: Features<'a>,
    y: Targets<'a>,
    weights: Option<&'a [f64]>,
    offsets: Option<&'a [f64]>,
    dependence: Dependence<'a>,
    split: Arc<Split>,
}

impl<'a> Examples<'a> {
    /// Every row is for training. Fails unless `y` can be learnt from `x`.
    pub fn new(x: impl Into<Features<'a>>, y: impl Into<Targets<'a>>) -> Result<Self> {
        let (x, y) = (x.into(), y.into());
        y.require_fit_for(&x)?;
        Self::part(x, y)
    }

    /// The same for a part of the data, which may have only one class.
    pub fn part(x: Features<'a>, y: Targets<'a>) -> Result<Self> {
        y.require_part_for(&x)?;
        let split = Arc::new(Split { train: (0..y.rows()).collect(), validation: Vec::new() });
        Ok(Self { x, y, weights: None, offsets: None, dependence: Dependence::None, split })
    }

    /// Gives each row a weight: 2 is the row twice. Leave out the rows that would have none.
    pub fn with_weights(self, weights: &'a [f64]) -> Result<Self> {
        self.require_each("a weight", weights, |w| WEIGHTS.contains(&w), "from 1e-20 to 1e20")?;
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Adds a known number to each row's score, for a loss whose link is the logarithm: that of its exposure.
    pub fn with_offsets(self, offsets: &'a [f64]) -> Result<Self> {
        Error::require_size("offsets, one for each row", self.y.rows(), offsets.len())?;
        Loss::require_offsets(offsets)?;
        Ok(Self { offsets: Some(offsets), ..self })
    }

    /// Makes every later split respect the rows' groups or times.
    pub fn with_dependence(self, dependence: Dependence<'a>) -> Result<Self> {
        for keys in dependence.groups().into_iter().chain(dependence.times()) {
            self.require_each("a group or time", keys, f64::is_finite, "a number")?;
        }
        Ok(Self { dependence, ..self })
    }

    fn require_each(
        &self,
        name: &'static str,
        values: &[f64],
        is_valid: impl Fn(f64) -> bool,
        expected: &str,
    ) -> Result<()> {
        Error::require_size("values, one for each row", self.y.rows(), values.len())?;
        let Some(row) = values.iter().position(|&value| !is_valid(value)) else { return Ok(()) };
        Err(Error::setting(name, format_args!("{:?} in row {}", values[row], row + 1), expected))
    }

    /// Holds out about this `share` of the rows, as their [`Dependence`] allows.
    pub fn holding_out_share(self, share: f64, seed: u64) -> Result<Self> {
        if share == 0.0 && self.split.validation.is_empty() {
            return Ok(self);
        }
        let rows = Vec::from_iter(0..self.y.rows());
        Ok(self.with_split(self.splitter(&rows, seed).share(share)?))
    }

    /// Holds out these rows, and no others.
    pub fn holding_out(self, rows: &[usize]) -> Result<Self> {
        let mut held_out = vec![false; self.y.rows()];
        for &row in rows {
            let expected = format_args!("below {}", self.y.rows());
            Error::require(row < held_out.len(), "a held-out row", row, expected)?;
            held_out[row] = true;
        }
        let split = Split::of(&Vec::from_iter(0..held_out.len()), |row| held_out[row]);
        if split.train.is_empty() {
            return Err(Error::NoRows);
        }
        Ok(self.with_split(split))
    }

    /// The folds of cross-validation. They share out the training rows, and leave the others alone.
    pub fn folds(&self, count: usize, seed: u64) -> Result<Vec<Self>> {
        let splits = self.splitter(&self.split.train, seed).folds(count)?;
        Ok(splits.into_iter().map(|split| self.with_split(split)).collect())
    }

    /// As many [`Examples::folds`] as the rows, groups or times allow, up to `most`; perhaps none.
    pub fn up_to_folds(&self, most: usize, seed: u64) -> Vec<Self> {
        (2..=most).rev().find_map(|count| self.folds(count, seed).ok()).unwrap_or_default()
    }

    /// The training rows in groups of exact copies, unless there are over `most` such groups.
    pub fn copies(&self, most: usize) -> Option<Vec<Vec<usize>>> {
        let mut groups = BTreeMap::<u64, Vec<usize>>::new();
        for &row in &self.split.train {
            groups.entry(self.key(row)).or_default().push(row);
            if groups.len() > most {
                return None;
            }
        }
        Some(groups.into_values().collect())
    }

    /// A hash of a row's target and non-zeros, in any order.
    fn key(&self, row: usize) -> u64 {
        let hash =
            |(column, value): (usize, f64)| Seed::new(value.to_bits()).nth(column as u64).value();
        let entries = match self.x {
            Features::Sparse(x) => Vec::from_iter(x.row(row).iter()),
            x => (0..x.columns())
                .map(|column| (column, x.value(row, column)))
                .filter(|entry| entry.1 != 0.0)
                .collect(),
        };
        entries
            .into_iter()
            .map(hash)
            .fold(Seed::new(self.y.value(row).to_bits()).named("target").value(), u64::wrapping_add)
    }

    /// A fold for each of these groups of training rows.
    pub fn leaving_out(&self, groups: &[Vec<usize>]) -> Vec<Self> {
        let fold = |group: &Vec<usize>| {
            self.with_split(Split::of(&self.split.train, |row| group.binary_search(&row).is_ok()))
        };
        groups.iter().map(fold).collect()
    }

    fn splitter<'b>(&'b self, rows: &'b [usize], seed: u64) -> Splitter<'b> {
        Splitter { rows, targets: self.y, dependence: self.dependence, seed }
    }

    fn with_split(&self, split: Split) -> Self {
        Self { split: Arc::new(split), ..*self }
    }

    /// The same examples, described by other features.
    pub fn with_features<'b>(&self, x: Features<'b>) -> Result<Examples<'b>>
    where
        'a: 'b,
    {
        Error::require_size("rows of features", self.y.rows(), x.rows())?;
        Ok(Examples { x, ..self.clone() })
    }

    /// Every row's features.
    pub fn x(&self) -> Features<'a> {
        self.x
    }

    /// Every row's targets.
    pub fn y(&self) -> Targets<'a> {
        self.y
    }

    /// Every row's weight, if they were given.
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.weights
    }

    /// A row's weight, which by default is 1.
    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The weights of some rows, if any were given.
    pub fn weights_of(&self, rows: &[usize]) -> Option<Vec<f64>> {
        self.weights.map(|weights| rows.iter().map(|&row| weights[row]).collect())
    }

    /// The sum of some rows' weights.
    pub fn total_weight(&self, rows: &[usize]) -> f64 {
        self.weights.map_or(rows.len() as f64, |all| rows.iter().map(|&row| all[row]).sum())
    }

    /// A row's offset, which by default is 0.
    #[inline(always)]
    pub fn offset(&self, row: usize) -> f64 {
        self.offsets.map_or(0.0, |offsets| offsets[row])
    }

    /// How the rows depend on one another.
    pub fn dependence(&self) -> Dependence<'a> {
        self.dependence
    }

    /// The rows to fit to, and those held out.
    pub fn split(&self) -> &Split {
        &self.split
    }

    /// [`Examples::linear_loss`], for the families that have no binomial loss.
    pub fn loss(&self, chosen: Option<Loss>) -> Result<Loss> {
        let expected = "another, such as squared: only linear models fit proportions by their odds";
        Error::require(
            chosen != Some(Loss::Binomial),
            Name::option("the loss", "loss"),
            "binomial",
            expected,
        )?;
        self.linear_loss(chosen)
    }

    /// [`Loss::for_targets`], which also fails if the loss has no use for the offsets.
    pub fn linear_loss(&self, chosen: Option<Loss>) -> Result<Loss> {
        let loss = Loss::for_targets(chosen, &self.y)?;
        let suits = self.offsets.is_none() || loss.link() == Link::Log;
        Error::require(
            suits,
            Name::option("the loss", "loss"),
            loss.name(),
            "poisson, gamma or tweedie where rows have offsets",
        )?;
        Ok(loss)
    }

    /// The training rows' mean of each target, or each class's share of them. With offsets it is
    /// the mean for an offset of 0.
    pub fn mean_targets(&self) -> Vec<f64> {
        let rows = &self.split.train;
        let total = |value: &dyn Fn(usize) -> f64| {
            rows.iter().map(|&row| self.weight(row) * value(row)).sum::<f64>()
        };
        let exposure = match self.offsets {
            Some(offsets) => total(&|row| libm::exp(offsets[row])),
            None => self.total_weight(rows),
        };
        let mean = |output| total(&|row| self.y.wanted(row, output)) / exposure;
        (0..self.y.outputs()).map(mean).collect()
    }

    /// The constant scores of least `loss` for the training rows.
    pub fn best_scores(&self, loss: Loss) -> Vec<f64> {
        let rows = &self.split.train;
        if let Some(power) = loss.power() {
            let weight =
                |row: usize, power: f64| self.weight(row) * libm::exp(power * self.offset(row));
            let total: f64 =
                rows.iter().map(|&row| weight(row, 1.0 - power) * self.y.value(row)).sum();
            let exposure: f64 = rows.iter().map(|&row| weight(row, 2.0 - power)).sum();
            return vec![libm::log((total / exposure).max(1e-30))];
        }
        if loss.link() == Link::Logit {
            let mean = self.mean_targets()[0];
            return vec![libm::log(mean / (1.0 - mean))];
        }
        if !loss.is_for_classes() {
            let mut values = Vec::from_iter(rows.iter().map(|&row| self.y.value(row)));
            return vec![loss.best_constant(&mut values, self.weights_of(rows).as_deref())];
        }
        let mut counts = vec![0.0_f64; self.y.outputs()];
        rows.iter().for_each(|&row| counts[self.y.value(row) as usize] += self.weight(row));
        // A class without rows would have a score of −∞.
        let least = 1e-3 * self.total_weight(rows) / rows.len() as f64;
        let log = |&count: &f64| libm::log(if count > 0.0 { count } else { least });
        let logs = Vec::from_iter(counts.iter().map(log));
        if loss == Loss::Logistic { vec![logs[1] - logs[0]] } else { logs }
    }

    /// Shows `job` the training rows alone. They are copied only if some rows are not for training.
    pub fn with_training_rows<T>(&self, job: impl FnOnce(&Examples) -> T) -> T {
        let train = &self.split.train;
        if train.len() == self.y.rows() {
            return job(self);
        }
        let shape = (train.len(), self.x.columns());
        let (sparse, dense);
        let x = if let Features::Sparse(x) = self.x {
            sparse = x.select(train);
            Features::from(&sparse)
        } else {
            dense = Array2::from_shape_fn(shape, |(i, j)| self.x.value(train[i], j));
            Features::from(&dense)
        };
        let chosen = |all: &[f64]| Vec::from_iter(train.iter().map(|&row| all[row]));
        let weights = self.weights.map(chosen);
        let offsets = self.offsets.map(chosen);
        let groups = self.dependence.groups().map(chosen);
        let run = |y: Targets| {
            job(&Examples {
                x,
                y,
                weights: weights.as_deref(),
                offsets: offsets.as_deref(),
                dependence: groups.as_deref().map_or(Dependence::None, Dependence::Groups),
                split: Arc::new(Split { train: (0..train.len()).collect(), validation: vec![] }),
            })
        };
        match self.y {
            Targets::Values(values) => run((&values.select(Axis(0), train)).into()),
            Targets::Classes { labels, count } => {
                run(Targets::Classes { labels: labels.select(Axis(0), train).view(), count })
            }
        }
    }
}
