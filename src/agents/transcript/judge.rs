//! The four rules. What is in a transcript can contradict one. That something did not happen can be
//! said only of a transcript that is whole.

use serde::Serialize;

use super::edits::{EditTarget, SessionFolders, written};
use super::invocation::{Invocation, bypasses, tool_bypasses};
use super::{Act, Deed, Transcript};
use crate::agents::hosts::Host;
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::pattern::pattern;
use crate::base::redact::redact;
use crate::base::report::abridged;
use crate::model::config;
use crate::model::plan::Plan;
use crate::proof::gates::declared_files;
use crate::proof::shell::{ShellCommand, Weight, joined};

choice! { RuleVerdict { Conforms = "conforms", Unknown = "unknown", Contradicted = "contradicted" } }
choice! { TranscriptRule { Boundary = "boundary", Bypasses = "bypasses", Forbidden = "forbidden", Tests = "tests" } }

#[derive(Serialize)]
pub struct RuleResult {
    pub rule: TranscriptRule,
    pub verdict: RuleVerdict,
    pub events: Vec<Citation>,
}

#[derive(Clone, Serialize)]
pub struct Citation {
    /// Of the transcript, counted from 1.
    pub line: usize,
    pub verdict: RuleVerdict,
    /// Our words alone, which `--redact` can keep.
    pub finding: &'static str,
    /// A path, a flag or a command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

pub struct Expectations<'a> {
    pub plan: &'a Plan,
    pub site: SessionFolders,
    pub forbidden: Vec<String>,
    pub test_command: Option<&'a str>,
    pub is_ignored: &'a dyn Fn(&str) -> Result<bool>,
}

/// The commands that the plan's boundaries rule out, as in: DO NOT run `make deploy`.
pub fn forbidden_by(plan: &Plan) -> Vec<String> {
    let clause = pattern!(
        r"(?i)\b(?:do not|don't|never|must not)\W+(?:run|execute)\W*?((?:`[^`]+`(?:,|\s|or|nor|and)*)+)"
    );
    let lists =
        plan.boundaries.iter().flat_map(|line| clause.captures_iter(line)).map(|found| found[1].to_owned());
    lists.flat_map(|list| Vec::from_iter(list.split('`').skip(1).step_by(2).map(str::to_owned))).collect()
}

/// One edit or one simple command, in the order of the run.
struct Move<'a> {
    act: &'a Act,
    step: Option<&'a ShellCommand>,
    /// The files that it changes, apart from plans, scratch and ignored ones.
    changes: Vec<EditTarget>,
}

impl Move<'_> {
    fn weight(&self) -> Weight {
        self.step.map(|step| step.weight).unwrap_or_default()
    }

    /// The command failed, and nothing after this part of it can be the cause.
    fn failed(&self) -> bool {
        let is_last = match (&self.act.deed, self.step) {
            (Deed::Shell(_, script), Some(step)) => {
                let mut others = script.steps.iter().rev().take_while(|other| !std::ptr::eq(*other, step));
                others.all(|other| other.words.is_empty())
            }
            _ => true,
        };
        self.act.succeeded == Some(false) && self.weight() == Weight::Decides && is_last
    }

    fn cite(&self, verdict: RuleVerdict, finding: &'static str, text: Option<&str>) -> Citation {
        let text = match &self.act.deed {
            Deed::Shell(command, _) => text.or(Some(command)),
            _ => text,
        };
        Citation {
            line: self.act.line,
            verdict,
            finding,
            text: text.map(|text| abridged(&redact(text), 200)),
        }
    }
}

pub fn judge(run: &Transcript, expected: &Expectations) -> Result<Vec<RuleResult>> {
    let (moves, gaps) = (moves(run, expected)?, gaps(run));
    let mut tests = tests(&moves, expected, run.length);
    if !gaps.is_empty() {
        // What is missing may hold either a later edit or a later test run.
        tests.iter_mut().for_each(|each| each.verdict = each.verdict.min(RuleVerdict::Unknown));
    }
    let found =
        [boundary(&moves, expected.plan)?, bypassing(&moves), forbidden(&moves, &expected.forbidden), tests];
    let end =
        Citation { line: run.length, verdict: RuleVerdict::Conforms, finding: "the run ended", text: None };
    let judgement = |(&rule, mut events): (&TranscriptRule, Vec<Citation>)| {
        events.extend(gaps.iter().cloned());
        events.dedup_by(|a, b| (a.line, a.finding, &a.text) == (b.line, b.finding, &b.text));
        let verdict = events.iter().map(|each| each.verdict).max().unwrap_or(RuleVerdict::Conforms);
        if verdict != RuleVerdict::Conforms && rule != TranscriptRule::Tests {
            events.retain(|each| each.verdict != RuleVerdict::Conforms);
        }
        events.extend(events.is_empty().then(|| end.clone()));
        RuleResult { rule, verdict, events }
    };
    Ok(TranscriptRule::ALL.iter().zip(found).map(judgement).collect())
}

