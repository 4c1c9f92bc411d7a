//! The nets on sets that are built as their original one was.

use anyhow::Result;
use mnist_io::Images;
use ndarray::{Array1, Array2, s};
use nn::{Loss, Settings};
use rayon::prelude::*;
use sgd_core::{Schedule, Seed};
use sgd_learn::Targets;
use sgd_plot::{Sheet, row};

use super::nets::{NETS, final_and_best, ranking, small_net};
use super::pixels::{SIDE, cropped, image, resized};
use crate::experiments::context::Context;
use crate::experiments::experiment::{Experiment, Shown, markdown_table};

/// Of each digit. A drawing is narrower than an image by all but one of its positions.
const DRAWINGS: usize = 12;
const POSITIONS: usize = 4;
const REPORTED_DRAWS: u64 = 20;
const TUNING_DRAWS: u64 = 6;

/// The best of `table2-settings`.
const CHOSEN: Choice = Choice { loss: Loss::Multinomial, step: 0.003, epochs: 100, paper: 0.0 };

pub fn experiments() -> [Experiment; 2] {
    let shifted = "Table 2 again, on shifted digits";
    let settings = "The settings for the shifted digits";
    [
        Experiment::new("table2-shifted", shifted, compute, present),
        Experiment::new("table2-settings", settings, tune, present_tuning).only_on_request(),
    ]
}

#[derive(Clone, Copy)]
struct Choice {
    loss: Loss,
    step: f64,
    epochs: usize,
    /// The value of a pixel without ink; ink is 1.
    paper: f32,
}

impl Choice {
    fn settings(&self, layers: &str) -> Result<Settings> {
        let settings = small_net(layers)?.with_loss(self.loss).with_epochs(self.epochs);
        Ok(settings.with_schedule(Schedule::cosine(self.step)))
    }

    fn loss_name(&self) -> &'static str {
        if self.loss == Loss::Squared { "squared error" } else { "cross-entropy" }
    }
}

/// A row of pixels for each image, and the labels.
type Set = (Array2<f32>, Array1<u32>);

/// Two thirds of each class's images to train on, and the rest to test on.
fn draw_sets(images: &Images, seed: Seed, paper: f32) -> [Set; 2] {
    let order = seed.named("drawings").permutation(images.len());
    let labels = images.labels();
    let mut sets = [Vec::new(), Vec::new()];
    for class in 0..images.targets().outputs() as u32 {
        let drawings = order.iter().filter(|&&index| labels[index] == class).take(DRAWINGS);
        let placed = Vec::from_iter(drawings.flat_map(|&index| shifts(images, index, paper)));
        let shuffled = seed.named("split").nth(class.into()).permutation(placed.len());
        for (rank, &index) in shuffled.iter().enumerate() {
            sets[usize::from(3 * rank >= 2 * placed.len())].push((placed[index].clone(), class));
        }
    }
    sets.map(|set| {
        let pixel = |(row, place): (usize, usize)| set[row].0[[place / SIDE, place % SIDE]];
        (
            Array2::from_shape_fn((set.len(), SIDE * SIDE), pixel),
            set.iter().map(|one| one.1).collect(),
        )
    })
}

/// One digit, scaled to the full height and made binary, at each of its positions.
fn shifts(images: &Images, index: usize, paper: f32) -> [Array2<f32>; POSITIONS] {
    let whole = image(images, index);
    let ink = cropped(&whole);
    let room = SIDE + 1 - POSITIONS;
    let width = (ink.ncols() * SIDE).div_ceil(ink.nrows()).min(room);
    let drawing = resized(ink, (SIDE, width)).mapv(|grey| if grey >= 0.5 { 1.0 } else { paper });
    std::array::from_fn(|position| {
        let left = position + (room - width) / 2;
        let mut placed = Array2::from_elem((SIDE, SIDE), paper);
        placed.slice_mut(s![.., left..left + width]).assign(&drawing);
        placed
    })
}

