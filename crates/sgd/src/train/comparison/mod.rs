//! Several ways to train a network, each over several seeds.

mod runs;

use ndarray::Array1;
use rayon::prelude::*;
use sgd_core::{Error, Name, Sweep};
use sgd_learn::Progress;
use sgd_plot::{Cell, Chart, Figure, Series, Sheet, row};

use crate::choices::Net;
use crate::data::Data;
use crate::error::Result;
use runs::{Configuration, Trainer};

/// The runs of some settings. A run that diverges is counted, and is no error.
#[derive(Clone, Debug)]
pub struct Comparison {
    configurations: Vec<Configuration>,
    /// The name of the score that the runs are judged by.
    score: &'static str,
}

impl Comparison {
    /// Steps of 1 and 3.16 times the powers of ten, and then two between the best and its neighbours.
    pub const SWEEP: Sweep = Sweep { per_decade: 2, reach: 2, halvings: 1 };

    /// Trains each of the `choices` in parallel, with its own seed and those that follow it, and to
    /// its last epoch unless it has a patience. `finished` is called after each run.
    pub fn run(
        data: &Data,
        test: Option<&Data>,
        choices: &[Net],
        seeds: usize,
        finished: impl Fn() + Sync,
    ) -> Result<Self> {
        let entrants = Vec::from_iter(choices.iter().map(|choice| (choice.clone(), false)));
        Self::run_tuning(data, test, &entrants, seeds, finished)
    }

    /// The same, but a choice that is paired with `true` gets the step size at which its mean
    /// validation loss is least.
    pub fn run_tuning(
        data: &Data,
        test: Option<&Data>,
        choices: &[(Net, bool)],
        seeds: usize,
        finished: impl Fn() + Sync,
    ) -> Result<Self> {
        let name = Name::option("the number of seeds", "seeds");
        Error::require((1..=1000).contains(&seeds), name, seeds, "from 1 to 1000")?;
        let is_any_tuned = choices.iter().any(|(_, is_tuned)| *is_tuned);
        let trainer = Trainer { data, test, seeds, holds_out: is_any_tuned, finished: &finished };
        let configuration = |(choice, is_tuned): &(Net, bool)| match is_tuned {
            true => trainer.at_best_step(choice),
            false => trainer.configuration(choice),
        };
        let score = if data.layout().classes().is_some() { "accuracy" } else { "rmse" };
        Ok(Self {
            configurations: choices.par_iter().map(configuration).collect::<Result<_>>()?,
            score,
        })
    }

    /// The mean validation loss at each step size that was tried, if any best step was sought.
    pub fn sweep(&self) -> Option<(Sheet, Chart)> {
        let swept = self.configurations.iter().filter_map(|own| Some((own, own.sweep.as_ref()?)));
        let least = swept.clone().map(|(_, trials)| trials.least_loss()).reduce(f64::min)?;
        let highest = swept
            .clone()
            .map(|(_, trials)| trials.least_loss())
            .filter(|loss| loss.is_finite())
            .fold(least, f64::max);
        let mut sheet = Sheet::new([
            "optimizer",
            "lr",
            "batch_size",
            "validation_loss",
            "schedule",
            "activation",
        ]);
        let mut chart = Chart::new("Learning rate", "Validation loss").log_x().log_y();
        if least > 0.0 && least.is_finite() {
            chart = chart.y_range(0.85 * least, f64::max(10.0 * least, 2.0 * highest));
        }
        for (color, (own, trials)) in swept.enumerate() {
            sheet.extend(trials.losses.iter().map(|&(step, loss)| {
                let loss = Some(loss).filter(|loss| loss.is_finite());
                [
                    row![own.optimizer.as_str(), step, own.settings.batch_size, loss],
                    own.last_cells(),
                ]
                .concat()
            }));
            chart = chart
                .with(Series::line(own.label(), trials.losses.clone()).color(color))
                .with(Series::markers("", [(trials.best(), trials.least_loss())]).color(color));
        }
        Some((sheet, chart))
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
                .chain(["schedule".into(), "activation".into()]),
        );
        for configuration @ Configuration { runs, diverged, .. } in &self.configurations {
            let scores = parts
                .iter()
                .flat_map(|&(part, _)| spread(runs.iter().filter_map(|run| run.scores[part])));
            sheet.push(
                [
                    identity(configuration),
                    row![runs.len() + diverged, *diverged],
                    scores.map(Cell::from).collect(),
                    configuration.last_cells(),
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
            "activation",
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
                        configuration.last_cells(),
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
                let losses = configuration.losses(loss);
                let points = (1..).map(f64::from).zip(losses.iter().map(|[mean, _]| *mean));
                // A band wider than its mean has no lower edge on a logarithmic axis.
                Series::line(configuration.label(), points)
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
    fn label(&self) -> String {
        let nn::Settings { schedule, batch_size, .. } = self.settings;
        let activation = self.activation.map(|own| format!(", {}", own.name())).unwrap_or_default();
        let step = sgd_support::wording::rounded(schedule.peak(), 3);
        format!(
            "{}{activation}, {} step {step}, batch {batch_size}",
            self.optimizer,
            schedule.name()
        )
    }

    /// Its schedule and its activation.
    fn last_cells(&self) -> Vec<Cell> {
        row![self.settings.schedule.name(), self.activation.map_or("", nn::Activation::name)]
    }

    fn losses(&self, loss: Loss) -> Vec<[f64; 2]> {
        let epochs = self.runs.iter().map(|run| run.curve.len()).min().unwrap_or(0);
        (0..epochs)
            .map(|epoch| spread(self.runs.iter().filter_map(|run| loss(&run.curve[epoch]))))
            .collect()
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
