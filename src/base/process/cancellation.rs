//! Lets a server interrupt one of the commands that it runs, and leave the others alone.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    /// The cancellation that applies to the work on this thread.
    static CURRENT: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

/// A switch that makes one piece of work unwind as it would on Ctrl-C. Its clones are the same switch.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    /// Does `work` on this thread, where [`super::interrupted`] fails once the switch is thrown.
    pub fn apply_to<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(Some(self));
        let done = work();
        CURRENT.set(outer);
        done
    }
}

/// Whether the work on this thread has been cancelled.
pub(super) fn is_cancelled() -> bool {
    CURRENT.with_borrow(|current| current.as_ref().is_some_and(|switch| switch.0.load(Ordering::SeqCst)))
}