/// For each net, the final and the best accuracy on each draw.
fn accuracies(images: &Images, choice: Choice, seed: Seed, draws: u64) -> Result<Vec<Array2<f64>>> {
    let one_draw = |draw: u64| -> Result<Vec<[f64; 2]>> {
        let [(x, y), (test, labels)] = draw_sets(images, seed.nth(draw), choice.paper);
        let y = Targets::Classes { labels: y.view(), count: images.targets().outputs() };
        let score = |&(_, layers, _): &(_, &str, _)| {
            let settings = choice.settings(layers)?.with_seed(seed.nth(draw).value());
            final_and_best(&settings, ((&x).into(), y), ((&test).into(), labels.view()))
                .map(Into::into)
        };
        NETS.iter().map(score).collect()
    };
    let by_draw: Vec<_> = (0..draws).into_par_iter().map(one_draw).collect::<Result<_>>()?;
    let of_net = |net: usize| Array2::from(Vec::from_iter(by_draw.iter().map(|nets| nets[net])));
    Ok((0..NETS.len()).map(of_net).collect())
}

fn compute(context: &Context) -> Result<Sheet> {
    let seed = context.seed("reported draws");
    let nets = accuracies(&context.data().train, CHOSEN, seed, REPORTED_DRAWS)?;
    let mut sheet = Sheet::new([
        "network",
        "published",
        "mean",
        "sd",
        "best_epoch_mean",
        "gain",
        "gain_error",
        "draws",
    ]);
    for (index, (name, _, published)) in NETS.into_iter().enumerate() {
        let last = nets[index].column(0);
        let gains = index.checked_sub(1).map(|before| &last - &nets[before].column(0));
        sheet.push(row![
            name,
            published,
            last.mean(),
            last.std(1.0),
            nets[index].column(1).mean(),
            gains.as_ref().and_then(|gains| gains.mean()),
            gains.map(|gains| gains.std(1.0) / (REPORTED_DRAWS as f64).sqrt()),
            REPORTED_DRAWS
        ]);
    }
    Ok(sheet)
}

fn present(_: &str, sheet: &Sheet) -> Shown {
    let [published, mean, sd, best, gain, error] =
        ["published", "mean", "sd", "best_epoch_mean", "gain", "gain_error"]
            .map(|column| sheet.numbers(column));
    let rows = (0..mean.len()).map(|i| {
        let gained =
            if i == 0 { String::new() } else { format!("{:+.1} ± {:.1}", gain[i], error[i]) };
        let name = NETS[i].0;
        format!(
            "{name} | {:.1} | {:.1} ± {:.1} | {:.1} | {gained}",
            published[i], mean[i], sd[i], best[i]
        )
    });
    let table = markdown_table(
        "Network | Published | Final, mean ± SD | Best epoch on the test set | Gain on the row \
         above ± standard error",
        rows,
    );
    let steps_where = |is_clear: bool| {
        let steps = (1..mean.len()).filter(|&i| (gain[i] > 2.0 * error[i]) == is_clear);
        let steps = Vec::from_iter(steps.map(|i| format!("{} over {}", NETS[i].0, NETS[i - 1].0)));
        if steps.is_empty() { "none".into() } else { steps.join(", ") }
    };
    let shortfalls =
        Vec::from_iter((0..mean.len()).map(|i| format!("{:+.1}", best[i] - published[i])));
    let caption = format!(
        "{table}\nThe nets come from LeCun's report *Generalization and network design strategies* \
         (1989). **The recipe for its data is recalled; we could not check it against the report.** \
         We take {DRAWINGS} random MNIST training images of each digit, make each a binary drawing \
         of 16 × 13, and place it at {POSITIONS} horizontal positions in 16 × 16. Of a digit's 48 \
         images, 32 random ones train and 16 test. So a test image is nearly always a shift of a \
         training image, which rewards shared weights.\n\nThese are {} draws of such a set. All five \
         nets are trained by Adam with {} for {} epochs, on a cosine schedule from {}, with ink 1 \
         and paper {}. Those settings were chosen on other draws, by `--only table2-settings`.\n\n\
         - Our ranking is {}.\n\
         - The published gains that it recovers, by over two standard errors: {}.\n\
         - Those that it does not: {}.\n\
         - The levels are not the published ones: our best epochs differ by {} points. The digits \
         here are by many writers, and the training is ours.",
        sheet.last("draws"),
        CHOSEN.loss_name(),
        CHOSEN.epochs,
        CHOSEN.step,
        CHOSEN.paper,
        ranking(&mean),
        steps_where(true),
        steps_where(false),
        shortfalls.join(", ")
    );
    Shown::text(caption)
}

