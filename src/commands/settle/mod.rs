//! `settle run`: gathers facts, has the gates judge them, and writes the record.

mod args;
mod conclude;
mod interview;
mod report;
mod review;

pub use args::Args;
pub use report::Settlement;

use super::gather::Site;
use super::{Context, reviews};
use crate::error::Result;
use crate::files;
use crate::gates::{self, Facts, Interview, Policy, Reviews, Ruling, Unbuilt};
use crate::numbers;
use crate::policy::{BaselineMode, Gate, Provider};
use crate::telemetry;

pub fn run(cx: &Context, args: Args) -> Result<Settlement> {
    files::refuse_if_read_only()?;
    let (project, here) = cx.open()?;
    let active = cx.building(&project, &here, "settle.run")?;
    active.open.refuse_waiting()?;
    let by = project.actor()?;
    let site = Site::new(&project, active, args.base.as_deref())?;
    let waivers = args.waivers(&site.plan)?;
    let judge = |facts: &Facts| gates::judge(facts, &waivers, |_| true);
    let goes_on = |facts: &Facts| !judge(facts).iter().any(Ruling::is_final_refusal);

    // Each slow step is taken only while no gate has refused for good.
    let suite;
    let mut facts = cheap_facts(cx, &site, &args)?;
    let mut notices: Vec<_> = active.moved(&project)?.into_iter().collect();
    if args.verifier.is_some() && !facts.policy.has(Gate::DeepVerify) {
        notices
            .push("--verifier did nothing, since this slice has no deep-verify gate; --deep adds it".into());
    }
    let plan = active.open.slice.plan_path();
    if project.repo.ignores(&project.in_repo(&plan))? {
        notices.push(format!(
            "git ignores {plan}, so no pull request will carry it or be checked; take it out of .gitignore"
        ));
    }
    if goes_on(&facts) {
        suite = site.run_suite(cx)?;
        site.observe(cx, &mut facts, suite.as_ref())?;
        if facts.policy.baseline != BaselineMode::Off && goes_on(&facts) {
            facts.baselines = Some(site.try_base(cx, &facts)?);
        }
        if goes_on(&facts) {
            review::hold(cx, &site, &mut facts, args.verifier, goes_on)?;
        }
        notices.extend(conclude::check_drift(&site)?);
    }
    if matches!(facts.interview, Interview::Waiting) && goes_on(&facts) {
        interview::hold(cx.console, &mut facts)?;
    }

    let rulings = judge(&facts);
    reviews::note_bypasses(&mut facts.reviews, &rulings);
    // These two are about whether the slice may be tried at all, so they leave no record.
    if rulings
        .iter()
        .any(|ruling| ruling.refuses() && matches!(ruling.gate, Gate::PhaseCollision | Gate::SoftCap))
    {
        return Ok(Settlement::new(&facts, None, rulings, notices));
    }
    let (record, moved) = conclude::write(cx, &site, &facts, rulings.clone(), &by, &args)?;
    if args.ship_ref.is_some() && moved.iter().all(|each| each.added) && !gates::any_refuses(&rulings) {
        notices.push("--ship-ref did nothing, since this settle finishes no converted recommendation".into());
    }
    let mut settlement = Settlement::new(&facts, Some(record), rulings, notices);
    settlement.recommendations = moved;
    settlement.note_attachment(&project)?;
    Ok(settlement)
}

fn cheap_facts<'a>(cx: &Context, site: &'a Site, args: &Args) -> Result<Facts<'a>> {
    let (project, open) = (site.project, &site.active.open);
    let mut facts = site.facts()?;
    facts.policy = Policy { requested: args.requested(), ..cx.policy(project, &site.plan, &facts.progress)? };
    let configured = project.config.verifier.provider;
    let provider = args.verifier.unwrap_or(configured);
    facts.reviews = Reviews {
        earlier: open.rounds(),
        awaits_a_model: facts.policy.has(Gate::DeepVerify) && provider != Provider::Mock,
        passed_over: Some(configured).filter(|_| provider == Provider::Mock && provider != configured),
        ..Reviews::default()
    };
    facts.approver = open.approver();
    facts.by_hand = args.verdicts(&site.plan)?;
    facts.unbuilt = Unbuilt::all(&site.plan, &facts.progress);
    facts.collision = numbers::collision(project, &open.slice.phase)?;
    facts.unapproved_changes = site.active.unapproved_changes();
    facts.undeclared =
        site.work.paths().filter(|path| !site.declared.matches(path)).map(str::to_owned).collect();
    facts.skills = telemetry::skills(project, open)?;
    if facts.policy.has(Gate::InteractiveVerdict) {
        facts.interview = interview::prospect(cx.console.prompting(), args.no_interactive);
    }
    Ok(facts)
}
