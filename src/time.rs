use std::fmt;
use std::str::FromStr;

use crate::error::{Doing, Error, Result};
use crate::ids::serde_as_text;

/// A moment, written as UTC ISO 8601 with milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(jiff::Timestamp);

impl Time {
    pub fn now() -> Self {
        Self(jiff::Timestamp::now())
    }

    pub fn seconds(self) -> i64 {
        self.0.as_second()
    }
}

impl FromStr for Time {
    type Err = Error;

    /// A date or a time without an offset is taken as UTC.
    fn from_str(text: &str) -> Result<Self> {
        let as_utc = |_| jiff::tz::Offset::UTC.to_timestamp(text.parse()?);
        let parsed = text.parse().or_else(as_utc).map(Self);
        parsed.doing(|| format!("`{text}` is not a time such as 2026-01-31T09:00:00Z"))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.3}", self.0)
    }
}

serde_as_text!(Time);
