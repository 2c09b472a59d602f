//! The test command and each criterion's `check` must pass, and no test may be seen to fail.

use super::{Facts, Judged, NotGathered};
use crate::base::process::ProcessEnd;
use crate::base::report::short_list;
use crate::model::config::FIND_A_COMMAND;
use crate::model::ruling::{GateVerdict, Problem, Ruling};
use crate::proof::run::CommandRun;

pub fn judge(facts: &Facts, _: &[Ruling]) -> Judged {
    let untrusted = facts.links.get()?.untrusted_checks.iter().map(|&id| {
        Problem::of(
            id,
            "its check was not approved in this clone, so it was not run",
            "read it, then run `git cadence draft approve`",
        )
    });
    let mut problems: Vec<_> = untrusted.collect();
    if !problems.is_empty() && !facts.runs.is_gathered() {
        return Ok(GateVerdict::Refuse(problems));
    }
    let runs = facts.runs.get()?;
    problems.extend(of_criteria(facts)?);
    match runs.suite {
        Some(run) if run.failed() => problems.push(failure(run)),
        None if problems.is_empty() => {
            return Ok(GateVerdict::Unchecked(format!("no test command is set; {FIND_A_COMMAND}")));
        }
        _ => {}
    }
    Ok(GateVerdict::unless(problems))
}

/// Returns a problem for each linked test and each check that failed.
pub fn of_criteria(facts: &Facts) -> Result<Vec<Problem>, NotGathered> {
    let mut problems = Vec::new();
    for (criterion, links) in facts.claimed()? {
        for (linked, why) in links.failed() {
            let why = why.map(|why| format!(": {why}")).unwrap_or_default();
            let problem =
                Problem::of(criterion.id, format!("{} failed{why}", linked.test), "make the test pass");
            problems.push(problem.at(&linked.test.file, linked.line()));
        }
        if let Some(run) = facts.check(criterion.id).filter(|run| !run.succeeded()) {
            let message = format!("its check `{}` {}", run.log.command, what_went_wrong(run));
            problems.push(Problem::of(criterion.id, message, remedy(run)).showing(run.tail()));
        }
    }
    Ok(problems)
}

/// Describes a run of the test command that failed.
pub fn failure(run: &CommandRun) -> Problem {
    let mut message = format!("the test command `{}` {}", run.log.command, what_went_wrong(run));
    let existing = &run.existing_failures;
    if !existing.is_empty() {
        message += &format!(
            "; these fail without the work too, so they are not its fault: {}",
            short_list(existing)
        );
    }
    let problem = Problem::new(message, remedy(run)).showing(run.tail());
    if existing.is_empty() || existing.len() < run.failed_tests().len() {
        return problem;
    }
    problem.or_else(", or let such failures through as a flag with `git cadence config set verification.existingFailures flag`")
}

fn what_went_wrong(run: &CommandRun) -> String {
    match &run.failures()[..] {
        // The parts of the command before the missing program may have run their tests.
        [] if matches!(run.log.ending, ProcessEnd::Exited(126 | 127)) => {
            format!("cannot run here: it {}", run.log.ending)
        }
        _ if run.could_not_start() => format!("cannot run here: it {}", run.log.ending),
        _ if !run.exited_zero() => run.log.ending.to_string(),
        [] => "exited 0, but ran no tests".into(),
        failures => format!("exited 0, but that hides the failure of {}", short_list(failures)),
    }
}

fn remedy(run: &CommandRun) -> &'static str {
    match run.log.ending {
        ProcessEnd::TimedOutAfterMs(_) => "end what hangs, or raise verification.testTimeoutMs",
        ProcessEnd::Exited(126 | 127) => "install the program that it needs, or correct the command",
        ProcessEnd::Exited(0) => {
            "make the tests run and pass, and take out any `|| true` or pipe that hides their exit code"
        }
        _ if run.could_not_start() => {
            "its runner is not installed here: install the project's dependencies, or activate its environment"
        }
        _ if run.log.command.contains("grep") => {
            "make it pass; a search of the whole tree must leave out .cadence/, where the plan has the same words"
        }
        _ => "make it pass",
    }
}
