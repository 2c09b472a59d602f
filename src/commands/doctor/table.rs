//! Every check, in the order of the report. Each host's adapter lists its own. A check that returns an error
//! is reported as `indeterminate`.

use super::{
    DoctorEnv, DoctorFinding, agents, guidance, ledgers, loop_state, remote, reviewers, setup, store,
    testing, upgrade,
};
use crate::agents::hosts::Host;
use crate::base::error::Result;

type DoctorCheck = fn(&DoctorEnv) -> Result<DoctorFinding>;

/// A check's name for scripts, its title for people, and its function.
type DoctorRow = (&'static str, &'static str, DoctorCheck);

/// Runs the checks in order, each when the iterator reaches it, and yields their names, titles and results.
pub fn run_checks(env: &DoctorEnv) -> impl Iterator<Item = (&'static str, String, Result<DoctorFinding>)> {
    let run = move |&(name, title, check): &DoctorRow| (name, title.to_owned(), check(env));
    let host_checks = Host::ALL.iter().flat_map(move |&host| {
        let checks = host.adapter().doctor_checks().iter();
        checks.map(move |&(name, check)| (name, agents::title(host, check), agents::check(env, host, check)))
    });
    BEFORE_HOSTS.iter().map(run).chain(host_checks).chain(AFTER_HOSTS.iter().map(run))
}

const BEFORE_HOSTS: &[DoctorRow] = &[
    ("git", "Git version", setup::git),
    ("initialized", "Project", setup::initialized),
    ("config", "Config", setup::config),
    ("plans-ignored", "Plans in git", setup::plans_ignored),
    ("state-tracked", "Files of CADENCE 1.65", setup::state_tracked),
    ("git-hooks", "Git hooks", setup::git_hooks),
    ("git-locks", "Git lock files", setup::git_locks),
    ("sandbox", "Write access", setup::sandbox),
    ("roadmap-currency", "Roadmap", setup::roadmap_currency),
    ("test-setup", "Test set-up", testing::setup),
    ("coverage-mode-language-support", "Test languages", testing::languages),
    ("guidance-paths", "Paths in rules and notes", guidance::missing_paths),
    ("briefing-size", "Size of an agent's briefing", guidance::briefing_size),
    ("flows", "Flows", guidance::flows),
    ("workspace", "Other repositories", guidance::workspace),
    ("newer-settings", "Newer settings", upgrade::settings),
    ("managed-blocks", "Instructions for agents", upgrade::managed_blocks),
    ("ci-job", "CI job", upgrade::ci_job),
];

const AFTER_HOSTS: &[DoctorRow] = &[
    ("mcp-command", "MCP server", agents::mcp_command),
    ("verification-readiness", "Model review", reviewers::readiness),
    ("conduction-reachability", "Code review by a model", reviewers::reachability),
    ("conduction-drift-streak", "Recent model reviews", reviewers::drift_streak),
    ("state", "Open work", loop_state::state),
    ("phase-freshness", "Others at work here", loop_state::freshness),
    ("orphaned-state", "Removed worktrees", loop_state::orphans),
    ("worktree-phases", "Slice numbers", loop_state::collisions),
    ("store-integrity", "Store", store::integrity),
    ("stamp-records", "Records of settled plans", store::stamp_records),
    ("stamp-soundness", "Edits to settled plans", store::stamp_soundness),
    ("store-conflicts", "Conflicting edits", store::conflicts),
    ("recommendation-shipped-drift", "Unshipped recommendations", ledgers::shipped_drift),
    ("recommendation-archive-currency", "Closed recommendations", ledgers::archive_currency),
    ("orphaned-evidence", "Evidence in the backlog", ledgers::orphaned_evidence),
    ("handoff-retention", "Old handoffs", ledgers::handoff_retention),
    ("store-refspec", "Fetching records", remote::refspec),
    ("store-remote", "Changes on the remote", remote::in_sync),
    ("unpublished-records", "Unpublished records", remote::unpublished),
    ("ledger-remote-collision", "Conflicts with the remote", remote::conflicting_edits),
];
