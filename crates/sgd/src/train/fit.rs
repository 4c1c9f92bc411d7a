//! One fit of one method: split, weigh, encode, fit.

use std::ops::Range;

use ndarray::Array2;
use sgd_core::StopReason;
use sgd_learn::{Examples, Observer, Predict, Split};

use super::checkpoint::Checkpointing;
use super::refusals;
use crate::choices::Decision;
use crate::data::Data;
use crate::encoder::Learnt;
use crate::error::{Error, Result};
use crate::evaluate::{Evaluation, intervals};
use crate::families::{Estimator, Method, OutOfFold};
use crate::model::{Model, Verdict};

/// The options that apply alike to every family, and to every fold.
#[derive(Clone, Copy, Default)]
pub(super) struct FitOptions<'a> {
    pub class_weights: Option<ClassWeights<'a>>,
    pub refits: bool,
    pub decision: Option<&'a Decision>,
}

#[derive(Clone, Copy)]
pub(super) enum ClassWeights<'a> {
    Balanced,
    Given(&'a [f64]),
}

/// A model, with what scoring it needs.
pub(super) struct Fitted {
    pub model: Model,
    pub split: Split,
    out_of_fold: OutOfFold,
    /// For every row, where encoding them again would be slow.
    predicted: Option<Array2<f64>>,
    /// Of a refit: the fit that held rows out.
    first: Option<Box<Fitted>>,
}

impl FitOptions<'_> {
    /// Fits `method`, and if that was asked for, fits it again to every row.
    pub(super) fn fit(
        self,
        data: &Data,
        method: &Method,
        checkpointing: Checkpointing,
        observer: Observer,
    ) -> Result<Fitted> {
        checkpointing.require_replaceable()?;
        if self.refits && checkpointing.is_wanted() {
            return Err(Error::Usage("`refit` does not go with checkpoints".into()));
        }
        let first =
            self.fit_once(data, data.given_validation(), method, checkpointing, observer)?;
        let history = first.model.history();
        let is_done = first.split.validation.is_empty() || history.stop == StopReason::Interrupted;
        if is_done || !self.refits {
            return Ok(first);
        }
        let method = method.settings().for_refit(history.best().map_or(1, |best| best.round));
        let whole = self.fit_once(data, 0..0, &method, Checkpointing::default(), observer)?;
        Ok(Fitted { first: Some(Box::new(first)), ..whole })
    }

    /// Holds out the `given` rows, or if there are none, the method's share.
    fn fit_once(
        self,
        data: &Data,
        given: Range<usize>,
        method: &Method,
        checkpointing: Checkpointing,
        observer: Observer,
    ) -> Result<Fitted> {
        refusals::require_trainable(data, method)?;
        let response = data.design().and_then(|design| design.response.as_ref());
        let responses = response.map(|function| data.responses(function)).transpose()?;
        let offsets = data.layout().offsets(data.features());
        let (share, seed) = method.settings().hold_out();
        let all = data.examples(responses.as_ref(), offsets.as_deref())?;
        let mut examples = match given.is_empty() {
            true => all.holding_out_share(share, seed)?,
            false => all.holding_out(&Vec::from_iter(given))?,
        };
        let baseline = examples.mean_targets();
        let factors = self.class_weights.map(|by| by.factors(data, &baseline)).transpose()?;
        let verdict = checkpointing
            .resumed
            .as_ref()
            .map(super::Checkpoint::verdict)
            .unwrap_or(Verdict::after_weights(factors.as_deref().unwrap_or_default()))
            .with(self.decision.unwrap_or(&Decision::default()), data.layout().classes())?;
        let weights = factors.map(|factors| weighed_by_class(&examples, &factors));
        if let Some(weights) = &weights {
            examples = examples.with_weights(weights)?;
        }
        let (encoder, scores) = encoder(data, method, &examples, &checkpointing)?
            .map(|learnt| (learnt.encoder, learnt.scores))
            .unzip();
        let scores = scores.flatten().unwrap_or_default();
        let mut predicted = None;
        let model = |estimator| {
            let layout = data.layout().clone();
            let mut model =
                Model::new(layout, encoder.clone(), method.clone(), estimator, baseline.clone());
            (model.response, model.verdict) = (response.cloned(), verdict);
            model
        };
        let (mut estimator, out_of_fold) = method.with_scored_inputs(
            data.layout(),
            encoder.as_ref(),
            examples.x(),
            &scores,
            |x| {
                let encoded = examples.with_features(x)?;
                if checkpointing.is_wanted() {
                    return Ok((checkpointing.fit(method, data, &encoded, model, observer)?, None));
                }
                let fitted = for_second_class(method, verdict.sign(baseline.len()))
                    .settings()
                    .fit(&encoded, observer)?;
                if matches!(method, Method::Linear(_))
                    && data.layout().has_text()
                    && offsets.is_none()
                {
                    predicted = Some(fitted.0.predict(x)?);
                }
                Ok::<_, Error>(fitted)
            },
        )?;
        self.withhold_false_tests(&mut estimator, data, examples.split());
        Ok(Fitted {
            model: model(estimator),
            split: examples.split().clone(),
            out_of_fold,
            predicted,
            first: None,
        })
    }

    /// Tests would count class weights and imputed numbers as observations, and a refit's validation rows as clusters.
    fn withhold_false_tests(self, estimator: &mut Estimator, data: &Data, split: &Split) {
        if let Estimator::Linear(linear) = estimator
            && (self.class_weights.is_some()
                || data.missing_numbers(&split.train).1 > 0
                || lacks_clusters(linear, data))
        {
            linear.withhold_tests();
        }
    }
}

