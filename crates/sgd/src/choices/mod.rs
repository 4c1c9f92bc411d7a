//! The options that users choose. Each is declared once, here: its field is the command's flag, its
//! comment the flag's help, and Python's parameter of that name is read into it. Whatever is left
//! open is filled in from [`defaults`](crate::defaults) to suit the data and the other choices.
//!
//! ```
//! use sgd::{Data, Reading, Rule, choices};
//!
//! let data = Data::open("tests/fixtures/penguins.csv", &Reading::for_target("species"))?;
//! let settings = choices::Net::default().with_optimizer(Rule::SGD).settings(&data)?;
//! assert_eq!(settings.schedule.peak(), 0.1);
//! # Ok::<(), sgd::Error>(())
//! ```

mod boost;
mod decision;
mod linear;
mod net;
mod shared;

pub use boost::Boost;
pub use decision::Decision;
pub use linear::{Linear, Penalty};
pub use net::{Net, Recipe};
pub use shared::{LossName, Shared};

use crate::data::{Data, Layout};
use crate::error::{Error, Result};
use crate::families::Method;

/// A method of each family for a table, to choose among with [`Training::with_rivals`](crate::Training::with_rivals).
pub fn one_of_each(shared: &Shared, data: &Data) -> Result<[Method; 3]> {
    if let Layout::Images(_) = data.layout() {
        return Err(Error::Usage(
            "a family is chosen only for tables; for images, train a network".into(),
        ));
    }
    let linear = Linear::default().with_shared(shared.clone()).settings(data)?;
    Ok([
        linear.with_auto_l2(sgd_linear::AutoL2::Always).into(),
        Boost::default().with_shared(shared.clone()).settings(data)?.into(),
        Net::default().with_shared(shared.clone()).settings(data)?.into(),
    ])
}

/// A choice that was made overrides its setting.
fn set<T>(setting: &mut T, choice: Option<impl Into<T>>) {
    if let Some(value) = choice {
        *setting = value.into();
    }
}

/// Reads a flag's value, which must be one of these `names`, as a model file's would be read.
#[cfg(feature = "command")]
pub(crate) fn one_of<T>(
    names: &'static [&'static str],
) -> impl clap::builder::TypedValueParser<Value = T>
where
    T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static,
{
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(names)
        .try_map(|name| serde_json::from_value(name.to_lowercase().into()))
}
