//! `host install` and `host uninstall` add and remove a host's hooks, commands and instructions.

use std::path::PathBuf;

use serde::Serialize;

use crate::agents::hosts::instructions::WithoutMarkers;
use crate::agents::hosts::{DisabledHooks, Host, HostChanges, HostSetup, program};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::report::{Report, Text};
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::config::survey;

// The arguments that `host install` and `host uninstall` share.
#[derive(clap::Args, Debug)]
pub struct HostArgs {
    /// The coding agent [default: each one whose files the project has]
    host: Option<Host>,
    /// The project's folder [default: the nearest]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// The file for the hooks, from that folder [default: the host's own]
    #[arg(long, value_name = "PATH", requires = "host")]
    settings: Option<PathBuf>,
    /// For Codex, also the machine-wide prompts in this folder, where CADENCE 1.65 put its own
    #[arg(long, value_name = "DIR", requires = "host")]
    codex_home: Option<PathBuf>,
    /// Leave the hooks alone
    #[arg(long)]
    no_hooks: bool,
    /// Leave the commands or skills alone
    #[arg(long)]
    no_commands: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

// The arguments of `host install`.
#[derive(clap::Args, Debug)]
pub struct HostInstallArgs {
    #[command(flatten)]
    target: HostArgs,
    /// Prove each turn's change when the agent stops, and send it back once if that fails; it needs no `init`
    #[arg(long, conflicts_with = "no_hooks")]
    prove: bool,
    /// For Claude Code, stop it asking about the commands that neither approve nor bypass
    #[arg(long, conflicts_with_all = ["no_hooks", "settings"])]
    allow_commands: bool,
    /// How a hook starts this tool [default: git-cadence]
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
    /// How the agent starts it [default: git cadence]
    #[arg(long, value_name = "COMMAND")]
    cadence: Option<String>,
    /// Use this very program's path for both
    #[arg(long, conflicts_with_all = ["command", "cadence"])]
    local: bool,
    #[arg(long, help = format!(
        "Append the managed block to a {} that has none",
        Host::alternatives(|host| host.adapter().instructions_file())
    ))]
    add_block: bool,
}

/// The report of an install or an uninstall: of the host that was named, or of each one that was found.
#[derive(Serialize)]
#[serde(untagged)]
pub enum HostsReport {
    Named(HostChanges),
    Found { hosts: Vec<HostChanges> },
}

impl HostArgs {
    fn open(&self, cx: &Context, needs_init: bool) -> Result<Project> {
        if self.codex_home.is_some() && self.host != Some(Host::Codex) {
            return Err(Error::new("--codex-home is for codex alone"));
        }
        let cx = cx.at(self.cwd.as_deref())?;
        if needs_init { cx.project() } else { Ok(survey::project_or_bare(&cx)?.0) }
    }

    fn setup(&self, cx: &Context, host: Host) -> HostSetup {
        let mut setup = HostSetup::defaults(host);
        setup.home = self.codex_home.as_ref().map(|home| cx.dir.join(home));
        if self.no_hooks {
            setup.settings = None;
        } else if let Some(path) = &self.settings {
            setup.settings = Some(path.clone());
        }
        if self.no_commands {
            setup.program = None;
        }
        setup
    }

    /// Applies what `plan` gives for each of `hosts`.
    fn apply(
        &self,
        project: &Project,
        hosts: &[Host],
        plan: &dyn Fn(Host) -> Result<HostChanges>,
    ) -> Result<HostsReport> {
        if let Some(host) = self.host {
            return plan(host)?.apply(project).map(HostsReport::Named);
        }
        // A file that cannot be understood stops all of it. Hosts share files, so each is then planned afresh.
        for &host in hosts {
            plan(host).map_err(|error| {
                error.hint(format!("that file is for {host}; name each other host to go on without it"))
            })?;
        }
        let hosts = hosts.iter().map(|&host| plan(host)?.apply(project)).collect::<Result<_>>()?;
        Ok(HostsReport::Found { hosts })
    }
}

pub fn install(cx: &Context, args: HostInstallArgs) -> Result<HostsReport> {
    let project = args.target.open(cx, !args.prove)?;
    let hosts = args.target.host.map_or_else(|| Host::in_use(&project.root), |host| vec![host]);
    if hosts.is_empty() {
        return Err(Error::new("the project shows no sign of any coding agent")
            .hint(format!("name one: {}", Host::alternatives(Host::as_str))));
    }
    if args.allow_commands && !hosts.contains(&Host::Claude) {
        return Err(Error::new("--allow-commands is for claude alone"));
    }
    let quoted_path = || {
        let path = std::env::current_exe().doing(|| "could not find this program's path")?;
        shlex::try_quote(&path.to_string_lossy())
            .map(String::from)
            .doing(|| "could not quote this program's path")
    };
    let local = args.local.then(quoted_path).transpose()?;
    let writes_default_hooks = local.is_none() && args.command.is_none() && !args.target.no_hooks;
    if writes_default_hooks && let Some(path) = program::required_path() {
        cx.console.warn(&format!(
            "the hooks start {}, so they work only on this machine, and only while that file is there; \
             for hooks that a team shares, put git-cadence on PATH and add `--command git-cadence`",
            path.display()
        ));
    }
    for host in &hosts {
        if let Some(DisabledHooks { file, key }) = host.adapter().disabled_hooks(&project.root)? {
            cx.console.warn(&format!("{file} sets {key}, so no hook will run"));
        }
    }
    let offers_rules = hosts.contains(&Host::Claude) && !args.allow_commands && !args.prove;
    if offers_rules && !Host::Claude.adapter().is_wired(&project.root) {
        cx.console.tell(|out| {
            out.aside(|out| out.line("With `--allow-commands`, Claude Code stops asking about the commands that neither approve nor bypass."));
        });
    }
    args.target.apply(&project, &hosts, &|host| {
        let mut setup = args.target.setup(cx, host);
        (setup.proves_each_turn, setup.allows_commands) = (args.prove, args.allow_commands);
        setup.hook_program = args.command.clone().or(local.clone()).unwrap_or(setup.hook_program);
        setup.program =
            setup.program.map(|default| args.cadence.clone().or(local.clone()).unwrap_or(default));
        setup.without_markers = if args.add_block { WithoutMarkers::Append } else { WithoutMarkers::Keep };
        HostChanges::plan(&project, &setup, args.target.dry_run)
    })
}

pub fn uninstall(cx: &Context, target: HostArgs) -> Result<HostsReport> {
    let project = target.open(cx, false)?;
    let wired: Vec<_> =
        Host::ALL.iter().copied().filter(|host| host.adapter().is_wired(&project.root)).collect();
    target.apply(&project, &wired, &|host| {
        HostChanges::plan_uninstall(&project, &target.setup(cx, host), target.dry_run)
    })
}

impl Report for HostsReport {
    fn text(&self, out: &mut Text) {
        match self {
            Self::Named(changes) => changes.text(out),
            Self::Found { hosts } if hosts.is_empty() => out.line("No coding agent is set up."),
            Self::Found { hosts } => {
                for changes in hosts {
                    changes.text(out);
                }
            }
        }
    }
}
