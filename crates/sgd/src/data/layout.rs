//! What a model's rows hold.

use serde::{Deserialize, Serialize};
use sgd_learn::Features;
use sgd_table::{Field, Schema};

use crate::data::{Framing, SparseLayout};

/// What the features and the target of some data are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a model has just one")]
pub enum Layout {
    /// A table's columns.
    Table(Schema),
    /// Pixels in reading order.
    Images(ImageLayout),
    /// Those of a LIBSVM file or a sparse matrix.
    Sparse(SparseLayout),
}

/// Images of one size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ImageLayout {
    /// The height and width, upright.
    pub size: (usize, usize),
    /// The values in a pixel: 1 for grey, or 3 for red, green and blue.
    #[serde(default = "grey")]
    pub colours: usize,
    /// The labels of the training images.
    pub classes: Vec<String>,
    /// Whether IDX files hold the images with rows and columns swapped.
    pub transposed: bool,
    /// What the training files' pixels were divided by.
    pub divisor: f32,
    /// How the training images sit in their frames.
    #[serde(default)]
    pub framing: Framing,
}

fn grey() -> usize {
    1
}

impl Layout {
    /// The labels as the training data spelt them; `None` for regression.
    pub fn classes(&self) -> Option<&[String]> {
        match self {
            Self::Table(schema) => schema.target.as_ref()?.levels.as_deref(),
            Self::Images(images) => Some(&images.classes),
            Self::Sparse(sparse) => sparse.classes.as_deref(),
        }
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        match self {
            Self::Table(schema) => schema.features.len(),
            Self::Images(images) => {
                images.size.0.saturating_mul(images.size.1).saturating_mul(images.colours)
            }
            Self::Sparse(sparse) => sparse.indices.len(),
        }
    }

    /// The number of features but for any offset, which is the last.
    pub(crate) fn predictors(&self) -> usize {
        self.width().saturating_sub(matches!(self, Self::Table(schema) if schema.has_offset).into())
    }

    /// Each row's offset, if the features `x` end with one.
    pub(crate) fn offsets(&self, x: Features) -> Option<Vec<f64>> {
        let last = self.predictors();
        let offset = if self.has_exposure() { libm::log } else { std::convert::identity };
        (last < self.width()).then(|| (0..x.rows()).map(|row| offset(x.value(row, last))).collect())
    }

    /// Whether its last feature is an exposure, whose logarithm is the offset.
    pub(crate) fn has_exposure(&self) -> bool {
        matches!(self, Self::Table(schema) if schema.has_exposure)
    }

    /// A column's name, a pixel's place, or an index. A matrix's columns are named `x0` and so on.
    pub fn feature_name(&self, feature: usize) -> String {
        match self {
            Self::Sparse(SparseLayout { indices, columns: None, .. }) => {
                indices[feature].to_string()
            }
            Self::Sparse(SparseLayout { indices, .. }) => format!("x{}", indices[feature]),
            Self::Table(schema) => schema.features[feature].name.clone(),
            Self::Images(ImageLayout { size: (_, width), colours, .. }) => {
                let pixel = feature / colours;
                let colour =
                    if *colours == 3 { [" red", " green", " blue"][feature % 3] } else { "" };
                format!("pixel {} {}{colour}", pixel / width + 1, pixel % width + 1)
            }
        }
    }

    /// `None` unless it is a table's.
    pub(crate) fn field(&self, feature: usize) -> Option<&Field> {
        let Self::Table(schema) = self else { return None };
        Some(&schema.features[feature])
    }

    pub(crate) fn levels(&self, feature: usize) -> Option<&[String]> {
        self.field(feature)?.levels.as_deref()
    }

    pub(crate) fn is_text(&self, feature: usize) -> bool {
        self.field(feature).is_some_and(Field::is_text)
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = usize> {
        (0..self.predictors()).filter(|&feature| self.is_text(feature))
    }

    pub(crate) fn has_text(&self) -> bool {
        self.texts().next().is_some()
    }

    /// Whether it has too many sparse features for anything to be shown of each.
    pub fn is_very_sparse(&self) -> bool {
        matches!(self, Self::Sparse(sparse) if sparse.indices.len() > 1000)
    }

    /// Whether its levels have no order, as a date's months and hours have.
    pub(crate) fn is_categorical(&self, feature: usize) -> bool {
        self.field(feature).is_some_and(|field| field.levels.is_some() && !field.is_date_part())
    }
}
