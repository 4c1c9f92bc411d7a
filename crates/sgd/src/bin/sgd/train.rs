//! `sgd train`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};
use clap::{Args, Subcommand, ValueEnum, value_parser};
use serde_json::json;
use sgd::{
    Checkpoint, Data, FileKind, Predict, Progress, Reading, Report, Schedule, StopReason, Trained,
    Training, choices,
};
use sgd_support::wording::rounded;

use crate::flags::{RunFlags, in_flags};
use crate::outputs::Outputs;
use crate::{Usage, console, summary};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Subcommand)]
pub enum Train {
    /// A neural network
    #[command(
        allow_negative_numbers = true,
        after_help = "Examples:
  sgd train net mnist --recipe cnn --out digits.safetensors
  sgd train net photos --out photos.safetensors
  sgd train net penguins.csv --target species --layers 32 --report report"
    )]
    #[group(skip)]
    Net {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        net: choices::Net,
        #[command(flatten)]
        stopping: Stopping,
    },
    /// Least squares, or robust, logistic, multinomial, Poisson, gamma or Tweedie regression
    #[command(
        allow_negative_numbers = true,
        after_help = "Examples:
  sgd train linear penguins.csv --target body_mass_g
  sgd train linear penguins.csv --formula 'body_mass_g ~ species * sex' --complete-rows
  sgd train linear reviews.csv --target label
  sgd train linear clicks.svm.gz --stream"
    )]
    #[group(skip)]
    Linear {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        linear: choices::Linear,
        /// Never hold the data: learn a row at a time, in a random order; --epochs counts the passes
        #[arg(long, conflicts_with_all = ["folds", "refit", "class_weight", "validation_data"])]
        stream: bool,
    },
    /// Gradient-boosted trees
    #[command(
        allow_negative_numbers = true,
        after_help = "Example:\n  sgd train boost penguins.csv --target species --out \
                      penguins.safetensors"
    )]
    #[group(skip)]
    Boost {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        boost: choices::Boost,
    },
    /// Whichever of those three does best in cross-validation on a table
    #[command(
        allow_negative_numbers = true,
        after_help = "Example:\n  sgd train auto penguins.csv --target sex --out penguins.safetensors"
    )]
    Auto {
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
pub struct Common {
    /// Save the model to this file
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Stop early by these rows, and score on them, in place of a share of the data [default: a folder's val pictures]
    #[arg(long, value_name = "DATA", conflicts_with = "validation")]
    validation_data: Option<PathBuf>,
    /// Also cross-validate, on so many folds [default for auto: 5, or 3 from 3,000 rows]
    #[arg(long, value_name = "K")]
    folds: Option<usize>,
    /// Then fit again to every row, for as many rounds as did best on the held-out ones
    #[arg(long)]
    refit: bool,
    /// Weigh the training rows so that every class counts alike
    #[arg(long, ignore_case = true)]
    class_weight: Option<ClassWeight>,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    decision: choices::Decision,
}

#[derive(Clone, Copy, ValueEnum)]
enum ClassWeight {
    Balanced,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Stopping and resuming")]
pub struct Stopping {
    /// Save the run to this file after each epoch; Ctrl-C then ends the epoch, saves and stops
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Continue a checkpoint's run bit for bit, with its settings
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Stop after this epoch, but keep the schedule of the whole run
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), conflicts_with_all = ["folds", "refit"])]
    stop_after: Option<u64>,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let unstopped = Stopping::default();
        match self {
            Self::Net { common, net, stopping } => {
                let choices = net.with_shared(common.run.shared.clone());
                common.train(&stopping, &common.run.reading(), |data, resumed| {
                    let settings = match resumed {
                        Some(checkpoint) => resumed_settings(&choices, checkpoint, data)?,
                        None => choices.settings(data)?,
                    };
                    Ok(Training::new(data, settings))
                })
            }
            Self::Linear { common, linear, stream } => {
                let choices = linear.with_shared(common.run.shared.clone());
                let reading = choices.reading(common.run.reading())?;
                if stream {
                    return crate::stream::run(
                        &common.run,
                        common.out.as_deref(),
                        &common.outputs(&unstopped)?,
                        &reading,
                        &choices,
                        common.decision.clone(),
                    );
                }
                common.train(&unstopped, &reading, |data, _| {
                    Ok(Training::new(data, choices.settings(data)?))
                })
            }
            Self::Boost { common, boost } => {
                let choices = boost.with_shared(common.run.shared.clone());
                let reading = common.run.reading();
                common.train(&unstopped, &reading, |data, _| {
                    Ok(Training::new(data, choices.settings(data)?))
                })
            }
            Self::Auto { common } => common.train(&unstopped, &common.run.reading(), |data, _| {
                let [first, rivals @ ..] = choices::one_of_each(&common.run.shared, data)?;
                Ok(Training::new(data, first).with_rivals(rivals))
            }),
        }
    }
}

fn resumed_settings(
    choices: &choices::Net,
    checkpoint: &Checkpoint,
    data: &Data,
) -> sgd::Result<nn::Settings> {
    let settings = choices.resuming(checkpoint.settings(), data)?;
    let is_fixed = settings.schedule == Schedule::fixed(settings.schedule.peak());
    if checkpoint.settings().epochs != settings.epochs && !is_fixed {
        console::warn(
            "the schedule may depend on the number of epochs, so this can differ from one run of \
             that length; --stop-after pauses a run without changing it",
        );
    }
    Ok(settings)
}

