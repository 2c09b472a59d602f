//! What the Now page and the terminal view both show.

use std::path::PathBuf;

use serde::Serialize;

use super::site::{BoardPage, BoardSite};
use crate::backlog::ledger::Readiness;
use crate::backlog::periodic;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::{abridged, count};
use crate::commands::overview::{AllWorktreesReport, WorktreeOverview};
use crate::model::record::RecordOutcome;
use crate::workflow::history::account::{AttemptAccount, SliceAccount};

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

/// One thing that only a person can resolve.
#[derive(Serialize)]
pub struct NowNeed {
    pub text: String,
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
    pub outcome: RecordOutcome,
    pub at: String,
    pub bypassed: bool,
    pub refused_by: Vec<String>,
}

impl NowSummary {
    pub fn of(site: &BoardSite) -> Result<Self> {
        let AllWorktreesReport { worktrees } = AllWorktreesReport::of(site.project)?;
        let attempts = site.records.attempts();
        let open_slices = worktrees.iter().flat_map(|worktree| &worktree.slices);
        let refusals = open_slices
            .filter_map(|open| attempts.iter().rfind(|(account, _)| account.slice == open.slice))
            .filter(|(_, attempt)| attempt.outcome == RecordOutcome::Refused);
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
}

impl NowAttempt {
    fn of((account, attempt): &(&SliceAccount, &AttemptAccount)) -> Self {
        Self {
            slice: account.slice.clone(),
            title: account.title.clone(),
            outcome: attempt.outcome,
            at: attempt.at.clone(),
            bypassed: !attempt.bypasses.is_empty(),
            refused_by: attempt.refusals().map(|row| row.gate.clone()).collect(),
        }
    }
}

fn needs(site: &BoardSite, worktrees: &[WorktreeOverview]) -> Result<Vec<NowNeed>> {
    let mut all = Vec::new();
    for each in worktrees {
        for need in &each.needs {
            all.push(NowNeed { text: abridged(need, 400), worktree: Some(each.path.clone()), link: None });
        }
    }
    let conflicts = site.ledger.conflicts()?.into_iter();
    let conflicts = conflicts
        .map(|each| format!("two clones changed {} of {}; see `git cadence conflicts`", each.field, each.id));
    for text in conflicts.chain(periodic::notice(site.project)).chain(site.unimported()?) {
        all.push(NowNeed { text, worktree: None, link: None });
    }
    let open = || site.background.recommendations.iter().filter(|each| each.is_open());
    let waiting = [
        (open().filter(|each| each.needs_attention()).count(), "to look at again", "column=needs-attention"),
        (
            open().filter(|each| each.readiness == Readiness::NeedsDecision).count(),
            "to decide on",
            "readiness=needs-decision",
        ),
    ];
    for (number, why, filter) in waiting.into_iter().filter(|(number, ..)| *number > 0) {
        all.push(NowNeed {
            text: format!("{} {why}", count(number, "recommendation")),
            worktree: None,
            link: Some(format!("{}?{filter}", BoardPage::Backlog.file())),
        });
    }
    Ok(all)
}
