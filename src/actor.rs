use std::env;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Who asked for a step: `human:`, `agent:` or `service:`, and a name. It is what the environment
/// says, and no more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actor(String);

impl Actor {
    /// Variables that a host sets for the commands it runs.
    const MARKERS: &[(&str, &str)] = &[
        ("CLAUDECODE", "agent:claude-code"),
        ("CODEX_SANDBOX", "agent:codex"),
        ("CODEX_THREAD_ID", "agent:codex"),
        ("GITHUB_ACTIONS", "service:github-actions"),
        ("GITLAB_CI", "service:gitlab-ci"),
        ("CI", "service:ci"),
    ];

    pub fn detect(git_user: &str) -> Result<Self> {
        let set = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        if let Some(given) = set("CADENCE_ACTOR") {
            return Self::parse(given.to_string_lossy().trim());
        }
        let marked = Self::MARKERS.iter().find(|(variable, _)| set(variable).is_some());
        Ok(Self(marked.map_or_else(|| format!("human:{git_user}"), |(_, actor)| (*actor).to_owned())))
    }

    fn parse(text: &str) -> Result<Self> {
        match text.split_once(':') {
            Some(("human" | "agent" | "service", name))
                if !name.is_empty() && !name.contains(char::is_control) =>
            {
                Ok(Self(text.to_owned()))
            }
            _ => Err(Error::new(format!("CADENCE_ACTOR is {text:?}"))
                .hint("set it to human:NAME, agent:NAME or service:NAME, on one line")),
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
