//! Whether the likelihood has no maximum: whether some terms can tell some rows' targets for certain.

use sgd_core::{FiniteSum, StopReason};

use crate::basis::Basis;
use crate::objective::{Minimized, Penalized};
use crate::vector::dot;

/// A row whose hessian is below this is fitted for certain.
const CERTAIN: f64 = 1e-6;
/// A row below this lies far from the rest, so that even a vanishing step moves it.
const REMOTE: f64 = 1e-60;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Separation {
    /// The terms whose coefficients would grow without end; none if the fit has its maximum.
    pub terms: Vec<usize>,
    /// Whether every row's class can be told.
    pub is_complete: bool,
}

impl Separation {
    pub(crate) fn of(f: &Penalized, run: &Minimized) -> Self {
        if !f.loss.has_link() || f.l2 > 0.0 || run.history.stop == StopReason::Interrupted {
            return Self::default();
        }
        if f.loss.is_for_classes() && classifies_every_row(f, &run.theta) {
            return Self { terms: (0..f.rows.width()).collect(), is_complete: true };
        }
        match &run.next_step {
            Some(step) if moves_only_certain_rows(f, run, step) => {
                Self { terms: moved_terms(f.rows, step), is_complete: false }
            }
            _ => Self::default(),
        }
    }
}

fn moved_terms(basis: &Basis, step: &[f64]) -> Vec<usize> {
    // Centring makes the intercept move with any other term, so it is judged in the data's units.
    let moves = |step: &[f64]| {
        let mut moves = basis.in_standard_units(step);
        let longest = moves.iter().fold(0.0_f64, |longest, part| longest.max(part.abs()));
        if basis.design.intercept {
            moves[0] = basis.in_data_units(step, 0.0)[0];
        }
        (moves, longest)
    };
    let (by_score, lengths): (Vec<_>, Vec<_>) = step.chunks(basis.width()).map(moves).unzip();
    let longest = lengths.into_iter().fold(0.0, f64::max);
    let is_moved = |&term: &usize| by_score.iter().any(|moves| moves[term].abs() > 1e-3 * longest);
    (0..basis.width()).filter(is_moved).collect()
}

/// Complete separation: any multiple of θ does better than θ.
fn classifies_every_row(f: &Penalized, theta: &[f64]) -> bool {
    let mut z = vec![0.0; f.rows.width()];
    let mut p = vec![0.0; f.loss.outputs(f.scores())];
    (0..f.terms()).all(|row| {
        f.score(row, theta, &mut z, &mut p[..f.scores()]);
        f.loss.link().invert(&mut p);
        let label = f.target(row) as usize;
        (0..p.len()).all(|class| class == label || p[class] < p[label])
    })
}

/// Quasi-complete separation. At a maximum Newton's step vanishes; here it gains nothing, yet still
/// pushes the certain rows further, and leaves all the others where they are.
fn moves_only_certain_rows(f: &Penalized, run: &Minimized, step: &[f64]) -> bool {
    let mut z = vec![0.0; f.rows.width()];
    let mut p = vec![0.0; f.loss.outputs(f.scores())];
    let mut longest = 0.0_f64;
    let mut felt = 0.0_f64;
    for row in 0..f.terms() {
        f.score(row, &run.theta, &mut z, &mut p[..f.scores()]);
        f.loss.link().invert(&mut p);
        let moves = Vec::from_iter(step.chunks(z.len()).map(|step| dot(&z, step)));
        for (k, &one) in moves.iter().enumerate() {
            // Softmax sees only the differences of its scores.
            let moved = if moves.len() > 1 { one - moves[f.target(row) as usize] } else { one };
            let hessian = f.loss.hessian(f.target(row), &p, k, k);
            if hessian > REMOTE {
                longest = longest.max(moved.abs());
            }
            if hessian > CERTAIN {
                felt = felt.max(moved.abs());
            }
        }
    }
    longest > 1e-3 && felt < 1e-4 * longest
}
