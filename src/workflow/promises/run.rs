//! Runs the promises' tests on the last commit.

use super::{Promise, PromiseStatus, Promises, find_subjects};
use crate::base::error::{Error, Result};
use crate::base::pattern::pattern;
use crate::base::report::{list, short_list};
use crate::model::config::FIND_A_COMMAND;
use crate::model::plan_set::PlanSet;
use crate::model::project::Project;
use crate::model::record::{Base, BaseSource, WrongAnswerFinding};
use crate::model::retirement::Retirements;
use crate::proof::coverage::LinkedTest;
use crate::proof::gates;
use crate::proof::link::TestCase;
use crate::proof::run::{CommandRun, RunEnv};
use crate::proof::runners::TestOutcome;
use crate::proof::scratch::ScratchCheckouts;
use crate::proof::sources::Sources;
use crate::proof::work::{Snapshot, Work};
use crate::workflow::Context;

/// The promises that a user asks about.
pub enum PromiseFilter {
    All,
    /// Those that rest on a file, on anything in a folder, or on what a glob matches.
    Path(String),
    /// Those that have each of these words, which are in lower case.
    Words(Vec<String>),
}

impl PromiseFilter {
    pub fn words(text: &str) -> Self {
        Self::Words(text.to_lowercase().split_whitespace().map(str::to_owned).collect())
    }

    /// Finds what [`Self::matches`] needs to know about some promises.
    pub fn prepare(&self, project: &Project, promises: &mut [Promise]) -> Result<()> {
        if matches!(self, Self::Path(_)) { find_subjects(project, promises) } else { Ok(()) }
    }

    pub fn matches(&self, promise: &Promise) -> bool {
        match self {
            Self::All => true,
            Self::Path(path) => promise.rests_on(path) || promise.rests_on(&format!("{path}/**")),
            Self::Words(words) => {
                let source = promise.source.as_ref().map(ToString::to_string).unwrap_or_default();
                let tests = list(promise.tests.iter().map(|test| &test.name));
                let text =
                    format!("{} {} {} {source} {tests}", promise.title, promise.statement(), promise.area);
                let (text, name) = (text.to_lowercase(), promise.full_name().to_string().to_lowercase());
                // The numbers in a promise's name say nothing about it, so only a word that is spelt like a name finds them.
                words
                    .iter()
                    .all(|word| has_word(&text, word) || word.contains(['-', '/']) && has_word(&name, word))
            }
        }
    }
}

/// Whether a text has a word, perhaps within a longer one. A number must be whole, since 10 is not 100.
fn has_word(text: &str, word: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    text.match_indices(word).any(|(at, _)| {
        !(word.starts_with(is_digit) && pattern!(r"\d\.?$").is_match(&text[..at])
            || word.ends_with(is_digit) && text[at + word.len()..].starts_with(is_digit))
    })
}

