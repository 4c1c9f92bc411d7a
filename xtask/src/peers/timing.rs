use std::time::Instant;

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Timing {
    pub name: String,
    pub seconds: f64,
    /// What shows that the work was the same, or how it differed.
    pub note: String,
}

impl Timing {
    pub fn ours(seconds: f64, note: String) -> Self {
        Self { name: "sgd".into(), seconds, note }
    }

    /// The same, as one of several ways that we have.
    pub fn by(self, way: &str) -> Self {
        Self { name: format!("sgd, {way}"), ..self }
    }
}

/// The least time of five runs, as the peers' is, and the last run's result.
pub fn best_time<T, E>(mut work: impl FnMut() -> Result<T, E>) -> Result<(f64, T), E> {
    let mut timed = || {
        let start = Instant::now();
        work().map(|result| (start.elapsed().as_secs_f64(), result))
    };
    let mut best = timed()?;
    for _ in 1..5 {
        let (seconds, result) = timed()?;
        best = (seconds.min(best.0), result);
    }
    Ok(best)
}
