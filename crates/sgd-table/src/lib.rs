//! Text, workbooks and Parquet to typed columns, and the schema that a model remembers.
//!
//! ```
//! use sgd_table::{Options, Reader, Roles, Table};
//!
//! let text = "Rents\n\narea;district;rent\n50,5;north;700\n31;south;?\n64;north;910\n40;east;520\n";
//! let reader = Reader::new("rents.csv", text.as_bytes(), &Options::default())?;
//! let table = Table::read(reader, &Roles::default().with_target("Rent"))?;
//! assert_eq!(table.x.column(0).to_vec(), [50.5, 64.0, 40.0]);
//! assert_eq!(table.y.to_vec(), [700.0, 910.0, 520.0]);
//! # Ok::<(), sgd_table::Error>(())
//! ```

mod block;
mod datum;
mod error;
mod faults;
mod libsvm;
pub mod limits;
mod lines;
mod options;
mod origins;
mod rare;
mod reader;
mod readers;
mod rows;
mod sample;
mod schema;
mod span;
mod table;
mod totals;
mod typing;
mod values;

pub use datum::Datum;
pub use error::Error;
pub use libsvm::{Libsvm, LibsvmRow};
pub use lines::Lines;
pub use options::{Options, Roles, Task};
pub use origins::Origins;
pub use rare::{forget_rare_categories, kept_categories};
pub use reader::Reader;
#[doc(hidden)]
pub use readers::is_catching_panics;
pub use readers::memory::Column;
pub use rows::{Batch, Rows};
pub use schema::{Field, Schema};
pub use table::Table;
pub use typing::summary::{Kind, LeftOut, Summary};
pub use values::date::DateOrder;
pub use values::number::Decimal;
