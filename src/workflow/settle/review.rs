//! Puts the finished work before the reviewers of a settle.

use crate::base::error::Result;
use crate::base::ids::AcId;
use crate::commands::settle::Examination;
use crate::model::record::TestResult;
use crate::model::review::{FindingAnchor, ReviewConclusion, ReviewKind};
use crate::proof::gates::Facts;
use crate::proof::review::ReviewSubject;
use crate::proof::run::CommandRun;
use crate::workflow::reviews;

pub fn hold(examination: &Examination, facts: &mut Facts) -> Result<()> {
    let Examination { cx, site, args, .. } = *examination;
    let is_asked = |kind: &ReviewKind| facts.policy.has(kind.gate()) && examination.wants(kind.gate());
    let kinds: Vec<_> = ReviewKind::AT_SETTLE.into_iter().filter(is_asked).collect();
    if kinds.is_empty() {
        return Ok(());
    }
    let diff = reviews::diff(&site.work, &site.declared)?;
    for kind in kinds {
        if !examination.goes_on(facts) {
            break;
        }
        let mut client = reviews::client(site.project, kind);
        let mut subject =
            ReviewSubject { diff: Some(&diff), ..ReviewSubject::new(&site.active.text, &site.plan) };
        if kind == ReviewKind::Deep {
            (client.provider, subject.evidence) = (args.verifier.unwrap_or(client.provider), evidence(facts));
        }
        cx.consult(site.project, &client, &subject, &mut facts.reviews)?;
    }
    let tests_passed = facts.suite().is_some_and(CommandRun::succeeded);
    for round in facts.reviews.rounds.values_mut() {
        let ReviewConclusion::Answered(answer) = &mut round.conclusion else { continue };
        for finding in &mut answer.findings {
            finding.anchor = finding
                .file
                .as_ref()
                .map(|file| FindingAnchor::of(&site.plan, file, tests_passed))
                .transpose()?;
        }
    }
    Ok(())
}

fn evidence(facts: &Facts) -> Vec<(AcId, Vec<String>)> {
    let each = facts.claimed().map(|(criterion, links)| {
        let tests = links.tests.iter().map(|linked| {
            let source = linked.scan.as_ref().map_or("", |scan| scan.source_of(&linked.test));
            let source = &source[..source.floor_char_boundary(4000)];
            format!("{}, result: {}\n{source}", linked.test, TestResult::from(&linked.outcome))
        });
        let strays = links.strays.iter().map(|stray| format!("{}:{} {}", stray.file, stray.line, stray.why));
        let check = facts
            .check(criterion.id)
            .map(|run| format!("its check `{}` {}", run.log.command, run.log.ending));
        (criterion.id, check.into_iter().chain(tests).chain(strays).take(20).collect())
    });
    each.collect()
}
