//! The few kinds of figure that the sgd workspace draws, and the CSV sheets behind them.
//!
//! ```
//! use sgd_plot::{Chart, Figure, Series, Sheet, row};
//!
//! let mut sheet = Sheet::new(["k", "gap"]);
//! (1..=20).for_each(|k| sheet.push(row![k, 0.8_f64.powi(k)]));
//! let chart = Chart::new("Iteration", "Gap").log_y().with(Series::line("Descent", sheet.points("k", "gap")));
//! let png = Figure::charts("Linear convergence", vec![chart]).to_png()?;
//! assert!(png.starts_with(b"\x89PNG"));
//! # Ok::<(), sgd_plot::Error>(())
//! ```

mod animation;
mod canvas;
mod chart;
mod contours;
mod figure;
mod file;
mod labelled;
mod pictures;
mod series;
mod sheet;
pub mod thin;

pub use animation::animation;
pub use chart::Chart;
pub use figure::Figure;
pub use file::{Error, save};
pub use series::Series;
pub use sheet::{Cell, Sheet};