/// Returns the promises with the status of each. Uncommitted changes are left out, by a run in a scratch checkout.
pub fn run_at_head(cx: &Context, project: &Project, filter: &PromiseFilter) -> Result<Promises> {
    let (head, settings) = (project.repo.read_ref("HEAD")?, &project.config.verification);
    let plans = PlanSet::at(project, head)?;
    let mut promises = Promises::landed_in(project, &plans, &Retirements::among(project, &plans, None)?)?;
    let snapshot = Snapshot::take(project)?;
    let base = Base::at(snapshot.objects(), head, BaseSource::Given)?;
    let work = Work::since(snapshot, base)?;
    let sources = Sources::of(&work.snapshot, &project.config, &promises.test_globs(project))?;
    let sources = sources.before(&project.config, work.snapshot.objects(), &work.changes)?;
    promises.locate(project, &sources, None)?;
    filter.prepare(project, &mut promises.in_force)?;
    promises.in_force.retain(|promise| filter.matches(promise));
    if promises.in_force.is_empty() {
        return Ok(promises);
    }

    let checks = Vec::from_iter(promises.in_force.iter().filter_map(|promise| promise.check.clone()));
    let mut checkouts = None;
    if !work.changes.is_empty() {
        let paths = short_list(&Vec::from_iter(work.paths()));
        cx.console.warn(&format!("the tests run on HEAD, without the uncommitted changes to {paths}"));
        checkouts =
            Some(ScratchCheckouts::new(&work, settings, &Vec::from_iter(checks.iter().map(String::as_str)))?);
    }
    let checkout = checkouts.as_mut().map(|checkouts| checkouts.open(work.base.tree, head)).transpose()?;
    let checkout = checkout
        .transpose()
        .map_err(|setup| Error::bad_input(format!("verification.setupCommand {}", setup.log.ending)))?;
    let run = |command: &str, only: Option<&[TestCase]>| {
        let _working = cx.console.working(&format!("Running {command}"));
        match &checkout {
            Some(checkout) => checkout.run(command, only),
            None => RunEnv::new(&project.root, settings).run(command, only),
        }
    };

    let mut suite = None;
    if promises.in_force.iter().any(|promise| promise.check.is_none() && !promise.tests.is_empty()) {
        let command = settings
            .command()
            .ok_or_else(|| Error::bad_input("no test command is set").hint(FIND_A_COMMAND))?;
        let linked = promises.in_force.iter().flat_map(|promise| &promise.linked);
        let only = Vec::from_iter(linked.map(|linked| linked.test.clone()));
        let can_select = !matches!(filter, PromiseFilter::All)
            && promises.in_force.iter().all(|each| each.tests.len() == each.linked.len());
        let done = run(command, can_select.then_some(&only))?;
        if done.could_not_start() {
            let problem = gates::suite_failure(&done);
            return Err(Error::bad_input(problem.message).hint(problem.remedy));
        }
        promises.locate(project, &sources, Some(&done.results))?;
        suite = Some(done);
    }
    for promise in &mut promises.in_force {
        let (status, problem) = match &promise.check {
            Some(check) => match run(check, None)? {
                done if done.succeeded() => (PromiseStatus::Kept, None),
                done => (PromiseStatus::Broken, Some(format!("its check `{check}` {}", done.log.ending))),
            },
            None => judge(promise, suite.as_ref()),
        };
        (promise.status, promise.problem) = (Some(status), problem);
    }
    Ok(promises)
}

fn judge(promise: &Promise, suite: Option<&CommandRun>) -> (PromiseStatus, Option<String>) {
    let broken = |why: String| (PromiseStatus::Broken, Some(why));
    let (Some(suite), [first, ..]) = (suite, &promise.linked[..]) else {
        return if promise.had_tests {
            broken("its tests are gone".into())
        } else {
            (PromiseStatus::NotChecked, Some("no test is linked to it".into()))
        };
    };
    for linked in &promise.linked {
        match &linked.outcome {
            TestOutcome::Failed(why) => {
                return broken(format!(
                    "{} fails{}",
                    linked.test,
                    why.as_ref().map(|why| format!(": {why}")).unwrap_or_default()
                ));
            }
            TestOutcome::Broken(why) => {
                return broken(format!("{} does not build or import: {why}", linked.test));
            }
            TestOutcome::Unknown if suite.failed() => {
                return broken(format!(
                    "the test command {}, and does not say which test failed",
                    suite.log.ending
                ));
            }
            _ => {}
        }
    }
    let only_shows_a_crash =
        promise.wrong_answer.as_ref().is_some_and(|answer| answer.finding == WrongAnswerFinding::CrashOnly);
    let has_passed = |linked: &LinkedTest| {
        (linked.counts() || only_shows_a_crash)
            && matches!(linked.outcome, TestOutcome::Passed | TestOutcome::Unknown)
    };
    if promise.linked.iter().any(has_passed) {
        return (PromiseStatus::Kept, None);
    }
    let why = match (first.test.flaw(), &first.outcome) {
        (Some(flaw), _) => flaw,
        (None, TestOutcome::NotRun(what)) => what.clone(),
        (None, _) => "was skipped".into(),
    };
    let status = if promise.had_tests { PromiseStatus::Broken } else { PromiseStatus::NotChecked };
    (status, Some(format!("{} {why}", first.test)))
}
