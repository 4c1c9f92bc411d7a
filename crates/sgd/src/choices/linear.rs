use std::str::FromStr;

use derive_setters::Setters;
use serde::{Deserialize, Serialize};
use sgd_core::{Decay, Draws, Rule};
use sgd_linear::{AutoL2, Errors, Settings, Solver};

use super::{Shared, set};
use crate::data::{Data, Layout, Reading};
use crate::defaults;
use crate::error::{Error, Result};

/// The options of a linear model.
#[derive(Clone, Debug, Default, Setters, Serialize, Deserialize)]
#[cfg_attr(feature = "command", derive(clap::Args), command(about = None, long_about = None, next_help_heading = "The linear model"))]
#[serde(default)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Linear {
    /// The options that every family has.
    #[cfg_attr(feature = "command", arg(skip))]
    #[serde(skip)]
    pub shared: Shared,
    /// The target and terms in R's notation, such as 'y ~ a * b + log(c)'
    #[cfg_attr(feature = "command", arg(long, conflicts_with_all = ["target", "features", "degree", "intercept"]))]
    pub formula: Option<String>,
    /// Leave out the rows in which a feature is missing, as a formula always does
    #[cfg_attr(feature = "command", arg(long))]
    pub complete_rows: bool,
    /// For tests and intervals, the weights are counts of observations, and not precisions
    #[cfg_attr(feature = "command", arg(long, requires = "weights"))]
    pub frequency_weights: bool,
    /// The standard errors: robust ones allow any variance, and those of a cluster any dependence within a group
    ///
    /// [default: cluster if there are groups; otherwise classic]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true, value_parser = super::one_of::<Errors>(&["classic", "robust", "cluster"])))]
    pub errors: Option<Errors>,
    /// QR, gradient descent, stochastic descent or Newton's method [default: qr for squared loss; sgd
    /// for images; what suits an optimizer; otherwise newton, or gd past 1,024 terms]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true, value_parser = super::one_of::<Solver>(&["qr", "gd", "sgd", "newton"])))]
    pub solver: Option<Solver>,
    /// Descent's update rule
    #[cfg_attr(feature = "command", arg(long, value_name = "RULE", help = Rule::help("Descent's update rule, with no weight decay unless one is given [default: plain steps, but momentum for gd on absolute or quantile loss]")))]
    pub optimizer: Option<Rule>,
    /// Ridge: adds (X/2)·Σθ² over the standardised terms to the mean loss; auto cross-validates X
    ///
    /// [default: 0; auto with text, very many terms or separable classes; 0.001 for images]
    #[cfg_attr(feature = "command", arg(long, value_name = "X|auto"))]
    #[setters(into)]
    pub l2: Option<Penalty>,
    /// The lasso: adds X·Σ|θ|, which makes some coefficients exactly 0; auto cross-validates X [default: 0]
    #[cfg_attr(feature = "command", arg(long, value_name = "X|auto"))]
    #[setters(into)]
    pub l1: Option<Penalty>,
    /// Whether the penalties are on standardised terms
    #[cfg_attr(
        feature = "command",
        arg(
            long = "no-standardize",
            num_args = 0,
            default_missing_value = "false",
            help = "Put the penalties on the terms as they are [default: only for LIBSVM files, words, and very many levels]"
        )
    )]
    pub standardize: Option<bool>,
    /// Add each feature's powers up to this one [default: 1]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub degree: Option<u32>,
    /// Whether there is an intercept
    #[cfg_attr(
        feature = "command",
        arg(
            long = "no-intercept",
            num_args = 0,
            default_missing_value = "false",
            help = "Fit through the origin"
        )
    )]
    pub intercept: Option<bool>,
    /// Descent's learning rate on the standardised terms [default: chosen from the data]
    #[cfg_attr(feature = "command", arg(long = "lr", value_name = "X"))]
    #[serde(rename = "lr")]
    pub step_size: Option<f64>,
    /// How descent's learning rate changes [default: as suits the optimizer and the loss]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true))]
    pub schedule: Option<Decay>,
    /// How descent draws its rows [default: reshuffle; replacement for saga and svrg]
    #[cfg_attr(feature = "command", arg(long, ignore_case = true))]
    pub sampling: Option<Draws>,
    /// Return the average of descent's later iterates [default: where it has a noise floor]
    #[cfg_attr(
        feature = "command",
        arg(
            long,
            num_args = 0,
            default_missing_value = "true",
            default_value_if("no_average", "true", "false")
        )
    )]
    pub average: Option<bool>,
    /// Return descent's last iterate
    #[cfg_attr(feature = "command", arg(long, conflicts_with = "average"))]
    #[cfg(feature = "command")]
    #[setters(skip)]
    #[serde(skip)]
    no_average: bool,
    /// Descent's most passes over the data [default: more for smaller data]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub epochs: Option<usize>,
    /// Rows in a step of stochastic descent [default: 1; 32 for images]
    #[cfg_attr(feature = "command", arg(long, value_name = "N"))]
    pub batch_size: Option<usize>,
}

/// The strength of a penalty.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", expecting = "it must be a number, or \"auto\"")]
pub enum Penalty {
    /// Cross-validation chooses it.
    Auto,
    /// Exactly this.
    #[serde(untagged)]
    Given(f64),
}

