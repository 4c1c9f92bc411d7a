//! A rule as text, `NAME:KEY=VALUE:KEY=VALUE`, which is how users type it and how files hold it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Rule;
use crate::methods::{About, Algorithm, Iteration};
use crate::{Error, Name, Real, Result};

impl Rule {
    /// The help of a flag that takes rules: its `purpose`, and then each registered rule with its
    /// default constants and its source.
    pub fn help(purpose: &str) -> String {
        let line = |rule: &Self| format!("\n{}  ({})", rule.spelt_out(), rule.about().source);
        let lines = String::from_iter(Self::ALL.iter().map(line));
        format!(
            "{purpose}\nGive a name, and any of its constants or :lr=X after it. The defaults are:{lines}"
        )
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .find(|rule| name.trim().replace('_', "-").eq_ignore_ascii_case(rule.name()))
            .copied()
    }

    /// With every constant given.
    fn spelt_out(self) -> Self {
        Self { given: self.values().map(Some), ..self }
    }

    fn with_assignment(self, assignment: &str) -> Result<Self> {
        let parsed = assignment
            .split_once('=')
            .and_then(|(name, value)| Some((name, value.trim().parse().ok()?)));
        let Some((name, value)) = parsed else {
            let expected = "a name and a number, as in momentum:beta=0.5";
            return Err(Error::setting(
                "the optimizer's constant",
                format_args!("{assignment:?}"),
                expected,
            ));
        };
        match name.trim().to_lowercase().replace('-', "_").as_str() {
            "lr" => {
                Error::require_positive(Name::STEP_SIZE, value)?;
                Ok(Self { step_size: Some(value), ..self })
            }
            name => self.with(name, value),
        }
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.split(':');
        let name = parts.next().unwrap_or_default();
        let Some(rule) = Self::named(name) else {
            let names = Vec::from_iter(Self::ALL.iter().map(Self::name)).join(", ");
            return Err(Error::setting(
                Name::OPTIMIZER,
                format_args!("{name:?}"),
                format_args!("one of {names}"),
            ));
        };
        let names = Vec::from_iter(parts.clone().map(|part| part.split('=').next()));
        let repeats = (1..names.len()).any(|place| names[..place].contains(&names[place]));
        Error::require(
            !repeats,
            Name::OPTIMIZER,
            format_args!("{text:?}"),
            "one that sets each constant once",
        )?;
        parts.try_fold(rule, Self::with_assignment)
    }
}

/// Its name, and the constants that were given.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())?;
        let names = self.about().constants.iter().map(|constant| constant.name);
        for (name, value) in names.zip(self.given).chain([("lr", self.step_size)]) {
            match value {
                Some(value) if value == 0.0 || (1e-4..1e9).contains(&value.abs()) => {
                    write!(f, ":{name}={value}")?
                }
                Some(value) => write!(f, ":{name}={value:e}")?,
                None => {}
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Every constant is written, so that a later change of a default changes no saved run. A method that
/// is not registered is written as `custom`, so that other programs can still open its model.
impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_registered = Self::ALL.iter().any(|rule| rule.has_method_of(self));
        serializer.collect_str(&if is_registered { self.spelt_out() } else { STAND_IN })
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        if text == STAND_IN.name() { Ok(STAND_IN) } else { text.parse().map_err(de::Error::custom) }
    }
}

/// Stands for a method that this program does not have. [`Rule::validate`] refuses it.
struct StandIn;

pub(super) const STAND_IN: Rule = Rule::of::<StandIn>();

impl Algorithm for StandIn {
    const ABOUT: About = About::BASIC;

    fn step<T: Real>(_: Iteration<T>) {
        panic!("the rule was read from a file, and this program does not define its method");
    }
}
