use std::sync::Arc;

use ndarray::{Array2, Axis};

use crate::{Error, Features, Result, Split, Targets};

/// What every family is fitted from: features, targets, and the rows that are held out.
///
/// ```
/// use ndarray::array;
///
/// let x = array![[1.0], [2.0], [3.0], [4.0]];
/// let y = array![2.0, 4.0, 6.0, 8.0];
/// let examples = sgd_core::Examples::new(&x, &y)?.holding_out(&[3])?;
/// assert_eq!(examples.split().train, [0, 1, 2]);
/// # Ok::<(), sgd_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Examples<'a> {
    x: Features<'a>,
    y: Targets<'a>,
    split: Arc<Split>,
}

impl<'a> Examples<'a> {
    /// Every row is for training. Fails unless `y` can be learnt from `x`.
    pub fn new(x: impl Into<Features<'a>>, y: impl Into<Targets<'a>>) -> Result<Self> {
        let x = x.into();
        let y = y.into();
        y.require_fit_for(&x)?;
        let split = Split { train: (0..y.rows()).collect(), validation: Vec::new() };
        Ok(Self { x, y, split: Arc::new(split) })
    }

    /// Holds out a random `share` of the rows, as [`Split::new`] draws them.
    pub fn holding_out_share(self, share: f64, seed: u64) -> Result<Self> {
        if share == 0.0 && self.split.validation.is_empty() {
            return Ok(self);
        }
        Ok(Self { split: Arc::new(Split::new(&self.y, share, seed)?), ..self })
    }

    /// Holds out these rows, and no others.
    pub fn holding_out(self, rows: &[usize]) -> Result<Self> {
        let mut held_out = vec![false; self.y.rows()];
        for &row in rows {
            let expected = format_args!("below {}", self.y.rows());
            Error::require(row < held_out.len(), "a held-out row", row, expected)?;
            held_out[row] = true;
        }
        let split = Split::of(&held_out);
        if split.train.is_empty() {
            return Err(Error::NoRows);
        }
        Ok(Self { split: Arc::new(split), ..self })
    }

    /// The same examples, described by other features.
    pub fn with_features<'b>(&self, x: Features<'b>) -> Result<Examples<'b>>
    where
        'a: 'b,
    {
        Error::require_size("rows of features", self.y.rows(), x.rows())?;
        Ok(Examples { x, y: self.y, split: self.split.clone() })
    }

    /// Every row's features.
    pub fn x(&self) -> Features<'a> {
        self.x
    }

    /// Every row's targets.
    pub fn y(&self) -> Targets<'a> {
        self.y
    }

    /// The rows to fit to, and those held out.
    pub fn split(&self) -> &Split {
        &self.split
    }

    /// The training rows' mean of each target, or each class's share of them.
    pub fn mean_targets(&self) -> Vec<f64> {
        let rows = &self.split.train;
        let total = |output| rows.iter().map(|&row| self.y.wanted(row, output)).sum::<f64>();
        (0..self.y.outputs()).map(|output| total(output) / rows.len() as f64).collect()
    }

    /// Shows `job` the training rows alone. They are copied only if some rows are held out.
    pub fn with_training_rows<T>(&self, job: impl FnOnce(Features, Targets) -> T) -> T {
        let Split { train, validation } = &*self.split;
        if validation.is_empty() {
            return job(self.x, self.y);
        }
        let shape = (train.len(), self.x.columns());
        let x = Array2::from_shape_fn(shape, |(i, j)| self.x.value(train[i], j));
        match self.y {
            Targets::Values(values) => job((&x).into(), (&values.select(Axis(0), train)).into()),
            Targets::Classes { labels, count } => {
                let labels = labels.select(Axis(0), train);
                job((&x).into(), Targets::Classes { labels: labels.view(), count })
            }
        }
    }
}