impl From<f64> for Penalty {
    fn from(strength: f64) -> Self {
        Self::Given(strength)
    }
}

impl FromStr for Penalty {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        text.parse().map(Self::Given).map_err(|_| "give a number, or auto")
    }
}

impl Linear {
    /// A `reading` with what these options add to it.
    pub fn reading(&self, mut reading: Reading) -> Result<Reading> {
        reading.roles.keep_constants = self.intercept == Some(false);
        let formula = self.formula.as_deref().map(str::parse).transpose()?;
        Ok(reading.with_formula(formula).with_complete_rows(self.complete_rows))
    }

    /// The settings for this data.
    pub fn settings(&self, data: &Data) -> Result<Settings> {
        // The steps that suit images are for a ridge.
        let is_lasso_on_images = self.l1.is_some() && matches!(data.layout(), Layout::Images(_));
        let mut settings =
            if is_lasso_on_images { Settings::default() } else { defaults::linear(data) };
        let is_penalty_open = self.l1.is_none() && self.l2.is_none();
        if is_penalty_open && defaults::has_too_many_terms(data) && data.is_mostly_zeros() {
            // Standardising would let the rarest columns speak loudest.
            settings.standardized = Some(0);
            settings.margin = defaults::suits_margin(data);
        }
        set(&mut settings.loss, self.shared.chosen_loss(data, false)?);
        // The solver for these has steps of its own, which `epochs` counts.
        let is_sparse = self.l1.is_some()
            || self.standardize == Some(false)
            || settings.auto_l2 == AutoL2::Always
            || (self.l2.is_some() && settings.standardized.is_some());
        Ok(self.overriding(settings, is_sparse))
    }

    /// The settings for learning a row at a time. Without `data`, the loss is left open.
    pub fn online(&self, data: Option<&Data>) -> Result<Settings> {
        let mut settings =
            self.overriding(Settings::default().with_solver(Solver::Stochastic), false);
        settings.require_all_rows_unneeded("a row at a time")?;
        if self.errors.is_some() {
            return Err(Error::Usage(
                "a model that learns a row at a time has no standard errors; leave `errors` out"
                    .into(),
            ));
        }
        settings.solver = None;
        settings.loss =
            data.map(|data| self.shared.chosen_loss(data, false)).transpose()?.flatten();
        Ok(settings)
    }

    /// The settings for rows that lie in parts, which are like the `template`'s.
    pub fn in_parts(&self, template: &Data) -> Result<Settings> {
        let mut settings = self.overriding(Settings::default(), false);
        settings.loss = self.shared.chosen_loss(template, false)?;
        Ok(settings)
    }

    fn overriding(&self, mut settings: Settings, is_sparse: bool) -> Settings {
        let solver = self.solver.or(self.implied_solver(settings.solver, is_sparse));
        // The default step and epochs on images are those of stochastic descent.
        if solver.is_some_and(|solver| solver != Solver::Stochastic) {
            settings.step_size = None;
            settings.epochs = settings.epochs.map(|epochs| 10 * epochs);
        }
        self.shared.override_split(&mut settings.validation, &mut settings.seed);
        settings.solver = solver;
        (settings.decay, settings.draws, settings.average) =
            (self.schedule, self.sampling, self.average);
        settings.margin &= self.l2.is_none() && self.epochs.is_none();
        if let Some(l1) = self.l1 {
            settings = settings.with_l2(0.0);
            match l1 {
                Penalty::Given(l1) => settings.l1 = l1,
                Penalty::Auto => settings.auto_l1 = true,
            }
        }
        set(&mut settings.standardized, self.standardize.map(|is_on| (!is_on).then_some(0)));
        match self.l2 {
            Some(Penalty::Given(l2)) => settings = settings.with_l2(l2),
            Some(Penalty::Auto) => settings.auto_l2 = AutoL2::Always,
            None => {}
        }
        if let Some(rule) = self.optimizer {
            let undecayed = rule.without_default_decay();
            settings.rule = Some(undecayed.without_step_size());
            settings.step_size = settings.step_size.filter(|_| undecayed.is_plain());
        }
        set(&mut settings.degree, self.degree);
        set(&mut settings.intercept, self.intercept);
        settings.frequency_weights = self.frequency_weights;
        settings.errors = self.errors;
        set(
            &mut settings.step_size,
            self.optimizer.and_then(|rule| rule.step_size()).or(self.step_size),
        );
        set(&mut settings.epochs, self.epochs);
        set(&mut settings.batch_size, self.batch_size);
        settings
    }

    /// Settings of descent would be lost on the direct solver.
    fn implied_solver(&self, default: Option<Solver>, is_sparse: bool) -> Option<Solver> {
        let mut of_descent = Settings::default();
        of_descent.rule = self.optimizer.map(Rule::without_step_size);
        (of_descent.decay, of_descent.draws, of_descent.average) =
            (self.schedule, self.sampling, self.average);
        let by_batches = self.batch_size.map(|_| Solver::Stochastic);
        let by_steps = match is_sparse {
            true => self.step_size.map(|_| Solver::Stochastic),
            false => (self.step_size.is_some() || self.epochs.is_some()).then_some(Solver::Batch),
        };
        of_descent.implied_solver().or(default).or(by_batches).or(by_steps)
    }
}
