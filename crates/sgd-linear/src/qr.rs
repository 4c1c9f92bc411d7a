//! QR by Householder reflections, without Q and without a copy of the data.
//!
//! Blocks of rows that fit the cache are folded into a triangle R with RᵀR = XᵀX. Only that small
//! triangle is then factored again, to find the terms that depend on earlier ones.

use ndarray::Array2;
use sgd_support::cancel;

use crate::design::Design;
use crate::vector::{add_scaled, dot, in_segments, vectorized};

const BLOCK_ROWS: usize = 128;

/// Terms of length 1 are dependent if a unit combination of them is shorter than this. Rounding
/// leaves about 10⁻¹⁵; NIST's hardest full-rank problem has 10⁻⁹.
const RANK_TOLERANCE: f64 = 1e-11;

/// Finds the reflection that moves all of (`head`, `tail`) into `head`, leaving its vector
/// (1, `tail`) behind, and returns its τ.
#[inline(always)]
fn make_reflection(head: &mut f64, tail: &mut [f64]) -> f64 {
    let squares = dot(tail, tail);
    if squares < f64::MIN_POSITIVE {
        return 0.0;
    }
    let new_head = -(*head * *head + squares).sqrt().copysign(*head);
    let tau = (new_head - *head) / new_head;
    let scale = 1.0 / (*head - new_head);
    tail.iter_mut().for_each(|value| *value *= scale);
    *head = new_head;
    tau
}

#[inline(always)]
fn reflect(tau: f64, vector: &[f64], head: &mut f64, tail: &mut [f64]) {
    let amount = tau * (*head + dot(vector, tail));
    *head -= amount;
    add_scaled(tail, -amount, vector);
}

/// An upper triangle, by rows.
pub(crate) struct Triangle(Vec<Vec<f64>>);

impl Triangle {
    /// The R of every `stride`-th row of the design, each times the root of its weight.
    pub(crate) fn of(design: &Design, stride: usize, weights: Option<&[f64]>) -> Self {
        let size = design.terms.len();
        let parts = in_segments(design.x.rows().div_ceil(stride), 4096.max(16 * size), |segment| {
            let mut triangle = Self(vec![vec![0.0; size]; size]);
            triangle.absorb(segment.len(), &|index, values| {
                let row = (segment.start + index) * stride;
                design.fill(row, values);
                if let Some(root) = weights.map(|weights| weights[row].sqrt()) {
                    values.iter_mut().for_each(|value| *value *= root);
                }
            });
            triangle
        });
        let merge = |mut whole: Self, part: Self| {
            whole.absorb(size, &|index, values| values.copy_from_slice(&part.0[index]));
            whole
        };
        parts.into_iter().reduce(merge).expect("there is always a segment")
    }

    /// Adds `count` rows, which `fill` writes.
    pub(crate) fn absorb(&mut self, count: usize, fill: &dyn Fn(usize, &mut [f64])) {
        let size = self.0.len();
        let mut values = vec![0.0; size];
        let mut columns = vec![[0.0; BLOCK_ROWS]; size];
        for first in (0..count).step_by(BLOCK_ROWS) {
            for (place, row) in (first..first + BLOCK_ROWS).enumerate() {
                if row < count {
                    fill(row, &mut values)
                } else {
                    values.fill(0.0)
                }
                columns.iter_mut().zip(&values).for_each(|(column, &value)| column[place] = value);
            }
            vectorized!(for (j, row) in self.0.iter_mut().enumerate() {
                if j % 256 == 0 {
                    cancel::check();
                }
                let (done, later) = columns.split_at_mut(j + 1);
                let tau = make_reflection(&mut row[j], &mut done[j]);
                if tau != 0.0 {
                    for (head, column) in row[j + 1..].iter_mut().zip(later) {
                        reflect(tau, &done[j], head, column);
                    }
                }
            });
        }
    }

