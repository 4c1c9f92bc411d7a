//! What a model's rows hold.

use std::path::Path;

use mnist_io::Picture;
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use sgd_table::Schema;

use crate::{Error, Result};

/// What the features and the target of some data are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layout {
    /// A table's columns.
    Table(Schema),
    /// Pixels in reading order.
    Images(ImageLayout),
}

/// Grey images of one size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ImageLayout {
    /// The height and width, upright.
    pub size: (usize, usize),
    /// The labels of the training images.
    pub classes: Vec<String>,
    /// Whether IDX files hold the images with rows and columns swapped.
    pub transposed: bool,
    /// What the training files' pixels were divided by.
    pub divisor: f32,
}

impl Layout {
    /// The labels as the training data spelt them; `None` for regression.
    pub fn classes(&self) -> Option<&[String]> {
        match self {
            Self::Table(schema) => schema.target.as_ref()?.levels.as_deref(),
            Self::Images(images) => Some(&images.classes),
        }
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        match self {
            Self::Table(schema) => schema.features.len(),
            Self::Images(images) => images.size.0.saturating_mul(images.size.1),
        }
    }

    pub(crate) fn feature_name(&self, feature: usize) -> String {
        match self {
            Self::Table(schema) => schema.features[feature].name.clone(),
            Self::Images(ImageLayout { size: (_, width), .. }) => {
                format!("pixel {} {}", feature / width + 1, feature % width + 1)
            }
        }
    }

    pub(crate) fn levels(&self, feature: usize) -> Option<&[String]> {
        let Self::Table(schema) = self else { return None };
        schema.features[feature].levels.as_deref()
    }
}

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
