//! A linear model of data that is never all in memory.

mod libsvm;
mod progressive;
mod spool;
mod table;

use std::path::{Path, PathBuf};

use ndarray::Array1;
use sgd_core::Seed;
use sgd_learn::{Examples, Targets};
use sgd_linear::{Online, Settings};
use sgd_table::Reader;

use super::stopwatch::Stopwatch;
use crate::choices::{Decision, Linear};
use crate::data::indices::Indices;
use crate::data::source::Source;
use crate::data::{Data, Layout, Reading};
use crate::encoder::Encoder;
use crate::error::{Error, Result};
use crate::evaluate::Evaluation;
use crate::families::{Estimator, Method};
use crate::model::{Model, Verdict};
use progressive::Progressive;
use spool::{Batch, Spool};

const SCORES_AT_ONCE: usize = 1 << 14;

/// A run on a table, a LIBSVM file, a folder of parts or standard input, of any length. Its memory
/// follows the number of terms, and not of rows.
///
/// ```
/// use sgd::{Reading, Stream, choices};
///
/// let (reading, choices) = (Reading::for_target("species"), choices::Linear::default());
/// let streamed = Stream::new("tests/fixtures/penguins.csv".as_ref(), &reading, &choices).run()?;
/// assert!(streamed.progressive.scores.accuracy > Some(0.8));
/// # Ok::<(), sgd::Error>(())
/// ```
pub struct Stream<'a> {
    path: &'a Path,
    reading: &'a Reading,
    choices: &'a Linear,
    decision: Decision,
    observer: Option<&'a mut dyn FnMut(Stage)>,
}

/// How far a stream has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each counts the rows of its stage")]
pub enum Stage {
    /// A table is read once for a sample.
    Sampling {
        rows: usize,
    },
    Reading {
        rows: usize,
    },
    /// `loss` is the progressive loss of the first pass so far.
    Learning {
        rows: usize,
        of: usize,
        loss: f64,
    },
}

/// A finished stream.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Streamed {
    /// The model.
    pub model: Model,
    /// Progressive validation: the scores of what was predicted for each row just before it was
    /// first learnt from. The final model does a little better.
    pub progressive: Evaluation,
    /// The time from the start of reading to the fitted model.
    pub seconds: f64,
    /// What was read, used and left out.
    pub notes: Vec<String>,
    /// What a user should know about the data and the fit.
    pub warnings: Vec<String>,
}

/// All the rows, and what they turned out to hold.
struct Spooled {
    spool: Spool,
    /// Each of its indices' place among the model's inputs, and each of its labels as a target.
    places: Indices,
    target: Box<dyn Fn(f64) -> f64>,
    layout: Layout,
    encoder: Option<Encoder>,
    /// The centres and spreads by which the first inputs were standardised.
    units: Vec<(f64, f64)>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

impl<'a> Stream<'a> {
    /// A run on the data at `path`, where `-` is standard input.
    pub fn new(path: &'a Path, reading: &'a Reading, choices: &'a Linear) -> Self {
        Self { path, reading, choices, decision: Decision::default(), observer: None }
    }

    /// Gives the model and its scores a class of interest, or a threshold.
    #[must_use]
    pub fn with_decision(self, decision: Decision) -> Self {
        Self { decision, ..self }
    }

