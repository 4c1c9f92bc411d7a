//! An exposure that was given as an offset, without taking its logarithm.

use sgd_learn::Loss;

use crate::data::Data;
use crate::model::Model;

pub(super) fn warning(model: &Model, data: &Data) -> Option<String> {
    let layout = data.layout();
    let offsets = layout.offsets(data.features())?;
    if layout.has_exposure() || offsets.iter().any(|&offset| offset <= 0.0) {
        return None;
    }
    let logarithms = Vec::from_iter(offsets.iter().copied().map(libm::log));
    let [as_given, as_exposure] =
        [&offsets, &logarithms].map(|offsets| null_loss(model.scoring_loss(), data, offsets));
    let is_constant = offsets.iter().all(|&offset| offset == offsets[0]);
    let name = layout.feature_name(layout.predictors());
    (as_exposure? < as_given? && !is_constant).then(|| {
        format!(
            "is {name:?} an exposure? An offset is the logarithm of one, but the target follows this \
             column as it stands more closely; if so, give `exposure = {name:?}` in its place"
        )
    })
}

/// The least loss of one rate for all the rows.
fn null_loss(loss: Loss, data: &Data, offsets: &[f64]) -> Option<f64> {
    let examples = data.examples(None, Some(offsets)).ok()?;
    let score = examples.best_scores(loss)[0];
    let of_row = |row| {
        examples.weight(row)
            * loss.differentiate(examples.y().value(row), &mut [score + offsets[row]])
    };
    Some((0..data.rows()).map(of_row).sum())
}
