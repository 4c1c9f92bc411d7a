//! A linear model's table, as R prints it.

use sgd::linear::{GlmInference, Inference, Model as Linear, Term};
use sgd::{Coefficient, Estimator, Loss, Model};
use sgd_support::wording::rounded;

use crate::console::{harmless, table};

const MOST_SHOWN: usize = 40;
/// Of more coefficients, the largest are shown.
const MOST_IN_ORDER: usize = 1000;

/// A heading, the significant digits, and the value.
type Column = (&'static str, usize, fn(&Coefficient) -> Option<f64>);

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
        let shown = |&(_, digits, value): &Column| {
            value(coefficient).map_or("NA".into(), |value| rounded(value, digits))
        };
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
    let estimate: Column = ("estimate", 6, |c| Some(c.estimate));
    let error: Column = ("std. error", 4, |c| c.std_error);
    let p: Column = ("p value", 2, |c| c.p_value);
    if linear.inference().is_some() {
        let t: Column = ("t value", 3, |c| c.t_value);
        return vec![estimate, error, t, p, ("2.5%", 4, |c| c.lower), ("97.5%", 4, |c| c.upper)];
    }
    if linear.glm_inference().is_none() {
        return vec![estimate];
    }
    let ratio =
        if linear.loss().link() == sgd_learn::Link::Log { "rate ratio" } else { "odds ratio" };
    let z: Column = ("z value", 3, |c| c.z_value);
    let lower: Column = ("2.5%", 3, |c| c.lower.map(f64::exp));
    let upper: Column = ("97.5%", 3, |c| c.upper.map(f64::exp));
    vec![estimate, error, z, p, (ratio, 3, |c| c.ratio), lower, upper]
}

fn of_least_squares(fit: &Inference, has_intercept: bool) -> String {
    let [error, r2, adjusted, f] =
        [fit.residual_standard_error, fit.r2, fit.adjusted_r2, fit.f_statistic]
            .map(|value| rounded(value, 4));
    let [sst, ssr, sse, aic] = [fit.sst, fit.ssr, fit.sse, fit.aic].map(|sum| rounded(sum, 6));
    let freedom = fit.degrees_of_freedom;
    let mut text =
        format!("\nResidual standard error {error} on {freedom} degrees of freedom; AIC {aic}.");
    if fit.f_statistic.is_nan() {
        return text;
    }
    let origin = if has_intercept { "the mean" } else { "0, for want of an intercept" };
    text += &format!(
        "\nMeasured from {origin}: R² {r2}, adjusted {adjusted}; SST {sst} = SSR {ssr} + SSE {sse}.\n\
         F {f} on {} and {freedom} degrees of freedom, with p value {}.",
        fit.f_degrees_of_freedom,
        rounded(fit.f_p_value, 2)
    );
    text
}

fn of_glm(fit: &GlmInference) -> String {
    let [deviance, null, aic] =
        [fit.deviance, fit.null_deviance, fit.aic].map(|value| rounded(value, 6));
    let freedom = fit.degrees_of_freedom;
    format!(
        "\nDeviance {deviance} on {freedom} degrees of freedom; null deviance {null}; AIC {aic}."
    )
}
