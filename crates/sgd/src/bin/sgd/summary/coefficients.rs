//! A linear model's table, as R prints it.

use sgd::linear::{Covariance, GlmInference, Inference, Model as Linear, Term};
use sgd::{Coefficient, Estimator, Loss, Model};
use sgd_support::wording::{p_value, ratio, rounded};

use crate::console::{harmless, table};

const MOST_SHOWN: usize = 40;
/// Of more coefficients, the largest are shown.
const MOST_IN_ORDER: usize = 1000;

/// A heading, and a cell's text if it has a value.
type Column = (&'static str, fn(&Coefficient) -> Option<String>);

pub fn of(model: &Model) -> Option<String> {
    let Estimator::Linear(linear) = model.estimator() else { return None };
    let first = Vec::from_iter(model.each_coefficient()?.take(MOST_SHOWN));
    let class = first.first()?.class.clone();
    let (largest, count) = largest_and_count(model.each_coefficient()?);
    let is_sorted = count > MOST_SHOWN
        && linear.inference().is_none()
        && linear.glm_inference().is_none()
        && (linear.l1() > 0.0 || count > MOST_IN_ORDER);
    let listed = if is_sorted { largest } else { first };
    let columns = columns(linear);
    let has_class = linear.coefficients().nrows() > 1;
    let labels = &["class", "term"][usize::from(!has_class)..];
    let row = |coefficient: &Coefficient| {
        let shown = |(_, text): &Column| text(coefficient).unwrap_or("NA".into());
        let class = coefficient.class.iter().filter(|_| has_class);
        class.chain([&coefficient.name]).cloned().chain(columns.iter().map(shown)).collect()
    };
    let header = labels.iter().copied().chain(columns.iter().map(|column| column.0));
    let mut lines = vec![table(header, labels.len(), listed.iter().map(row))];
    if count > MOST_SHOWN {
        let which = if is_sorted { " smaller ones" } else { " more" };
        lines.push(format!("… and {}{which}, which --json lists.", count - listed.len()));
    }
    if linear.l1() > 0.0 {
        let zeros = linear.coefficients().iter().filter(|&&estimate| estimate == 0.0).count();
        lines.push(format!(
            "{zeros} of the {} coefficients are exactly 0.",
            linear.coefficients().len()
        ));
    }
    if let Some(class) = class.as_ref().filter(|_| !has_class) {
        lines.push(format!("The estimates are log-odds of the class {}.", harmless(class)));
    }
    if linear.loss() == Loss::Binomial {
        lines.push("The estimates are log-odds.".into());
    }
    if linear.covariance() != Covariance::Classic {
        lines.extend(
            model.errors_in_words().map(|errors| format!("The tests and intervals use {errors}.")),
        );
    }
    let has_intercept = linear.terms()[0] == Term::Intercept;
    let squares = linear.inference().filter(|fit| fit.degrees_of_freedom > 0);
    lines.extend(squares.map(|fit| of_least_squares(fit, has_intercept)));
    lines.extend(linear.glm_inference().map(of_glm));
    Some(lines.join("\n"))
}

/// The largest coefficients that are not 0, largest first, and the number of all.
fn largest_and_count(all: impl Iterator<Item = Coefficient>) -> (Vec<Coefficient>, usize) {
    let mut largest: Vec<Coefficient> = Vec::new();
    let mut count = 0;
    for coefficient in all {
        count += 1;
        let size = coefficient.estimate.abs();
        if size > 0.0 {
            let place = largest.partition_point(|kept| kept.estimate.abs() >= size);
            largest.insert(place, coefficient);
            largest.truncate(MOST_SHOWN);
        }
    }
    (largest, count)
}

fn columns(linear: &Linear) -> Vec<Column> {
    let estimate: Column = ("estimate", |c| Some(rounded(c.estimate, 6)));
    let error: Column = ("std. error", |c| Some(rounded(c.std_error?, 4)));
    let p: Column = ("p value", |c| Some(p_value(c.p_value?, 2)));
    if linear.inference().is_some() {
        let t: Column = ("t value", |c| Some(rounded(c.t_value?, 3)));
        let lower: Column = ("2.5%", |c| Some(rounded(c.lower?, 4)));
        let upper: Column = ("97.5%", |c| Some(rounded(c.upper?, 4)));
        return vec![estimate, error, t, p, lower, upper];
    }
    if linear.glm_inference().is_none() {
        return vec![estimate];
    }
    let name = match linear.loss() {
        Loss::Poisson => "rate ratio",
        loss if loss.power().is_some() => "mean ratio",
        _ => "odds ratio",
    };
    let z: Column = ("z value", |c| Some(rounded(c.z_value?, 3)));
    let lower: Column = ("2.5%", |c| Some(ratio(c.lower?.exp(), 3)));
    let upper: Column = ("97.5%", |c| Some(ratio(c.upper?.exp(), 3)));
    vec![estimate, error, z, p, (name, |c| Some(ratio(c.ratio?, 3))), lower, upper]
}

fn of_least_squares(fit: &Inference, has_intercept: bool) -> String {
    let [error, r2, adjusted, f] =
        [fit.residual_standard_error, fit.r2, fit.adjusted_r2, fit.f_statistic]
            .map(|value| rounded(value, 4));
    let [sst, ssr, sse, aic] = [fit.sst, fit.ssr, fit.sse, fit.aic].map(|sum| rounded(sum, 6));
    let freedom = fit.degrees_of_freedom;
    let mut text =
        format!("\nResidual standard error {error} on {freedom} degrees of freedom; AIC {aic}.");
    if fit.f_degrees_of_freedom == 0 || fit.r2.is_nan() {
        return text;
    }
    let origin = if has_intercept { "the mean" } else { "0, for want of an intercept" };
    text += &format!(
        "\nMeasured from {origin}: R² {r2}, adjusted {adjusted}; SST {sst} = SSR {ssr} + SSE {sse}."
    );
    if !fit.f_statistic.is_nan() {
        let (terms, p) = (fit.f_degrees_of_freedom, p_value(fit.f_p_value, 2));
        text += &format!("\nF {f} on {terms} and {freedom} degrees of freedom, with p value {p}.");
    }
    text
}

fn of_glm(fit: &GlmInference) -> String {
    let [deviance, null, aic] =
        [fit.deviance, fit.null_deviance, fit.aic].map(|value| rounded(value, 6));
    let freedom = fit.degrees_of_freedom;
    let dispersion = rounded(fit.pearson / freedom as f64, 6);
    let last =
        if fit.aic.is_nan() { format!("dispersion {dispersion}") } else { format!("AIC {aic}") };
    format!("\nDeviance {deviance} on {freedom} degrees of freedom; null deviance {null}; {last}.")
}
