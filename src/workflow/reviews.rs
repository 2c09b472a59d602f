//! Asking a reviewer, the same way for every step that has one.

use std::collections::BTreeMap;

use super::Context;
use crate::backlog::ledger::{self, Ledger};
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::base::report::{Text, Tone};
use crate::model::policy::Provider;
use crate::model::project::Project;
use crate::model::review::{FindingId, FindingWaiver, Reviews, Round, Rounds, Seat};
use crate::model::ruling::{Ruling, Standing};
use crate::model::state::Step;
use crate::proof::gates::{Policy, Waivers};
use crate::proof::review::{Diff, Panel, Subject};
use crate::proof::work::Work;

pub fn diff(work: &Work, first: &Globs) -> Result<Diff> {
    Diff::of(work, first, work.snapshot.project.config.verifier.diff_cap_bytes.get() as usize)
}

pub fn panel(project: &Project, seat: Seat) -> Panel<'_> {
    Panel::new(&project.root, &project.config, seat)
}

pub fn waivers_in_force(project: &Project) -> Result<BTreeMap<FindingId, ledger::Waiver>> {
    let ledger = Ledger::open(project)?;
    let waivers = ledger.all::<ledger::Waiver>()?.into_iter().filter(|each| each.expires_at.at > ledger.now);
    Ok(waivers.map(|each| (FindingId(each.id.0.clone()), each)).collect())
}

impl Context<'_> {
    pub fn consult(
        &self,
        project: &Project,
        panel: &Panel,
        subject: &Subject,
        reviews: &mut Reviews,
    ) -> Result<()> {
        let _working = self.console.working(&format!("Asking {} for {}", panel.provider, panel.seat));
        let round = panel.review(subject, &reviews.earlier)?;
        if !round.findings().is_empty() {
            let waived = waivers_in_force(project)?.into_iter().map(
                |(id, ledger::Waiver { reason, by, expires_at, .. })| {
                    (id, FindingWaiver { reason, by, expires_at })
                },
            );
            reviews.waived = waived.collect();
        }
        reviews.rounds.insert(panel.seat, round);
        Ok(())
    }
}

/// A review outside a settle, which is asked and ruled on at once.
pub struct Hearing<'a> {
    pub cx: &'a Context<'a>,
    pub project: &'a Project,
    pub reviews: Reviews,
}

impl<'a> Hearing<'a> {
    pub fn new(cx: &'a Context<'a>, project: &'a Project, earlier: Rounds) -> Self {
        Self { cx, project, reviews: Reviews { earlier, ..Reviews::default() } }
    }

    pub fn hold(
        &mut self,
        seat: Seat,
        subject: &Subject,
        policy: &Policy,
        waivers: &Waivers,
    ) -> Result<Ruling> {
        self.cx.consult(self.project, &panel(self.project, seat), subject, &mut self.reviews)?;
        let ruling = policy.rule(seat.gate(), self.reviews.verdict(seat, policy), waivers);
        note_bypasses(&mut self.reviews, std::slice::from_ref(&ruling));
        Ok(ruling)
    }

    pub fn steps(&self) -> Result<Vec<Step>> {
        let by = self.project.actor()?;
        Ok(self.reviews.rounds.values().map(|round| Step::reviewed(&by, round)).collect())
    }

    pub fn rounds(self) -> Vec<Round> {
        self.reviews.rounds.into_values().collect()
    }
}

pub fn note_bypasses(reviews: &mut Reviews, rulings: &[Ruling]) {
    for (seat, round) in &mut reviews.rounds {
        round.bypassed =
            rulings.iter().any(|ruling| ruling.gate == seat.gate() && ruling.standing == Standing::Bypassed);
    }
}

/// Who passed the work, and what they found that does not refuse it.
pub fn passes(out: &mut Text, rounds: &[Round]) {
    for round in rounds.iter().filter(|round| round.provider != Provider::Mock && !round.objects()) {
        if round.counts() {
            out.line(format!("  {} passed, by {}", round.seat, round.reviewer()));
        }
        round.findings().iter().for_each(|finding| out.toned(Tone::Faint, format!("    {finding}")));
    }
}
