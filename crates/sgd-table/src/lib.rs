//! Delimited text to typed columns, and the schema that a model remembers.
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

mod column;
mod dialect;
mod digits;
mod error;
mod gather;
mod grid;
pub mod limits;
mod number;
mod options;
mod reader;
mod rows;
mod schema;
mod spelling;
mod summary;
mod table;
mod text;

pub use error::Error;
pub use number::Decimal;
pub use options::{Options, Roles, Task};
pub use reader::Reader;
pub use rows::{Batch, Rows};
pub use schema::{Field, Schema};
pub use summary::Summary;
pub use table::Table;
