//! Asks a reviewer, in the same way for every step that has one.

use std::collections::BTreeMap;

use super::Context;
use crate::backlog::ledger::{self, Ledger};
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::base::report::{Text, Tone};
use crate::model::policy::Provider;
use crate::model::project::Project;
use crate::model::review::{FindingId, FindingWaiver, ReviewKind, ReviewRound, ReviewRounds, Reviews};
use crate::model::ruling::{GateStatus, Ruling};
use crate::model::state::LoopStep;
use crate::proof::gates::{Policy, Waivers};
use crate::proof::review::{Diff, ReviewClient, ReviewSubject};
use crate::proof::work::Work;

/// Builds the diff for a reviewer, within the configured size and with the files that match `first` at the
/// start.
pub fn diff(work: &Work, first: &Globs) -> Result<Diff> {
    Diff::of(work, first, work.snapshot.project.config.verifier.diff_cap_bytes.get() as usize)
}

pub fn client(project: &Project, kind: ReviewKind) -> ReviewClient<'_> {
    ReviewClient::new(&project.root, &project.config, kind)
}

/// Returns the waivers of findings that have not expired.
pub fn waivers_in_force(project: &Project) -> Result<BTreeMap<FindingId, ledger::WaiverEntry>> {
    let ledger = Ledger::open(project)?;
    let waivers =
        ledger.all::<ledger::WaiverEntry>()?.into_iter().filter(|each| each.expires_at.at > ledger.now);
    Ok(waivers.map(|each| (FindingId(each.id.0.clone()), each)).collect())
}

impl Context<'_> {
    /// Asks the reviewer for one round, and adds it to `reviews` with the waivers that are in force.
    pub fn consult(
        &self,
        project: &Project,
        client: &ReviewClient,
        subject: &ReviewSubject,
        reviews: &mut Reviews,
    ) -> Result<()> {
        let _working = self.console.working(&format!("Asking {} for {}", client.provider, client.kind));
        let round = client.review(subject, &reviews.earlier)?;
        if !round.findings().is_empty() {
            let waived = waivers_in_force(project)?.into_iter().map(
                |(id, ledger::WaiverEntry { reason, by, expires_at, .. })| {
                    (id, FindingWaiver { reason, by, expires_at })
                },
            );
            reviews.waived = waived.collect();
        }
        reviews.rounds.insert(client.kind, round);
        Ok(())
    }
}

/// A series of reviews outside a settle, each of which is requested and ruled on at once.
pub struct ReviewSession<'a> {
    pub cx: &'a Context<'a>,
    pub project: &'a Project,
    pub reviews: Reviews,
}

impl<'a> ReviewSession<'a> {
    pub fn new(cx: &'a Context<'a>, project: &'a Project, earlier: ReviewRounds) -> Self {
        Self { cx, project, reviews: Reviews { earlier, ..Reviews::default() } }
    }

    /// Runs one review and returns its gate's ruling.
    pub fn hold(
        &mut self,
        kind: ReviewKind,
        subject: &ReviewSubject,
        policy: &Policy,
        waivers: &Waivers,
    ) -> Result<Ruling> {
        self.cx.consult(self.project, &client(self.project, kind), subject, &mut self.reviews)?;
        let ruling = policy.rule(kind.gate(), self.reviews.verdict(kind, policy), waivers);
        note_bypasses(&mut self.reviews, std::slice::from_ref(&ruling));
        Ok(ruling)
    }

    pub fn steps(&self) -> Result<Vec<LoopStep>> {
        let by = self.project.actor()?;
        Ok(self.reviews.rounds.values().map(|round| LoopStep::reviewed(&by, round)).collect())
    }

    pub fn rounds(self) -> Vec<ReviewRound> {
        self.reviews.rounds.into_values().collect()
    }
}

/// Marks each round whose gate was bypassed.
pub fn note_bypasses(reviews: &mut Reviews, rulings: &[Ruling]) {
    for (kind, round) in &mut reviews.rounds {
        round.bypassed =
            rulings.iter().any(|ruling| ruling.gate == kind.gate() && ruling.status == GateStatus::Bypassed);
    }
}

/// Shows which reviewers passed the work, and their findings that do not refuse it.
pub fn passes(out: &mut Text, rounds: &[ReviewRound]) {
    for round in rounds.iter().filter(|round| round.provider != Provider::Mock && !round.is_objection()) {
        if round.counts_as_review() {
            out.line(format!("  {} passed, by {}", round.kind, round.reviewer()));
        }
        for finding in round.findings() {
            out.toned(Tone::Faint, format!("    {finding}"));
        }
    }
}
