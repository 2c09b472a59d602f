//! A criterion that the baseline has proved, and what the source of its tests says about them.

use super::failure::FailureKind;
use super::probe::Probe;
use crate::base::ids::AcId;
use crate::base::pattern::pattern;
use crate::base::report::short_list;
use crate::model::record::{PinnedFunction, WrongAnswer, WrongAnswerFinding as Finding};
use crate::proof::code::{ChangedFunction, ChangedSource};
use crate::proof::link;

pub const NOTICES_THE_BASE: &str = "its tests notice the answer that the base gives";

/// A criterion whose tests pass with the work, and do not pass without it.
pub struct ProvenClaim<'a> {
    pub id: AcId,
    pub probe: &'a Probe<'a>,
    /// Whether its tests pass when they run without the rest.
    pub select: bool,
    /// Whether the result on the base is a full proof.
    pub is_strong: bool,
    pub on_base: Option<FailureKind>,
}

impl ProvenClaim<'_> {
    pub fn source_matches(&self, is_match: impl Fn(&str) -> bool) -> bool {
        self.probe.tests().iter().any(|linked| is_match(linked.source()))
    }

    pub fn names(&self, function: &ChangedFunction) -> bool {
        // A test's calls to its framework, such as Go's `t.Error`, name nothing of the product.
        self.source_matches(|source| {
            let own = pattern!(r"\bt\.\w+\(").replace_all(source, "(");
            link::identifiers(&own).any(|word| word == function.name)
        })
    }

    /// Functions are altered in groups, so of those in a noticed group, the ones that the tests name are the likeliest.
    pub fn pinned_among(&self, noticed: &[&ChangedFunction]) -> Vec<PinnedFunction> {
        let names_one = noticed.iter().any(|function| self.names(function));
        let pinned = noticed
            .iter()
            .filter(|function| !function.name.is_empty() && (!names_one || self.names(function)));
        pinned
            .map(|function| PinnedFunction { file: function.file.clone(), name: function.name.clone() })
            .collect()
    }

    pub fn expects_no_error(&self) -> bool {
        self.source_matches(|source| {
            pattern!(
                r"(?i)not\.(to\.?)?throw|doesNot(Throw|Reject)|NotPanics|recover\(\)|(pytest|self)\.fail"
            )
            .is_match(source)
        })
    }

    pub fn expects_a_rust_error(&self) -> bool {
        self.source_matches(|source| {
            pattern!(r"\bErr\(|\.(is_err|unwrap_err|expect_err|err)\(").is_match(source)
        })
    }

    /// Whether its tests ran on the base, and failed an assertion there.
    pub fn is_asserted(&self) -> bool {
        self.is_strong && self.on_base == Some(FailureKind::Assertion)
    }

    pub fn rules_out_one_value(&self) -> bool {
        self.source_matches(|source| inequalities(source) > 0 || source.contains("not.to"))
    }

    /// Whether every assertion of its tests says what the answer is not.
    pub fn only_rules_out_values(&self) -> bool {
        let assertion = pattern!(
            r"(?i)assert|expect|require\.|raises|should|\bt\.(Fatal|Error|Fail|is\b|deepEqual|true)"
        );
        let lines_that_assert = |source: &str| source.lines().filter(|line| assertion.is_match(line)).count();
        !self.source_matches(|source| inequalities(source) < lines_that_assert(source).max(1))
    }

    /// Returns the finding for tests that run `limited`, which are those of `all` whose types allow few wrong values or
    /// none. The base's answer stands in for the missing ones, unless the tests are about some other function, or may
    /// rule out that answer and no other.
    pub fn by_the_bases_answer(&self, all: &[&ChangedFunction], limited: &[&ChangedFunction]) -> WrongAnswer {
        let names_one_of =
            |functions: &[&ChangedFunction]| functions.iter().any(|function| self.names(function));
        let may_check_an_unaltered_part = limited.iter().any(|function| !function.is_wrong_throughout);
        if self.is_asserted()
            && may_check_an_unaltered_part
            && !self.rules_out_one_value()
            && (names_one_of(limited) || !names_one_of(all))
        {
            return WrongAnswer::new(Finding::Noticed, NOTICES_THE_BASE);
        }
        let functions = short_list(limited);
        let detail = if limited.iter().any(|function| function.wrong_answer.is_some()) {
            format!(
                "its tests pass on the few wrong values that can be built of the type that {functions} returns"
            )
        } else {
            format!("no wrong value of the type that {functions} returns can be built")
        };
        WrongAnswer::new(Finding::NotChecked, detail)
    }

    /// Whether its tests name a new function, and so could not have run on any base.
    pub fn names_new_code(&self, files: &[ChangedSource]) -> bool {
        files
            .iter()
            .flat_map(|file| &file.functions)
            .any(|function| function.is_new() && self.names(function))
    }
}

/// Counts the assertions in a test that say what a value is not.
fn inequalities(source: &str) -> usize {
    let asserted = pattern!(
        r"(?i)assert.*(!=|is not|!\s*matches!|\(\s*!\(.*==)|assert_ne|not_?(strict|deep)*equal|not\.to(be|equal|strictequal)\("
    );
    // A Go test fails in a branch. Nil, zero and the empty text are ruled out by guards, before the real check.
    let branches = pattern!(r"if [^{\n]*==\s*([^{\n]+?)\s*\{\s*t\.(Fatal|Error|Fail)").captures_iter(source);
    asserted.find_iter(source).count()
        + branches.filter(|found| !["nil", "0", "\"\""].contains(&&found[1])).count()
}
