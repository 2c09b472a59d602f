//! Runs the project's own gates.

use std::ffi::OsString;
use std::path::Path;

use crate::base::error::Result;
use crate::base::files;
use crate::base::hash::sha256;
use crate::base::ids::Slice;
use crate::base::name::Name;
use crate::base::process::{self, ProcessEnd};
use crate::proof::run::tail;
use crate::proof::work::Work;

/// One of the project's own gates, and how far its run has come.
pub struct GateRun {
    pub name: Name,
    pub command: String,
    pub progress: GateRunState,
}

/// Whether one of the project's own gates applies, and how its command ended.
pub enum GateRunState {
    /// The gate does not apply, for this reason.
    Exempt(String),
    Pending,
    /// A flow names it, and the config does not.
    Undeclared,
    Passed,
    PassedBefore,
    Failed {
        ending: ProcessEnd,
        tail: String,
    },
}

/// The work that the project's own gates run on, and the limits of their runs.
pub struct GateEnv<'a> {
    /// The slice, unless the change has no plan.
    pub slice: Option<&'a Slice>,
    pub work: &'a Work<'a>,
    /// The project's folder, in the worktree that holds the work.
    pub dir: &'a Path,
    pub limit_ms: u64,
    /// Whether a pass on the same tree stands for a run.
    pub trusts_passes: bool,
}

impl<'a> GateEnv<'a> {
    pub fn new(slice: Option<&'a Slice>, work: &'a Work<'a>) -> Self {
        let project = work.snapshot.project;
        let limit_ms = project.config.verification.test_timeout_ms.get();
        Self { slice, work, dir: &project.root, limit_ms, trusts_passes: true }
    }
}

impl GateRun {
    pub fn is_pending(&self) -> bool {
        matches!(self.progress, GateRunState::Pending)
    }

    pub fn run(&mut self, GateEnv { slice, work, dir, limit_ms, trusts_passes }: &GateEnv) -> Result<()> {
        let (project, tree) = (work.snapshot.project, work.snapshot.whole);
        let env = [
            ("CADENCE_GATE", self.name.to_string()),
            ("CADENCE_SLICE", slice.map(Slice::to_string).unwrap_or_default()),
            ("CADENCE_PLAN", slice.map(Slice::plan_path).unwrap_or_default()),
            ("CADENCE_BASE", work.base.commit.map(|commit| commit.to_string()).unwrap_or_default()),
        ];
        // The key names the whole tree, since a gate may read the plan, or be a script under .cadence/.
        let key = sha256(&serde_json::json!([self.command, env, tree]).to_string());
        let last_pass = project.repo.own_path(&format!("cache/{}/{}", project.in_repo("passed"), self.name));
        if *trusts_passes && files::read(&last_pass)?.is_some_and(|kept| kept == key) {
            self.progress = GateRunState::PassedBefore;
            return Ok(());
        }
        let env = env.map(|(name, value)| (OsString::from(name), OsString::from(value)));
        let finished = process::shell(&self.command, dir, &env, *limit_ms)?;
        self.progress = match finished.ending {
            ProcessEnd::Exited(0) => GateRunState::Passed,
            ending => GateRunState::Failed { ending, tail: tail(&finished.output) },
        };
        // A gate that changed the tree has not judged the tree that the key names.
        let holds = finished.ending.passed()
            && *trusts_passes
            && (*dir != project.root || work.snapshot.scratch.capture()? == tree);
        files::write_cache(&last_pass, if holds { &key } else { "" });
        Ok(())
    }
}
