//! The report of `prove`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{ChangeProof, ProofOutcome, ProvedTest};
use crate::base::error::Exit;
use crate::base::report::{Report, Text, Tone, abridged, count, short_list};
use crate::model::record::{Base, BaselineFinding, WrongAnswerFinding, cell, code};
use crate::workflow::pull_request::{CheckFormat, CheckReport, markup};

/// The most tests that are listed for a person. The JSON has them all.
const MOST_LISTED: usize = 12;

/// The verdict on a change, with what its tests did and what the pull-request check found in its slices.
#[derive(Serialize, JsonSchema)]
pub struct ProveReport {
    #[serde(flatten)]
    pub check: CheckReport,
    base: Base,
    #[serde(flatten)]
    pub proof: ChangeProof,
    /// Whether the tests were not run again, because nothing has changed since they last were.
    cached: bool,
}

impl ProveReport {
    pub(super) fn new(mut check: CheckReport, base: Base, outcome: ProofOutcome, cached: bool) -> Self {
        let ProofOutcome { mut proof, problems, mut flags, notices, .. } = outcome;
        let known = || check.flags.iter().chain(check.results.iter().flat_map(|result| &result.flags));
        flags.retain(|flag| !known().any(|known| known.repeats(flag)));
        if problems.is_empty() && check.has_problems() {
            proof.summary = "The check of the settled slices that it touches does not pass.".into();
        }
        check.problems.extend(problems);
        check.flags.extend(flags);
        check.notices.extend(notices);
        Self { check: check.finish(), base, proof, cached }
    }

    /// Returns the tests that matter most first: those that prove the change, and those that do not pass.
    fn listed(&self) -> (Vec<&ProvedTest>, Option<String>) {
        let mut tests: Vec<_> = self.proof.tests.iter().collect();
        tests.sort_by_key(|test| {
            matches!(test.finding, BaselineFinding::PassesOnBase | BaselineFinding::Preserved)
        });
        let rest = tests.split_off(tests.len().min(MOST_LISTED));
        (
            tests,
            (!rest.is_empty())
                .then(|| format!("and {}, which `--json` lists", count(rest.len(), "more test"))),
        )
    }

    fn circumstances(&self) -> String {
        let command = self.proof.test_command.as_ref().map(|command| {
            format!(
                " The test command is `{command}`{}.",
                if self.proof.detected { ", as detected" } else { "" }
            )
        });
        let cached = if self.cached { " Nothing has changed since the tests ran." } else { "" };
        format!("The base is {}.{}{cached}", self.base, command.unwrap_or_default())
    }

    fn unpinned(&self) -> Option<String> {
        (!self.proof.unpinned.is_empty()).then(|| {
            format!("No test of the change checks the result of {}.", short_list(&self.proof.unpinned))
        })
    }

    /// Says which of the criteria that the change adds to a spec have no test.
    fn about_its_spec(&self) -> Vec<String> {
        let all = &self.proof.spec_criteria;
        let untested = Vec::from_iter(all.iter().filter(|each| each.tests.is_empty()));
        let heading = match untested.len() {
            _ if all.is_empty() => return Vec::new(),
            0 => "and a test cites each.".to_owned(),
            number => format!("and no test cites {number} of them, by id or by title:"),
        };
        let number = count(all.len(), "criterion");
        let what = match all.iter().filter(|each| each.is_reworded).count() {
            0 => format!("adds {number} to"),
            reworded if reworded == all.len() => format!("rewords {number} of"),
            _ => format!("adds or rewords {number} in"),
        };
        let mut lines = vec![format!("The change {what} a spec, {heading}")];
        lines.extend(untested.iter().take(MOST_LISTED).map(|each| {
            format!(
                "- {} ({}:{})",
                abridged(&format!("{}: {}", each.name, each.words), 120),
                each.file,
                each.line
            )
        }));
        lines.extend((untested.len() > MOST_LISTED).then(|| "- and more, which `--json` lists".to_owned()));
        lines
    }

    /// Returns the report for a pull request.
    pub fn markdown(&self) -> String {
        let (tests, rest) = self.listed();
        let mut blocks = Vec::new();
        for test in tests {
            blocks.push(format!(
                "**{}** ({}): {}",
                cell(&test.name),
                cell(&test.place()),
                cell(&format!("{}; {}", test.label(), test.detail))
            ));
            blocks.extend((!test.assertion.is_empty()).then(|| code("", &test.assertion)));
        }
        blocks.extend(
            rest.into_iter()
                .chain(self.unpinned())
                .chain(self.about_its_spec())
                .chain([self.circumstances()])
                .map(|line| cell(&line)),
        );
        markup::markdown(&self.check, Some(&self.proof.summary), blocks)
    }
}

impl ProvedTest {
    fn label(&self) -> &str {
        match self.wrong_answer.as_ref().map(|answer| answer.finding) {
            _ if self.detail.starts_with("with the change, it fails") => "fails",
            Some(WrongAnswerFinding::Unnoticed | WrongAnswerFinding::PassesOnSkeleton) => "too weak",
            _ => self.finding.words(),
        }
    }

    fn place(&self) -> String {
        self.line.map_or("the test command".to_owned(), |line| format!("{}:{line}", self.file))
    }
}

impl Report for ProveReport {
    fn text(&self, out: &mut Text) {
        let check = &self.check;
        if check.format == CheckFormat::Markdown {
            return out.line(self.markdown());
        }
        out.toned(
            check.verdict.tone(),
            format!("{}: {}", check.verdict.with_count(check.flags.len()), self.proof.summary),
        );
        let (tests, rest) = self.listed();
        for test in tests {
            out.line(format!("  {:<13} {} ({})", test.label(), abridged(&test.name, 80), test.place()));
            out.toned(
                Tone::Faint,
                format!(
                    "  {:<13} {}",
                    "",
                    abridged(&test.detail.replace("without the work", "without the change"), 240)
                ),
            );
            if test.finding == BaselineFinding::ProvenWeakly
                && test
                    .wrong_answer
                    .as_ref()
                    .is_some_and(|it| it.finding == WrongAnswerFinding::NotApplicable)
            {
                let why = "that shows only that it needs something new, and it was not seen to notice a wrong answer";
                out.toned(Tone::Faint, format!("  {:<13} {why}", ""));
            }
        }
        for line in rest.into_iter().chain(self.unpinned()).chain(self.about_its_spec()) {
            out.line(format!("  {line}"));
        }
        if check.format == CheckFormat::Github {
            markup::github(check, out)
        } else {
            check.findings(out)
        }
        out.toned(Tone::Faint, self.circumstances());
    }

    fn exit(&self) -> Exit {
        self.check.exit()
    }
}
