//! A learner's state, as fields and tensors.

use ndarray::{Array1, Array2};
use sgd_core::Result;
use sgd_learn::{Loss, Parts, Persist};

use super::{Centres, Online, Round, Size, Weight};
use crate::sparse::Penalty;

impl Persist for Online {
    fn store(&self, parts: &mut Parts) {
        let Self { loss, penalty, intercept, inverse_rate, caution, rows, seen, .. } = *self;
        parts.set_field(
            "online",
            (loss, penalty.l1, penalty.l2, intercept, inverse_rate, caution, rows, seen),
        );
        parts.set_tensor(
            "online.sizes",
            Array2::from(Vec::from_iter(self.sizes.iter().map(|size| [size.mean, size.count]))),
        );
        parts.set_field("online_largest", self.largest);
        parts.set_field("online_centres", &self.centres);
        parts.set_tensor("online.curve", Array1::from(self.curve.clone()));
        let weights =
            self.weights.iter().map(|weight| [weight.start, weight.z, weight.root, weight.lag]);
        parts.set_tensor("online.weights", Array2::from(Vec::from_iter(weights)));
    }

    fn restore(parts: &Parts) -> Result<Self> {
        let (loss, l1, l2, intercept, inverse_rate, caution, rows, seen): (
            Loss,
            _,
            _,
            _,
            _,
            _,
            _,
            _,
        ) = parts.field("online")?;
        let sizes: Array2<f64> = parts.tensor("online.sizes")?;
        let centres: Centres = parts.field("online_centres")?;
        let are_columns = centres.0.iter().all(|centre| centre.0 < sizes.nrows().saturating_sub(1));
        Parts::require(sizes.ncols() == 2 && are_columns, "the learner's columns")?;
        let sizes = Vec::from_iter(
            sizes.rows().into_iter().map(|row| Size { mean: row[0], count: row[1] }),
        );
        let weights: Array2<f64> = parts.tensor("online.weights")?;
        let scores = loss.scores(weights.nrows() / sizes.len().max(1)).max(1);
        Parts::require(
            !sizes.is_empty() && weights.dim() == (sizes.len() * scores, 4),
            "the learner's weights",
        )?;
        let weights = weights
            .rows()
            .into_iter()
            .map(|row| Weight { start: row[0], z: row[1], root: row[2], lag: row[3] })
            .collect();
        let curve = parts.tensor::<Array1<f64>>("online.curve")?.to_vec();
        Ok(Self {
            loss,
            penalty: Penalty { l1, l2 },
            intercept,
            inverse_rate,
            caution,
            rows,
            seen,
            largest: parts.field("online_largest")?,
            centres,
            sizes,
            weights,
            curve,
            round: Round::default(),
        })
    }
}
