use ndarray::{Array1, Array2, ArrayView1, ArrayViewMut1};

use crate::Real;

/// An objective F(x) = (1/n) Σ fᵢ(x). A function that is no sum has one term.
pub trait FiniteSum<T: Real = f64> {
    /// The number of terms, n.
    fn terms(&self) -> usize;

    /// The length of x.
    fn dimension(&self) -> usize;

    /// Adds ∇fᵢ(x) to `gradient` and returns fᵢ(x).
    fn add_term(&self, i: usize, x: ArrayView1<T>, gradient: ArrayViewMut1<T>) -> T;

    /// Writes ∇F(x) to `gradient` and returns F(x). Override it where there is a quicker way.
    fn gradient(&self, x: ArrayView1<T>, gradient: ArrayViewMut1<T>) -> T {
        mean_of_terms(self, 0..self.terms(), x, gradient)
    }

    /// Writes the mean gradient of these `terms`, and returns their mean. Override it where there is
    /// a quicker way.
    #[inline]
    fn batch_gradient(
        &self,
        terms: &[usize],
        x: ArrayView1<T>,
        mut gradient: ArrayViewMut1<T>,
    ) -> T {
        let &[term] = terms else { return mean_of_terms(self, terms.iter().copied(), x, gradient) };
        gradient.fill(T::zero());
        self.add_term(term, x, gradient)
    }

    /// F(x).
    fn value(&self, x: ArrayView1<T>) -> T {
        self.gradient(x, Array1::zeros(x.len()).view_mut())
    }

    /// dᵀHd, if F is a quadratic with Hessian H. Exact line search needs it.
    fn curvature(&self, _direction: ArrayView1<T>) -> Option<T> {
        None
    }

    /// ∇²F(x), for Newton's method. By default it comes from central differences of the gradient.
    fn hessian(&self, x: ArrayView1<T>) -> Array2<T> {
        let mut hessian = Array2::zeros((x.len(), x.len()));
        let mut below = Array1::zeros(x.len());
        let mut point = x.to_owned();
        for (j, mut row) in hessian.rows_mut().into_iter().enumerate() {
            // About the cube root of the precision, and a power of two.
            let share = T::of(if T::epsilon().widen() < 1e-10 {
                0.5_f64.powi(17)
            } else {
                0.5_f64.powi(8)
            });
            let shift = share * x[j].abs().max(T::one());
            point[j] = x[j] + shift;
            self.gradient(point.view(), row.view_mut());
            point[j] = x[j] - shift;
            self.gradient(point.view(), below.view_mut());
            point[j] = x[j];
            row.zip_mut_with(&below, |above, &below| *above = (*above - below) / (shift + shift));
        }
        (&hessian + &hessian.t()) / T::of(2.0)
    }

    /// Lᵢ, for which ∇fᵢ is Lᵢ-Lipschitz. Importance sampling needs it.
    fn term_smoothness(&self, _i: usize) -> Option<f64> {
        None
    }

    /// λⱼ for each coordinate, if the penalty Σ λⱼ|xⱼ| is to be minimised with F. It is no part of
    /// the terms, nor of [`FiniteSum::value`].
    fn l1_weights(&self) -> &[T] {
        &[]
    }

    /// The rows of x, if it is a matrix that is stored by rows. Only Muon asks.
    fn outputs(&self) -> usize {
        1
    }

    /// A hint that term `i` will be drawn soon, so that its data can be fetched meanwhile.
    fn prefetch(&self, _i: usize) {}
}

/// Writes the mean gradient of the `chosen` terms and returns their mean value.
#[inline]
fn mean_of_terms<T: Real>(
    objective: &(impl FiniteSum<T> + ?Sized),
    chosen: impl ExactSizeIterator<Item = usize>,
    x: ArrayView1<T>,
    mut gradient: ArrayViewMut1<T>,
) -> T {
    let count = T::of(chosen.len() as f64);
    gradient.fill(T::zero());
    let mut total = T::zero();
    for i in chosen {
        total += objective.add_term(i, x, gradient.view_mut());
    }
    gradient /= count;
    total / count
}
