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
            parts.set_tensor(
                "sums_of_squares",
                arr1(&[inference.sst, inference.ssr, inference.sse]),
            );
        }
        self.history.store(parts);
    }

    fn restore(parts: &Parts) -> Result<Self> {
        let (terms, loss): (Vec<Term>, Loss) = (parts.field("terms")?, parts.field("loss")?);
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
        Parts::require(
            coefficients.dim() == (loss.scores(coefficients.nrows()).max(1), terms.len()),
            "the coefficients",
        )?;
        let dependent: Vec<usize> = parts.field("dependent_terms")?;
        Parts::require(
            dependent.len() <= terms.len() && dependent.iter().all(|&term| term < terms.len()),
            "the dependent terms",
        )?;

        let (history, mut inference) = (History::restore(parts)?, None);
        if parts.tensors.contains_key("standard_errors") {
            let (errors, sums): (Array1<f64>, Array1<f64>) =
                (parts.tensor("standard_errors")?, parts.tensor("sums_of_squares")?);
            Parts::require(
                errors.len() == coefficients.len() && sums.len() == 3,
                "the standard errors",
            )?;
            let (sizes, intercept) =
                ((history.rows, terms.len() - dependent.len()), terms[0] == Term::Intercept);
            inference = Some(Inference::from_sums(
                &coefficients.row(0).to_vec(),
                errors.to_vec(),
                [sums[0], sums[1], sums[2]],
                sizes,
                intercept,
            ));
        }
        Ok(Self {
            features,
            terms,
            coefficients,
            dependent,
            loss,
            inference,
            step_size: parts.field("step_size")?,
            history,
        })
    }
}
