//! The update methods. Each is one file that implements [`Algorithm`], and one line below.
//!
//! A method of your own needs no line here: [`Rule::of`] makes a rule of it.
//!
//! ```
//! use sgd_core::methods::{About, Algorithm, Iteration};
//! use sgd_core::{Optimizer, Real, Rule};
//!
//! struct Halved;
//!
//! impl Algorithm for Halved {
//!     const ABOUT: About = About { name: "halved", source: "An example", ..About::BASIC };
//!
//!     fn step<T: Real>(mut it: Iteration<T>) {
//!         let half = T::of(it.step_size / 2.0);
//!         it.each(|x, g, []| *x -= half * g);
//!     }
//! }
//!
//! let mut x = [1.0];
//! Optimizer::new(Rule::of::<Halved>(), 1).step(0.5, &mut x, &[2.0]);
//! assert_eq!(x, [0.5]);
//! ```

mod algorithm;
mod closure;
mod iteration;
mod problem;
mod wolfe;

use crate::Rule;
pub use algorithm::{About, Algorithm, Constant, DefaultStep, Need, Unit};
pub(crate) use algorithm::{MOST_CONSTANTS, Method};
pub use closure::Closure;
pub use iteration::{Iteration, Matrix, State, flush};
pub(crate) use iteration::{MOST_NUMBERS, MOST_VECTORS, Run};
pub use problem::{Draw, Problem};

/// Declares each method's module, and gives it a constant of [`Rule`] and a place in [`Rule::ALL`].
macro_rules! register {
    ($($constant:ident = $module:ident::$algorithm:ident,)*) => {
        $(mod $module;)*
        $(pub use $module::$algorithm;)*
        // A static is compiled once, here, and not in each crate that names its rule.
        $(static $constant: Method = Method::of::<$algorithm>();)*

        impl Rule {
            $(
                #[doc = concat!("[`", stringify!($algorithm), "`], with its default constants.")]
                pub const $constant: Self = Self::new(&$constant);
            )*

            /// Every registered rule. The commands and Python know these by name.
            pub const ALL: &[Self] = &[$(Self::$constant),*];
        }
    };
}

register! {
    SGD = sgd::Sgd,
    MOMENTUM = momentum::Momentum,
    NESTEROV = nesterov::Nesterov,
    ADAGRAD = adagrad::AdaGrad,
    RMSPROP = rmsprop::RmsProp,
    ADAM = adam::Adam,
    ADAMW = adamw::AdamW,
    LION = lion::Lion,
    SCHEDULE_FREE = schedule_free::ScheduleFree,
    PRODIGY = prodigy::Prodigy,
    MUON = muon::Muon,
    POLYAK = polyak::Polyak,
    SAGA = saga::Saga,
    SVRG = svrg::Svrg,
    FISTA = fista::Fista,
    LBFGS = lbfgs::Lbfgs,
    NEWTON = newton::Newton,
}
