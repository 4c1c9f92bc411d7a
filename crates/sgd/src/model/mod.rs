//! A fitted estimator with all that it needs to read new data.

pub(crate) mod file;
pub(crate) mod migrations;
mod onnx;
mod verdict;

use std::path::Path;

use ndarray::{Array1, Array2};
use sgd_learn::{Features, History, Loss, Parts, Persist, Predict};
use sgd_support::atomic;

use crate::data::formula::Function;
use crate::data::{Data, Layout};
use crate::encoder::{Encoder, Wide};
use crate::error::{Error, Result};
use crate::families::{Estimator, Method};
pub use file::FileKind;
pub(crate) use verdict::Verdict;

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
    pub(crate) verdict: Verdict,
    /// Of a regression's held-out rows, scaled and rising, for its intervals.
    pub(crate) residuals: Vec<f64>,
    metadata: Option<String>,
}

impl Model {
    pub(crate) fn new(
        layout: Layout,
        encoder: Option<Encoder>,
        method: Method,
        estimator: Estimator,
        baseline: Vec<f64>,
    ) -> Self {
        let (response, verdict, residuals, metadata) = Default::default();
        Self {
            layout,
            encoder,
            response,
            method,
            estimator,
            baseline,
            verdict,
            residuals,
            metadata,
        }
    }

    /// The same model with a text of the caller's own, which its file keeps.
    #[must_use]
    pub fn with_metadata(self, text: String) -> Self {
        Self { metadata: Some(text), ..self }
    }

    /// The text that it was given.
    pub fn metadata(&self) -> Option<&str> {
        self.metadata.as_deref()
    }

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
        self.save_as(FileKind::named_by(path.as_ref()), path.as_ref(), force)
    }

    /// The same, as this `kind` of file whatever its name.
    pub fn save_as(&self, kind: FileKind, path: &Path, force: bool) -> Result<()> {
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
        Some(self.response.as_ref().map_or(name, |function| &function.name).clone())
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
        self.encoder.as_ref().map_or(self.layout.width(), |encoder| match self.method {
            Method::Boost(_) => self.layout.width() + encoder.width(),
            _ => encoder.width(),
        })
    }

    /// The feature of each of its trees' inputs.
    pub(crate) fn features_of_trees(&self) -> impl Iterator<Item = usize> {
        (0..self.layout.predictors()).chain(self.encoder.iter().flat_map(Encoder::scored_features))
    }

    /// Each feature's name with its share of the splits' gain, greatest first; only for boosting.
    pub fn importances(&self) -> Option<Vec<(String, f64)>> {
        let Estimator::Boost(trees) = &self.estimator else { return None };
        let mut shares = vec![0.0; self.layout.predictors()];
        self.features_of_trees()
            .zip(trees.importances())
            .for_each(|(feature, share)| shares[feature] += share);
        Some(self.ranked(shares))
    }

    /// Fails unless it can take every row of `x`.
    pub(crate) fn require_usable(&self, x: Features) -> sgd_core::Result<()> {
        sgd_core::Error::require_size("features", self.layout.width(), x.columns())?;
        let has_texts = x.rows() == 0 || !self.layout.has_text() || !x.texts().is_empty();
        sgd_core::Error::require(
            has_texts,
            "the features",
            "numbers alone",
            "a table's cells with their texts",
        )?;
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
        parts.set_field("inputs", self.encoder.as_ref().map(|encoder| &encoder.inputs));
        if let Some(Encoder { wide, .. }) =
            self.encoder.as_ref().filter(|encoder| !encoder.wide.is_empty())
        {
            parts.set_field("wide_columns", wide);
            for (place, wide) in wide.iter().enumerate() {
                wide.weights.iter().for_each(|weights| {
                    parts.set_tensor(&format!("wide.{place}"), weights.clone())
                });
            }
        }
        parts.set_field("response", &self.response);
        parts.set_field("settings", &self.method);
        parts.set_field("baseline", &self.baseline);
        if self.verdict != Verdict::default() {
            parts.set_field("verdict", self.verdict);
        }
        if !self.residuals.is_empty() {
            parts.set_tensor("residuals", Array1::from(self.residuals.clone()));
        }
        if let Some(text) = &self.metadata {
            parts.set_field("metadata", text);
        }
        self.estimator.store(parts);
    }

    fn restore(parts: &Parts) -> sgd_core::Result<Self> {
        let method: Method = parts.field("settings")?;
        let estimator = method.settings().restore(parts)?;
        let model = Self {
            layout: parts.field("layout")?,
            encoder: restore_encoder(parts, &method)?,
            response: parts.field("response")?,
            method,
            estimator,
            baseline: parts.field("baseline")?,
            verdict: parts.field::<Option<_>>("verdict")?.unwrap_or_default(),
            residuals: restore_residuals(parts)?,
            metadata: parts.field("metadata")?,
        };
        let width = model.layout.width();
        let outputs = model.layout.classes().map_or(1, <[_]>::len);
        let is_valid = match &model.layout {
            Layout::Table(schema) => schema.target.is_some(),
            Layout::Images(images) => {
                (1..=1 << 30).contains(&width)
                    && [1, 3].contains(&images.colours)
                    && model.encoder.is_none()
            }
            Layout::Sparse(sparse) => sparse.indices.is_sorted_by(|a, b| a < b),
        };
        let is_of_target =
            |function: &Function| function.expression.variables().all(|place| place == 0);
        Parts::require(model.response.iter().all(is_of_target), "the response's steps")?;
        Parts::require(is_valid && outputs > 0, "the columns or images")?;
        Parts::require(model.verdict.suits(outputs), "the class of interest")?;
        Parts::require(
            model.encoder.iter().all(|encoder| encoder.suits(&model.layout)),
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

fn restore_residuals(parts: &Parts) -> sgd_core::Result<Vec<f64>> {
    if !parts.tensors.contains_key("residuals") {
        return Ok(Vec::new());
    }
    parts.tensor("residuals").map(|residuals: Array1<f64>| residuals.to_vec())
}

fn restore_encoder(parts: &Parts, method: &Method) -> sgd_core::Result<Option<Encoder>> {
    let mut wide = parts.field::<Option<Vec<Wide>>>("wide_columns")?.unwrap_or_default();
    if !matches!(method, Method::Linear(_)) {
        for (place, wide) in wide.iter_mut().enumerate() {
            wide.weights = Some(parts.tensor(&format!("wide.{place}"))?);
        }
    }
    Ok(parts.field::<Option<_>>("inputs")?.map(|inputs| Encoder { inputs, wide }))
}
