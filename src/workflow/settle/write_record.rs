//! The end of a settle: making sure that the facts still hold, and writing them down.

use std::collections::BTreeMap;

use crate::agents::telemetry;
use crate::backlog::ledger::landing::{MovedRecommendation, commit_with_record};
use crate::base::actor::Actor;
use crate::base::error::{Error, Result};
use crate::base::redact::redact;
use crate::base::report::short_list;
use crate::commands::settle::Args;
use crate::model::policy::{BoundaryMode, Gate};
use crate::model::record::summary::{BoundaryScan, InteractiveVerdict, SkillAudit};
use crate::model::record::{
    CriterionProof, Record, RecordBuilder, RecordOutcome, TestProof, TestResult, WorkProof,
};
use crate::model::ruling::{Ruling, any_refuses};
use crate::model::state::{self, Loop, LoopEvent, LoopStep};
use crate::model::{plan, record};
use crate::proof::coverage::LinkedTest;
use crate::proof::gates::{self, Facts, Interview};
use crate::proof::review_flags;
use crate::storage::git::FileChange;
use crate::workflow::Context;
use crate::workflow::anomaly::Anomaly;
use crate::workflow::gather::Site;

/// Fails if code changed while the tests ran. What they merely left behind gets a notice.
pub fn check_drift(site: &Site) -> Result<Option<String>> {
    const SOURCES: [&str; 16] = [
        "c", "cjs", "cpp", "cs", "go", "h", "java", "js", "jsx", "mjs", "php", "py", "rb", "rs", "ts", "tsx",
    ];
    const OUTPUT: [&str; 7] = ["build", "coverage", "dist", "node_modules", "obj", "out", "target"];
    let (project, objects) = (site.project, site.work.snapshot.objects());
    let committed = objects.tree_of(project.repo.read_ref("HEAD")?)?;
    let (mut code, mut litter) = (Vec::new(), Vec::new());
    for FileChange { path, old, .. } in site.work.snapshot.drift()? {
        let is_source = path.rsplit_once('.').is_some_and(|(_, ending)| SOURCES.contains(&ending))
            && !path.split('/').any(|segment| OUTPUT.contains(&segment));
        let is_code = is_source
            || site.declared.matches(&path) && !(old.is_none() && path.ends_with(".lock"))
            || objects.lookup(committed, &project.in_repo(&path))?.is_some();
        if is_code { &mut code } else { &mut litter }.push(path);
    }
    if !code.is_empty() {
        return Err(Error::new(format!("the code changed while the tests ran, so nothing was recorded: {}", short_list(&code)))
            .hint("settle again once it is still; if the tests write these files, keep them out of git with .gitignore"));
    }
    Ok((!litter.is_empty())
        .then(|| format!("while the tests ran, files changed that are not ignored: {}", short_list(&litter))))
}

/// Writes in the order that survives a kill: the store, then the attachment and the stamp, then the loop state.
pub fn write(
    cx: &Context,
    site: &Site,
    facts: &Facts,
    rulings: Vec<Ruling>,
    by: &Actor,
    args: &Args,
) -> Result<(Record, Vec<MovedRecommendation>)> {
    let (project, active) = (site.project, site.active);
    let outcome = if any_refuses(&rulings) { RecordOutcome::Refused } else { RecordOutcome::Settled };
    let noted = |ruling: &&Ruling| {
        outcome == RecordOutcome::Settled
            || ruling.gate == Gate::BoundaryScan
            || ruling.gate == Gate::SkillAudit
    };
    let mut anomalies =
        Anomaly::among(facts.slice, &rulings.iter().filter(noted).cloned().collect::<Vec<_>>());
    anomalies.extend(Anomaly::of_reviews(facts.slice, &facts.reviews, facts.policy.max_attempts));
    let linked = facts.links.values().flat_map(|links| &links.tests);
    let digests: BTreeMap<_, _> = linked.filter_map(digest).collect();

    let mut open = active.open.clone();
    open.steps.extend(facts.reviews.rounds.values().map(|round| LoopStep::reviewed(by, round)));
    let mut attempt = RecordBuilder::new(&open, &active.text, by, outcome, rulings);
    describe(&mut attempt, site, facts)?;
    attempt.proof.traces = review_flags::find(&open, &site.work, &site.sources, &digests)?;
    if outcome == RecordOutcome::Settled {
        attempt.conclude(gates::ac_results(facts), &facts.reviews, telemetry::subagents(project, &open)?);
        cx.best_effort(site.work.keep_for_the_next_slice());
    }

    let (mut held, mut here) = Loop::lock(project)?;
    let unchanged = here.active.as_ref().is_some_and(|now| {
        now.open == active.open && plan::content(&now.text) == plan::content(&active.text)
    });
    if !unchanged {
        return Err(Error::new(format!(
            "the plan or the progress of {} changed while it was being settled, so nothing was recorded",
            facts.slice
        ))
        .hint("`git cadence status` shows where it stands now"));
    }
    let (record, moved) = commit_with_record(project, attempt, args.ship_ref.as_deref())?;
    if outcome == RecordOutcome::Settled {
        if args.attach {
            record::attach(project, facts.slice, record.id)?;
        }
        state::close(&mut held, &mut here.state, facts.slice, outcome, record.id)?;
    } else {
        open.push(by, LoopEvent::Refused { record: record.id, tests: digests });
        here.state.put(open);
        held.save(&here.state, &format!("Note a refused settle of {}", facts.slice))?;
    }
    drop(held);
    cx.log(project, Some(&facts.policy), anomalies);
    Ok((record, moved))
}

