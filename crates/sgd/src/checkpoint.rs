//! A network's run, saved between two epochs.

use std::path::Path;

use sgd_core::{Parts, Persist, Predict};
use sha2::{Digest, Sha256};

use crate::{Data, Error, Method, Model, Result, file};

/// The model so far, and all that its run needs to continue bit for bit.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub(crate) model: Model,
    pub(crate) state: nn::State,
    pub(crate) data: String,
}

impl Checkpoint {
    /// Reads what [`Training::with_checkpoint`](crate::Training::with_checkpoint) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path.as_ref())
    }

    /// The run's settings.
    pub fn settings(&self) -> &nn::Settings {
        let Method::Net(settings) = &self.model.method else { unreachable!("checked on loading") };
        settings
    }

    /// The epochs done.
    pub fn epochs(&self) -> usize {
        self.model.history().curve.len()
    }

    /// Fails unless this is the same run, though perhaps a longer one.
    pub(crate) fn require_same_run(&self, settings: &nn::Settings, data: &str) -> Result<()> {
        if self.data != data {
            return Err(Error::Unsupported(
                "the checkpoint is of other data; give the same file, read with the same flags"
                    .into(),
            ));
        }
        let [mut saved, mut given] =
            [self.settings(), settings].map(|settings| serde_json::json!(settings));
        (saved["epochs"], given["epochs"]) = Default::default();
        match saved.as_object().into_iter().flatten().find(|(name, value)| given[name] != **value) {
            Some((name, value)) => Err(Error::Unsupported(format!(
                "the checkpoint's {name} is {value}, not {}; leave the settings out to take them \
                 from the checkpoint",
                given[name]
            ))),
            None => Ok(()),
        }
    }
}

impl Persist for Checkpoint {
    fn store(&self, parts: &mut Parts) {
        // The two share one history, and the model's says why it stopped.
        self.state.store(parts);
        self.model.store(parts);
        parts.set_field("data_sha256", &self.data);
    }

    fn restore(parts: &Parts) -> sgd_core::Result<Self> {
        let (model, data): (Model, Option<String>) =
            (Model::restore(parts)?, parts.field("data_sha256")?);
        let Some(data) = data.filter(|_| matches!(model.method, Method::Net(_))) else {
            return Err(sgd_core::Error::setting(
                "this file",
                "a finished model",
                "a checkpoint, as --checkpoint writes",
            ));
        };
        Ok(Self { model, state: Persist::restore(parts)?, data })
    }
}

/// Tells one data set from another.
pub(crate) fn fingerprint(data: &Data) -> String {
    let (x, y, mut digest) = (data.features(), data.targets(), Sha256::new());
    let mut features = vec![0.0_f32; x.columns()];
    for row in 0..x.rows() {
        x.copy_row(row, &mut features);
        features.iter_mut().filter(|cell| cell.is_nan()).for_each(|cell| *cell = f32::INFINITY);
        digest.update(bytemuck::cast_slice(&features));
        digest.update(y.value(row).to_le_bytes());
    }
    file::hex(digest)
}
