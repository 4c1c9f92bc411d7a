//! The coordinates in which an iteration works: the standardised terms, or if those are too
//! correlated, orthogonal combinations of them.

use nalgebra::DMatrix;
use ndarray::Array2;
use rayon::prelude::*;
use sgd_support::cancel;

use crate::design::Design;
use crate::direct;
use crate::qr::{Factor, Triangle};
use crate::vector::{add_scaled, dot, in_segments, vectorized};

/// A penalty needs an eigendecomposition, which would take too long for more terms than these.
const MOST_PENALIZED_TERMS: usize = 512;
/// So many rows share one pass over the directions.
const BLOCK_ROWS: usize = 32;

/// The design's rows in some coordinates, of which any intercept is the first.
pub(crate) struct Basis<'a> {
    pub design: &'a Design<'a>,
    /// The terms that are combinations of earlier ones. Their scales are 0.
    pub dependent: Vec<usize>,
    scales: Vec<f64>,
    /// The penalty is (l2/2)·Σ shrinkageⱼ·θⱼ².
    pub shrinkage: Vec<f64>,
    /// About 1 over the least eigenvalue of the terms' correlations with the penalty, or infinity.
    pub inflation: f64,
    orthogonal: Option<Orthogonal>,
}

struct Orthogonal {
    /// Each coordinate, as a combination of the standardised terms.
    directions: Vec<Vec<f64>>,
    /// The rows' coordinates, one row after another.
    rows: Vec<f64>,
}

impl<'a> Basis<'a> {
    /// Each term centred and scaled. A penalty gives every term that varies a coefficient of its own.
    pub(crate) fn standardized(design: &'a Design<'a>, is_penalized: bool) -> Self {
        let is_independent = || sample(design).is_some_and(|(part, _)| part.dependent.is_empty());
        if is_penalized || is_independent() {
            return Self::without(design, &[], f64::INFINITY);
        }
        Self::without(design, &direct::factor(design, 0.0).dependent, f64::INFINITY)
    }

    /// The standardised terms if their inflation is at most `most`, and otherwise an orthogonal
    /// basis. `ridge` is the penalty over the loss's curvature.
    pub(crate) fn conditioned(design: &'a Design<'a>, ridge: f64, most: f64) -> Self {
        let is_penalized = ridge > 0.0;
        if ridge * most >= 1.0 || (is_penalized && design.terms.len() > MOST_PENALIZED_TERMS) {
            return Self::without(design, &[], 1.0 / ridge);
        }
        if let Some((part, weight)) = sample(design).filter(|(part, _)| part.dependent.is_empty()) {
            let inflation = inflation(&directions(design, &part, weight));
            if inflation <= most {
                return Self::without(design, &[], inflation);
            }
        }
        let factor = direct::factor(design, ridge);
        let directions = directions(design, &factor, design.total_weight);
        let basis = Self::without(design, &factor.dependent, inflation(&directions));
        if basis.inflation <= most { basis } else { basis.along(directions, is_penalized) }
    }

    fn without(design: &'a Design<'a>, dependent: &[usize], inflation: f64) -> Self {
        let terms = 0..design.terms.len();
        let is_kept = |term: usize| design.spreads[term] > 0.0 && !dependent.contains(&term);
        let scale = |term| if is_kept(term) { 1.0 / design.spreads[term] } else { 0.0 };
        Self {
            design,
            dependent: terms.clone().filter(|&term| !is_kept(term)).collect(),
            scales: terms.clone().map(scale).collect(),
            shrinkage: terms.map(|term| f64::from(term > 0 || !design.intercept)).collect(),
            inflation,
            orthogonal: None,
        }
    }

    fn along(mut self, mut directions: Vec<Vec<f64>>, is_penalized: bool) -> Self {
        let free = usize::from(self.design.intercept);
        if is_penalized {
            make_perpendicular(&mut directions[free..]);
            for (shrinkage, direction) in self.shrinkage.iter_mut().zip(&directions).skip(free) {
                *shrinkage = dot(direction, direction);
            }
        }
        let width = self.width();
        let mut rows = vec![0.0; self.design.x.rows() * width];
        rows.par_chunks_mut(BLOCK_ROWS * width).enumerate().for_each(|(block, out)| {
            cancel::check();
            let mut terms = vec![0.0; out.len()];
            for (row, z) in (block * BLOCK_ROWS..).zip(terms.chunks_mut(width)) {
                self.fill(row, z);
            }
            vectorized!(for (k, direction) in directions.iter().enumerate() {
                for (out, z) in out.chunks_mut(width).zip(terms.chunks(width)) {
                    out[k] = dot(direction, z);
                }
            });
        });
        Self { orthogonal: Some(Orthogonal { directions, rows }), ..self }
    }

    pub(crate) fn width(&self) -> usize {
        self.scales.len()
    }

