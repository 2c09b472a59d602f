//! `host install` and `host uninstall` add and remove a host's hooks, commands and instructions.

use std::path::PathBuf;

use crate::agents::hosts::instructions::WithoutMarkers;
use crate::agents::hosts::{DisabledHooks, Host, HostChanges, HostSetup};
use crate::base::error::{Error, ErrorContext, Result};
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::config::survey;

// The arguments that `host install` and `host uninstall` share.
#[derive(clap::Args, Debug)]
pub struct HostArgs {
    host: Host,
    /// The project's folder [default: the nearest]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[arg(long, value_name = "PATH", help = format!(
        "The file for the hooks, from that folder [default: {}]",
        Host::alternatives(|host| host.adapter().settings_file())
    ))]
    settings: Option<PathBuf>,
    /// For Codex, also the machine-wide prompts in this folder, where CADENCE 1.65 put its own
    #[arg(long, value_name = "DIR")]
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

impl HostArgs {
    fn open(&self, cx: &Context, needs_init: bool) -> Result<(Project, HostSetup)> {
        if self.codex_home.is_some() && self.host != Host::Codex {
            return Err(Error::new("--codex-home is for codex alone"));
        }
        let mut setup = HostSetup::defaults(self.host);
        setup.home = self.codex_home.as_ref().map(|home| cx.dir.join(home));
        if self.no_hooks {
            setup.settings = None;
        } else if let Some(path) = &self.settings {
            setup.settings = Some(path.clone());
        }
        if self.no_commands {
            setup.program = None;
        }
        let cx = cx.at(self.cwd.as_deref())?;
        Ok((if needs_init { cx.project()? } else { survey::project_or_bare(&cx)?.0 }, setup))
    }
}

pub fn install(cx: &Context, args: HostInstallArgs) -> Result<HostChanges> {
    let (project, mut setup) = args.target.open(cx, !args.prove)?;
    setup.proves_each_turn = args.prove;
    let quoted_path = || {
        let path = std::env::current_exe().doing(|| "could not find this program's path")?;
        shlex::try_quote(&path.to_string_lossy())
            .map(String::from)
            .doing(|| "could not quote this program's path")
    };
    let local = args.local.then(quoted_path).transpose()?;
    setup.hook_program = args.command.or(local.clone()).unwrap_or(setup.hook_program);
    setup.program = setup.program.map(|default| args.cadence.or(local).unwrap_or(default));
    if let Some(DisabledHooks { file, key }) = setup.host.adapter().disabled_hooks(&project.root)? {
        cx.console.warn(&format!("{file} sets {key}, so no hook will run"));
    }
    setup.without_markers = if args.add_block { WithoutMarkers::Append } else { WithoutMarkers::Keep };
    HostChanges::plan(&project, &setup, args.target.dry_run)?.apply(&project)
}

pub fn uninstall(cx: &Context, target: HostArgs) -> Result<HostChanges> {
    let (project, setup) = target.open(cx, false)?;
    HostChanges::plan_uninstall(&project, &setup, target.dry_run)?.apply(&project)
}
