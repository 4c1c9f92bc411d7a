//! How a model's training images were framed, so that a picture file can be framed alike.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use sgd_learn::Features;

/// Enough images to tell MNIST's framing from any other.
const SAMPLE: usize = 500;

/// How the training images sit in their frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Framing {
    /// As MNIST's: light ink on black, fitted into 20/28 of the frame and centred by its mass.
    #[default]
    Digit,
    /// In any other way, so a picture keeps its own frame.
    Plain {
        /// The least and the greatest pixel.
        pixels: [f32; 2],
        /// The least and the greatest mean of an image's border.
        ground: [f32; 2],
    },
    /// They were picture files or in colour, so a picture is only stretched to their size.
    Resized,
}

impl Framing {
    /// That of images which are the rows of `x`.
    pub(crate) fn of(x: Features, size: (usize, usize)) -> Self {
        let mut buffer = Array2::zeros(size);
        let mut look = |row: usize, see: &mut dyn FnMut(ArrayView2<f32>)| {
            x.copy_row(row, buffer.as_slice_mut().expect("it was just made"));
            see(buffer.view());
        };
        let sample = (0..x.rows()).step_by(x.rows().div_ceil(SAMPLE).max(1));
        let mut digits = 0;
        sample
            .clone()
            .for_each(|row| look(row, &mut |image| digits += usize::from(is_digit(image))));
        if 10 * digits >= 9 * sample.len() {
            return Self::Digit;
        }
        let [mut pixels, mut ground] = [[f32::INFINITY, f32::NEG_INFINITY]; 2];
        for row in 0..x.rows() {
            look(row, &mut |image| {
                pixels = image.fold(pixels, |range, &pixel| widened(range, pixel));
                ground = widened(ground, border(image));
            });
        }
        Self::Plain { pixels, ground }
    }
}

fn widened([low, high]: [f32; 2], value: f32) -> [f32; 2] {
    [low.min(value), high.max(value)]
}

/// The mean of the outermost pixels.
pub(crate) fn border(image: ArrayView2<f32>) -> f32 {
    let (height, width) = image.dim();
    let sides = [image.row(0), image.row(height - 1), image.column(0), image.column(width - 1)];
    sides.iter().flatten().sum::<f32>() / (2 * (height + width)) as f32
}

/// Whether it is framed as [`Framing::Digit`] says, to within a pixel of MNIST's.
fn is_digit(image: ArrayView2<f32>) -> bool {
    let frame = [image.nrows() as f32, image.ncols() as f32];
    let mut extents = [[f32::INFINITY, f32::NEG_INFINITY]; 2];
    let mut moments = [0.0; 2];
    for ((y, x), &ink) in image.indexed_iter().filter(|&(_, &ink)| ink != 0.0) {
        for (axis, place) in [y as f32, x as f32].into_iter().enumerate() {
            extents[axis] = widened(extents[axis], place);
            moments[axis] += place * ink;
        }
    }
    let [height, width] =
        [0, 1].map(|axis| (extents[axis][1] + 1.0 - extents[axis][0]) / frame[axis]);
    let is_near = |share: f32, pixels: f32| (28.0 * share - pixels).abs() <= 1.01;
    let mass: f32 = image.iter().sum();
    is_near(height.max(width), 20.0)
        && [0, 1].iter().all(|&axis| is_near(moments[axis] / mass / frame[axis], 14.0))
        && image.iter().any(|&ink| ink > 0.9)
}
