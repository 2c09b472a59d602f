//! The shape of an entry of `verification.coverageProfiles`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How to find tests in the files of one language.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProfileSpec {
    pub id: String,
    /// With or without the dot.
    pub extensions: Vec<String>,
    /// Matches the start of a test. A group named `title` gives the test's name.
    pub opener_pattern: String,
    pub assertion_pattern: String,
    /// Matches a marker, on the test or directly in its body, that keeps it from running.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip_pattern: Option<String>,
    pub strategy: Strategy,
    pub syntax: Syntax,
    /// Required by the `do-end-keyword` strategy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keyword: Option<Keywords>,
    /// Whether the opener sees the contents of strings.
    #[serde(default)]
    pub opener_matches_strings: bool,
}

/// How to find the end of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    CallExpression,
    BraceDelimited,
    IndentationDelimited,
    DoEndKeyword,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Syntax {
    pub comments: CommentSyntax,
    pub strings: Vec<StringSyntax>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommentSyntax {
    pub line: Vec<String>,
    pub block: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StringSyntax {
    pub open: String,
    /// The same as `open` if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub close: Option<String>,
    /// A backslash if left out; null for none.
    #[serde(default = "backslash")]
    pub escape: Option<char>,
}

fn backslash() -> Option<char> {
    Some('\\')
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Keywords {
    pub block_open_keywords: Vec<String>,
    pub end_keyword: String,
}
