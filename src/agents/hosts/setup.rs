//! Installing and uninstalling a host's files, and the report of what changed.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::file_edit::EditAction;
use super::instructions::{self, WithoutMarkers};
use super::{FileEdit, Host, commands, originals, show_edits};
use crate::base::error::Result;
use crate::base::files;
use crate::base::report::{Report, Text};
use crate::model::project::{DIR, Project};

/// The options with which a host's files are installed or removed.
pub struct HostSetup {
    pub host: Host,
    /// The file for the hooks. `None` leaves the hooks alone.
    pub settings: Option<PathBuf>,
    /// The shell words that start this tool in a hook. They avoid `git`, which would cost a second process.
    pub hook_program: String,
    /// The shell words with which an agent starts this tool. `None` leaves the commands alone.
    pub program: Option<String>,
    /// The host's machine-wide folder, if commands are to go there too.
    pub home: Option<PathBuf>,
    pub without_markers: WithoutMarkers,
    /// Whether the stop hook proves each turn's change.
    pub proves_each_turn: bool,
    /// Whether the host is told not to ask about the commands that neither approve nor bypass.
    pub allows_commands: bool,
}

impl HostSetup {
    pub fn defaults(host: Host) -> Self {
        Self {
            host,
            settings: Some(host.adapter().settings_file().into()),
            hook_program: super::program::for_hooks(),
            program: Some("git cadence".into()),
            home: None,
            without_markers: WithoutMarkers::Keep,
            proves_each_turn: false,
            allows_commands: false,
        }
    }

    /// Plans the hooks that run `command`, and the files that go with them. A user who names a file for the hooks
    /// gets no other.
    fn plan_hooks(&self, root: &Path, path: &Path, command: Option<&str>) -> Result<Vec<FileEdit>> {
        let adapter = self.host.adapter();
        let mut edits = vec![adapter.edit_hooks(root, path, command)?];
        if path == Path::new(adapter.settings_file()) {
            edits.extend(adapter.edit_companions(root, self, command)?);
        }
        Ok(edits)
    }

    pub fn plan_install(&self, project: &Project) -> Result<Vec<FileEdit>> {
        let mut edits = Vec::new();
        if let Some(path) = &self.settings {
            // A later install keeps what an earlier one was asked for.
            let installed = self.host.adapter().installed_hook_command(&project.root).ok().flatten();
            let proves =
                self.proves_each_turn || installed.is_some_and(|command| command.ends_with(" --prove"));
            let command = format!(
                "{} host hook {}{}",
                self.hook_program,
                self.host,
                if proves { " --prove" } else { "" }
            );
            edits.extend(self.plan_hooks(&project.root, path, Some(&command))?);
        }
        // The commands and the instructions teach the loop, which needs a project that is set up.
        if self.proves_each_turn && !project.root.join(DIR).is_dir() {
            return Ok(edits);
        }
        if let Some(program) = &self.program {
            edits.extend(commands::edits(&project.root, self, Some(program))?);
        }
        edits.push(instructions::write_block(project, self.host, self.without_markers)?);
        Ok(edits)
    }

    pub fn plan_uninstall(&self, root: &Path) -> Result<Vec<FileEdit>> {
        let mut edits = Vec::new();
        if let Some(path) = &self.settings {
            edits.extend(self.plan_hooks(root, path, None)?);
        }
        if self.program.is_some() {
            edits.extend(commands::edits(root, self, None)?);
        }
        edits.push(instructions::remove_block(root, self.host)?);
        Ok(edits)
    }
}

/// The report of an install or an uninstall, which is also its plan.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HostChanges {
    pub host: Host,
    pub installed: bool,
    pub dry_run: bool,
    pub files: Vec<FileEdit>,
    /// The files that hold nothing of ours before an install.
    #[serde(skip)]
    untouched: Vec<PathBuf>,
}

impl HostChanges {
    pub fn plan(project: &Project, setup: &HostSetup, dry_run: bool) -> Result<Self> {
        let files = setup.plan_install(project)?;
        let untouched = setup.plan_uninstall(&project.root)?.into_iter();
        let untouched =
            untouched.filter(|edit| edit.action == EditAction::Unchanged).map(|edit| edit.path).collect();
        Ok(Self { host: setup.host, installed: true, dry_run, files, untouched })
    }

    pub fn plan_uninstall(project: &Project, setup: &HostSetup, dry_run: bool) -> Result<Self> {
        let mut edits = setup.plan_uninstall(&project.root)?;
        // Several hosts read the same skills and the same instructions, which stay while one of them is wired.
        for other in
            Host::ALL.iter().filter(|other| **other != setup.host && other.adapter().is_wired(&project.root))
        {
            let folders = other.adapter().command_folders(None);
            edits.retain(|edit| {
                edit.path != Path::new(other.adapter().instructions_file())
                    && !folders.iter().any(|folder| edit.path.starts_with(&folder.path))
            });
        }
        let files = edits.into_iter().map(|edit| originals::restore(project, edit)).collect::<Result<_>>()?;
        Ok(Self { host: setup.host, installed: false, dry_run, files, untouched: Vec::new() })
    }

    pub fn changes_anything(&self) -> bool {
        self.files.iter().any(FileEdit::changes_anything)
    }

    pub fn apply(self, project: &Project) -> Result<Self> {
        if !self.dry_run {
            for edit in self.files.iter().filter(|edit| edit.changes_anything()) {
                files::refuse_if_read_only()?;
                if self.installed {
                    originals::remember(project, edit, self.untouched.contains(&edit.path))?;
                }
                edit.apply(&project.root)?;
            }
        }
        Ok(self)
    }
}

impl Report for HostChanges {
    fn text(&self, out: &mut Text) {
        let (title, changed) = (self.host.adapter().title(), self.changes_anything());
        out.good(match (changed, self.dry_run, self.installed) {
            (false, ..) => format!("Nothing has to change for {title}."),
            (_, true, _) => format!("Dry run for {title}. Nothing was written."),
            (_, _, true) => format!("Set up {title}."),
            _ => format!("Removed the set-up of {title}."),
        });
        show_edits(out, &self.files, self.dry_run);
        if changed && self.installed && !self.dry_run {
            out.line(self.host.adapter().after_install());
            if self.files.iter().any(|edit| edit.path.ends_with(".claude/commands/cadence-draft.md")) {
                out.line("`/cadence-draft` begins a slice.");
            }
        }
    }
}
