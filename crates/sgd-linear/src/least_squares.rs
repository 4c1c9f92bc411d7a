use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1};
use sgd_core::bounds::{AveragingConstants, Constants};
use sgd_core::{Error, FiniteSum, Result};
use sgd_learn::Fit;
use sgd_support::cancel;

use crate::Settings;
use crate::vector::{add_scaled, in_segments, vectorized};

/// F(β) = ‖Xβ − y‖²/(2n) as an objective for [`sgd_core::Descent`], with its solution and the
/// theorems' constants. The lecture's J is 2n·F.
///
/// ```
/// use ndarray::array;
/// use sgd_linear::LeastSquares;
///
/// let problem = LeastSquares::new(array![[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]], array![1.0, 2.0, 2.0])?;
/// let start = array![0.0, 0.0];
/// let descent = problem.constants().descent_reaching(0.01, problem.gap(start.view()))?;
/// println!("{} steps of size {} are enough", descent.steps, descent.schedule.peak());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct LeastSquares {
    x: Array2<f64>,
    y: Array1<f64>,
    /// H = XᵀX/n.
    hessian: Array2<f64>,
    solution: Array1<f64>,
    full_rank: bool,
}

impl LeastSquares {
    /// The problem for X just as it is: add a column of ones for an intercept.
    pub fn new(x: Array2<f64>, y: Array1<f64>) -> Result<Self> {
        let x = if x.is_standard_layout() { x } else { x.as_standard_layout().into_owned() };
        let model = Settings::default().with_intercept(false).fit(&x, &y)?;
        let any_kept = model.dependent.len() < x.ncols();
        Error::require(any_kept, "X", "all zeros", "a matrix with some other value")?;
        let hessian = mean_outer_product(&x, &|_| 1.0);
        let solution = model.coefficients.row(0).to_owned();
        Ok(Self { x, y, hessian, solution, full_rank: model.dependent.is_empty() })
    }

    /// A β that minimises F: the normal system's solution.
    pub fn solution(&self) -> ArrayView1<'_, f64> {
        self.solution.view()
    }

    /// F(β) − F(β*), without the cancellation of that difference.
    pub fn gap(&self, beta: ArrayView1<f64>) -> f64 {
        0.5 * self.hessian_form((&beta - &self.solution).view())
    }

    /// L and c are H's extreme eigenvalues, M = 2·mean(‖xᵢ‖²rᵢ²) at the solution, and
    /// M_G = 2·λ_max(H⁻¹SH⁻¹) with S = mean(‖xᵢ‖²xᵢxᵢᵀ). They are valid but very cautious.
    /// With dependent columns c is 0 and M_G infinite.
    pub fn constants(&self) -> Constants {
        let size = self.dimension();
        let eigen = matrix(&self.hessian).symmetric_eigen();
        let smoothness = eigen.eigenvalues.max();
        let convexity = eigen.eigenvalues.min();
        let terms = (0..self.terms())
            .map(|i| self.x.row(i).dot(&self.x.row(i)) * self.error(i, self.solution()).powi(2));
        let noise = 2.0 * terms.sum::<f64>() / self.terms() as f64;
        if !self.full_rank || convexity <= f64::EPSILON * smoothness {
            return Constants::new(smoothness, 0.0, noise, f64::INFINITY);
        }
        // With H = VΛVᵀ, H⁻¹SH⁻¹ has the eigenvalues of WSWᵀ for W = Λ⁻¹Vᵀ.
        let w = Array2::from_shape_fn((size, size), |(k, j)| {
            eigen.eigenvectors[(j, k)] / eigen.eigenvalues[k]
        });
        let growth = self.largest_eigenvalue(&w, &|i| self.x.row(i).dot(&self.x.row(i)));
        Constants::new(smoothness, convexity, noise, 2.0 * growth)
    }

    /// X and y.
    pub(crate) fn data(&self) -> (&Array2<f64>, &Array1<f64>) {
        (&self.x, &self.y)
    }

    /// Bach and Moulines's R² and τ²d, unless H is singular.
    pub(crate) fn averaging_constants(&self) -> Option<AveragingConstants> {
        let eigen = matrix(&self.hessian).symmetric_eigen();
        if !self.full_rank || eigen.eigenvalues.min() <= f64::EPSILON * eigen.eigenvalues.max() {
            return None;
        }
        // H⁻¹S has the eigenvalues of WSWᵀ for W = Λ^(−1/2)Vᵀ.
        let w = Array2::from_shape_fn(self.hessian.dim(), |(k, j)| {
            eigen.eigenvectors[(j, k)] / eigen.eigenvalues[k].sqrt()
        });
        let radius = self.largest_eigenvalue(&w, &|i| self.x.row(i).dot(&self.x.row(i)));
        let noise = self.largest_eigenvalue(&w, &|i| self.error(i, self.solution()).powi(2));
        Some(AveragingConstants { radius, noise: noise * self.dimension() as f64 })
    }

    /// Of WSWᵀ, with S the mean of weight(i)·xᵢxᵢᵀ.
    fn largest_eigenvalue(&self, w: &Array2<f64>, weight: &(dyn Fn(usize) -> f64 + Sync)) -> f64 {
        let s = mean_outer_product(&self.x, weight);
        matrix(&times_transposed(w, &times_transposed(w, &s))).symmetric_eigenvalues().max()
    }

    fn error(&self, i: usize, beta: ArrayView1<f64>) -> f64 {
        self.x.row(i).dot(&beta) - self.y[i]
    }

    /// dᵀHd.
    fn hessian_form(&self, direction: ArrayView1<f64>) -> f64 {
        self.hessian.dot(&direction).dot(&direction)
    }
}

