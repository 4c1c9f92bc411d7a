//! The three model families behind one type for settings and one for what they fit.

use ndarray::{Array2, ArrayView2, ShapeBuilder};
use serde::{Deserialize, Serialize};
use sgd_core::{Features, Fit, History, Observer, Parts, Persist, Predict, Result, Split, Targets};

use crate::coder::Coder;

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

/// What a [`Method`] fits. It takes coded inputs; a [`Model`](crate::Model) takes the data as it is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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
    /// The rows that the family fits to, and those it holds out.
    pub(crate) fn split(&self, y: &Targets) -> Result<Split> {
        let (Self::Net(nn::Settings { validation, seed, .. })
        | Self::Linear(sgd_linear::Settings { validation, seed, .. })
        | Self::Boost(sgd_boost::Settings { validation, seed, .. })) = *self;
        Split::new(y, validation, seed)
    }

    /// Shows `job` the inputs that this family's estimator takes for the features `x`.
    pub(crate) fn with_inputs<T>(
        &self,
        coder: Option<&Coder>,
        x: Features,
        job: impl FnOnce(Features) -> T,
    ) -> T {
        let is_linear = matches!(self, Self::Linear(_));
        match coder {
            // With only constant columns there is still a best constant to find.
            _ if x.columns() == 0 && !is_linear => {
                job(ArrayView2::from_shape((x.rows(), 1).strides((0, 0)), &[0.0])
                    .expect("one repeated zero")
                    .into())
            }
            Some(coder) if !is_linear => job((&coder.apply::<f32>(x)).into()),
            Some(coder) if !coder.leaves_alone(x) => job((&coder.apply::<f64>(x)).into()),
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