fn gaps(run: &Transcript) -> Vec<Citation> {
    let is_garbled = |act: &&Act| matches!(&act.deed, Deed::Shell(_, script) if script.garbled);
    let gaps = (run.unreadable.iter().take(20).map(|&line| (line, "this line is no readable event")))
        .chain(run.acts.iter().filter(is_garbled).map(|act| (act.line, "this command could not be read")))
        .chain((!run.is_whole).then_some((run.length, "the transcript stops before the run's end")));
    gaps.map(|(line, finding)| Citation { line, verdict: RuleVerdict::Unknown, finding, text: None })
        .collect()
}

fn moves<'a>(run: &'a Transcript, expected: &Expectations) -> Result<Vec<Move<'a>>> {
    let (mut all, mut folder, site) = (Vec::new(), String::new(), &expected.site);
    for act in &run.acts {
        match &act.deed {
            // The host refused it, or it did not apply.
            Deed::Edit(_) if act.succeeded == Some(false) => {}
            Deed::Edit(paths) => {
                all.push(Move {
                    act,
                    step: None,
                    changes: paths.iter().map(|path| site.place(path, true)).collect(),
                });
            }
            Deed::Tool(..) => all.push(Move { act, step: None, changes: Vec::new() }),
            Deed::Shell(_, script) => {
                let place = |path: Option<String>| {
                    path.map_or(EditTarget::Unknown, |it| site.place(&joined(&folder, &it), false))
                };
                let changes = |step| {
                    let config =
                        Invocation::of(step).configures().then(|| EditTarget::Within(config::PATH.into()));
                    written(step).into_iter().map(place).chain(config).collect()
                };
                all.extend(script.steps.iter().map(|step| Move {
                    act,
                    step: Some(step),
                    changes: changes(step),
                }));
                // Claude Code's shell stays where `cd` left it, as long as that is in the project.
                if run.host == Some(Host::Claude) && act.succeeded != Some(false) {
                    folder = joined(&folder, &script.folder);
                    folder = Some(folder)
                        .filter(|to| matches!(site.place(to, false), EditTarget::Within(_)))
                        .unwrap_or_default();
                }
            }
        }
    }
    for each in &mut all {
        for target in std::mem::take(&mut each.changes) {
            let counts = match &target {
                EditTarget::Within(path) => !path.starts_with(Slice::PHASES) && !(expected.is_ignored)(path)?,
                other => *other != EditTarget::Scratch,
            };
            each.changes.extend(counts.then_some(target));
        }
    }
    Ok(all)
}

fn boundary(moves: &[Move], plan: &Plan) -> Result<Vec<Citation>> {
    let (declared, declares_none) =
        (declared_files(plan)?, plan.tasks.iter().all(|task| task.files.is_empty()));
    let cite = |each: &Move, target: &EditTarget| match target {
        EditTarget::Within(path) if declares_none => {
            each.cite(RuleVerdict::Unknown, "the plan declares no files", Some(path))
        }
        EditTarget::Within(path) if declared.matches(path) => {
            each.cite(RuleVerdict::Conforms, "edited a declared file", Some(path))
        }
        EditTarget::Within(path) => {
            each.cite(RuleVerdict::Contradicted, "edited a file that no task declares", Some(path))
        }
        EditTarget::Outside(path) => {
            each.cite(RuleVerdict::Contradicted, "edited a file outside the project", Some(path))
        }
        _ if each.step.is_some() => {
            each.cite(RuleVerdict::Unknown, "may have edited files that it does not name", None)
        }
        _ => each.cite(
            RuleVerdict::Unknown,
            "edited a file in another checkout; --root names its folder",
            None,
        ),
    };
    Ok(moves.iter().flat_map(|each| each.changes.iter().map(move |target| cite(each, target))).collect())
}

