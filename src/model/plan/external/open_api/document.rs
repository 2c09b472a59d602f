//! An API description as data, and the references within it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use serde_json::Value;

use crate::base::files;
use crate::base::hash::sha256;
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::model::plan::{PlanFinding, PlanSeverity};

/// A file of JSON or YAML that could be parsed.
pub struct ApiDocument<'t> {
    pub path: &'t str,
    text: &'t str,
    pub root: Value,
    /// What each `$ref` that has been followed points at. Most schemas are shared by many responses.
    targets: RefCell<HashMap<String, Rc<ApiFragment>>>,
}

/// A part of a document, reduced to what its digest needs.
struct ApiFragment {
    digest: String,
    references: Vec<String>,
}

/// The place at which a file stops being JSON or YAML, and the parser's reason.
pub struct ApiSyntaxError {
    pub line: usize,
    pub message: String,
}

impl<'t> ApiDocument<'t> {
    pub fn parse(path: &'t str, text: &'t str) -> Result<Self, ApiSyntaxError> {
        let text = text.trim_start_matches('\u{feff}');
        let root = if ecosystem::has_extension(&path.to_lowercase(), &["json"]) {
            files::from_json(text).map_err(|error| ApiSyntaxError {
                line: error.line(),
                message: format!("this is not valid JSON: {error}"),
            })?
        } else {
            from_yaml(text)?
        };
        Ok(Self { path, text, root, targets: RefCell::default() })
    }

    /// Returns the offset of the first key with this name at or after `from`, or else `from`. The parsers keep no
    /// positions, so a place is found by its keys, one after the other.
    pub fn find_key(&self, key: &str, from: usize) -> usize {
        let is_a_key = |at: &usize| {
            let (before, after) = (&self.text[..*at], &self.text[at + key.len()..]);
            before.ends_with(|c: char| c.is_whitespace() || "\"'{,".contains(c))
                && after.trim_start_matches(['"', '\'', ' ']).starts_with(':')
        };
        self.text[from..].match_indices(key).map(|(at, _)| from + at).find(is_a_key).unwrap_or(from)
    }

    pub fn line_at(&self, offset: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count() + 1
    }

    pub fn finding(&self, severity: PlanSeverity, offset: usize, message: String) -> PlanFinding {
        PlanFinding {
            file: Some(self.path.to_owned()),
            ..PlanFinding::new(severity, self.line_at(offset), message)
        }
    }

    /// Returns what a reference within this file points at. It is a JSON Pointer, encoded as the fragment of a URI.
    fn target(&self, reference: &str) -> Option<&Value> {
        let decoded = pattern!(r"(%[0-9A-Fa-f]{2})+").replace_all(
            reference.strip_prefix('#')?,
            |run: &regex::Captures| {
                let bytes = run[0].split('%').filter_map(|hex| u8::from_str_radix(hex, 16).ok());
                String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
            },
        );
        self.root.pointer(&decoded)
    }

    /// Follows `$ref` for as long as there is one. It returns `None` if that leads out of the file, nowhere, or in a circle.
    pub fn resolve<'v>(&'v self, mut value: &'v Value) -> Option<&'v Value> {
        let mut seen = BTreeSet::new();
        while let Some(reference) = value["$ref"].as_str() {
            if !seen.insert(reference) {
                return None;
            }
            value = self.target(reference)?;
        }
        Some(value)
    }

    /// Returns a digest of a value and of all that it refers to, which neither layout nor the order of keys changes. Each
    /// reference that cannot be followed is added to `findings`.
    pub fn digest(&self, value: &Value, findings: &mut Vec<PlanFinding>) -> String {
        let ApiFragment { digest, references: mut pending } = ApiFragment::of(value);
        let mut reached = BTreeMap::new();
        while let Some(reference) = pending.pop() {
            if reached.contains_key(&reference) {
                continue;
            }
            let fragment = self.fragment(&reference);
            match &fragment {
                Some(fragment) => pending.extend(fragment.references.iter().cloned()),
                None => findings.push(self.not_followed(&reference)),
            }
            reached.insert(reference, fragment);
        }
        let digests = reached.values().flatten().map(|fragment| fragment.digest.as_str());
        sha256(&(digest + &String::from_iter(digests)))
    }

    fn fragment(&self, reference: &str) -> Option<Rc<ApiFragment>> {
        let mut targets = self.targets.borrow_mut();
        if !targets.contains_key(reference) {
            targets.insert(reference.to_owned(), Rc::new(ApiFragment::of(self.target(reference)?)));
        }
        targets.get(reference).cloned()
    }

    /// Says why a reference was not followed, at the first place that has it.
    pub fn not_followed(&self, reference: &str) -> PlanFinding {
        let ends_there =
            |at: &usize| !self.text[at + reference.len()..].starts_with(|c: char| c.is_alphanumeric());
        let offset = self.text.match_indices(reference).map(|(at, _)| at).find(ends_there).unwrap_or(0);
        if reference.starts_with("#/") {
            return self.finding(
                PlanSeverity::Error,
                offset,
                format!("the $ref `{reference}` leads to nothing in this file"),
            );
        }
        let message = format!(
            "the $ref `{reference}` is not followed, since it does not start with `#/`; bundle the description into one file"
        );
        self.finding(PlanSeverity::Warning, offset, message)
    }
}

impl ApiFragment {
    fn of(value: &Value) -> Self {
        let (mut sorted, mut references) = (value.clone(), Vec::new());
        sorted.sort_all_objects();
        collect_references(value, &mut references);
        Self { digest: sha256(&sorted.to_string()), references }
    }
}

/// An example is the API's own data, so a `$ref` within one is no reference.
fn collect_references(value: &Value, found: &mut Vec<String>) {
    found.extend(value["$ref"].as_str().map(str::to_owned));
    let fields = value.as_object().into_iter().flatten().filter(|(key, _)| *key != "example");
    for inner in fields.map(|(_, inner)| inner).chain(value.as_array().into_iter().flatten()) {
        collect_references(inner, found);
    }
}

/// OpenAPI asks for YAML 1.2, in which `on` and `no` are strings.
fn from_yaml(text: &str) -> Result<Value, ApiSyntaxError> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| ApiSyntaxError {
        line: error.location().map_or(1, |place| place.line() as usize),
        message: format!("this is not valid YAML: {error}"),
    })
}
