//! Sends anomalies where the config says.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use crate::base::console::Console;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::http::Endpoint;
use crate::base::report::one_line;
use crate::model::config::{Transport, Webhook};
use crate::model::project::Project;
use crate::workflow::anomaly::{self, Anomaly};

pub fn send(project: &Project, console: &dyn Console, events: &[Anomaly]) -> Result<()> {
    let settings = &project.config.notify;
    match settings.transport {
        _ if events.is_empty() => {}
        Transport::Nowhere => {}
        // At a terminal, the command's own output already says the same.
        Transport::Stderr if console.has_terminal() => {}
        Transport::Stderr => console.tell(|out| {
            for Anomaly { severity, kind, message, .. } in events {
                out.aside(|out| {
                    out.line(format!("cadence anomaly [{severity}] {kind}: {}", one_line(message)))
                });
            }
        }),
        Transport::File => anomaly::append(&log_file(project)?, events)?,
        Transport::Webhook => {
            if let Some(webhook) = &settings.webhook {
                post(webhook, events).map_err(|error| error.within("notify.webhook was not told"))?;
            }
        }
    }
    Ok(())
}

/// The file for the `file` transport. The config comes with the repository, so the file must be a log:
/// otherwise a repository could append to one of the user's scripts.
fn log_file(project: &Project) -> Result<PathBuf> {
    let path = project.root.join(project.config.notify.file.as_deref().unwrap_or(".cadence/anomalies.log"));
    let target = files::optional(path.canonicalize(), &path)?.or((!path.is_symlink()).then(|| path.clone()));
    let is_a_log = |target: &PathBuf| {
        target
            .extension()
            .is_some_and(|ending| ["log", "jsonl", "ndjson"].iter().any(|known| ending == *known))
    };
    target.filter(is_a_log).ok_or_else(|| {
        Error::new(format!(
            "notify.file was not written: {} is no .log, .jsonl or .ndjson file",
            path.display()
        ))
    })
}

fn post(webhook: &Webhook, events: &[Anomaly]) -> Result<()> {
    let headers = webhook.headers.iter().flatten().map(|(name, value)| (name.as_str(), value.as_str()));
    let endpoint = Endpoint::new("its url", &webhook.url, headers)?;
    let timeout = Duration::from_millis(webhook.timeout_ms.map_or(5000, |limit| limit.get()));
    match endpoint.post(&json!({"events": events}), timeout)?.map_err(Error::new)?.status {
        200..300 => Ok(()),
        status => Err(Error::new(format!("{} answered with HTTP {status}", endpoint.host()))),
    }
}
