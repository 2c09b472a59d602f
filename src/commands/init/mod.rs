//! `init` sets a project up. Everything is planned before anything is written.

mod ci;
mod scaffold;

use serde::Serialize;

use self::ci::CiSetup;
use self::scaffold::ProjectScaffold;
use super::args::hooks_offer::summary;
use super::args::host_offer::HostOfferResult;
use crate::agents::hosts::instructions::{WithoutMarkers, write_block};
use crate::agents::hosts::{self, EditAction, FileEdit, Host};
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text};
use crate::commands::args::{hooks_offer, host_offer};
use crate::model::config;
use crate::model::project::Project;
use crate::proof::detect::Detected;
use crate::proof::{command_trial, detect};
use crate::storage::git::Repo;
use crate::team::githooks::HookSetup;
use crate::workflow::Context;
use crate::workflow::config::survey;
use crate::workflow::config::survey::with_project_files;

// The arguments of `init`.
#[derive(clap::Args, Debug, Default)]
pub struct Args {
    #[command(flatten)]
    scaffold: scaffold::Args,
    /// Make this folder the project, and not the nearest one with a manifest or the repository's top
    #[arg(long)]
    here: bool,
    #[command(flatten)]
    hooks: hooks_offer::HooksOffer,
    #[command(flatten)]
    ci: ci::Args,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    host: host_offer::HostOffer,
    /// The same as --wire-host, --demo and --activate together
    #[arg(long)]
    full: bool,
    /// Only write the managed block of CLAUDE.md
    #[arg(long)]
    claude_md: bool,
    /// Only write the managed block of AGENTS.md
    #[arg(long)]
    agents_md: bool,
}

/// The report of `init`: what it wrote, or would write.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InitReport {
    dry_run: bool,
    already_initialized: bool,
    /// The new project, which is absent when `init` only adds to one that exists.
    #[serde(flatten)]
    setup: Option<ProjectScaffold>,
    hooks: Option<HookSetup>,
    ci: Option<CiSetup>,
    host_wire: Option<HostOfferResult>,
    /// The edits of the instructions files that a flag asked for by name.
    instructions: Vec<FileEdit>,
}

/// What the project's files say about it.
struct ProjectFacts {
    detected: Detected,
    package_name: Option<String>,
    /// What keeps the detected test command from running on this machine.
    obstacle: Option<String>,
}

pub fn run(cx: &Context, mut args: Args) -> Result<InitReport> {
    if args.full {
        (args.host.wire_host, args.scaffold.demo, args.scaffold.activate) = (true, true, true);
    }
    let repo = Repo::open(&cx.dir)?;
    let root = if args.here { cx.dir.clone() } else { survey::nearest_project_root(&repo, &cx.dir)? };
    Project::refuse_sparse(&repo, &root)?;
    let mut project = Project::at(repo, &root);
    let (dry_run, already_initialized) = (args.dry_run, root.join(config::PATH).exists());
    let mut block_hosts = Vec::new();
    if args.claude_md {
        block_hosts.push(Host::Claude);
    }
    if args.agents_md {
        block_hosts.push(Host::Codex);
    }
    let only_adds = already_initialized
        && (args.ci.ci.is_some() || !block_hosts.is_empty())
        && args.scaffold == scaffold::Args::default();
    let named = args.host.named()?;
    if already_initialized && !only_adds && !dry_run {
        return Err(Error::bad_input(format!("{} is already initialized: it has {}", root.display(), config::PATH))
            .hint("change it with `git cadence config set`; for a further project in a subfolder, use `git cadence init --here`")
            .hint("`git cadence onboard` makes a clone ready, `host install` sets up a coding agent, and `init --ci` adds a CI job"));
    }

    let found = survey(&project)?;
    let languages = found.detected.languages.clone();
    let wants_hooks =
        !dry_run && (!only_adds || args.hooks.hooks) && args.hooks.is_accepted(cx, &project.repo)?;
    let setup = if only_adds {
        project = cx.configured(project)?;
        None
    } else {
        Some(scaffold::plan(cx, &mut project, args.scaffold, found, dry_run)?)
    };
    let ci = CiSetup::plan(&project, &languages, &args.ci, dry_run)?;
    let wires = !only_adds || named.is_some() || args.host.wire_host;
    let host_wire = wires.then(|| args.host.plan(cx, &project, dry_run)).transpose()?;
    let instructions = block_hosts.into_iter().map(|host| write_block(&project, host, WithoutMarkers::Keep));
    let instructions = instructions.collect::<Result<Vec<_>>>()?;
    let mut hooks = None;
    if !dry_run {
        if let Some(setup) = &setup {
            setup.write(&project)?;
        }
        if let Some(ci) = &ci {
            ci.write(&project)?;
        }
        for edit in &instructions {
            edit.apply(&project.root)?;
        }
        if !only_adds || wants_hooks {
            hooks = Some(hooks_offer::install_if_accepted(&project.repo, wants_hooks)?);
        }
    }
    let host_wire = host_wire.map(|planned| planned.apply(&project)).transpose()?;
    Ok(InitReport { dry_run, already_initialized, setup, hooks, ci, host_wire, instructions })
}

fn survey(project: &Project) -> Result<ProjectFacts> {
    with_project_files(project, |survey| {
        let detected = detect::detect(survey)?;
        let obstacle = command_trial::obstacle(detected.test_command.as_deref().unwrap_or_default(), survey)?;
        Ok(ProjectFacts { detected, package_name: detect::project_name(survey)?, obstacle })
    })
}

impl Report for InitReport {
    fn text(&self, out: &mut Text) {
        if let Some(setup) = &self.setup {
            setup.text(out, self.dry_run, self.already_initialized);
        }
        if let Some(hooks) = &self.hooks {
            out.line(format!("  git hooks     {}", summary(hooks)));
        }
        if let Some(host_wire) = &self.host_wire {
            out.line(format!("  agent         {}", host_wire.in_brief()));
            host_wire.details(out);
        }
        hosts::show_edits(out, &self.instructions, self.dry_run);
        for edit in self.instructions.iter().filter(|edit| edit.action == EditAction::Unchanged) {
            out.line(format!("{} is up to date.", edit.path.display()));
        }
        if let Some(ci) = &self.ci {
            ci.text(out, self.dry_run);
        }
        if let Some(setup) = &self.setup
            && !self.dry_run
        {
            if self.host_wire.as_ref().is_some_and(|host| host.wired) && setup.provider.is_none() {
                out.line(
                    "Your agent's model can review each flagged change, for what no check can see: run `git cadence config set \
                     verifier.provider host-cli` and `git cadence config set verifier.when review`.",
                );
            }
            if self.host_wire.as_ref().is_some_and(|host| host.wired) {
                out.line(
                    "`git cadence agent-prompt` prints a prompt that has your agent write the first plan.",
                );
            }
            out.next(setup.next());
        }
    }
}
