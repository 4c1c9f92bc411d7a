use std::fmt::Display;

/// The result of fitting, predicting or minimising.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why fitting, predicting or minimising failed. Fields count rows and columns from 0, as ndarray
/// does; messages count from 1, as people do.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message shows what its fields are")]
pub enum Error {
    /// The data is empty.
    #[error("the data has no rows")]
    NoRows,
    /// Two sizes that must agree do not.
    #[error("expected {expected} {what}, but found {found}")]
    Shape { what: &'static str, expected: usize, found: usize },
    /// A feature is NaN or infinite.
    #[error("the feature in row {}, column {} is {value}; fill it in or leave the row out", row + 1, column + 1)]
    NonFiniteFeature { row: usize, column: usize, value: f64 },
    /// A row holds a value that this model or method cannot take.
    #[error("in row {}, {cause}", row + 1)]
    Row { row: usize, cause: String },
    /// A target is NaN or infinite, or so large that sums of squares would be.
    #[error("the target in row {} is {value:?}, but must be a number within ±1e140; rescale it or leave the row out", row + 1)]
    NonFiniteTarget { row: usize, value: f64 },
    /// A label is not one of the stated classes.
    #[error("the label in row {} is {label}, but labels must be below the number of classes, {classes}", row + 1)]
    LabelOutOfRange { row: usize, label: u32, classes: usize },
    /// There is nothing to tell apart.
    #[error("every row has the same class; classification needs at least two")]
    SingleClass,
    /// A setting is out of range, or does not suit the data.
    #[error("{} is {value}, but must be {expected}", name.words)]
    Setting { name: Name, value: String, expected: String },
    /// A network's layer cannot be built. `number` counts from 1.
    #[error("layer {number} ({layer}): {cause}")]
    Layer { number: usize, layer: String, cause: String },
    /// Stored parts do not make a model.
    #[error("the model is damaged: {0}")]
    Damaged(String),
    /// The iterates blew up. `unit` is what `at` counts, such as "epoch".
    #[error("diverged in {unit} {at} with step size {step_size:?}; use a smaller step size")]
    Diverged { unit: &'static str, at: u64, step_size: f64 },
}

/// What an [`Error::Setting`] is about. Bare words convert into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    /// Such as "the step size".
    pub words: &'static str,
    /// The option that sets it, if one does: a flag of the commands, and a parameter in Python.
    pub option: Option<&'static str>,
}

impl Name {
    /// `lr`.
    pub const STEP_SIZE: Self = Self::option("the step size", "lr");
    /// `batch_size`.
    pub const BATCH_SIZE: Self = Self::option("the batch size", "batch_size");

    /// `optimizer`.
    pub const OPTIMIZER: Self = Self::option("the optimizer", "optimizer");
    /// `sampling`.
    pub const SAMPLING: Self = Self::option("the sampling", "sampling");

    /// Of a setting that an `option` sets.
    pub const fn option(words: &'static str, option: &'static str) -> Self {
        Self { words, option: Some(option) }
    }
}

impl From<&'static str> for Name {
    fn from(words: &'static str) -> Self {
        Self { words, option: None }
    }
}

impl Error {
    /// A [`Error::Setting`].
    pub fn setting(name: impl Into<Name>, value: impl Display, expected: impl Display) -> Self {
        let value = value.to_string();
        // `Display` gives 1e308 all its 309 digits.
        let long_number = value.parse::<f64>().ok().filter(|_| value.len() > 24);
        let value = long_number.map_or(value, |number| format!("{number:e}"));
        Self::Setting { name: name.into(), value, expected: expected.to_string() }
    }

    /// Fails with [`Error::Setting`] unless `valid`.
    pub fn require(
        valid: bool,
        name: impl Into<Name>,
        value: impl Display,
        expected: impl Display,
    ) -> Result<()> {
        if valid { Ok(()) } else { Err(Self::setting(name, value, expected)) }
    }

    /// Fails with [`Error::Setting`] unless `value` is positive and finite.
    pub fn require_positive(name: impl Into<Name>, value: f64) -> Result<()> {
        Self::require(value > 0.0 && value.is_finite(), name, value, "a positive number")
    }

    /// Fails with [`Error::Setting`] unless `value` is finite and not negative.
    pub fn require_non_negative(name: impl Into<Name>, value: f64) -> Result<()> {
        Self::require(value >= 0.0 && value.is_finite(), name, value, "zero or a positive number")
    }

    /// Fails with [`Error::Shape`] unless the sizes agree.
    pub fn require_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Shape { what, expected, found }) }
    }
}
