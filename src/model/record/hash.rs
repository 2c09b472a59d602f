//! The content hash of a summary: SHA-256 of its JSON, with keys in JavaScript's order.

use serde_json::Value;

use super::summary::{ContentHash, Summary};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::hash::sha256;

choice! {
    /// The result of comparing a summary with its content hash.
    HashVerdict { Match = "MATCH", NoHash = "NO_HASH", Mismatch = "MISMATCH" }
}

impl Summary {
    fn hash(&self) -> Result<String> {
        let mut json = super::without_nulls(&Self { content_hash: None, ..self.clone() })?;
        sort_keys(&mut json);
        Ok(sha256(&json.to_string()))
    }

    pub fn hashed(self) -> Result<Self> {
        Ok(Self {
            content_hash: Some(ContentHash { algorithm: "sha256".into(), value: self.hash()? }),
            ..self
        })
    }

    pub fn verify(&self) -> Result<HashVerdict> {
        Ok(match &self.content_hash {
            None => HashVerdict::NoHash,
            Some(stored) if stored.algorithm == "sha256" && stored.value == self.hash()? => {
                HashVerdict::Match
            }
            Some(_) => HashVerdict::Mismatch,
        })
    }
}

/// Updates the hash of a summary that a purge has changed. A summary whose hash did not match before is left
/// as it is, so that a purge cannot make a tampered one valid.
pub fn rehash(before: &[u8], after: Vec<u8>) -> Result<Vec<u8>> {
    let read = |bytes| Summary::parse(&String::from_utf8_lossy(bytes), "a summary");
    let Some(old) =
        read(before).ok().filter(|old| old.verify().is_ok_and(|verdict| verdict == HashVerdict::Match))
    else {
        return Ok(after);
    };
    Ok(String::from_utf8_lossy(&after).replace(&old.hash()?, &read(&after)?.hash()?).into_bytes())
}

/// Sorts keys as CADENCE 1.65 did. A JavaScript object lists the keys that are array indexes first, by value,
/// and 1.65 sorted the rest by UTF-16 code unit. That is not quite RFC 8785, so no library does it.
fn sort_keys(json: &mut Value) {
    match json {
        Value::Array(items) => {
            for item in items {
                sort_keys(item);
            }
        }
        Value::Object(map) => {
            let mut entries: Vec<_> = std::mem::take(map).into_iter().collect();
            entries.sort_by_cached_key(|(key, _)| {
                let index = key.parse::<u32>().ok().filter(|index| index.to_string() == *key);
                (index.unwrap_or(u32::MAX), key.encode_utf16().collect::<Vec<_>>())
            });
            map.extend(entries);
            for value in map.values_mut() {
                sort_keys(value);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_hash_follows_the_content_and_not_its_order_or_spacing() {
        fn shuffled(random: &mut fastrand::Rng, json: &Value) -> Value {
            let Value::Object(map) = json else { return json.clone() };
            let mut entries: Vec<_> =
                map.iter().map(|(key, value)| (key.clone(), shuffled(random, value))).collect();
            random.shuffle(&mut entries);
            entries.into_iter().collect()
        }
        let (mut random, hash) =
            (fastrand::Rng::with_seed(3), |text: String| Summary::parse(&text, "f").unwrap().hash().unwrap());
        let names: Vec<_> = crate::base::mutants::of(&["10", "a/b.ts", "9"]).collect();
        for files in names.chunks(5) {
            let findings =
                files.iter().map(|file| (file.clone(), json!([{"severity": "low", "message": file}])));
            let mut summary = super::super::without_nulls(&Summary::default()).unwrap();
            summary["codeReview"] = findings.collect();
            let expected = hash(summary.to_string());
            assert_eq!(hash(format!("{:#}", shuffled(&mut random, &summary))), expected);
            summary["codeReview"][&files[0]][0]["message"] = json!(format!("{} ", files[0]));
            assert_ne!(hash(summary.to_string()), expected);
        }
    }

    #[test]
    fn keys_are_in_javascript_order() {
        let mut value = json!({"09": 0, "\u{ff5e}": 0, ".a": 0, "10": [{"b": 0, "a": 0}], "\u{1f600}": 0, "9": 0, "4294967295": 0});
        sort_keys(&mut value);
        let expected = "{\"9\":0,\"10\":[{\"a\":0,\"b\":0}],\".a\":0,\"09\":0,\"4294967295\":0,\"\u{1f600}\":0,\"\u{ff5e}\":0}";
        assert_eq!(value.to_string(), expected);
    }

    /// The expected digest is that of `sha256sum` over the compact, sorted text.
    #[test]
    fn unknown_keys_are_outside_the_hash_and_known_ones_inside() {
        let mut value = json!({
            "schemaVersion": 2, "draftId": "01-01", "completedAt": "é\n", "acResults": [], "taskResults": [],
            "decisions": [], "deferred": [], "skillAudit": {"required": [], "invoked": [], "extra": 1},
            "contentHash": {"algorithm": "sha256", "value": "71b90337ac563a468f9b5a211aa137319c967e9bfd2152d49935f0964b97403d"},
        });
        let verdict =
            |value: &Value| serde_json::from_value::<Summary>(value.clone()).unwrap().verify().unwrap();
        assert_eq!(verdict(&value), HashVerdict::Match);
        value["draftId"] = json!("01-02");
        assert_eq!(verdict(&value), HashVerdict::Mismatch);
    }
}
