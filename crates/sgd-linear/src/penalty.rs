//! The ridge penalty that cross-validation prefers.

use std::ops::ControlFlow;

use rayon::prelude::*;
use sgd_core::{Error, Name, Result};
use sgd_learn::{Dependence, Examples, Fit};

use crate::Settings;
use crate::settings::L2;

const FOLDS: usize = 5;
/// So few different rows are left out one at a time, since any random split would be mostly luck.
const FEW_ROWS: usize = 20;
/// So many held-out rows judge well enough, so a large table uses only its last folds.
const ENOUGH_ROWS: usize = 2000;
pub(crate) const FIRST: f64 = 0.01;
/// The most steps up from the first penalty, and down.
const MOST_STEPS: [i32; 2] = [16, 8];
/// A smaller share of the loss than this is not worth another step.
const LEAST_GAIN: f64 = 1e-4;

pub(crate) fn choose(settings: &Settings, examples: &Examples) -> Result<f64> {
    let folds = folds(settings, examples, L2)?;
    Ok(walk(FIRST, |l2| {
        let settings = settings.clone().with_l2(l2);
        let losses = folds.par_iter().map(|fold| match held_out_loss(&settings, fold) {
            Ok(loss) => loss,
            // A step that is given may be too long for a large penalty.
            Err(Error::Diverged { .. }) => f64::INFINITY,
            // A fold may be left with one class, and then says nothing of any penalty.
            Err(_) => 0.0,
        });
        losses.collect::<Vec<f64>>().iter().sum()
    }))
}

/// The folds on which to choose the penalty of this `name`.
pub(crate) fn folds<'a>(
    settings: &Settings,
    examples: &Examples<'a>,
    name: Name,
) -> Result<Vec<Examples<'a>>> {
    let are_independent = matches!(examples.dependence(), Dependence::None)
        && examples.split().train.len() <= ENOUGH_ROWS;
    if let Some(groups) =
        examples.copies(FEW_ROWS).filter(|groups| are_independent && groups.len() > 1)
    {
        return Ok(examples.leaving_out(&groups));
    }
    let mut folds = examples.up_to_folds(FOLDS, settings.seed);
    let needed = (FOLDS * ENOUGH_ROWS).div_ceil(examples.split().train.len());
    folds.drain(..folds.len().saturating_sub(needed));
    Error::require(!folds.is_empty(), name, "auto", "a number, since the rows cannot be split")?;
    Ok(folds)
}

/// Walks from about `first` over the powers of √10, for as long as the held-out `loss` falls.
pub(crate) fn walk(first: f64, mut loss: impl FnMut(f64) -> f64) -> f64 {
    let penalty = |power: i32| libm::pow(10.0, f64::from(power) / 2.0);
    let first = (2.0 * libm::log10(first)).round() as i32;
    let mut power = first;
    let mut least = loss(penalty(power));
    for (step, most) in [1, -1].into_iter().zip(MOST_STEPS) {
        while (power - first).abs() < most {
            match loss(penalty(power + step)) {
                lower if lower < least * (1.0 - LEAST_GAIN) => least = lower,
                _ => break,
            }
            power += step;
        }
        if power != first {
            break;
        }
    }
    penalty(power)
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
