//! Why SST = SSR + SSE.

use anyhow::Result;
use ndarray::{Array1, Array2};
use sgd_linear::{Fit, Predict, Settings};
use sgd_plot::{Chart, Series, Sheet, row};

use super::context::Context;
use super::experiment::{Experiment, Shown};

const POINTS: usize = 12;
/// Each sum's name and meaning, and the columns whose difference it squares.
const SUMS: [(&str, &str, &str, &str); 3] = [
    ("SST", "from the mean to the data", "mean", "y"),
    ("SSR", "from the mean to the line", "mean", "fitted"),
    ("SSE", "from the line to the data", "fitted", "y"),
];

pub fn experiment() -> Experiment {
    Experiment::new(
        "lecture-sums-of-squares",
        "The geometry of the sums of squares",
        compute,
        present,
    )
}

fn compute(context: &Context) -> Result<Sheet> {
    let x = Array2::from_shape_fn((POINTS, 1), |(row, _)| (row + 1) as f64);
    let noisy = x.iter().zip(context.seed("sums of squares").normals());
    let y = Array1::from_iter(noisy.map(|(x, noise)| 2.0 + 0.8 * x + 2.0 * noise));
    let fitted = Settings::default().fit(&x, &y)?.predict(&x)?;
    let mut sheet = Sheet::new(["x", "y", "fitted", "mean"]);
    sheet.extend((0..POINTS).map(|i| row![x[[i, 0]], y[i], fitted[[i, 0]], y.mean()]));
    Ok(sheet)
}

fn differences(sheet: &Sheet, from: &str, to: &str) -> Array1<f64> {
    sheet.points(from, to).into_iter().map(|(from, to)| to - from).collect()
}

fn present(title: &str, sheet: &Sheet) -> Shown {
    let vectors = SUMS.map(|(_, _, from, to)| differences(sheet, from, to));
    let sums = vectors.each_ref().map(|vector| vector.dot(vector));
    let mut charts = Vec::new();
    for (color, (name, meaning, from, to)) in SUMS.into_iter().enumerate() {
        let ends = sheet.points("x", from).into_iter().zip(sheet.points("x", to));
        let chart = Chart::new("x", "y")
            .title(&format!("{name} = {:.1}, {meaning}", sums[color]))
            .x_range(0.0, POINTS as f64 + 1.0)
            .with(
                Series::line("The least-squares line", sheet.points("x", "fitted")).black().thin(),
            )
            .with(Series::line("The mean", sheet.points("x", "mean")).black().thin().dashed())
            .with_all(ends.map(|(from, to)| Series::line(name, [from, to]).color(color)))
            .with(Series::markers("Data", sheet.points("x", "y")).color(7));
        charts.push(chart);
    }
    charts.push(triangle(sums[1].sqrt(), sums[2].sqrt()));
    let caption = format!(
        "Each sum adds up the squares of its {POINTS} segments, so it is the squared length of a \
         vector of {POINTS} numbers. The normal equations make the residuals perpendicular to the \
         fitted values: the product of the two vectors is {:.6}. So SST = SSR + SSE is Pythagoras's \
         theorem, and R² = {:.3} is the squared cosine of the angle on the left.",
        vectors[1].dot(&vectors[2]).abs(),
        sums[1] / sums[0]
    );
    Shown::charts(title, charts, caption)
}

/// On axes that are about as much wider than high as the panel is.
fn triangle(along: f64, across: f64) -> Chart {
    let height = 1.25 * f64::max(along / 1.45, across);
    let mark = 0.06 * height;
    let sides = [
        [(0.0, 0.0), (along, across)],
        [(0.0, 0.0), (along, 0.0)],
        [(along, 0.0), (along, across)],
    ];
    Chart::new("Along the fitted values", "Along the residuals")
        .title("The three vectors make a right triangle")
        .x_range(-0.145 * height, 1.305 * height)
        .y_range(-0.1 * height, 0.9 * height)
        .with_all((0..3).map(|color| Series::line(SUMS[color].0, sides[color]).color(color)))
        .with(
            Series::line("", [(along - mark, 0.0), (along - mark, mark), (along, mark)])
                .black()
                .thin(),
        )
}
