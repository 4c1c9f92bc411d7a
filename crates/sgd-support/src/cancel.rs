//! Lets another thread end a job, as Python does on Ctrl-C.
//!
//! A cancelled job unwinds, so no loop needs a way to report it.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    static WATCHED: OnceCell<Token> = const { OnceCell::new() };
}

/// What a job's threads share with whoever may cancel it.
#[derive(Clone, Debug, Default)]
pub struct Token(Arc<AtomicBool>);

struct Cancelled;

impl Token {
    /// From now on, [`check`] on this thread obeys this token. Each of the job's threads calls it once.
    pub fn watch(&self) {
        WATCHED.with(|watched| _ = watched.set(self.clone()));
    }

    /// Asks the job to end.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Unwinds, with no message, if this thread's job was cancelled. Long loops call it now and then.
pub fn check() {
    let is_cancelled = |token: &Token| token.0.load(Ordering::Relaxed);
    if WATCHED.with(|watched| watched.get().is_some_and(is_cancelled)) {
        std::panic::resume_unwind(Box::new(Cancelled));
    }
}
