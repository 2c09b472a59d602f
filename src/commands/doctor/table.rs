//! Every check, in the order of the report. One that returns an error is `indeterminate`.

use super::{DoctorEnv, DoctorFinding, agents, ledgers, loop_state, remote, setup, store, testing};
use crate::base::error::Result;

type DoctorCheck = fn(&DoctorEnv) -> Result<DoctorFinding>;

pub const CHECKS: &[(&str, DoctorCheck)] = &[
    ("git", setup::git),
    ("initialized", setup::initialized),
    ("config", setup::config),
    ("plans-ignored", setup::plans_ignored),
    ("state-tracked", setup::state_tracked),
    ("git-hooks", setup::git_hooks),
    ("git-locks", setup::git_locks),
    ("roadmap-currency", setup::roadmap_currency),
    ("test-setup", testing::setup),
    ("coverage-mode-language-support", testing::languages),
    ("host-hooks", agents::claude_hooks),
    ("host-commands", agents::claude_commands),
    ("codex-hooks", agents::codex_hooks),
    ("codex-prompts", agents::codex_skills),
    ("codex-agents-md", agents::codex_instructions),
    ("codex-cadence-command", agents::codex_command),
    ("verification-readiness", agents::readiness),
    ("conduction-reachability", agents::reachability),
    ("conduction-drift-streak", agents::drift_streak),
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
    ("store-remote", remote::in_step),
    ("unpublished-records", remote::unpublished),
    ("ledger-remote-collision", remote::rival_edits),
];
