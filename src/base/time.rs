//! Timestamps, as they are stored and shown.

use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::ids::serde_as_text;

/// A moment, written as UTC ISO 8601 with milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(jiff::Timestamp);

impl Time {
    const DAY: i64 = 86_400;

    pub fn now() -> Self {
        Self(jiff::Timestamp::now())
    }

    /// Returns the current time for ledgers and handoffs, which `CADENCE_NOW` can override.
    pub fn now_or_override() -> Result<Self> {
        match std::env::var("CADENCE_NOW").ok().filter(|text| !text.is_empty()) {
            Some(text) => text.parse().map_err(|error: Error| error.within("CADENCE_NOW")),
            None => Ok(Self::now()),
        }
    }

    pub fn at_second(second: i64) -> Result<Self> {
        jiff::Timestamp::from_second(second).map(Self).doing(|| format!("second {second} is out of range"))
    }

    /// Whole UTC days since 1970.
    pub fn day(self) -> i64 {
        self.seconds().div_euclid(Self::DAY)
    }

    pub fn days_later(self, days: u32) -> Result<Self> {
        Self::at_second(self.seconds() + i64::from(days) * Self::DAY)
    }

    /// Returns the time one millisecond later, which is the smallest step that shows when it is written.
    pub fn just_after(self) -> Self {
        self.0.checked_add(jiff::SignedDuration::from_millis(1)).map_or(self, Self)
    }

    /// The UTC date, as in 2026-01-31.
    pub fn date(self) -> String {
        self.0.strftime("%F").to_string()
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

/// A time that is written back just as it was read, offset and all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VerbatimTime {
    pub at: Time,
    text: String,
}

impl From<Time> for VerbatimTime {
    fn from(at: Time) -> Self {
        Self { at, text: at.to_string() }
    }
}

impl FromStr for VerbatimTime {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self { at: text.parse()?, text: text.to_owned() })
    }
}

impl fmt::Display for VerbatimTime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

serde_as_text!(VerbatimTime);
