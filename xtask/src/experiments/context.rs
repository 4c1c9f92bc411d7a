use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use mnist_io::{Dataset, Images};
use sgd_core::Seed;

/// What the experiments of one run share.
#[derive(Clone)]
pub struct Context {
    seed: Seed,
    seeds: Option<u64>,
    data: Arc<Data>,
    pub bars: MultiProgress,
    /// The id of the experiment that it is for.
    pub(super) running: String,
}

pub struct Data {
    pub train: Images,
    pub test: Images,
    pub classes: Vec<i64>,
}

impl Data {
    fn new(dataset: Dataset) -> Result<Self> {
        let test = dataset.test.context(
            "it has no test files, such as t10k-images-idx3-ubyte; the experiments score on them",
        )?;
        Ok(Self { train: dataset.train, test, classes: dataset.classes })
    }
}

impl Context {
    /// Reads `folder` at once, so that a mistake in it costs no time.
    pub fn new(seed: u64, seeds: Option<u64>, folder: Option<&Path>) -> Result<Self> {
        let data = match folder {
            Some(folder) => {
                Data::new(Dataset::open(folder)?).with_context(|| folder.display().to_string())?
            }
            None => Data::new(Dataset::from_bytes(mnist_data::FILES)?)?,
        };
        let bars = MultiProgress::new();
        Ok(Self { seed: Seed::new(seed), seeds, data: data.into(), bars, running: String::new() })
    }

    pub(super) fn seed(&self, purpose: &str) -> Seed {
        self.seed.named(purpose)
    }

    /// The seeds of the training runs: as many as `--seeds` says, or else `default`.
    pub(super) fn training_seeds(&self, default: u64) -> Vec<u64> {
        (0..self.seeds.unwrap_or(default))
            .map(|run| self.seed("training").nth(run).value())
            .collect()
    }

    pub(super) fn data(&self) -> &Data {
        &self.data
    }

    /// A bar that is drawn only on a terminal, and cleared when dropped.
    pub(super) fn progress(&self, length: usize) -> ProgressBar {
        let style = ProgressStyle::with_template("{msg:24}{wide_bar} {percent:>3}%  {eta} left")
            .expect("a valid template");
        let bar =
            ProgressBar::new(length as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        self.bars.add(bar.with_message(self.running.clone()))
    }
}
