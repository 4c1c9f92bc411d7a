//! What the curves show, in a few sentences. Each is read off the numbers.

use sgd_support::wording::rounded;

use super::{Curve, Objective, Theory};

/// A mean is said to agree with the exact gap within so many standard errors.
const AGREEMENT: f64 = 4.0;
/// Below this share of its first value, a gap is rounding.
const ROUNDING: f64 = 1e-16;
/// Runs are called rare up to this share.
const RARE: f64 = 0.1;

pub(super) fn of(theory: &Theory) -> Vec<String> {
    let plain = Vec::from_iter(theory.curves.iter().filter(|_| theory.is_of_plain_sgd()));
    let batches = plain.chunk_by(|a, b| a.batch_size == b.batch_size);
    let mut sentences = Vec::from_iter(batches.map(|same| step_limits(theory, same[0])));
    sentences.extend(guarantees(theory));
    sentences.extend(violations(theory));
    sentences.extend(winner(theory));
    sentences.extend(zeros(theory));
    sentences.extend(instability(theory));
    sentences.extend(early_blow_up(theory));
    sentences.extend(agreement(theory));
    sentences
}

fn step_limits(theory: &Theory, curve: &Curve) -> String {
    let guaranteed = curve.guaranteed_step;
    let batch = match curve.batch_size {
        1 => "With one row a step".into(),
        batch => format!("With batches of {batch}"),
    };
    let allowed =
        format!("{batch}, the thesis's theorems allow steps up to {}", rounded(guaranteed, 3));
    match curve.largest_stable_step {
        _ if guaranteed == 0.0 && theory.loss == Objective::Logistic => {
            "Without a ridge the logistic loss is not strongly convex, so the thesis's theorems allow no step.".into()
        }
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

/// Any curve that crosses its bound, or else the first curve of each theorem.
fn guarantees(theory: &Theory) -> Vec<String> {
    let measure = theory.measure_in_words();
    if let Some(curve) = theory.curves.iter().find(|curve| crosses_its_bound(curve)) {
        let subject = match curve.exact_gap[0] {
            Some(_) => format!("the computed {measure}"),
            None => format!("the mean of these runs, which only estimates the expected {measure},"),
        };
        return vec![format!("At {}, {subject} rises above its bound.", name(theory, curve))];
    }
    let is_first = |curve: &&Curve| {
        let first = theory.curves.iter().find(|other| other.theorem == curve.theorem);
        first.is_some_and(|first| std::ptr::eq(first, *curve))
    };
    let promise = |curve: &Curve| {
        let place = curve.bound.iter().rposition(Option::is_some)?;
        Some(format!(
            "At {}, the bound ({}) is {} after {} steps, and the {measure} is {}.",
            name(theory, curve),
            curve.theorem.as_ref()?,
            rounded(curve.bound[place]?, 3),
            curve.k[place] - 1,
            rounded(curve.gaps()[place]?, 3)
        ))
    };
    let mut sentences = Vec::from_iter(theory.curves.iter().filter(is_first).filter_map(promise));
    if !sentences.is_empty() {
        let is_lost = |curve: &Curve| {
            last(&curve.bound).zip(last(curve.gaps())).is_some_and(|(bound, gap)| gap > bound)
        };
        let end = if theory.curves.iter().any(is_lost) {
            ", as far as rounding lets it fall"
        } else {
            ""
        };
        sentences.insert(
            0,
            format!("Wherever a theorem applies, the {measure} stays under its bound{end}."),
        );
    }
    sentences
}

fn crosses_its_bound(curve: &Curve) -> bool {
    let rounding = ROUNDING * curve.gaps()[0].unwrap_or(0.0);
    let is_above = |(gap, bound): (&Option<f64>, &Option<f64>)| {
        gap.zip(*bound).is_some_and(|(gap, bound)| gap > bound * (1.0 + 1e-9) + rounding)
    };
    curve.gaps().iter().zip(&curve.bound).any(is_above)
}

fn zeros(theory: &Theory) -> Option<String> {
    let count =
        |curve: &Curve| Some(format!("{} at {}", rounded(curve.zeros?, 2), name(theory, curve)));
    Some(format!(
        "The solution has {} coefficients of exactly 0. On average, the runs end with {}.",
        theory.solution.iter().filter(|&&beta| beta == 0.0).count(),
        theory.curves.iter().map(count).collect::<Option<Vec<_>>>()?.join("; ")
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
    let rounding = ROUNDING * curve.gaps()[0]?;
    let is_tied = |&(other, its_gap): &(&Curve, f64)| {
        its_gap - gap <= 2.0 * doubt(curve).hypot(doubt(other)) + rounding
    };
    if theory.curves.len() == 1 || ends[1..].iter().any(is_tied) {
        return None;
    }
    let first = curve.gaps()[0].filter(|&first| gap < first)?;
    Some(format!(
        "The {} falls furthest, from {} to {}, at {}{}.",
        theory.measure_in_words(),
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
    let stable = theory.curves.iter().filter(|curve| !curve.is_unstable() && !curve.is_full());
    let judged = stable.filter(|curve| agrees(curve).is_some());
    let (close, far): (Vec<_>, Vec<_>) = judged.partition(|curve| agrees(curve) == Some(true));
    let runs = theory.runs;
    if far.is_empty() {
        return close.first().map(|_| {
            format!(
                "Where the runs are stable, the mean of {runs} ends within {AGREEMENT} standard \
                 errors of the exact expectation."
            )
        });
    }
    Some(format!(
        "The mean of {runs} runs ends over {AGREEMENT} standard errors from the exact expectation at {}. \
         That happens with few runs, or where rare ones carry the expectation.",
        Vec::from_iter(far.iter().map(|curve| name(theory, curve))).join("; ")
    ))
}

fn last(values: &[Option<f64>]) -> Option<f64> {
    *values.last()?
}

fn name(theory: &Theory, curve: &Curve) -> String {
    let mut name = match curve.schedule {
        "fixed" => format!("step {:?}", curve.learning_rate),
        "decreasing" => format!("steps decreasing from {:?}", curve.learning_rate),
        other => format!("{other} steps from {:?}", curve.learning_rate),
    };
    if !theory.is_of_plain_sgd() {
        name += &format!(" of {}", curve.method());
    }
    if theory.has_batches() && !curve.is_full() {
        name += &format!(" in batches of {}", curve.batch_size);
    }
    name
}
