//! Newton's method for absolute, quantile and Huber loss: Mehrotra's interior-point form of it.
//!
//! Each of these losses is the largest d·r − εd²/2 over the slopes d between two bounds. θ is optimal
//! if each row has a slope, and parts `above` and `below` that are not negative, with
//!
//! ```text
//! mean(w·d·z) = the penalty's gradient
//! r − εd = above − below
//! above·(highest − d) = below·(d − lowest) = 0
//! ```
//!
//! Newton's steps aim those two products at a μ that falls to 0. Their mean bounds how far the loss
//! is above its least, in any basis.

use ndarray::aview1;
use sgd_core::algebra::Cholesky;
use sgd_core::{FiniteSum, StopReason};
use sgd_learn::{History, Loss, Observer, Progress};

use crate::hessian::hessian;
use crate::objective::{Minimized, Penalized};
use crate::vector::{add_scaled, dot};

/// Most fits take under 30 steps, but a far quantile of many rows takes hundreds.
const MOST_STEPS: usize = 1000;
/// Stop once the bound is this share of a typical row's loss.
const TOLERANCE: f64 = 1e-12;
/// The bound holds if the first equation does, to within this.
const IMBALANCE: f64 = 1e-7;
/// A step goes a share of the way to the nearest bound: the less, the less a trial step gained.
const REACHES: [f64; 2] = [0.85, 0.9995];

/// A row's variables, all positive, or a step in them.
#[derive(Clone, Copy, Default)]
struct Row {
    above: f64,
    below: f64,
    /// highest − d.
    headroom: f64,
    /// d − lowest.
    footroom: f64,
}

impl Row {
    /// The residual's parts and the slope may go different `lengths`.
    fn after(self, step: Self, [of_parts, of_slope]: [f64; 2]) -> Self {
        Self {
            above: self.above + of_parts * step.above,
            below: self.below + of_parts * step.below,
            headroom: self.headroom + of_slope * step.headroom,
            footroom: self.footroom + of_slope * step.footroom,
        }
    }

    fn products(self) -> f64 {
        self.above * self.headroom + self.below * self.footroom
    }
}

/// The objective over Huber's δ, so that no slope is steeper than 1.
struct Problem<'a> {
    f: Penalized<'a>,
    lowest: f64,
    highest: f64,
    epsilon: f64,
}

pub(crate) fn minimize(f: &Penalized, steps: Option<usize>, observer: Observer) -> Minimized {
    let steps = steps.unwrap_or(MOST_STEPS);
    let problem = Problem::new(f);
    let mut run = Minimized::new(f.start(), History::new(f.terms()));
    let goal = TOLERANCE * problem.typical_loss();
    let mut rows = problem.start();
    for round in 1.. {
        if f.mean(|row| rows[row].products()) <= goal {
            let imbalance = problem.imbalance(&run.theta, |row| problem.slope(rows[row]));
            let is_met = dot(&imbalance, &imbalance).sqrt() <= IMBALANCE;
            return run.ending(if is_met {
                StopReason::Converged
            } else {
                StopReason::Unconverged
            });
        }
        if round > steps {
            break;
        }
        if problem.advance(&mut run.theta, &mut rows).is_none() {
            return run.ending(StopReason::Unconverged);
        }
        let progress = Progress::new(round, steps, f.value(aview1(&run.theta)), None);
        if run.report(progress, observer).is_break() {
            return run.ending(StopReason::Interrupted);
        }
    }
    run
}

impl<'a> Problem<'a> {
    fn new(f: &Penalized<'a>) -> Self {
        match f.loss {
            Loss::Quantile(q) => Self { f: *f, lowest: q - 1.0, highest: q, epsilon: 0.0 },
            Loss::Huber(delta) => {
                // No residual of least squares is larger than this, so a larger δ changes nothing.
                let lightest = (0..f.terms()).map(|row| f.weight(row)).fold(1.0, f64::min);
                let squares = f.terms() as f64 * f.mean(|row| f.target(row).powi(2));
                let delta = delta.min((squares / lightest).sqrt().max(f64::MIN_POSITIVE));
                let f = Penalized { l2: f.l2 / delta, ..*f };
                Self { f, lowest: -1.0, highest: 1.0, epsilon: delta }
            }
            _ => Self { f: *f, lowest: -1.0, highest: 1.0, epsilon: 0.0 },
        }
    }

    fn typical_loss(&self) -> f64 {
        let spread = self.f.spread;
        spread * self.highest.min(-self.lowest).min(spread / self.epsilon)
    }

    /// At θ = 0 and d = 0, where the first two equations hold.
    fn start(&self) -> Vec<Row> {
        let margin = self.f.mean(|row| self.f.target(row).abs());
        let of_residual = |r: f64| Row {
            above: margin + r.max(0.0),
            below: margin - r.min(0.0),
            headroom: self.highest,
            footroom: -self.lowest,
        };
        (0..self.f.terms()).map(|row| of_residual(self.f.target(row))).collect()
    }

