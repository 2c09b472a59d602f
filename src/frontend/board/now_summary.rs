//! What the Now page and the terminal view both show.

use std::path::PathBuf;

use serde::Serialize;

use super::backlog;
use super::site::{BoardPage, BoardSite, safe_name};
use crate::backlog::periodic;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::commands::overview::{AllWorktreesReport, WorktreeOverview};
use crate::model::record::{RecordOutcome, Verdict};
use crate::team::legacy;
use crate::workflow::history::account::{AttemptAccount, GateRow, SliceAccount};
use crate::workflow::history::needs::{NeedKind, PersonNeed};
use crate::workflow::history::stage::{SliceHeadline, SliceStage};

const LATEST: usize = 6;

/// What needs a person, what every worktree is doing, and the latest attempts to settle.
#[derive(Serialize)]
pub struct NowSummary {
    pub needs: Vec<NowNeed>,
    pub worktrees: Vec<WorktreeOverview>,
    /// The last attempt of each open slice, where that was refused.
    refusals: Vec<NowAttempt>,
    /// The latest attempts, newest first.
    pub latest: Vec<NowAttempt>,
}

/// One thing that waits for a person, with where to deal with it and where to read more.
#[derive(Serialize)]
pub struct NowNeed {
    #[serde(flatten)]
    pub need: PersonNeed,
    pub worktree: Option<PathBuf>,
    /// The address of the page that has more about it.
    #[serde(skip)]
    pub link: Option<String>,
}

/// One attempt to settle, in brief.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NowAttempt {
    #[serde(flatten)]
    pub slice: Slice,
    pub title: String,
    outcome: RecordOutcome,
    verdict: Option<Verdict>,
    pub at: String,
    bypassed: bool,
    pub refused_by: Vec<String>,
    #[serde(skip)]
    pub headline: SliceHeadline,
    #[serde(skip)]
    pub refusals: Vec<GateRow>,
}

impl NowSummary {
    pub fn of(site: &BoardSite) -> Result<Self> {
        let AllWorktreesReport { worktrees } = AllWorktreesReport::of(&site.loops)?;
        let attempts = site.records.attempts();
        let open_slices = worktrees.iter().flat_map(|worktree| &worktree.slices);
        let refusals = open_slices.filter(|open| open.stage == SliceStage::Refused).filter_map(|open| {
            attempts
                .iter()
                .rfind(|(account, it)| account.slice == open.slice && it.outcome == RecordOutcome::Refused)
        });
        Ok(Self {
            needs: needs(site, &worktrees)?,
            refusals: refusals.map(NowAttempt::of).collect(),
            latest: attempts.iter().rev().take(LATEST).map(NowAttempt::of).collect(),
            worktrees,
        })
    }

    pub fn refusal_of(&self, slice: &Slice) -> Option<&NowAttempt> {
        self.refusals.iter().find(|attempt| attempt.slice == *slice)
    }

    /// Returns the gates that refused, if the need is a refusal.
    pub fn gates_behind(&self, need: &PersonNeed) -> &[GateRow] {
        match &need.slice {
            Some(slice) if need.kind == NeedKind::Refusal => {
                self.refusal_of(slice).map_or(&[], |attempt| &attempt.refusals)
            }
            _ => &[],
        }
    }
}

impl NowAttempt {
    fn of((account, attempt): &(&SliceAccount, &AttemptAccount)) -> Self {
        let headline = SliceHeadline::of_attempt(attempt);
        Self {
            slice: account.slice.clone(),
            title: account.title.clone(),
            outcome: attempt.outcome,
            verdict: headline.verdict,
            at: attempt.at.clone(),
            bypassed: headline.is_bypassed,
            refused_by: attempt.refusals().map(|row| row.gate.clone()).collect(),
            headline,
            refusals: attempt.refusals().cloned().collect(),
        }
    }
}

fn needs(site: &BoardSite, worktrees: &[WorktreeOverview]) -> Result<Vec<NowNeed>> {
    let mut all = Vec::new();
    for each in worktrees {
        for need in &each.need_details {
            let link = need.slice.as_ref().map(|slice| BoardPage::Slice(slice).file());
            all.push(NowNeed { need: need.clone(), worktree: Some(each.path.clone()), link });
        }
    }
    let mut add = |kind, text, command, link| {
        all.push(NowNeed { need: PersonNeed::new(kind, text, command), worktree: None, link });
    };
    for conflict in site.ledger.conflicts()? {
        let text = format!("two clones changed {} of {}", conflict.field, conflict.id);
        add(NeedKind::Upkeep, text, "conflicts", page_of_entry(site, &conflict.id));
    }
    if let Some(text) = periodic::notice(site.project) {
        add(NeedKind::Upkeep, text, "checks list", None);
    }
    if let Some(text) = legacy::notice(site.project)? {
        add(NeedKind::Upkeep, text, "import", Some(BoardPage::Slices.file()));
    }
    for waiting in backlog::waiting(site) {
        add(NeedKind::Backlog, waiting.text, waiting.command, Some(waiting.link));
    }
    Ok(all)
}

/// Returns the address at which the board shows a ledger entry, if it does.
fn page_of_entry(site: &BoardSite, id: &str) -> Option<String> {
    let recommendation = site.background.recommendations.iter().find(|each| each.id.0 == id);
    let is_a_decision = site.background.decisions.iter().any(|each| each.id.0 == id);
    recommendation
        .map(|each| BoardPage::Recommendation(each).file())
        .or(is_a_decision.then(|| format!("{}#{}", BoardPage::Decisions.file(), safe_name(id))))
}
