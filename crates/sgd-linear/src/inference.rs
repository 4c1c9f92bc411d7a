use statrs::function::beta::checked_beta_reg;

use crate::direct::Solution;

/// What R's `summary(lm(…))` reports of a least-squares fit.
///
/// The lists follow [`Model::terms`](crate::Model::terms), with NaN for a dependent term or where
/// there is no degree of freedom. Without an intercept the sums of squares are about 0, as in R.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inference {
    /// Each coefficient's standard error.
    pub standard_errors: Vec<f64>,
    /// Each coefficient over its standard error.
    pub t_values: Vec<f64>,
    /// The two-sided probability of such a t if the coefficient were 0.
    pub p_values: Vec<f64>,
    /// Rows less independent terms.
    pub degrees_of_freedom: usize,
    /// √(SSE / degrees of freedom).
    pub residual_standard_error: f64,
    /// Σ(y − ȳ)².
    pub sst: f64,
    /// Σ(ŷ − ȳ)².
    pub ssr: f64,
    /// Σ(y − ŷ)².
    pub sse: f64,
    /// SSR/(SSR + SSE).
    pub r2: f64,
    /// R², with each sum of squares divided by its degrees of freedom.
    pub adjusted_r2: f64,
    /// The F statistic against the model with no features.
    pub f_statistic: f64,
}

impl Inference {
    pub(crate) fn new(solution: &Solution, rows: usize, intercept: bool, sst: f64) -> Self {
        let Solution { ref coefficients, ref factor, sse, ssr } = *solution;
        let deviation = (sse / freedom(rows.saturating_sub(factor.rank()))).sqrt();
        let errors = (0..coefficients.len()).map(|term| deviation * factor.unit_error(term));
        let sums = [sst, ssr, sse];
        Self::from_sums(coefficients, errors.collect(), sums, rows, factor.rank(), intercept)
    }

    pub(crate) fn from_sums(
        coefficients: &[f64],
        standard_errors: Vec<f64>,
        [sst, ssr, sse]: [f64; 3],
        rows: usize,
        rank: usize,
        intercept: bool,
    ) -> Self {
        let degrees_of_freedom = rows.saturating_sub(rank);
        let freedom = freedom(degrees_of_freedom);
        let variance = sse / freedom;
        let constant = f64::from(intercept);
        let r2 = ssr / (ssr + sse);
        let estimates = coefficients.iter().zip(&standard_errors);
        let t_values: Vec<f64> = estimates.map(|(estimate, error)| estimate / error).collect();
        Self {
            p_values: t_values.iter().map(|&t| two_sided(t, freedom)).collect(),
            standard_errors,
            t_values,
            degrees_of_freedom,
            residual_standard_error: variance.sqrt(),
            sst,
            ssr,
            sse,
            r2,
            adjusted_r2: 1.0 - (1.0 - r2) * (rows as f64 - constant) / freedom,
            f_statistic: ssr / (rank as f64 - constant) / variance,
        }
    }
}

fn freedom(degrees: usize) -> f64 {
    if degrees > 0 { degrees as f64 } else { f64::NAN }
}

/// P(|T| ≥ |t|) for Student's distribution.
fn two_sided(t: f64, freedom: f64) -> f64 {
    checked_beta_reg(freedom / 2.0, 0.5, freedom / (freedom + t * t)).unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    #[test]
    fn p_values_match_scipy() {
        // 2 * scipy.stats.t.sf(t, freedom)
        let cases = [
            (2.0, 3.0, 0.13932596855884305),
            (14.11, 498.0, 2.844038371098736e-38),
            (1.7, 1e6, 0.08913123649034883),
            (0.01, 1e7, 0.9920212875702178),
        ];
        for (t, freedom, theirs) in cases {
            assert!((super::two_sided(t, freedom) / theirs - 1.0).abs() < 1e-6, "{t}");
        }
        assert!(super::two_sided(f64::NAN, 3.0).is_nan());
        assert_eq!(super::two_sided(f64::INFINITY, 3.0), 0.0);
    }
}
