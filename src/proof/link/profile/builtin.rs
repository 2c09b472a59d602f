//! The profiles for Kotlin, and for C and C++.

use super::{RegexProfile, StructurePatterns};
use crate::base::error::Result;
use crate::model::config::coverage_profile::{CommentSyntax, ProfileSpec, Strategy, StringSyntax, Syntax};

/// The patterns of a built-in regex profile, not yet compiled.
pub struct BuiltinProfile {
    id: &'static str,
    pub extensions: &'static [&'static str],
    opener: &'static str,
    /// The patterns for a suite and for a helper.
    structure: Option<[&'static str; 2]>,
    assertion: &'static str,
    skip: &'static str,
}

pub const COUNT: usize = 2;

pub static ALL: [BuiltinProfile; COUNT] = [
    BuiltinProfile {
        id: "kotlin",
        extensions: &["kt"],
        opener: r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b[\s\S]*?\bfun\s+`?(?<title>[^`(\n]+)",
        structure: Some([
            r"(?<!::)\b(?:class|object)\s+(?<title>\w+)",
            r"^[ \t]*(?:(?:private|internal|suspend)\s+)*fun\s+(?<title>\w+)\s*\(",
        ]),
        assertion: r"\b(?:assert\w*|verify\w*|coVerify|expect\w*|fail)\s*[({<]|\bshould\w+|\bexpected\s*=\s*[\w.]+::class",
        skip: r"@(?:[\w.]+\.)?(?:Disabled|Ignore)\b",
    },
    // Beside the frameworks' macros, any function without parameters may be a test, and a whole program may be one.
    BuiltinProfile {
        id: "c",
        extensions: &["c", "cc", "cpp", "cxx"],
        opener: r"^[ \t]*(?:(?:TEST(?:_[FP])?|TYPED_TEST|Test)\s*\(\s*\w+\s*,\s*|(?:BOOST_\w+_TEST_CASE|START_TEST|TEST|TEST_CASE|SCENARIO)\s*\(\s*|(?:static\s+)?(?:void|int|bool)\s+(?:[A-Z_]+\s+)?(?=\w+\s*\(\s*(?:void|int argc[^)]*|void\s*\*\*\s*\w+)?\s*\)\s*\{))(?<title>\w+)?",
        structure: None,
        assertion: r"(?i)[{};)]\s*\w*(?:assert|expect|require|check|verify|test|fail|abort|exit|equal)\w*\s*\(|\breturn\s+[^0;\s]",
        skip: r"\b(?:GTEST_SKIP|TEST_IGNORE\w*)\s*\(|\bDISABLED_",
    },
];

impl BuiltinProfile {
    pub fn compile(&self) -> Result<RegexProfile> {
        let quoted = |open: &str| StringSyntax { open: open.to_owned(), close: None, escape: Some('\\') };
        let spec = ProfileSpec {
            id: self.id.to_owned(),
            extensions: self.extensions.iter().map(ToString::to_string).collect(),
            opener_pattern: self.opener.to_owned(),
            assertion_pattern: self.assertion.to_owned(),
            skip_pattern: Some(self.skip.to_owned()),
            strategy: Strategy::BraceDelimited,
            syntax: Syntax {
                comments: CommentSyntax {
                    line: vec!["//".to_owned()],
                    block: vec![("/*".to_owned(), "*/".to_owned())],
                },
                strings: vec![quoted("\"\"\""), quoted("\""), quoted("'")],
            },
            keyword: None,
            opener_matches_strings: false,
        };
        let structure = match self.structure {
            Some([suite, helper]) => Some(StructurePatterns {
                suite: spec.compile_pattern("suite", suite)?,
                helper: spec.compile_pattern("helper", helper)?,
            }),
            None => None,
        };
        Ok(RegexProfile { patterns: spec.compile()?, spec, structure })
    }
}