    pub(crate) fn is_orthogonal(&self) -> bool {
        self.orthogonal.is_some()
    }

    /// Writes a row's coordinates.
    #[inline(always)]
    pub(crate) fn fill(&self, row: usize, z: &mut [f64]) {
        if let Some(Orthogonal { rows, .. }) = &self.orthogonal {
            return z.copy_from_slice(&rows[row * z.len()..][..z.len()]);
        }
        self.design.fill(row, z);
        for ((z, centre), scale) in z.iter_mut().zip(&self.design.centres).zip(&self.scales) {
            *z = (*z - centre) * scale;
        }
    }

    /// max ‖zᵢ‖².
    pub(crate) fn longest_row(&self) -> f64 {
        let parts = in_segments(self.design.x.rows(), 4096, |rows| {
            let mut z = vec![0.0; self.width()];
            let mut longest = 1.0_f64;
            vectorized!(for row in rows {
                self.fill(row, &mut z);
                longest = longest.max(dot(&z, &z));
            });
            longest
        });
        parts.into_iter().fold(0.0, f64::max)
    }

    /// The columns of the terms that are not dependent, `standardized` or as they are.
    pub(crate) fn to_array(&self, standardized: bool) -> Array2<f64> {
        let kept: Vec<usize> = (0..self.width()).filter(|&term| self.scales[term] > 0.0).collect();
        let mut z = vec![0.0; self.width()];
        let mut array = Array2::zeros((self.design.x.rows(), kept.len()));
        for (row, mut out) in array.rows_mut().into_iter().enumerate() {
            if standardized {
                self.fill(row, &mut z)
            } else {
                self.design.fill(row, &mut z)
            };
            out.iter_mut().zip(&kept).for_each(|(out, &term)| *out = z[term]);
        }
        array
    }

    /// Coefficients of its coordinates, as those of the standardised terms.
    pub(crate) fn in_standard_units(&self, theta: &[f64]) -> Vec<f64> {
        match &self.orthogonal {
            Some(Orthogonal { directions, .. }) => combination(theta.iter().copied(), directions),
            None => theta.to_vec(),
        }
    }

    /// Coefficients of its coordinates, as those of the data's own terms.
    pub(crate) fn in_data_units(&self, theta: &[f64], centre: f64) -> Vec<f64> {
        let mut beta = self.in_standard_units(theta);
        beta.iter_mut().zip(&self.scales).for_each(|(beta, scale)| *beta *= scale);
        if self.design.intercept {
            beta[0] += centre - dot(&beta, &self.design.centres);
        }
        beta
    }
}

/// The factor of some of the rows, if there are many, and their weight. It can show at little cost
/// that all is well.
fn sample(design: &Design) -> Option<(Factor, f64)> {
    let stride = design.x.rows() / (4 * design.terms.len() + 1000);
    (stride > 1).then(|| {
        let weight = (0..design.x.rows()).step_by(stride).map(|row| design.weight(row)).sum();
        (Triangle::of(design, stride, design.weights).factor(), weight)
    })
}

/// The columns of R⁻¹, for the standardised terms. Along them, the factor's rows of this total
/// `weight` are uncorrelated and have a mean square of 1.
fn directions(design: &Design, factor: &Factor, weight: f64) -> Vec<Vec<f64>> {
    let inverse = factor.inverse();
    let direction = |k: usize| {
        let parts = inverse.column(k).into_iter().zip(&design.spreads);
        let mut parts = Vec::from_iter(parts.map(|(part, spread)| part * spread * weight.sqrt()));
        // Centring has already made the other terms orthogonal to the intercept.
        if design.intercept {
            parts[0] = f64::from(k == 0);
        }
        parts
    };
    (0..factor.rank()).map(direction).collect()
}

/// The squares add up to the trace of the inverse correlation matrix, whose other eigenvalues add
/// up to at least their number less 1.
fn inflation(directions: &[Vec<f64>]) -> f64 {
    let trace: f64 = directions.iter().map(|direction| dot(direction, direction)).sum();
    (trace + 2.0 - directions.len() as f64).max(1.0)
}

/// Turns the `directions` among themselves, so that the penalty is still a sum of squares.
fn make_perpendicular(directions: &mut [Vec<f64>]) {
    let count = directions.len();
    let products = DMatrix::from_fn(count, count, |i, j| dot(&directions[i], &directions[j]));
    let turn = products.symmetric_eigen().eigenvectors;
    let turned = turn.column_iter().map(|parts| combination(parts.iter().copied(), directions));
    let mut turned = Vec::from_iter(turned);
    directions.swap_with_slice(&mut turned);
}

fn combination(factors: impl Iterator<Item = f64>, vectors: &[Vec<f64>]) -> Vec<f64> {
    let mut sum = vec![0.0; vectors[0].len()];
    factors.zip(vectors).for_each(|(factor, vector)| add_scaled(&mut sum, factor, vector));
    sum
}
