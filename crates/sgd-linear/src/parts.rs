//! Newton's method on rows that lie in parts, as on several machines. Only sums leave a part.

use ndarray::{Array2, Axis, s};
use serde::{Deserialize, Serialize};
use sgd_core::algebra::product;
use sgd_core::{Error, Name, Result, StopReason};
use sgd_learn::{Examples, History, Link, Loss, Progress};
use sgd_support::cancel;

use crate::hessian::damped_factor;
use crate::settings::L1;
use crate::sparse::{Gram, Penalty};
use crate::vector::{add_scaled, dot};
use crate::{Model, Settings};

const MOST_COEFFICIENTS: usize = 2000;
const MOST_STEPS: usize = 100;
const BLOCK_ROWS: usize = 1024;
/// It ends once a step promises less than this share of the first loss.
const TOLERANCE: f64 = 1e-14;

/// What each part is asked: the loss and its derivatives at θ, on the terms (x − centre)/spread.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Query {
    loss: Loss,
    centres: Vec<f64>,
    spreads: Vec<f64>,
    /// A number for each score, for the intercept and then for each column.
    theta: Vec<f64>,
}

/// The means over all the parts.
struct Means {
    rows: usize,
    targets: Vec<f64>,
    loss: f64,
    gradient: Vec<f64>,
    hessian: Array2<f64>,
}

impl Query {
    /// One part's sums. Those of all the parts are added, place by place.
    pub fn answer(&self, part: &Examples) -> Result<Vec<f64>> {
        Error::require_size("features", self.centres.len(), part.x().columns())?;
        let (terms, rows) = (1 + self.centres.len(), part.y().rows());
        let width = self.theta.len() / terms;
        let theta = Array2::from_shape_vec((terms, width), self.theta.clone())
            .map_err(|error| Error::Damaged(error.to_string()))?;
        let mut loss = 0.0;
        let mut gradient = Array2::<f64>::zeros((terms, width));
        let mut hessian = Array2::<f64>::zeros((terms * width, terms * width));
        for first in (0..rows).step_by(BLOCK_ROWS) {
            cancel::check();
            let z = self.terms(part, first..rows.min(first + BLOCK_ROWS));
            let mut scores = product(z.view(), theta.view()).as_standard_layout().into_owned();
            let mut predictions = Array2::zeros((z.nrows(), self.loss.outputs(width)));
            for (row, (mut scores, mut prediction)) in
                (first..).zip(scores.rows_mut().into_iter().zip(predictions.rows_mut()))
            {
                scores[0] += part.offset(row);
                prediction.slice_mut(s![..width]).assign(&scores);
                self.loss.link().invert(prediction.as_slice_mut().expect("it is new"));
                loss += part.weight(row)
                    * self.loss.differentiate(
                        part.y().value(row),
                        scores.as_slice_mut().expect("it is new"),
                    );
                scores *= part.weight(row);
            }
            gradient += &product(z.t(), scores.view());
            for (k, l) in (0..width).flat_map(|k| (0..width).map(move |l| (k, l))) {
                let mut weighted = z.clone();
                for (row, (mut z, p)) in
                    (first..).zip(weighted.rows_mut().into_iter().zip(predictions.rows()))
                {
                    z *= part.weight(row)
                        * self.loss.hessian(
                            part.y().value(row),
                            p.as_slice().expect("it is new"),
                            k,
                            l,
                        );
                }
                let mut block = hessian.slice_mut(s![k..;width, l..;width]);
                block += &product(z.t(), weighted.view());
            }
        }
        let weight = part.total_weight(&part.split().train);
        let targets = (0..part.y().outputs()).map(|output| {
            (0..rows).map(|row| part.weight(row) * part.y().wanted(row, output)).sum()
        });
        Ok([rows as f64, weight, loss]
            .into_iter()
            .chain(targets)
            .chain(gradient)
            .chain(hessian)
            .collect())
    }

