//! Arithmetic as people type it. `toy`'s functions and a linear model's formulas both come this way:
//! a [`Dialect`] reads text as [`Syntax`], and that becomes an [`Expression`] to compute.
//!
//! ```
//! use sgd_expression::{Dialect, Expression};
//!
//! let syntax = Dialect::Blackboard.parse("3x^2")?;
//! let expression = Expression::new(&syntax, &mut |part| Ok(part.name().map(|_| Expression::variable(0))))?;
//! assert_eq!(expression.value(&[2.0]), 12.0);
//! # Ok::<(), sgd_expression::Fault>(())
//! ```

mod dual;
mod expression;
mod inverse;
mod parser;
mod syntax;

pub use dual::{Call, Dual, Operator};
pub use expression::Expression;
pub use inverse::Inverse;
pub use parser::Dialect;
pub use syntax::{Fault, Form, Syntax, SyntaxError};
