//! Several ways to train a network, each over several seeds.

use ndarray::Array1;
use rayon::prelude::*;
use sgd_core::{Error, Name};
use sgd_learn::{Predict, Progress};
use sgd_plot::{Cell, Chart, Figure, Series, Sheet, row};

use crate::choices::Net;
use crate::data::Data;
use crate::error::Result;
use crate::evaluate::{Evaluation, Scores};
use crate::model::Model;
use crate::train::Training;

/// The runs of some settings. A run that diverges is counted, and is no error.
#[derive(Clone, Debug)]
pub struct Comparison {
    configurations: Vec<Configuration>,
    /// The name of the score that the runs are judged by.
    score: &'static str,
}

#[derive(Clone, Debug)]
struct Configuration {
    /// The rule as it was chosen, without its recipe's constants.
    optimizer: String,
    settings: nn::Settings,
    /// Those that did not diverge.
    runs: Vec<SeedRun>,
    diverged: usize,
}

#[derive(Clone, Debug)]
struct SeedRun {
    curve: Vec<Progress>,
    /// On the training, validation and test rows.
    scores: [Option<f64>; 3],
}

impl Comparison {
    /// Trains each of the `choices` in parallel, with its own seed and those that follow it, and to
    /// its last epoch unless it has a patience. `finished` is called after each run.
    pub fn run(
        data: &Data,
        test: Option<&Data>,
        choices: &[Net],
        seeds: usize,
        finished: impl Fn() + Sync,
    ) -> Result<Self> {
        Error::require(
            (1..=1000).contains(&seeds),
            Name::option("the number of seeds", "seeds"),
            seeds,
            "from 1 to 1000",
        )?;
        let run = |settings: &nn::Settings, index: usize| {
            let seed = settings.seed.wrapping_add(index as u64);
            let mut training = Training::new(data, settings.clone().with_seed(seed));
            if let Some(test) = test {
                training = training.with_test(test);
            }
            let trained = training.run();
            finished();
            match trained {
                Ok(trained) => Ok(Some(SeedRun::new(
                    &trained.model,
                    [Some(&trained.training), trained.validation.as_ref(), trained.test.as_ref()],
                ))),
                Err(crate::error::Error::Fit(Error::Diverged { .. })) => Ok(None),
                Err(other) => Err(other),
            }
        };
        let configuration = |choice: &Net| {
            let mut settings = choice.settings(data)?;
            settings.patience = choice.patience.unwrap_or(settings.epochs.max(1));
            let optimizer =
                choice.optimizer.map_or(settings.rule.name().into(), |rule| rule.to_string());
            let runs: Vec<Option<SeedRun>> = (0..seeds)
                .into_par_iter()
                .map(|index| run(&settings, index))
                .collect::<Result<_>>()?;
            let runs: Vec<SeedRun> = runs.into_iter().flatten().collect();
            Ok(Configuration { optimizer, settings, diverged: seeds - runs.len(), runs })
        };
        let score = if data.layout().classes().is_some() { "accuracy" } else { "rmse" };
        Ok(Self {
            configurations: choices.par_iter().map(configuration).collect::<Result<_>>()?,
            score,
        })
    }

    /// A row for each of the settings: how many runs diverged, and the others' mean accuracy or
    /// RMSE with its standard deviation.
    pub fn summary(&self) -> Sheet {
        let is_scored = |&(part, _): &(usize, &str)| {
            self.configurations
                .iter()
                .flat_map(|configuration| &configuration.runs)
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
        for configuration @ Configuration { settings, runs, diverged, .. } in &self.configurations {
            let scores = parts
                .iter()
                .flat_map(|&(part, _)| spread(runs.iter().filter_map(|run| run.scores[part])));
            sheet.push(
                [
                    identity(configuration),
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
        for configuration in &self.configurations {
            for (epoch, (loss, validation)) in (1..).zip(
                configuration
                    .losses(LOSSES[0].1)
                    .into_iter()
                    .zip(configuration.losses(LOSSES[1].1)),
            ) {
                sheet.push(
                    [
                        identity(configuration),
                        row![epoch, loss[0], loss[1], validation[0], validation[1]],
                        row![configuration.settings.schedule.name()],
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
            let finished = self.configurations.iter().filter(|configuration| {
                configuration.runs.iter().any(|run| run.curve.iter().any(|at| loss(at).is_some()))
            });
            let lines = finished.map(|configuration| {
                let (losses, nn::Settings { schedule, batch_size, .. }) =
                    (configuration.losses(loss), &configuration.settings);
                let label = format!(
                    "{}, {} step {}, batch {batch_size}",
                    configuration.optimizer,
                    schedule.name(),
                    sgd_support::wording::rounded(schedule.peak(), 3)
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

impl Configuration {
    fn losses(&self, loss: Loss) -> Vec<[f64; 2]> {
        let epochs = self.runs.iter().map(|run| run.curve.len()).min().unwrap_or(0);
        (0..epochs)
            .map(|epoch| spread(self.runs.iter().filter_map(|run| loss(&run.curve[epoch]))))
            .collect()
    }
}

impl SeedRun {
    fn new(model: &Model, evaluations: [Option<&Evaluation>; 3]) -> Self {
        let score = |Scores { accuracy, rmse, .. }| accuracy.or(rmse);
        Self {
            curve: model.history().curve.clone(),
            scores: evaluations.map(|evaluation| score(evaluation?.scores)),
        }
    }
}

fn identity(Configuration { optimizer, settings, .. }: &Configuration) -> Vec<Cell> {
    row![optimizer.as_str(), settings.schedule.peak(), settings.batch_size]
}

/// The mean and the standard deviation, each NaN where there are too few values.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let values: Array1<f64> = values.collect();
    [values.mean().unwrap_or(f64::NAN), if values.len() > 1 { values.std(1.0) } else { f64::NAN }]
}
