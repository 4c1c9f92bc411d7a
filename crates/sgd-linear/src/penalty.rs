//! The ridge penalty that cross-validation prefers.

use std::ops::ControlFlow;

use rayon::prelude::*;
use sgd_core::{Error, Name, Result};
use sgd_learn::{Examples, Fit};

use crate::Settings;

const FOLDS: usize = 5;
/// So many held-out rows judge well enough, so a large table uses only its last folds.
const ENOUGH_ROWS: usize = 2000;
/// Penalties are 10 to half these powers.
const POWERS: std::ops::RangeInclusive<i32> = -12..=12;
const FIRST_POWER: i32 = -4;
/// A smaller share of the loss than this is not worth another step.
const LEAST_GAIN: f64 = 1e-4;

/// Walks from 0.01 by factors of √10, for as long as the held-out loss falls.
pub(crate) fn choose(settings: &Settings, examples: &Examples) -> Result<f64> {
    let mut folds = examples.up_to_folds(FOLDS, settings.seed);
    folds.drain(
        ..folds.len().saturating_sub((FOLDS * ENOUGH_ROWS).div_ceil(examples.split().train.len())),
    );
    Error::require(
        !folds.is_empty(),
        Name::option("the L2 penalty", "l2"),
        "auto",
        "a number, since the rows cannot be split",
    )?;
    let penalty = |power: i32| libm::pow(10.0, f64::from(power) / 2.0);
    let loss = |power| {
        let settings = settings.clone().with_l2(penalty(power));
        let losses = folds.par_iter().map(|fold| match held_out_loss(&settings, fold) {
            Ok(loss) => loss,
            // A step that is given may be too long for a large penalty.
            Err(Error::Diverged { .. }) => f64::INFINITY,
            // A fold may be left with one class, and then says nothing of any penalty.
            Err(_) => 0.0,
        });
        losses.collect::<Vec<f64>>().iter().sum::<f64>()
    };
    let mut power = FIRST_POWER;
    let mut least = loss(power);
    for step in [1, -1] {
        while POWERS.contains(&(power + step)) {
            match loss(power + step) {
                lower if lower < least * (1.0 - LEAST_GAIN) => least = lower,
                _ => break,
            }
            power += step;
        }
        if power != FIRST_POWER {
            break;
        }
    }
    Ok(penalty(power))
}

fn held_out_loss(settings: &Settings, fold: &Examples) -> Result<f64> {
    let model = settings.fit_examples(fold, &mut |_| ControlFlow::Continue(()))?;
    let loss = fold.linear_loss(settings.loss)?.comparable();
    let mut scorer = model.scorer();
    let mut scores = vec![0.0; model.coefficients.nrows()];
    let losses = fold.split().validation.iter().map(|&row| {
        scorer.score(&fold.x(), row, &mut scores);
        scores[0] += fold.offset(row);
        fold.weight(row) * loss.differentiate(fold.y().value(row), &mut scores)
    });
    Ok(losses.sum())
}
