//! Turns margins into log-odds: a factor for the scores, and one for the classes' shares (Platt, 1999).

use sgd_learn::{Examples, Loss};

const MOST_STEPS: usize = 50;
/// The factor that is usual for squared hinge loss. It counts for a row or two, which keeps the
/// factor finite where the held-out rows are all classified rightly.
const USUAL_FACTOR: f64 = 3.0;
const PRIOR: f64 = 0.25;

/// A class's score becomes `factors[0]`·score + `factors[1]`·`shifts[class]`.
pub(super) struct Calibration {
    factors: [f64; 2],
    shifts: Vec<f64>,
    /// Of the held-out rows.
    pub loss: f64,
}

struct Sums {
    loss: f64,
    gradient: [f64; 2],
    hessian: [[f64; 2]; 2],
}

impl Calibration {
    /// By Newton's method, on the `scores` of some held-out `rows`.
    pub(super) fn fit(examples: &Examples, loss: Loss, rows: &[usize], scores: &[f64]) -> Self {
        let shifts = if loss == Loss::Logistic { vec![1.0] } else { examples.best_scores(loss) };
        let mut best = Self { factors: [USUAL_FACTOR, 0.0], shifts, loss: 0.0 };
        let mut sums = best.sums(best.factors, examples, loss, rows, scores);
        let mut alpha = 1.0;
        for _ in 0..MOST_STEPS {
            let Sums { gradient: [g, h], hessian: [[a, b], [_, d]], .. } = sums;
            let step = [d * g - b * h, a * h - b * g].map(|part| part / (a * d - b * b));
            if g * step[0] + h * step[1] <= 1e-6 * sums.loss {
                break;
            }
            let factors = [0, 1].map(|which| best.factors[which] - alpha * step[which]);
            let trial = best.sums(factors, examples, loss, rows, scores);
            alpha = if trial.loss < sums.loss { 1.0 } else { alpha / 2.0 };
            if trial.loss < sums.loss {
                (best.factors, sums) = (factors, trial);
            }
        }
        if best.factors[0] < 0.0 {
            // The text says nothing, and turning its scores round would learn only noise.
            return Self {
                factors: [0.0, 1.0],
                shifts: examples.best_scores(loss),
                loss: sums.loss,
            };
        }
        Self { loss: sums.loss, ..best }
    }

    fn sums(
        &self,
        factors: [f64; 2],
        examples: &Examples,
        loss: Loss,
        rows: &[usize],
        scores: &[f64],
    ) -> Sums {
        let distances = [factors[0] - USUAL_FACTOR, factors[1]];
        let mut sums = Sums {
            loss: 0.5 * PRIOR * (distances[0].powi(2) + distances[1].powi(2)),
            gradient: distances.map(|distance| PRIOR * distance),
            hessian: [[PRIOR, 0.0], [0.0, PRIOR]],
        };
        let mut gradients = self.shifts.clone();
        for (&row, scores) in rows.iter().zip(scores.chunks(self.shifts.len())) {
            let (label, weight) = (examples.y().value(row), examples.weight(row));
            let inputs = || scores.iter().zip(&self.shifts).map(|(&score, &shift)| [score, shift]);
            gradients
                .iter_mut()
                .zip(inputs())
                .for_each(|(out, z)| *out = factors[0] * z[0] + factors[1] * z[1]);
            sums.loss += weight * loss.differentiate(label, &mut gradients);
            // The Hessian is the inputs' covariance under the predicted probabilities.
            let first = usize::from(loss == Loss::Logistic);
            let mut mean = [0.0; 2];
            for ((class, z), gradient) in (first..).zip(inputs()).zip(&gradients) {
                let probability = gradient + f64::from(class == label as usize);
                for i in 0..2 {
                    sums.gradient[i] += weight * gradient * z[i];
                    mean[i] += probability * z[i];
                    (0..2).for_each(|j| sums.hessian[i][j] += weight * probability * z[i] * z[j]);
                }
            }
            (0..4).for_each(|place| {
                sums.hessian[place / 2][place % 2] -= weight * mean[place / 2] * mean[place % 2]
            });
        }
        sums
    }

    /// To coefficients that start with the intercepts.
    pub(super) fn apply(&self, theta: &mut [f64]) {
        theta.iter_mut().for_each(|theta| *theta *= self.factors[0]);
        theta
            .iter_mut()
            .zip(&self.shifts)
            .for_each(|(constant, shift)| *constant += self.factors[1] * shift);
    }
}
