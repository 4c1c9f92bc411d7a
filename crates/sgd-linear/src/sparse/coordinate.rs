//! Coordinate descent on a quadratic model with an L1 penalty, as in glmnet and LIBLINEAR.
//!
//! The intercept is always at its best, which is the same as centring each column by the rows'
//! curvatures. That is done in the sums, so the columns stay sparse.

use sgd_core::Seed;
use sgd_core::algebra::{Lower, soft_threshold};
use sgd_learn::{Sparse, SparseRow};
use sgd_support::cancel;

use super::problem::Penalty;
use crate::hessian::damped_factor;
use crate::vector::{add_scaled, dot, vectorized};

/// A row that is fitted for certain, with under this share of the mean curvature, adds only to the diagonal.
const NEGLIGIBLE: f64 = 1e-3;

/// The centred Hessian H, and its product with a direction d that changes a coordinate at a time.
pub(super) trait Hessian {
    /// Descent ends when an epoch gains less than this share of what all have gained.
    const TOLERANCE: f64;
    const MOST_EPOCHS: u64;
    /// The intercept's second derivative; 0 if there is none.
    fn total(&self) -> f64;
    /// A column's mean, and Hⱼⱼ.
    fn moments(&self, column: usize) -> (f64, f64);
    /// (Hd)ⱼ.
    fn product(&self, column: usize, mean: f64) -> f64;
    /// dⱼ += change.
    fn shift(&mut self, column: usize, mean: f64, change: f64);
}

struct Coordinate {
    column: usize,
    mean: f64,
    curvature: f64,
    gradient: f64,
    start: f64,
    value: f64,
}

/// The d that minimises gᵀd + dᵀHd/2 + the penalty at θ + d. The `gradient` g holds the ridge's.
pub(super) fn minimize<H: Hessian>(
    mut hessian: H,
    penalty: Penalty,
    theta: &[f64],
    gradient: &[f64],
) -> Vec<f64> {
    // The others are 0, and would stay so if nothing else moved.
    let may_move =
        |&column: &usize| theta[1 + column] != 0.0 || gradient[1 + column].abs() > penalty.l1;
    let coordinate = |column| {
        let (mean, curvature) = hessian.moments(column);
        let start = theta[1 + column];
        let gradient = gradient[1 + column] - mean * gradient[0];
        Coordinate {
            column,
            mean,
            curvature: curvature + penalty.l2,
            gradient,
            start,
            value: start,
        }
    };
    let mut coordinates = Vec::from_iter((0..theta.len() - 1).filter(may_move).map(coordinate));
    coordinates.retain(|coordinate| coordinate.curvature > 0.0);
    let mut gained = 0.0;
    let mut is_whole = true;
    for epoch in 0..H::MOST_EPOCHS {
        cancel::check();
        // A fixed order is far slower on correlated columns.
        let order = Seed::new(epoch).permutation(coordinates.len());
        let mut gain = 0.0;
        vectorized!(for place in order {
            if is_whole || coordinates[place].value != 0.0 {
                gain += coordinates[place].descend(&mut hessian, penalty);
            }
        });
        gained += gain;
        let is_settled = gain <= H::TOLERANCE * gained;
        if is_settled && is_whole {
            break;
        }
        // Most epochs leave the zeros alone.
        is_whole = is_settled;
    }
    let mut direction = vec![0.0; theta.len()];
    direction[0] = if hessian.total() > 0.0 { -gradient[0] / hessian.total() } else { 0.0 };
    for Coordinate { column, mean, start, value, .. } in coordinates {
        direction[1 + column] = value - start;
        direction[0] -= mean * (value - start);
    }
    direction
}

impl Coordinate {
    /// Moves to its best value, and returns about what that gained.
    #[inline(always)]
    fn descend(&mut self, hessian: &mut impl Hessian, penalty: Penalty) -> f64 {
        let ridge = penalty.l2 * (self.value - self.start);
        let slope = self.gradient + hessian.product(self.column, self.mean) + ridge;
        let best = soft_threshold(self.value - slope / self.curvature, penalty.l1 / self.curvature);
        let change = best - std::mem::replace(&mut self.value, best);
        if change != 0.0 {
            hessian.shift(self.column, self.mean, change);
        }
        0.5 * self.curvature * change * change
    }
}

/// For many columns: H stays as XᵀCX, for the rows' curvatures C.
pub(super) struct Columns<'a> {
    columns: &'a Sparse,
    curvatures: &'a [f64],
    total: f64,
    /// CXd, and its sum.
    changes: Vec<f64>,
    change: f64,
}

impl<'a> Columns<'a> {
    pub(super) fn new(columns: &'a Sparse, curvatures: &'a [f64], intercept: bool) -> Self {
        let total = if intercept { curvatures.iter().sum() } else { 0.0 };
        Self { columns, curvatures, total, changes: vec![0.0; curvatures.len()], change: 0.0 }
    }
}

