//! Puts a request and a response into the words of a criterion.

use serde_json::Value;

use super::document::ApiDocument;
use super::{ApiOperation, entries};
use crate::base::report::{abridged, list, one_line, short_list};

/// Returns a scalar as one line. YAML reads a title such as `2024` as a number.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => one_line(text),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

/// Returns the author's own words in brackets, or nothing if there are none.
fn remark(value: &Value) -> String {
    match abridged(&text(value), 200).trim_end_matches('.') {
        "" => String::new(),
        words => format!(" ({words})"),
    }
}

pub fn request(operation: &ApiOperation) -> String {
    format!("a client sends {}{}", operation.label, remark(&operation.fields["summary"]))
}

pub fn response(document: &ApiDocument, status: &str, response: &Value) -> String {
    let status = if status == "default" { "any other status" } else { status };
    let mut words = format!("it can answer {status}{}", remark(&response["description"]));
    let media = Vec::from_iter(entries(&response["content"]));
    // Swagger 2 has one schema for all media types.
    let schemas = media.iter().map(|(_, each)| &each["schema"]).chain([&response["schema"]]);
    if let Some(body) = schemas.filter_map(|schema| body(document, schema)).next() {
        words += &format!(", with {body}");
    }
    if !media.is_empty() {
        words +=
            &format!(", as {}", Vec::from_iter(media.iter().map(|(kind, _)| one_line(kind))).join(" or "));
    }
    let headers =
        Vec::from_iter(response["headers"].as_object().into_iter().flatten().map(|(name, _)| one_line(name)));
    match &headers[..] {
        [] => words,
        [header] => format!("{words}, and the header {header}"),
        _ => format!("{words}, and the headers {}", list(&headers)),
    }
}

/// Describes a schema by its name or its type, and by the fields that it requires.
fn body(document: &ApiDocument, schema: &Value) -> Option<String> {
    let resolved = document.resolve(schema).unwrap_or(&Value::Null);
    let (start, item) =
        if resolved["items"].is_object() { ("a list of ", &resolved["items"]) } else { ("", schema) };
    let resolved = document.resolve(item).unwrap_or(&Value::Null);
    let name = item["$ref"]
        .as_str()
        .and_then(|reference| reference.rsplit('/').next())
        .or(resolved["type"].as_str());
    let parts = resolved["allOf"].as_array().into_iter().flatten().filter_map(|part| document.resolve(part));
    let required = parts.chain([resolved]).flat_map(|part| part["required"].as_array().into_iter().flatten());
    Some(match (name.map(one_line), &Vec::from_iter(required.map(text))[..]) {
        (name, []) => format!("{start}{}", name?),
        (name, fields) => {
            format!("{start}{} having {}", name.as_deref().unwrap_or("object"), short_list(fields))
        }
    })
}
