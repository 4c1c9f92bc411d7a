//! A rule given as a closure, for callers that cannot define a type, such as Python.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::{About, Algorithm, Iteration, Need};
use crate::{Real, StopReason};

/// Moves x, given g and α, or ends the run.
type Step = Box<dyn FnMut(&mut [f64], &[f64], f64) -> ControlFlow<()> + Send>;

/// A rule for [`Descent::with_closure`](crate::Descent::with_closure).
#[derive(Clone)]
pub struct Closure {
    /// What results call it.
    pub name: String,
    pub(crate) begin: Arc<dyn Fn() -> Step + Send + Sync>,
}

impl Closure {
    /// `begin` is called once for each run, and gives `step(x, g, α)` with any state of its own.
    pub fn new<S>(name: &str, begin: impl Fn() -> S + Send + Sync + 'static) -> Self
    where
        S: FnMut(&mut [f64], &[f64], f64) -> ControlFlow<()> + Send + 'static,
    {
        Self { name: name.into(), begin: Arc::new(move || Box::new(begin())) }
    }
}

impl fmt::Debug for Closure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Algorithm for Closure {
    const ABOUT: About = About { needs: Need::WholeGradient, ..About::BASIC };

    fn step<T: Real>(it: Iteration<T>) {
        let widened = |vector: &[T]| Vec::from_iter(vector.iter().map(|value| value.widen()));
        let mut x = widened(it.x);
        let step: &mut Step = it.state.get_or(|| panic!("a closure runs only in its Descent"));
        if step(&mut x, &widened(it.g), it.step_size).is_break() {
            return it.state.stop(StopReason::Interrupted);
        }
        it.x.iter_mut().zip(x).for_each(|(to, x)| *to = T::of(x));
    }
}