fn digest(linked: &LinkedTest) -> Option<(String, String)> {
    Some((redact(&format!("`{}` in {}", linked.test.name(), linked.test.file)), linked.digest()?))
}

fn describe(attempt: &mut RecordBuilder, site: &Site, facts: &Facts) -> Result<()> {
    let (settings, work) = (&site.project.config.verification, &site.work);
    let RecordBuilder { summary, proof, .. } = attempt;
    summary.add_reviews(&facts.reviews, &Vec::from_iter(facts.claimed().map(|(criterion, _)| criterion.id)));
    summary.coverage_mode = Some(settings.coverage_mode);
    summary.coverage_scheme = Some(settings.coverage_scheme);
    summary.skill_audit = SkillAudit {
        required: facts.policy.required_skills.clone(),
        invoked: facts.skills.iter().map(|skill| redact(skill)).collect(),
    };
    if facts.policy.boundary == BoundaryMode::Block && !facts.undeclared.is_empty() {
        summary.boundary_scan = Some(BoundaryScan { offenders: facts.undeclared.clone() });
    }
    match &facts.interview {
        Interview::Held(answers) => {
            let word = |pass| if pass { "pass" } else { "fail" }.to_owned();
            let answers = answers.iter().map(|(id, each)| {
                (id.to_string(), InteractiveVerdict { verdict: word(each.pass), note: each.note.clone() })
            });
            summary.interactive_verify = Some(answers.collect());
        }
        Interview::Unattended if facts.policy.has(Gate::InteractiveVerdict) => {
            summary.interactive_verify_skipped = Some("non-tty".into())
        }
        _ => {}
    }

    proof.work = Some(WorkProof {
        branch: site.project.repo.branch()?,
        base: work.base.clone(),
        tested_tree: work.snapshot.tested,
        changed: work.blobs(),
        test_globs: settings.test_globs.clone(),
    });
    proof.suite = facts.suite().map(|run| run.log.clone());
    for criterion in &facts.plan.criteria {
        let tests = facts.links.get(&criterion.id).into_iter().flat_map(|links| &links.tests);
        proof.criteria.push(CriterionProof {
            id: criterion.id,
            name: criterion.name.clone(),
            proof: criterion.proof,
            tests: tests.map(|linked| test_proof(site, linked)).collect::<Result<_>>()?,
            check: facts.check(criterion.id).map(|run| run.log.clone()),
            baseline: facts.baselines.as_ref().and_then(|all| all.get(&criterion.id)).cloned(),
        });
    }
    Ok(())
}

fn test_proof(site: &Site, linked: &LinkedTest) -> Result<TestProof> {
    let file = Some(linked.test.file.clone()).filter(|file| !file.is_empty());
    Ok(TestProof {
        name: redact(&linked.name()),
        blob: file.as_deref().map(|file| site.work.snapshot.blob(file)).transpose()?.flatten(),
        file,
        line: linked.line(),
        counts: linked.test.counts(),
        by_name: linked.named.is_some(),
        result: TestResult::from(&linked.outcome),
    })
}
