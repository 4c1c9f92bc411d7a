//! What the curves show, in a few sentences. Each is read off the numbers.

use sgd_support::wording::rounded;

use super::{Curve, Theory};

/// A mean is said to agree with the exact gap within so many standard errors.
const AGREEMENT: f64 = 4.0;
/// Runs are called rare up to this share.
const RARE: f64 = 0.1;

pub(super) fn of(theory: &Theory) -> Vec<String> {
    let same_batch = |a: &Curve, b: &Curve| a.batch_size == b.batch_size;
    let mut sentences =
        Vec::from_iter(theory.curves.chunk_by(same_batch).map(|same| step_limits(&same[0])));
    sentences.extend(guarantee(theory));
    sentences.extend(violations(theory));
    sentences.extend(winner(theory));
    sentences.extend(instability(theory));
    sentences.extend(early_blow_up(theory));
    sentences.extend(agreement(theory));
    sentences
}

fn step_limits(curve: &Curve) -> String {
    let guaranteed = curve.guaranteed_step;
    let batch = match curve.batch_size {
        1 => "With one row a step".into(),
        batch => format!("With batches of {batch}"),
    };
    let allowed = format!("{batch}, the theorems allow steps up to {}", rounded(guaranteed, 3));
    match curve.largest_stable_step {
        _ if guaranteed == 0.0 => {
            "The terms are so nearly dependent that c is 0, and the theorems allow no step.".into()
        }
        Some(stable) => format!(
            "{allowed}; SGD is in fact stable up to {}, which is {} times as large.",
            rounded(stable, 3),
            rounded(stable / guaranteed, 2)
        ),
        None => format!("{allowed}."),
    }
}

fn guarantee(theory: &Theory) -> Option<String> {
    let covered = Vec::from_iter(theory.curves.iter().filter(|curve| curve.violation.is_none()));
    let is_above = |(gap, bound): (&Option<f64>, &Option<f64>)| {
        gap.zip(*bound).is_some_and(|(gap, bound)| gap > bound * (1.0 + 1e-9))
    };
    let crosses = |curve: &&&Curve| curve.gaps().iter().zip(&curve.bound).any(is_above);
    if let Some(curve) = covered.iter().find(crosses) {
        let gap = match curve.exact_gap[0] {
            Some(_) => "the computed gap",
            None => "the mean of these runs, which only estimates the expected gap,",
        };
        return Some(format!("At {}, {gap} rises above its bound.", name(theory, curve)));
    }
    let curve = covered.first()?;
    Some(format!(
        "Wherever a theorem applies, the gap stays under its bound: at {}, Theorem {} promises at \
         most {} after {} steps, and the gap is {}.",
        name(theory, curve),
        if curve.beta.is_none() { "3.6" } else { "3.7" },
        rounded(last(&curve.bound)?, 3),
        theory.steps,
        rounded(last(curve.gaps())?, 3)
    ))
}

fn violations(theory: &Theory) -> Vec<String> {
    let mut causes = Vec::from_iter(theory.curves.iter().map(|curve| &curve.violation));
    causes.dedup();
    let mut sentences = Vec::new();
    for cause in causes.into_iter().flatten() {
        let failing = theory.curves.iter().filter(|curve| curve.violation.as_ref() == Some(cause));
        let names = Vec::from_iter(failing.map(|curve| name(theory, curve))).join("; ");
        let sentence = format!("There is no bound where {cause}: {names}.");
        if !sentences.contains(&sentence) {
            sentences.push(sentence);
        }
    }
    sentences
}

fn winner(theory: &Theory) -> Option<String> {
    let ends = theory.curves.iter().filter_map(|curve| Some((curve, last(curve.gaps())?)));
    let mut ends = Vec::from_iter(ends);
    ends.sort_by(|a, b| a.1.total_cmp(&b.1));
    let &(curve, gap) = ends.first()?;
    let is_tied =
        |&(other, its_gap): &(&Curve, f64)| its_gap - gap <= 2.0 * doubt(curve).hypot(doubt(other));
    if theory.curves.len() == 1 || ends[1..].iter().any(is_tied) {
        return None;
    }
    let first = curve.gaps()[0].filter(|&first| gap < first)?;
    Some(format!(
        "The gap falls furthest, from {} to {}, at {}{}.",
        rounded(first, 3),
        rounded(gap, 3),
        name(theory, curve),
        if curve.violation.is_some() { ", where the theorems promise nothing" } else { "" }
    ))
}

/// The standard error of its last gap, which is 0 if that is exact.
fn doubt(curve: &Curve) -> f64 {
    last(&curve.standard_error).filter(|_| curve.exact_gap[0].is_none()).unwrap_or(0.0)
}

fn instability(theory: &Theory) -> Option<String> {
    let curve = theory.curves.iter().find(|curve| curve.is_unstable())?;
    let share = curve.grown_share?;
    let limit = 2.0 / theory.constants.smoothness;
    let hides_growth = |mean: f64| {
        curve.exact_gap[0].is_some()
            && last(&curve.exact_gap).is_none_or(|exact| exact > 10.0 * mean)
    };
    let cause = if curve.learning_rate > limit {
        format!(
            " The step is above 2/L = {}, where even exact gradients diverge.",
            rounded(limit, 3)
        )
    } else if share <= RARE && last(&curve.mean_gap).is_some_and(hides_growth) {
        " The growth comes from rare runs that draw the longest rows again and again.".into()
    } else {
        String::new()
    };
    Some(format!(
        "At {}, the expected gap grows without limit, and {}% of the runs end above their start.{cause}",
        name(theory, curve),
        rounded(100.0 * share, if share > 0.99 { 6 } else { 2 })
    ))
}

fn early_blow_up(theory: &Theory) -> Option<String> {
    let is_lost = |curve: &&Curve| !curve.is_unstable() && last(&curve.mean_gap).is_none();
    Some(format!(
        "At {}, runs grew so far that they were given up, so their mean is missing from there on.",
        name(theory, theory.curves.iter().find(is_lost)?)
    ))
}

fn agreement(theory: &Theory) -> Option<String> {
    let agrees = |curve: &Curve| {
        let exact = last(&curve.exact_gap)?;
        let slack = AGREEMENT * last(&curve.standard_error)? + 1e-20 * curve.exact_gap[0]?;
        Some((last(&curve.mean_gap)? - exact).abs() <= slack + 1e-9 * exact)
    };
    let stable = theory.curves.iter().filter(|curve| !curve.is_unstable());
    let judged = stable.filter(|curve| agrees(curve).is_some());
    let (close, far): (Vec<_>, Vec<_>) = judged.partition(|curve| agrees(curve) == Some(true));
    let runs = theory.runs;
    if far.is_empty() {
        return close.first().map(|_| {
            format!(
                "Where the runs are stable, the mean of {runs} ends within {AGREEMENT} standard \
                 errors of the exact gap."
            )
        });
    }
    Some(format!(
        "The mean of {runs} runs ends over {AGREEMENT} standard errors from the exact gap at {}. \
         That happens with few runs, or where rare ones carry the expectation.",
        Vec::from_iter(far.iter().map(|curve| name(theory, curve))).join("; ")
    ))
}

fn last(values: &[Option<f64>]) -> Option<f64> {
    *values.last()?
}

fn name(theory: &Theory, curve: &Curve) -> String {
    let kind = if curve.beta.is_none() { "step" } else { "steps decreasing from" };
    let name = curve.with_rule_name(format!("{kind} {:?}", curve.learning_rate));
    if theory.curves.iter().all(|curve| curve.batch_size == 1) {
        return name;
    }
    format!("{name} in batches of {}", curve.batch_size)
}
