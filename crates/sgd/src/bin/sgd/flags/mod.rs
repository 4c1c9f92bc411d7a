//! The flags that several commands share. Those of the families are the library's own `choices`.

mod data;
mod remedies;
mod rows;
mod run;

pub use data::DataFlags;
pub use remedies::in_flags;
pub use run::{RunFlags, require_suits};