    fn slope(&self, row: Row) -> f64 {
        self.lowest + row.footroom
    }

    /// What the first equation is off by, for these slopes.
    fn imbalance(&self, theta: &[f64], slope: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
        let mut imbalance = self.f.mean_row(&slope);
        for ((sum, theta), shrinkage) in imbalance.iter_mut().zip(theta).zip(&self.f.rows.shrinkage)
        {
            *sum -= self.f.l2 * shrinkage * theta;
        }
        imbalance
    }

    /// What the second equation is off by in each row, beyond rounding.
    fn misfits(&self, theta: &[f64], rows: &[Row]) -> Vec<f64> {
        let misfit = |(i, (fitted, row)): (usize, (f64, &Row))| {
            let y = self.f.target(i);
            let misfit = y - fitted - self.epsilon * self.slope(*row) - (row.above - row.below);
            if misfit.abs() > 1e-14 * (y.abs() + fitted.abs()) { misfit } else { 0.0 }
        };
        self.f.predictions(theta).into_iter().zip(rows).enumerate().map(misfit).collect()
    }

    /// One step: a trial with μ = 0 shows how far μ can fall, and how the products bend.
    fn advance(&self, theta: &mut [f64], rows: &mut [Row]) -> Option<()> {
        let f = &self.f;
        let curvature =
            |row: &Row| 1.0 / (self.epsilon + row.above / row.headroom + row.below / row.footroom);
        let curvatures = Vec::from_iter(rows.iter().map(curvature));
        let system = System {
            problem: self,
            hessian: hessian(f, &|row, _, _| curvatures[row])?,
            curvatures: &curvatures,
            misfits: self.misfits(theta, rows),
            theta,
            rows,
        };
        let (_, trial) = system.solve(|_| [0.0; 2]);
        let lengths = self.lengths(rows, &trial, 1.0);
        let now = f.mean(|row| rows[row].products());
        let then = f.mean(|row| rows[row].after(trial[row], lengths).products());
        let mu = 0.5 * now * (then / now).powi(3);
        let (change, steps) = system.solve(|row| {
            let Row { above, below, headroom, footroom } = trial[row];
            [mu - above * headroom, mu - below * footroom]
        });
        if !change.iter().all(|change| change.is_finite()) {
            return None;
        }
        let reach = (1.0 - then / now).clamp(REACHES[0], REACHES[1]);
        let lengths = self.lengths(rows, &steps, reach);
        add_scaled(theta, lengths[0], &change);
        rows.iter_mut().zip(steps).for_each(|(row, step)| *row = row.after(step, lengths));
        Some(())
    }

    /// How much of the steps keeps the rows' variables positive.
    fn lengths(&self, rows: &[Row], steps: &[Row], reach: f64) -> [f64; 2] {
        let mut falls = [reach; 2];
        for (row, step) in rows.iter().zip(steps) {
            falls[0] = falls[0].max(-step.above / row.above).max(-step.below / row.below);
            falls[1] = falls[1].max(-step.headroom / row.headroom);
            falls[1] = falls[1].max(-step.footroom / row.footroom);
        }
        // A quadratic term ties the two kinds of variable together.
        if self.epsilon > 0.0 || self.f.l2 > 0.0 {
            falls = [falls[0].max(falls[1]); 2];
        }
        falls.map(|fall| reach / fall)
    }
}

/// The equations, made linear at one point.
struct System<'a> {
    problem: &'a Problem<'a>,
    theta: &'a [f64],
    rows: &'a [Row],
    /// How fast each row's slope changes with its residual.
    curvatures: &'a [f64],
    misfits: Vec<f64>,
    hessian: Cholesky,
}

impl System<'_> {
    /// The steps in θ and in the rows that would take each row's two products to its `aims`.
    fn solve(&self, aims: impl Fn(usize) -> [f64; 2] + Sync) -> (Vec<f64>, Vec<Row>) {
        // The changes in a row's parts if its slope stayed as it is.
        let drifts = |i: usize| {
            let [upper, lower] = aims(i);
            let row = self.rows[i];
            [upper / row.headroom - row.above, lower / row.footroom - row.below]
        };
        let slope_change = |i: usize, score_change: f64| {
            let [above, below] = drifts(i);
            self.curvatures[i] * (self.misfits[i] - above + below - score_change)
        };
        let slope = |i: usize| self.problem.slope(self.rows[i]) + slope_change(i, 0.0);
        let change = self.hessian.solve(&self.problem.imbalance(self.theta, slope));
        let step = |(i, score_change): (usize, f64)| {
            let [above, below] = drifts(i);
            let row = self.rows[i];
            let rise = slope_change(i, score_change);
            Row {
                above: above + rise * row.above / row.headroom,
                below: below - rise * row.below / row.footroom,
                headroom: -rise,
                footroom: rise,
            }
        };
        let steps = self.problem.f.predictions(&change).into_iter().enumerate().map(step).collect();
        (change, steps)
    }
}
