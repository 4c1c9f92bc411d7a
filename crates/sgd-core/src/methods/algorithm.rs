//! What a method declares about itself.

use std::any::{Any, TypeId};

use super::{Iteration, MOST_NUMBERS, MOST_VECTORS};
use crate::bounds::{Facts, Guarantee, Measure, Violation};
use crate::{Descent, Real};

pub(crate) const MOST_CONSTANTS: usize = 8;

/// An update method: how a gradient moves the parameters. The loop that calls it owns the gradient,
/// the step size and the threads.
pub trait Algorithm: 'static {
    /// Its name, source, constants, memory and default step size.
    const ABOUT: About;

    /// Takes one step.
    fn step<T: Real>(it: Iteration<T>);

    /// What is proved of a run of it on a problem with these `facts`, or the hypothesis that fails.
    /// A method with several theorems may go by the measure that is preferred.
    fn theorem(_facts: &Facts, _descent: &Descent, _: Measure) -> Result<Guarantee, Violation> {
        Err(Violation::NoTheorem)
    }
}

/// All that the rest of the product needs to know of an [`Algorithm`]. Write what differs from
/// [`About::BASIC`].
#[derive(Debug)]
pub struct About {
    /// In lower case, as users type it.
    pub name: &'static str,
    /// Who published it, and when.
    pub source: &'static str,
    /// Its update as lines of LaTeX, which the playground shows.
    pub update: &'static [&'static str],
    /// At most eight, in the order of [`Iteration::constants`].
    pub constants: &'static [Constant],
    /// The names of at most four vectors that it keeps between steps. They start at zero, and a
    /// checkpoint saves them under these names.
    pub memory: &'static [&'static str],
    /// The same for at most four [`Iteration::numbers`].
    pub numbers: &'static [&'static str],
    /// Whether its result is the first vector of its memory, and not the point at which it takes
    /// gradients.
    pub answers_from_memory: bool,
    /// The step size that it gets if the user gives none.
    pub default_step: DefaultStep,
    /// What its step must see.
    pub needs: Need,
    /// Whether it calls [`Iteration::prox`], and so can minimise under an L1 penalty.
    pub is_proximal: bool,
    /// Whether it keeps a gradient for each term, which a large problem has no room for.
    pub keeps_a_table: bool,
    /// The longest x that it can afford.
    pub most_coordinates: usize,
}

impl About {
    /// A method with no constants or memory, whose steps are as long as SGD's.
    pub const BASIC: Self = Self {
        name: "custom",
        source: "Your program",
        update: &[],
        constants: &[],
        memory: &[],
        numbers: &[],
        answers_from_memory: false,
        default_step: DefaultStep { network: 0.1, function: 0.05, unit: Unit::StableSteps(1.0) },
        needs: Need::Coordinates,
        is_proximal: false,
        keeps_a_table: false,
        most_coordinates: usize::MAX,
    };
}

/// What a method's step must see. A network offers only the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Each coordinate by itself. A network then updates its layers on several threads at once.
    Coordinates,
    /// All of x and g at once, and the loss.
    WholeGradient,
    /// The drawn terms, and the objective to evaluate them elsewhere.
    Terms,
    /// The full gradient at every step, and the objective.
    FullGradient,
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
        let is_valid = |x| (0.0..1.0).contains(&x);
        Self { name, default, is_valid, range: "at least 0 and below 1" }
    }

    /// Whether it is a [`Constant::fraction`].
    pub fn is_fraction(&self) -> bool {
        [0.0, 0.5, 1.0].map(self.is_valid) == [true, true, false]
    }

    /// A number above 0, such as ε, that single precision can hold.
    pub const fn positive(name: &'static str, default: f64) -> Self {
        let is_valid = |x| (1e-30..=1e30).contains(&x);
        Self { name, default, is_valid, range: "from 1e-30 to 1e30" }
    }

    /// Any finite number.
    pub const fn number(name: &'static str, default: f64) -> Self {
        Self { name, default, is_valid: f64::is_finite, range: "a finite number" }
    }

    /// A whole number from 0 up.
    pub const fn count(name: &'static str, default: u32) -> Self {
        let is_valid = |x: f64| (0.0..=1e9).contains(&x) && x.fract() == 0.0;
        Self { name, default: default as f64, is_valid, range: "a whole number from 0 to 1e9" }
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
    /// What it scales with on other problems.
    pub unit: Unit,
}

/// What a step size is measured in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    /// Moves grow with the gradient. The method can take this share of plain descent's stable step.
    StableSteps(f64),
    /// Moves ignore the gradient's size, as Adam's do, so the step is a distance.
    Distance,
    /// The method finds the scale by itself.
    None,
}

impl DefaultStep {
    /// For a method that finds the scale by itself.
    pub const ONE: Self = Self { network: 1.0, function: 1.0, unit: Unit::None };

    /// For a problem on which plain descent's `stable` step is known, and the `distance` to go.
    pub fn on_problem(&self, stable: f64, distance: f64) -> f64 {
        match self.unit {
            Unit::StableSteps(share) => share * stable,
            Unit::Distance => self.function * distance,
            Unit::None => self.function,
        }
    }
}

/// An [`Algorithm`] as a value, compiled for both precisions.
pub(crate) struct Method {
    pub about: About,
    pub identity: fn() -> TypeId,
    pub theorem: fn(&Facts, &Descent, Measure) -> Result<Guarantee, Violation>,
    single: fn(Iteration<f32>),
    double: fn(Iteration<f64>),
}

impl Method {
    pub(crate) const fn of<A: Algorithm>() -> Self {
        assert!(A::ABOUT.constants.len() <= MOST_CONSTANTS, "a method has at most eight constants");
        assert!(A::ABOUT.memory.len() <= MOST_VECTORS, "a method keeps at most four vectors");
        assert!(A::ABOUT.numbers.len() <= MOST_NUMBERS, "a method keeps at most four numbers");
        Self {
            about: A::ABOUT,
            identity: TypeId::of::<A>,
            theorem: A::theorem,
            single: A::step,
            double: A::step,
        }
    }

    pub(crate) fn step<T: Real>(&self) -> fn(Iteration<T>) {
        let both: [&dyn Any; 2] = [&self.single, &self.double];
        *both.iter().find_map(|step| step.downcast_ref()).expect("a real is f32 or f64")
    }
}
