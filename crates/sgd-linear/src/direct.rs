//! Least squares by QR and iterative refinement.
//!
//! Each round computes g = Xᵀ(y − Xβ) wholly in extended precision and adds (RᵀR)⁻¹g to β. The
//! fixed point is where g is zero, however large the residuals; refining with rounded residuals
//! would stop at an error proportional to them. β is extended too: rounding it would leave an error
//! proportional to the square of the condition number.

use ndarray::ArrayView1;

use crate::design::Design;
use crate::extended::Extended;
use crate::qr::{Factor, Triangle};
use crate::vector::{LANES, in_segments, vectorized};

const MOST_ROUNDS: usize = 30;
const BLOCK_ROWS: usize = 8 * LANES;

pub(crate) struct Solution {
    pub coefficients: Vec<f64>,
    pub factor: Factor,
    /// Σ(y − ŷ)².
    pub sse: f64,
    /// Σ(ŷ − centre)².
    pub ssr: f64,
}

/// Minimises ‖Xβ − y‖²/(2n) + (l2/2)·Σ(spreadⱼβⱼ)², which leaves the intercept free.
pub(crate) fn solve(design: &Design, y: ArrayView1<f64>, centre: f64, l2: f64) -> Solution {
    let mut penalties: Vec<f64> =
        design.spreads.iter().map(|spread| l2 * y.len() as f64 * spread * spread).collect();
    if design.intercept {
        penalties[0] = 0.0;
    }
    let mut triangle = Triangle::of(design, 1);
    if l2 > 0.0 {
        triangle.absorb(penalties.len(), |j, row| {
            row.fill(0.0);
            row[j] = penalties[j].sqrt();
        });
    }
    let factor = triangle.pivoted();

    let mut beta = vec![Extended::default(); penalties.len()];
    let (mut last_size, mut round) = (f64::INFINITY, 0);
    loop {
        let Pass { products, sse, ssr } = Pass::over_all(design, y, &beta, centre);
        let slopes: Vec<f64> = (0..beta.len())
            .map(|j| products[j].plus(beta[j].times((-penalties[j]).into())).rounded())
            .collect();
        let (correction, size) = factor.solve_normal(&slopes);
        let settled = beta
            .iter()
            .zip(&correction)
            .all(|(beta, change)| change.abs() <= f64::EPSILON * beta.high.abs());
        round += 1;
        // Once β is as near as rounding allows, the corrections stop shrinking.
        if settled || size > 0.5 * last_size || round == MOST_ROUNDS {
            return Solution {
                coefficients: beta.into_iter().map(Extended::rounded).collect(),
                factor,
                sse,
                ssr,
            };
        }
        beta.iter_mut()
            .zip(correction)
            .for_each(|(beta, change)| *beta = beta.plus(change.into()).normalized());
        last_size = size;
    }
}

/// Sums over some rows, for one β.
struct Pass {
    /// Xᵀ(y − Xβ).
    products: Vec<Extended>,
    sse: f64,
    ssr: f64,
}

/// A column of a block of rows, with its parts apart so that they vectorise.
#[derive(Clone)]
struct Split<const N: usize> {
    high: [f64; N],
    low: [f64; N],
}

impl<const N: usize> Split<N> {
    const ZERO: Self = Self { high: [0.0; N], low: [0.0; N] };

    #[inline(always)]
    fn get(&self, i: usize) -> Extended {
        Extended::new(self.high[i], self.low[i])
    }

    #[inline(always)]
    fn set(&mut self, i: usize, value: Extended) {
        (self.high[i], self.low[i]) = (value.high, value.low);
    }
}

impl Pass {
    fn over_all(design: &Design, y: ArrayView1<f64>, beta: &[Extended], centre: f64) -> Self {
        let parts = in_segments(y.len(), 4096, |rows| {
            vectorized!(Self::over(design, y, beta, centre, rows))
        });
        let add = |mut whole: Self, part: Self| {
            whole
                .products
                .iter_mut()
                .zip(part.products)
                .for_each(|(sum, product)| *sum = sum.plus(product));
            Self { sse: whole.sse + part.sse, ssr: whole.ssr + part.ssr, ..whole }
        };
        parts.into_iter().reduce(add).expect("there is always a segment")
    }

    #[inline(always)]
    fn over(
        design: &Design,
        y: ArrayView1<f64>,
        beta: &[Extended],
        centre: f64,
        rows: std::ops::Range<usize>,
    ) -> Self {
        let first_power = usize::from(design.intercept) + design.x.columns();
        let mut values = vec![0.0; beta.len()];
        let mut columns = vec![Split::<BLOCK_ROWS>::ZERO; beta.len()];
        let mut sums = vec![Split::<LANES>::ZERO; beta.len()];
        let (mut sse, mut ssr) = (0.0, 0.0);
        for first in rows.clone().step_by(BLOCK_ROWS) {
            let count = BLOCK_ROWS.min(rows.end - first);
            let mut residuals = Split::<BLOCK_ROWS>::ZERO;
            for i in 0..count {
                residuals.high[i] = y[first + i];
                design.fill(first + i, &mut values);
                columns.iter_mut().zip(&values).for_each(|(column, &value)| column.high[i] = value);
                for (column, term) in columns.iter_mut().zip(&design.terms).skip(first_power) {
                    column.set(i, term.of(design.features(&values)));
                }
            }
            for (column, &beta) in columns.iter().zip(beta) {
                for i in 0..count {
                    residuals.set(
                        i,
                        residuals
                            .get(i)
                            .plus(column.get(i).times(Extended::new(-beta.high, -beta.low))),
                    );
                }
            }
            for i in 0..count {
                residuals.set(i, residuals.get(i).normalized());
                let explained = (y[first + i] - centre) - residuals.high[i];
                sse += residuals.high[i] * residuals.high[i];
                ssr += explained * explained;
            }
            for (column, sum) in columns.iter().zip(&mut sums) {
                let mut lanes = sum.clone();
                for start in (0..BLOCK_ROWS).step_by(LANES) {
                    for lane in 0..LANES {
                        lanes.set(
                            lane,
                            lanes
                                .get(lane)
                                .plus(column.get(start + lane).times(residuals.get(start + lane))),
                        );
                    }
                }
                *sum = lanes;
            }
        }
        let total = |sum: &Split<LANES>| {
            (0..LANES).fold(Extended::default(), |total, lane| total.plus(sum.get(lane)))
        };
        Self { products: sums.iter().map(total).collect(), sse, ssr }
    }
}
