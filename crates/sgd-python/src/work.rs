//! Work away from the interpreter: without its lock, on threads of its own, and open to Ctrl-C.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use sgd::Progress;

use crate::errors::raised;

/// How often Python gets to handle signals and to show progress.
const PAUSE: Duration = Duration::from_millis(50);

/// Runs `job` on so many `threads`, or with 0 on one for each core. Rayon's global pool would hang
/// in a forked process, so each job has a pool of its own.
fn in_pool<T: Send>(threads: usize, job: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    guarded(|| pool.install(job))
}

/// A panic would reach Python as an exception that `except Exception` lets through.
pub fn guarded<T>(job: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|_| Err(fault()))
}

fn fault() -> PyErr {
    PyRuntimeError::new_err("a fault inside sgd, described on standard error; please report it")
}

/// For a job that borrows Python's memory, and so must be waited for.
pub fn detached<T: Send>(
    py: Python,
    threads: usize,
    job: impl FnOnce() -> sgd::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| in_pool(threads, || job().map_err(raised)))
}

/// What a job and the interpreter tell each other.
#[derive(Default)]
pub struct Watch {
    latest: Mutex<Option<Progress>>,
    is_abandoned: AtomicBool,
}

impl Watch {
    pub fn observe(&self, progress: &Progress) -> ControlFlow<()> {
        self.latest.lock().into_iter().for_each(|mut latest| *latest = Some(*progress));
        if self.is_abandoned.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn attend(&self, py: Python, show: Option<&Bound<PyAny>>) -> PyResult<()> {
        let latest = self.latest.lock().ok().and_then(|mut latest| latest.take());
        if let Some((show, at)) = show.zip(latest) {
            show.call1((at.round, at.rounds, at.loss, at.validation_loss))?;
        }
        py.check_signals()
    }
}

/// Ctrl-C returns at once, and the job ends by itself the next time that it calls [`Watch::observe`].
pub fn interruptible<T: Send + 'static>(
    py: Python,
    threads: usize,
    show: Option<&Bound<PyAny>>,
    job: impl FnOnce(&Watch) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let watch = Arc::new(Watch::default());
    let (sender, mut receiver) = mpsc::channel();
    let shared = Arc::clone(&watch);
    std::thread::Builder::new()
        .spawn(move || drop(sender.send(in_pool(threads, || job(&shared)))))?;
    loop {
        let waiting = &mut receiver;
        let received = py.detach(move || waiting.recv_timeout(PAUSE));
        watch
            .attend(py, show)
            .inspect_err(|_| watch.is_abandoned.store(true, Ordering::Relaxed))?;
        match received {
            Ok(result) => return result,
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => return Err(fault()),
        }
    }
}
