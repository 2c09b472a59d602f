//! How long a command waits for work in the background.

use std::time::{Duration, Instant};

use crate::base::error::Result;

#[derive(clap::Args, Debug)]
pub struct WaitLimit {
    /// Give up waiting after this long, with exit 3; the work goes on
    #[arg(long, value_name = "N")]
    max_seconds: Option<u64>,
}

impl WaitLimit {
    /// Polls `condition`, and returns whether it became true within the limit.
    pub fn until(&self, mut condition: impl FnMut() -> Result<bool>) -> Result<bool> {
        let started = Instant::now();
        while !condition()? {
            if self.max_seconds.is_some_and(|limit| started.elapsed().as_secs() >= limit) {
                return Ok(false);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(true)
    }

    pub fn of(seconds: u64) -> Self {
        Self { max_seconds: Some(seconds) }
    }
}
