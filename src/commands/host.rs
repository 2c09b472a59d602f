//! Wires a coding agent's host to the project, when asked to or when `init` and `onboard` offer it.

use std::path::PathBuf;

use crate::agents::hosts;
use crate::agents::hosts::setup::HostChanges;
use crate::agents::hosts::{Host, HostSetup, Unmarked};
use crate::base::error::{Error, ErrorContext, Result};
use crate::model::project::Project;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct HostArgs {
    host: Host,
    /// The project's folder [default: the nearest]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// The file for the hooks, from that folder [default: .claude/settings.json or .codex/hooks.json]
    #[arg(long, value_name = "PATH")]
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

#[derive(clap::Args, Debug)]
pub struct HostInstallArgs {
    #[command(flatten)]
    target: HostArgs,
    /// How a hook starts this tool [default: git-cadence]
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
    /// How the agent starts it [default: git cadence]
    #[arg(long, value_name = "COMMAND")]
    cadence: Option<String>,
    /// Use this very program's path for both
    #[arg(long, conflicts_with_all = ["command", "cadence"])]
    local: bool,
    /// Append the managed block to a CLAUDE.md or AGENTS.md that has none
    #[arg(long)]
    add_block: bool,
}

impl HostArgs {
    fn open(&self, cx: &Context) -> Result<(Project, HostSetup)> {
        if self.codex_home.is_some() && self.host != Host::Codex {
            return Err(Error::new("--codex-home is for codex alone"));
        }
        let usual = HostSetup::usual(self.host);
        let wiring = HostSetup {
            settings: self.settings.clone().or(usual.settings.clone()).filter(|_| !self.no_hooks),
            program: usual.program.clone().filter(|_| !self.no_commands),
            codex_home: self.codex_home.as_ref().map(|home| cx.dir.join(home)),
            ..usual
        };
        Ok((cx.at(self.cwd.as_deref())?.project()?, wiring))
    }
}

pub fn install(cx: &Context, args: HostInstallArgs) -> Result<HostChanges> {
    let (project, mut wiring) = args.target.open(cx)?;
    let own = || {
        let path = std::env::current_exe().doing(|| "could not find this program's path")?;
        shlex::try_quote(&path.to_string_lossy())
            .map(String::from)
            .doing(|| "could not quote this program's path")
    };
    let own = args.local.then(own).transpose()?;
    wiring.hook_program = args.command.or(own.clone()).unwrap_or(wiring.hook_program);
    wiring.program = wiring.program.map(|usual| args.cadence.or(own).unwrap_or(usual));
    if let Some(path) = hosts::settings::disabled_in(&project.root)?.filter(|_| wiring.host == Host::Claude) {
        cx.console.warn(&format!("{path} sets disableAllHooks, so no hook will run"));
    }
    wiring.unmarked = if args.add_block { Unmarked::Append } else { Unmarked::Keep };
    HostChanges::plan(&project, &wiring, args.target.dry_run)?.apply(&project)
}

pub fn uninstall(cx: &Context, target: HostArgs) -> Result<HostChanges> {
    let (project, wiring) = target.open(cx)?;
    let files = wiring.uninstall(&project.root)?;
    HostChanges { host: target.host, installed: false, dry_run: target.dry_run, files }.apply(&project)
}
