use serde::{Deserialize, Serialize};

use crate::Decimal;

/// What a model remembers of its training table, so that it reads other tables alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schema {
    /// The columns that were used.
    pub features: Vec<Field>,
    /// The column to predict.
    pub target: Option<Field>,
    /// The number of columns, if the file had no header: then they are matched by position.
    pub headerless_width: Option<usize>,
    /// The decimal mark.
    pub decimal: Decimal,
    /// The texts that [`Options::missing`](crate::Options::missing) added.
    pub missing: Vec<String>,
}

/// A column that a model uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its place in the training file, from 0.
    pub position: usize,
    /// Its categories or classes as they were spelt; `None` for numbers. A cell becomes its index here.
    pub levels: Option<Vec<String>>,
}
