//! Newton's step for many classes, by conjugate gradients.
//!
//! The hessian has a block for every pair of classes, so it is never made. Its product with a vector
//! costs as much as a gradient, and its diagonal blocks, one for each class, precondition the solve.

use ndarray::{Array2, ArrayView2, Axis, Zip};
use rayon::prelude::*;
use sgd_core::FiniteSum;
use sgd_core::algebra::{Cholesky, product};

use crate::hessian::class_block;
use crate::objective::Penalized;
use crate::vector::{Rows, add_scaled, dot, in_segments, vectorized};

const BLOCK_ROWS: usize = 96;
const MOST_ITERATIONS: usize = 200;

/// Nearly H⁻¹g, where the rows have these `probabilities`. The nearer the optimum, the more precise.
pub(crate) fn newton_step(f: &Penalized, probabilities: &[f64], g: &[f64]) -> Option<Vec<f64>> {
    let p = ArrayView2::from_shape((f.terms(), f.scores()), probabilities).expect("a row for each");
    let block = |k: usize| class_block(f, &|row, _, _| p[[row, k]] * (1.0 - p[[row, k]]));
    let blocks: Vec<Cholesky> =
        (0..f.scores()).into_par_iter().map(block).collect::<Option<_>>()?;
    let precondition = |residual: &[f64]| {
        let parts = residual.chunks(f.rows.width()).zip(&blocks);
        let mut solved = Vec::from_iter(parts.flat_map(|(part, block)| block.solve(part)));
        centre(f, &mut solved);
        solved
    };

    let mut step = vec![0.0; g.len()];
    let mut residual = g.to_vec();
    let mut direction = precondition(&residual);
    let mut size = dot(&residual, &direction);
    let goal = size * size.sqrt().clamp(1e-8, 0.01);
    for _ in 0..MOST_ITERATIONS {
        let curved = times_hessian(f, p, &direction);
        let curvature = dot(&direction, &curved);
        if size <= goal || curvature <= 0.0 {
            break;
        }
        add_scaled(&mut step, size / curvature, &direction);
        add_scaled(&mut residual, -size / curvature, &curved);
        let mut next = precondition(&residual);
        let last_size = std::mem::replace(&mut size, dot(&residual, &next));
        add_scaled(&mut next, size / last_size, &direction);
        direction = next;
    }
    Some(step)
}

/// Softmax sees only the differences of its scores, so a `step` keeps their sum at 0.
pub(crate) fn centre(f: &Penalized, step: &mut [f64]) {
    let width = f.rows.width();
    let mut mean = vec![0.0; width];
    step.chunks(width).for_each(|part| add_scaled(&mut mean, 1.0 / f.scores() as f64, part));
    step.chunks_mut(width).for_each(|part| add_scaled(part, -1.0, &mean));
}

/// Hv: the mean of weight·(diag p − ppᵀ)·Vz·zᵀ, and the penalty's part.
fn times_hessian(f: &Penalized, p: ArrayView2<f64>, v: &[f64]) -> Vec<f64> {
    let v = ArrayView2::from_shape((f.scores(), f.rows.width()), v).expect("a row for each score");
    let by_term = v.t().as_standard_layout().into_owned();
    let parts = in_segments(f.terms(), 1024, |rows| {
        let mut sum = Array2::zeros(by_term.dim());
        for first in rows.clone().step_by(BLOCK_ROWS) {
            sum += &of_rows(f, first..rows.end.min(first + BLOCK_ROWS), p, by_term.view());
        }
        sum
    });
    let mut total = &v * &ndarray::aview1(&f.rows.shrinkage) * f.l2;
    parts.iter().for_each(|part| total.scaled_add(1.0 / f.terms() as f64, &part.t()));
    total.into_iter().collect()
}

/// Some rows' share of Hv. Both it and `v` have a row for each term.
fn of_rows(f: &Penalized, rows: Rows, p: ArrayView2<f64>, v: ArrayView2<f64>) -> Array2<f64> {
    const CONTIGUOUS: &str = "these arrays lie row by row";
    let mut z = Array2::zeros((rows.len(), f.rows.width()));
    for (row, z) in rows.clone().zip(z.rows_mut()) {
        f.rows.fill(row, z.into_slice().expect(CONTIGUOUS));
    }
    let mut moves = product(z.view(), v);
    vectorized!(for (row, mut moves) in rows.zip(moves.axis_iter_mut(Axis(0))) {
        let p = p.row(row);
        let mean = dot(p.as_slice().expect(CONTIGUOUS), moves.as_slice().expect(CONTIGUOUS));
        let weight = f.weight(row);
        Zip::from(&mut moves).and(p).for_each(|moved, p| *moved = weight * p * (*moved - mean));
    });
    product(z.t(), moves.view())
}
