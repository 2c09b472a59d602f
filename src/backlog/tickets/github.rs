//! The adapter for GitHub issues. `gh` holds the login, and knows the repository.

use std::path::Path;

use super::{DONE, Ticket, TicketKey, run};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::pattern::pattern;

fn gh(dir: &Path, verb: &str, TicketKey(key): &TicketKey, flags: &[&str]) -> Result<String> {
    let issue = match pattern!(r"^(?:([\w.-]+/[\w.-]+)#|#)?(\d+)$").captures(key) {
        Some(parts) => {
            let [repository, number] = [1, 2].map(|group| parts.get(group).map(|part| part.as_str()));
            number.into_iter().chain(repository.into_iter().flat_map(|name| ["--repo", name])).collect()
        }
        None if key.starts_with("https://") => vec![key.as_str()],
        None => {
            return Err(Error::bad_input(format!("`{key}` names no GitHub issue"))
                .hint("write 12, #12, OWNER/REPO#12 or the issue's address"));
        }
    };
    run(&[&["gh", "issue", verb], &issue[..], flags].concat(), dir)
}

pub fn show(dir: &Path, key: &TicketKey) -> Result<Ticket> {
    let output = gh(dir, "view", key, &["--json", "title,body,url"])?;
    serde_json::from_str(&output).doing(|| format!("what gh says of {key} is no issue"))
}

/// Closes an issue, which is the only change of status that is supported. `gh` accepts one that is already
/// closed.
pub fn set_status(dir: &Path, key: &TicketKey, status: &str) -> Result<()> {
    match status {
        DONE => gh(dir, "close", key, &["--reason", "completed"]).map(drop),
        _ => Err(Error::bad_input(format!("a GitHub issue can be set to `{DONE}`, and not to `{status}`"))),
    }
}

pub fn link(dir: &Path, key: &TicketKey, text: &str) -> Result<()> {
    gh(dir, "comment", key, &[&format!("--body={text}")]).map(drop)
}
