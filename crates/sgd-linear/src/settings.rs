use derive_setters::Setters;
use serde::{Deserialize, Serialize};
use sgd_core::methods::Need;
use sgd_core::{Decay, Draws, Error, Name, Result, Rule};
use sgd_learn::Loss;

pub(crate) const MOST_DEGREE: u32 = 30;
pub(crate) const L1: Name = Name::option("the L1 penalty", "l1");
pub(crate) const L2: Name = Name::option("the L2 penalty", "l2");

/// How the coefficients are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Solver {
    /// QR with refinement, for squared loss only.
    Qr,
    /// Gradient descent on all the rows.
    #[serde(alias = "gd")]
    Batch,
    /// Stochastic descent in shuffled epochs, averaged over its second half, or over the last 4√E
    /// of E epochs if that is less.
    #[serde(alias = "sgd")]
    Stochastic,
    /// Newton's method, for at most 1,024 terms; for absolute, quantile and Huber loss its
    /// interior-point form, for any number.
    Newton,
}

/// What the standard errors rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Errors {
    /// Independent rows, with the variance that the loss assumes.
    Classic,
    /// Independent rows, with any variance.
    Robust,
    /// Independent groups of rows.
    Cluster,
}

impl Errors {
    pub(crate) const NAME: Name = Name::option("the kind of standard errors", "errors");
}

/// When the penalty is chosen by cross-validation on the training rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AutoL2 {
    /// It is as given.
    #[default]
    Never,
    /// Only if the classes are wholly separable, or for multinomial loss partly.
    IfSeparated,
    /// Whatever is given.
    Always,
}

/// A linear model and how to fit it. The default is ordinary least squares for numbers and
/// logistic regression for classes.
///
/// Descent works on standardised terms; if it is given neither a step size nor epochs, and they are
/// very correlated, on orthogonal combinations of them. Every solver reports in the data's units.
/// Unless it uses up the `epochs` that it was given, a fit ends with a test of optimality, and one
/// that fails has the stop reason [`Unconverged`](sgd_core::StopReason::Unconverged).
#[derive(Clone, Debug, PartialEq, Setters, Serialize, Deserialize)]
#[setters(prefix = "with_", strip_option)]
#[non_exhaustive]
pub struct Settings {
    /// By default squared, logistic or multinomial, to suit the targets.
    pub loss: Option<Loss>,
    /// By default QR for squared loss, and otherwise Newton's method, or batch descent where that does
    /// not suit.
    pub solver: Option<Solver>,
    /// Ridge: adds (l2/2)·Σθⱼ² to the mean loss, for the coefficients θ of the standardised terms
    /// other than the intercept. The features' units therefore do not matter.
    #[setters(skip)]
    pub l2: f64,
    /// Whether cross-validation may choose `l2`.
    #[serde(default)]
    pub auto_l2: AutoL2,
    /// The lasso: adds l1·Σ|θⱼ| for the same coefficients, which makes some of them exactly 0.
    #[serde(default)]
    pub l1: f64,
    /// Whether cross-validation chooses `l1`.
    #[serde(default)]
    pub auto_l1: bool,
    /// How many of the first terms are standardised for the penalties; by default all. The others are
    /// penalised as they are.
    #[serde(default)]
    pub standardized: Option<usize>,
    /// Fits classes by squared hinge loss and calibrates the scores, which suits the words of texts.
    /// It chooses its own penalty, so it needs [`AutoL2::Always`].
    #[serde(default)]
    pub margin: bool,
    /// Adds each feature's powers up to this one, at most 30. A feature of only 0 and 1 gets none.
    pub degree: u32,
    /// Whether there is an intercept.
    pub intercept: bool,
    /// Whether the tests take the weights as counts of observations, and not as precisions.
    #[serde(default)]
    pub frequency_weights: bool,
    /// By default clustered if the rows have groups, and otherwise classic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub errors: Option<Errors>,
    /// Descent's update rule; by default plain steps. With one, the default solver is one that suits it.
    #[serde(default)]
    pub rule: Option<Rule>,
    /// Descent's step size on the standardised terms; by default chosen from the data.
    pub step_size: Option<f64>,
    /// How that changes; by default as suits the rule and the loss.
    #[serde(default)]
    pub decay: Option<Decay>,
    /// How stochastic descent draws rows; by default reshuffled, but with replacement for SAGA and SVRG.
    #[serde(default)]
    pub draws: Option<Draws>,
    /// Whether descent returns the average of its later iterates; by default where it has a noise floor.
    #[serde(default)]
    pub average: Option<bool>,
    /// Descent's most passes over the data; by default more for smaller data.
    pub epochs: Option<usize>,
    /// Rows in a step of stochastic descent.
    pub batch_size: usize,
    /// The share of the rows held out, for the caller to score; by default none.
    pub validation: f64,
    /// Fixes the split, and the order of the rows in stochastic descent.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            loss: None,
            solver: None,
            l2: 0.0,
            auto_l2: AutoL2::Never,
            l1: 0.0,
            auto_l1: false,
            standardized: None,
            margin: false,
            degree: 1,
            intercept: true,
            frequency_weights: false,
            errors: None,
            rule: None,
            step_size: None,
            decay: None,
            draws: None,
            average: None,
            epochs: None,
            batch_size: 1,
            validation: 0.0,
            seed: 0,
        }
    }
}

