//! What a project calls its own gates, flows, steps and periodic checks.

use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, Result};
use crate::base::ids::serde_as_text;

const MAX_LENGTH: usize = 40;

/// A user-chosen name that is safe in a path, a flag and a diagram. It is stored inline so that it is `Copy`,
/// like the other ids.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name([u8; MAX_LENGTH]);

impl Name {
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let (text, mut bytes) = (typed.trim().to_ascii_lowercase(), [0; MAX_LENGTH]);
        let is_plain = text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_plain || text.len() > MAX_LENGTH {
            return Err(Error::bad_input(format!(
                "`{typed}` is not a name: start with a letter or digit, and use up to {MAX_LENGTH} letters, digits, `-` and `_`"
            )));
        }
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Ok(Self(bytes))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

serde_as_text!(Name);

/// Returns the first name that occurs twice.
pub fn repeated(names: impl IntoIterator<Item = Name>) -> Option<Name> {
    let mut seen = std::collections::BTreeSet::new();
    names.into_iter().find(|name| !seen.insert(*name))
}
