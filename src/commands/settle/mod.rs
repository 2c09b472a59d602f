//! `settle run`: gathers facts, has the gates judge them, and writes the record.

mod args;
pub mod background;
mod report;

pub use args::Args;
pub use report::Settlement;

use crate::base::error::Result;
use crate::base::files;
use crate::model::policy::Gate;
use crate::model::ruling::any_refuses;
use crate::proof::gates::Interview;
use crate::workflow::backlog::tickets;
use crate::workflow::gather::Site;
pub use crate::workflow::settle::examine::Examination;
use crate::workflow::settle::{interview, running, write_record};
use crate::workflow::{Context, reviews};

pub fn run(cx: &Context, args: Args) -> Result<Settlement> {
    files::refuse_if_read_only()?;
    let (project, here) = cx.open()?;
    let active = cx.building(&project, &here, "settle.run")?;
    active.open.refuse_waiting()?;
    let _under_way = running::announce(&project)?;
    let by = project.actor()?;
    let site = Site::new(&project, active, args.base.as_deref())?;
    let examination = Examination::of_a_settle(cx, &site, &args)?;
    let (mut suite, mut facts) = (None, examination.cheap_facts()?);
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
    notices.extend(examination.gather(&mut facts, &mut suite)?);
    if matches!(facts.interview, Interview::Waiting) && examination.goes_on(&facts) {
        interview::hold(cx.console, &mut facts)?;
    }

    let rulings = examination.judge(&facts);
    reviews::note_bypasses(&mut facts.reviews, &rulings);
    // These two are about whether the slice may be tried at all, so they leave no record.
    if rulings
        .iter()
        .any(|ruling| ruling.refuses() && ruling.gate.is_among(&[Gate::PhaseCollision, Gate::SoftCap]))
    {
        return Ok(Settlement::new(&facts, None, rulings, notices));
    }
    let (record, moved) = write_record::write(cx, &site, &facts, rulings.clone(), &by, &args)?;
    if args.ship_ref.is_some() && moved.iter().all(|each| each.added) && !any_refuses(&rulings) {
        notices.push("--ship-ref did nothing, since this settle finishes no converted recommendation".into());
    }
    if let Some(ticket) = site.plan.front.ticket.as_ref().filter(|_| !any_refuses(&rulings)) {
        notices.extend(tickets::link(&project, ticket, &site.plan, facts.slice, &record));
    }
    let mut settlement = Settlement::new(&facts, Some(record), rulings, notices);
    settlement.recommendations = moved;
    settlement.note_its_way(&project)?;
    Ok(settlement)
}