impl Common {
    /// Checks every file that the run will write.
    fn outputs(&self, stopping: &Stopping) -> Result<Outputs> {
        let mut outputs = self.run.outputs(self.validation_data.as_ref())?;
        // Only the library can tell whether a checkpoint is of the run that is resumed.
        outputs.file("--checkpoint", stopping.checkpoint.as_ref(), |_| Ok(()))?;
        if let Some(path) = &stopping.resume {
            outputs.protect(path);
        }
        if self.out.as_deref().is_some_and(|path| FileKind::named_by(path) == FileKind::Onnx) {
            bail!(Usage(
                "--out writes a model file, not ONNX; give another name, and then run sgd export"
                    .into()
            ));
        }
        outputs
            .file("--out", self.out.as_ref(), |path| FileKind::Model.require_replaceable(path))?;
        Ok(outputs)
    }

    fn train(
        &self,
        stopping: &Stopping,
        reading: &Reading,
        training: impl for<'a> FnOnce(&'a Data, Option<&Checkpoint>) -> sgd::Result<Training<'a>>,
    ) -> Result<()> {
        let outputs = self.outputs(stopping)?;
        let resumed = stopping.resume.as_ref().map(Checkpoint::load).transpose()?;
        let (data, test) =
            self.run.open(reading, resumed.as_ref(), self.validation_data.as_deref())?;
        let mut training = training(&data, resumed.as_ref())?
            .with_balanced_classes(self.class_weight.is_some())
            .with_decision(&self.decision)
            .with_force(outputs.is_forced());
        if self.refit {
            training = training.with_refit(true);
        }
        if let Some(folds) = self.folds {
            training = training.with_folds(folds);
        }
        if let Some(test) = &test {
            training = training.with_test(test);
        }
        if let Some(checkpoint) = resumed {
            training = training.resuming(checkpoint);
        }
        let trained = stopping.fit(training)?;
        let told = data.warnings().len() + test.as_ref().map_or(0, |test| test.warnings().len());
        trained.warnings.iter().skip(told).for_each(console::warn);
        console::notes(&trained.notes);

        if let Some(path) = &self.out {
            trained.model.save_with(path, outputs.is_forced())?;
            console::note(format!("Saved the model to {}.", path.display()));
        }
        if let Some(folder) = &self.run.report {
            outputs.write_report(Report::of_training(&trained, &data, test.as_ref())?, folder)?;
        }
        if self.run.json {
            console::say_json(&to_json(&trained, &data))
        } else {
            console::say(summary::training(&trained, &data, &self.run.theory_command(&data)))
        }
    }
}

impl Stopping {
    fn fit(&self, mut training: Training) -> Result<Trained> {
        if let Some(path) = &self.checkpoint {
            training = training.with_checkpoint(path);
            ctrlc::set_handler(|| {
                if INTERRUPTED.swap(true, Ordering::Relaxed) {
                    std::process::exit(1);
                }
                console::note(
                    "\nStopping at the end of this epoch. Another Ctrl-C stops at once, and keeps \
                     the last checkpoint.",
                );
            })?;
        }
        let bar = console::spinner("Training");
        let mut observer = |at: &Progress| {
            if bar.length().is_none() {
                console::show_rounds(&bar, "round");
            }
            bar.set_length(at.rounds as u64);
            bar.set_position(at.round as u64);
            let validation = at
                .validation_loss
                .map_or(String::new(), |loss| format!(", validation {}", rounded(loss, 4)));
            bar.set_message(format!("loss {}{validation}", rounded(at.loss, 4)));
            let is_wanted = INTERRUPTED.load(Ordering::Relaxed)
                || self.stop_after.is_some_and(|last| at.round as u64 >= last);
            if is_wanted && at.round < at.rounds {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let trained = training.with_observer(&mut observer).run()?;

        let history = trained.model.history();
        if let Some(path) = self.checkpoint.as_ref().filter(|_| {
            INTERRUPTED.load(Ordering::Relaxed) && history.stop == StopReason::Interrupted
        }) {
            bail!(
                "interrupted after epoch {}; continue with --resume {}",
                history.curve.len(),
                path.display()
            );
        }
        Ok(trained)
    }
}

fn to_json(trained: &Trained, data: &Data) -> serde_json::Value {
    let mut object = summary::model_json(&trained.model);
    object["train_seconds"] = json!(trained.seconds);
    object["warnings"] = trained.warnings.iter().map(|warning| in_flags(warning)).collect();
    for (part, evaluation) in trained.evaluations() {
        object[part] = summary::evaluation_json(&trained.model, evaluation);
    }
    if let Some(folds) = &trained.cross_validation {
        object["cross_validation"] = json!(folds);
    }
    if !trained.candidates.is_empty() {
        object["candidates"] = json!(trained.candidates);
    }
    if let Some(Ok(guarantee)) = summary::guarantee(trained, data) {
        object["guarantee"] = json!(guarantee);
    }
    object
}
