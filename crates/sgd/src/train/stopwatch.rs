use std::time::Instant;

/// WebAssembly has no clock, so there it always reads 0.
pub(super) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub(super) fn start() -> Self {
        Self((!cfg!(target_family = "wasm")).then(Instant::now))
    }

    pub(super) fn seconds(&self) -> f64 {
        self.0.map_or(0.0, |start| start.elapsed().as_secs_f64())
    }
}
