//! Images of 16 × 16 from larger ones.

use mnist_io::Images;
use ndarray::{Array2, ArrayView2, Axis, s};

pub const SIDE: usize = 16;

pub fn image(images: &Images, index: usize) -> Array2<f32> {
    let mut pixels = Array2::zeros(images.size());
    images.features().copy_row(index, pixels.as_slice_mut().expect("a new array is contiguous"));
    pixels
}

/// Each new pixel is the mean of the area that it covers.
pub fn resized(image: ArrayView2<f32>, (height, width): (usize, usize)) -> Array2<f32> {
    let overlaps = |old: usize, new: usize, cell: usize| {
        let from = cell * old;
        let to = (cell + 1) * old;
        (from / new..to.div_ceil(new)).map(move |place| {
            (place, (to.min((place + 1) * new) - from.max(place * new)) as f32 / old as f32)
        })
    };
    Array2::from_shape_fn((height, width), |(row, column)| {
        let line = |y: usize| {
            let parts = overlaps(image.ncols(), width, column);
            parts.map(|(x, share)| share * image[[y, x]]).sum::<f32>()
        };
        overlaps(image.nrows(), height, row).map(|(y, share)| share * line(y)).sum()
    })
}

/// The least box that holds all the ink.
pub fn cropped(image: &Array2<f32>) -> ArrayView2<'_, f32> {
    let [rows, columns] = [Axis(0), Axis(1)].map(|axis| {
        let inked = || image.axis_iter(axis).map(|line| line.iter().any(|&pixel| pixel > 0.0));
        let first = inked().position(|inked| inked).unwrap_or(0);
        first..=inked().rposition(|inked| inked).unwrap_or(0)
    });
    image.slice(s![rows, columns])
}

/// A row for each image, reduced whole.
pub fn reduce(images: &Images) -> Array2<f32> {
    let mut reduced = Array2::zeros((images.len(), SIDE * SIDE));
    for (index, mut row) in reduced.rows_mut().into_iter().enumerate() {
        row.assign(&resized(image(images, index).view(), (SIDE, SIDE)).flatten());
    }
    reduced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reducing_keeps_each_images_mean() {
        let images = mnist_io::Dataset::from_bytes(mnist_data::FILES).unwrap().train.first(5);
        let [before, after] = [images.normalized(), reduce(&images)]
            .map(|pixels| pixels.mean_axis(ndarray::Axis(1)).unwrap());
        assert!((before - after).iter().all(|difference| difference.abs() < 1e-6));
    }
}