impl Settings {
    /// Exactly this penalty, which cross-validation then leaves alone.
    #[must_use]
    pub fn with_l2(self, l2: f64) -> Self {
        Self { l2, auto_l2: AutoL2::Never, ..self }
    }

    /// The solver that was chosen, or else the one that any choices about descent call for.
    pub fn implied_solver(&self) -> Option<Solver> {
        let needs_all_rows = self.rule.is_some_and(|rule| rule.about().needs == Need::FullGradient);
        match self.solver {
            Some(chosen) => Some(chosen),
            None if self.rule == Some(Rule::NEWTON) => Some(Solver::Newton),
            None if needs_all_rows || self.draws == Some(Draws::Full) => Some(Solver::Batch),
            None => self.choice_of_descent().map(|_| Solver::Stochastic),
        }
    }

    /// A choice that only descent can honour, with its value.
    fn choice_of_descent(&self) -> Option<(Name, &'static str)> {
        let schedule = Name::option("the schedule", "schedule");
        let choices = [
            self.rule.map(|rule| (Name::OPTIMIZER, rule.name())),
            self.decay.map(|decay| (schedule, decay.schedule(1.0, 1).name())),
            self.draws.map(|draws| (Name::SAMPLING, draws.sampling(1).name())),
            (self.average == Some(true)).then_some((Name::option("averaging", "average"), "on")),
        ];
        choices.into_iter().flatten().next()
    }

    fn require_suited_solver(&self) -> Result<()> {
        let solver = self.implied_solver();
        let is_newton = solver == Some(Solver::Newton);
        let rule = self.rule.filter(|&rule| !(is_newton && rule == Rule::NEWTON));
        if let Some((name, value)) = (Self { rule, ..self.clone() }).choice_of_descent()
            && (is_newton || solver == Some(Solver::Qr))
        {
            let expected = "left out, since this solver takes no gradient steps; or give `solver = sgd` or `solver = gd`";
            return Err(Error::setting(name, value, expected));
        }
        let Some(draws) = self.draws else { return Ok(()) };
        let fits = (draws == Draws::Full) == (solver == Some(Solver::Batch));
        let expected = "left out, since this solver or optimizer takes its rows in another way";
        Error::require(fits, Name::SAMPLING, draws.sampling(1).name(), expected)
    }

    /// Fails if they ask for what needs all the rows at once, though it is to learn in this `way`.
    #[doc(hidden)]
    pub fn require_all_rows_unneeded(&self, way: &str) -> Result<()> {
        self.validate()?;
        let is_other_solver = self.solver.is_some_and(|solver| solver != Solver::Stochastic);
        let choices = [
            self.auto_l1.then_some((L1, "auto")),
            (self.auto_l2 == AutoL2::Always).then_some((L2, "auto")),
            (self.degree > 1).then_some((Name::option("the degree", "degree"), "above 1")),
            self.choice_of_descent(),
            (self.batch_size > 1).then_some((Name::BATCH_SIZE, "above 1")),
            (self.validation > 0.0)
                .then_some((Name::option("the validation share", "validation"), "above 0")),
            is_other_solver.then_some((Name::option("the solver", "solver"), "given")),
        ];
        let Some((name, value)) = choices.into_iter().flatten().next() else { return Ok(()) };
        Err(Error::setting(name, value, format_args!("left out, to learn {way}")))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        for (name, penalty) in [(L1, self.l1), (L2, self.l2)] {
            Error::require_non_negative(name, penalty)?;
            Error::require(penalty <= 1e100, name, penalty, "at most 1e100")?;
        }
        let valid = (1..=MOST_DEGREE).contains(&self.degree);
        Error::require(
            valid,
            Name::option("the degree", "degree"),
            self.degree,
            format_args!("from 1 to {MOST_DEGREE}"),
        )?;
        Error::require_positive(Name::STEP_SIZE, self.step_size.unwrap_or(1.0))?;
        self.require_suited_solver()?;
        Error::require(self.batch_size > 0, Name::BATCH_SIZE, 0, "at least 1")?;
        Error::require(
            self.epochs != Some(0),
            Name::option("the number of epochs", "epochs"),
            0,
            "at least 1",
        )
    }
}
