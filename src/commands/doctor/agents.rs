//! Checks of the coding agents' wiring, and of the reviewers.

use std::path::Path;

use super::{DoctorEnv, DoctorFinding, Fix};
use crate::agents::hosts;
use crate::agents::hosts::{EditAction, FileEdit, Host, HostSetup, START, Unmarked, commands, settings};
use crate::base::error::Result;
use crate::base::process::find_program;
use crate::model::policy::Provider;
use crate::model::project::Project;
use crate::model::record::streak;
use crate::model::review::ReviewKind;
use crate::workflow::config::reviewers::{is_selected, unready};

fn rewire(subject: &DoctorEnv, host: Host) -> Result<()> {
    let project = subject.project()?;
    HostSetup::usual(host).install(project)?.iter().try_for_each(|edit| edit.apply(&project.root))
}

fn stale(subject: &DoctorEnv, host: Host, detail: &str) -> DoctorFinding {
    let fix = match host {
        Host::Claude => Fix {
            id: "host-install",
            action: "wire Claude Code again",
            apply: |subject| rewire(subject, Host::Claude),
        },
        Host::Codex => Fix {
            id: "codex-host-install",
            action: "wire Codex again",
            apply: |subject| rewire(subject, Host::Codex),
        },
    };
    DoctorFinding::warning(detail, format!("run `git cadence host install {host}`"))
        .fixed_by(subject.wire_host.then_some(fix))
}

fn uses_codex(project: &Project) -> Result<bool> {
    Ok(project.root.join(".codex").is_dir()
        || project.read(Host::Codex.instructions())?.is_some_and(|text| text.contains(START)))
}

fn hooks(subject: &DoctorEnv, host: Host, is_used: bool) -> Result<DoctorFinding> {
    let (root, path) = (&subject.project()?.root, Path::new(host.settings()));
    if !is_used {
        return Ok(DoctorFinding::ok(format!("the project does not use {}", host.title())));
    }
    Ok(match settings::installed_command(root, host) {
        Err(error) => DoctorFinding::warning(error.chain(), "mend the file"),
        Ok(None) => stale(subject, host, &format!("{} has none of this tool's hooks", path.display())),
        Ok(Some(command)) if !command.ends_with(&format!("host hook {host}")) => {
            stale(subject, host, "the hooks still call CADENCE 1.65")
        }
        Ok(Some(command)) if settings::hooks(root, path, host, Some(&command))?.changes_anything() => {
            stale(subject, host, "some hooks are missing or out of date")
        }
        // A host lets an edit through when it cannot start the hook.
        Ok(Some(command)) => match shlex::split(&command).unwrap_or_default().first() {
            Some(program) if !program.contains(['$', '=']) && find_program(program).is_none() => {
                DoctorFinding::warning(
                    format!("the hooks call `{program}`, which is not found, so they check nothing"),
                    "put it on PATH",
                )
            }
            _ => DoctorFinding::ok(format!("installed in {}", path.display())),
        },
    })
}

pub fn claude_hooks(subject: &DoctorEnv) -> Result<DoctorFinding> {
    if let Some(path) = settings::disabled_in(&subject.project()?.root)? {
        return Ok(DoctorFinding::warning(
            format!("{path} sets disableAllHooks, so no hook runs"),
            "take that key out",
        ));
    }
    hooks(subject, Host::Claude, subject.project()?.root.join(Host::Claude.settings()).exists())
}

pub fn codex_hooks(subject: &DoctorEnv) -> Result<DoctorFinding> {
    hooks(subject, Host::Codex, uses_codex(subject.project()?)?)
}

fn command_files(subject: &DoctorEnv, host: Host, is_wanted: bool) -> Result<DoctorFinding> {
    let edits = commands::edits(&subject.project()?.root, &HostSetup::usual(host), Some("git cadence"));
    let edits = edits.into_iter().collect::<Result<Vec<_>>>()?;
    if !is_wanted && edits.iter().all(|edit| matches!(edit.action, EditAction::Create | EditAction::Kept)) {
        return Ok(DoctorFinding::ok("none is installed"));
    }
    let behind =
        edits.iter().filter(|edit| edit.changes_anything()).map(|edit: &FileEdit| edit.path.display());
    Ok(stale(subject, host, "some are missing, out of date, or tied to one machine's paths")
        .if_any(behind, "they are current"))
}

