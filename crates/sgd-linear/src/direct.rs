//! Least squares by QR and iterative refinement.
//!
//! Each round computes g = Xᵀ(y − Xβ) wholly in extended precision and adds (RᵀR)⁻¹g to β. The
//! fixed point is where g is zero, however large the residuals; refining with rounded residuals
//! would stop at an error proportional to them. β is extended too: rounding it would leave an error
//! proportional to the square of the condition number.

use ndarray::ArrayView1;
use sgd_support::cancel;

use crate::design::{Design, Term};
use crate::extended::Extended;
use crate::qr::{Factor, Triangle};
use crate::vector::{LANES, Rows, in_segments, vectorized};

const MOST_ROUNDS: usize = 30;
const BLOCK_ROWS: usize = 8 * LANES;

pub(crate) struct Solution {
    pub coefficients: Vec<f64>,
    pub factor: Factor,
    /// Σw(y − ŷ)².
    pub sse: f64,
    /// Σw(ŷ − centre)².
    pub ssr: f64,
}

/// Minimises ‖Xβ − y‖²/(2n) + (l2/2)·Σ(spreadⱼβⱼ)², which leaves the intercept free.
pub(crate) fn solve(design: &Design, y: ArrayView1<f64>, centre: f64, l2: f64) -> Solution {
    let penalties = penalties(design, l2);
    let factor = factor(design, l2);

    let mut beta = vec![Extended::default(); penalties.len()];
    let mut last_size = f64::INFINITY;
    let mut round = 0;
    loop {
        let Pass { products, sse, ssr } = Pass::over_all(design, y, &beta, centre);
        let downhill: Vec<f64> = (0..beta.len())
            .map(|j| products[j].plus(beta[j].times((-penalties[j]).into())).rounded())
            .collect();
        let (correction, size) = factor.solve_normal(&downhill);
        let is_rounding = |j: usize| correction[j].abs() <= f64::EPSILON * beta[j].high.abs();
        let settled = (0..beta.len()).all(is_rounding);
        round += 1;
        // Once β is as near as rounding allows, the corrections stop shrinking.
        if settled || size > 0.5 * last_size || round == MOST_ROUNDS {
            let coefficients = beta.into_iter().map(Extended::rounded).collect();
            return Solution { coefficients, factor, sse, ssr };
        }
        for (beta, change) in beta.iter_mut().zip(correction) {
            *beta = beta.plus(change.into()).normalized();
        }
        last_size = size;
    }
}

/// What ridge adds to the diagonal of XᵀX.
fn penalties(design: &Design, l2: f64) -> Vec<f64> {
    let penalty = |(&term, spread): (&Term, &f64)| {
        if term == Term::Intercept { 0.0 } else { l2 * design.total_weight * spread * spread }
    };
    design.terms.iter().zip(&design.spreads).map(penalty).collect()
}

/// Ridge is least squares with one more row for each term.
pub(crate) fn factor(design: &Design, l2: f64) -> Factor {
    let penalties = penalties(design, l2);
    let mut triangle = Triangle::of(design, 1, design.weights);
    if l2 > 0.0 {
        triangle.absorb(penalties.len(), &|j, row| {
            row.fill(0.0);
            row[j] = penalties[j].sqrt();
        });
    }
    triangle.factor()
}

/// Sums over some rows, for one β.
struct Pass {
    /// XᵀW(y − Xβ).
    products: Vec<Extended>,
    sse: f64,
    ssr: f64,
}

/// Extended numbers, with the high parts apart from the low so that loops over them vectorise.
#[derive(Clone)]
struct ExtendedArray<const N: usize> {
    high: [f64; N],
    low: [f64; N],
}

impl<const N: usize> ExtendedArray<N> {
    const ZERO: Self = Self { high: [0.0; N], low: [0.0; N] };

    #[inline(always)]
    fn get(&self, i: usize) -> Extended {
        Extended::new(self.high[i], self.low[i])
    }

    #[inline(always)]
    fn set(&mut self, i: usize, value: Extended) {
        self.high[i] = value.high;
        self.low[i] = value.low;
    }

