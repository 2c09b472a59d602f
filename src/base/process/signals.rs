//! What Ctrl-C and other requests to end do to this process.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use signal_hook::consts::SIGTERM;

use super::{cancellation, os};
use crate::base::error::{Error, ErrorContext, Exit, Result};

/// The signal that asked this process to end, or zero.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Whether the next signal ends this process at once.
static ENDS_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static HANDLING: Mutex<SignalHandling> =
    Mutex::new(SignalHandling { is_installed: false, unwinds: false, is_overdue: false, postponers: 0 });

struct SignalHandling {
    is_installed: bool,
    /// Whether a first signal unwinds as an error.
    unwinds: bool,
    /// Whether that first signal came a while ago.
    is_overdue: bool,
    /// The number of threads that are in the middle of a step that must not be cut short.
    postponers: usize,
}

/// Changes how signals are handled. The handlers are installed on first use, because reads need none.
fn configure<T>(change: impl FnOnce(&mut SignalHandling) -> T) -> Result<T> {
    let mut handling = HANDLING.lock().unwrap_or_else(PoisonError::into_inner);
    let answer = change(&mut handling);
    let ends_at_once = handling.postponers == 0 && (!handling.unwinds || handling.is_overdue);
    ENDS_AT_ONCE.store(ends_at_once, Ordering::SeqCst);
    if !std::mem::replace(&mut handling.is_installed, true) {
        for &signal in os::ENDING_SIGNALS {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&ENDS_AT_ONCE))
                .and_then(|_| {
                    signal_hook::flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize)
                })
                .doing(|| "could not install a signal handler")?;
        }
    }
    Ok(answer)
}

/// From here on a first Ctrl-C unwinds as an error, so that children are stopped and temporary folders removed.
///
/// A second one ends the process at once, but only after a moment. Git passes each signal on to the command that
/// it started, so under `git cadence` a single Ctrl-C arrives twice.
pub fn catch_interrupts() -> Result<()> {
    const MOMENT: Duration = Duration::from_millis(400);
    if !configure(|handling| std::mem::replace(&mut handling.unwinds, true))? {
        std::thread::spawn(|| -> Result<()> {
            loop {
                let was_interrupted = received().is_some();
                std::thread::sleep(MOMENT);
                configure(|handling| handling.is_overdue = was_interrupted && received().is_some())?;
            }
        });
    }
    Ok(())
}

/// Does a short step whole. A signal that arrives meanwhile takes effect afterwards.
pub fn uninterrupted<T>(step: impl FnOnce() -> T) -> Result<T> {
    configure(|handling| handling.postponers += 1)?;
    let done = step();
    let is_due = configure(|handling| {
        handling.postponers -= 1;
        handling.postponers == 0 && !handling.unwinds
    })?;
    if is_due && let Some(signal) = received() {
        signal_hook::low_level::emulate_default_handler(signal).doing(|| "could not end on a signal")?;
    }
    Ok(done)
}

/// The signal that asked this process to end, if one has.
pub(super) fn received() -> Option<i32> {
    Some(RECEIVED.load(Ordering::SeqCst) as i32).filter(|signal| *signal != 0)
}

/// Makes what other threads are doing unwind, as a signal would.
pub fn interrupt() {
    RECEIVED.store(SIGTERM as usize, Ordering::SeqCst);
}

/// Clears the interruption, so that programs can run again for the cleanup.
pub fn resume() {
    RECEIVED.store(0, Ordering::SeqCst);
}

/// Fails if this process was asked to end, or the work on this thread was cancelled.
pub fn interrupted() -> Result<()> {
    if received().is_some() || cancellation::is_cancelled() {
        return Err(Error::new("interrupted").exit(Exit::Interrupted));
    }
    Ok(())
}
