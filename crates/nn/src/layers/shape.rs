use serde::{Deserialize, Serialize};

/// The size of a layer's values, which lie row by row with each position's maps together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Rows.
    pub height: usize,
    /// Columns.
    pub width: usize,
    /// Values at each position: colours, maps or a dense layer's units.
    pub maps: usize,
}

impl Shape {
    pub(crate) fn flat(maps: usize) -> Self {
        Self { height: 1, width: 1, maps }
    }

    pub(crate) fn positions(&self) -> usize {
        self.height.saturating_mul(self.width)
    }

    /// The number of values.
    pub fn size(&self) -> usize {
        self.positions().saturating_mul(self.maps)
    }
}
