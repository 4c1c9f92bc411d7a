//! Several ways to train a network, each over several seeds.

use ndarray::Array1;
use rayon::prelude::*;
use sgd_core::{Error, Predict, Progress};
use sgd_plot::{Cell, Chart, Figure, Series, Sheet, row};

use crate::{Data, Evaluation, Model, Result, Scores, Training};

/// The runs of some settings. A run that diverges is counted, and is no error.
#[derive(Clone, Debug)]
pub struct Comparison {
    candidates: Vec<Candidate>,
    /// The name of the score that the runs are judged by.
    score: &'static str,
}

#[derive(Clone, Debug)]
struct Candidate {
    settings: nn::Settings,
    /// Those that did not diverge.
    runs: Vec<Run>,
    diverged: usize,
}

#[derive(Clone, Debug)]
struct Run {
    curve: Vec<Progress>,
    /// On the training, validation and test rows.
    scores: [Option<f64>; 3],
}

impl Comparison {
    /// Trains each of `settings` in parallel, with its own seed and those that follow it, to its
    /// last epoch. `finished` is called after each run.
    pub fn run(
        data: &Data,
        test: Option<&Data>,
        settings: &[nn::Settings],
        seeds: usize,
        finished: impl Fn() + Sync,
    ) -> Result<Self> {
        Error::require(
            (1..=1000).contains(&seeds),
            "the number of seeds",
            seeds,
            "from 1 to 1000",
        )?;
        let run = |settings: &nn::Settings, index: usize| {
            let seeded = settings
                .clone()
                .with_seed(settings.seed.wrapping_add(index as u64))
                .with_patience(settings.epochs.max(1));
            let training = Training::new(data, seeded);
            let trained = test.into_iter().fold(training, Training::with_test).run();
            finished();
            match trained {
                Ok(trained) => Ok(Some(Run::new(
                    &trained.model,
                    [Some(&trained.training), trained.validation.as_ref(), trained.test.as_ref()],
                ))),
                Err(crate::Error::Fit(Error::Diverged { .. })) => Ok(None),
                Err(other) => Err(other),
            }
        };
        let candidate = |settings: &nn::Settings| {
            let runs: Vec<Option<Run>> = (0..seeds)
                .into_par_iter()
                .map(|index| run(settings, index))
                .collect::<Result<_>>()?;
            let runs: Vec<Run> = runs.into_iter().flatten().collect();
            Ok(Candidate { settings: settings.clone(), diverged: seeds - runs.len(), runs })
        };
        let score = if data.layout().classes().is_some() { "accuracy" } else { "rmse" };
        Ok(Self { candidates: settings.par_iter().map(candidate).collect::<Result<_>>()?, score })
    }

    /// A row for each of the settings: how many runs diverged, and the others' mean accuracy or
    /// RMSE with its standard deviation.
    pub fn summary(&self) -> Sheet {
        let is_scored = |&(part, _): &(usize, &str)| {
            self.candidates
                .iter()
                .flat_map(|candidate| &candidate.runs)
                .any(|run| run.scores[part].is_some())
        };
        let parts: Vec<_> =
            ["training", "validation", "test"].into_iter().enumerate().filter(is_scored).collect();
        let names = parts
            .iter()
            .flat_map(|(_, name)| [format!("{name}_{}", self.score), format!("{name}_sd")]);
        let mut sheet = Sheet::new(
            ["optimizer", "lr", "batch_size", "seeds", "diverged"]
                .map(String::from)
                .into_iter()
                .chain(names)
                .chain(["schedule".into()]),
        );
        for Candidate { settings, runs, diverged } in &self.candidates {
            let scores = parts
                .iter()
                .flat_map(|&(part, _)| spread(runs.iter().filter_map(|run| run.scores[part])));
            sheet.push(
                [
                    identity(settings),
                    row![runs.len() + diverged, *diverged],
                    scores.map(Cell::from).collect(),
                    row![settings.schedule.name()],
                ]
                .concat(),
            );
        }
        sheet
    }

    /// Each epoch's mean losses with their standard deviations.
    pub fn curves(&self) -> Sheet {
        let mut sheet = Sheet::new([
            "optimizer",
            "lr",
            "batch_size",
            "epoch",
            "loss",
            "loss_sd",
            "validation_loss",
            "validation_loss_sd",
            "schedule",
        ]);
        for candidate in &self.candidates {
            for (epoch, (loss, validation)) in (1..)
                .zip(candidate.losses(LOSSES[0].1).into_iter().zip(candidate.losses(LOSSES[1].1)))
            {
                sheet.push(
                    [
                        identity(&candidate.settings),
                        row![epoch, loss[0], loss[1], validation[0], validation[1]],
                        row![candidate.settings.schedule.name()],
                    ]
                    .concat(),
                );
            }
        }
        sheet
    }

    /// The mean training loss, and any validation loss, with bands of one standard deviation.
    pub fn charts(&self) -> Vec<Chart> {
        let chart = |(title, loss): (&str, Loss)| {
            let finished = self.candidates.iter().filter(|candidate| {
                candidate.runs.iter().any(|run| run.curve.iter().any(|at| loss(at).is_some()))
            });
            let lines = finished.map(|candidate| {
                let (losses, nn::Settings { rule, schedule, batch_size, .. }) =
                    (candidate.losses(loss), &candidate.settings);
                let label = format!(
                    "{}, {} step {}, batch {batch_size}",
                    rule.name(),
                    schedule.name(),
                    crate::rounded(schedule.peak(), 3)
                );
                let points = (1..).map(f64::from).zip(losses.iter().map(|[mean, _]| *mean));
                // A band wider than its mean has no lower edge on a logarithmic axis.
                Series::line(label, points)
                    .band(losses.iter().map(|[mean, sd]| sd.max(0.0).min(0.9 * mean)))
            });
            let lines: Vec<Series> = lines.collect();
            (!lines.is_empty()).then(|| Chart::new("Epoch", title).log_y().with_all(lines))
        };
        LOSSES.into_iter().filter_map(chart).collect()
    }

    pub(crate) fn figure(&self) -> Option<Figure> {
        Some(self.charts()).filter(|charts| !charts.is_empty()).map(|charts| {
            Figure::charts("Mean loss over the seeds, ± one standard deviation", charts)
        })
    }
}

type Loss = fn(&Progress) -> Option<f64>;
const LOSSES: [(&str, Loss); 2] =
    [("Training loss", |at| Some(at.loss)), ("Validation loss", |at| at.validation_loss)];

impl Candidate {
    fn losses(&self, loss: Loss) -> Vec<[f64; 2]> {
        let epochs = self.runs.iter().map(|run| run.curve.len()).min().unwrap_or(0);
        (0..epochs)
            .map(|epoch| spread(self.runs.iter().filter_map(|run| loss(&run.curve[epoch]))))
            .collect()
    }
}

impl Run {
    fn new(model: &Model, evaluations: [Option<&Evaluation>; 3]) -> Self {
        let score = |Scores { accuracy, rmse, .. }| accuracy.or(rmse);
        Self {
            curve: model.history().curve.clone(),
            scores: evaluations.map(|evaluation| score(evaluation?.scores)),
        }
    }
}

fn identity(settings: &nn::Settings) -> Vec<Cell> {
    row![settings.rule.name(), settings.schedule.peak(), settings.batch_size]
}

/// The mean and the standard deviation, each NaN where there are too few values.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let values: Array1<f64> = values.collect();
    [values.mean().unwrap_or(f64::NAN), if values.len() > 1 { values.std(1.0) } else { f64::NAN }]
}
