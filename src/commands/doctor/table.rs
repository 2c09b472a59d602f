//! Every check, in the order of the report. Each host's adapter lists its own. A check that returns an error
//! is reported as `indeterminate`.

use super::{
    DoctorEnv, DoctorFinding, agents, guidance, ledgers, loop_state, remote, reviewers, setup, store,
    testing, upgrade,
};
use crate::agents::hosts::Host;
use crate::base::error::Result;

type DoctorCheck = fn(&DoctorEnv) -> Result<DoctorFinding>;

/// Runs the checks in order, each when the iterator reaches it, and yields their names and results.
pub fn run_checks(env: &DoctorEnv) -> impl Iterator<Item = (&'static str, Result<DoctorFinding>)> {
    let run = move |&(name, check): &(&'static str, DoctorCheck)| (name, check(env));
    let host_checks = Host::ALL.iter().flat_map(move |&host| {
        host.adapter()
            .doctor_checks()
            .iter()
            .map(move |&(name, check)| (name, agents::check(env, host, check)))
    });
    BEFORE_HOSTS.iter().map(run).chain(host_checks).chain(AFTER_HOSTS.iter().map(run))
}

const BEFORE_HOSTS: &[(&str, DoctorCheck)] = &[
    ("git", setup::git),
    ("initialized", setup::initialized),
    ("config", setup::config),
    ("plans-ignored", setup::plans_ignored),
    ("state-tracked", setup::state_tracked),
    ("git-hooks", setup::git_hooks),
    ("git-locks", setup::git_locks),
    ("sandbox", setup::sandbox),
    ("roadmap-currency", setup::roadmap_currency),
    ("test-setup", testing::setup),
    ("coverage-mode-language-support", testing::languages),
    ("guidance-paths", guidance::missing_paths),
    ("briefing-size", guidance::briefing_size),
    ("flows", guidance::flows),
    ("workspace", guidance::workspace),
    ("newer-settings", upgrade::settings),
    ("managed-blocks", upgrade::managed_blocks),
    ("ci-job", upgrade::ci_job),
];

const AFTER_HOSTS: &[(&str, DoctorCheck)] = &[
    ("mcp-command", agents::mcp_command),
    ("verification-readiness", reviewers::readiness),
    ("conduction-reachability", reviewers::reachability),
    ("conduction-drift-streak", reviewers::drift_streak),
    ("state", loop_state::state),
    ("phase-freshness", loop_state::freshness),
    ("orphaned-state", loop_state::orphans),
    ("worktree-phases", loop_state::collisions),
    ("store-integrity", store::integrity),
    ("stamp-records", store::stamp_records),
    ("stamp-soundness", store::stamp_soundness),
    ("store-conflicts", store::conflicts),
    ("recommendation-shipped-drift", ledgers::shipped_drift),
    ("recommendation-archive-currency", ledgers::archive_currency),
    ("orphaned-evidence", ledgers::orphaned_evidence),
    ("handoff-retention", ledgers::handoff_retention),
    ("store-refspec", remote::refspec),
    ("store-remote", remote::in_sync),
    ("unpublished-records", remote::unpublished),
    ("ledger-remote-collision", remote::conflicting_edits),
];