/// Whether it was fitted to validation rows too, whose groups were not read.
pub(super) fn lacks_clusters(linear: &sgd_linear::Model, data: &Data) -> bool {
    matches!(linear.covariance(), sgd_linear::Covariance::Clustered(_))
        && !data.given_validation().is_empty()
        && linear.history().rows == data.rows()
}

/// Users give monotone features for the class of interest, but trees score the second class.
fn for_second_class(method: &Method, sign: f64) -> Method {
    let mut method = method.clone();
    if let (Method::Boost(settings), true) = (&mut method, sign < 0.0) {
        settings.monotone.iter_mut().for_each(|(_, way)| *way = way.reversed());
    }
    method
}

/// A resumed run keeps the encoder that it began with, but wide columns' scores have to be made again.
fn encoder(
    data: &Data,
    method: &Method,
    examples: &Examples,
    checkpointing: &Checkpointing,
) -> Result<Option<Learnt>> {
    let learnt = match checkpointing
        .resumed
        .as_ref()
        .map(|resumed| resumed.encoder_for(data))
        .transpose()?
    {
        Some(saved) if saved.as_ref().is_none_or(|saved| saved.wide.is_empty()) => {
            saved.map(Learnt::from)
        }
        _ => method.settings().encoder(data, examples)?,
    };
    Ok(learnt)
}

impl Fitted {
    /// Its predictions for all of `data`, and its scores on any rows held out. The model keeps their residuals.
    pub(super) fn judge(&mut self, data: &Data) -> Result<(Array2<f64>, Option<Evaluation>)> {
        let predicted = self.predicted.take().map_or_else(|| self.model.predict_data(data), Ok)?;
        let validation = self.validation(data, &predicted)?;
        if let Some(held_out) = &validation {
            let loss = self.model.scoring_loss();
            self.model.residuals =
                intervals::residuals(loss, &held_out.predicted, &held_out.y, held_out.weighted());
        }
        Ok((predicted, validation))
    }

    pub(super) fn held_rows_out(&self) -> bool {
        !self.split.validation.is_empty() || self.out_of_fold.is_some() || self.first.is_some()
    }

    fn validation(&self, data: &Data, predicted: &Array2<f64>) -> Result<Option<Evaluation>> {
        if let Some(first) = &self.first {
            return first.validation(data, &first.model.predict_data(data)?);
        }
        let (predicted, rows) = match &self.out_of_fold {
            _ if !self.split.validation.is_empty() => (predicted, self.split.validation.clone()),
            Some(each) => {
                (each, (0..data.rows()).filter(|&row| !each[[row, 0]].is_nan()).collect())
            }
            None => return Ok(None),
        };
        Evaluation::new(&self.model, data, predicted, rows).map(Some)
    }
}

impl ClassWeights<'_> {
    /// Each class's factor, where the training rows have these `shares` of them.
    fn factors(self, data: &Data, shares: &[f64]) -> Result<Vec<f64>> {
        let Some(classes) = data.layout().classes() else {
            return Err(Error::Usage(
                "`class_weight` is for classes, but the target holds numbers".into(),
            ));
        };
        let factors = match self {
            Self::Balanced => balancing_factors(shares),
            Self::Given(factors) => factors.to_vec(),
        };
        sgd_core::Error::require_size("class weights", classes.len(), factors.len())?;
        Ok(factors)
    }
}

/// Each row's weight, times its class's factor.
fn weighed_by_class(examples: &Examples, factors: &[f64]) -> Vec<f64> {
    let weight = |row| examples.weight(row) * factors[examples.y().value(row) as usize];
    (0..examples.y().rows()).map(weight).collect()
}

/// Those that make the classes' `shares` equal.
fn balancing_factors(shares: &[f64]) -> Vec<f64> {
    let present = shares.iter().filter(|&&share| share > 0.0).count() as f64;
    shares.iter().map(|&share| if share > 0.0 { 1.0 / (present * share) } else { 1.0 }).collect()
}
