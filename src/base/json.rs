//! Writes JSON through one serializer type.
//!
//! The compiler generates a type's `Serialize` code once for each writer and formatter that it meets. With
//! a hundred reports, one writer and one formatter keep that from being a large part of the build.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};

use crate::base::pattern::pattern;

/// The one writer that JSON goes to.
pub type JsonWriter<'a> = BufWriter<&'a mut dyn Write>;

/// How JSON is laid out.
pub enum JsonLayout {
    OneLine,
    Indented(PrettyFormatter<'static>),
}

impl JsonLayout {
    pub fn indented() -> Self {
        Self::Indented(PrettyFormatter::new())
    }
}

/// Forwards the methods in which the two layouts differ.
macro_rules! forward {
    ($($method:ident($($argument:ident)?)),+) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $argument: bool)?) -> io::Result<()> {
            match self {
                Self::OneLine => CompactFormatter.$method(out $(, $argument)?),
                Self::Indented(formatter) => formatter.$method(out $(, $argument)?),
            }
        }
    )+};
}

impl Formatter for JsonLayout {
    forward! { begin_array(), end_array(), begin_array_value(first), end_array_value() }
    forward! { begin_object(), end_object(), begin_object_key(first), begin_object_value(), end_object_value() }
}

pub fn write(out: &mut JsonWriter, value: &impl Serialize, layout: JsonLayout) -> serde_json::Result<()> {
    value.serialize(&mut Serializer::with_formatter(out, layout))
}

pub fn to_string(value: &impl Serialize, layout: JsonLayout) -> serde_json::Result<String> {
    let mut bytes = Vec::new();
    write(&mut BufWriter::new(&mut bytes), value, layout)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Replaces each escape for half of a surrogate pair that stands alone. JavaScript writes one when a text was cut in
/// the middle of an emoji. It is valid JSON, but a Rust string cannot hold it.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    if !json.contains(r"\ud") && !json.contains(r"\uD") {
        return json.into();
    }
    let escapes = pattern!(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})");
    escapes
        .replace_all(json, |found: &regex::Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_half_of_a_pair_is_replaced() {
        let json = without_lone_surrogates(r#""\ud83d\ude00 \uD83D \ude00 \\ud83d \ud83d\ud83d\ude00""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), "😀 \u{fffd} \u{fffd} \\ud83d \u{fffd}😀");
    }

    #[test]
    fn both_layouts_are_those_of_serde_json() {
        let value = serde_json::json!({"a": [1, {"b": [], "c": {}}, [null]], "é": "\n"});
        assert_eq!(to_string(&value, JsonLayout::OneLine).unwrap(), value.to_string());
        assert_eq!(to_string(&value, JsonLayout::indented()).unwrap(), format!("{value:#}"));
    }
}
