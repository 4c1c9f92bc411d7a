//! A fitted estimator with all that it needs to read new data.

pub(crate) mod file;
pub(crate) mod migrations;
mod onnx;

use std::path::Path;

use ndarray::Array2;
use sgd_learn::{Features, History, Loss, Parts, Persist, Predict};
use sgd_support::atomic;

use crate::data::formula::Function;
use crate::data::{Data, Layout};
use crate::encoder::{Encoder, Input};
use crate::error::{Error, Result};
use crate::families::{Estimator, Method};
pub use file::FileKind;

/// An estimator, with the layout of its data, its preprocessing and the settings that made it.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) layout: Layout,
    pub(crate) encoder: Option<Encoder>,
    /// The function of the target that a formula models.
    pub(crate) response: Option<Function>,
    pub(crate) method: Method,
    pub(crate) estimator: Estimator,
    /// The training rows' mean, or each class's share of them.
    pub(crate) baseline: Vec<f64>,
}

impl Model {
    /// Reads a model or a checkpoint. It runs no code, and trusts no size or index in the file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path.as_ref())
    }

    /// Whether a file is named like a model or starts like one. It may still be damaged.
    pub fn is_model_file(path: impl AsRef<Path>) -> bool {
        file::is_model(path.as_ref())
    }

    /// Writes a safetensors file, or ONNX if the name ends in `.onnx`. It replaces only a file of
    /// the same kind, and if writing fails, that is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, false)
    }

    /// The same, but with `force` it replaces a file of any kind.
    pub fn save_with(&self, path: impl AsRef<Path>, force: bool) -> Result<()> {
        let path = path.as_ref();
        let kind = FileKind::named_by(path);
        let unwritten = |error| file::unwritten(path, error);
        if !force {
            kind.require_replaceable(path).map_err(unwritten)?;
        }
        match kind {
            FileKind::Onnx => atomic::write(path, &self.to_onnx()?).map_err(unwritten),
            _ => file::save(self, path),
        }
    }

    /// The bytes of its safetensors file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        file::to_bytes(self).map_err(Error::Unsupported)
    }

    /// Reads a model or a checkpoint from a file's bytes, with the checks of [`Model::load`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        file::from_bytes(bytes).map_err(|cause| Error::file("the bytes".as_ref(), cause))
    }

    /// What it predicts: the target's name, or a formula's function of it such as `log(price)`.
    pub fn response(&self) -> Option<String> {
        let Layout::Table(schema) = &self.layout else { return None };
        let name = &schema.target.as_ref()?.name;
        Some(self.response.map_or(name.clone(), |function| function.name(name)))
    }

    /// What its features and target are.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The settings that made it.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// Its weights or trees.
    pub fn estimator(&self) -> &Estimator {
        &self.estimator
    }

    /// The number of values that the estimator takes for a row, after one-hot coding.
    pub fn inputs(&self) -> usize {
        self.encoder.as_ref().map_or(self.layout.width(), |encoder| encoder.0.len())
    }

    /// Each feature's name with its share of the splits' gain, greatest first; only for boosting.
    pub fn importances(&self) -> Option<Vec<(String, f64)>> {
        let Estimator::Boost(trees) = &self.estimator else { return None };
        Some(self.ranked(trees.importances()))
    }

    /// Fails unless it can take every row of `x`.
    pub(crate) fn require_usable(&self, x: Features) -> sgd_core::Result<()> {
        sgd_core::Error::require_size("features", self.layout.width(), x.columns())?;
        if let Some(encoder) = &self.encoder {
            self.method.settings().require_encodable(encoder, &self.layout, x)?;
        }
        Loss::require_offsets(&self.layout.offsets(x).unwrap_or_default())
    }

    /// Its predictions for all the rows of `data`.
    pub(crate) fn predict_data(&self, data: &Data) -> Result<Array2<f64>> {
        self.predict(data.features()).map_err(|error| data.located(error))
    }

    /// Shows `job` the inputs that its estimator takes for the features `x`.
    pub(crate) fn with_inputs<T>(&self, x: Features, job: impl FnOnce(Features) -> T) -> T {
        self.method.with_inputs(&self.layout, self.encoder.as_ref(), x, job)
    }

    pub(crate) fn ranked(&self, values: impl IntoIterator<Item = f64>) -> Vec<(String, f64)> {
        let mut ranked: Vec<_> = (0..self.layout.width())
            .map(|feature| self.layout.feature_name(feature))
            .zip(values)
            .collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

/// It takes rows as [`Data::features`] holds them, for data of its own layout.
impl Predict for Model {
    fn predict<'x>(&self, x: impl Into<Features<'x>>) -> sgd_core::Result<Array2<f64>> {
        let x = x.into();
        self.require_usable(x)?;
        let mut predicted = self.with_inputs(x, |inputs| self.estimator.predict(inputs))?;
        let offsets = self.layout.offsets(x).unwrap_or_default();
        for (count, offset) in predicted.iter_mut().zip(offsets) {
            *count *= libm::exp(offset);
        }
        Ok(predicted)
    }

    fn history(&self) -> &History {
        self.estimator.history()
    }
}

impl Persist for Model {
    fn store(&self, parts: &mut Parts) {
        parts.set_field("layout", &self.layout);
        parts.set_field("inputs", &self.encoder);
        parts.set_field("response", self.response);
        parts.set_field("settings", &self.method);
        parts.set_field("baseline", &self.baseline);
        self.estimator.store(parts);
    }

    fn restore(parts: &Parts) -> sgd_core::Result<Self> {
        let method: Method = parts.field("settings")?;
        let estimator = method.settings().restore(parts)?;
        let model = Self {
            layout: parts.field("layout")?,
            encoder: parts.field("inputs")?,
            response: parts.field("response")?,
            method,
            estimator,
            baseline: parts.field("baseline")?,
        };
        let width = model.layout.width();
        let outputs = model.layout.classes().map_or(1, <[_]>::len);
        let is_valid = match &model.layout {
            Layout::Table(schema) => schema.target.is_some(),
            Layout::Images(_) => (1..=1 << 30).contains(&width) && model.encoder.is_none(),
        };
        Parts::require(is_valid && outputs > 0, "the columns or images")?;
        Parts::require(
            model
                .encoder
                .iter()
                .flat_map(|encoder| &encoder.0)
                .flat_map(Input::factors)
                .all(|input| input.feature < model.layout.predictors()),
            "the inputs",
        )?;
        let predicted = model.predict(&Array2::<f64>::zeros((0, width)));
        Parts::require(
            predicted.is_ok_and(|none| none.ncols() == outputs) && model.baseline.len() == outputs,
            "the weights or trees",
        )?;
        Ok(model)
    }
}
