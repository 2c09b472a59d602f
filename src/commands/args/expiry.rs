//! The value of `--expires`.

use crate::base::error::{Error, Result};
use crate::base::time::{Time, VerbatimTime};

/// An expiry is the time at which something expires, or `None` for `never`.
#[derive(Clone, Debug)]
pub struct Expiry(pub Option<VerbatimTime>);

impl std::str::FromStr for Expiry {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        let at = match lower.strip_suffix('d').and_then(|days| days.parse().ok()) {
            _ if lower == "never" => return Ok(Self(None)),
            Some(days) => Time::now_or_override()?.days_later(days),
            None => text.trim().parse(),
        };
        let at = at.map_err(|_| {
            Error::new("give a date such as 2027-01-31, a number of days such as 90d, or never")
        })?;
        Ok(Self(Some(at.into())))
    }
}
