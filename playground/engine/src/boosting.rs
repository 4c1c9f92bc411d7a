//! The boosting view's job.

use anyhow::{Result, bail};
use ndarray::{Array1, Array2, Axis};
use serde::Deserialize;
use serde_json::{Value, json};
use sgd::{Data, Estimator, Model, Reading, boost, choices};
use sgd_core::Seed;

const POINTS: u16 = 80;
/// x runs from 0 to this.
const WIDTH: f64 = 10.0;
const NOISE: f64 = 0.7;
/// The places at which the sum is drawn.
const GRID: usize = 501;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Wave,
    Parabola,
    Stairs,
}

impl Shape {
    fn at(self, x: f64) -> f64 {
        match self {
            Self::Wave => 4.0 * libm::sin(x),
            Self::Parabola => 0.35 * (x - 5.0) * (x - 5.0) - 4.0,
            Self::Stairs => 2.5 * (x / 2.5).floor() - 4.0,
        }
    }
}

/// A run of `sgd train boost` on noisy points of a shape, and on the user's own.
#[derive(Deserialize)]
pub(crate) struct Boost {
    shape: Shape,
    seed: u64,
    added: Vec<(f64, f64)>,
    boost: choices::Boost,
    shared: choices::Shared,
}

impl Boost {
    pub(crate) fn run(self) -> Result<Value> {
        let points = self.points();
        // The model is fitted to the very file that the page offers for the command.
        let rows: String = points.iter().map(|(x, y)| format!("{x:?},{y:?}\n")).collect();
        let csv = format!("x,y\n{rows}");
        let data = Data::from_bytes("points.csv", csv.as_bytes(), &Reading::for_target("y"))?;
        let model = Model::train(&data, self.boost.with_shared(self.shared).settings(&data)?)?;
        let Estimator::Boost(trees) = model.estimator() else { bail!("these are no trees") };

        let grid = Array1::linspace(0.0, WIDTH, GRID);
        let at_points = sums(trees, points.iter().map(|&(x, _)| x).collect())?;
        let rounds = at_points.into_iter().zip(sums(trees, grid.clone())?);
        let rounds = rounds
            .map(|(at_points, on_grid)| json!({ "at_points": at_points, "on_grid": on_grid }));
        Ok(
            json!({ "csv": csv, "points": points, "grid": grid.to_vec(), "rounds": Vec::from_iter(rounds) }),
        )
    }

    fn points(&self) -> Vec<(f64, f64)> {
        let hundredths = |value: f64| (100.0 * value).round() / 100.0;
        let places = (0..POINTS).map(|i| WIDTH * (f64::from(i) + 0.5) / f64::from(POINTS));
        let noisy = places.zip(Seed::new(self.seed).named("points").normals());
        let drawn =
            noisy.map(|(x, noise)| (hundredths(x), hundredths(self.shape.at(x) + NOISE * noise)));
        drawn.chain(self.added.iter().copied()).collect()
    }
}

/// The first constant at these `places`, and then the sum after each round.
fn sums(trees: &boost::Model, places: Array1<f64>) -> Result<Vec<Vec<f64>>> {
    let start = vec![trees.start()[0]; places.len()];
    let x: Array2<f64> = places.insert_axis(Axis(1));
    let rounds = trees.predict_each_round(&x)?.map(Vec::from_iter);
    Ok([start].into_iter().chain(rounds).collect())
}
