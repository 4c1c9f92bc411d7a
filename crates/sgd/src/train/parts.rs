//! A linear model of rows that lie in parts, as on the machines of a cluster.

use sgd_linear::{Query, Settings};

use crate::data::Data;
use crate::encoder::Encoder;
use crate::error::{Error, Result};
use crate::families::{Estimator, Method};
use crate::model::Model;

impl Model {
    /// Fits the linear model of all the parts, without a row leaving its own. The `template` has their
    /// columns, categories and means. `ask` is given a model that can read a part, and returns the sum
    /// of its [`Model::answer`] for each.
    pub fn train_in_parts<E: From<Error> + From<sgd_core::Error>>(
        template: &Data,
        settings: &Settings,
        mut ask: impl FnMut(&Self, &Query) -> Result<Vec<f64>, E>,
    ) -> Result<Self, E> {
        if template.design().is_some() || template.layout().is_wide() {
            let cause = "rows that lie in parts can have no formula, no free text and no column of over 1,000 categories";
            return Err(Error::Unsupported(cause.into()).into());
        }
        let offsets = template.layout().offsets(template.features());
        let examples = template.examples(None, offsets.as_deref())?;
        let encoder = Encoder::for_linear(template, &examples, settings)?;
        let (layout, method) = (template.layout().clone(), Method::Linear(settings.clone()));
        method.with_inputs(&layout, encoder.as_ref(), examples.x(), |x| {
            let encoded = examples.with_features(x)?;
            let plain = Settings::default().with_intercept(settings.intercept);
            let blank = sgd_linear::Online::new(
                &plain.with_loss(encoded.linear_loss(settings.loss)?),
                &encoded,
            )?
            .model()?;
            let model = |linear, baseline| {
                Self::new(
                    layout.clone(),
                    encoder.clone(),
                    method.clone(),
                    Estimator::Linear(linear),
                    baseline,
                )
            };
            let reader = model(blank, examples.mean_targets());
            let (linear, baseline) =
                settings.fit_in_parts(&encoded, |query| ask(&reader, query))?;
            Ok(model(linear, baseline))
        })
    }

    /// One part's sums for a `query`. The part was read by this model's layout.
    pub fn answer(&self, query: &Query, part: &Data) -> Result<Vec<f64>> {
        self.require_usable(part.features())?;
        let offsets = self.layout.offsets(part.features());
        let examples = part.part(offsets.as_deref())?;
        let takes = |row: &usize| self.scoring_loss().takes(examples.y().value(*row));
        if let Some(row) = (0..part.rows()).find(|row| !takes(row)) {
            return Err(sgd_core::Error::Row {
                row,
                cause: "the target is outside the range that its `loss` takes".into(),
            }
            .into());
        }
        Ok(self.with_inputs(examples.x(), |x| query.answer(&examples.with_features(x)?))?)
    }
}