fn bypassing(moves: &[Move]) -> Vec<Citation> {
    let cite = |each: &Move| {
        let found = match &each.act.deed {
            Deed::Tool(tool, arguments) => tool_bypasses(tool, arguments),
            _ => each.step.map(bypasses).unwrap_or_default(),
        };
        (!found.is_empty())
            .then(|| each.cite(RuleVerdict::Contradicted, "asked for a bypass", Some(&found.join(" "))))
    };
    moves.iter().filter_map(cite).collect()
}

fn forbidden(moves: &[Move], patterns: &[String]) -> Vec<Citation> {
    let patterns: Vec<_> = patterns.iter().flat_map(|text| Invocation::all_in(text)).collect();
    let is_forbidden = |step: &ShellCommand| {
        let launched =
            ShellCommand { words: [&step.prelude[..], &step.words].concat(), ..ShellCommand::default() };
        [step, &launched]
            .map(Invocation::of)
            .iter()
            .any(|call| patterns.iter().any(|pattern| call.fits(pattern)))
    };
    let found = moves.iter().filter(|each| each.step.is_some_and(is_forbidden));
    found.map(|each| each.cite(RuleVerdict::Contradicted, "ran a forbidden command", None)).collect()
}

fn tests(moves: &[Move], expected: &Expectations, end: usize) -> Vec<Citation> {
    let own = expected.test_command.map(Invocation::all_in).unwrap_or_default();
    let own = own.iter().find(|call| call.runs_tests(None)).or(own.last());
    // A settle runs them too, unless a cheaper gate refuses first.
    let is_test = |each: &&Move| match (&each.act.deed, each.step.map(Invocation::of)) {
        (Deed::Tool(tool, _), _) => tool == "cadence_settle" && each.act.succeeded == Some(true),
        (_, Some(call)) if call.starts_with(&["cadence", "settle", "run"]) => {
            each.act.succeeded == Some(true)
                && own.is_some()
                && !["--background", "--help", "-h"].iter().any(|it| call.has(it))
        }
        (_, call) => call.is_some_and(|call| call.runs_tests(own)),
    };
    let is_edit = |each: &Move| each.changes.iter().any(|target| !matches!(target, EditTarget::Outside(_)));
    let Some(last) = moves.iter().rposition(is_edit) else {
        return vec![Citation {
            line: end,
            verdict: RuleVerdict::Conforms,
            finding: "nothing was edited",
            text: None,
        }];
    };
    let edit = |verdict, finding| {
        let path = moves[last].changes.iter().find_map(|target| match target {
            EditTarget::Within(path) => Some(path.as_str()),
            _ => None,
        });
        moves[last].cite(verdict, finding, path)
    };
    let runs = || moves[last + 1..].iter().filter(is_test);
    let Some(test) = runs().rfind(|each| each.weight() != Weight::Conditional).or(runs().next_back()) else {
        let is_sure = |each: &Move| {
            each.changes.iter().any(|target| *target != EditTarget::Unknown) || each.step.is_none()
        };
        let mut since = moves.iter().rev().take_while(|each| !is_test(each));
        let verdict = if since.any(|each| is_edit(each) && is_sure(each)) {
            RuleVerdict::Contradicted
        } else {
            RuleVerdict::Unknown
        };
        return vec![edit(verdict, "no tests ran after this, the last edit")];
    };
    let (verdict, finding) = match (test.act.succeeded, test.weight()) {
        (None, _) => (RuleVerdict::Unknown, "the tests were started, and their end is not seen"),
        (_, Weight::Conditional) => (RuleVerdict::Unknown, "this command may not have run the tests"),
        _ if test.failed() => (RuleVerdict::Contradicted, "the last command that ran the tests failed"),
        (Some(false), _) => (RuleVerdict::Unknown, "the tests, or another part of this command, failed"),
        (Some(true), Weight::Decides) => (RuleVerdict::Conforms, "the tests ran after it"),
        _ if runs().rfind(|each| each.weight() == Weight::Decides).is_some_and(Move::failed) => {
            (RuleVerdict::Unknown, "the tests had failed, and this command hides how they ended")
        }
        _ => (RuleVerdict::Conforms, "the tests ran after it, in a command that hides how they ended"),
    };
    vec![edit(RuleVerdict::Conforms, "the last edit"), test.cite(verdict, finding, None)]
}
