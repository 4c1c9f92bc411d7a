//! Table 1: the test accuracy of the thesis's two networks.

use anyhow::Result;
use indicatif::ProgressBar;
use ndarray::Array1;
use nn::{Predict, Settings, Trainer};
use rayon::prelude::*;
use sgd_core::{Schedule, metrics};
use sgd_plot::{Sheet, row};

use super::context::{Context, Data};
use super::experiment::{Experiment, Shown, markdown_table};

pub const ARCHITECTURE_I: [usize; 2] = [32, 32];
pub const ARCHITECTURE_II: [usize; 2] = [196, 49];

/// A training run, from which the table's rows are read as it passes their epochs.
struct Configuration {
    architecture: &'static str,
    hidden: [usize; 2],
    step: f64,
    /// Epochs, and the accuracy that the thesis gives for them.
    published: &'static [(usize, f64)],
}

/// Longest first, so that the threads finish together.
const RUNS: [Configuration; 4] = [
    Configuration {
        architecture: "II",
        hidden: ARCHITECTURE_II,
        step: 0.1,
        published: &[(1, 93.94), (5, 96.60), (20, 97.45)],
    },
    Configuration {
        architecture: "II",
        hidden: ARCHITECTURE_II,
        step: 0.01,
        published: &[(5, 93.39)],
    },
    Configuration {
        architecture: "I",
        hidden: ARCHITECTURE_I,
        step: 0.1,
        published: &[(1, 92.23), (5, 95.30), (20, 95.45)],
    },
    Configuration {
        architecture: "I",
        hidden: ARCHITECTURE_I,
        step: 0.01,
        published: &[(5, 91.80)],
    },
];

pub fn experiment() -> Experiment {
    Experiment::new("table1", "Table 1. Test accuracy of the thesis's networks", compute, present)
}

impl Configuration {
    fn epochs(&self) -> usize {
        self.published[self.published.len() - 1].0
    }

    /// The accuracy in percent after each of the published epochs.
    fn accuracies(&self, data: &Data, seed: u64, bar: &ProgressBar) -> Result<Vec<f64>> {
        let settings = Settings::thesis(&self.hidden).with_schedule(Schedule::fixed(self.step));
        let settings = settings.with_epochs(self.epochs()).with_seed(seed);
        let mut trainer = Trainer::new(&settings, data.train.features(), data.train.targets())?;
        let mut accuracies = Vec::new();
        while let Some(progress) = trainer.next_epoch()? {
            bar.inc(self.hidden[0] as u64);
            if self.published.iter().any(|&(epochs, _)| epochs == progress.round) {
                let predicted = trainer.network().predict(data.test.features())?;
                accuracies.push(100.0 * metrics::accuracy(&predicted, &data.test.labels())?);
            }
        }
        Ok(accuracies)
    }
}

fn compute(context: &Context) -> Result<Sheet> {
    let data = context.data();
    let seeds = context.training_seeds(10);
    let bar = context
        .progress(seeds.len() * RUNS.iter().map(|run| run.epochs() * run.hidden[0]).sum::<usize>());
    let mut rows = Vec::new();
    for run in &RUNS {
        let by_seed =
            seeds.par_iter().with_max_len(1).map(|&seed| run.accuracies(data, seed, &bar));
        let by_seed = by_seed.collect::<Result<Vec<_>>>()?;
        for (index, &(epochs, published)) in run.published.iter().enumerate() {
            let scores: Array1<f64> = by_seed.iter().map(|accuracies| accuracies[index]).collect();
            let min = scores.iter().copied().fold(f64::MAX, f64::min);
            let max = scores.iter().copied().fold(f64::MIN, f64::max);
            let cells = row![
                run.architecture,
                run.step,
                epochs,
                published,
                scores.mean(),
                scores.std(1.0),
                min,
                max,
                seeds.len()
            ];
            rows.push(((run.architecture, epochs), cells));
        }
    }
    rows.sort_by_key(|&(order, _)| order);
    let mut sheet = Sheet::new([
        "architecture",
        "learning_rate",
        "epochs",
        "published",
        "mean",
        "sd",
        "min",
        "max",
        "seeds",
    ]);
    sheet.extend(rows.into_iter().map(|(_, cells)| cells));
    Ok(sheet)
}

fn present(_: &str, sheet: &Sheet) -> Shown {
    let [architecture, step, epochs] =
        ["architecture", "learning_rate", "epochs"].map(|column| sheet.texts(column));
    let [published, mean, sd, min, max] =
        ["published", "mean", "sd", "min", "max"].map(|column| sheet.numbers(column));
    let rows = (0..mean.len()).map(|i| {
        let spread = if sd[i].is_nan() { String::new() } else { format!(" ± {:.2}", sd[i]) };
        let verdict = match published[i] {
            value if value < min[i] => "**below** all our runs",
            value if value > max[i] => "**above** all our runs",
            _ => "within our range",
        };
        format!(
            "{} | {} | {} | {:.2} | {:.2}{spread} | {:.2} to {:.2} | {verdict}",
            architecture[i], step[i], epochs[i], published[i], mean[i], min[i], max[i]
        )
    });
    let table = markdown_table(
        "Architecture | Step | Epochs | Published | Mean ± SD | Range | The published run is",
        rows,
    );
    let caption = format!(
        "{table}\nPercent of the test images classified rightly, over {} seeds. Architecture I \
         has hidden layers of 32 and 32 units, and II of 196 and 49: sigmoids, squared error, one \
         sample a step, in shuffled epochs. Shorter runs are read off the longer ones. Even with \
         the same method, one more run falls outside the range of n others with probability 2/(n \
         + 1).",
        sheet.last("seeds")
    );
    Shown::text(caption)
}
