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

/// Does `work` for each item on a thread of its own, and returns the results in order. Cancelling the work on this
/// thread cancels theirs too.
pub fn side_by_side<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let (switch, work) = (&CURRENT.with_borrow(Clone::clone).unwrap_or_default(), &work);
    std::thread::scope(|scope| {
        let start = |item| scope.spawn(move || switch.clone().apply_to(|| work(item)));
        let threads = Vec::from_iter(items.into_iter().map(start));
        let finished = threads.into_iter().map(|thread| thread.join());
        finished.map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
