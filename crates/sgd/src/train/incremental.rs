//! Training that goes on as more rows come.

use sgd_core::Schedule;
use sgd_learn::{Examples, Parts, Persist};
use sgd_linear::Online;

use crate::choices::Decision;
use crate::data::Data;
use crate::encoder::Encoder;
use crate::error::{Error, Result};
use crate::families::{Estimator, Method};
use crate::model::{Model, file};

/// A linear model or a network that learns from one batch of rows after another. The first batch
/// fixes the columns, their categories and their words.
///
/// ```
/// use sgd::{Data, Incremental, Reading, linear};
///
/// let data = Data::open("tests/fixtures/penguins.csv", &Reading::for_target("species"))?;
/// let mut run = Incremental::start(&data, linear::Settings::default())?;
/// run.learn(&data)?;
/// assert!(run.model().evaluate(&data)?.scores.accuracy > Some(0.9));
/// # Ok::<(), sgd::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Incremental {
    model: Model,
    state: State,
}

#[derive(Clone, Debug, PartialEq)]
enum State {
    /// Its inputs are the model's, less these centres and over these spreads.
    Linear(Online, Vec<(f64, f64)>),
    Net(nn::State),
}

impl Incremental {
    /// Learns from a first batch, which need not hold every class of its layout.
    pub fn start(data: &Data, method: impl Into<Method>) -> Result<Self> {
        let method = method.into().settings().for_data(data);
        let (layout, offsets) = (data.layout(), data.layout().offsets(data.features()));
        let examples = data.part(offsets.as_deref())?;
        let (encoder, units) = match &method {
            Method::Linear(settings) if data.design().is_none() => {
                Encoder::for_online(layout, &examples, settings)
            }
            Method::Net(_) if !layout.is_wide() => (
                method.settings().encoder(data, &examples)?.map(|learnt| learnt.encoder),
                Vec::new(),
            ),
            _ => return Err(unsuited()),
        };
        let standardizing = encoder.as_ref().map(|encoder| encoder.in_units(&units));
        let state = method.with_inputs(layout, standardizing.as_ref(), examples.x(), |x| {
            let examples = examples.with_features(x)?;
            match &method {
                Method::Linear(settings) => State::Linear(Online::new(settings, &examples)?, units)
                    .after(&method, &examples),
                _ => State::first_epoch(&method, &examples),
            }
        })?;
        let (estimator, baseline) = (state.estimator()?, examples.mean_targets());
        Ok(Self { model: Model::new(layout.clone(), encoder, method, estimator, baseline), state })
    }

    /// The same run, whose model has this class of interest or threshold.
    pub fn with_decision(self, decision: &Decision) -> Result<Self> {
        Ok(Self { model: self.model.with_decision(decision)?, ..self })
    }

    /// Goes on from a `model` that was trained in any way, with a batch that was read by its layout.
    pub fn after(mut model: Model, data: &Data) -> Result<Self> {
        let offsets = model.layout.offsets(data.features());
        let examples = data.part(offsets.as_deref())?;
        let state = match (&model.estimator, &model.method) {
            (Estimator::Net(network), _) => State::Net(nn::State::of(network.clone())),
            (Estimator::Linear(linear), Method::Linear(settings))
                if model.response.is_none() && settings.degree == 1 =>
            {
                let settings = sgd_linear::Settings::default().with_intercept(settings.intercept);
                let online = model.with_inputs(examples.x(), |x| {
                    Online::after(linear, &settings, &examples.with_features(x)?)
                })?;
                State::Linear(online, Vec::new())
            }
            _ => return Err(unsuited()),
        };
        if let Method::Net(settings) = &mut model.method {
            // A fit ends with small steps, and a large one would undo it.
            settings.schedule = Schedule::fixed(0.1 * settings.schedule.peak());
        }
        // They were those of the model before it moved on.
        model.residuals.clear();
        let mut run = Self { model, state };
        run.learn(data).map(|()| run)
    }

    /// Makes one pass over a batch that was read by the model's layout. If it fails, nothing is changed.
    pub fn learn(&mut self, data: &Data) -> Result<()> {
        let Model { layout, encoder, method, .. } = &self.model;
        if data.layout() != layout {
            return Err(Error::file(&data.path, "its columns or classes are not the model's"));
        }
        self.model.require_usable(data.features())?;
        let offsets = layout.offsets(data.features());
        let examples = data.part(offsets.as_deref())?;
        let units = if let State::Linear(_, units) = &self.state { &units[..] } else { &[] };
        let standardizing = encoder.as_ref().map(|encoder| encoder.in_units(units));
        let state = method.with_inputs(layout, standardizing.as_ref(), examples.x(), |x| {
            self.state.clone().after(method, &examples.with_features(x)?)
        })?;
        self.model.estimator = state.estimator()?;
        self.state = state;
        Ok(())
    }

    /// The model so far.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The bytes of a model file that also holds the run's state.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        file::to_bytes(self).map_err(Error::Unsupported)
    }

    /// The run that those bytes hold.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        file::from_bytes(bytes).map_err(|cause| Error::file("the bytes".as_ref(), cause))
    }
}

fn unsuited() -> Error {
    Error::Unsupported("only a linear model with no formula or powers, or a network without text or thousands of categories, can learn batch by batch".into())
}

impl State {
    fn first_epoch(method: &Method, examples: &Examples) -> Result<Self> {
        let Method::Net(settings) = method else { return Err(unsuited()) };
        Ok(Self::Net(nn::State::after_epoch(None, settings, examples)?))
    }

    fn after(self, method: &Method, examples: &Examples) -> Result<Self> {
        match (self, method) {
            (Self::Linear(mut online, units), Method::Linear(settings)) => {
                online.learn_shuffled(examples, settings.seed)?;
                online.end_round(true);
                Ok(Self::Linear(online, units))
            }
            (Self::Net(state), Method::Net(settings)) => {
                Ok(Self::Net(nn::State::after_epoch(Some(&state), settings, examples)?))
            }
            _ => Err(unsuited()),
        }
    }

    fn estimator(&self) -> Result<Estimator> {
        Ok(match self {
            Self::Linear(online, units) => {
                Estimator::Linear(online.model()?.in_units(units.iter().copied()))
            }
            Self::Net(state) => Estimator::Net(state.network.clone()),
        })
    }
}

impl Persist for Incremental {
    fn store(&self, parts: &mut Parts) {
        match &self.state {
            State::Linear(online, units) => {
                online.store(parts);
                parts.set_field("online_units", units);
            }
            State::Net(state) => state.store(parts),
        }
        self.model.store(parts);
    }

    fn restore(parts: &Parts) -> sgd_core::Result<Self> {
        let model = Model::restore(parts)?;
        let state = match model.method {
            Method::Linear(_) => {
                State::Linear(Online::restore(parts)?, parts.field("online_units")?)
            }
            _ => State::Net(nn::State::restore(parts)?),
        };
        Ok(Self { model, state })
    }
}
