//! Checks for files and settings that an older version wrote.

use serde_json::Value;

use super::{DoctorEnv, DoctorFinding, Fix};
use crate::agents::hosts::instructions::{WithoutMarkers, write_block};
use crate::agents::hosts::{EditAction, FileEdit, Host};
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::report::{abridged, count, list};
use crate::model::config::{self, keys};
use crate::model::project::Project;

/// Plans the edit of each instructions file whose managed block is not the one that this version writes.
fn stale_blocks(project: &Project) -> Result<Vec<FileEdit>> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for &host in Host::ALL {
        let edit = write_block(project, host, WithoutMarkers::Keep)?;
        if edit.action == EditAction::Update
            && edit.had_text()
            && edits.iter().all(|known| known.path != edit.path)
        {
            edits.push(edit);
        }
    }
    Ok(edits)
}

pub fn managed_blocks(env: &DoctorEnv) -> Result<DoctorFinding> {
    let edits = stale_blocks(env.project()?)?;
    let mut changes = Vec::new();
    for edit in &edits {
        let (file, lines) = (edit.path.display(), edit.changed_lines());
        changes.extend(lines.iter().map(|line| format!("{file}: {}", abridged(line, 160))));
        if lines.is_empty() {
            changes.push(format!("{file}: only the layout differs"));
        }
    }
    let action =
        format!("rewrite the managed block of {}", list(edits.iter().map(|edit| edit.path.display())));
    let rewrite = Fix::new("managed-blocks", action, |env| {
        let project = env.project()?;
        for edit in stale_blocks(project)? {
            edit.apply(&project.root)?;
        }
        Ok(())
    });
    Ok(DoctorFinding::warning(
        "a managed block of instructions differs from the one that this version writes",
        "`git cadence doctor --fix` adds the lines marked + and drops those marked -, and keeps all outside the block",
    )
    .fixed_by(rewrite)
    .if_any(changes, "no managed block is out of date"))
}

/// The job is the user's to edit, so only the scripts in it are compared, and there is no repair.
pub fn ci_job(env: &DoctorEnv) -> Result<DoctorFinding> {
    const SCRIPTS: [(&str, &str); 2] = [
        ("installs this tool", include_str!("../../../hooks/ci/install.sh")),
        ("fetches the records", include_str!("../../../hooks/ci/fetch.sh")),
    ];
    let (top, mut outdated) = (&env.project()?.repo.root, Vec::new());
    for folder in [".github/workflows", ".gitlab"].into_iter().filter(|folder| top.join(folder).is_dir()) {
        for name in files::names(&top.join(folder))?.iter().filter(|name| name.starts_with("cadence-verify"))
        {
            let path = format!("{folder}/{name}");
            let job = Project::read_source(top, &path)?.unwrap_or_default();
            if !job.contains("Written by `git cadence init --ci") {
                continue;
            }
            for (purpose, script) in SCRIPTS {
                let commands = script.lines().map(str::trim).filter(|line| !line.starts_with('#'));
                if let lacking @ [first, ..] =
                    &Vec::from_iter(commands.filter(|line| !job.contains(line)))[..]
                {
                    let (lines, first) = (count(lacking.len(), "line"), abridged(first, 80));
                    outdated
                        .push(format!("{path} lacks {lines} of the script that {purpose}, from `{first}`"));
                }
            }
        }
    }
    Ok(DoctorFinding::warning(
        "a CI job differs from the one that this version writes",
        "--fix leaves it, since you may have edited it; `git cadence init --ci HOST --ci-source SOURCE --force` replaces it",
    )
    .if_any(outdated, "no CI job of `init --ci` is out of date"))
}

/// There is no repair, because these settings change what a settle refuses.
pub fn settings(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let file = project.read(config::PATH)?.as_deref().map_or(Ok(Value::Null), config::parse_json)?;
    let in_effect = serde_json::to_value(&project.config).doing(|| "could not encode the config")?;
    let mut unset = Vec::new();
    for (section, name, value) in config::NEW_PROJECT_SETTINGS {
        if file[section][name].is_null() {
            let key = keys::find(&format!("{section}.{name}"))?;
            let now = in_effect[section][name].as_str().unwrap_or_default();
            unset
                .push(format!("{} is `{now}` here, and `{value}` in a new project. {}", key.name, key.about));
        }
    }
    Ok(DoctorFinding::warning(
        "the config lacks settings that `init` writes today",
        "--fix leaves them, since they change what is refused; choose either value with `git cadence config set KEY VALUE`",
    )
    .if_any(unset, "the config has every setting that `init` writes today"))
}
