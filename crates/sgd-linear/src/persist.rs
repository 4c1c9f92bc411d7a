//! Linear models as plain data.

use ndarray::{Array1, Array2, arr1};
use sgd_core::Result;
use sgd_learn::{History, Parts, Persist};

use crate::design::{MOST_TERMS, plain_terms};
use crate::inference::Sample;
use crate::settings::MOST_DEGREE;
use crate::{GlmInference, Inference, Model, Term};

impl Persist for Model {
    fn store(&self, parts: &mut Parts) {
        if self.terms.len() > MOST_TERMS && self.is_plain() {
            parts.set_field("intercept", self.terms[0] == Term::Intercept);
        } else {
            parts.set_field("terms", &self.terms);
        }
        parts.set_field("dependent_terms", &self.dependent);
        parts.set_field("collinear_terms", &self.collinear);
        parts.set_field("separating_terms", &self.separation.terms);
        parts.set_field("wholly_separable", self.separation.is_complete);
        parts.set_field("tests_withheld", self.is_untested);
        parts.set_field("covariance", self.covariance);
        parts.set_field("loss", self.loss);
        parts.set_field("l2", self.l2);
        if self.l1 > 0.0 {
            parts.set_field("l1", self.l1);
            parts.set_field("path", &self.path);
        }
        parts.set_field("step_size", self.step_size);
        parts.set_tensor("coefficients", self.coefficients.clone());
        if let Some(fit) = &self.inference {
            parts.set_field("sample", fit.sample);
            parts.set_tensor("standard_errors", arr1(&fit.standard_errors));
            parts.set_tensor("sums_of_squares", arr1(&[fit.sst, fit.ssr, fit.sse]));
        }
        if let Some(inverse) = &self.inverse {
            parts.set_tensor("inverse_factor", inverse.clone());
        }
        if let Some(fit) = &self.glm {
            parts.set_field("degrees_of_freedom", fit.degrees_of_freedom);
            parts.set_tensor("wald_errors", arr1(&fit.standard_errors));
            parts.set_tensor(
                "deviances",
                arr1(&[fit.deviance, fit.null_deviance, fit.aic, fit.pearson]),
            );
        }
        self.history.store(parts);
    }

    fn restore(parts: &Parts) -> Result<Self> {
        let l2 = parts.field::<Option<f64>>("l2")?.unwrap_or(0.0);
        let coefficients: Array2<f64> = parts.tensor("coefficients")?;
        Parts::require(!coefficients.is_empty(), "the coefficients")?;
        let terms = match parts.field::<Option<bool>>("intercept")? {
            Some(intercept) => {
                plain_terms(coefficients.ncols() - usize::from(intercept), intercept)
            }
            None => parts.field("terms")?,
        };
        let history = History::restore(parts)?;
        let mut model = Self::new(terms, coefficients, parts.field("loss")?, l2, history);
        let count = model.terms.len();
        let is_valid = |term: &Term| match *term {
            Term::Intercept => true,
            Term::Power { column, power } => {
                column < model.features && (1..=MOST_DEGREE).contains(&power)
            }
        };
        Parts::require(count > 0 && model.terms.iter().all(is_valid), "the terms")?;
        let shape = (model.loss.scores(model.coefficients.nrows()).max(1), count);
        Parts::require(model.coefficients.dim() == shape, "the coefficients")?;
        model.l1 = parts.field::<Option<f64>>("l1")?.unwrap_or(0.0);
        model.path = parts.field("path")?;
        Parts::require(
            model.path.as_ref().is_none_or(|path| path.fits(count, shape.0)),
            "the penalties of the path",
        )?;
        model.dependent = places(parts, "dependent_terms", count)?;
        model.collinear = places(parts, "collinear_terms", count)?;
        model.separation.terms = places(parts, "separating_terms", count)?;
        let flag = |name| Ok(parts.field::<Option<bool>>(name)? == Some(true));
        model.separation.is_complete = flag("wholly_separable")?;
        model.is_untested = flag("tests_withheld")?;
        model.covariance = parts.field::<Option<_>>("covariance")?.unwrap_or_default();
        model.step_size = parts.field("step_size")?;
        if parts.tensors.contains_key("standard_errors") {
            model.inference = Some(inference(parts, &model)?.of_covariance(model.covariance));
        }
        if parts.tensors.contains_key("inverse_factor") {
            let inverse: Array2<f64> = parts.tensor("inverse_factor")?;
            Parts::require(inverse.nrows() == count, "the rows of the inverse")?;
            model.inverse = Some(inverse);
        }
        if parts.tensors.contains_key("wald_errors") {
            let (errors, sums) = errors_and_sums(parts, &model, "wald_errors", "deviances")?;
            let freedom = parts.field("degrees_of_freedom")?;
            model.glm = Some(GlmInference::new(model.coefficients.row(0), errors, freedom, sums));
        }
        Ok(model)
    }
}

/// A list of places among so many `terms`, which an older file may lack.
fn places(parts: &Parts, name: &str, terms: usize) -> Result<Vec<usize>> {
    let places = parts.field::<Option<Vec<usize>>>(name)?.unwrap_or_default();
    Parts::require(places.len() <= terms && places.iter().all(|&place| place < terms), name)?;
    Ok(places)
}

fn errors_and_sums<const N: usize>(
    parts: &Parts,
    model: &Model,
    errors: &str,
    sums: &str,
) -> Result<(Vec<f64>, [f64; N])> {
    let errors = parts.tensor::<Array1<f64>>(errors)?.to_vec();
    let sums: Array1<f64> = parts.tensor(sums)?;
    Parts::require(
        errors.len() == model.coefficients.len() && sums.len() == N,
        "the standard errors",
    )?;
    Ok((errors, std::array::from_fn(|place| sums[place])))
}

fn inference(parts: &Parts, model: &Model) -> Result<Inference> {
    let (errors, sums) = errors_and_sums(parts, model, "standard_errors", "sums_of_squares")?;
    let unweighted = Sample { observations: model.history.rows, log_precision: 0.0 };
    let sample = parts.field::<Option<Sample>>("sample")?.unwrap_or(unweighted);
    let rank = model.terms.len() - model.dependent.len();
    let beta = model.coefficients.row(0).to_vec();
    Ok(Inference::new(&beta, errors, sums, sample, rank, model.terms[0] == Term::Intercept))
}
