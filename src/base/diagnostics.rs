//! The diagnostic log: lines on standard error about what the tool is doing. It is off unless asked for.

use std::io::{IsTerminal, Write};
use std::str::FromStr;
use std::sync::{PoisonError, RwLock};

use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::redact::redact;
use crate::base::report::{inert, one_line};
use crate::base::time::Time;
use crate::model::config::{LogFormat, LogLevel, Logging};

static SETTINGS: RwLock<Logging> = RwLock::new(Logging { level: LogLevel::Silent, format: None });

/// The environment wins over the config. A bad variable is an error for the caller to mention: the
/// log is never a reason to stop.
pub fn configure(config: &Logging) -> Result<()> {
    fn variable<T: FromStr<Err = Error>>(name: &str) -> Result<Option<T>> {
        let value = std::env::var(name).ok().filter(|value| !value.is_empty());
        value.map(|value| value.parse().map_err(|error: Error| error.within(name))).transpose()
    }
    let level = variable("CADENCE_LOG_LEVEL")?.unwrap_or(config.level);
    let format = variable("CADENCE_LOG_FORMAT")?.or(config.format);
    *SETTINGS.write().unwrap_or_else(PoisonError::into_inner) = Logging { level, format };
    Ok(())
}

pub fn note(level: LogLevel, scope: &str, message: impl FnOnce() -> String) {
    let Logging { level: wanted, format } = *SETTINGS.read().unwrap_or_else(PoisonError::into_inner);
    if level > wanted {
        return;
    }
    let (ts, message, mut out) = (Time::now(), redact(&message()), std::io::stderr());
    let line = match format.unwrap_or(if out.is_terminal() { LogFormat::Pretty } else { LogFormat::Json }) {
        LogFormat::Pretty => format!("{ts} {level:<5} {scope}: {}\n", inert(&one_line(&message))),
        LogFormat::Json => {
            format!("{}\n", json!({"ts": ts, "level": level, "scope": scope, "message": message}))
        }
    };
    // There is nowhere else to say that standard error is closed.
    out.write_all(line.as_bytes()).ok();
}
