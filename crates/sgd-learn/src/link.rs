use crate::exp::exp_of_negative;

/// How a model's scores become its predictions. Code outside [`Loss`](crate::Loss) asks for this, and
/// not for the loss itself, so that a new loss with a known link needs no other change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// The score is the prediction.
    Identity,
    /// The score is the logarithm of a mean, and may have an offset.
    Log,
    /// The score is the log-odds of a proportion.
    Logit,
    /// The score is the log-odds of the second of two classes.
    TwoClasses,
    /// Each class has a score.
    Softmax,
}

impl Link {
    /// Turns the scores at the start of `row` into its prediction: the value, or a probability
    /// for each class.
    #[inline]
    pub fn invert(self, row: &mut [f64]) {
        match self {
            Self::Identity => {}
            Self::Log => row[0] = libm::exp(row[0]),
            Self::Logit => row[0] = 1.0 / (1.0 + libm::exp(-row[0])),
            Self::TwoClasses => {
                (row[0], row[1]) = (0.0, row[0]);
                softmax(row);
            }
            Self::Softmax => _ = softmax(row),
        }
    }
}

/// Replaces scores by probabilities, and returns ln Σ eᵖ.
#[inline(always)]
pub(crate) fn softmax(scores: &mut [f64]) -> f64 {
    let highest =
        scores.iter().fold(f64::MIN, |most, &score| if score > most { score } else { most });
    scores.iter_mut().for_each(|score| *score = exp_of_negative(*score - highest));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
    highest + libm::log(total)
}