pub fn claude_commands(subject: &DoctorEnv) -> Result<DoctorFinding> {
    command_files(subject, Host::Claude, false)
}

pub fn codex_skills(subject: &DoctorEnv) -> Result<DoctorFinding> {
    command_files(subject, Host::Codex, uses_codex(subject.project()?)?)
}

pub fn codex_instructions(subject: &DoctorEnv) -> Result<DoctorFinding> {
    fn edit(subject: &DoctorEnv) -> Result<FileEdit> {
        hosts::instructions(subject.project()?, Host::Codex, Unmarked::Keep)
    }
    const WRITE: Fix = Fix {
        id: "agents-md",
        action: "write the managed block of AGENTS.md",
        apply: |subject| edit(subject)?.apply(&subject.project()?.root),
    };
    if !uses_codex(subject.project()?)? {
        return Ok(DoctorFinding::ok("the project does not use Codex"));
    }
    Ok(match edit(subject)? {
        FileEdit { note: Some(note), .. } => {
            DoctorFinding::warning("AGENTS.md tells Codex nothing of the loop", note)
        }
        edit if edit.changes_anything() => DoctorFinding::warning(
            "the managed block of AGENTS.md is missing or out of date",
            "run `git cadence init --agents-md`",
        )
        .fixed_by(WRITE),
        _ => DoctorFinding::ok("AGENTS.md has the managed block"),
    })
}

pub fn codex_command(subject: &DoctorEnv) -> Result<DoctorFinding> {
    Ok(match (uses_codex(subject.project()?)?, find_program("git-cadence")) {
        (false, _) => DoctorFinding::ok("the project does not use Codex"),
        (_, Some(_)) => DoctorFinding::ok("git-cadence is on PATH"),
        (_, None) => DoctorFinding::warning("Codex cannot run `git cadence`", "put git-cadence on PATH"),
    })
}

fn is_mock(project: &Project, kind: ReviewKind) -> bool {
    kind.provider_in(&project.config).0 == Provider::Mock
}

pub fn readiness(subject: &DoctorEnv) -> Result<DoctorFinding> {
    let project = subject.project()?;
    if ReviewKind::ALL.iter().all(|kind| is_mock(project, *kind)) {
        return Ok(DoctorFinding::warning(
            "every provider is mock, so no model reviews the work",
            "run `git cadence activate`",
        ));
    }
    Ok(DoctorFinding::warning(
        "some providers lack what they need",
        "give it to them, or choose others with `git cadence activate`",
    )
    .if_any(unready(project), "every provider that is set has what it needs"))
}

pub fn reachability(subject: &DoctorEnv) -> Result<DoctorFinding> {
    let project = subject.project()?;
    let obstacles = [ReviewKind::Code, ReviewKind::Security].into_iter().flat_map(|kind| {
        let profile = (!is_selected(&project.config, kind))
            .then(|| format!("{kind}: no tier has it under the {} profile", project.config.profile));
        profile
            .into_iter()
            .chain(is_mock(project, kind).then(|| format!("{kind}: {}.provider is mock", kind.key())))
    });
    Ok(DoctorFinding::warning(
        "no model reads the code of a slice in these gates",
        "run `git cadence activate --all`, and set a stricter profile or seal them",
    )
    .if_any(obstacles, "a model can be asked for code-review and security-audit"))
}

pub fn drift_streak(subject: &DoctorEnv) -> Result<DoctorFinding> {
    const TOLERATED: usize = 2;
    let streak = streak::without_a_model(subject.project()?)?;
    let detail = format!("settles in a row that no model reviewed: {streak}");
    Ok(if streak > TOLERATED {
        DoctorFinding::warning(detail, "run `git cadence activate`, and settle with --deep")
    } else {
        DoctorFinding::ok(detail)
    })
}
