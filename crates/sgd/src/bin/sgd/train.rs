//! `sgd train`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};
use clap::{Args, Subcommand, value_parser};
use serde_json::json;
use sgd::{
    Checkpoint, Data, Method, Predict, Progress, Report, Schedule, StopReason, Trained, Training,
    rounded,
};

use crate::flags::{BoostFlags, LinearFlags, NetFlags, RunFlags, Steps};
use crate::{console, summary};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Subcommand)]
pub enum Train {
    /// A neural network
    #[command(
        allow_negative_numbers = true,
        after_help = "Examples:
  sgd train net mnist --recipe cnn --out digits.safetensors
  sgd train net penguins.csv --target species --layers 32 --report report"
    )]
    Net {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        flags: NetFlags,
        #[command(flatten)]
        steps: Steps,
        #[command(flatten)]
        stopping: Stopping,
    },
    /// Least squares, or robust, logistic or multinomial regression
    #[command(
        allow_negative_numbers = true,
        after_help = "Example:\n  sgd train linear penguins.csv --target body_mass_g"
    )]
    Linear {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        flags: LinearFlags,
    },
    /// Gradient-boosted trees
    #[command(
        allow_negative_numbers = true,
        after_help = "Example:\n  sgd train boost penguins.csv --target species --out \
                      penguins.safetensors"
    )]
    Boost {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        flags: BoostFlags,
    },
}

#[derive(Args)]
pub struct Common {
    /// Save the model to this file
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    run: RunFlags,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Stopping and resuming")]
pub struct Stopping {
    /// Stop after this many epochs without a better validation loss
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
    /// Save the run to this file after each epoch; Ctrl-C then ends the epoch, saves and stops
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Continue a checkpoint's run bit for bit, with its settings
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Stop after this epoch, but keep the schedule of the whole run
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    stop_after: Option<u64>,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let unstopped = Stopping::default();
        match self {
            Self::Net { common, flags, steps, stopping } => {
                common.train(&stopping, false, |data, resumed| {
                    let mut settings = flags.settings(
                        steps,
                        &common.run,
                        data,
                        resumed.map(Checkpoint::settings),
                    )?;
                    settings.patience = stopping.patience.unwrap_or(settings.patience);
                    if resumed.is_some_and(|run| run.settings().epochs != settings.epochs)
                        && settings.schedule != Schedule::fixed(settings.schedule.peak())
                    {
                        console::note(
                            "warning: the schedule may depend on the number of epochs, so this \
                             can differ from one run of that length; --stop-after pauses a run \
                             without changing it",
                        );
                    }
                    Ok(settings.into())
                })
            }
            Self::Linear { common, flags } => {
                common.train(&unstopped, flags.no_intercept, |data, _| {
                    Ok(flags.settings(&common.run, data)?.into())
                })
            }
            Self::Boost { common, flags } => common
                .train(&unstopped, false, |data, _| Ok(flags.settings(&common.run, data)?.into())),
        }
    }
}

impl Common {
    fn train(
        &self,
        stopping: &Stopping,
        keep_constants: bool,
        method: impl FnOnce(&Data, Option<&Checkpoint>) -> Result<Method>,
    ) -> Result<()> {
        let mut outputs = self.run.outputs()?;
        outputs.file("--checkpoint", stopping.checkpoint.as_ref())?;
        stopping.resume.iter().for_each(|path| outputs.protect(path));
        outputs.file("--out", self.out.as_ref())?;

        let resumed = stopping.resume.as_ref().map(Checkpoint::load).transpose()?;
        let (data, test) = self.run.open(keep_constants)?;
        let trained =
            stopping.fit(method(&data, resumed.as_ref())?, &data, test.as_ref(), resumed)?;
        console::notes(trained.warnings.iter().map(|warning| format!("warning: {warning}")));

        if let Some(path) = &self.out {
            trained.model.save(path)?;
            console::note(format!("Saved the model to {}.", path.display()));
        }
        if let Some(folder) = &self.run.report {
            summary::write_report(&Report::of_training(&trained, &data, test.as_ref())?, folder)?;
        }
        if self.run.json {
            console::say_json(&to_json(&trained, &data))
        } else {
            console::say(summary::training(&trained, &data))
        }
    }
}

impl Stopping {
    fn fit(
        &self,
        method: Method,
        data: &Data,
        test: Option<&Data>,
        resumed: Option<Checkpoint>,
    ) -> Result<Trained> {
        if self.checkpoint.is_some() {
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
        let bar = match &method {
            Method::Net(settings) => console::progress("epoch", settings.epochs),
            Method::Boost(settings) => console::progress("round", settings.trees),
            _ => console::progress("epoch", 1),
        };
        let mut observer = |at: &Progress| {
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
        let mut training = Training::new(data, method).with_observer(&mut observer);
        training = test.into_iter().fold(training, Training::with_test);
        training = self.checkpoint.iter().fold(training, Training::with_checkpoint);
        let trained = resumed.into_iter().fold(training, Training::resuming).run()?;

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
    let history = trained.model.history();
    let mut object = summary::explanation_json(&trained.model);
    object["rows"] = json!(history.rows);
    object["train_seconds"] = json!(trained.seconds);
    object["stop_reason"] = json!(history.stop);
    object["rounds"] = json!(history.curve.len());
    object["warnings"] = json!(trained.warnings);
    for (part, evaluation) in trained.evaluations() {
        object[part] = json!(evaluation);
    }
    if let Some(Ok(guarantee)) = summary::guarantee(trained, data) {
        object["guarantee"] = json!(guarantee);
    }
    object
}
