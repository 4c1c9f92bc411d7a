//! The three model families behind one type for settings and one for what they fit.

use ndarray::{Array2, ArrayView2, ShapeBuilder};
use serde::{Deserialize, Serialize};
use sgd_core::{
    Examples, Features, Fit, History, Loss, Observer, Parts, Persist, Predict, Result, Targets,
};

use crate::Layout;
use crate::encoder::Encoder;

/// A family and its settings. Each family's settings convert into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// A neural network.
    Net(nn::Settings),
    /// A linear model.
    Linear(sgd_linear::Settings),
    /// Boosted trees.
    Boost(sgd_boost::Settings),
}

/// What a [`Method`] fits. It takes encoded inputs; a [`Model`](crate::Model) takes the data as it is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a model has only one")]
pub enum Estimator {
    /// A neural network.
    Net(nn::Network),
    /// A linear model.
    Linear(sgd_linear::Model),
    /// Boosted trees.
    Boost(sgd_boost::Model),
}

macro_rules! methods_from {
    ($($variant:ident $settings:ty),*) => {$(
        impl From<$settings> for Method {
            fn from(settings: $settings) -> Self {
                Self::$variant(settings)
            }
        }
    )*};
}
methods_from!(Net nn::Settings, Linear sgd_linear::Settings, Boost sgd_boost::Settings);

impl Method {
    /// `net`, `linear` or `boost`.
    pub fn family(&self) -> &'static str {
        match self {
            Self::Net(_) => "net",
            Self::Linear(_) => "linear",
            Self::Boost(_) => "boost",
        }
    }

    /// The share of the rows that it holds out, and its seed.
    pub(crate) fn split(&self) -> (f64, u64) {
        let (Self::Net(nn::Settings { validation, seed, .. })
        | Self::Linear(sgd_linear::Settings { validation, seed, .. })
        | Self::Boost(sgd_boost::Settings { validation, seed, .. })) = *self;
        (validation, seed)
    }

    /// The same with nothing held out, for the `rounds` that early stopping chose.
    pub(crate) fn on_every_row(self, rounds: usize) -> Self {
        match self {
            Self::Net(settings) => settings.with_validation(0.0).with_epochs(rounds).into(),
            Self::Linear(settings) => settings.with_validation(0.0).into(),
            Self::Boost(settings) => settings.with_validation(0.0).cut_short(rounds).into(),
        }
    }

    pub(crate) fn chosen_loss(&self) -> Option<Loss> {
        let (Self::Net(nn::Settings { loss, .. })
        | Self::Linear(sgd_linear::Settings { loss, .. })
        | Self::Boost(sgd_boost::Settings { loss, .. })) = *self;
        loss
    }

    /// The loss that decides which scores a model gets. Classes all get the same.
    pub(crate) fn scoring_loss(&self, layout: &Layout) -> Loss {
        if layout.classes().is_some() {
            Loss::Multinomial
        } else {
            self.chosen_loss().unwrap_or(Loss::Squared)
        }
    }

    /// These settings, told the size of the images or which features are categories.
    pub(crate) fn for_layout(mut self, layout: &Layout) -> Self {
        match (&mut self, layout) {
            (Self::Net(settings), Layout::Images(images)) => settings.image = Some(images.size),
            (Self::Boost(settings), _) => {
                settings.categorical =
                    (0..layout.width()).filter(|&feature| layout.is_categorical(feature)).collect();
            }
            _ => {}
        }
        self
    }

    /// Shows `job` the inputs that this family's estimator takes for the features `x`.
    pub(crate) fn with_inputs<T>(
        &self,
        layout: &Layout,
        encoder: Option<&Encoder>,
        x: Features,
        job: impl FnOnce(Features) -> T,
    ) -> T {
        let x = x.with_columns(0..layout.predictors());
        let is_linear = matches!(self, Self::Linear(_));
        match encoder {
            // With only constant columns there is still a best constant to find.
            _ if x.columns() == 0 && !is_linear => {
                job(ArrayView2::from_shape((x.rows(), 1).strides((0, 0)), &[0.0])
                    .expect("one repeated zero")
                    .into())
            }
            Some(encoder) if !is_linear => job((&encoder.apply::<f32>(x)).into()),
            Some(encoder) if !encoder.leaves_alone(x) => job((&encoder.apply::<f64>(x)).into()),
            _ => job(x),
        }
    }
}

impl Fit for Method {
    type Model = Estimator;

    fn fit_observed(&self, x: Features, y: Targets, observer: Observer) -> Result<Estimator> {
        match self {
            Self::Net(settings) => settings.fit_observed(x, y, observer).map(Estimator::Net),
            Self::Linear(settings) => settings.fit_observed(x, y, observer).map(Estimator::Linear),
            Self::Boost(settings) => settings.fit_observed(x, y, observer).map(Estimator::Boost),
        }
    }

    fn fit_examples(&self, examples: &Examples, observer: Observer) -> Result<Estimator> {
        match self {
            Self::Net(settings) => settings.fit_examples(examples, observer).map(Estimator::Net),
            Self::Linear(settings) => {
                settings.fit_examples(examples, observer).map(Estimator::Linear)
            }
            Self::Boost(settings) => {
                settings.fit_examples(examples, observer).map(Estimator::Boost)
            }
        }
    }
}

impl Predict for Estimator {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> Result<Array2<f64>> {
        match self {
            Self::Net(network) => network.predict(x),
            Self::Linear(model) => model.predict(x),
            Self::Boost(model) => model.predict(x),
        }
    }

    fn history(&self) -> &History {
        match self {
            Self::Net(network) => network.history(),
            Self::Linear(model) => model.history(),
            Self::Boost(model) => model.history(),
        }
    }
}

impl Estimator {
    pub(crate) fn store(&self, parts: &mut Parts) {
        match self {
            Self::Net(network) => network.store(parts),
            Self::Linear(model) => model.store(parts),
            Self::Boost(model) => model.store(parts),
        }
    }

    pub(crate) fn restore(method: &Method, parts: &Parts) -> Result<Self> {
        match method {
            Method::Net(_) => Persist::restore(parts).map(Self::Net),
            Method::Linear(_) => Persist::restore(parts).map(Self::Linear),
            Method::Boost(_) => Persist::restore(parts).map(Self::Boost),
        }
    }
}