    fn terms(&self, part: &Examples, rows: std::ops::Range<usize>) -> Array2<f64> {
        let mut z = Array2::ones((rows.len(), 1 + self.centres.len()));
        for (row, mut z) in rows.zip(z.axis_iter_mut(Axis(0))) {
            let z = &mut z.as_slice_mut().expect("it is new")[1..];
            part.x().copy_row(row, z);
            for ((z, centre), spread) in z.iter_mut().zip(&self.centres).zip(&self.spreads) {
                *z = (*z - centre) / spread;
            }
        }
        z
    }

    fn means<E: From<Error>>(
        &self,
        outputs: usize,
        ask: &mut impl FnMut(&Query) -> Result<Vec<f64>, E>,
    ) -> Result<Means, E> {
        let (mut sums, size) = (ask(self)?, self.theta.len());
        Error::require_size("sums", 3 + outputs + size + size * size, sums.len())?;
        let (rows, weight) = (sums[0] as usize, sums[1]);
        sums.iter_mut().for_each(|sum| *sum /= weight);
        let hessian = Array2::from_shape_vec((size, size), sums.split_off(3 + outputs + size))
            .expect("sized above");
        let gradient = sums.split_off(3 + outputs);
        Ok(Means { rows, loss: sums[2], targets: sums.split_off(3), gradient, hessian })
    }
}

impl Settings {
    /// Fits a model to rows that `ask` can reach: it gives the sum of every part's
    /// [`Query::answer`]. The rows are like the `template`'s. It also returns the targets' means.
    pub fn fit_in_parts<E: From<Error>>(
        &self,
        template: &Examples,
        mut ask: impl FnMut(&Query) -> Result<Vec<f64>, E>,
    ) -> Result<(Model, Vec<f64>), E> {
        let loss = template.linear_loss(self.loss)?;
        let outputs = template.y().outputs();
        self.require_parts(loss, (1 + template.x().columns()) * loss.scores(outputs))?;
        let (mut query, moments) = self.standardizing(template, &mut ask)?;
        let width = loss.scores(outputs);
        query.loss = loss;
        query.theta = vec![0.0; query.theta.len() * width];
        query.theta[0] = match loss.link() {
            Link::Identity if self.intercept => moments.targets[0],
            Link::Log if self.intercept => libm::log(moments.targets[0].max(1e-30)),
            _ => 0.0,
        };
        let penalty = Penalty { l1: self.l1, l2: self.l2 };
        let mut history = History::new(moments.rows);
        history.stop = self.descend(&mut query, penalty, &mut history.curve, &mut |query| {
            query.means(outputs, &mut ask)
        })?;
        let terms = crate::design::plain_terms(query.centres.len(), self.intercept);
        let model = Model::of_columns(terms, query.theta, loss, penalty, history)?;
        Ok((model.in_units(query.centres.into_iter().zip(query.spreads)), moments.targets))
    }

    fn require_parts(&self, loss: Loss, coefficients: usize) -> Result<()> {
        let usual = Self {
            solver: self.solver.filter(|solver| *solver != crate::Solver::Newton),
            ..self.clone()
        };
        usual.require_all_rows_unneeded("on rows that lie in parts")?;
        let expected = "squared, logistic, multinomial or poisson for rows that lie in parts";
        Error::require(
            loss.has_positive_hessian(),
            Name::option("the loss", "loss"),
            loss.name(),
            expected,
        )?;
        Error::require(
            self.l1 == 0.0 || loss != Loss::Multinomial,
            L1,
            self.l1,
            "0 for many classes in parts",
        )?;
        let expected = format_args!("at most {MOST_COEFFICIENTS} for rows that lie in parts");
        Error::require(
            coefficients <= MOST_COEFFICIENTS,
            "the number of coefficients",
            coefficients,
            expected,
        )
    }

