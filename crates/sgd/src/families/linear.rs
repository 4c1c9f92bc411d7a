//! Linear models.

use ndarray::Array2;
use sgd_learn::{Examples, Features, Fit, Loss, Observer, Parts, Persist};
use sgd_linear::Settings;

use super::{Estimator, Family, Inputs, Method, OutOfFold};
use crate::data::Data;
use crate::encoder::{Encoder, Learnt};
use crate::error::Result;

impl From<Settings> for Method {
    fn from(settings: Settings) -> Self {
        Self::Linear(settings)
    }
}

impl Family for Settings {
    fn name(&self) -> &'static str {
        "linear"
    }

    fn hold_out(&self) -> (f64, u64) {
        Fit::hold_out(self)
    }

    fn loss(&self) -> Option<Loss> {
        self.loss
    }

    fn for_data(&self, _: &Data) -> Method {
        self.clone().into()
    }

    fn for_refit(&self, _: usize) -> Method {
        self.clone().with_validation(0.0).into()
    }

    fn require_suitable(&self, _: &Data) -> Result<()> {
        Ok(())
    }

    fn encoder(&self, data: &Data, examples: &Examples) -> Result<Option<Learnt>> {
        Ok(Encoder::for_linear(data, examples, self)?.map(Learnt::from))
    }

    fn inputs<'x>(
        &self,
        encoder: Option<&Encoder>,
        x: Features<'x>,
        _: &Array2<f64>,
    ) -> Inputs<'x> {
        let is_mostly_zeros = |encoder: &Encoder| encoder.inputs.len() > (4 * x.columns()).max(256);
        match encoder {
            Some(encoder) if !encoder.wide.is_empty() || is_mostly_zeros(encoder) => {
                Inputs::Sparse(encoder.sparse(x))
            }
            Some(encoder) if !encoder.leaves_alone(x) => Inputs::Double(encoder.apply(x)),
            _ => Inputs::Same(x),
        }
    }

    fn fit(&self, examples: &Examples, observer: Observer) -> Result<(Estimator, OutOfFold)> {
        Ok((Estimator::Linear(self.fit_examples(examples, observer)?), None))
    }

    fn restore(&self, parts: &Parts) -> sgd_core::Result<Estimator> {
        Persist::restore(parts).map(Estimator::Linear)
    }
}
