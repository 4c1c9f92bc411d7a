//! Table 2: the networks that the thesis only quotes.

use anyhow::Result;
use mnist_io::Images;
use ndarray::{Array1, Array2, ArrayView1, s};
use nn::{Activation, Initialization, Layer, Loss, Predict, Settings, Trainer};
use rayon::prelude::*;
use sgd_core::{Features, Rule, Schedule, Targets, metrics};
use sgd_plot::{Cell, Sheet, row};

use super::context::Context;
use super::experiment::{Experiment, Shown, markdown_table};

const SIDE: usize = 16;
/// Name, hidden layers, and published accuracy.
const NETS: [(&str, &str, f64); 5] = [
    ("Net-1", "none", 80.0),
    ("Net-2", "12", 87.0),
    ("Net-3", "local1@3/s2/p1, local1@5/s2/p2", 88.5),
    ("Net-4", "conv2@3/s2/p1/unit-bias, local1@5/s2/p2", 94.0),
    ("Net-5", "conv2@3/s2/p1/unit-bias, conv4@5/s2/p2/unit-bias", 98.4),
];

pub fn experiment() -> Experiment {
    Experiment::new("table2", "Table 2. The networks that the thesis quotes", compute, present)
}

/// Each new pixel is the mean of the area that it covers.
fn reduce(images: &Images) -> Array2<f32> {
    let (height, width) = images.size();
    let overlaps = |side: usize, cell: usize| {
        let from = cell * side;
        let to = (cell + 1) * side;
        (from / SIDE..to.div_ceil(SIDE)).map(move |old| {
            (old, (to.min((old + 1) * SIDE) - from.max(old * SIDE)) as f32 / side as f32)
        })
    };
    let mut reduced = Array2::zeros((images.len(), SIDE * SIDE));
    let mut pixels = vec![0.0_f32; height * width];
    for (image, mut row) in reduced.rows_mut().into_iter().enumerate() {
        images.features().copy_row(image, &mut pixels);
        for (cell, value) in row.iter_mut().enumerate() {
            let line = |y: usize| {
                overlaps(width, cell % SIDE)
                    .map(|(x, share)| share * pixels[y * width + x])
                    .sum::<f32>()
            };
            *value = overlaps(height, cell / SIDE).map(|(y, share)| share * line(y)).sum();
        }
    }
    reduced
}

fn small_net(layers: &str) -> Result<Settings> {
    let settings = Settings::mlp()
        .with_layers(Layer::parse_list(layers, Activation::Tanh)?)
        .with_loss(Loss::Squared);
    Ok(settings
        .with_initialization(Initialization::Glorot)
        .with_rule(Rule::ADAM)
        .with_schedule(Schedule::cosine(0.01))
        .with_batch_size(32))
}

/// Links, weights, and over the seeds: the final accuracy's mean and SD, and the mean of the best.
fn scores(
    settings: &Settings,
    seeds: &[u64],
    (x, y): (Features, Targets),
    (test, labels): (Features, ArrayView1<u32>),
) -> Result<Vec<Cell>> {
    let run = |&seed: &u64| -> Result<(f64, f64)> {
        let mut trainer = Trainer::new(&settings.clone().with_seed(seed), x, y)?;
        let mut last = 0.0;
        let mut best = 0.0_f64;
        while trainer.next_epoch()?.is_some() {
            last = 100.0 * metrics::accuracy(&trainer.network().predict(test)?, &labels)?;
            best = best.max(last);
        }
        Ok((last, best))
    };
    let (last, best): (Vec<f64>, Vec<f64>) =
        seeds.par_iter().with_max_len(1).map(run).collect::<Result<_>>()?;
    let network = Trainer::new(settings, x, y)?.network();
    let last = Array1::from(last);
    Ok(row![
        network.link_count(),
        network.parameter_count(),
        x.rows(),
        settings.epochs,
        last.mean(),
        last.std(1.0),
        Array1::from(best).mean(),
        seeds.len()
    ])
}

