//! Networks.

use ndarray::{Array2, Axis};
use nn::Settings;
use sgd_core::{Error, Name};
use sgd_learn::{Examples, Features, Fit, Loss, Observer, Parts, Persist};
use sgd_support::wording::rounded;

use super::{Estimator, Family, Inputs, Method, OutOfFold, require_no_formula};
use crate::data::{Data, Layout};
use crate::encoder::{Encoder, Learnt};
use crate::error::Result;

impl From<Settings> for Method {
    fn from(settings: Settings) -> Self {
        Self::Net(settings)
    }
}

impl Family for Settings {
    fn name(&self) -> &'static str {
        "net"
    }

    fn hold_out(&self) -> (f64, u64) {
        Fit::hold_out(self)
    }

    fn loss(&self) -> Option<Loss> {
        self.loss
    }

    fn for_data(&self, data: &Data) -> Method {
        match data.layout() {
            Layout::Images(images) => self.clone().with_image(images.size).into(),
            _ => self.clone().into(),
        }
    }

    fn for_refit(&self, rounds: usize) -> Method {
        self.clone().with_validation(0.0).with_epochs(rounds).into()
    }

    fn require_suitable(&self, data: &Data) -> Result<()> {
        require_no_formula(data)?;
        data.require_few_cells()?;
        let needs_images =
            self.distortion.is_some() || self.layers.iter().any(nn::Layer::needs_images);
        let expected = "of dense layers for a table; try `recipe = mlp`";
        Ok(Error::require(
            !needs_images || self.image.is_some(),
            "the network",
            "one for images",
            expected,
        )?)
    }

    fn encoder(&self, data: &Data, examples: &Examples) -> Result<Option<Learnt>> {
        Encoder::for_network(data.layout(), examples, self.loss)
    }

    fn require_encodable(
        &self,
        encoder: &Encoder,
        layout: &Layout,
        x: Features,
    ) -> sgd_core::Result<()> {
        encoder.require_within_range(layout, x)
    }

    fn inputs<'x>(
        &self,
        encoder: Option<&Encoder>,
        x: Features<'x>,
        scores: &Array2<f64>,
    ) -> Inputs<'x> {
        match encoder {
            _ if x.columns() == 0 => Inputs::one_zero(x.rows()),
            Some(encoder) if scores.ncols() == 0 => Inputs::Single(encoder.apply(x)),
            Some(encoder) => {
                let both = ndarray::concatenate![
                    Axis(1),
                    encoder.apply(x),
                    scores.mapv(|score| score as f32)
                ];
                Inputs::Single(both.as_standard_layout().into_owned())
            }
            None => Inputs::Same(x),
        }
    }

    fn fit(&self, examples: &Examples, observer: Observer) -> Result<(Estimator, OutOfFold)> {
        let network =
            self.fit_examples(examples, observer).map_err(|error| true_cause(error, self))?;
        Ok((Estimator::Net(network), None))
    }

    fn restore(&self, parts: &Parts) -> sgd_core::Result<Estimator> {
        Persist::restore(parts).map(Estimator::Net)
    }
}

/// Each step multiplies the weights by 1 − step × decay, so a huge decay diverges by itself.
pub(crate) fn true_cause(error: Error, settings: &Settings) -> Error {
    let most = 1.0 / settings.schedule.peak();
    match (&error, settings.rule.get("weight_decay")) {
        (Error::Diverged { .. }, Some(decay)) if decay > most.max(1.0) => {
            let expected = format!("below 1 over the step size, which is {}", rounded(most, 3));
            Error::setting(Name::option("the weight decay", "weight_decay"), decay, expected)
        }
        _ => error,
    }
}
