//! What a user should know before believing a linear model's coefficients and tests.

use sgd_core::Loss;
use sgd_linear::Term;

use super::listed;
use crate::encoder::MOST_LEVELS;
use crate::{Data, Evaluation, Layout, Model, Trained, rounded};

pub(super) fn of_training(trained: &Trained, data: &Data, is_balanced: bool) -> Vec<String> {
    let model = &trained.model;
    let mut warnings = if data.design().is_some() { Vec::new() } else { crowded_categories(model) };
    warnings.extend(dependent_terms(model));
    warnings.extend(collinear_terms(model));
    warnings.extend(separation(model));
    warnings.extend(imputed_rows(model, data, &trained.training));
    warnings.extend(perfect_fit(model));
    warnings.extend(overdispersion(model));
    warnings.extend(balanced_inference(model).filter(|_| is_balanced));
    warnings
}

/// `None` if there are none, or they are pixels.
fn named(model: &Model, terms: &[Term]) -> Option<String> {
    let is_worth_naming = !terms.is_empty() && matches!(model.layout, Layout::Table(_));
    is_worth_naming.then(|| listed(terms.iter().map(|&term| model.term_name(term))))
}

fn crowded_categories(model: &Model) -> Vec<String> {
    let layout = &model.layout;
    let is_crowded = |&feature: &usize| {
        model.encoder.is_some()
            && layout.levels(feature).is_some_and(|levels| levels.len() > MOST_LEVELS)
    };
    let warning = |feature| {
        let name = layout.feature_name(feature);
        format!(
            "only the {MOST_LEVELS} commonest categories of {name:?} are told apart; boosting uses them all, as does a linear `formula`"
        )
    };
    (0..layout.width()).filter(is_crowded).map(warning).collect()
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
    let cause = match terms.len() == linear.terms().len() && linear.loss().is_for_classes() {
        true => "the classes are perfectly separable (complete separation)".into(),
        false => {
            format!("some rows are perfectly separable (quasi-complete separation) by {names}")
        }
    };
    let outcome = match linear.l2() {
        0.0 => "those coefficients mean nothing; give `l2 = auto`".into(),
        l2 => {
            format!("`l2 = auto` was used, and chose {}. `l2 = 0` fits without it", rounded(l2, 3))
        }
    };
    Some(format!("{cause}, so no maximum-likelihood estimate exists; {outcome}"))
}

fn imputed_rows(model: &Model, data: &Data, training: &Evaluation) -> Option<String> {
    model.fit_statistics()?;
    let x = data.features();
    let is_imputed = |&feature: &usize| {
        model.layout.levels(feature).is_none()
            && training.places.iter().any(|&row| x.value(row, feature).is_nan())
    };
    let features = Vec::from_iter((0..x.columns()).filter(is_imputed));
    let lacks = |&&row: &&usize| features.iter().any(|&feature| x.value(row, feature).is_nan());
    (!features.is_empty()).then(|| {
        format!(
            "missing values of {} were imputed by the mean in {} row(s), which the standard errors and p \
             values count as observed; `complete_rows` leaves those rows out, as R does",
            listed(features.iter().map(|&feature| model.layout.feature_name(feature))),
            training.places.iter().filter(lacks).count()
        )
    })
}

fn perfect_fit(model: &Model) -> Option<String> {
    let fit = model.linear()?.inference().filter(|fit| fit.degrees_of_freedom > 0)?;
    (fit.sse <= 1e-26 * fit.sst && fit.sst > 0.0)
        .then(|| "the fit is perfect, so its tests measure only rounding; is the target among the features?".into())
}

fn overdispersion(model: &Model) -> Option<String> {
    let fit = model.linear().filter(|linear| linear.loss() == Loss::Poisson)?.glm_inference()?;
    let dispersion = fit.pearson / fit.degrees_of_freedom as f64;
    // Three standard deviations of χ² over its degrees of freedom.
    let by_chance = 1.0 + 3.0 * (2.0 / fit.degrees_of_freedom as f64).sqrt();
    (dispersion > by_chance.max(1.5)).then(|| {
        format!(
            "the counts vary {} times as much as Poisson's law says, so the standard errors are about {} times too small",
            rounded(dispersion, 2),
            rounded(dispersion.sqrt(), 2)
        )
    })
}

fn balanced_inference(model: &Model) -> Option<String> {
    model.fit_statistics().map(|_| "the standard errors take the class weights for counts of rows, so they are not those of the data".into())
}
