//! From flags to the library's settings.

mod boost;
mod data;
mod linear;
mod loss;
mod net;

pub use boost::BoostFlags;
pub use data::{DataFlags, RunFlags};
pub use linear::LinearFlags;
pub use loss::LossFlags;
pub use net::{NetFlags, Steps, optimizer};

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

/// A flag that was given overrides its setting.
fn set<T>(setting: &mut T, flag: Option<impl Into<T>>) {
    if let Some(value) = flag {
        *setting = value.into();
    }
}
