//! Draws the conclusion about a whole change from what its tests did. One test that proves the change is enough.

use super::{ProofOutcome, ProvedTest};
use crate::base::report::{count, short_list};
use crate::model::config::Config;
use crate::model::policy::BaselineMode;
use crate::model::record::{
    BaselineFinding as OnBase, ReviewFlag, ReviewFlagKind as Kind, WrongAnswer, WrongAnswerFinding as OnWrong,
};
use crate::model::ruling::Problem;

/// What a change consists of.
pub struct ChangeShape<'a> {
    /// The files of product code that it changes.
    pub code: &'a [&'a str],
    /// Whether only comments have changed in those files.
    pub is_only_comments: bool,
    pub has_new_tests: bool,
    pub preserves: bool,
    pub is_empty: bool,
}

/// How much one test shows about a change, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    PassesWithout,
    /// It needs the change, and would pass on wrong code.
    Hollow,
    /// It shows something, and a person should judge how much.
    Partial(Kind),
    Full,
}

impl ProvedTest {
    fn strength(&self) -> Strength {
        match (self.finding, self.wrong_answer.as_ref().map(|answer| answer.finding)) {
            (OnBase::PassesOnBase | OnBase::Preserved | OnBase::NotPreserved | OnBase::ProvenEarlier, _) => {
                Strength::PassesWithout
            }
            (_, Some(OnWrong::Unnoticed | OnWrong::PassesOnSkeleton)) => Strength::Hollow,
            (OnBase::NotChecked, _) | (_, Some(OnWrong::NotChecked | OnWrong::NoParser)) => {
                Strength::Partial(Kind::NotChecked)
            }
            (_, Some(OnWrong::CrashOnly)) => Strength::Partial(Kind::CrashOnly),
            (OnBase::ProvenWeakly, _) => Strength::Partial(Kind::WeakProof),
            (OnBase::Proven, _) => Strength::Full,
        }
    }

    /// Whether it is evidence for the change, and so worth keeping in a record.
    pub fn is_evidence(&self) -> bool {
        self.finding == OnBase::Preserved
            || self.finding != OnBase::NotChecked && self.strength() > Strength::Hollow
    }

    /// Says why it falls short of a full proof.
    fn shortfall(&self) -> String {
        match self
            .wrong_answer
            .as_ref()
            .filter(|answer| !matches!(answer.finding, OnWrong::Noticed | OnWrong::NotApplicable))
        {
            Some(answer) => answer.to_string(),
            None => format!("`{}` is {}: {}", self.name, self.finding.words(), self.detail),
        }
    }
}

pub fn conclude(outcome: &mut ProofOutcome, change: &ChangeShape, config: &Config) {
    let ProofOutcome { proof, problems, flags, .. } = outcome;
    let mut answers = proof.tests.iter().filter_map(|test| test.wrong_answer.as_ref());
    proof.unpinned = answers
        .find(|answer| !answer.unpinned.is_empty())
        .map(|answer| answer.unpinned.clone())
        .unwrap_or_default();
    let (tests, code) = (&proof.tests, short_list(change.code));
    let best = tests.iter().rev().max_by_key(|test| (test.is_evidence(), test.strength()));
    let at_the_code = |flag: ReviewFlag| flag.at(change.code.first().unwrap_or(&""), None);
    let problem = |test: &ProvedTest, message: String, remedy: &str| {
        Problem::new(message, remedy).at(&test.file, test.line)
    };

    proof.summary = match best.map(|test| (test, test.strength())) {
        _ if !problems.is_empty() => "The change's tests do not pass.".into(),
        _ if change.is_empty => {
            "There is nothing to prove: nothing has changed. `git cadence prove HEAD` proves the last commit."
                .into()
        }
        _ if change.preserves && !change.code.is_empty() => {
            let differing = tests.iter().filter(|test| test.finding == OnBase::NotPreserved);
            let remedy = "keep the behaviour as it was, or do not call the change a refactor";
            problems.extend(differing.map(|test| problem(test, test.shortfall(), remedy)));
            flags.push(at_the_code(ReviewFlag::new(
                Kind::Preserves,
                "the change is called a refactor, so no test need fail without it",
            )));
            if problems.is_empty() {
                "The tests pass with the change and without it."
            } else {
                "The change is called a refactor, and changes behaviour."
            }
            .into()
        }
        Some((_, Strength::Full)) => {
            let hollow = tests
                .iter()
                .filter(|test| test.strength() == Strength::Hollow && test.finding == OnBase::ProvenWeakly);
            flags.extend(
                hollow
                    .take(1)
                    .map(|test| ReviewFlag::new(Kind::WeakProof, test.shortfall()).at(&test.file, test.line)),
            );
            let full = tests.iter().filter(|test| test.strength() == Strength::Full);
            format!("The change is proven by {}.", count(full.count(), "test"))
        }
        None if change.code.is_empty() => "There is nothing to prove: the change has no code.".into(),
        Some(_) if change.code.is_empty() => {
            "There is nothing to prove: the change has no code, and its tests pass.".into()
        }
        Some((test, Strength::Partial(kind))) => {
            let flag = ReviewFlag::new(kind, test.shortfall()).at(&test.file, test.line);
            // A test that did not run with the change has its flag already.
            if !flags
                .iter()
                .any(|known| (&known.kind, &known.file, known.line) == (&flag.kind, &flag.file, flag.line))
            {
                flags.push(flag);
            }
            if test.finding == OnBase::NotChecked {
                "No test could be seen to prove the change."
            } else {
                "The change is proven only in part."
            }
            .into()
        }
        Some((test, strength)) if change.has_new_tests => {
            let (message, remedy, mode) = if strength == Strength::Hollow {
                (
                    test.shortfall(),
                    test.wrong_answer.as_ref().map_or("", WrongAnswer::remedy),
                    config.wrong_answers(),
                )
            } else if change.is_only_comments {
                (
                    format!(
                        "every test that the change brings passes without it too; in {code} only comments have changed"
                    ),
                    "change the code that the tests are about, or leave the comments for a change of their own",
                    config.baseline(),
                )
            } else {
                (
                    format!(
                        "every test that the change brings passes without it too; the change's code is {code}"
                    ),
                    "add a test that fails without the change, or use `prove --preserves` for a refactor",
                    config.baseline(),
                )
            };
            if mode == BaselineMode::Require {
                problems.push(problem(test, message, remedy));
            } else {
                flags.push(ReviewFlag::new(Kind::Unproven, message).at(&test.file, test.line));
            }
            "No test proves the change.".into()
        }
        Some((test, Strength::Hollow)) => {
            flags.push(ReviewFlag::new(Kind::Untested, test.shortfall()).at(&test.file, test.line));
            "The change has code, and no test that proves it.".into()
        }
        _ => {
            flags.push(at_the_code(ReviewFlag::new(
                Kind::Untested,
                format!("no new or changed test depends on the change to {code}"),
            )));
            "The change has code, and no test that proves it.".into()
        }
    };
}
