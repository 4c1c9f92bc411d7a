//! What a method declares about itself.

use std::any::{Any, TypeId};

use super::{Iteration, MOST_VECTORS};
use crate::Real;

pub(crate) const MOST_CONSTANTS: usize = 8;

/// An update method: how a gradient moves the parameters. The loop that calls it owns the gradient,
/// the step size and the threads.
pub trait Algorithm: 'static {
    /// Its name, source, constants, memory and default step size.
    const ABOUT: About;

    /// Takes one step.
    fn step<T: Real>(it: Iteration<T>);
}

/// All that the rest of the product needs to know of an [`Algorithm`].
#[derive(Debug)]
pub struct About {
    /// In lower case, as users type it.
    pub name: &'static str,
    /// Who published it, and when.
    pub source: &'static str,
    /// At most eight, in the order of [`Iteration::constants`].
    pub constants: &'static [Constant],
    /// The names of at most four vectors that it keeps between steps. They start at zero, and a
    /// checkpoint saves them under these names.
    pub memory: &'static [&'static str],
    /// The step size that it gets if the user gives none.
    pub default_step: DefaultStep,
    /// Whether each coordinate's update uses only that coordinate. A network then updates its
    /// layers on several threads at once. It must be false for [`Iteration::sum`].
    pub is_coordinatewise: bool,
}

/// A number that users can set, as `beta` is in `momentum:beta=0.5`.
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    /// As users type it.
    pub name: &'static str,
    /// Its value unless one is given.
    pub default: f64,
    pub(crate) is_valid: fn(f64) -> bool,
    /// The valid values, in words.
    pub(crate) range: &'static str,
}

impl Constant {
    /// A share from 0 up to but not including 1, such as a momentum.
    pub const fn fraction(name: &'static str, default: f64) -> Self {
        Self {
            name,
            default,
            is_valid: |x| (0.0..1.0).contains(&x),
            range: "at least 0 and below 1",
        }
    }

    /// A number above 0, such as ε, that single precision can hold.
    pub const fn positive(name: &'static str, default: f64) -> Self {
        Self {
            name,
            default,
            is_valid: |x| (1e-30..=1e30).contains(&x),
            range: "from 1e-30 to 1e30",
        }
    }

    /// λ, which `--weight-decay` and the networks' recipes set.
    pub const fn weight_decay(default: f64) -> Self {
        let is_valid = |x: f64| x >= 0.0 && x.is_finite();
        Self { name: "weight_decay", default, is_valid, range: "zero or a positive number" }
    }
}

/// Step sizes that usually work. They are not tuned to any problem.
#[derive(Clone, Copy, Debug)]
pub struct DefaultStep {
    /// For a network on scaled inputs.
    pub network: f64,
    /// For a small function, whose minimum lies about 1 away.
    pub function: f64,
    /// If its moves grow with the gradient, the share that it can take of a step that is stable for
    /// plain descent. `None` if they ignore the gradient's size, as Adam's do.
    pub share_of_stable: Option<f64>,
}

/// An [`Algorithm`] as a value, compiled for both precisions.
pub(crate) struct Method {
    pub about: About,
    pub identity: fn() -> TypeId,
    single: fn(Iteration<f32>),
    double: fn(Iteration<f64>),
}

impl Method {
    pub(crate) const fn of<A: Algorithm>() -> Self {
        assert!(A::ABOUT.constants.len() <= MOST_CONSTANTS, "a method has at most eight constants");
        assert!(A::ABOUT.memory.len() <= MOST_VECTORS, "a method keeps at most four vectors");
        Self { about: A::ABOUT, identity: TypeId::of::<A>, single: A::step, double: A::step }
    }

    pub(crate) fn step<T: Real>(&self) -> fn(Iteration<T>) {
        let both: [&dyn Any; 2] = [&self.single, &self.double];
        *both.iter().find_map(|step| step.downcast_ref()).expect("a real is f32 or f64")
    }
}
