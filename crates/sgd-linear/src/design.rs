//! The design matrix, whose rows are made from the features as they are needed.

use serde::{Deserialize, Serialize};
use sgd_core::{Error, Result};
use sgd_learn::{Examples, Features, Sparse};
use sgd_support::cancel;

use crate::extended::Extended;
use crate::vector::{Rows, in_segments, vectorized};

/// For the dense solvers.
pub(crate) const MOST_TERMS: usize = 5000;
/// The squares of a term that varies by less than this, or their inverses, could be lost.
const LEAST_SPREAD: f64 = 1e-120;

/// What a coefficient multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Term {
    /// The constant 1.
    Intercept,
    /// A feature raised to a power.
    Power {
        /// The feature's column, from 0.
        column: usize,
        /// 1 for the feature itself.
        power: u32,
    },
}

impl Term {
    /// The term's value for a row of features. Rounding powers to `f64` would alone cost a
    /// high-degree fit half its digits.
    #[inline(always)]
    pub(crate) fn of(self, features: &[f64]) -> Extended {
        let Self::Power { column, power } = self else { return 1.0.into() };
        let x = Extended::from(features[column]);
        (1..power).fold(x, |product, _| product.times(x))
    }
}

/// The terms of some features: any intercept, the features, then their higher powers.
pub(crate) struct Design<'a> {
    pub x: Features<'a>,
    pub weights: Option<&'a [f64]>,
    pub total_weight: f64,
    pub terms: Vec<Term>,
    pub intercept: bool,
    /// Each term's mean if there is an intercept to absorb it, and otherwise 0.
    pub centres: Vec<f64>,
    /// Each term's root mean square about its centre: exactly 0 for a constant beside an intercept.
    pub spreads: Vec<f64>,
}

pub(crate) fn require_term_count(count: usize) -> Result<()> {
    let expected = format_args!(
        "from 1 to {MOST_TERMS}; each number, category and power is one. Leave columns out with `ignore`, or use boosting"
    );
    Error::require((1..=MOST_TERMS).contains(&count), "the number of terms", count, expected)
}

/// Any intercept, and so many columns.
pub(crate) fn plain_terms(columns: usize, intercept: bool) -> Vec<Term> {
    let linear = (0..columns).map(|column| Term::Power { column, power: 1 });
    intercept.then_some(Term::Intercept).into_iter().chain(linear).collect()
}

/// Any intercept, the columns of `x`, and then their higher powers.
pub(crate) fn terms(x: &Features, degree: u32, intercept: bool) -> Vec<Term> {
    // The powers of a 0/1 column would only repeat it.
    let raised = if degree > 1 { not_indicators(x) } else { Vec::new() };
    let mut terms = plain_terms(x.columns(), intercept);
    for power in 2..=degree {
        terms.extend(raised.iter().map(|&column| Term::Power { column, power }));
    }
    terms
}

/// The non-zeros of the `terms` other than the intercept.
pub(crate) fn sparse_terms(x: Features, terms: &[Term]) -> Sparse {
    let terms = terms.strip_prefix(&[Term::Intercept]).unwrap_or(terms);
    let mut sparse = Sparse::new(terms.len());
    let mut features = vec![0.0; x.columns()];
    for row in 0..x.rows() {
        cancel::check();
        x.copy_row(row, &mut features);
        sparse.push_row(terms.iter().map(|term| term.of(&features).rounded()).enumerate());
    }
    sparse
}

impl<'a> Design<'a> {
    pub(crate) fn new(examples: &Examples<'a>, degree: u32, intercept: bool) -> Result<Self> {
        let x = examples.x();
        let terms = terms(&x, degree, intercept);
        let count = terms.len();
        require_term_count(count)?;
        let mut design = Self {
            x,
            weights: examples.weights(),
            total_weight: examples.total_weight(&examples.split().train),
            terms,
            intercept,
            centres: vec![0.0; count],
            spreads: Vec::new(),
        };
        design.measure()?;
        Ok(design)
    }

    #[inline(always)]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The terms whose variance the others inflate a millionfold, from the roots of the diagonal of
    /// (XᵀWX)⁻¹ and the `total` of W.
    pub(crate) fn collinear_terms(&self, unit_errors: &[f64], total: f64) -> Vec<usize> {
        let inflation = |term: usize| (unit_errors[term] * self.spreads[term]).powi(2) * total;
        (usize::from(self.intercept)..self.terms.len())
            .filter(|&term| inflation(term) > 1e6)
            .collect()
    }