pub(crate) fn matrix(array: &Array2<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(array.nrows(), array.ncols(), |i, j| array[[i, j]])
}

/// ABᵀ. ndarray's own matrix product rounds differently from one CPU to another.
fn times_transposed(a: &Array2<f64>, b: &Array2<f64>) -> Array2<f64> {
    Array2::from_shape_fn((a.nrows(), b.nrows()), |(i, j)| {
        cancel::check();
        a.row(i).dot(&b.row(j))
    })
}

/// The mean of weight(i)·xᵢxᵢᵀ.
pub(crate) fn mean_outer_product(
    x: &Array2<f64>,
    weight: &(dyn Fn(usize) -> f64 + Sync),
) -> Array2<f64> {
    let size = x.ncols();
    let parts = in_segments(x.nrows(), 4096.max(16 * size), |rows| {
        let mut sums = vec![0.0; size * size];
        vectorized!(for row in rows {
            cancel::check();
            let weight = weight(row);
            let row = x.row(row).to_slice().expect("X is stored by rows");
            for (i, sums) in sums.chunks_mut(size).enumerate() {
                add_scaled(&mut sums[..=i], weight * row[i], row);
            }
        });
        sums
    });
    Array2::from_shape_fn((size, size), |(i, j)| {
        parts.iter().map(|sums| sums[i.max(j) * size + i.min(j)]).sum::<f64>() / x.nrows() as f64
    })
}

impl FiniteSum for LeastSquares {
    fn terms(&self) -> usize {
        self.x.nrows()
    }

    fn dimension(&self) -> usize {
        self.x.ncols()
    }

    fn add_term(&self, i: usize, beta: ArrayView1<f64>, mut gradient: ArrayViewMut1<f64>) -> f64 {
        let error = self.error(i, beta);
        gradient.scaled_add(error, &self.x.row(i));
        0.5 * error * error
    }

    fn curvature(&self, direction: ArrayView1<f64>) -> Option<f64> {
        Some(self.hessian_form(direction))
    }

    fn hessian(&self, _: ArrayView1<f64>) -> Array2<f64> {
        self.hessian.clone()
    }

    fn term_smoothness(&self, i: usize) -> Option<f64> {
        Some(self.x.row(i).dot(&self.x.row(i)))
    }
}
