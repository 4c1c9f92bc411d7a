//! QR by Householder reflections, without Q and without a copy of the data.
//!
//! Blocks of rows that fit the cache are folded into a triangle R with RᵀR = XᵀX. Only that small
//! triangle is then factored again with pivoting.

use crate::design::Design;
use crate::vector::{add_scaled, dot, in_segments, vectorized};

const BLOCK_ROWS: usize = 128;

/// A term is dependent if less than this share of its length lies outside the other terms' span.
/// Rounding leaves about 10⁻¹⁵; NIST's hardest full-rank problem has 10⁻⁹.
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
    /// The R of every `stride`-th row of the design.
    pub(crate) fn of(design: &Design, stride: usize) -> Self {
        let size = design.terms.len();
        let parts = in_segments(design.x.rows().div_ceil(stride), 4096.max(16 * size), |segment| {
            let mut triangle = Self(vec![vec![0.0; size]; size]);
            triangle.absorb(segment.len(), &|index, values| {
                design.fill((segment.start + index) * stride, values)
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

    /// Scales the columns to length 1 and factors them with pivoting. Of the columns that are nearly
    /// as good as the best, the earliest is taken, so a repeated column is blamed and not its original.
    pub(crate) fn pivoted(self) -> Factor {
        let size = self.0.len();
        let mut left: Vec<Column> = (0..size)
            .map(|term| Column::new(term, self.0.iter().map(|row| row[term]).collect()))
            .collect();
        let mut kept = Vec::new();
        vectorized!(for k in 0..size {
            let mut squares = Vec::new();
            for column in &left {
                squares.push(dot(&column.values[k..], &column.values[k..]));
            }
            let least = squares
                .iter()
                .fold(RANK_TOLERANCE * RANK_TOLERANCE, |least, square| least.max(1e-4 * square));
            let Some(place) = squares.iter().position(|&square| square > least) else { break };
            let mut pivot = left.remove(place);
            let (head, vector) = pivot.values.split_at_mut(k + 1);
            let tau = make_reflection(&mut head[k], vector);
            for column in &mut left {
                let (head, tail) = column.values.split_at_mut(k + 1);
                reflect(tau, vector, &mut head[k], tail);
            }
            pivot.values.truncate(k + 1);
            kept.push(pivot);
        });
        Factor { kept, dependent: left.iter().map(|column| column.term).collect() }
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

    /// R⁻ᵀb.
    fn forward(&self, b: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut z = Vec::with_capacity(self.rank());
        for (k, column) in self.kept.iter().enumerate() {
            z.push((b(column.term) / column.length - dot(&z, &column.values)) / column.values[k]);
        }
        z
    }

    /// The δ with XᵀXδ = `b` that is zero in the dependent terms, and ‖Xδ‖.
    pub(crate) fn solve_normal(&self, b: &[f64]) -> (Vec<f64>, f64) {
        let mut z = self.forward(|term| b[term]);
        let size = dot(&z, &z).sqrt();
        let mut solution = vec![0.0; b.len()];
        for (k, column) in self.kept.iter().enumerate().rev() {
            let value = z[k] / column.values[k];
            add_scaled(&mut z[..k], -value, &column.values);
            solution[column.term] = value / column.length;
        }
        (solution, size)
    }

    /// The root of `term`'s diagonal element of (XᵀX)⁻¹; NaN for a dependent term.
    pub(crate) fn unit_error(&self, term: usize) -> f64 {
        if self.dependent.contains(&term) {
            return f64::NAN;
        }
        let z = self.forward(|other| f64::from(other == term));
        dot(&z, &z).sqrt()
    }
}
