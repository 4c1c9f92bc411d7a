//! Linear models as plain data.

use ndarray::{Array1, Array2, arr1};
use sgd_core::{History, Loss, Parts, Persist, Result};

use crate::settings::MOST_DEGREE;
use crate::{Inference, Model, Term};

impl Persist for Model {
    fn store(&self, parts: &mut Parts) {
        parts.set_field("terms", &self.terms);
        parts.set_field("dependent_terms", &self.dependent);
        parts.set_field("loss", self.loss);
        parts.set_field("step_size", self.step_size);
        parts.set_tensor("coefficients", self.coefficients.clone());
        if let Some(inference) = &self.inference {
            parts.set_tensor("standard_errors", arr1(&inference.standard_errors));
            let sums = [inference.sst, inference.ssr, inference.sse];
            parts.set_tensor("sums_of_squares", arr1(&sums));
        }
        self.history.store(parts);
    }

    fn restore(parts: &Parts) -> Result<Self> {
        let terms: Vec<Term> = parts.field("terms")?;
        let loss: Loss = parts.field("loss")?;
        let features =
            terms.iter().filter(|term| matches!(term, Term::Power { power: 1, .. })).count();
        let is_valid = |term: &Term| match *term {
            Term::Intercept => true,
            Term::Power { column, power } => {
                column < features && (1..=MOST_DEGREE).contains(&power)
            }
        };
        Parts::require(!terms.is_empty() && terms.iter().all(is_valid), "the terms")?;
        let coefficients: Array2<f64> = parts.tensor("coefficients")?;
        let shape = (loss.scores(coefficients.nrows()).max(1), terms.len());
        Parts::require(coefficients.dim() == shape, "the coefficients")?;
        let dependent: Vec<usize> = parts.field("dependent_terms")?;
        let in_range = dependent.iter().all(|&term| term < terms.len());
        Parts::require(in_range && dependent.len() <= terms.len(), "the dependent terms")?;
        let history = History::restore(parts)?;
        let step_size = parts.field("step_size")?;
        let mut inference = None;
        if parts.tensors.contains_key("standard_errors") {
            let errors = parts.tensor::<Array1<f64>>("standard_errors")?.to_vec();
            let sums: Array1<f64> = parts.tensor("sums_of_squares")?;
            let sizes_fit = errors.len() == coefficients.len() && sums.len() == 3;
            Parts::require(sizes_fit, "the standard errors")?;
            let beta = coefficients.row(0).to_vec();
            let sums = [sums[0], sums[1], sums[2]];
            let rank = terms.len() - dependent.len();
            let intercept = terms[0] == Term::Intercept;
            inference =
                Some(Inference::from_sums(&beta, errors, sums, history.rows, rank, intercept));
        }
        Ok(Self { features, terms, coefficients, dependent, loss, inference, step_size, history })
    }
}
