//! The diagnostic log: lines on standard error about what the tool is doing. It is off unless asked for.

use std::io::{IsTerminal, Write};
use std::str::FromStr;
use std::sync::{PoisonError, RwLock};

use serde_json::json;

use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::redact::redact;
use crate::base::report::{escape_controls, one_line};
use crate::base::time::Time;

choice! {
    /// How much detail the diagnostic log shows.
    LogLevel { Silent = "silent", Errors = "error", Warn = "warn", Info = "info", Debug = "debug", Trace = "trace" }
}

choice! {
    /// The format of the diagnostic log's lines.
    LogFormat { Pretty = "pretty", Json = "json" }
}

static SETTINGS: RwLock<(LogLevel, Option<LogFormat>)> = RwLock::new((LogLevel::Silent, None));

/// Sets the log's level and format; environment variables override the config. The caller should only warn
/// about an error, because logging is never a reason to stop.
pub fn configure(level: LogLevel, format: Option<LogFormat>) -> Result<()> {
    fn variable<T: FromStr<Err = Error>>(name: &str) -> Result<Option<T>> {
        let value = std::env::var(name).ok().filter(|value| !value.is_empty());
        value.map(|value| value.parse().map_err(|error: Error| error.within(name))).transpose()
    }
    let level = variable("CADENCE_LOG_LEVEL")?.unwrap_or(level);
    let format = variable("CADENCE_LOG_FORMAT")?.or(format);
    *SETTINGS.write().unwrap_or_else(PoisonError::into_inner) = (level, format);
    Ok(())
}

/// Logs a redacted line. `message` is called only if the level is enabled.
pub fn note(level: LogLevel, scope: &str, message: impl FnOnce() -> String) {
    let (wanted, format) = *SETTINGS.read().unwrap_or_else(PoisonError::into_inner);
    if level <= wanted {
        write_line(level, format, scope, &message());
    }
}

fn write_line(level: LogLevel, format: Option<LogFormat>, scope: &str, message: &str) {
    let (ts, message, mut out) = (Time::now(), redact(message), std::io::stderr());
    let line = match format.unwrap_or(if out.is_terminal() { LogFormat::Pretty } else { LogFormat::Json }) {
        LogFormat::Pretty => format!("{ts} {level:<5} {scope}: {}\n", escape_controls(&one_line(&message))),
        LogFormat::Json => {
            format!("{}\n", json!({"ts": ts, "level": level, "scope": scope, "message": message}))
        }
    };
    // There is nowhere else to say that standard error is closed.
    out.write_all(line.as_bytes()).ok();
}
