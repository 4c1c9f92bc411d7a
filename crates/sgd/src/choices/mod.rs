//! What a user chooses, as the command's flags do. Whatever is left open is filled in from
//! [`defaults`](crate::defaults) to suit the data and the other choices.
//!
//! ```
//! use sgd::{Data, Reading, Rule, choices};
//!
//! let data = Data::open("tests/fixtures/penguins.csv", &Reading::for_target("species"))?;
//! let settings = choices::Net::default().with_optimizer(Rule::SGD).settings(&data)?;
//! assert_eq!(settings.schedule.peak(), sgd::defaults::step_size(Rule::SGD));
//! # Ok::<(), sgd::Error>(())
//! ```

mod boost;
mod linear;
mod net;
mod run;

pub use boost::Boost;
pub use linear::Linear;
pub use net::{Decay, Net, Recipe};
pub use run::{LossName, Run};

/// A choice that was made overrides its setting.
fn set<T>(setting: &mut T, choice: Option<impl Into<T>>) {
    if let Some(value) = choice {
        *setting = value.into();
    }
}
