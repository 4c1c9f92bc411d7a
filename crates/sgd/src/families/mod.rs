//! The model families. Each is one file that implements [`Family`] for its settings.

mod boost;
mod linear;
mod net;

use ndarray::{Array2, ArrayView2, ShapeBuilder};
use serde::{Deserialize, Serialize};
use sgd_learn::{Examples, Features, History, Loss, Observer, Parts, Persist, Predict, Sparse};

use crate::data::{Data, Layout};
use crate::encoder::{Encoder, Learnt};
use crate::error::Result;
pub(crate) use net::true_cause;

/// All that training, predicting and loading need to know of a family.
pub(crate) trait Family {
    /// As the command spells it.
    fn name(&self) -> &'static str;

    /// The share of the rows that it holds out, and its seed.
    fn hold_out(&self) -> (f64, u64);

    /// The loss, if one was chosen.
    fn loss(&self) -> Option<Loss>;

    /// These settings, told what they need to know of the rows that they will be fitted to.
    fn for_data(&self, data: &Data) -> Method;

    /// These settings, for the training rows of one fold.
    fn for_fold(&self, fold: &Data) -> Method {
        self.for_data(fold)
    }

    /// These settings with nothing held out, for the `rounds` that early stopping chose.
    fn for_refit(&self, rounds: usize) -> Method;

    /// Fails, before any work, if it cannot learn from this data.
    fn require_suitable(&self, data: &Data) -> Result<()>;

    /// Learns how a table's features become its inputs; `None` if it takes them as they are.
    fn encoder(&self, data: &Data, examples: &Examples) -> Result<Option<Learnt>>;

    /// Fails unless it can take every row of `x`.
    fn require_encodable(
        &self,
        encoder: &Encoder,
        _: &Layout,
        x: Features,
    ) -> sgd_core::Result<()> {
        encoder.require_defined(x)
    }

    /// The inputs that its estimator takes for the features `x`, with the `scores` of any wide columns.
    fn inputs<'x>(
        &self,
        encoder: Option<&Encoder>,
        x: Features<'x>,
        scores: &Array2<f64>,
    ) -> Inputs<'x>;

    /// Fits an estimator to encoded `examples`.
    fn fit(&self, examples: &Examples, observer: Observer) -> Result<(Estimator, OutOfFold)>;

    /// Reads its estimator from a model file's parts.
    fn restore(&self, parts: &Parts) -> sgd_core::Result<Estimator>;
}

/// An ensemble's predictions for the rows that each member held out.
pub(crate) type OutOfFold = Option<Array2<f64>>;

/// Features, or an encoded copy of them.
pub(crate) enum Inputs<'x> {
    Same(Features<'x>),
    Single(Array2<f32>),
    Double(Array2<f64>),
    Sparse(Sparse),
}

impl Inputs<'_> {
    /// With only constant columns there is still a best constant to find.
    fn one_zero(rows: usize) -> Self {
        let zeros = ArrayView2::from_shape((rows, 1).strides((0, 0)), &[0.0]);
        Self::Same(zeros.expect("one repeated zero").into())
    }
}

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

impl Method {
    /// `net`, `linear` or `boost`.
    pub fn family(&self) -> &'static str {
        self.settings().name()
    }

    pub(crate) fn settings(&self) -> &dyn Family {
        match self {
            Self::Net(settings) => settings,
            Self::Linear(settings) => settings,
            Self::Boost(settings) => settings,
        }
    }

    /// The loss that decides which scores a model gets. Classes all get the same.
    pub(crate) fn scoring_loss(&self, layout: &Layout) -> Loss {
        match layout.classes() {
            Some(_) => Loss::Multinomial,
            None => self.settings().loss().unwrap_or(Loss::Squared),
        }
    }

    /// Shows `job` the inputs that this family's estimator takes for the features `x`.
    pub(crate) fn with_inputs<T>(
        &self,
        layout: &Layout,
        encoder: Option<&Encoder>,
        x: Features,
        job: impl FnOnce(Features) -> T,
    ) -> T {
        let scores = encoder.map(|encoder| encoder.scores(x)).unwrap_or_default();
        self.with_scored_inputs(layout, encoder, x, &scores, job)
    }

    /// The same, where the wide columns have these `scores`.
    pub(crate) fn with_scored_inputs<T>(
        &self,
        layout: &Layout,
        encoder: Option<&Encoder>,
        x: Features,
        scores: &Array2<f64>,
        job: impl FnOnce(Features) -> T,
    ) -> T {
        match self.settings().inputs(encoder, x.with_columns(0..layout.predictors()), scores) {
            Inputs::Sparse(x) => job((&x).into()),
            Inputs::Same(x) => job(x),
            Inputs::Single(x) => job((&x).into()),
            Inputs::Double(x) => job((&x).into()),
        }
    }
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

impl Predict for Estimator {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> sgd_core::Result<Array2<f64>> {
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
}

fn require_no_formula(data: &Data) -> Result<()> {
    match data.design() {
        Some(_) => Err(crate::error::Error::Usage("`formula` is for linear models".into())),
        None => Ok(()),
    }
}