    /// Scales the columns to length 1, and factors them in order. As in R, a term that depends on
    /// earlier ones is dropped, so a repeated column is blamed and not its original.
    pub(crate) fn factor(self) -> Factor {
        let size = self.0.len();
        let column = |term| Column::new(term, self.0.iter().map(|row| row[term]).collect());
        let mut left = Vec::from_iter((0..size).rev().map(column));
        let mut factor = Factor { kept: Vec::new(), dependent: Vec::new() };
        vectorized!(while let Some(mut next) = left.pop() {
            cancel::check();
            let k = factor.rank();
            if factor.nearly_spans(&next.values) {
                factor.dependent.push(next.term);
                continue;
            }
            let (head, vector) = next.values[..=next.term].split_at_mut(k + 1);
            let tau = make_reflection(&mut head[k], vector);
            for column in &mut left {
                let (head, tail) = column.values.split_at_mut(k + 1);
                reflect(tau, vector, &mut head[k], tail);
            }
            next.values.truncate(k + 1);
            factor.kept.push(next);
        });
        factor
    }
}

struct Column {
    term: usize,
    length: f64,
    values: Vec<f64>,
}

impl Column {
    fn new(term: usize, mut values: Vec<f64>) -> Self {
        let length = dot(&values, &values).sqrt().max(f64::MIN_POSITIVE);
        values.iter_mut().for_each(|value| *value /= length);
        Self { term, length, values }
    }
}

/// The R of the independent terms.
pub(crate) struct Factor {
    kept: Vec<Column>,
    /// The other terms, in rising order.
    pub dependent: Vec<usize>,
}

impl Factor {
    pub(crate) fn rank(&self) -> usize {
        self.kept.len()
    }

    /// Whether what is left of a reflected column could be the rounding of its combination of the kept ones.
    #[inline(always)]
    fn nearly_spans(&self, column: &[f64]) -> bool {
        let (inside, outside) = column.split_at(self.rank());
        let combination = self.backward(inside.to_vec());
        dot(outside, outside) <= RANK_TOLERANCE.powi(2) * (1.0 + dot(&combination, &combination))
    }

    /// R⁻¹z, for the scaled columns.
    #[inline(always)]
    fn backward(&self, mut z: Vec<f64>) -> Vec<f64> {
        for (k, column) in self.kept.iter().enumerate().rev() {
            let value = z[k] / column.values[k];
            add_scaled(&mut z[..k], -value, &column.values);
            z[k] = value;
        }
        z
    }

    /// R⁻ᵀb.
    fn forward(&self, b: impl Fn(usize) -> f64) -> Vec<f64> {
        cancel::check();
        let mut z = Vec::with_capacity(self.rank());
        for (k, column) in self.kept.iter().enumerate() {
            z.push((b(column.term) / column.length - dot(&z, &column.values)) / column.values[k]);
        }
        z
    }

    /// The δ with XᵀXδ = `b` that is zero in the dependent terms, and ‖Xδ‖.
    pub(crate) fn solve_normal(&self, b: &[f64]) -> (Vec<f64>, f64) {
        let z = self.forward(|term| b[term]);
        let size = dot(&z, &z).sqrt();
        let mut solution = vec![0.0; b.len()];
        for (value, column) in self.backward(z).into_iter().zip(&self.kept) {
            solution[column.term] = value / column.length;
        }
        (solution, size)
    }

    /// A matrix U with UUᵀ = (XᵀX)⁻¹, and a row for each term; zeros for a dependent one.
    pub(crate) fn inverse(&self) -> Array2<f64> {
        let terms = self.rank() + self.dependent.len();
        let rows = (0..terms).flat_map(|term| self.forward(|other| f64::from(other == term)));
        Array2::from_shape_vec((terms, self.rank()), rows.collect()).expect("a row for each term")
    }
}

/// The roots of the diagonal of UUᵀ; NaN for a dependent term.
pub(crate) fn unit_errors(inverse: &Array2<f64>) -> Vec<f64> {
    let lengths = inverse.rows().into_iter().map(|row| row.dot(&row).sqrt());
    lengths.map(|length| if length > 0.0 { length } else { f64::NAN }).collect()
}