    #[inline(always)]
    fn add_product(&mut self, i: usize, a: Extended, b: Extended) {
        self.set(i, self.get(i).plus(a.times(b)));
    }
}

/// A value for each row of a block.
type Column = ExtendedArray<BLOCK_ROWS>;

/// Writes the terms of `rows` to the start of the `columns`. `values` is scratch room.
#[inline(always)]
fn load(design: &Design, rows: Rows, values: &mut [f64], columns: &mut [Column]) {
    let first_power = usize::from(design.intercept) + design.x.columns();
    for (i, row) in (0..BLOCK_ROWS).zip(rows) {
        design.fill(row, values);
        columns.iter_mut().zip(&*values).for_each(|(column, &value)| column.high[i] = value);
        for (column, term) in columns.iter_mut().zip(&design.terms).skip(first_power) {
            column.set(i, term.of(design.features(values)));
        }
    }
}

/// y − Xβ for a block's `rows`, and 0 after them.
#[inline(always)]
fn residuals(y: ArrayView1<f64>, rows: Rows, x: &[Column], beta: &[Extended]) -> Column {
    let count = rows.len().min(BLOCK_ROWS);
    let mut residuals = Column::ZERO;
    residuals.high.iter_mut().zip(rows).for_each(|(residual, row)| *residual = y[row]);
    for (column, beta) in x.iter().zip(beta) {
        for i in 0..count {
            residuals.add_product(i, column.get(i), Extended::new(-beta.high, -beta.low));
        }
    }
    for i in 0..count {
        residuals.set(i, residuals.get(i).normalized());
    }
    residuals
}

/// Adds a·b to `sum`, spread over its lanes.
#[inline(always)]
fn add_dot(sum: &mut ExtendedArray<LANES>, a: &Column, b: &Column) {
    // A copy stays in registers.
    let mut lanes = sum.clone();
    for start in (0..BLOCK_ROWS).step_by(LANES) {
        for lane in 0..LANES {
            lanes.add_product(lane, a.get(start + lane), b.get(start + lane));
        }
    }
    *sum = lanes;
}

impl Pass {
    fn over_all(x: &Design, y: ArrayView1<f64>, beta: &[Extended], centre: f64) -> Self {
        let parts =
            in_segments(y.len(), 4096, |rows| vectorized!(Self::over(x, y, beta, centre, rows)));
        let add = |mut whole: Self, part: Self| {
            for (sum, product) in whole.products.iter_mut().zip(part.products) {
                *sum = sum.plus(product);
            }
            Self { sse: whole.sse + part.sse, ssr: whole.ssr + part.ssr, ..whole }
        };
        parts.into_iter().reduce(add).expect("there is always a segment")
    }

    #[inline(always)]
    fn over(x: &Design, y: ArrayView1<f64>, beta: &[Extended], centre: f64, rows: Rows) -> Self {
        let mut values = vec![0.0; beta.len()];
        let mut columns = vec![Column::ZERO; beta.len()];
        let mut sums = vec![ExtendedArray::ZERO; beta.len()];
        let mut sse = 0.0;
        let mut ssr = 0.0;
        for first in rows.clone().step_by(BLOCK_ROWS) {
            cancel::check();
            let block = first..rows.end.min(first + BLOCK_ROWS);
            load(x, block.clone(), &mut values, &mut columns);
            let mut residuals = residuals(y, block.clone(), &columns, beta);
            for (i, row) in block.enumerate() {
                let residual = residuals.get(i);
                let explained = (y[row] - centre) - residual.high;
                sse += x.weight(row) * residual.high * residual.high;
                ssr += x.weight(row) * explained * explained;
                residuals.set(i, residual.times(x.weight(row).into()));
            }
            for (column, sum) in columns.iter().zip(&mut sums) {
                add_dot(sum, column, &residuals);
            }
        }
        let total = |sum: &ExtendedArray<LANES>| {
            (0..LANES).fold(Extended::default(), |total, lane| total.plus(sum.get(lane)))
        };
        Self { products: sums.iter().map(total).collect(), sse, ssr }
    }
}
