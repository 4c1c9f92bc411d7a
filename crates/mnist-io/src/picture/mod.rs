//! A user's picture of a digit, as MNIST would hold it.

mod colour;
mod file;
mod ink;
mod plane;
mod strokes;

use std::path::Path;

use image::DynamicImage;
use ndarray::{Array2, s};

use crate::{Cause, Error};
pub use colour::Photo;
use plane::Plane;

/// The sides between which a picture is worked on.
const WORKING_SIDES: (usize, usize) = (112, 900);
/// MNIST's digits fill 20 of 28 pixels, with strokes of about 2.4.
const DIGIT_SHARE: f32 = 20.0 / 28.0;
const STROKE_SHARE: f32 = 2.4 / 20.0;

/// A PNG or JPEG picture in grey, upright, and without transparency.
#[derive(Clone, Debug)]
pub struct Picture(Plane);

impl Picture {
    /// Reads a file of up to 20,000 pixels a side, and applies its EXIF orientation.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        file::decode(path.as_ref())
            .map(Self::flatten)
            .map_err(|cause| Cause::NotPicture(cause).at(path.as_ref()))
    }

    /// Takes pixels from 0 for black to 1 for white.
    pub fn from_grey(pixels: Array2<f32>) -> Self {
        Self(pixels)
    }

    /// What is drawn on a transparent ground gets a ground that it stands out from.
    fn flatten(image: DynamicImage) -> Self {
        let mut pixels = image.into_luma_alpha8();
        let (count, sum) = pixels.pixels().fold((0_u64, 0_u64), |(count, sum), pixel| {
            (count + u64::from(pixel[1]), sum + u64::from(pixel[0]) * u64::from(pixel[1]))
        });
        let is_light = sum > 128 * count;
        let covers_most = count > 128 * pixels.pixels().len() as u64;
        let ground = if is_light == covers_most { 255 } else { 0 };
        pixels.pixels_mut().for_each(|pixel| {
            pixel.0 = [
                ((u32::from(pixel[0]) * u32::from(pixel[1]) + ground * u32::from(255 - pixel[1]))
                    / 255) as u8,
                255,
            ]
        });
        let image = DynamicImage::from(pixels);
        let most = WORKING_SIDES.1 as u32;
        let grey = if image.width().max(image.height()) > most {
            image.thumbnail(most, most)
        } else {
            image
        }
        .into_luma8();
        Self(Array2::from_shape_fn((grey.height() as usize, grey.width() as usize), |(y, x)| {
            f32::from(grey[(x as u32, y as u32)][0]) / 255.0
        }))
    }

    /// The picture stretched to `size`, from 0 for black to 1 for white, and otherwise as it is.
    pub fn resized(&self, size: (usize, usize)) -> Array2<f32> {
        plane::resize(&self.0, size)
    }

    /// The digit as MNIST frames it: ink from 0 to 1 on a ground of 0, fitted into 20/28 of `size`,
    /// with its mass centred. Shadows, ruled lines and specks are removed, and thin strokes are
    /// thickened. `None` if the picture is blank.
    pub fn framed(&self, (height, width): (usize, usize)) -> Option<Array2<f32>> {
        let growth = WORKING_SIDES.0.div_ceil(self.0.nrows().max(self.0.ncols()));
        let digit = strokes::digit(&ink::ink(&plane::resize(
            &self.0,
            (self.0.nrows() * growth, self.0.ncols() * growth),
        ))?)?;
        let side = digit.nrows().max(digit.ncols()) as f32;
        let lacking = (STROKE_SHARE * side - strokes::width(&digit)) / (1.0 - STROKE_SHARE);
        let digit = plane::thicken(&digit, (lacking / 2.0).round() as usize);

        let scale = DIGIT_SHARE
            * (height as f32 / digit.nrows() as f32).min(width as f32 / digit.ncols() as f32);
        let fitted = |side: usize| ((side as f32 * scale).round() as usize).max(1);
        let digit = plane::resize(&digit, (fitted(digit.nrows()), fitted(digit.ncols())));
        let centre = digit.indexed_iter().fold((0.0, 0.0), |sums, ((y, x), ink)| {
            (sums.0 + y as f32 * ink, sums.1 + x as f32 * ink)
        });
        let corner = |frame: usize, side: usize, moment: f32| {
            ((frame as f32 / 2.0 - moment / digit.sum()).round() as usize).min(frame - side)
        };
        let top = corner(height, digit.nrows(), centre.0);
        let left = corner(width, digit.ncols(), centre.1);
        let mut frame = Array2::zeros((height, width));
        frame
            .slice_mut(s![top..top + digit.nrows(), left..left + digit.ncols()])
            .assign(&(&digit / plane::highest(&digit)));
        Some(frame)
    }
}