    /// Shows `observer` its progress.
    #[must_use]
    pub fn with_observer(self, observer: &'a mut dyn FnMut(Stage)) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Reads the data, and learns from it.
    pub fn run(mut self) -> Result<Streamed> {
        let stopwatch = Stopwatch::start();
        self.require_streamable()?;
        let mut spooled = self.spool()?;
        spooled.spool.end_page()?;
        let rowless = Data::without_rows(self.path, spooled.layout.clone());
        let settings = self.choices.online(Some(&rowless))?;
        super::refusals::require_suitable_offset(&rowless, settings.loss)?;
        if spooled.layout.classes().is_some_and(|classes| classes.len() < 2) {
            return Err(Error::file(self.path, sgd_core::Error::SingleClass));
        }
        let (linear, progressive) = self.learn(&mut spooled, &settings)?;
        let Spooled { layout, encoder, units, notes, mut warnings, .. } = spooled;
        let estimator = Estimator::Linear(linear.in_units(units.into_iter()));
        let baseline = progressive.mean_targets();
        let mut model = Model::new(layout, encoder, Method::Linear(settings), estimator, baseline);
        model.verdict = progressive.verdict;
        let progressive = progressive.evaluation();
        warnings.extend(progressive.warnings(&model));
        Ok(Streamed { model, progressive, seconds: stopwatch.seconds(), notes, warnings })
    }

    fn require_streamable(&self) -> Result<()> {
        let Reading { roles, formula, complete_rows, .. } = self.reading;
        if formula.is_some() || *complete_rows || roles.group.is_some() || roles.time.is_some() {
            return Err(Error::Usage("a stream takes no formula, group or time, and keeps incomplete rows; leave out `formula`, `complete_rows`, `group` and `time`".into()));
        }
        self.choices.online(None).map(drop)
    }

    fn show(&mut self, stage: Stage) {
        self.observer.iter_mut().for_each(|observer| observer(stage));
    }

    fn spool(&mut self) -> Result<Spooled> {
        let parts = parts(self.path)?;
        if parts[0].is_dir() {
            return self.spool_table(None, &parts);
        }
        let first = Source::open(&parts[0])?;
        if first.is_libsvm(&self.reading.options) {
            return self.spool_libsvm(first, &parts);
        }
        self.spool_table(Some(first).filter(|_| !parts[0].is_file()), &parts)
    }

    fn require_rows(&self, spool: &Spool) -> Result<()> {
        if spool.rows > 0 {
            Ok(())
        } else {
            Err(Error::file(self.path, "it has no rows with a target"))
        }
    }

    fn learn(
        &mut self,
        spooled: &mut Spooled,
        settings: &Settings,
    ) -> Result<(sgd_linear::Model, Progressive)> {
        let Spooled { spool, places, target, layout, encoder, .. } = spooled;
        let width = encoder.as_ref().map_or(layout.width(), Encoder::width);
        let outputs = layout.classes().map_or(1, <[_]>::len);
        let epochs = settings.epochs.unwrap_or(1);
        let of = spool.rows.saturating_mul(epochs);
        let verdict = Verdict::default().with(&self.decision, layout.classes())?;
        let loss = Method::Linear(settings.clone()).scoring_loss(layout);
        let mut progressive = Progressive::new(loss, outputs, verdict);
        let mut online: Option<Online> = None;
        let mut rows = 0;
        for epoch in 0..epochs {
            let seed = Seed::new(settings.seed).named("stream").nth(epoch as u64);
            spool.shuffled(
                seed,
                (places, width),
                (SCORES_AT_ONCE / outputs).max(4096),
                |batch| {
                    with_examples(batch, layout, target, |examples| {
                        let online = match &mut online {
                            Some(online) => online,
                            None => online.insert(Online::new(settings, examples)?),
                        };
                        let predicted = online.learn(examples)?;
                        if epoch == 0 {
                            progressive.add(examples, predicted);
                        }
                        Ok(())
                    })?;
                    rows += batch.heads.len();
                    self.show(Stage::Learning { rows, of, loss: progressive.loss() });
                    Ok(())
                },
            )?;
            online.iter_mut().for_each(|online| online.end_round(epoch == 0));
        }
        Ok((online.expect("there are rows").model()?, progressive))
    }
}

fn with_examples(
    batch: &Batch,
    layout: &Layout,
    target: &dyn Fn(f64) -> f64,
    job: impl FnOnce(&Examples) -> Result<()>,
) -> Result<()> {
    let values = Array1::from_iter(batch.heads.iter().map(|head| target(head.label)));
    let labels = values.mapv(|class| class as u32);
    let y = layout.classes().map_or((&values).into(), |classes| Targets::Classes {
        labels: labels.view(),
        count: classes.len(),
    });
    let (weights, offsets): (Vec<_>, Vec<_>) =
        batch.heads.iter().map(|head| (head.weight, head.offset)).unzip();
    let mut examples = Examples::part((&batch.x).into(), y)?;
    if weights.iter().any(|&weight| weight != 1.0) {
        examples = examples.with_weights(&weights)?;
    }
    if layout.predictors() < layout.width() {
        examples = examples.with_offsets(&offsets)?;
    }
    job(&examples)
}

/// Fails if the loss cannot take a count or an amount, while its line is still known.
fn require_taken(choices: &Linear, row: usize, label: f64) -> Result<()> {
    let Some(loss) = choices.shared.loss_of_amounts().filter(|loss| !loss.takes(label)) else {
        return Ok(());
    };
    match loss.require_domain(&ndarray::aview1(&[label]).into()) {
        Err(sgd_core::Error::Row { cause, .. }) => Err(sgd_core::Error::Row { row, cause }.into()),
        other => Ok(other?),
    }
}

/// A folder's files in the order of their names, but for hidden ones and marks such as `_SUCCESS`.
/// The table's reader knows folders of Parquet files itself.
fn parts(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() || Reader::is_folder_of_parts(path) {
        return Ok(vec![path.into()]);
    }
    let entries = std::fs::read_dir(path).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let is_part =
        |entry: &std::fs::DirEntry| !entry.file_name().to_string_lossy().starts_with(['.', '_']);
    let mut parts = Vec::from_iter(
        entries
            .map_err(|error| Error::file(path, error))?
            .into_iter()
            .filter(is_part)
            .map(|entry| entry.path()),
    );
    parts.retain(|part| part.metadata().is_ok_and(|about| about.len() > 0));
    parts.sort();
    match parts.iter().find(|part| part.is_dir()) {
        Some(folder) => Err(Error::file(
            folder,
            "this is a folder among the parts; give a folder that holds only files",
        )),
        None if parts.is_empty() => Err(Error::file(path, "the folder holds no files")),
        None => Ok(parts),
    }
}
