//! Fault injection: the points between two writes at which a test can have the process killed.

/// With `CADENCE_FAULT=N`, the process dies at its Nth point. A release build has no such code.
pub fn point() {
    #[cfg(all(debug_assertions, unix))]
    {
        use std::sync::atomic::{AtomicUsize, Ordering};

        use rustix::process::{Signal, getpid, kill_process};

        static PASSED: AtomicUsize = AtomicUsize::new(0);
        let number = PASSED.fetch_add(1, Ordering::SeqCst) + 1;
        if std::env::var("CADENCE_FAULT").is_ok_and(|wanted| wanted == number.to_string()) {
            kill_process(getpid(), Signal::KILL).ok();
            std::process::abort();
        }
    }
}