fn tune(context: &Context) -> Result<Sheet> {
    let mut choices = Vec::new();
    for loss in [Loss::Squared, Loss::Multinomial] {
        for paper in [0.0, -1.0] {
            for epochs in [30, 100] {
                choices.extend([0.003, 0.01, 0.03, 0.1].map(|step| Choice {
                    loss,
                    step,
                    epochs,
                    paper,
                }));
            }
        }
    }
    let bar = context.progress(choices.len());
    let mut sheet = Sheet::new(["loss", "paper", "epochs", "learning_rate", "mean"]);
    for choice in choices {
        let seed = context.seed("tuning draws");
        let nets = accuracies(&context.data().train, choice, seed, TUNING_DRAWS)?;
        let finals = Array1::from_iter(nets.iter().flat_map(|net| net.column(0)).copied());
        sheet.push(row![
            choice.loss_name(),
            f64::from(choice.paper),
            choice.epochs,
            choice.step,
            finals.mean()
        ]);
        bar.inc(1);
    }
    Ok(sheet)
}

/// The rows of the tuning's sheet, best first.
fn ranked_choices(sheet: &Sheet) -> Vec<String> {
    let means = sheet.numbers("mean");
    let settings = ["loss", "paper", "epochs", "learning_rate"].map(|column| sheet.texts(column));
    let mut rows = Vec::from_iter(0..means.len());
    rows.sort_by(|&a, &b| means[b].total_cmp(&means[a]));
    let line = |row: usize| {
        format!("{} | {:.1}", settings.each_ref().map(|all| all[row]).join(" | "), means[row])
    };
    rows.into_iter().map(line).collect()
}

fn present_tuning(_: &str, sheet: &Sheet) -> Shown {
    let ranked = ranked_choices(sheet);
    Shown::text(format!(
        "{}\nThe best five of {} settings, by the mean final accuracy of all five nets on \
         {TUNING_DRAWS} draws that are used for nothing else. The ranking of the nets plays no part \
         in the choice. This experiment runs only with `--only table2-settings`.",
        markdown_table(
            "Loss | Paper | Epochs | Step | Mean accuracy",
            ranked.iter().take(5).cloned()
        ),
        ranked.len()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_settings_are_the_best_of_the_saved_tuning() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../results/table2-settings.csv");
        let sheet = Sheet::from_csv(&std::fs::read(path).unwrap()).unwrap();
        let Choice { step, epochs, paper, .. } = CHOSEN;
        let chosen = format!("{} | {paper} | {epochs} | {step} |", CHOSEN.loss_name());
        assert!(ranked_choices(&sheet)[0].starts_with(&chosen));
    }

    #[test]
    fn a_draw_has_the_published_sizes_and_shifts_its_drawings() {
        let images = mnist_io::Dataset::from_bytes(mnist_data::FILES).unwrap().train.first(500);
        let [(x, y), (test, labels)] = draw_sets(&images, Seed::new(1), -1.0);
        let sevens = [&y, &labels].map(|labels| labels.iter().filter(|&&label| label == 7).count());
        assert_eq!((x.dim(), test.dim(), sevens), ((320, 256), (160, 256), [32, 16]));
        let [first, .., last] = shifts(&images, 0, 0.0);
        assert!(first.sum() > 20.0 && first.slice(s![.., ..13]) == last.slice(s![.., 3..]));
    }
}
