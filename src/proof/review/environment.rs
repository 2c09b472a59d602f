//! A provider's variables: from the user's environment, else from the project's `.env`.
//!
//! That file may have come with the repository, so it can neither name a program nor decide where a
//! key from the environment goes.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::redact::MARK;
use crate::model::policy::Provider;

pub const ANTHROPIC_KEY: &str = "ANTHROPIC_API_KEY";
pub const ANTHROPIC_URL: &str = "ANTHROPIC_BASE_URL";
pub const LOCAL_KEY: &str = "CADENCE_LOCAL_API_KEY";
pub const LOCAL_URL: &str = "CADENCE_LOCAL_BASE_URL";
pub const LOCAL_MODEL: &str = "CADENCE_LOCAL_MODEL";
pub const HOST_PROGRAM: &str = "CADENCE_HOST_CLI_BIN";
pub const HOST_TIMEOUT: &str = "CADENCE_HOST_CLI_TIMEOUT_MS";

/// The variables of one provider, kept apart by where they came from.
#[derive(Default)]
pub struct Environment {
    from_process: BTreeMap<&'static str, String>,
    from_dotenv: BTreeMap<&'static str, String>,
}

impl Environment {
    pub fn of(root: &Path, provider: Provider) -> Result<Self> {
        let names: &[&str] = match provider {
            Provider::Mock => return Ok(Self::default()),
            Provider::Anthropic => &[ANTHROPIC_KEY, ANTHROPIC_URL],
            Provider::Local => &[LOCAL_KEY, LOCAL_URL, LOCAL_MODEL],
            Provider::HostCli => &[HOST_PROGRAM, HOST_TIMEOUT],
        };
        let mut env = Self::default();
        env.from_process.extend(names.iter().filter_map(|&name| Some((name, std::env::var(name).ok()?))));
        let text = limits::DOCUMENT.read_lossy(&root.join(".env"))?.unwrap_or_default();
        // Only this provider's lines are parsed. The others belong to other programs, which may use another
        // dialect.
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let assigned =
                line.split_once('=').map(|(name, _)| name.trim().trim_start_matches("export ").trim());
            if let Some(&name) = names.iter().find(|name| Some(**name) == assigned) {
                // The parser's own message would quote the value.
                let invalid = || Error::new(format!(".env:{number}: the value of {name} cannot be read"));
                let value = value_in(line).ok_or_else(|| invalid().hint("put it in quotes, on one line"))?;
                env.from_dotenv.insert(name, value);
            }
        }
        for values in [&mut env.from_process, &mut env.from_dotenv] {
            for value in values.values_mut() {
                *value = value.trim().to_owned();
            }
            values.retain(|_, value| !value.is_empty());
        }
        Ok(env)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.from_process.get(name).or(self.from_dotenv.get(name)).map(String::as_str)
    }

    pub fn require(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| {
            Error::new(format!("{name} is not set"))
                .hint(format!("run `export {name}=...`, or put it in .env"))
        })
    }

    fn is_only_in_dotenv(&self, name: &str) -> bool {
        self.from_dotenv.contains_key(name) && !self.from_process.contains_key(name)
    }

    /// The address that a key will be sent to.
    pub fn address(&self, name: &str, key: &str) -> Result<Option<&str>> {
        if self.is_only_in_dotenv(name) && self.from_process.contains_key(key) {
            return Err(Error::new(format!(
                ".env sets {name}, and would so decide where your {key} is sent"
            ))
            .hint(format!("if you trust that address, export {name} yourself; or keep both in .env")));
        }
        Ok(self.get(name).map(|url| url.trim_end_matches('/')))
    }

    pub fn program(&self, name: &str) -> Result<Option<&str>> {
        if self.is_only_in_dotenv(name) {
            return Err(Error::new(format!(
                ".env sets {name}, and a repository's files may not choose a program"
            ))
            .hint(format!("export {name} yourself, or take it out of .env")));
        }
        Ok(self.get(name))
    }

    /// Takes the keys out of a text, such as an error in which a server repeats one.
    pub fn scrub(&self, text: &str) -> String {
        // Local servers accept any word as a key, and redacting every `none` would garble the text, so short
        // keys stay.
        let keys = [ANTHROPIC_KEY, LOCAL_KEY].into_iter().filter_map(|name| self.get(name));
        keys.filter(|key| key.len() >= 8).fold(text.to_owned(), |text, key| text.replace(key, MARK))
    }
}

/// Parses the value of one line. A `$` stays as it is, because substitution would let the file copy any of
/// the user's variables.
fn value_in(line: &str) -> Option<String> {
    const DOLLAR: &str = "\u{e000}";
    let line = line.replace('$', DOLLAR);
    let (_, value) = dotenvy::from_read_iter(line.as_bytes()).next()?.ok()?;
    Some(value.replace(DOLLAR, "$"))
}
