//! Pictures of single digits, for an image model to read.

use std::path::Path;

use mnist_io::Picture;
use ndarray::Array2;

use crate::{Error, ImageLayout, Result};

impl ImageLayout {
    /// The digit or letter in a PNG or JPEG file, framed as MNIST frames its own.
    pub fn frame(&self, path: impl AsRef<Path>) -> Result<Array2<f32>> {
        let blank = || {
            Error::file(
                path.as_ref(),
                "the picture is blank, or its ink is too faint; write with a darker pen, or come \
                 closer",
            )
        };
        Picture::open(&path)?.framed(self.size).ok_or_else(blank)
    }

    /// A PNG or JPEG file, only made grey and stretched to this size.
    pub fn resize(&self, path: impl AsRef<Path>) -> Result<Array2<f32>> {
        Ok(Picture::open(path)?.resized(self.size))
    }
}
