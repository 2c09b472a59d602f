//! Wires a coding agent's host to the project, when asked to or when `init` and `onboard` offer it.

use std::path::PathBuf;

use serde::Serialize;

use crate::agents::hosts::{self, FileEdit, Host, HostSetup, Unmarked};
use crate::base::console::Prompting;
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::report::{Report, Text};
use crate::model::project::Project;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Target {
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
pub struct Install {
    #[command(flatten)]
    target: Target,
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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Wired {
    host: Host,
    installed: bool,
    dry_run: bool,
    files: Vec<FileEdit>,
}

impl Target {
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

pub fn install(cx: &Context, args: Install) -> Result<Wired> {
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
    Wired::plan(&project, &wiring, args.target.dry_run)?.apply(&project)
}

pub fn uninstall(cx: &Context, target: Target) -> Result<Wired> {
    let (project, wiring) = target.open(cx)?;
    let files = wiring.uninstall(&project.root)?;
    Wired { host: target.host, installed: false, dry_run: target.dry_run, files }.apply(&project)
}

impl Wired {
    pub fn plan(project: &Project, wiring: &HostSetup, dry_run: bool) -> Result<Self> {
        Ok(Self { host: wiring.host, installed: true, dry_run, files: wiring.install(project)? })
    }

    pub fn apply(self, project: &Project) -> Result<Self> {
        self.files.iter().filter(|_| !self.dry_run).try_for_each(|edit| edit.apply(&project.root))?;
        Ok(self)
    }
}

impl Report for Wired {
    fn text(&self, out: &mut Text) {
        let (title, changed) = (self.host.title(), self.files.iter().any(FileEdit::changes_anything));
        out.good(match (changed, self.dry_run, self.installed) {
            (false, ..) => format!("Nothing has to change for {title}."),
            (_, true, _) => format!("Dry run for {title}. Nothing was written."),
            (_, _, true) => format!("Wired {title}."),
            _ => format!("Unwired {title}."),
        });
        hosts::show(out, &self.files, self.dry_run);
        if changed && self.installed && !self.dry_run {
            out.line(match self.host {
                Host::Claude => {
                    "Commit these files, and start a new session. `/cadence-draft` begins a slice."
                }
                Host::Codex => {
                    "Codex skips hooks until you trust them: run `/hooks` in it, then start a new session."
                }
            });
        }
    }
}

#[derive(clap::Args, Debug, Default, PartialEq)]
#[group(skip)]
pub struct Offer {
    /// Wire a coding agent: claude or codex
    #[arg(long)]
    host: Option<String>,
    /// Wire Claude Code without asking, if there is a .claude/ folder
    #[arg(long)]
    pub wire_host: bool,
    /// Leave every coding agent's settings alone
    #[arg(long)]
    skip_host_wire: bool,
}

#[derive(Serialize)]
pub struct HostWire {
    wired: bool,
    /// The user was asked.
    offered: bool,
    #[serde(flatten)]
    done: Option<Wired>,
    /// Why it was not wired.
    reason: Option<&'static str>,
}

impl Offer {
    pub fn named(&self) -> Result<Option<Host>> {
        let host = self.host.as_deref().map(str::parse).transpose();
        host.map_err(|error: Error| error.within("--host").exit(Exit::BadInput))
    }

    /// With no flag, the user is asked where a `.claude/` folder shows that they use it.
    pub fn plan(&self, cx: &Context, project: &Project, dry_run: bool) -> Result<HostWire> {
        let skipped =
            |offered, reason| Ok(HostWire { wired: false, offered, done: None, reason: Some(reason) });
        let plan = |host| Wired::plan(project, &HostSetup::usual(host), dry_run);
        let (host, offered) = match self.named()? {
            _ if self.skip_host_wire => return skipped(false, "--skip-host-wire was given"),
            Some(host) => (host, false),
            None if !project.root.join(".claude").is_dir() => {
                return skipped(
                    false,
                    "there is no .claude/; `git cadence host install claude` or `codex` wires one",
                );
            }
            None if self.wire_host => (Host::Claude, false),
            None if plan(Host::Claude)
                .is_ok_and(|wired| !wired.files.iter().any(FileEdit::changes_anything)) =>
            {
                (Host::Claude, false)
            }
            None if dry_run || cx.console.prompting() != Prompting::Available => {
                return skipped(false, "`git cadence host install claude` wires Claude Code");
            }
            None => match cx.optional(|| cx.console.confirm("Add hooks and commands for Claude Code?"))? {
                Some(true) => (Host::Claude, true),
                _ => return skipped(true, "`git cadence host install claude` wires Claude Code"),
            },
        };
        Ok(HostWire { wired: !dry_run, offered, done: Some(plan(host)?), reason: None })
    }
}

impl HostWire {
    pub fn apply(mut self, project: &Project) -> Result<Self> {
        self.done = self.done.map(|wired| wired.apply(project)).transpose()?;
        Ok(self)
    }

    pub fn in_brief(&self) -> String {
        match &self.done {
            Some(wired) => {
                format!("{}{}", wired.host.title(), if self.wired { " is wired" } else { " would be wired" })
            }
            None => format!("not wired: {}", self.reason.unwrap_or_default()),
        }
    }

    pub fn details(&self, out: &mut Text) {
        self.done.iter().for_each(|wired| wired.text(out));
    }
}
