//! Checks of git, the config and the files around them.

use std::time::Duration;

use super::{DoctorEnv, DoctorFinding, DoctorStatus, Fix, Prominence};
use crate::base::error::Result;
use crate::base::ids::{Phase, Slice};
use crate::base::pattern::pattern;
use crate::model::config;
use crate::model::project::{DIR, Project};
use crate::storage::git;
use crate::storage::git::outbox::{self, Outbox};
use crate::team::githooks::{self, HookStatus};
use crate::workflow::config::lint::warnings;

pub fn git(env: &DoctorEnv) -> Result<DoctorFinding> {
    const OLDEST: (u32, u32) = (2, 38);
    let remedy = format!("install git {}.{} or later", OLDEST.0, OLDEST.1);
    Ok(match git::version(env.dir) {
        Ok(found @ (major, minor)) if found >= OLDEST => {
            DoctorFinding::ok(format!("version {major}.{minor}"))
        }
        Ok((major, minor)) => DoctorFinding::error(format!("version {major}.{minor} is too old"), remedy),
        Err(error) => DoctorFinding::error(error.chain(), remedy),
    })
}

pub fn initialized(env: &DoctorEnv) -> Result<DoctorFinding> {
    Ok(match &env.opened {
        Err(error) => DoctorFinding::of_error(DoctorStatus::Error, error),
        Ok((project, _)) if project.root.join(config::PATH).exists() => {
            DoctorFinding::ok(format!("{} is valid", config::PATH))
        }
        Ok(_) => DoctorFinding::error(
            format!("there is no {}", config::PATH),
            "restore it from git, or run `git cadence init`",
        ),
    })
}

pub fn config(env: &DoctorEnv) -> Result<DoctorFinding> {
    let doubtful = warnings(env.project()?)?;
    let mistakes = env.opened.iter().flat_map(|(_, mistakes)| mistakes);
    Ok(DoctorFinding::warning(
        "some settings may not do what was meant",
        "change them with `git cadence config set KEY VALUE`",
    )
    .if_any(mistakes.chain(&doubtful), "no setting is mistyped or without effect"))
}

pub fn plans_ignored(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let path = Slice::new("00-any".parse()?, 1).plan_path();
    Ok(if project.repo.ignores(&project.in_repo(&path))? {
        DoctorFinding::warning(
            "git ignores new plans, so no pull request would carry one",
            format!("take out the rule that `git check-ignore -v {path}` shows"),
        )
    } else {
        DoctorFinding::ok("git sees new plans")
    })
}

/// Finds tracked files that CADENCE 1.65 rewrites on every step, and that therefore conflict in every merge.
pub fn state_tracked(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let tracked = project.repo.tracked(&project.in_repo(&format!("{DIR}/")))?;
    let is_scratch = |path: &&String| {
        matches!(path.as_str(), "state.json" | "STATE.md" | "mcp-trust.json")
            || path.starts_with("intelligence/context/")
    };
    Ok(DoctorFinding::warning(
        "git tracks working files of CADENCE 1.65",
        "untrack each with `git rm --cached FILE`, and commit",
    )
    .if_any(
        tracked.iter().filter(is_scratch).map(|path| format!("{DIR}/{path}")),
        "no loop state is tracked",
    ))
}

pub fn git_hooks(env: &DoctorEnv) -> Result<DoctorFinding> {
    let install = Fix::new("git-hooks", "install the git hooks", |env| {
        githooks::install(&env.project()?.repo).map(drop)
    });
    let state = githooks::HookSetup::of(&env.project()?.repo)?;
    let problem = |detail| DoctorFinding::warning(detail, "run `git cadence doctor --fix`").fixed_by(install);
    Ok(match state.status {
        HookStatus::Installed => DoctorFinding::ok(format!("installed in {}", state.folder.display())),
        HookStatus::Broken => {
            problem("some are missing or out of date, so a push may leave its records behind")
        }
        HookStatus::Absent => {
            problem("none is installed, so a push leaves the records to `git cadence sync`")
                .shown(Prominence::Note)
        }
    })
}

/// There is no repair, because only a person can know that no git command is running, such as one that waits
/// for an editor.
pub fn git_locks(env: &DoctorEnv) -> Result<DoctorFinding> {
    let locks = env.project()?.repo.locks_older_than(Duration::from_secs(60))?;
    Ok(DoctorFinding::warning(
        "lock files have blocked git for over a minute",
        "once no git command is running, delete them",
    )
    .if_any(locks.iter().map(|path| path.display()), "git has left no lock file behind"))
}

pub fn sandbox(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let refused = Outbox::refused_in(&project.root)?;
    Ok(if !project.repo.has_a_writable_git_dir() && !project.repo.uses_outbox() {
        DoctorFinding::warning(
            "neither the git directory nor .cadence/ can be written, so no step of the loop can be recorded",
            "start the agent in the project's own folder, in a mode that may write there, such as Codex's `--sandbox workspace-write`",
        )
    } else if project.repo.uses_outbox() {
        DoctorFinding::warning(
            format!(
                "the git directory is read-only, as in Codex's sandbox, so the loop's writes wait in {}",
                outbox::DIR
            ),
            "commit, push and `sync` outside the sandbox; any hook or command there takes the writes in",
        )
    } else if let Some(root) = Outbox::waiting_near(&project.root).first() {
        DoctorFinding::warning(
            format!("writes from a sandbox still wait in {}", root.join(outbox::DIR).display()),
            "let the agent's command end, and run `git cadence status`, which takes them in or says why it cannot",
        )
    } else {
        DoctorFinding::warning(
            "writes from a sandbox were refused",
            "take those steps again, and delete the folder",
        )
        .if_any(refused, "the git directory can be written")
    })
}

pub fn roadmap_currency(env: &DoctorEnv) -> Result<DoctorFinding> {
    const TOLERATED: u32 = 10;
    let project = env.project()?;
    let newest = Project::phases_at(&project.root)?.iter().map(Phase::number).max().unwrap_or(0);
    let mut behind = Vec::new();
    for path in ["ROADMAP.md", "MILESTONES.md"].map(|name| format!("{DIR}/{name}")) {
        let text = Project::read_source(&project.root, &path)?.unwrap_or_default();
        let headings = pattern!(r"(?im)^\W*[#*+-][^\w\n]*phases?[ \t]+(?:\d+[ \t]*[-–][ \t]*)?(\d+)\b");
        let last = headings.captures_iter(&text).filter_map(|found| found[1].parse::<u32>().ok()).max();
        let last = last.filter(|last| newest.saturating_sub(*last) > TOLERATED);
        behind.extend(last.map(|last| format!("{path} ends at phase {last}")));
    }
    Ok(DoctorFinding::warning(format!("the work has reached phase {newest}"), "add the phases since then")
        .if_any(behind, format!("no roadmap is more than {TOLERATED} phases behind")))
}
