//! Changes a user's JSON file, and keeps every byte of the parts that stay.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::base::error::{ErrorContext, Result};
use crate::base::files;

/// Returns `text` with its value changed to `new`. Taking out what was added gives the first text back.
pub fn patched(text: &str, new: &Value) -> Result<String> {
    let value = text.trim_start_matches('\u{feff}').trim();
    if value.is_empty() {
        return files::json_like(new, text);
    }
    let start = offset(text, value);
    Ok([&text[..start], &Patcher { file: text }.value(value, new, "")?, &text[start + value.len()..]]
        .concat())
}

fn offset(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// One member of an object or item of an array, as it is written.
struct WrittenMember<'a> {
    key: Option<String>,
    /// The spacing after the comma or bracket before it, and then its key.
    lead: &'a str,
    value: &'a str,
    /// The spacing before the comma after it.
    trail: &'a str,
}

struct Patcher<'a> {
    file: &'a str,
}

impl Patcher<'_> {
    /// `indent` is that of the line on which the value starts.
    fn value(&self, old: &str, new: &Value, indent: &str) -> Result<String> {
        let failed = || "could not edit the JSON";
        let wanted: Vec<(Option<&String>, &Value)> = match (files::from_json(old).doing(failed)?, new) {
            (same, _) if same == *new => return Ok(old.to_owned()),
            (Value::Object(had), Value::Object(members)) if !had.is_empty() => {
                members.iter().map(|(key, value)| (Some(key), value)).collect()
            }
            (Value::Array(had), Value::Array(items)) if !had.is_empty() => {
                items.iter().map(|value| (None, value)).collect()
            }
            _ => return self.fresh(new, indent),
        };
        let (mut written, closing) = split(old).doing(failed)?;
        let spacing =
            written.last().map_or("", |last| &last.lead[..last.lead.len() - last.lead.trim_start().len()]);
        let inner = spacing.rsplit_once('\n').map_or(indent, |(_, inner)| inner);
        let mut members = Vec::new();
        for (key, value) in wanted {
            let is_same = |old: &WrittenMember| match key {
                Some(_) => old.key.as_ref() == key,
                None => files::from_json::<Value>(old.value).is_ok_and(|old| old == *value),
            };
            members.push(match written.iter().position(is_same).map(|at| written.remove(at)) {
                Some(old) => [old.lead, &self.value(old.value, value, inner)?, old.trail].concat(),
                None => {
                    let key = key.map(|key| format!("{}: ", Value::from(key.as_str()))).unwrap_or_default();
                    format!("{spacing}{key}{}", self.fresh(value, inner)?)
                }
            });
        }
        Ok([&old[..1], &members.join(","), closing].concat())
    }

    fn fresh(&self, value: &Value, indent: &str) -> Result<String> {
        Ok(files::json_like(value, self.file)?.trim_end().replace('\n', &format!("\n{indent}")))
    }
}

/// Splits an object or array that is not empty into its members, and its closing bracket with the spacing before it.
fn split(text: &str) -> serde_json::Result<(Vec<WrittenMember<'_>>, &str)> {
    let values = if text.starts_with('[') {
        serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(|value| (None, value)).collect()
    } else {
        serde_json::Deserializer::from_str(text).deserialize_map(MembersInOrder)?
    };
    let (mut members, mut start, mut end) = (Vec::new(), 1, 1);
    for (key, value) in values {
        let (value, at) = (value.get(), offset(text, value.get()));
        end = at + value.len();
        let trail = text[end..].split_once(',').map_or("", |(trail, _)| trail);
        members.push(WrittenMember { key, lead: &text[start..at], value, trail });
        start = end + trail.len() + 1;
    }
    Ok((members, &text[end..]))
}

struct MembersInOrder;

impl<'a> Visitor<'a> for MembersInOrder {
    type Value = Vec<(Option<String>, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .map(|entry| entry.map(|(key, value)| (Some(key), value)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn taking_an_addition_out_gives_every_byte_back() {
        for text in [
            "{\n  \"a\": {\"allow\": [\"x\"]},\n  \"list\": [1.0, 2]\n}\n",
            "\u{feff}{\"list\":[ 1e3 ,\"\\u00e9\" ] , \"a\":1}",
            "{\r\n\t\"list\": [\r\n\t\t{}\r\n\t]\r\n}\r\n\r\n",
        ] {
            let old: Value = files::from_json(text).unwrap();
            let mut new = old.clone();
            new["hooks"] = json!({"Stop": [{"a": "b"}]});
            new["list"].as_array_mut().unwrap().insert(1, json!({"ours": true}));
            let changed = patched(text, &new).unwrap();
            assert_eq!(files::from_json::<Value>(&changed).unwrap(), new);
            assert_eq!(patched(&changed, &old).unwrap(), text);
        }
    }

    #[test]
    fn an_addition_is_indented_like_its_neighbours() {
        let changed = patched("{\n    \"a\": [1]\n}\n", &json!({"a": [1], "b": {"c": 2}})).unwrap();
        assert_eq!(changed, "{\n    \"a\": [1],\n    \"b\": {\n        \"c\": 2\n    }\n}\n");
    }
}
