//! Reads stored data that a later version may have written.
//!
//! A value that only describes something is an [`Open`] value, so a new name makes nothing unreadable.
//! A value that decides a verdict is a closed enum: guessing at its meaning could turn a failure into
//! a pass, so [`explain`] asks for an upgrade instead.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;

/// One of the names that this version knows, or another that is kept and shown as it was written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Open<T> {
    /// It sorts before every known name.
    Unknown(String),
    Known(T),
}

impl<T> From<T> for Open<T> {
    fn from(value: T) -> Self {
        Self::Known(value)
    }
}

impl<T: PartialEq> PartialEq<T> for Open<T> {
    fn eq(&self, other: &T) -> bool {
        matches!(self, Self::Known(value) if value == other)
    }
}

impl<T: fmt::Display> fmt::Display for Open<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Known(value) => value.fmt(f),
            Self::Unknown(name) => f.pad(name),
        }
    }
}

impl<T: fmt::Display> Serialize for Open<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, T: FromStr> Deserialize<'de> for Open<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Ok(name.parse().map_or(Self::Unknown(name), Self::Known))
    }
}

/// The schema is that of any text, because a client that checks it must accept a later name too.
impl<T> JsonSchema for Open<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// Puts `failure` before the reason that stored JSON could not be read. JSON that is well formed and
/// does not fit the types is what a later version writes, so the error then says to upgrade. That advice
/// is in the message and not in a hint, because lists show only the message of an entry that they leave out.
pub fn explain<T>(parsed: serde_json::Result<T>, failure: impl FnOnce() -> String) -> Result<T, Error> {
    let may_be_newer = parsed.as_ref().is_err_and(serde_json::Error::is_data);
    let advice = if may_be_newer { " (if a newer git cadence wrote it, upgrade this one)" } else { "" };
    parsed.doing(|| failure() + advice)
}

/// Reads a JSON file if it exists, with the advice of [`explain`] if it does not fit the types.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| explain(files::from_json(&text), || format!("{} is damaged", path.display()));
    files::read(path)?.map(parse).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::policy::Tier;

    #[test]
    fn an_open_value_keeps_a_name_that_it_does_not_know() {
        let read: Vec<Open<Tier>> = serde_json::from_str(r#"["complex", "Epic 2"]"#).unwrap();
        assert_eq!(read, [Open::Known(Tier::Complex), Open::Unknown("Epic 2".into())]);
        assert_eq!(serde_json::to_string(&read).unwrap(), r#"["complex","Epic 2"]"#);
        assert!(read[0] == Tier::Complex && read[1] != Tier::Complex);
    }

    #[test]
    fn only_well_formed_json_may_be_from_a_later_version() {
        let error = |text| explain(serde_json::from_str::<Tier>(text), || "bad".into()).unwrap_err().chain();
        assert!(error(r#""epic""#).contains("upgrade"));
        assert!(!error(r#""epic"#).contains("upgrade"));
    }
}
