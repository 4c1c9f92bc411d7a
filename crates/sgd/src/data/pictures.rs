//! Picture files, for an image model to read.

use std::path::Path;

use mnist_io::{Photo, Picture};
use ndarray::Array2;

use crate::data::framing::border;
use crate::data::{Framing, ImageLayout};
use crate::error::{Error, Result};

/// The share of the pixels' range by which a picture's ground may differ from the training images'.
const GROUND_SLACK: f32 = 0.15;

impl ImageLayout {
    /// A PNG or JPEG file, framed as the training images were. A pixel's colours stand side by side.
    pub fn picture(&self, path: impl AsRef<Path>) -> Result<Array2<f32>> {
        let Framing::Plain { pixels: [low, high], ground: [darkest, lightest] } = self.framing
        else {
            return if self.framing == Framing::Resized {
                self.resize(path)
            } else {
                self.frame(path)
            };
        };
        let grey = self.resize(&path)?;
        // Pixels that ran from 0 to 16, or from −1 to 1, are stretched when they are saved.
        let is_stretched = low < 0.0 || grey.iter().any(|&pixel| pixel > 2.0 * high);
        let (black, white) = if is_stretched { (low, high) } else { (0.0, 1.0) };
        let positive = black + grey * (white - black);
        let negative = black + white - &positive;
        let slack = GROUND_SLACK * (white - black);
        let grounds = darkest - slack..=lightest + slack;
        let has_known_ground = |picture: &Array2<f32>| grounds.contains(&border(picture.view()));
        [positive, negative].into_iter().find(has_known_ground).ok_or_else(|| {
            Error::file(
                path.as_ref(),
                "its background is unlike that of any training image; for a photograph of \
                 handwriting give `frame = true`, or take it as it is with `as_is = true`",
            )
        })
    }

    /// The digit or letter in a PNG or JPEG file, framed as MNIST frames its own.
    pub fn frame(&self, path: impl AsRef<Path>) -> Result<Array2<f32>> {
        let blank = || {
            Error::file(
                path.as_ref(),
                "the picture is blank, or its ink is too faint; write with a darker pen, or come \
                 closer",
            )
        };
        let grey = Picture::open(&path)?.framed(self.size).ok_or_else(blank)?;
        Ok(Array2::from_shape_fn(self.shape(), |(y, x)| grey[[y, x / self.colours]]))
    }

    /// A PNG or JPEG file, only stretched to this size, and made grey if the training images were.
    pub fn resize(&self, path: impl AsRef<Path>) -> Result<Array2<f32>> {
        if self.framing != Framing::Resized {
            return Ok(Picture::open(path)?.resized(self.size));
        }
        let bytes = Photo::open(path)?.bytes(self.size, self.colours);
        let light = bytes.into_iter().map(|byte| f32::from(byte) / 255.0).collect();
        Ok(Array2::from_shape_vec(self.shape(), light).expect("it was stretched to this"))
    }

    fn shape(&self) -> (usize, usize) {
        (self.size.0, self.size.1 * self.colours)
    }
}
