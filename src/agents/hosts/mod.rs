//! The files through which a coding agent's host finds this tool. All edits are worked out before any is made.

pub mod commands;
mod instructions;
pub mod patch;
pub mod settings;
pub mod setup;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::instructions::{START, Unmarked};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::files;
use crate::base::report::{Text, count};
use crate::model::project::Project;

choice! { Host { Claude = "claude", Codex = "codex" } }

impl Host {
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
        }
    }

    pub fn settings(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
        }
    }

    pub fn instructions(self) -> &'static str {
        match self {
            Self::Claude => "CLAUDE.md",
            Self::Codex => "AGENTS.md",
        }
    }
}

choice! {
    /// `Kept` is a file of the user's own, where ours would go.
    EditAction { Create = "create", Update = "update", Remove = "remove", Unchanged = "unchanged", Kept = "kept" }
}

#[derive(Serialize)]
pub struct FileEdit {
    /// From the project's folder, or absolute.
    pub path: PathBuf,
    pub action: EditAction,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip)]
    content: Option<String>,
}

impl FileEdit {
    /// `None` stands for no file.
    fn new(path: &Path, before: Option<&str>, after: Option<String>) -> Self {
        let action = match (before, after.as_deref()) {
            (before, after) if before == after => EditAction::Unchanged,
            (None, _) => EditAction::Create,
            (_, None) => EditAction::Remove,
            _ => EditAction::Update,
        };
        Self { path: path.to_owned(), action, note: None, content: after }
    }

    fn kept(path: &Path, note: String) -> Self {
        Self { path: path.to_owned(), action: EditAction::Kept, note: Some(note), content: None }
    }

    pub fn changes_anything(&self) -> bool {
        !matches!(self.action, EditAction::Unchanged | EditAction::Kept)
    }

    pub fn apply(&self, root: &Path) -> Result<()> {
        if !self.changes_anything() {
            return Ok(());
        }
        files::refuse_if_read_only()?;
        let path = root.join(&self.path);
        let Some(content) = &self.content else {
            files::delete(&path)?;
            // Only an empty folder can be removed, and the first that is not ends the climb.
            let own = path.ancestors().skip(1).take_while(|dir| dir.starts_with(root) && *dir != root);
            own.take_while(|dir| std::fs::remove_dir(dir).is_ok()).for_each(drop);
            return Ok(());
        };
        files::write(&path, content)
    }
}

/// How a host is wired.
pub struct HostSetup {
    pub host: Host,
    /// `None` leaves the hooks alone.
    pub settings: Option<PathBuf>,
    /// The shell words that start this tool in a hook, where git would be a second process.
    pub hook_program: String,
    /// Those that an agent types. `None` leaves the commands alone.
    pub program: Option<String>,
    /// Where Codex keeps its older, machine-wide prompts.
    pub codex_home: Option<PathBuf>,
    pub unmarked: Unmarked,
}

impl HostSetup {
    pub fn usual(host: Host) -> Self {
        Self {
            host,
            settings: Some(host.settings().into()),
            hook_program: "git-cadence".into(),
            program: Some("git cadence".into()),
            codex_home: None,
            unmarked: Unmarked::Keep,
        }
    }

    pub fn install(&self, project: &Project) -> Result<Vec<FileEdit>> {
        let command = format!("{} host hook {}", self.hook_program, self.host);
        let hooks =
            self.settings.iter().map(|path| settings::hooks(&project.root, path, self.host, Some(&command)));
        let commands =
            self.program.iter().flat_map(|program| commands::edits(&project.root, self, Some(program)));
        hooks.chain(commands).chain([instructions(project, self.host, self.unmarked)]).collect()
    }

    pub fn uninstall(&self, root: &Path) -> Result<Vec<FileEdit>> {
        let hooks = self.settings.iter().map(|path| settings::hooks(root, path, self.host, None));
        let commands = self.program.iter().flat_map(|_| commands::edits(root, self, None));
        hooks.chain(commands).chain([instructions::remove(root, self.host.instructions())]).collect()
    }
}

pub fn instructions(project: &Project, host: Host, unmarked: Unmarked) -> Result<FileEdit> {
    instructions::put(project, host.instructions(), unmarked)
}

/// A template with the line ends of the file that it replaces.
fn like(template: &str, before: Option<&str>) -> String {
    let text = template.replace("\r\n", "\n");
    if before.is_some_and(|text| text.contains("\r\n")) { text.replace('\n', "\r\n") } else { text }
}

/// The many command files take one line.
pub fn show(out: &mut Text, edits: &[FileEdit], dry_run: bool) {
    let folder = |edit: &FileEdit| {
        let mut parts = edit.path.ancestors();
        let own = parts
            .find(|part| part.file_name().is_some_and(|name| name.to_string_lossy().starts_with("cadence-")));
        own.and_then(Path::parent).map(Path::to_owned)
    };
    let changes: Vec<_> = edits.iter().filter(|edit| edit.changes_anything()).collect();
    for run in changes.chunk_by(|a, b| a.action == b.action && folder(a).is_some() && folder(a) == folder(b))
    {
        let what = match (run, folder(run[0])) {
            ([_, _, ..], Some(dir)) => format!("{} in {}", count(run.len(), "command"), dir.display()),
            _ => run[0].path.display().to_string(),
        };
        out.line(if dry_run {
            format!("  would {} {what}", run[0].action)
        } else {
            format!("  {}d {what}", run[0].action)
        });
    }
    for edit in edits {
        edit.note
            .iter()
            .for_each(|note| out.warn(format!("{} is left as it is: {note}", edit.path.display())));
    }
}
