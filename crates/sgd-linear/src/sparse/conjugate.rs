//! Newton's step by conjugate gradients, which need only products with the Hessian.

use sgd_support::cancel;

use super::problem::Problem;
use crate::vector::{add_scaled, dot, vectorized};

const MOST_STEPS: usize = 1000;
/// Nash's rule: stop once a step, times the number so far, gains less than this share of what all have.
const TOLERANCE: f64 = 0.1;
/// The whole diagonal would spoil the cluster of eigenvalues at the ridge (Hsia, Chiang and Lin, 2018).
const DIAGONAL_SHARE: f64 = 0.3;

/// About −H⁻¹g, given the rows' `curvatures`.
pub(super) fn solve(problem: &Problem, curvatures: &[f64], l2: f64, gradient: &[f64]) -> Vec<f64> {
    let preconditioner = Preconditioner::new(problem, curvatures, l2);
    let mut solution = vec![0.0; gradient.len()];
    let mut residual = Vec::from_iter(gradient.iter().map(|g| -g));
    let [mut direction, mut next, mut product] = [(); 3].map(|()| solution.clone());
    preconditioner.apply(&residual, &mut direction);
    let mut size = dot(&residual, &direction);
    let mut gained = 0.0;
    for steps in 1..=MOST_STEPS {
        hessian_times(problem, curvatures, l2, &direction, &mut product);
        let alpha = size / dot(&direction, &product);
        if !(alpha > 0.0 && alpha.is_finite()) {
            break;
        }
        add_scaled(&mut solution, alpha, &direction);
        add_scaled(&mut residual, -alpha, &product);
        gained += alpha * size;
        if steps as f64 * alpha * size <= TOLERANCE * gained {
            break;
        }
        preconditioner.apply(&residual, &mut next);
        let next_size = dot(&residual, &next);
        add_scaled(&mut next, next_size / size, &direction);
        std::mem::swap(&mut direction, &mut next);
        size = next_size;
    }
    solution
}

fn hessian_times(problem: &Problem, curvatures: &[f64], l2: f64, v: &[f64], product: &mut [f64]) {
    cancel::check();
    let width = curvatures.len() / problem.x.rows();
    product.iter_mut().zip(v).for_each(|(product, v)| *product = l2 * v);
    let (constants, slopes) = product.split_at_mut(width);
    constants.fill(0.0);
    let mut scores = vec![0.0; width];
    vectorized!(for (row, curvatures) in curvatures.chunks(width).enumerate() {
        let x = problem.x.row(row);
        if width == 1 {
            let score = curvatures[0] * (v[0] + x.dot(&v[1..]));
            x.add_to(slopes, &[score]);
            constants[0] += score;
            continue;
        }
        // Softmax has the Hessian diag(p) − ppᵀ.
        scores.copy_from_slice(&v[..width]);
        x.add_scores(&v[width..], &mut scores);
        let mean = dot(curvatures, &scores) / problem.weights[row];
        scores.iter_mut().zip(curvatures).for_each(|(score, p)| *score = p * (*score - mean));
        x.add_to(slopes, &scores);
        add_scaled(constants, 1.0, &scores);
    });
    if !problem.intercept {
        constants.fill(0.0);
    }
}

/// The inverse of a diagonal, for columns that are centred by the rows' curvatures.
struct Preconditioner {
    width: usize,
    /// Laid out as θ is.
    means: Vec<f64>,
    inverses: Vec<f64>,
}

impl Preconditioner {
    fn new(problem: &Problem, curvatures: &[f64], l2: f64) -> Self {
        let width = curvatures.len() / problem.x.rows();
        let mut diagonals = curvatures.to_vec();
        if width > 1 {
            for (row, &weight) in diagonals.chunks_mut(width).zip(&problem.weights) {
                row.iter_mut().for_each(|p| *p *= (1.0 - *p / weight).max(1e-12));
            }
        }
        let mut means = if problem.intercept {
            problem.gradient(&diagonals)
        } else {
            vec![0.0; (1 + problem.x.width()) * width]
        };
        let mut squares = vec![0.0; means.len()];
        vectorized!(for (row, diagonals) in diagonals.chunks(width).enumerate() {
            for (column, x) in problem.x.row(row).iter() {
                match diagonals {
                    [diagonal] => squares[1 + column] += x * x * diagonal,
                    _ => {
                        add_scaled(&mut squares[(1 + column) * width..][..width], x * x, diagonals)
                    }
                }
            }
        });
        let inverse = |diagonal: f64| if diagonal > 0.0 { 1.0 / diagonal } else { 0.0 };
        let totals = means[..width].to_vec();
        let mut inverses = Vec::from_iter(totals.iter().map(|&total| inverse(total)));
        for ((mean, squares), total) in
            means.iter_mut().zip(squares).zip(totals.iter().cycle()).skip(width)
        {
            *mean *= inverse(*total);
            let diagonal = (squares - total * *mean * *mean).max(1e-12 * squares);
            inverses.push(inverse(l2 + DIAGONAL_SHARE * diagonal));
        }
        Self { width, means, inverses }
    }

    fn apply(&self, residual: &[f64], solved: &mut [f64]) {
        let width = self.width;
        let (constants, slopes) = solved.split_at_mut(width);
        (0..width).for_each(|score| constants[score] = residual[score] * self.inverses[score]);
        let known = residual.iter().zip(&self.means).zip(&self.inverses).skip(width);
        for ((slope, ((own, mean), inverse)), score) in
            slopes.iter_mut().zip(known).zip((0..width).cycle())
        {
            *slope = (own - mean * residual[score]) * inverse;
            constants[score] -= mean * *slope;
        }
    }
}
