//! The nets on MNIST, reduced to their size.

use anyhow::Result;
use ndarray::{Array1, ArrayView1, s};
use nn::{Initialization, Settings, Trainer};
use rayon::prelude::*;
use sgd_learn::{Features, Targets};
use sgd_plot::{Cell, Sheet, row};

use super::nets::{NETS, final_and_best, ranking, small_net};
use super::pixels::reduce;
use crate::experiments::context::Context;
use crate::experiments::experiment::{Experiment, Shown, markdown_table};

pub fn experiment() -> Experiment {
    Experiment::new("table2", "Table 2. The networks that the thesis quotes", compute, present)
}

/// Links, weights, and over the seeds: the final accuracy's mean and SD, and the mean of the best.
fn scores(
    settings: &Settings,
    seeds: &[u64],
    (x, y): (Features, Targets),
    test: (Features, ArrayView1<u32>),
) -> Result<Vec<Cell>> {
    let run = |&seed: &u64| final_and_best(&settings.clone().with_seed(seed), (x, y), test);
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
    let sets = mean.chunks_exact(NETS.len()).zip(images.iter().step_by(NETS.len()));
    let rankings =
        sets.map(|(means, images)| format!("\n- on {images} images: {}", ranking(means)));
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
         is\n{}\n\nThe likely reason for the difference is that MNIST's digits are centred, so that sharing weights between \
         places gains little. The original digits were shifted, as those of the next table are.",
        sheet.last("seeds"),
        rankings.collect::<String>()
    );
    Shown::text(caption)
}
