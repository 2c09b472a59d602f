//! Posts to a model's service, and tries again where that can help.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::RetryPolicy;
use crate::base::diagnostics::LogLevel;
use crate::base::error::{Error, Result};
use crate::base::http::{Endpoint, Response};
use crate::base::report::{abridged, count};
use crate::base::{diagnostics, files, process};

/// The longest `retry-after` that is honoured. A person is waiting, so a longer one ends the attempt.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub fn is_transient(response: &Response) -> bool {
    matches!(response.status, 408 | 409 | 429 | 500..)
}

/// Posts `body`, and returns the first response that is not `transient`, or else the last one.
pub fn post(
    endpoint: &Endpoint,
    body: &Value,
    retry_policy: RetryPolicy,
    transient: fn(&Response) -> bool,
) -> Result<Response> {
    let mut tries = 0;
    loop {
        let sent = endpoint.post(body, retry_policy.timeout)?;
        let backoff = Duration::from_millis(500 << tries.min(4));
        tries += 1;
        let (wait, why) = match sent {
            Ok(response) => match response.retry_after.unwrap_or(backoff) {
                wait if wait > LONGEST_WAIT || tries > retry_policy.retries || !transient(&response) => {
                    return Ok(response);
                }
                wait => (wait, format!("HTTP {}", response.status)),
            },
            Err(why) if tries > retry_policy.retries => {
                return Err(Error::new(format!("{why} ({})", count(tries as usize, "attempt"))).hint(
                    "check that the service is up; verifier.timeoutMs and verifier.maxRetries set the limits",
                ));
            }
            Err(why) => (backoff, why),
        };
        diagnostics::note(LogLevel::Warn, "review", || format!("{why}; again in {} ms", wait.as_millis()));
        process::interruptibly(move || std::thread::sleep(wait))?;
    }
}

/// Parses the body of a successful response, and turns any other into an error with a hint. `key` is the
/// variable that an error about credentials points to.
pub fn parse_response<T: DeserializeOwned>(response: &Response, key: &str) -> Result<T> {
    let Response { status, body, retry_after } = response;
    if (200..300).contains(status) {
        return files::from_json(body).map_err(|error| {
            Error::new(format!("the response is malformed: {}", abridged(&error.to_string(), 200)))
        });
    }
    let json: Value = files::from_json(body).unwrap_or_default();
    let explanation = [&json["error"]["type"], &json["error"]["message"], &json["error"], &json["message"]];
    let explanation: Vec<_> = explanation.into_iter().filter_map(Value::as_str).collect();
    let explanation = if explanation.is_empty() { body.clone() } else { explanation.join(": ") };
    let hint = match (status, retry_after) {
        (_, Some(wait)) => format!("it asks for a wait of {} s before the next try", wait.as_secs()),
        (300..=399, _) => "no redirect is followed; give the final address".into(),
        (401 | 403, _) => format!("check {key}"),
        (404, _) => "check the model's name and the address".into(),
        (413, _) => "lower verifier.diffCapBytes, or split the slice".into(),
        (402 | 429, _) => "check the account's limits and balance".into(),
        _ => "fix what the service names, or try again later".into(),
    };
    Err(Error::new(format!("HTTP {status}: {}", abridged(&explanation, 400))).hint(hint))
}

pub fn cut_off(why: &str) -> Error {
    Error::new(format!("the reply was truncated ({why})"))
        .hint("split the slice, or choose a model with more room")
}

pub fn declined(why: &str) -> Error {
    Error::new(format!("the model refused to answer ({})", abridged(why, 200))).hint("choose another model")
}
