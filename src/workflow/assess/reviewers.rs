//! Asks the reviewers about the work.

use super::{Change, Request, Subject};
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::base::ids::AcId;
use crate::model::plan::Plan;
use crate::model::policy::{Gate, Provider};
use crate::model::record::TestResult;
use crate::model::review::{FindingAnchor, ReviewConclusion, ReviewKind, Reviews};
use crate::proof::gates::{self, Facts, Policy};
use crate::proof::review::{ReviewClient, ReviewSubject};
use crate::proof::run::CommandRun;
use crate::workflow::{Context, reviews};

/// Returns what is known about the slice's reviews before anybody is asked.
pub(super) fn before_asking(
    change: &Change,
    subject: Subject,
    request: &Request,
    policy: &Policy,
) -> Reviews {
    let earlier = subject.steps().map(|active| active.open.rounds()).unwrap_or_default();
    if let Subject::Settled(..) = subject {
        // Unless a model is asked again, the evidence rests on the settle's last round of deep-verify.
        let last = earlier.0.into_iter().rfind(|(_, round)| round.kind == ReviewKind::Deep);
        let rounds = last.into_iter().map(|(_, round)| (ReviewKind::Deep, round)).collect();
        return Reviews { rounds, ..Reviews::default() };
    }
    let configured = change.config.verifier.provider;
    let provider = request.choices.verifier.unwrap_or(configured);
    Reviews {
        earlier,
        awaits_a_model: policy.has(Gate::DeepVerify) && provider != Provider::Mock,
        passed_over: (provider == Provider::Mock && provider != configured).then_some(configured),
        ..Reviews::default()
    }
}

pub(super) fn ask(
    cx: &Context,
    change: &Change,
    (text, plan): (&str, &Plan),
    request: &Request,
    kind: ReviewKind,
    facts: &mut Facts,
) -> Result<()> {
    let shown_first = match request.task {
        Some(task) => Globs::new(&task.files)?,
        None => gates::declared_files(plan)?,
    };
    let diff = reviews::diff(change.work()?, &shown_first)?;
    let mut client = ReviewClient::new(&change.project.root, change.config, kind);
    let mut subject =
        ReviewSubject { diff: Some(&diff), task: request.task, ..ReviewSubject::new(text, plan) };
    if kind == ReviewKind::Deep {
        client.provider = request.choices.verifier.unwrap_or(client.provider);
        subject.evidence = evidence(facts)?;
        subject.flags = request.choices.asks_again_with.clone().map_or_else(|| facts.flags(), Ok)?;
    }
    cx.consult(change.project, &client, &subject, &mut facts.reviews)?;

    let tests_passed = facts.suite().is_some_and(CommandRun::succeeded);
    if ReviewKind::AT_SETTLE.contains(&kind)
        && let Some(round) = facts.reviews.rounds.get_mut(&kind)
        && let ReviewConclusion::Answered(answer) = &mut round.conclusion
    {
        for finding in &mut answer.findings {
            finding.anchor =
                finding.file.as_ref().map(|file| FindingAnchor::of(plan, file, tests_passed)).transpose()?;
        }
    }
    Ok(())
}

/// Describes each criterion's tests and check for the reviewer.
fn evidence(facts: &Facts) -> Result<Vec<(AcId, Vec<String>)>> {
    let each = facts.claimed()?.into_iter().map(|(criterion, links)| {
        let tests = links.tests.iter().map(|linked| {
            let source = linked.source();
            let source = &source[..source.floor_char_boundary(4000)];
            format!("{}, result: {}\n{source}", linked.test, TestResult::from(&linked.outcome))
        });
        let strays = links.strays.iter().map(|stray| format!("{}:{} {}", stray.file, stray.line, stray.why));
        let check = facts
            .check(criterion.id)
            .map(|run| format!("its check `{}` {}", run.log.command, run.log.ending));
        (criterion.id, check.into_iter().chain(tests).chain(strays).take(20).collect())
    });
    Ok(each.collect())
}
