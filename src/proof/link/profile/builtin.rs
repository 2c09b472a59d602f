//! The profiles for Ruby, Java and C#.

use super::{RegexProfile, StructurePatterns};
use crate::base::error::Result;
use crate::model::config::coverage_profile::{
    CommentSyntax, Keywords, ProfileSpec, Strategy, StringSyntax, Syntax,
};
use crate::model::ecosystem::{self, Ecosystem};

/// The patterns of a built-in regex profile, not yet compiled.
pub struct BuiltinProfile {
    id: &'static str,
    pub ecosystem: &'static Ecosystem,
    opener: &'static str,
    suite: &'static str,
    helper: &'static str,
    assertion: &'static str,
    skip: &'static str,
    strategy: Strategy,
}

const CLASS: &str = r"\b(?:class|record)\s+(?<title>\w+)";
const METHOD: &str = r"^[ \t]*(?:(?:public|private|protected|internal|static|async|final)\s+)*(?:void|Task)\s+(?<title>\w+)\s*\(";

pub const COUNT: usize = 3;

pub static ALL: [BuiltinProfile; COUNT] = [
    BuiltinProfile {
        id: "ruby",
        ecosystem: &ecosystem::RUBY,
        opener: r#"^[ \t]*(?:[xf]?(?:it|specify|example|scenario|test|its)\b[ \t]*(?:[("'{]|do\b)|def[ \t]+(?<title>test_\w*[?!]?))"#,
        suite: r"^[ \t]*(?:(?:RSpec\.)?[xf]?(?:describe|context|feature)\b[ \t(]|class[ \t]+(?<title>[\w:]+))",
        helper: r"^[ \t]*def[ \t]+(?:self\.)?(?<title>\w+[?!]?)",
        assertion: r"\b(?:(?:assert|refute)(?:_\w+)?\b|expect[ \t]*[({](?=[\s\S]*?\.(?:to|not_to|to_not|must_\w+|wont_\w+)\b)|is_expected\b|should(?:_not)?\b|flunk\b)|\b_\(|\.(?:must|wont)_\w+|\.verify\b",
        skip: r"^[ \t]*(?:x(?:it|specify|example|scenario|describe|context|feature)\b|(?:skip|pending)\b(?![ \t]*[=.]))|,\s*(?::(?:skip|pending)\b|(?:skip|pending):[ \t]*(?:true|['\x22]))",
        strategy: Strategy::DoEndKeyword,
    },
    BuiltinProfile {
        id: "java",
        ecosystem: &ecosystem::JAVA,
        opener: r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b",
        suite: CLASS,
        helper: METHOD,
        assertion: r"\b(?:assert\w*|verify\w*|expectThrows|andExpect\w*|fail)\s*\(|\bassert\s|\bexpected(?:Exceptions)?\s*=\s*\{?\s*[\w.]+\.class",
        skip: r"@(?:[\w.]+\.)?(?:Disabled|Ignore)\b|\benabled\s*=\s*false\b|\bassumeTrue\(\s*false\b|\bthrow\s+new\s+SkipException\b",
        strategy: Strategy::BraceDelimited,
    },
    BuiltinProfile {
        id: "csharp",
        ecosystem: &ecosystem::DOTNET,
        opener: r"\[\s*(?:\w+\s*,\s*)*(?:\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|TestMethod|DataTestMethod)\b",
        suite: CLASS,
        helper: METHOD,
        assertion: r"\b\w*Assert\.(?!Pass|Ignore|Inconclusive|Skip)\w+|\.Should\w*\s*[(<]|\bShould\.\w+|\.(?:Verify\w*|Received|DidNotReceive)\s*\(|\bExpected(?:Exception|Result)\b",
        skip: r"\bSkip\s*=\s*(?!null)(?![^\]]*Skip(?:When|Unless))|[\[,]\s*(?:Ignore|Explicit)\b|\bAssert\.(?:Ignore|Inconclusive|Skip)\s*\(",
        strategy: Strategy::BraceDelimited,
    },
];

impl BuiltinProfile {
    pub fn compile(&self) -> Result<RegexProfile> {
        let is_ruby = self.strategy == Strategy::DoEndKeyword;
        let (line, block) = if is_ruby { ("#", ("=begin", "=end")) } else { ("//", ("/*", "*/")) };
        let quoted = |open: &str| StringSyntax { open: open.to_owned(), close: None, escape: Some('\\') };
        let verbatim = StringSyntax { open: "@\"".to_owned(), close: Some("\"".to_owned()), escape: None };
        let blocks = "do def class module begin case if unless while until for";
        let spec = ProfileSpec {
            id: self.id.to_owned(),
            extensions: self.ecosystem.extensions.iter().map(ToString::to_string).collect(),
            opener_pattern: self.opener.to_owned(),
            assertion_pattern: self.assertion.to_owned(),
            skip_pattern: Some(self.skip.to_owned()),
            strategy: self.strategy,
            syntax: Syntax {
                comments: CommentSyntax {
                    line: vec![line.to_owned()],
                    block: vec![(block.0.to_owned(), block.1.to_owned())],
                },
                strings: vec![quoted("\"\"\""), verbatim, quoted("\""), quoted("'")],
            },
            keyword: is_ruby.then(|| Keywords {
                block_open_keywords: blocks.split(' ').map(str::to_owned).collect(),
                end_keyword: "end".to_owned(),
            }),
            opener_matches_strings: false,
        };
        let structure = StructurePatterns {
            suite: spec.compile_pattern("suite", self.suite)?,
            helper: spec.compile_pattern("helper", self.helper)?,
        };
        Ok(RegexProfile { patterns: spec.compile()?, spec, structure: Some(structure) })
    }
}
