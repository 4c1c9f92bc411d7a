use ndarray::{Array2, ArrayViewMut2, ShapeBuilder};

use super::{About, AdamW, Algorithm, Constant, DefaultStep, Iteration, Matrix, Need, Unit, flush};
use crate::Real;
use crate::algebra::{dot, product};

/// The coefficients of Newton and Schulz's iteration, and its rounds.
const QUINTIC: [f64; 3] = [3.4445, -4.7750, 2.0315];
const ROUNDS: usize = 5;
/// β₁, β₂ and ε for whatever is no matrix.
const ADAMW: [f64; 3] = [0.9, 0.95, 1e-10];

/// Momentum, with the singular values of each matrix's step brought near 1. In a network, the output
/// layer and the biases take AdamW's steps, of `adamw_share` times α.
///
/// ```text
/// M ← βM + G
/// X = G + βM, divided by its Frobenius norm
/// five times:   A = XXᵀ;   X ← 3.4445X + (−4.7750A + 2.0315A²)X
/// W ← (1 − αλ)W − α√max(1, outputs/inputs)·X
/// ```
pub struct Muon;

impl Algorithm for Muon {
    const ABOUT: About = About {
        name: "muon",
        source: "Jordan and others, 2024",
        update: &[
            r"m \gets \beta m + g",
            r"x \gets x - \alpha \operatorname{orthogonalised}(g + \beta m)",
        ],
        constants: &[
            Constant::fraction("beta", 0.95),
            Constant::positive("adamw_share", 0.015),
            Constant::weight_decay(0.0),
        ],
        memory: &["m", "v"],
        default_step: DefaultStep { network: 0.02, function: 0.05, unit: Unit::Distance },
        needs: Need::WholeGradient,
        ..About::BASIC
    };

    fn step<T: Real>(mut it: Iteration<T>) {
        let mut done = 0;
        for matrix in it.matrices() {
            move_others(it.part(done..matrix.span.start));
            move_matrix(it.part(matrix.span.clone()), matrix);
            done = matrix.span.end;
        }
        move_others(it.part(done..it.x.len()));
    }
}

fn move_others<T: Real>(mut it: Iteration<T>) {
    let [_, share, lambda] = it.constants();
    let [beta1, beta2, epsilon] = ADAMW;
    it.step_size *= share;
    if !it.x.is_empty() {
        AdamW::step_with(it, [beta1, beta2, epsilon, lambda]);
    }
}

fn move_matrix<T: Real>(mut it: Iteration<T>, matrix: &Matrix) {
    let [beta, _, lambda] = it.constants();
    let (outputs, inputs) = matrix.shape;
    let alpha = it.step_size * f64::max(1.0, outputs as f64 / inputs as f64).sqrt();
    let [beta, shrink] = [beta, 1.0 - it.step_size * lambda].map(T::of);
    // A matrix has no second moment, so that vector holds X.
    it.each(|w, g, [m, x]| {
        *m = flush(beta * *m + g);
        *x = g + beta * *m;
        *w *= shrink;
    });
    let x = &mut *it.memory[1];
    let norm = dot(x, x).sqrt();
    let scale = (norm + T::of(1e-7)).recip();
    let x = wide(x, matrix).mapv(|x| x * scale);
    let x = if x.nrows() == 1 { stretched(x, norm * scale) } else { orthogonalised(x) };
    wide(it.x, matrix).scaled_add(T::of(-alpha), &x);
}

/// The matrix, or its transpose if that makes XXᵀ smaller.
fn wide<'a, T>(values: &'a mut [T], matrix: &Matrix) -> ArrayViewMut2<'a, T> {
    let shape = matrix.shape.strides(matrix.strides);
    let view = ArrayViewMut2::from_shape(shape, values).expect("a matrix lies within its span");
    if view.nrows() > view.ncols() { view.reversed_axes() } else { view }
}

fn orthogonalised<T: Real>(mut x: Array2<T>) -> Array2<T> {
    let [first, third, fifth] = QUINTIC.map(T::of);
    for _ in 0..ROUNDS {
        let a = product(x.view(), x.t());
        let mut polynomial = product(a.view(), a.view()) * fifth;
        polynomial.scaled_add(third, &a);
        polynomial.diag_mut().map_inplace(|entry| *entry += first);
        x = product(polynomial.view(), x.view());
    }
    x
}

/// The same for a single row of this `length`, which is its only singular value.
fn stretched<T: Real>(x: Array2<T>, length: T) -> Array2<T> {
    let [first, third, fifth] = QUINTIC.map(T::of);
    let mut factor = T::one();
    for _ in 0..ROUNDS {
        let a = factor * length * factor * length;
        factor *= first + third * a + fifth * a * a;
    }
    x * factor
}
