//! The one step that gives columns their types, whichever reader they came from.

pub(crate) mod builder;
pub(crate) mod categories;
pub(crate) mod content;
pub(crate) mod dates;
mod form;
pub(crate) mod gather;
pub(crate) mod grid;
pub(crate) mod identifiers;
pub(crate) mod notes;
mod prose;
pub(crate) mod role;
pub(crate) mod row_roles;
pub(crate) mod sentinels;
mod strays;
pub(crate) mod summary;
pub(crate) mod tally;