    /// Writes the values of `row`'s terms.
    #[inline(always)]
    pub(crate) fn fill(&self, row: usize, values: &mut [f64]) {
        let (intercept, rest) = values.split_at_mut(usize::from(self.intercept));
        let (features, powers) = rest.split_at_mut(self.x.columns());
        intercept.fill(1.0);
        self.x.copy_row(row, features);
        for (value, term) in powers.iter_mut().zip(&self.terms[intercept.len() + features.len()..])
        {
            *value = term.of(features).rounded();
        }
    }

    /// The features within what [`Design::fill`] wrote.
    #[inline(always)]
    pub(crate) fn features<'v>(&self, values: &'v [f64]) -> &'v [f64] {
        &values[usize::from(self.intercept)..]
    }

    /// Over `rows`, each term's sum and sum of squares about `origin`.
    fn sums_about(&self, origin: &[f64], rows: Rows) -> [Vec<f64>; 2] {
        let mut values = vec![0.0; origin.len()];
        let mut sums = values.clone();
        let mut squares = values.clone();
        vectorized!(for row in rows {
            cancel::check();
            self.fill(row, &mut values);
            let weight = self.weight(row);
            let distances = values.iter().zip(origin).map(|(value, origin)| value - origin);
            for ((sum, square), distance) in sums.iter_mut().zip(&mut squares).zip(distances) {
                *sum += weight * distance;
                *square += weight * distance * distance;
            }
        });
        [sums, squares]
    }

    /// Moments are taken about the first row, which is exact for a constant and loses little to a
    /// large offset.
    fn measure(&mut self) -> Result<()> {
        let rows = self.x.rows();
        let mut origin = vec![0.0; self.terms.len()];
        if self.intercept {
            self.fill(0, &mut origin);
            origin[0] = 0.0;
        }
        let parts = in_segments(rows, 4096, |segment| self.sums_about(&origin, segment));
        for (j, term) in self.terms.iter().enumerate() {
            let mean = parts.iter().map(|[sums, _]| sums[j]).sum::<f64>() / self.total_weight;
            let square =
                parts.iter().map(|[_, squares]| squares[j]).sum::<f64>() / self.total_weight;
            if let Term::Power { column, power } = *term
                && !square.is_finite()
            {
                self.x.require_finite()?;
                let value = format_args!("past 1e150 (column {}, power {power})", column + 1);
                let expected = "smaller; rescale the column or lower the degree";
                return Err(Error::setting("a term", value, expected));
            }
            let shift = if self.intercept && j > 0 { mean } else { 0.0 };
            self.centres[j] = origin[j] + shift;
            self.spreads.push((square - shift * shift).max(0.0).sqrt());
        }
        self.require_visible(&origin)
    }

    /// Fails if a term has no spread, yet differs from its `origin` in some row.
    fn require_visible(&self, origin: &[f64]) -> Result<()> {
        let flat = Vec::from_iter((0..origin.len()).filter(|&j| self.spreads[j] < LEAST_SPREAD));
        let mut values = origin.to_vec();
        for row in (0..self.x.rows()).take_while(|_| !flat.is_empty()) {
            self.fill(row, &mut values);
            let is_tiny = |j: usize| values[j] != origin[j] && values[j].abs() < 1e-90;
            if let Some(&j) = flat.iter().find(|&&j| is_tiny(j))
                && let Term::Power { column, power } = self.terms[j]
            {
                let value = format_args!("below 1e-120 (column {}, power {power})", column + 1);
                let expected = "larger; rescale the column or lower the degree";
                return Err(Error::setting("a term's spread", value, expected));
            }
        }
        Ok(())
    }
}

fn not_indicators(x: &Features) -> Vec<usize> {
    let mut values = vec![0.0_f64; x.columns()];
    let mut other = vec![false; x.columns()];
    for row in 0..x.rows() {
        x.copy_row(row, &mut values);
        for (other, &value) in other.iter_mut().zip(&values) {
            *other |= value != 0.0 && value != 1.0;
        }
    }
    (0..x.columns()).filter(|&column| other[column]).collect()
}
