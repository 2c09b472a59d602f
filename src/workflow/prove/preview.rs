//! Says what a settle of the open slice would find, and records nothing.

use super::{ProofOutcome, ProveOptions, ProvedTest};
use crate::base::error::{Error, Result};
use crate::model::policy::{AnyGate, Gate};
use crate::model::project::Project;
use crate::model::record::{Base, BaselineFinding, gate_flags};
use crate::model::ruling::Ruling;
use crate::model::state::ActiveSlice;
use crate::proof::coverage::assertion_in;
use crate::proof::gates::{GateSet, Moment, Need};
use crate::workflow::Context;
use crate::workflow::assess::{ActiveWork, Assessment, Effort, Request, assess};

/// The gates that run tests. They are run whatever the tasks' states, since those are not what is being asked about.
const ON_THE_TESTS: [Gate; 4] =
    [Gate::BuildTestMustPass, Gate::TestCoverage, Gate::Baseline, Gate::WrongAnswer];

pub fn of_the_settle(
    cx: &Context,
    project: &Project,
    active: &ActiveSlice,
    options: &ProveOptions,
) -> Result<(Base, ProofOutcome)> {
    let slice = &active.open.slice;
    if options.preserves || options.asks_a_model {
        return Err(Error::bad_input(format!("{slice} is open, so its plan says what is claimed")).hint(
            "write `- proof: preserves` under a criterion, or ask a model with `git cadence settle --deep`",
        ));
    }
    let mut config = project.config.clone();
    config.verification.test_command = options.test_command.clone().or(config.verification.test_command);
    let work = ActiveWork::load(project, active, options.base.as_deref())?;
    let (change, gates) = (work.change().judged_by(&config), ON_THE_TESTS.map(AnyGate::from));
    let step = cx.console.step(&format!("[1/1] Trying the criteria of {slice}"));
    let request =
        Request { also_gather: &[Need::Flags], ..Request::new(GateSet::Only(&gates), Effort::UntilRefused) };
    let Assessment { facts, mut rulings, notices } = assess(cx, &change, work.subject(), &request)?;
    let others =
        assess(cx, &change, work.subject(), &Request::new(GateSet::At(Moment::Settle), Effort::ReadOnly))?
            .rulings;
    let is_final = |ruling: &Ruling| !ruling.refuses() || ruling.is_final_refusal();
    rulings
        .extend(others.into_iter().filter(|ruling| !ruling.gate.is_among(&ON_THE_TESTS) && is_final(ruling)));
    drop(step);

    let mut outcome = ProofOutcome { notices, ..ProofOutcome::default() };
    outcome.problems = rulings.iter().flat_map(Ruling::obstacles).cloned().collect();
    if facts.proof.is_gathered() || outcome.problems.is_empty() {
        outcome.flags = [facts.flags()?, gate_flags(&rulings)].concat();
    }
    for (criterion, links) in facts.claimed()? {
        let (baseline, wrong_answer) = (facts.baseline(criterion.id), facts.wrong_answer(criterion.id));
        outcome.proof.unpinned.extend(wrong_answer.into_iter().flat_map(|answer| answer.unpinned.clone()));
        outcome.proof.tests.extend(links.tests.iter().map(|linked| ProvedTest {
            name: linked.name(),
            file: linked.test.file.clone(),
            line: linked.line(),
            finding: baseline.map_or(BaselineFinding::NotChecked, |baseline| baseline.finding),
            detail: format!(
                "{}: {}",
                criterion.id,
                baseline.map_or("it was not tried without the work", |baseline| &baseline.detail)
            ),
            wrong_answer: wrong_answer.cloned(),
            assertion: assertion_in(linked.source()),
            can_be_linked: linked.scan.is_some(),
        }));
    }
    outcome.proof.unpinned.sort();
    outcome.proof.unpinned.dedup();
    outcome.proof.test_command = config.verification.command().map(str::to_owned);
    let would =
        if outcome.problems.is_empty() { "would pass the gates on its tests" } else { "would be refused" };
    outcome.proof.summary = format!("A settle of {slice} {would}. Nothing was recorded.");
    Ok((work.work.base.clone(), outcome))
}
