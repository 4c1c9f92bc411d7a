//! Work away from the interpreter: without its lock, on threads of its own, and open to Ctrl-C.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};
use sgd::Progress;
use sgd_support::cancel::Token;

use crate::errors::Wording;

/// How often Python gets to handle signals and to show progress.
const PAUSE: Duration = Duration::from_millis(50);

/// A panic would reach Python as an exception that `except Exception` lets through.
pub fn guarded<T>(job: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|_| Err(fault()))
}

fn fault() -> PyErr {
    PyRuntimeError::new_err("a fault inside sgd, described on standard error; please report it")
}

/// [`interruptible`], for a job that shows no progress and has no settings.
pub fn detached<T: Send>(
    py: Python,
    threads: usize,
    job: impl FnOnce() -> sgd::Result<T> + Send,
) -> PyResult<T> {
    interruptible(py, threads, None, |_| job().map_err(|error| Wording::of_model().raised(error)))
}

/// How far a job has come.
#[derive(Default)]
pub struct Watch(Mutex<Option<Progress>>);

impl Watch {
    pub fn observe(&self, progress: &Progress) -> ControlFlow<()> {
        if let Ok(mut latest) = self.0.lock() {
            *latest = Some(*progress);
        }
        ControlFlow::Continue(())
    }

    fn attend(&self, py: Python, show: Option<&Bound<PyAny>>) -> PyResult<()> {
        let latest = self.0.lock().ok().and_then(|mut latest| latest.take());
        if let Some((show, at)) = show.zip(latest) {
            show.call1((at.round, at.rounds, at.loss, at.validation_loss))?;
        }
        py.check_signals()
    }
}

/// Runs `job` on so many `threads`, or with 0 on one for each core. Ctrl-C cancels it, and however
/// it ends, its threads have ended by the time that this returns.
pub fn interruptible<T: Send>(
    py: Python,
    threads: usize,
    show: Option<&Bound<PyAny>>,
    job: impl FnOnce(&Watch) -> PyResult<T> + Send,
) -> PyResult<T> {
    let token = Token::default();
    let watch = Watch::default();
    let work = |thread: ThreadBuilder| {
        token.watch();
        thread.run();
    };
    let supervise = |pool: &ThreadPool| {
        let (sender, mut receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            let watch = &watch;
            scope.spawn(move |_| drop(sender.send(guarded(|| job(watch)))));
            wait(py, &mut receiver, || watch.attend(py, show)).unwrap_or_else(|interruption| {
                token.cancel();
                py.detach(move || drop(receiver.recv()));
                Err(interruption)
            })
        })
    };
    // Rayon's global pool would hang in a forked process, so each job has a pool of its own.
    let result = ThreadPoolBuilder::new().num_threads(threads).build_scoped(work, supervise);
    result.map_err(|error| PyRuntimeError::new_err(error.to_string()))?
}

/// What is received, unless `attend` fails first.
fn wait<T: Send>(
    py: Python,
    receiver: &mut mpsc::Receiver<T>,
    attend: impl Fn() -> PyResult<()>,
) -> PyResult<T> {
    loop {
        let waiting = &mut *receiver;
        let received = py.detach(move || waiting.recv_timeout(PAUSE));
        attend()?;
        match received {
            Ok(result) => return Ok(result),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => return Err(fault()),
        }
    }
}
