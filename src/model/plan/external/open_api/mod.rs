//! OpenAPI 3 and Swagger 2, as JSON or YAML. Each response of an operation is a criterion.

mod document;
mod wording;

use serde_json::{Value, json};

use self::document::{ApiDocument, ApiSyntaxError};
use super::{ExternalSpec, SpecCriterion, SpecDelta, SpecFormat, SpecPart};
use crate::base::ids::AcId;
use crate::base::pattern::pattern;
use crate::base::report::one_line;
use crate::model::ecosystem;
use crate::model::plan::{Criterion, PlanSeverity, ProofKind};

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/// Whether a file's name allows it to be an API description.
pub fn may_describe_an_api(path: &str) -> bool {
    ecosystem::has_extension(&path.to_lowercase(), &["json", "yaml", "yml"])
}

/// One method of one path.
struct ApiOperation<'d> {
    /// The method in upper case, and the path.
    label: String,
    path: &'d str,
    fields: &'d Value,
    /// The parameters that all the operations of its path have.
    shared_parameters: &'d Value,
    offset: usize,
}

/// Returns `None` for any other file of JSON or YAML.
pub(super) fn read(path: &str, text: &str) -> Option<ExternalSpec> {
    if !pattern!(r#"\b(openapi|swagger)["']?\s*:\s*["']?\d"#).is_match(text) {
        return None;
    }
    let mut spec = ExternalSpec::empty(SpecFormat::OpenApi, String::new());
    let document = match ApiDocument::parse(path, text) {
        Ok(document) => document,
        Err(ApiSyntaxError { line, message }) => {
            spec.report(PlanSeverity::Error, path, line, one_line(&message));
            return Some(spec);
        }
    };
    document.root.get("openapi").or(document.root.get("swagger"))?;
    spec.title = wording::text(&document.root["info"]["title"]);
    for operation in operations(&document, &mut spec) {
        add_responses(&document, &operation, &mut spec);
    }
    Some(spec)
}

/// Lists the fields of an object, less the extensions that tools add under `x-`.
fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten().filter(|(key, _)| !key.starts_with("x-"))
}

fn operations<'d>(document: &'d ApiDocument, spec: &mut ExternalSpec) -> Vec<ApiOperation<'d>> {
    let (mut all, mut offset) = (Vec::new(), document.find_key("paths", 0));
    for (path, written) in entries(&document.root["paths"]) {
        offset = document.find_key(path, offset);
        let Some(item) = document.resolve(written) else {
            spec.findings.push(document.not_followed(written["$ref"].as_str().unwrap_or_default()));
            continue;
        };
        let usual = entries(item).filter(|(method, _)| METHODS.contains(&method.to_lowercase().as_str()));
        for (method, fields) in usual.chain(entries(&item["additionalOperations"])) {
            all.push(ApiOperation {
                label: format!("{} {}", method.to_uppercase(), one_line(path)),
                path,
                fields,
                shared_parameters: &item["parameters"],
                offset: document.find_key(method, offset),
            });
        }
    }
    all
}

fn add_responses(document: &ApiDocument, operation: &ApiOperation, spec: &mut ExternalSpec) {
    let ApiOperation { label, fields, offset, .. } = operation;
    let responses = Vec::from_iter(entries(&fields["responses"]));
    if responses.is_empty() {
        let message = format!("{label} describes no response, so it gives no criterion");
        spec.findings.push(document.finding(PlanSeverity::Warning, *offset, message));
        return;
    }
    let id = Some(wording::text(&fields["operationId"])).filter(|id| !id.is_empty());
    let titles = Vec::from_iter(id.iter().chain([label]));
    let tags = Vec::from_iter(fields["tags"].as_array().into_iter().flatten().map(wording::text));
    let request = Value::from_iter(
        entries(fields)
            .filter(|(key, _)| *key != "responses")
            .map(|(key, value)| (key.clone(), value.clone())),
    );
    for (status, written) in responses {
        let (status, mut findings) = (one_line(status), Vec::new());
        let offset = document.find_key(&status, *offset);
        if !pattern!(r"(?i)^([1-5](\d\d|XX)|default)$").is_match(&status) {
            let message = format!(
                "`{status}` of {label} is not a status: write a code such as 200, a range such as 4XX, or `default`"
            );
            findings.push(document.finding(PlanSeverity::Error, offset, message));
        }
        let response = document.resolve(written);
        if let (None, Some(reference)) = (response, written["$ref"].as_str()) {
            findings.push(document.not_followed(reference));
        }
        let text = document
            .digest(&json!([label, operation.shared_parameters, request, status, written]), &mut findings);
        let source = SpecPart { spec: document.path.to_owned(), part: format!("{label} {status}") };
        let with_status = titles.iter().flat_map(|title| [title.to_string(), format!("{title} {status}")]);
        spec.sections.push((source.clone(), text.clone()));
        spec.criteria.push(SpecCriterion {
            source,
            group: label.clone(),
            criterion: Criterion {
                name: format!("{} answers {status}", titles[0]),
                when: wording::request(operation),
                then: wording::response(document, &status, response.unwrap_or(&Value::Null)),
                line: document.line_at(offset),
                ..Criterion::unnamed(AcId(0), ProofKind::Changes)
            },
            delta: SpecDelta::Added,
            file: document.path.to_owned(),
            text,
            is_optional: false,
            exact_names: with_status.chain([operation.path.to_owned()]).chain(tags.iter().cloned()).collect(),
            findings,
        });
    }
}
