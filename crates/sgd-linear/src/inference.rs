use statrs::function::beta::checked_beta_reg;

use crate::Covariance;
use crate::design::Design;

/// What R's `summary(lm(…))` reports of a least-squares fit.
///
/// The lists follow [`Model::terms`](crate::Model::terms), with NaN for a dependent term or where
/// there is no degree of freedom. Without an intercept the sums of squares are about 0, as in R.
/// Weights are precisions, as in R, unless the settings say that they are frequencies.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inference {
    /// Each coefficient's standard error.
    pub standard_errors: Vec<f64>,
    /// Each coefficient over its standard error.
    pub t_values: Vec<f64>,
    /// The two-sided probability of such a t if the coefficient were 0.
    pub p_values: Vec<f64>,
    /// Observations less independent terms.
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
    /// The F statistic against the model with no features; NaN if this is that model, or its
    /// standard errors are not the classic ones.
    pub f_statistic: f64,
    /// Its first degrees of freedom: the independent terms but for the intercept.
    pub f_degrees_of_freedom: usize,
    /// The probability of such an F if no feature mattered.
    pub f_p_value: f64,
    /// −2·ln(likelihood) + 2 × (the independent terms + 1).
    pub aic: f64,
    pub(crate) sample: Sample,
    /// That of the t tests.
    test_freedom: usize,
}

/// What the inference needs to know of the rows, beside their sums of squares.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Sample {
    pub observations: usize,
    /// Σ ln w, if the weights are precisions.
    pub log_precision: f64,
}

impl Sample {
    pub(crate) fn of(design: &Design, has_frequencies: bool) -> Self {
        if has_frequencies {
            return Self { observations: design.total_weight as usize, log_precision: 0.0 };
        }
        let precisions = design.weights.unwrap_or_default();
        let log_precision = precisions.iter().fold(0.0, |sum, &weight| sum + libm::log(weight));
        Self { observations: design.x.rows(), log_precision }
    }
}

impl Inference {
    /// The t within which this `level` of its distribution lies, such as 0.95.
    pub fn critical_value(&self, level: f64) -> f64 {
        critical_value(self.test_freedom, level)
    }

    /// With standard errors of this `covariance`. The F test rests on one variance for all rows, so
    /// only classic ones keep it.
    pub(crate) fn of_covariance(mut self, covariance: Covariance) -> Self {
        if covariance != Covariance::Classic {
            (self.f_statistic, self.f_p_value) = (f64::NAN, f64::NAN);
        }
        if let Covariance::Clustered(clusters) = covariance {
            self.test_freedom = clusters.saturating_sub(1);
            let p_value = |&t: &f64| two_sided(t, freedom(self.test_freedom));
            self.p_values = self.t_values.iter().map(p_value).collect();
        }
        self
    }

    pub(crate) fn new(
        coefficients: &[f64],
        standard_errors: Vec<f64>,
        [sst, ssr, sse]: [f64; 3],
        sample: Sample,
        rank: usize,
        intercept: bool,
    ) -> Self {
        let rows = sample.observations as f64;
        let degrees_of_freedom = sample.observations.saturating_sub(rank);
        let tested = rank.saturating_sub(usize::from(intercept));
        let numerator = freedom(tested);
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
            adjusted_r2: 1.0 - (1.0 - r2) * (rows - constant) / freedom,
            f_statistic: ssr / numerator / variance,
            f_degrees_of_freedom: tested,
            f_p_value: checked_beta_reg(freedom / 2.0, numerator / 2.0, sse / (ssr + sse))
                .unwrap_or(f64::NAN),
            aic: rows * (1.0 + libm::log(std::f64::consts::TAU * sse / rows))
                - sample.log_precision
                + 2.0 * (rank + 1) as f64,
            sample,
            test_freedom: degrees_of_freedom,
        }
    }
}

pub(crate) fn critical_value(degrees_of_freedom: usize, level: f64) -> f64 {
    let freedom = freedom(degrees_of_freedom);
    // Positive floats are in the order of their bits, so 64 halvings find the last digit.
    let mut bits = 0..1e150_f64.to_bits();
    while bits.end - bits.start > 1 {
        let middle = bits.start.midpoint(bits.end);
        let is_inside = two_sided(f64::from_bits(middle), freedom) > 1.0 - level;
        bits = if is_inside { middle..bits.end } else { bits.start..middle };
    }
    if freedom.is_nan() { f64::NAN } else { f64::from_bits(bits.start) }
}

pub(crate) fn freedom(degrees: usize) -> f64 {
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
