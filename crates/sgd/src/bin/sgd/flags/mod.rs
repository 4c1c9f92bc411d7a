//! From flags to the library's settings.

mod boost;
mod data;
mod linear;
mod loss;
mod net;
mod remedies;
mod rows;
mod run;

pub use boost::BoostFlags;
pub use data::DataFlags;
pub use linear::LinearFlags;
pub use net::{NetFlags, Steps, optimizer};
pub use remedies::in_flags;
pub use run::{RunFlags, require_suits};

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Parses one of `all` by its name.
fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find = move |text: String| {
        *all.iter()
            .find(|&&value| name(value).eq_ignore_ascii_case(&text))
            .expect("clap checked the name")
    };
    PossibleValuesParser::new(all.iter().map(|&value| name(value))).map(find)
}
