//! Penalised fits whose time and memory follow the non-zeros of the rows.

mod conjugate;
mod coordinate;
mod margin;
mod newton;
mod path;
mod problem;
mod saga;
mod softmax;
mod temperature;

use std::ops::ControlFlow;

use sgd_core::{Error, Name, Result, Rule};
use sgd_learn::{Examples, Features, History, Loss, Observer, Sparse};

use crate::design::MOST_TERMS;
use crate::{AutoL2, Model, Settings, Solver};
pub(crate) use coordinate::Gram;
pub use path::Path;
pub(crate) use problem::Penalty;
use problem::Problem;

/// With more terms, a ridge is quicker here than by the dense solvers, whatever the rows hold.
const MOST_DENSE_RIDGE_TERMS: usize = 1024;

impl Settings {
    fn is_lasso(&self) -> bool {
        self.l1 > 0.0 || self.auto_l1
    }

    /// Whether `margin` is set, and no loss, penalty or solver was chosen in its place.
    pub fn uses_margin(&self) -> bool {
        let is_open = self.loss.is_none() && self.implied_solver().is_none() && !self.is_lasso();
        self.margin && is_open && self.auto_l2 == AutoL2::Always
    }

    fn is_ridge(&self) -> bool {
        self.l2 > 0.0 || self.auto_l2 == AutoL2::Always
    }

    /// Whether the dense solvers cannot take the problem, or would be slower.
    pub(crate) fn suits_sparse_solvers(&self, examples: &Examples) -> bool {
        let x = examples.x();
        let is_scaled_otherwise = self.standardized.is_some_and(|count| count < x.columns());
        let is_beyond_dense = self.uses_margin()
            || self.is_lasso()
            || (self.is_ridge() && is_scaled_otherwise)
            || x.columns() + usize::from(self.intercept) > MOST_TERMS;
        let is_large = x.columns() > MOST_DENSE_RIDGE_TERMS || matches!(x, Features::Sparse(_));
        let is_free = self.implied_solver().is_none()
            && self.degree == 1
            && self.loss.is_none_or(|loss| loss.largest_hessian().is_some());
        is_beyond_dense || (self.is_ridge() && is_large && is_free)
    }

    fn require_sparse_solver(&self, loss: Loss) -> Result<()> {
        let purpose = "with an L1 penalty, a penalty on terms as they are, or over 5,000 terms";
        let require = |holds: bool, name: Name, value: &dyn std::fmt::Display, expected: &str| {
            Error::require(holds, name, value, format_args!("{expected} {purpose}"))
        };
        let is_smooth = loss.largest_hessian().is_some();
        require(
            is_smooth,
            Name::option("the loss", "loss"),
            &loss.name(),
            "smooth, such as huber,",
        )?;
        let rule = self.rule.unwrap_or(Rule::SAGA);
        let is_known = [Rule::SAGA, Rule::NEWTON].contains(&rule);
        require(is_known, Name::OPTIMIZER, &rule.name(), "saga or newton")?;
        let solver = self.implied_solver();
        let suits = !matches!(solver, Some(Solver::Qr | Solver::Batch));
        require(suits, Name::option("the solver", "solver"), &"qr or gd", "newton or sgd")?;
        let is_plain = self.decay.is_none() && self.draws.is_none() && self.average != Some(true);
        let name = "each of `schedule`, `sampling` and `average`";
        require(is_plain, name.into(), &"given", "left out")?;
        require(self.batch_size == 1, Name::BATCH_SIZE, &self.batch_size, "1")?;
        let has_step = solver == Some(Solver::Stochastic) || self.step_size.is_none();
        require(has_step, Name::STEP_SIZE, &"given", "left out, or go with `solver = sgd`,")
    }
}

pub(crate) fn fit(settings: &Settings, examples: &Examples, observer: Observer) -> Result<Model> {
    settings.validate()?;
    examples.y().require_one_column()?;
    let loss = examples.linear_loss(settings.loss)?;
    settings.require_sparse_solver(loss)?;
    examples.x().require_finite()?;
    let terms = crate::design::terms(&examples.x(), settings.degree, settings.intercept);
    let copy;
    let x = match examples.x() {
        Features::Sparse(x) if settings.degree == 1 => x,
        x => {
            copy = crate::design::sparse_terms(x, &terms);
            &copy
        }
    };
    let examples = &examples.with_features(x.into())?;
    let task = Task { settings, examples, x, loss };
    let fitted = if settings.uses_margin() { margin::fit(&task)? } else { task.fit(observer)? };
    let Fitted { coefficients, loss, penalty, history, path } = fitted;
    let mut model = Model::of_columns(terms, coefficients, loss, penalty, history)?;
    model.path = path;
    Ok(model)
}

/// What is to be fitted. `x` is the examples' features.
#[derive(Clone, Copy)]
struct Task<'a> {
    settings: &'a Settings,
    examples: &'a Examples<'a>,
    x: &'a Sparse,
    loss: Loss,
}

struct Fitted {
    /// In the data's units: a number for each score, for the intercept and then for each column.
    coefficients: Vec<f64>,
    loss: Loss,
    penalty: Penalty,
    history: History,
    path: Option<Path>,
}

impl Task<'_> {
    fn fit(mut self, observer: Observer) -> Result<Fitted> {
        let settings = self.settings;
        let mut penalty = Penalty { l1: settings.l1, l2: settings.l2 };
        let mut problem = Problem::new(&self, self.examples)?;
        if let Loss::AdaptiveHuber(_) = self.loss {
            self.loss = resolve_delta(&self, &mut problem, penalty);
        }
        let mut theta = problem.start();
        if settings.auto_l2 == AutoL2::Always {
            penalty.l2 = path::choose_l2(&self, &problem, penalty)?;
        }
        let mut path = None;
        if settings.auto_l1 {
            let found = Path::follow(&self, &problem, penalty.l2, &mut theta)?;
            penalty.l1 = found.penalties[found.chosen];
            path = Some(found);
        }
        let history = match settings.implied_solver() {
            Some(Solver::Stochastic) => {
                saga::minimize(&problem, penalty, &mut theta, settings, observer)?
            }
            _ => {
                let limits = newton::Limits { steps: settings.epochs, ..problem.exact() };
                newton::minimize(&problem, penalty, &mut theta, limits, observer)
            }
        };
        Ok(Fitted {
            coefficients: problem.in_data_units(&theta),
            loss: self.loss,
            penalty,
            history,
            path,
        })
    }
}

/// Huber's δ follows the residuals of a few rough fits.
fn resolve_delta(task: &Task, problem: &mut Problem, given: Penalty) -> Loss {
    let mut theta = problem.start();
    for round in 0.. {
        let scores = problem.scores(&theta);
        let residuals = problem.y.iter().zip(scores).map(|(y, score)| y - score);
        problem.loss = task.loss.with_fixed_delta(residuals, Some(&problem.weights));
        if round == 3 {
            break;
        }
        let l1 = if task.settings.auto_l1 { 0.1 * problem.largest_l1() } else { given.l1 };
        let is_auto = task.settings.auto_l2 == AutoL2::Always;
        let l2 = if is_auto { problem.usual_l2() } else { given.l2 };
        roughly(problem, Penalty { l1, l2 }, &mut theta);
    }
    problem.loss
}

/// Near enough to the optimum to judge a penalty by.
fn roughly(problem: &Problem, penalty: Penalty, theta: &mut [f64]) {
    let limits =
        newton::Limits { tolerance: problem.exact().tolerance.sqrt().min(3e-4), steps: Some(30) };
    newton::minimize(problem, penalty, theta, limits, &mut |_| ControlFlow::Continue(()));
}
