//! The theorems about plain steps, x ← prox(x − αg). Which one applies depends on how g is drawn.

use libm::pow;

use super::{
    AveragingConstants, Facts, Guarantee, Measure, Noise, Violation, at_most, fixed_step,
    last_iterate_step, require,
};
use crate::{Descent, Sampling};

pub(crate) fn theorem(
    facts: &Facts,
    descent: &Descent,
    preferred: Measure,
) -> Result<Guarantee, Violation> {
    if descent.average_from.is_some() {
        return averaged(facts, descent);
    }
    let modern = match descent.sampling {
        Sampling::Shuffled(_) => return reshuffled(facts, descent),
        Sampling::Full => full_gradients(facts, descent, preferred),
        _ => independent_draws(facts, descent),
    };
    match (thesis(facts, descent), modern) {
        (Ok(thesis), modern) if preferred == Measure::Gap || modern.is_err() => Ok(thesis),
        // Of two limits on the step, the one to name is the laxer.
        (
            Err(thesis @ Violation::StepTooLarge { largest, .. }),
            Err(Violation::StepAbove { largest: other, .. }),
        ) if largest > other => Err(thesis),
        (_, modern) => modern,
    }
}

fn thesis(facts: &Facts, descent: &Descent) -> Result<Guarantee, Violation> {
    require(!facts.has_l1, "a smooth objective")?;
    let bound = facts.thesis.gap_bound(descent, facts.first_gap)?;
    let number = if fixed_step(descent).is_ok() { "3.6" } else { "3.7" };
    Ok(Guarantee::gap(&format!("Theorem {number}"), move |k| bound.at(k as u64 + 1)))
}

/// For α ≤ 1/(2𝓛), a step takes r² = E‖x − x*‖² to at most (1 − αμ)r² + 2α²s², where s² is the
/// variance at the solution. That covers any schedule, and the proximal step.
fn independent_draws(facts: &Facts, descent: &Descent) -> Result<Guarantee, Violation> {
    const SOURCE: &str = "Gower and others, 2019";
    let mu = facts.strong_convexity()?;
    let Noise { smoothness, variance } = facts.noise(descent.sampling)?;
    let limit = match descent.sampling {
        Sampling::WithReplacement(1) => "1/(2·L_max)",
        _ => "1/(2𝓛)",
    };
    at_most(descent.schedule.peak(), 0.5 / smoothness, limit)?;
    let first = facts.first_distance;
    if let Ok(alpha) = fixed_step(descent) {
        let floor = 2.0 * alpha * variance / mu;
        return Ok(Guarantee::distance(SOURCE, move |k| pow(1.0 - alpha * mu, k) * first + floor));
    }
    let mut bounds = vec![first];
    for k in 1..=descent.steps {
        let alpha = descent.schedule.step_size(k, descent.steps);
        bounds.push((1.0 - alpha * mu) * bounds[k as usize - 1] + 2.0 * alpha * alpha * variance);
    }
    Ok(Guarantee::distance(SOURCE, move |k| bounds.get(k as usize).copied().unwrap_or(f64::NAN)))
}

/// Gradient descent, and ISTA under an L1 penalty.
fn full_gradients(
    facts: &Facts,
    descent: &Descent,
    preferred: Measure,
) -> Result<Guarantee, Violation> {
    let Facts { smoothness: l, convexity: mu, first_distance: first, .. } = *facts;
    let Ok(alpha) = fixed_step(descent) else { return independent_draws(facts, descent) };
    let sublinear = at_most(alpha, 1.0 / l, "1/L");
    if mu == 0.0 || (preferred == Measure::Gap && sublinear.is_ok()) {
        sublinear?;
        return Ok(Guarantee::gap("Beck and Teboulle, 2009", move |k| first / (2.0 * alpha * k)));
    }
    at_most(alpha, 2.0 / l, "2/L")?;
    let rate = f64::max((1.0 - alpha * l).abs(), (1.0 - alpha * mu).abs());
    Ok(Guarantee::distance("Contraction of the step", move |k| pow(rate, 2.0 * k) * first))
}

/// It speaks only of the ends of epochs. Halving α quarters its floor.
fn reshuffled(facts: &Facts, descent: &Descent) -> Result<Guarantee, Violation> {
    let alpha = last_iterate_step(descent)?;
    require(!facts.has_l1, "a smooth objective, if the terms are reshuffled")?;
    require(descent.sampling == Sampling::Shuffled(1), "one reshuffled term a step")?;
    let mu = facts.strong_convexity()?;
    let Noise { smoothness: l_max, variance } = facts.uniform;
    let n = facts.terms as f64;
    let noise = alpha * alpha * l_max * n * variance;
    let lambda = facts.term_convexity;
    let (rate, floor) = match at_most(alpha, 1.0 / (2_f64.sqrt() * l_max * n), "1/(√2·n·L_max)")
    {
        Ok(()) => (1.0 - alpha * mu * n / 2.0, noise / mu),
        Err(violation) if lambda == 0.0 => return Err(violation),
        Err(_) => {
            at_most(alpha, 1.0 / l_max, "1/L_max")?;
            (pow(1.0 - alpha * lambda, n), noise / (2.0 * lambda))
        }
    };
    let first = facts.first_distance;
    let bound =
        move |k: f64| if k % n == 0.0 { pow(rate, k / n) * first + floor } else { f64::NAN };
    Ok(Guarantee::distance("Mishchenko, Khaled and Richtárik, 2020", bound))
}

/// The mean of x₀ … x_k has a gap of order 1/k, with no floor and whatever μ is.
fn averaged(facts: &Facts, descent: &Descent) -> Result<Guarantee, Violation> {
    let AveragingConstants { radius, noise } = (facts.averaging)
        .ok_or(Violation::Needs("least squares with no penalty, if the iterates are averaged"))?;
    require(descent.average_from == Some(0), "the average of all the iterates")?;
    let alpha = fixed_step(descent)?;
    facts.single_draws(descent.sampling)?;
    // It holds up to 1/R², but grows without limit there.
    if alpha * radius >= 1.0 {
        return Err(Violation::StepAbove { limit: "1/(4R²)", largest: 0.25 / radius });
    }
    let root =
        noise.sqrt() / (1.0 - (alpha * radius).sqrt()) + (facts.first_distance / alpha).sqrt();
    Ok(Guarantee::gap("Bach and Moulines, 2013", move |k| root * root / (2.0 * (k + 1.0))))
}