fn compute(context: &Context) -> Result<Sheet> {
    let data = context.data();
    let seeds = context.training_seeds(4);
    let train = reduce(&data.train);
    let test = reduce(&data.test);
    let bar = context.progress(2 * NETS.len() + 1);
    let mut sheet = Sheet::new([
        "network",
        "published",
        "links",
        "weights",
        "training_images",
        "epochs",
        "mean",
        "sd",
        "best_epoch_mean",
        "seeds",
    ]);
    // The step size and the epochs were chosen by scoring on the last 10,000 training images.
    for (images, epochs) in [(data.train.first(320), 200), (data.train.first(usize::MAX), 10)] {
        for (name, layers, published) in NETS {
            let examples = (train.slice(s![..images.len(), ..]).into(), images.targets());
            let settings = small_net(layers)?.with_epochs(epochs);
            let cells = scores(&settings, &seeds, examples, ((&test).into(), data.test.labels()))?;
            sheet.push([row![name, published], cells].concat());
            bar.inc(1);
        }
    }
    let wide = Settings::thesis(&[300]).with_initialization(Initialization::Glorot).with_epochs(5);
    let examples = (data.train.features(), data.train.targets());
    let cells = scores(&wide, &seeds, examples, (data.test.features(), data.test.labels()))?;
    sheet.push([row!["300 units", 95.3], cells].concat());
    Ok(sheet)
}

fn present(_: &str, sheet: &Sheet) -> Shown {
    let [name, links, weights, images, epochs] =
        ["network", "links", "weights", "training_images", "epochs"]
            .map(|column| sheet.texts(column));
    let [published, mean, sd, best] =
        ["published", "mean", "sd", "best_epoch_mean"].map(|column| sheet.numbers(column));
    let rows = (0..name.len()).map(|i| {
        let spread = if sd[i].is_nan() { String::new() } else { format!(" ± {:.2}", sd[i]) };
        format!(
            "{} | {} | {} | {} | {} | {:.1} | {:.2}{spread} | {:.2}",
            name[i], links[i], weights[i], images[i], epochs[i], published[i], mean[i], best[i]
        )
    });
    let table = markdown_table(
        "Network | Links | Weights | Training images | Epochs | Published | Final, mean ± SD | \
         Best epoch on the test set",
        rows,
    );
    let rankings = (0..name.len() / NETS.len()).map(|set| {
        let mut order: Vec<usize> = (set * NETS.len()..(set + 1) * NETS.len()).collect();
        order.sort_by(|&a, &b| mean[a].total_cmp(&mean[b]));
        format!(
            "\n- on {} images: {}",
            images[order[0]],
            order.iter().map(|&i| name[i]).collect::<Vec<_>>().join(" < ")
        )
    });
    let caption = format!(
        "{table}\nPercent of the test images classified rightly, over {} seeds. The last column \
         picks its epoch by the test set, as the published values of Net-1 to Net-5 do, and so \
         flatters.\n\n**Only the last row can be compared with its published value.** It is \
         LeCun's MNIST network, with one hidden layer and squared error; we train it by the \
         thesis's method from Glorot's first weights.\n\nNet-1 to Net-5 are from *The Elements of \
         Statistical Learning*, §11.7, where they were trained on 320 images of another set and \
         tested on 160. We run them on MNIST reduced to 16 × 16, with tanh hidden units, sigmoid \
         outputs, squared error, and Adam in batches of 32 on a cosine schedule from 0.01. So \
         only their ranking can be compared. The published one rises from Net-1 to Net-5; ours \
         is\n{}",
        sheet.last("seeds"),
        rankings.collect::<String>()
    );
    Shown { figure: None, caption }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nets_have_the_published_links_and_weights() {
        let x = Array2::<f32>::zeros((10, 256));
        let y = Array1::from_iter(0..10_u32);
        let counts = NETS.map(|(_, layers, _)| {
            let network = Trainer::new(&small_net(layers).unwrap(), &x, &y).unwrap().network();
            (network.link_count(), network.parameter_count())
        });
        assert_eq!(counts, [(2570, 2570), (3214, 3214), (1226, 1226), (2266, 1132), (5194, 1060)]);
    }

    #[test]
    fn reducing_keeps_each_images_mean() {
        let images = mnist_io::Dataset::from_bytes(mnist_data::FILES).unwrap().train.first(5);
        let [before, after] = [images.normalized(), reduce(&images)]
            .map(|pixels| pixels.mean_axis(ndarray::Axis(1)).unwrap());
        assert!((before - after).iter().all(|difference| difference.abs() < 1e-6));
    }
}
