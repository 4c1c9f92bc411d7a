//! What may be done to a picture without changing its class.

use ndarray::{Array1, Array2, Array3, Axis, array, s};

use super::framing::border;
use super::{Data, ImageLayout};

const MOST_CLASSES: usize = 64;
const MOST_OF_A_CLASS: usize = 40;
/// In standard deviations. Pictures that face either way alike pass it in under one test of a hundred.
const PLAIN_EVIDENCE: f32 = 4.0;

/// Whether its images are grey, and most have a black border.
pub(crate) fn is_on_black(data: &Data, layout: &ImageLayout) -> bool {
    let sample = (0..data.rows()).step_by(data.rows().div_ceil(200).max(1));
    let black = sample.clone().filter(|&row| border(grey(data, layout, row).view()).abs() < 0.15);
    layout.colours == 1 && 2 * black.count() > sample.len()
}

/// Whether no class tends to face one way, as letters and arrows do.
pub(crate) fn may_be_mirrored(data: &Data, layout: &ImageLayout) -> bool {
    let mut classes = vec![Vec::new(); layout.classes.len().min(MOST_CLASSES)];
    for row in 0..data.rows() {
        let class = classes.get_mut(data.labels[row] as usize);
        if let Some(own) = class.filter(|own| own.len() < MOST_OF_A_CLASS) {
            own.push(grey(data, layout, row));
        }
    }
    [lopsidedness, slants].into_iter().all(|facing| agreement(&classes, facing) < PLAIN_EVIDENCE)
}

fn grey(data: &Data, layout: &ImageLayout, row: usize) -> Array2<f32> {
    let mut image = Array3::zeros((layout.size.0, layout.size.1, layout.colours));
    data.features().copy_row(row, image.as_slice_mut().expect("it was just made"));
    image.sum_axis(Axis(2)) / layout.colours as f32
}

/// A picture less its mirror image, which tells of figures that keep their place.
fn lopsidedness(image: &Array2<f32>) -> Array1<f32> {
    let half = image.ncols() / 2;
    let mirrored = image.slice(s![.., ..;-1]);
    Array1::from_iter(&image.slice(s![.., ..half]) - &mirrored.slice(s![.., ..half]))
}

/// Sums over a picture's edges that a mirror negates, which tell of figures wherever they stand.
fn slants(image: &Array2<f32>) -> Array1<f32> {
    let mut sums = Array1::zeros(3);
    for square in image.windows((2, 2)) {
        let across = square[[0, 1]] + square[[1, 1]] - square[[0, 0]] - square[[1, 0]];
        let down = square[[1, 0]] + square[[1, 1]] - square[[0, 0]] - square[[0, 1]];
        sums += &array![across * down, across * across.abs(), across * down.abs()];
    }
    sums
}

/// How far the pictures of a class agree in their `facing`, which a mirror negates. If each were as
/// likely as its mirror image, the cosine between two would have a mean of 0; this is the z of their sum.
fn agreement(classes: &[Vec<Array2<f32>>], facing: fn(&Array2<f32>) -> Array1<f32>) -> f32 {
    let unit = |vector: Array1<f32>| &vector / vector.dot(&vector).sqrt().max(1e-3);
    let (mut sum, mut variance) = (0.0, f32::MIN_POSITIVE);
    for pictures in classes {
        let units = Vec::from_iter(pictures.iter().map(facing).map(unit));
        for (place, first) in units.iter().enumerate() {
            for cosine in units[..place].iter().map(|second| first.dot(second)) {
                sum += cosine;
                variance += cosine * cosine;
            }
        }
    }
    sum / variance.sqrt()
}
