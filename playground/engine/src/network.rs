//! The network view's jobs. Weights travel as 32-bit floats: each layer's matrix, and then its biases.

use anyhow::{Context, Result, bail, ensure};
use mnist_io::Picture;
use ndarray::{Array1, Array2};
use serde::Deserialize;
use serde_json::{Value, json};
use sgd::nn::{Architecture, Layer, Network, Trainer, Weights};
use sgd::{Data, Layout, Predict, choices, metrics};
use sgd_learn::{History, Targets};

use crate::{Answer, File, host};

pub(crate) fn digits(files: &[File]) -> Result<Data> {
    Ok(Data::from_idx_bytes(files)?)
}

/// A run of `sgd train net`.
#[derive(Deserialize)]
pub(crate) struct Train {
    net: choices::Net,
    shared: choices::Shared,
}

impl Train {
    /// Reports the network at the start and after each epoch.
    pub(crate) fn run(self, files: &[File]) -> Result<Answer> {
        let data = digits(files)?;
        let test = data.test().context("there are no test images")?;
        let settings = self.net.with_shared(self.shared).settings(&data)?;
        let mut trainer = Trainer::new(&settings, data.features(), data.targets())?;
        let first = trainer.network().weights().swap_remove(0);
        let mut accuracies = Vec::new();
        loop {
            let network = trainer.network();
            accuracies.push(accuracy(&network, test)?);
            let so_far = describe(&network, &first, &data, &accuracies)?;
            host::report_progress(&so_far);
            if trainer.next_epoch()?.is_none() {
                return Ok(so_far);
            }
        }
    }
}

fn accuracy(network: &Network, test: &Data) -> Result<f64> {
    let Targets::Classes { labels, .. } = test.targets() else {
        bail!("the images have no classes")
    };
    Ok(metrics::accuracy(&network.predict(test.features())?, &labels)?)
}

/// The `first` weights of the first layer go before the present ones, so that the page can show the change.
fn describe(network: &Network, first: &Weights, data: &Data, accuracies: &[f64]) -> Result<Answer> {
    let Layout::Images(images) = data.layout() else { bail!("these are no images") };
    let layers = network.weights();
    let floats = layers.iter().flat_map(|layer| layer.matrix.iter().chain(&layer.biases));
    let floats = first.matrix.iter().chain(floats);
    let value = json!({
        "architecture": network.architecture(),
        "units": layers[0].biases.len(),
        "size": images.size,
        "classes": images.classes,
        "images": [data.rows(), data.test().map_or(0, Data::rows)],
        "losses": Vec::from_iter(network.history().curve.iter().map(|epoch| epoch.loss)),
        "accuracies": accuracies,
    });
    Ok(Answer { value, bytes: floats.flat_map(|weight| weight.to_le_bytes()).collect() })
}

/// A prediction for a drawing.
#[derive(Deserialize)]
pub(crate) struct Guess {
    architecture: Architecture,
    /// Of the network's images.
    size: (usize, usize),
    /// Of the square pad.
    side: usize,
}

impl Guess {
    /// The drawing is framed as `sgd predict` frames a photograph. A blank one has no answer.
    pub(crate) fn run(self, weights: &[u8], ink: &[u8]) -> Result<Value> {
        let grey = ink.iter().map(|&ink| 1.0 - f32::from(ink) / 255.0).collect();
        let picture = Picture::from_grey(Array2::from_shape_vec((self.side, self.side), grey)?);
        let Some(seen) = picture.framed(self.size) else { return Ok(Value::Null) };
        let row = seen.flatten().insert_axis(ndarray::Axis(0)).to_owned();
        let outputs = restore(self.architecture, weights)?.predict(&row)?;
        Ok(json!({ "seen": Vec::from_iter(row), "probabilities": Vec::from_iter(outputs) }))
    }
}

fn restore(architecture: Architecture, bytes: &[u8]) -> Result<Network> {
    let mut floats = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
    let mut inputs = architecture.input.size();
    let mut layers = Vec::new();
    for layer in &architecture.layers {
        let &Layer::Dense(units, _) = layer else { bail!("the pad takes only dense layers") };
        let matrix = Vec::from_iter(floats.by_ref().take(units * inputs));
        let biases = Array1::from_iter(floats.by_ref().take(units));
        layers.push(Weights::new(Array2::from_shape_vec((units, inputs), matrix)?, biases));
        inputs = units;
    }
    ensure!(floats.next().is_none(), "these weights are of another network");
    Ok(Network::from_parts(architecture, &layers, History::new(0))?)
}
