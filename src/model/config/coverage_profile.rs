//! The entries of `verification.coverageProfiles`, and the rules that make one valid.

use fancy_regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorContext, Result};
use crate::model::ecosystem;

/// A coverage profile, which says how to find tests in the files of one language.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProfileSpec {
    pub id: String,
    /// The file extensions that the profile reads, with or without the dot.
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

/// The rule by which a profile finds the end of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    CallExpression,
    BraceDelimited,
    IndentationDelimited,
    DoEndKeyword,
}

/// A language's comments and strings, which a profile's patterns do not see.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Syntax {
    pub comments: CommentSyntax,
    pub strings: Vec<StringSyntax>,
}

/// The markers that start a line comment, and the pairs that enclose a block comment.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommentSyntax {
    pub line: Vec<String>,
    pub block: Vec<(String, String)>,
}

/// The delimiters and the escape character of one kind of string.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StringSyntax {
    pub open: String,
    /// The closing delimiter, which is the same as `open` if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub close: Option<String>,
    /// The escape character: a backslash if left out, and none if null.
    #[serde(default = "backslash")]
    pub escape: Option<char>,
}

fn backslash() -> Option<char> {
    Some('\\')
}

/// The words that open and close a block, such as `do` and `end`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Keywords {
    pub block_open_keywords: Vec<String>,
    pub end_keyword: String,
}

/// The regular expressions of one profile, compiled.
#[derive(Debug)]
pub struct ProfilePatterns {
    pub opener: Regex,
    pub assertion: Regex,
    pub skip: Option<Regex>,
}

/// Compiles each profile in order. It fails on the first that is invalid, or that claims an extension
/// which a built-in parser or an earlier profile reads.
pub fn compile_all(specs: &[ProfileSpec]) -> Result<Vec<ProfilePatterns>> {
    let mut compiled = Vec::new();
    for (index, spec) in specs.iter().enumerate() {
        for extension in &spec.extensions {
            let file = format!("file.{}", extension.trim_start_matches('.'));
            let earlier = specs[..index].iter().find(|other| other.claims(&file));
            if let Some(owner) = ecosystem::parser_for(&file).or(earlier.map(|other| other.id.as_str())) {
                return Err(
                    spec.invalid("extensions", &format!("`{extension}` is already claimed by `{owner}`"))
                );
            }
        }
        compiled.push(spec.compile()?);
    }
    Ok(compiled)
}

impl ProfileSpec {
    /// Whether `file` has one of this profile's extensions.
    pub fn claims(&self, file: &str) -> bool {
        self.extensions.iter().any(|extension| {
            file.strip_suffix(extension.trim_start_matches('.')).is_some_and(|stem| stem.ends_with('.'))
        })
    }

    /// Checks the profile's fields and compiles its patterns.
    pub fn compile(&self) -> Result<ProfilePatterns> {
        if self.strategy == Strategy::DoEndKeyword && self.keyword.is_none() {
            return Err(self.invalid("keyword", "the do-end-keyword strategy needs it"));
        }
        let Syntax { comments, strings } = &self.syntax;
        let mut delimiters = (comments.line.iter())
            .chain(comments.block.iter().flat_map(|(open, close)| [open, close]))
            .chain(strings.iter().flat_map(|string| std::iter::once(&string.open).chain(&string.close)));
        if delimiters.any(String::is_empty) {
            return Err(self.invalid("syntax", "a delimiter is empty"));
        }
        let skip = self.skip_pattern.as_deref();
        Ok(ProfilePatterns {
            opener: self.compile_pattern("openerPattern", &self.opener_pattern)?,
            assertion: self.compile_pattern("assertionPattern", &self.assertion_pattern)?,
            skip: skip.map(|pattern| self.compile_pattern("skipPattern", pattern)).transpose()?,
        })
    }

    /// Compiles a pattern in JavaScript's syntax. An error names this profile and `field`.
    pub fn compile_pattern(&self, field: &str, pattern: &str) -> Result<Regex> {
        // `[^]` is JavaScript's way to match any character.
        let pattern = format!("(?m){}", pattern.replace("[^]", r"[\s\S]"));
        Regex::new(&pattern).doing(|| format!("{}: not a regular expression", self.describe_field(field)))
    }

    fn invalid(&self, field: &str, problem: &str) -> Error {
        Error::new(format!("{}: {problem}", self.describe_field(field)))
    }

    fn describe_field(&self, field: &str) -> String {
        format!("coverage profile `{}`, field `{field}`", self.id)
    }
}
