//! Standard errors that trust the model's mean, but not its variance: (XᵀWX)⁻¹·Σssᵀ·(XᵀWX)⁻¹, where
//! s is the gradient of one row or of one cluster. They are those of statsmodels' HC3, HC0 and `cluster`.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};
use sgd_core::{Error, Result};
use sgd_learn::{Examples, Loss};
use sgd_support::cancel;

use crate::inference::Sample;
use crate::vector::in_segments;
use crate::{Errors, Model, Settings};

/// How a model's standard errors were found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Covariance {
    /// From the variance that its loss assumes.
    #[default]
    Classic,
    /// From each row's residual: HC3 for least squares, and HC0 otherwise.
    Robust,
    /// From the residuals of so many groups.
    Clustered(usize),
}

/// The rows whose residuals are taken to be independent of the others'.
pub(crate) struct Units {
    pub covariance: Covariance,
    /// All the rows, unit by unit, and where each unit starts.
    rows: Vec<usize>,
    starts: Vec<usize>,
    has_frequencies: bool,
}

impl Units {
    /// `None` for classic errors.
    pub(crate) fn new(settings: &Settings, examples: &Examples) -> Result<Option<Self>> {
        let mut rows = Vec::from_iter(0..examples.y().rows());
        let (covariance, starts) = match (settings.errors, examples.dependence().groups()) {
            (Some(Errors::Classic), _) | (None, None) => return Ok(None),
            (Some(Errors::Robust), _) => (Covariance::Robust, (0..=rows.len()).collect()),
            (_, None) => {
                let expected = "another, unless the clusters are named with `group`";
                return Err(Error::setting(Errors::NAME, "cluster", expected));
            }
            (_, Some(groups)) => {
                rows.sort_by(|&a, &b| groups[a].total_cmp(&groups[b]));
                let mut starts = vec![0];
                for group in rows.chunk_by(|&a, &b| groups[a] == groups[b]) {
                    starts.push(starts[starts.len() - 1] + group.len());
                }
                (Covariance::Clustered(starts.len() - 1), starts)
            }
        };
        Ok(Some(Self { covariance, rows, starts, has_frequencies: settings.frequency_weights }))
    }

    /// Each coefficient's standard error, where the loss's hessian is the inverse of UUᵀ.
    pub(crate) fn errors(
        &self,
        model: &Model,
        examples: &Examples,
        u: &Array2<f64>,
        sample: Sample,
    ) -> Vec<f64> {
        let parts = in_segments(self.starts.len() - 1, 256, |units| {
            let mut variances = Array1::zeros(u.nrows());
            for unit in units {
                cancel::check();
                let rows = &self.rows[self.starts[unit]..self.starts[unit + 1]];
                variances += &self.squared_pull(model, examples, u, rows);
            }
            variances
        });
        let variances = parts.into_iter().fold(Array1::zeros(u.nrows()), |sum, part| sum + part);
        let correction =
            self.correction(sample.observations, model.terms.len() - model.dependent.len());
        let mut errors = variances.mapv(|variance: f64| (correction * variance).sqrt()).to_vec();
        model.dependent.iter().for_each(|&term| errors[term] = f64::NAN);
        errors
    }

    /// The square of how far one unit's `rows` pull each coefficient.
    fn squared_pull(
        &self,
        model: &Model,
        examples: &Examples,
        u: &Array2<f64>,
        rows: &[usize],
    ) -> Array1<f64> {
        let mut scorer = model.scorer();
        let mut gradient = Array1::zeros(u.nrows());
        for &row in rows {
            let residual = scorer.fit(examples, row).residual;
            gradient.scaled_add(examples.weight(row) * residual, scorer.last_terms());
        }
        let squares = u.dot(&gradient.dot(u)).pow2();
        if self.covariance != Covariance::Robust {
            return squares;
        }
        // A row that counts for several observations is as many units.
        let weight = examples.weight(rows[0]);
        let copies = if self.has_frequencies { weight } else { 1.0 };
        if model.loss != Loss::Squared {
            return squares / copies;
        }
        let whitened = scorer.last_terms().dot(u);
        let leverage = weight / copies * whitened.dot(&whitened);
        if leverage < 1.0 - 1e-9 {
            return squares / (copies * (1.0 - leverage).powi(2));
        }
        // It has no residual, so nothing is known of the coefficients that rest on it.
        let rests = |(pull, row): (f64, ndarray::ArrayView1<f64>)| {
            weight * pull * pull > 1e-12 * row.dot(&row)
        };
        let pulls = u.dot(&whitened).into_iter().zip(u.rows());
        pulls.map(|pair| if rests(pair) { f64::NAN } else { 0.0 }).collect()
    }

    /// For few clusters, as in Stata.
    fn correction(&self, observations: usize, rank: usize) -> f64 {
        let Covariance::Clustered(clusters) = self.covariance else { return 1.0 };
        let [clusters, rows, rank] = [clusters, observations, rank].map(|count| count as f64);
        if clusters < 2.0 {
            f64::NAN
        } else {
            clusters / (clusters - 1.0) * (rows - 1.0) / (rows - rank)
        }
    }
}
