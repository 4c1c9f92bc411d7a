//! Whether the likelihood has no maximum: whether some terms can tell some rows' targets for certain.

use sgd_core::FiniteSum;

use crate::objective::{Penalized, Run};
use crate::vector::dot;

/// A row whose hessian is below this is fitted for certain.
const CERTAIN: f64 = 1e-6;

/// The terms whose coefficients would grow without end; none if the fit has its maximum.
pub(crate) fn diverging_terms(f: &Penalized, run: &Run) -> Vec<usize> {
    if f.loss.is_for_classes() && classifies_every_row(f, &run.theta) {
        return (0..f.rows.width()).collect();
    }
    let Some(step) = run.next_step.as_ref().filter(|step| moves_only_certain_rows(f, run, step))
    else {
        return Vec::new();
    };
    let longest = step.iter().fold(0.0_f64, |longest, part| longest.max(part.abs()));
    // Centring makes the intercept move with any other term, so it is judged in the data's units.
    let part = |step: &[f64], term| match term {
        0 if f.rows.design.intercept => f.rows.in_data_units(step, 0.0)[0],
        _ => step[term],
    };
    let moves = |&term: &usize| {
        step.chunks(f.rows.width()).any(|step| part(step, term).abs() > 1e-3 * longest)
    };
    (0..f.rows.width()).filter(moves).collect()
}

/// Complete separation: any multiple of θ does better than θ.
fn classifies_every_row(f: &Penalized, theta: &[f64]) -> bool {
    let mut z = vec![0.0; f.rows.width()];
    let mut p = vec![0.0; f.loss.outputs(f.scores())];
    (0..f.terms()).all(|row| {
        f.score(row, theta, &mut z, &mut p[..f.scores()]);
        f.loss.link(&mut p);
        let label = f.target(row) as usize;
        (0..p.len()).all(|class| class == label || p[class] < p[label])
    })
}

/// Quasi-complete separation. At a maximum Newton's step vanishes; here it gains nothing, yet still
/// pushes the certain rows further, and leaves all the others where they are.
fn moves_only_certain_rows(f: &Penalized, run: &Run, step: &[f64]) -> bool {
    let mut z = vec![0.0; f.rows.width()];
    let mut p = vec![0.0; f.loss.outputs(f.scores())];
    let mut longest = 0.0_f64;
    let mut felt = 0.0_f64;
    for row in 0..f.terms() {
        f.score(row, &run.theta, &mut z, &mut p[..f.scores()]);
        f.loss.link(&mut p);
        let moves = Vec::from_iter(step.chunks(z.len()).map(|step| dot(&z, step)));
        for (k, &one) in moves.iter().enumerate() {
            // Softmax sees only the differences of its scores.
            let moved = if moves.len() > 1 { one - moves[f.target(row) as usize] } else { one };
            longest = longest.max(moved.abs());
            if f.loss.hessian(f.target(row), &p, k, k) > CERTAIN {
                felt = felt.max(moved.abs());
            }
        }
    }
    longest > 1e-3 && felt < 1e-4 * longest
}
