//! The thesis's network as its appendix B writes it: an objective for [`sgd_core::Descent`].
//!
//! It is the reference that the tuned kernel is tested against, and many times slower.

use ndarray::{Array1, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis};
use sgd_core::{Error, FiniteSum, Real, Result};
use sgd_learn::{Features, Targets};

use crate::network::Network;

/// The mean over the examples of ℓᵢ(θ) = ‖f(xⁱ, θ) − yⁱ‖², for a network of sigmoids.
///
/// θ holds each layer's W, row by row, and then its b.
pub struct SquaredError<'a> {
    widths: Vec<usize>,
    x: Features<'a>,
    y: Targets<'a>,
}

impl<'a> SquaredError<'a> {
    /// The objective for a network with these hidden widths.
    pub fn new(
        hidden: &[usize],
        x: impl Into<Features<'a>>,
        y: impl Into<Targets<'a>>,
    ) -> Result<Self> {
        let x = x.into();
        let y = y.into();
        y.require_fit_for(&x)?;
        let widths = [&[x.columns()], hidden, &[y.outputs()]].concat();
        Error::require(!widths.contains(&0), "a layer's width", 0, "at least 1")?;
        Ok(Self { widths, x, y })
    }

    /// Each layer's W and b.
    fn layers<'t, T>(
        &self,
        mut theta: ArrayView1<'t, T>,
    ) -> Vec<(ArrayView2<'t, T>, ArrayView1<'t, T>)> {
        let split = |pair: &[usize]| {
            let (w, rest) = theta.split_at(Axis(0), pair[1] * pair[0]);
            let b;
            (b, theta) = rest.split_at(Axis(0), pair[1]);
            (w.into_shape_with_order((pair[1], pair[0])).expect("θ is contiguous"), b)
        };
        self.widths.windows(2).map(split).collect()
    }
}

/// A tuned network's parameters as θ: each layer's matrix, row by row, and then its biases.
pub fn parameters(network: &Network) -> Array1<f32> {
    let layers = network.weights().into_iter();
    layers.flat_map(|layer| layer.matrix.into_iter().chain(layer.biases)).collect()
}

impl<T: Real> FiniteSum<T> for SquaredError<'_> {
    fn terms(&self) -> usize {
        self.x.rows()
    }

    fn dimension(&self) -> usize {
        self.widths.windows(2).map(|pair| pair[1] * (pair[0] + 1)).sum()
    }

    fn add_term(&self, i: usize, theta: ArrayView1<T>, mut gradient: ArrayViewMut1<T>) -> T {
        let sigma = |z: T| T::one() / (T::one() + (-z).exp());
        let sigma_prime = |a: &Array1<T>| a.mapv(|a| a * (T::one() - a));
        let layers = self.layers(theta);
        let mut x = vec![T::zero(); self.x.columns()];
        self.x.copy_row(i, &mut x);
        let y = Array1::from_shape_fn(self.y.outputs(), |m| T::of(self.y.wanted(i, m)));

        // Forward: aˡ = σ(Wˡaˡ⁻¹ + bˡ).
        let mut a = vec![Array1::from(x)];
        for (l, (w, b)) in layers.iter().enumerate() {
            a.push((w.dot(&a[l]) + b).mapv(sigma));
        }

        // Backward: δ = 2(f − y) ⊙ σ′ at the output, and δˡ = Wˡ⁺¹ᵀδˡ⁺¹ ⊙ σ′ below it.
        let error = &a[layers.len()] - &y;
        let mut delta = &error * T::of(2.0) * sigma_prime(&a[layers.len()]);
        for (l, (w, _)) in layers.iter().enumerate().rev() {
            let (mut dw, mut db);
            (gradient, dw, db) = split_last_layer(gradient, w.dim());
            // ∂ℓ/∂w_mn = δ_m·a_n and ∂ℓ/∂b_m = δ_m.
            for (mut row, &delta_m) in dw.rows_mut().into_iter().zip(&delta) {
                row.scaled_add(delta_m, &a[l]);
            }
            db += &delta;
            if l > 0 {
                delta = w.t().dot(&delta) * sigma_prime(&a[l]);
            }
        }
        error.dot(&error)
    }
}

/// The earlier layers, and the last one's W and b.
fn split_last_layer<T>(
    theta: ArrayViewMut1<T>,
    (units, inputs): (usize, usize),
) -> (ArrayViewMut1<T>, ArrayViewMut2<T>, ArrayViewMut1<T>) {
    let start = theta.len() - units * (inputs + 1);
    let (earlier, layer) = theta.split_at(Axis(0), start);
    let (w, b) = layer.split_at(Axis(0), units * inputs);
    (earlier, w.into_shape_with_order((units, inputs)).expect("θ is contiguous"), b)
}