    /// The Hessian of squared loss holds the terms' means and variances. They are taken about the
    /// template's means, which keeps their digits.
    fn standardizing<E: From<Error>>(
        &self,
        template: &Examples,
        ask: &mut impl FnMut(&Query) -> Result<Vec<f64>, E>,
    ) -> Result<(Query, Means), E> {
        let x = template.x();
        let mean =
            |column| (0..x.rows()).map(|row| x.value(row, column)).sum::<f64>() / x.rows() as f64;
        let centres = (0..x.columns())
            .map(|column| if self.intercept { mean(column) } else { 0.0 })
            .collect();
        let mut query = Query {
            loss: Loss::Squared,
            centres,
            spreads: vec![1.0; x.columns()],
            theta: vec![0.0; 1 + x.columns()],
        };
        let moments = query.means(template.y().outputs(), ask)?;
        for column in 0..x.columns() {
            let shift = if self.intercept { moments.hessian[[0, 1 + column]] } else { 0.0 };
            let spread = (moments.hessian[[1 + column, 1 + column]] - shift * shift).sqrt();
            query.centres[column] += shift;
            query.spreads[column] = match () {
                _ if spread.is_nan() || spread <= 1e-13 * query.centres[column].abs() => f64::MAX,
                _ if self.standardized.is_none_or(|count| column < count) => spread,
                _ => 1.0,
            };
        }
        Ok((query, moments))
    }

    fn descend<E>(
        &self,
        query: &mut Query,
        penalty: Penalty,
        curve: &mut Vec<Progress>,
        measure: &mut impl FnMut(&Query) -> Result<Means, E>,
    ) -> Result<StopReason, E> {
        let width = query.theta.len() / (1 + query.centres.len());
        let objective = |means: &Means, theta: &[f64]| means.loss + penalty.of(&theta[width..]);
        let mut here = measure(query)?;
        let least = TOLERANCE * here.loss;
        for round in 1..=MOST_STEPS {
            add_scaled(&mut here.gradient[width..], penalty.l2, &query.theta[width..]);
            let Some(direction) = self.direction(&here, penalty, &query.theta, width) else {
                break;
            };
            let start = query.theta.clone();
            add_scaled(&mut query.theta, 1.0, &direction);
            let lasso = Penalty { l2: 0.0, ..penalty };
            let promise = lasso.of(&start[width..])
                - lasso.of(&query.theta[width..])
                - dot(&here.gradient, &direction);
            if promise <= least {
                let is_separable = query.loss.is_for_classes() && here.loss < 1e4 * least;
                return Ok(if is_separable {
                    StopReason::Separable
                } else {
                    StopReason::Converged
                });
            }
            let ceiling = objective(&here, &start) + least;
            for alpha in (0..30).map(|halvings| 0.5_f64.powi(halvings)) {
                query.theta.clone_from(&start);
                add_scaled(&mut query.theta, alpha, &direction);
                here = measure(query)?;
                if objective(&here, &query.theta) <= ceiling - 1e-4 * alpha * promise {
                    break;
                }
            }
            curve.push(Progress::new(round, MOST_STEPS, here.loss, None));
        }
        Ok(StopReason::Unconverged)
    }

    fn direction(
        &self,
        here: &Means,
        penalty: Penalty,
        theta: &[f64],
        width: usize,
    ) -> Option<Vec<f64>> {
        let Means { gradient, hessian, .. } = here;
        if width == 1 {
            let total = if self.intercept { hessian[[0, 0]] } else { 0.0 };
            let gram = Gram::centred(total, &hessian.slice(s![0, 1..]).to_vec(), |i, j| {
                hessian[[1 + i, 1 + j]]
            });
            return Some(gram.direction(penalty, theta, gradient));
        }
        let first = if self.intercept { 0 } else { width };
        let entry = |i: usize, j: usize| {
            hessian[[i, j]] + if i == j && i >= width { penalty.l2 } else { 0.0 }
        };
        let lower =
            (first..theta.len()).map(|i| (first..=i).map(|j| entry(i, j)).collect()).collect();
        let mut direction = vec![0.0; theta.len()];
        add_scaled(
            &mut direction[first..],
            -1.0,
            &damped_factor(&lower)?.solve(&gradient[first..]),
        );
        // Softmax sees only the differences of its scores, so their sum is kept at 0.
        for by_score in direction.chunks_mut(width) {
            let mean = by_score.iter().sum::<f64>() / width as f64;
            by_score.iter_mut().for_each(|part| *part -= mean);
        }
        Some(direction)
    }
}
