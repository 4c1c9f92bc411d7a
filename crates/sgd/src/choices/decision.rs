use derive_setters::Setters;
use serde::{Deserialize, Serialize};

/// The options that say how a model of classes is read. A model keeps them.
#[derive(Clone, Debug, Default, PartialEq, Setters, Serialize, Deserialize)]
#[cfg_attr(feature = "command", derive(clap::Args), command(about = None, long_about = None, next_help_heading = "The class of interest"))]
#[serde(default)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Decision {
    /// The class that scores, curves, odds, contributions and thresholds are about [default: a model's own, or the second of two]
    #[cfg_attr(feature = "command", arg(long, value_name = "LABEL", allow_hyphen_values = true))]
    #[setters(into)]
    pub positive: Option<String>,
    /// Predict that class from this probability on [default: a model's own, or the likelier class]
    #[cfg_attr(feature = "command", arg(long, value_name = "P"))]
    pub threshold: Option<f64>,
    /// Choose the threshold of least cost, where missing that class costs MISS, and a false alarm FALSE_ALARM
    #[cfg_attr(feature = "command", arg(long, value_name = "MISS,FALSE_ALARM", value_parser = pair, conflicts_with = "threshold"))]
    pub cost: Option<[f64; 2]>,
}

#[cfg(feature = "command")]
fn pair(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("give two numbers, as in 5,1")
}
