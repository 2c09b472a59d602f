//! Checks of what is installed for each agent host. A host's adapter says which of them apply to it.

use std::path::Path;

use super::{DoctorEnv, DoctorFinding, Fix, Prominence};
use crate::agents::hosts::instructions::{WithoutMarkers, write_block};
use crate::agents::hosts::{
    DisabledHooks, EditAction, FileEdit, HookGap, Host, HostChanges, HostCheck, HostSetup, commands,
    mcp_entry,
};
use crate::base::error::Result;
use crate::base::process::find_program;

pub fn check(env: &DoctorEnv, host: Host, check: HostCheck) -> Result<DoctorFinding> {
    match check {
        HostCheck::Hooks => hooks(env, host),
        HostCheck::Commands { required } => command_files(env, host, required),
        HostCheck::Instructions { fix_id, refresh } => instructions(env, host, fix_id, refresh),
        HostCheck::ProgramOnPath => program_on_path(env, host),
    }
}

pub fn title(host: Host, check: HostCheck) -> String {
    let subject = match check {
        HostCheck::Hooks => "Hooks",
        HostCheck::Commands { .. } => "Commands",
        HostCheck::Instructions { .. } => "Instructions",
        HostCheck::ProgramOnPath => "PATH",
    };
    format!("{subject} for {}", host.adapter().title())
}

fn unused(host: Host) -> DoctorFinding {
    DoctorFinding::ok(format!("the project does not use {}", host.adapter().title()))
        .shown(Prominence::Hidden)
}

/// Returns a warning that installing again would clear. `--fix` does that only with `--wire-host`.
fn stale(env: &DoctorEnv, host: Host, detail: &str) -> DoctorFinding {
    let finding = DoctorFinding::warning(detail, format!("run `git cadence host install {host}`"));
    if !env.wire_host {
        return finding;
    }
    let adapter = host.adapter();
    finding.fixed_by(Fix::new(
        adapter.reinstall_fix_id(),
        format!("set {} up again", adapter.title()),
        move |env| {
            let project = env.project()?;
            HostChanges::plan(project, &HostSetup::defaults(host), false)?.apply(project).map(drop)
        },
    ))
}

fn hooks(env: &DoctorEnv, host: Host) -> Result<DoctorFinding> {
    let (project, adapter) = (env.project()?, host.adapter());
    let (root, path) = (&project.root, Path::new(adapter.settings_file()));
    if let Some(DisabledHooks { file, key }) = adapter.disabled_hooks(root)? {
        return Ok(DoctorFinding::warning(
            format!("{file} sets {key}, so no hook runs"),
            "take that key out",
        ));
    }
    if !adapter.is_used(project)? {
        return Ok(unused(host));
    }
    Ok(match adapter.installed_hook_command(root) {
        Err(error) => DoctorFinding::warning(error.chain(), "fix the file"),
        Ok(None) => stale(env, host, &format!("{} has none of this tool's hooks", path.display())),
        Ok(Some(command))
            if !command.trim_end_matches(" --prove").ends_with(&format!("host hook {host}")) =>
        {
            stale(env, host, "the hooks still call CADENCE 1.65")
        }
        Ok(Some(command)) if adapter.edit_hooks(root, path, Some(&command))?.changes_anything() => {
            stale(env, host, "some hooks are missing or out of date")
        }
        // A host lets an edit through when it cannot start the hook.
        Ok(Some(command)) => match shlex::split(&command).unwrap_or_default().first() {
            Some(program) if !program.contains(['$', '=']) && find_program(program).is_none() => {
                DoctorFinding::warning(
                    format!("the hooks call `{program}`, which is not found, so they check nothing"),
                    "put it on PATH",
                )
            }
            _ => match adapter.hook_gap(project, &command)? {
                Some(HookGap { cause, remedy }) => DoctorFinding::warning(cause, remedy),
                None => DoctorFinding::ok(format!("installed in {}", path.display())),
            },
        },
    })
}

fn command_files(env: &DoctorEnv, host: Host, required: bool) -> Result<DoctorFinding> {
    let project = env.project()?;
    let is_wanted = required && host.adapter().is_used(project)?;
    let edits = commands::edits(&project.root, &HostSetup::defaults(host), Some("git cadence"))?;
    if !is_wanted && edits.iter().all(|edit| matches!(edit.action, EditAction::Create | EditAction::Kept)) {
        return Ok(DoctorFinding::ok("none is installed"));
    }
    let outdated = edits.iter().filter(|edit| edit.changes_anything()).map(|edit| edit.path.display());
    Ok(stale(env, host, "some are missing, out of date, or tied to one machine's paths")
        .if_any(outdated, "they are current"))
}

fn instructions(env: &DoctorEnv, host: Host, fix_id: &'static str, refresh: &str) -> Result<DoctorFinding> {
    let adapter = host.adapter();
    if !adapter.is_used(env.project()?)? {
        return Ok(unused(host));
    }
    let file = adapter.instructions_file();
    let plan = move |env: &DoctorEnv| write_block(env.project()?, host, WithoutMarkers::Keep);
    Ok(match plan(env)? {
        FileEdit { note: Some(note), .. } => {
            DoctorFinding::warning(format!("{file} tells {} nothing of the loop", adapter.title()), note)
        }
        edit if edit.changes_anything() => DoctorFinding::warning(
            format!("the managed block of {file} is missing or out of date"),
            format!("run `git cadence {refresh}`"),
        )
        .fixed_by(Fix::new(fix_id, format!("write the managed block of {file}"), move |env| {
            plan(env)?.apply(&env.project()?.root)
        })),
        _ => DoctorFinding::ok(format!("{file} has the managed block")),
    })
}

pub fn mcp_command(env: &DoctorEnv) -> Result<DoctorFinding> {
    let root = &env.project()?.root;
    let programs = mcp_entry::programs(root)?;
    let is_missing =
        |name: &str| !name.contains('$') && find_program(name).is_none() && !root.join(name).is_file();
    let missing = programs
        .iter()
        .filter(|(_, name)| is_missing(name))
        .map(|(file, name)| format!("`{name}` in {file}"));
    let fine =
        if programs.is_empty() { "no file of the project lists the server" } else { "its program is found" };
    Ok(DoctorFinding::warning(
        "a coding agent cannot start the MCP server, whose program is not found",
        "put it on PATH, or write `git-cadence` there",
    )
    .if_any(missing, fine))
}

fn program_on_path(env: &DoctorEnv, host: Host) -> Result<DoctorFinding> {
    let adapter = host.adapter();
    Ok(if !adapter.is_used(env.project()?)? {
        unused(host)
    } else if find_program("git-cadence").is_some() {
        DoctorFinding::ok("git-cadence is on PATH")
    } else {
        DoctorFinding::warning(
            format!("{} cannot run `git cadence`", adapter.title()),
            "put git-cadence on PATH",
        )
    })
}