impl Hessian for Columns<'_> {
    const TOLERANCE: f64 = 1e-3;
    const MOST_EPOCHS: u64 = 1000;

    fn total(&self) -> f64 {
        self.total
    }

    fn moments(&self, column: usize) -> (f64, f64) {
        let (mut sum, mut squares) = (0.0, 0.0);
        for (row, x) in self.columns.row(column).iter() {
            sum += self.curvatures[row] * x;
            squares += self.curvatures[row] * x * x;
        }
        let mean = if self.total > 0.0 { sum / self.total } else { 0.0 };
        (mean, (squares - mean * sum).max(1e-12 * squares))
    }

    #[inline(always)]
    fn product(&self, column: usize, mean: f64) -> f64 {
        self.columns.row(column).dot(&self.changes) - mean * self.change
    }

    #[inline(always)]
    fn shift(&mut self, column: usize, mean: f64, change: f64) {
        for (row, x) in self.columns.row(column).iter() {
            self.changes[row] += change * x * self.curvatures[row];
        }
        self.change += change * mean * self.total;
    }
}

/// For few columns: H is written out, so that a coordinate's step does not touch the rows.
pub(crate) struct Gram {
    matrix: Vec<Vec<f64>>,
    means: Vec<f64>,
    total: f64,
    products: Vec<f64>,
}

impl Gram {
    pub(super) fn of(x: &Sparse, curvatures: &[f64], intercept: bool) -> Self {
        let width = x.width();
        // Each pair of a row's entries is added on one side of the diagonal or the other.
        let mut halves = vec![0.0; width * width];
        let mut sums = vec![0.0; width];
        let negligible = NEGLIGIBLE * curvatures.iter().sum::<f64>() / curvatures.len() as f64;
        for (row, &curvature) in curvatures.iter().enumerate() {
            let row = x.row(row);
            if curvature < negligible {
                row.iter().for_each(|(column, value)| {
                    halves[column * (width + 1)] += curvature * value * value
                });
                continue;
            }
            for (place, (column, value)) in row.iter().enumerate() {
                let earlier = SparseRow { columns: &row.columns[..=place], values: row.values };
                earlier.add_to(&mut halves[column * width..][..width], &[curvature * value]);
                sums[column] += curvature * value;
            }
        }
        let entry = |i: usize, j: usize| {
            halves[i * width + j] + if i == j { 0.0 } else { halves[j * width + i] }
        };
        let total = if intercept { curvatures.iter().sum() } else { 0.0 };
        Self::centred(total, &sums, entry)
    }

    /// From the second derivatives in the intercept twice, in it and each column, and in two columns.
    pub(crate) fn centred(total: f64, sums: &[f64], entry: impl Fn(usize, usize) -> f64) -> Self {
        let means =
            Vec::from_iter(sums.iter().map(|sum| if total > 0.0 { sum / total } else { 0.0 }));
        let row =
            |i: usize| Vec::from_iter((0..sums.len()).map(|j| entry(i, j) - means[i] * sums[j]));
        let mut matrix = Vec::from_iter((0..sums.len()).map(row));
        (0..sums.len()).for_each(|i| matrix[i][i] = matrix[i][i].max(1e-12 * entry(i, i)));
        Self { matrix, means, total, products: vec![0.0; sums.len()] }
    }

    /// As [`minimize`] gives it. Without an L1 penalty, that takes only a factorisation.
    pub(crate) fn direction(self, penalty: Penalty, theta: &[f64], gradient: &[f64]) -> Vec<f64> {
        let Some(factor) =
            (penalty.l1 == 0.0).then(|| damped_factor(&self.lower(penalty.l2))).flatten()
        else {
            return minimize(self, penalty, theta, gradient);
        };
        let downhill =
            gradient[1..].iter().zip(&self.means).map(|(g, mean)| mean * gradient[0] - g);
        let slopes = factor.solve(&Vec::from_iter(downhill));
        let constant = if self.total > 0.0 { -gradient[0] / self.total } else { 0.0 };
        [vec![constant - dot(&self.means, &slopes)], slopes].concat()
    }

    fn lower(&self, l2: f64) -> Lower {
        let row = |(i, row): (usize, &Vec<f64>)| [&row[..i], &[row[i] + l2]].concat();
        self.matrix.iter().enumerate().map(row).collect()
    }
}

impl Hessian for Gram {
    const TOLERANCE: f64 = 1e-5;
    const MOST_EPOCHS: u64 = 10_000;

    fn total(&self) -> f64 {
        self.total
    }

    fn moments(&self, column: usize) -> (f64, f64) {
        (self.means[column], self.matrix[column][column])
    }

    #[inline(always)]
    fn product(&self, column: usize, _: f64) -> f64 {
        self.products[column]
    }

    #[inline(always)]
    fn shift(&mut self, column: usize, _: f64, change: f64) {
        add_scaled(&mut self.products, change, &self.matrix[column]);
    }
}
