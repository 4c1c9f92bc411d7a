//! A model's predictions for some rows, with all that scoring them needs.

use ndarray::{Array1, Array2, Axis};
use sgd_core::metrics::Weighted;
use sgd_learn::Loss;

use crate::data::Data;
use crate::error::Result;
use crate::evaluate::Scores;
use crate::model::{Model, Verdict};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Predictions {
    pub predicted: Array2<f64>,
    /// Those of the trivial model.
    pub trivial: Array2<f64>,
    pub y: Array1<f64>,
    pub weights: Option<Vec<f64>>,
    pub verdict: Verdict,
}

impl Predictions {
    /// Of the rows at `places`, given those for all of `data`.
    pub(crate) fn new(
        model: &Model,
        data: &Data,
        all: &Array2<f64>,
        places: &[usize],
    ) -> Result<Self> {
        let responses =
            model.response.as_ref().map(|function| data.responses(function)).transpose()?;
        let targets = responses.as_ref().map_or(data.targets(), Into::into);
        let offsets = model.layout.offsets(data.features());
        let exposure = |row: usize| offsets.as_ref().map_or(1.0, |offsets| libm::exp(offsets[row]));
        let trivial = |(i, output): (usize, usize)| model.baseline[output] * exposure(places[i]);
        Ok(Self {
            predicted: all.select(Axis(0), places),
            trivial: Array2::from_shape_fn((places.len(), all.ncols()), trivial),
            y: places.iter().map(|&row| targets.value(row)).collect(),
            weights: data.weights().map(|all| places.iter().map(|&row| all[row]).collect()),
            verdict: model.verdict,
        })
    }

    /// The rows of all the `parts`, one after another.
    pub(crate) fn pooled(parts: &[Self]) -> Self {
        let stacked = |matrix: fn(&Self) -> &Array2<f64>| {
            let views = Vec::from_iter(parts.iter().map(|part| matrix(part).view()));
            ndarray::concatenate(Axis(0), &views).expect("they have the same outputs")
        };
        let weights: Option<Vec<_>> = parts.iter().map(|part| part.weights.as_deref()).collect();
        Self {
            predicted: stacked(|part| &part.predicted),
            trivial: stacked(|part| &part.trivial),
            y: parts.iter().flat_map(|part| &part.y).copied().collect(),
            weights: weights.map(|each| each.concat()),
            verdict: parts[0].verdict,
        }
    }

    pub(crate) fn scores(&self, loss: Loss) -> Scores {
        self.scores_of(&self.predicted, loss)
    }

    /// The trivial model's scores. Those that judge a ranking or a quantile are of one constant.
    pub(crate) fn baseline(&self, loss: Loss) -> Scores {
        // It predicts the commonest class, whatever the threshold.
        let scores = self.unranked_of(&self.trivial, loss, Verdict::default());
        let of_constant =
            |value| self.scores_of(&Array2::from_elem(self.trivial.dim(), value), loss);
        if let Loss::Quantile(_) = loss {
            let best = loss.best_constant(&mut self.y.to_vec(), self.weights.as_deref());
            let Scores { pinball, coverage, .. } = of_constant(best);
            Scores { pinball, coverage, ..scores }
        } else if loss.is_for_classes() {
            let (auc, average_precision) = self.areas_of_constant();
            Scores { auc: Some(auc), average_precision: Some(average_precision), ..scores }
        } else {
            scores
        }
    }

    /// Its scores, but for those that judge a ranking.
    pub(crate) fn unranked(&self, loss: Loss) -> Scores {
        self.unranked_of(&self.predicted, loss, self.verdict)
    }

    fn unranked_of(&self, predicted: &Array2<f64>, loss: Loss, verdict: Verdict) -> Scores {
        let labels = || self.y.mapv(|label| label as u32);
        match loss.is_for_classes() {
            true => {
                Scores::unranked(predicted, &labels(), Weighted(self.weights.as_deref()), verdict)
            }
            false => self.scores_of(predicted, loss),
        }
    }

    /// A constant ranks no row above another, so its precision is the class's share.
    fn areas_of_constant(&self) -> (f64, f64) {
        let weights = Weighted(self.weights.as_deref());
        let mut totals = vec![0.0; self.trivial.ncols() + 1];
        self.y.iter().enumerate().for_each(|(row, &label)| {
            totals[(label as usize).min(self.trivial.ncols())] += weights.of(row)
        });
        let all: f64 = totals.iter().sum();
        let present =
            totals[self.verdict.ranked(self.trivial.ncols())].iter().filter(|&&total| total > 0.0);
        let auc = if present.clone().any(|&total| total < all) { 0.5 } else { f64::NAN };
        (auc, Weighted(None).mean(present.map(|total| total / all)))
    }

    fn scores_of(&self, predicted: &Array2<f64>, loss: Loss) -> Scores {
        Scores::new(loss, predicted, &self.y, Weighted(self.weights.as_deref()), self.verdict)
    }
}
