//! A network's run, saved between two epochs.

use std::path::{Path, PathBuf};

use nn::Trainer;
use sgd_core::Real;
use sgd_learn::{Dependence, Examples, Observer, Parts, Persist};
use sgd_support::atomic;
use sha2::{Digest, Sha256};

use crate::data::{Data, Layout, Reading};
use crate::encoder::Encoder;
use crate::error::{Error, Result};
use crate::families::{Estimator, Method, true_cause};
use crate::model::{Model, Verdict, file, migrations};

/// The model so far, and all that its run needs to continue bit for bit.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    model: Model,
    state: nn::State,
    data: Fingerprint,
    rows_digest: Option<String>,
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

    /// Reads the data to continue on, with its columns typed as they were when the run began.
    pub fn open_data(&self, path: impl AsRef<Path>, reading: &Reading) -> Result<Data> {
        migrations::open_as_then(&self.model.layout, path.as_ref(), reading)
    }

    pub(crate) fn verdict(&self) -> Verdict {
        self.model.verdict
    }

    /// How its run encodes its data, which a later release might do otherwise. Fails if this is other `data`.
    pub(crate) fn encoder_for(&self, data: &Data) -> Result<Option<Encoder>> {
        if self.data.matches(&Fingerprint::of(data))
            && self.model.layout.width() == data.layout().width()
        {
            return Ok(self.model.encoder.clone());
        }
        Err(Error::Unsupported(
            "the checkpoint is of other data; give the same file, read in the same way".into(),
        ))
    }

    fn is_of_one_run_with(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|run| run.settings().clone().with_epochs(0));
        self.data.single == other.data.single
            && self.rows_digest == other.rows_digest
            && own == others
    }

    /// Fails unless this is the same run, though perhaps a longer one.
    fn require_same_run(&self, settings: &nn::Settings, examples: &Examples) -> Result<()> {
        if self.rows_digest != rows_digest(examples) {
            return Err(Error::Unsupported(
                "the checkpoint's rows had other `weights`, `class_weight`, `group` or `time`; give those as they were".into(),
            ));
        }
        let [saved, given] = [self.settings(), settings]
            .map(|settings| serde_json::json!(settings.clone().with_epochs(0)));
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
        parts.set_field("data_sha256", &self.data.single);
        if let Some(rows_digest) = &self.rows_digest {
            parts.set_field("rows_sha256", rows_digest);
        }
        if let Some(double) = &self.data.double {
            parts.set_field("data_sha256_f64", double);
        }
    }

    fn restore(parts: &Parts) -> sgd_core::Result<Self> {
        let model = Model::restore(parts)?;
        let single: Option<String> = parts.field("data_sha256")?;
        let Some(single) = single.filter(|_| matches!(model.method, Method::Net(_))) else {
            let expected = "a checkpoint, as `checkpoint` writes";
            return Err(sgd_core::Error::setting("this file", "a finished model", expected));
        };
        let data = Fingerprint { single, double: parts.field("data_sha256_f64")? };
        Ok(Self {
            model,
            state: Persist::restore(parts)?,
            data,
            rows_digest: parts.field("rows_sha256")?,
        })
    }
}

/// Where a run is saved after each epoch, and what it continues.
#[derive(Default)]
pub(crate) struct Checkpointing {
    pub path: Option<PathBuf>,
    pub resumed: Option<Checkpoint>,
    pub force: bool,
}

impl Checkpointing {
    pub(crate) fn is_wanted(&self) -> bool {
        self.path.is_some() || self.resumed.is_some()
    }

    /// Fails if saving would lose a file other than a checkpoint of the run that is resumed.
    pub(crate) fn require_replaceable(&self) -> Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| !self.force) else { return Ok(()) };
        let is_resumed = |_| {
            let both = self.resumed.as_ref().zip(Checkpoint::load(path).ok());
            Ok(both.is_some_and(|(resumed, there)| resumed.is_of_one_run_with(&there)))
        };
        atomic::require_replaceable(
            path,
            "a checkpoint of a run that `resume` continues",
            is_resumed,
        )
        .map_err(|error| file::unwritten(path, error))
    }

    /// Fits a network to the `examples` of `data`. `model` makes a whole model of it.
    pub(crate) fn fit(
        self,
        method: &Method,
        data: &Data,
        examples: &Examples,
        model: impl Fn(Estimator) -> Model,
        observer: Observer,
    ) -> Result<Estimator> {
        let Method::Net(settings) = method else {
            return Err(Error::Unsupported("only networks have checkpoints".into()));
        };
        let fingerprint = Fingerprint::of(data);
        let rows_digest = rows_digest(examples);
        let mut trainer = Trainer::from_examples(settings, examples)?;
        if let Some(resumed) = self.resumed {
            resumed.require_same_run(settings, examples)?;
            trainer = trainer.resume(resumed.state)?;
        }
        while let Some(progress) =
            trainer.next_epoch().map_err(|error| true_cause(error, settings))?
        {
            if let Some(path) = &self.path {
                let model = model(Estimator::Net(trainer.network()));
                let checkpoint = Checkpoint {
                    model,
                    state: trainer.state(),
                    data: fingerprint.clone(),
                    rows_digest: rows_digest.clone(),
                };
                file::save(&checkpoint, path)?;
            }
            if observer(&progress).is_break() {
                break;
            }
        }
        Ok(Estimator::Net(trainer.network()))
    }
}

/// Tells one data set from another, by digests of its features in single and double precision.
#[derive(Clone, Debug, PartialEq)]
struct Fingerprint {
    single: String,
    /// Pixels have no more than single precision, and early checkpoints have no such digest.
    double: Option<String>,
}

impl Fingerprint {
    fn of(data: &Data) -> Self {
        let is_table = !matches!(data.layout(), Layout::Images(_));
        Self { single: digest::<f32>(data), double: is_table.then(|| digest::<f64>(data)) }
    }

    fn matches(&self, now: &Self) -> bool {
        self.single == now.single && (self.double.is_none() || self.double == now.double)
    }
}

fn digest<T: Real + bytemuck::Pod>(data: &Data) -> String {
    let x = data.features();
    let y = data.targets();
    let mut digest = Sha256::new();
    let mut features = vec![T::of(0.0); x.columns()];
    for row in 0..x.rows() {
        x.copy_row(row, &mut features);
        // A NaN has many spellings in bits.
        features
            .iter_mut()
            .filter(|cell| cell.is_nan())
            .for_each(|cell| *cell = T::of(f64::INFINITY));
        digest.update(bytemuck::cast_slice(&features));
        digest.update(y.value(row).to_le_bytes());
    }
    x.texts().iter().for_each(|text| digest.update(text));
    file::hex(digest)
}

/// A digest of the rows' weights and of their split, unless both are the usual ones.
fn rows_digest(examples: &Examples) -> Option<String> {
    let is_usual =
        examples.weights().is_none() && matches!(examples.dependence(), Dependence::None);
    (!is_usual).then(|| {
        let mut digest =
            Sha256::new_with_prefix(bytemuck::cast_slice(examples.weights().unwrap_or_default()));
        examples
            .split()
            .validation
            .iter()
            .for_each(|&row| digest.update((row as u64).to_le_bytes()));
        file::hex(digest)
    })
}
