//! A method with the values of its constants.

mod text;

use crate::methods::{About, Algorithm, MOST_CONSTANTS, Method, Need};
use crate::{Error, Name, Result, Sampling, Schedule};

/// How a gradient moves the parameters: one of the [`methods`](crate::methods), with its constants.
/// An [`Optimizer`](crate::Optimizer) applies it.
///
/// ```
/// use sgd_core::Rule;
///
/// let rule: Rule = "momentum:beta=0.5".parse()?;
/// assert_eq!(rule, Rule::MOMENTUM.with("beta", 0.5)?);
/// # Ok::<(), sgd_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Rule {
    pub(crate) method: &'static Method,
    /// The constants that do not keep their defaults.
    given: [Option<f64>; MOST_CONSTANTS],
    /// One default that a problem has changed, with its place.
    default: Option<(usize, f64)>,
    step_size: Option<f64>,
}

impl Rule {
    pub(crate) const fn new(method: &'static Method) -> Self {
        Self { method, given: [None; MOST_CONSTANTS], default: None, step_size: None }
    }

    /// The rule of a method of your own, with its default constants.
    pub const fn of<A: Algorithm>() -> Self {
        Self::new(const { &Method::of::<A>() })
    }

    /// What its method declares.
    pub fn about(&self) -> &'static About {
        &self.method.about
    }

    /// Its method's name, such as `adamw`.
    pub fn name(&self) -> &'static str {
        self.about().name
    }

    /// Whether it differs from `other` at most in its constants.
    pub fn has_method_of(&self, other: &Self) -> bool {
        (self.method.identity)() == (other.method.identity)()
    }

    /// The value of a constant, if it has one of this name.
    pub fn get(&self, name: &str) -> Option<f64> {
        Some(self.values()[self.place(name)?])
    }

    /// Sets a constant. Fails if it has none of this name, or if the value is out of range.
    pub fn with(self, name: &str, value: f64) -> Result<Self> {
        let names = Vec::from_iter(self.about().constants.iter().map(|constant| constant.name));
        let expected = format_args!(
            "one that {} has: {}",
            self.name(),
            [&names[..], &["lr"]].concat().join(", ")
        );
        Error::require(
            self.place(name).is_some(),
            "the optimizer's constant",
            format_args!("{name:?}"),
            expected,
        )?;
        let rule = self.with_any(&[name], value);
        rule.require_valid_constants()?;
        Ok(rule)
    }

    /// Sets `beta` or `beta1`, if it has one.
    #[must_use]
    pub fn with_momentum(self, beta: f64) -> Self {
        self.with_any(&["beta", "beta1"], beta)
    }

    /// Sets `weight_decay`, if it has one.
    #[must_use]
    pub fn with_weight_decay(self, lambda: f64) -> Self {
        self.with_any(&["weight_decay"], lambda)
    }

    /// With no weight decay unless one was given, for where a decay would move the optimum that is sought.
    #[must_use]
    pub fn without_default_decay(self) -> Self {
        self.with_default("weight_decay", 0.0)
    }

    /// Changes a constant's default to suit a problem, which its text does not show. It does nothing
    /// if there is no such constant, or if it was given.
    #[must_use]
    pub fn with_default(self, name: &str, value: f64) -> Self {
        let place = self.place(name).filter(|_| self.get(name) != Some(value));
        Self { default: place.map(|place| (place, value)).or(self.default), ..self }
    }

    /// The `wanted` sampling, unless it needs full gradients.
    pub fn sampling(&self, wanted: Sampling) -> Sampling {
        if self.about().needs == Need::FullGradient { Sampling::Full } else { wanted }
    }

    /// Takes from `other` the constants that were not given, if it is of the same method.
    #[must_use]
    pub fn or(mut self, other: Self) -> Self {
        if self.has_method_of(&other) {
            self.given = std::array::from_fn(|place| self.given[place].or(other.given[place]));
        }
        self
    }

    /// The step size that its text gave, as in `adam:lr=0.01`. Whoever makes the schedule uses it.
    pub fn step_size(&self) -> Option<f64> {
        self.step_size
    }

    /// The same rule, once its step size is in a schedule.
    #[must_use]
    pub fn without_step_size(self) -> Self {
        Self { step_size: None, ..self }
    }

    /// Whether this is x ← x − αg and nothing more, as the theorems and the fused kernels assume.
    pub fn is_plain(&self) -> bool {
        self.without_step_size() == Self::SGD
    }

    /// The one check that every loop makes before it runs a rule on a `schedule`.
    pub fn validate(&self, schedule: &Schedule) -> Result<()> {
        let expected =
            "one that this program defines; only the program that trained with it can go on";
        Error::require(!self.has_method_of(&text::STAND_IN), Name::OPTIMIZER, "unknown", expected)?;
        self.require_valid_constants()?;
        schedule.validate()?;
        let peak = schedule.peak();
        let own = self.step_size.unwrap_or(peak);
        let expected = format_args!("{own:?}, as in {self}");
        Error::require((peak - own).abs() <= 1e-9 * own, Name::STEP_SIZE, peak, expected)
    }

    /// Fails unless it can train a network, which gives it only batches' gradients and losses.
    pub fn require_batches_suffice(&self) -> Result<()> {
        let why = match self.about().needs {
            Need::Coordinates | Need::WholeGradient => return Ok(()),
            Need::Terms => {
                "it corrects single rows' gradients by older ones, which a network does not keep"
            }
            Need::FullGradient => "it needs the exact gradient of all the rows at every step",
        };
        let expected = format_args!("another for a network: {why}. A linear model takes it");
        Err(Error::setting(Name::OPTIMIZER, self.name(), expected))
    }

    pub(crate) fn values(&self) -> [f64; MOST_CONSTANTS] {
        let default = |place: usize| match self.default {
            Some((changed, value)) if changed == place => value,
            _ => self.about().constants.get(place).map_or(0.0, |constant| constant.default),
        };
        std::array::from_fn(|place| self.given[place].unwrap_or(default(place)))
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.about().constants.iter().position(|constant| constant.name == name)
    }

    fn with_any(mut self, names: &[&str], value: f64) -> Self {
        if let Some(place) = names.iter().find_map(|name| self.place(name)) {
            self.given[place] = Some(value);
        }
        self
    }

    fn require_valid_constants(&self) -> Result<()> {
        for (constant, value) in self.about().constants.iter().zip(self.values()) {
            let name = match constant.name {
                "weight_decay" => Name::option("the weight decay", "weight_decay"),
                other => other.into(),
            };
            Error::require((constant.is_valid)(value), name, value, constant.range)?;
        }
        Ok(())
    }
}

/// Rules are equal if they take the same steps.
impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.has_method_of(other)
            && self.values() == other.values()
            && self.step_size == other.step_size
    }
}
