//! Writes JSON through one serializer type.
//!
//! The compiler generates a type's `Serialize` code once for each writer and formatter that it meets. With
//! a hundred reports, one writer and one formatter keep that from being a large part of the build.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_layouts_are_those_of_serde_json() {
        let value = serde_json::json!({"a": [1, {"b": [], "c": {}}, [null]], "é": "\n"});
        assert_eq!(to_string(&value, JsonLayout::OneLine).unwrap(), value.to_string());
        assert_eq!(to_string(&value, JsonLayout::indented()).unwrap(), format!("{value:#}"));
    }
}
