//! The one step that gives columns their types, whichever reader they came from.

pub(crate) mod content;
pub(crate) mod dates;
pub(crate) mod duties;
pub(crate) mod gather;
pub(crate) mod grid;
pub(crate) mod notes;
pub(crate) mod role;
pub(crate) mod summary;
pub(crate) mod tally;
