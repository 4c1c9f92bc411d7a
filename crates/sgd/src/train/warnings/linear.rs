//! What a user should know before believing a linear model's coefficients and tests.

use sgd_core::StopReason;
use sgd_learn::{Loss, Predict};
use sgd_linear::{Covariance, Errors, Solver, Term};
use sgd_support::wording::{listed, rounded};

use crate::data::{Data, Layout};
use crate::evaluate::Evaluation;
use crate::families::Method;
use crate::model::Model;
use crate::train::Trained;

pub(super) fn of_training(trained: &Trained, data: &Data, weighs_classes: bool) -> Vec<String> {
    let model = &trained.model;
    let mut warnings = Vec::from_iter(unconverged(model));
    warnings.extend(dependent_terms(model));
    warnings.extend(collinear_terms(model));
    warnings.extend(separation(model));
    warnings.extend(withheld_tests(model, data, &trained.training, weighs_classes));
    warnings.extend(perfect_fit(model));
    warnings.extend(overdispersion(model));
    warnings.extend(unused_errors(model));
    warnings.extend(few_clusters(model));
    warnings
}

/// `None` if there are none, or they are pixels.
fn named(model: &Model, terms: &[Term]) -> Option<String> {
    let is_worth_naming = !terms.is_empty() && !matches!(model.layout, Layout::Images(_));
    is_worth_naming.then(|| listed(terms.iter().map(|&term| model.term_name(term))))
}

fn unconverged(model: &Model) -> Option<String> {
    let Method::Linear(settings) = &model.method else { return None };
    let remedy = match settings.solver {
        Some(Solver::Batch | Solver::Stochastic) => {
            "leave out any `optimizer`, `solver`, `lr`, `epochs` and `batch_size`"
        }
        _ => {
            "look for extreme values and for columns that nearly repeat others, or give `l2` a larger value"
        }
    };
    (model.history().stop == StopReason::Unconverged).then(|| {
        format!(
            "the fit did not converge to its optimum, so its coefficients may be wrong; {remedy}"
        )
    })
}

fn dependent_terms(model: &Model) -> Option<String> {
    let names = named(model, &model.linear()?.dependent_terms())?;
    Some(format!("linearly dependent on the other columns, so left at 0: {names}"))
}

fn collinear_terms(model: &Model) -> Option<String> {
    let names = named(model, &model.linear()?.collinear_terms())?;
    Some(format!(
        "nearly dependent on one another, so their coefficients are unstable: {names}; leave one out, \
         centre them, or give `l2 = auto`"
    ))
}

fn separation(model: &Model) -> Option<String> {
    let linear = model.linear()?;
    let terms = linear.separating_terms();
    let names = named(model, &terms)?;
    let cause = match linear.is_wholly_separable() {
        true => "the classes are perfectly separable (complete separation)".into(),
        false => {
            format!("some rows are perfectly separable (quasi-complete separation) by {names}")
        }
    };
    let outcome = match linear.l2() {
        0.0 => "those coefficients mean nothing, and such rows are predicted as certain; for \
                cautious predictions give `l2 = auto`"
            .into(),
        l2 => {
            format!("`l2 = auto` was used, and chose {}. `l2 = 0` fits without it", rounded(l2, 3))
        }
    };
    Some(format!("{cause}, so the likelihood has no maximum; {outcome}"))
}

fn withheld_tests(
    model: &Model,
    data: &Data,
    training: &Evaluation,
    weighs_classes: bool,
) -> Option<String> {
    let linear = model.linear().filter(|linear| linear.withholds_tests())?;
    if crate::train::fit::lacks_clusters(linear, data) {
        return Some("there are no tests, since the validation rows' groups are not known; for tests, put all the rows in one table".into());
    }
    if weighs_classes {
        return Some("there are no tests, since they would count the class weights as observations; for tests, leave out `class_weight`".into());
    }
    let (features, rows) = data.missing_numbers(&training.places);
    Some(format!(
        "missing values of {} were imputed by the mean in {rows} row(s), which biases the coefficients, so \
         there are no tests; `complete_rows` leaves those rows out, as R does",
        listed(features.iter().map(|&feature| model.layout.feature_name(feature))),
    ))
}

fn perfect_fit(model: &Model) -> Option<String> {
    let fit = model.linear()?.inference().filter(|fit| fit.degrees_of_freedom > 0)?;
    (fit.sse <= 1e-26 * fit.sst && fit.sst > 0.0)
        .then(|| "the fit is perfect, so its tests measure only rounding; is the target among the features?".into())
}

fn overdispersion(model: &Model) -> Option<String> {
    let fit = model.fit_statistics()?;
    let dispersion = fit.dispersion?;
    // Three standard deviations of χ² over its degrees of freedom.
    let by_chance = 1.0 + 3.0 * (2.0 / fit.degrees_of_freedom as f64).sqrt();
    let linear = model.linear().filter(|linear| linear.covariance() == Covariance::Classic)?;
    let (targets, law) = match linear.loss() {
        Loss::Poisson => ("counts", "Poisson's law"),
        Loss::Binomial => ("proportions", "the binomial law"),
        _ => return None,
    };
    (dispersion > by_chance.max(1.5)).then(|| {
        format!(
            "the {targets} vary {} times as much as {law} says, so the standard errors are about {} times too small; give `errors = robust`",
            rounded(dispersion, 2),
            rounded(dispersion.sqrt(), 2)
        )
    })
}

fn unused_errors(model: &Model) -> Option<String> {
    let Method::Linear(settings) = &model.method else { return None };
    settings.errors.filter(|&errors| errors != Errors::Classic)?;
    let is_unused = model.fit_statistics().is_none() && !model.linear()?.withholds_tests();
    is_unused.then(|| {
        "`errors` has no effect, since only exact fits of a mean or of two classes, without a penalty, have standard errors".into()
    })
}

fn few_clusters(model: &Model) -> Option<String> {
    model.fit_statistics()?;
    let Covariance::Clustered(groups @ ..20) = model.linear()?.covariance() else { return None };
    Some(format!(
        "the standard errors rest on only {groups} groups, so they are rough and may be too small; if the \
         rows are independent, give `errors = robust`"
    ))
}
