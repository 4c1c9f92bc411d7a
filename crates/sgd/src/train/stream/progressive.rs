//! Scores of a stream's predictions, in constant memory: each batch is scored, and the scores are pooled.

use ndarray::{Array1, Array2};
use sgd_learn::{Examples, Link, Loss};

use crate::evaluate::predictions::Predictions;
use crate::evaluate::{Evaluation, Scores};
use crate::model::Verdict;

pub(super) struct Progressive {
    loss: Loss,
    pub verdict: Verdict,
    rows: usize,
    batches: usize,
    /// The sums of the targets, and of the rows' weights times their exposures.
    targets: Vec<f64>,
    exposure: f64,
    /// The scores of the batch before.
    latest: Scores,
    own: Pool,
    baseline: Pool,
}

/// For each score, its sum by weight and that weight. The RMSE is summed as its square.
#[derive(Default)]
struct Pool(Vec<(&'static str, f64, f64)>);

impl Pool {
    fn add(&mut self, scores: &Scores, weight: f64) {
        for (name, score) in scores.named() {
            let place = self.0.iter().position(|sums| sums.0 == name).unwrap_or_else(|| {
                self.0.push((name, 0.0, 0.0));
                self.0.len() - 1
            });
            if !score.is_nan() {
                self.0[place].1 += weight * if name == "rmse" { score * score } else { score };
                self.0[place].2 += weight;
            }
        }
    }

    fn scores(&self) -> Scores {
        let scores = Scores::by_name(|name| {
            self.0.iter().find(|sums| sums.0 == name).map(|(_, sum, weight)| sum / weight)
        });
        Scores { rmse: scores.rmse.map(f64::sqrt), ..scores }
    }
}

impl Progressive {
    pub(super) fn new(loss: Loss, outputs: usize, verdict: Verdict) -> Self {
        Self {
            loss,
            verdict,
            rows: 0,
            batches: 0,
            targets: vec![0.0; outputs],
            exposure: 0.0,
            latest: Scores::default(),
            own: Pool::default(),
            baseline: Pool::default(),
        }
    }

    pub(super) fn add(&mut self, examples: &Examples, predicted: Array2<f64>) {
        let rows = &examples.split().train;
        let y = Array1::from_iter(rows.iter().map(|&row| examples.y().value(row)));
        let exposure = |row: usize| {
            if self.loss.link() == Link::Log { libm::exp(examples.offset(row)) } else { 1.0 }
        };
        for (row, &y) in y.iter().enumerate() {
            let (output, value) =
                if self.loss.is_for_classes() { (y as usize, 1.0) } else { (0, y) };
            self.targets[output] += examples.weight(row) * value;
            self.exposure += examples.weight(row) * exposure(row);
        }
        let means = self.mean_targets();
        let trivial =
            Array2::from_shape_fn(predicted.dim(), |(row, output)| means[output] * exposure(row));
        let weights = examples.weights().map(<[_]>::to_vec);
        let predictions = Predictions { predicted, trivial, y, weights, verdict: self.verdict };
        // Sorting costs as much as learning, so batches are ranked ever more seldom. Each stands for
        // those that follow it, or the early ones would count for too much.
        let is_ranked = self.batches.isqrt().pow(2) == self.batches;
        self.batches += 1;
        self.latest = if is_ranked {
            predictions.scores(self.loss)
        } else {
            let Scores { auc, average_precision, .. } = self.latest;
            let unranked = predictions.unranked(self.loss);
            Scores { auc, average_precision, ..unranked }
        };
        let baseline = predictions.baseline(self.loss);
        self.own.add(&self.latest, examples.total_weight(rows));
        self.baseline.add(&baseline, examples.total_weight(rows));
        self.rows += rows.len();
    }

    pub(super) fn mean_targets(&self) -> Vec<f64> {
        self.targets.iter().map(|sum| sum / self.exposure).collect()
    }

    /// The score that measures the loss.
    pub(super) fn loss(&self) -> f64 {
        self.own.scores().get(crate::evaluate::evaluation::criterion(self.loss)).unwrap_or(f64::NAN)
    }

    pub(super) fn evaluation(&self) -> Evaluation {
        let (mut scores, baseline) = (self.own.scores(), self.baseline.scores());
        if self.loss.link() != Link::Log {
            scores.r2 =
                scores.rmse.zip(baseline.rmse).map(|(own, trivial)| 1.0 - (own / trivial).powi(2));
        }
        Evaluation::of_scores(self.rows, scores, baseline)
    }
}
