//! The slash commands and skills of every host, rendered from one set of templates.

use std::path::{Path, PathBuf};

use super::file_edit::with_line_ends_of;
use super::{FileEdit, HostSetup};
use crate::base::error::Result;
use crate::base::files;

/// A command file without this line belongs to the user, and is never changed.
const MANAGED_MARKER: &str = "<!-- managed-by: cadence -->";

macro_rules! templates {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("../../../hooks/agents/commands/", $name, ".md")))),+] };
}

#[rustfmt::skip]
const TEMPLATES: &[(&str, &str)] = templates!(
    "progress", "next", "draft", "approve", "check", "build", "settle", "done", "block", "needs-context",
    "handoff", "resume", "recommend", "scout", "dispatch"
);

/// A folder in which a host looks for commands, and the format that it expects there.
pub struct CommandFolder {
    pub path: PathBuf,
    /// The rest of a command's path after `cadence-NAME`.
    pub file_suffix: &'static str,
    /// Renders one file, given the shell words with which the agent starts this tool.
    pub render: fn(&CommandTemplate, &str) -> String,
}

impl CommandFolder {
    /// Returns the folder of skills that several hosts read.
    pub fn skills() -> Self {
        Self { path: ".agents/skills".into(), file_suffix: "/SKILL.md", render: skill }
    }
}

fn skill(template: &CommandTemplate, program: &str) -> String {
    let front_matter =
        format!("name: cadence-{}\n{}", template.name, template.front_matter_for(&["description"]));
    template.markdown(&front_matter, false, program)
}

/// The text of one command, before it is put into a host's format.
pub struct CommandTemplate {
    pub name: &'static str,
    pub front_matter: Vec<&'static str>,
    body: String,
}

impl CommandTemplate {
    fn parse(name: &'static str, text: &'static str) -> Self {
        let mut lines = text.lines().skip(1);
        let front_matter = lines.by_ref().take_while(|line| *line != "---").collect();
        Self { name, front_matter, body: lines.collect::<Vec<_>>().join("\n") }
    }

    /// Returns the lines of the front matter that set one of `keys`.
    pub fn front_matter_for(&self, keys: &[&str]) -> String {
        let lines = self.front_matter.iter().filter(|line| keys.iter().any(|key| line.starts_with(key)));
        lines.copied().collect::<Vec<_>>().join("\n")
    }

    pub fn takes_arguments(&self) -> bool {
        !self.front_matter_for(&["argument-hint"]).is_empty()
    }

    fn body(&self, program: &str) -> String {
        self.body.replace("{{cadence}}", program)
    }

    /// Renders a managed Markdown file. `with_arguments` adds the placeholder for what the user typed.
    pub fn markdown(&self, front_matter: &str, with_arguments: bool, program: &str) -> String {
        let arguments = if with_arguments { "\n\nThe user's words: $ARGUMENTS" } else { "" };
        format!("---\n{front_matter}\n---\n{MANAGED_MARKER}\n\n{}{arguments}\n", self.body(program))
    }
}

/// Plans the edits that write a host's command files. With no `program`, it plans their removal.
pub fn edits(root: &Path, setup: &HostSetup, program: Option<&str>) -> Result<Vec<FileEdit>> {
    let mut edits = Vec::new();
    for folder in setup.host.adapter().command_folders(setup.home.as_deref()) {
        for &(name, text) in TEMPLATES {
            let path = folder.path.join(format!("cadence-{name}{}", folder.file_suffix));
            let before = files::read(&root.join(&path))?;
            let before = before.as_deref();
            if before.is_some_and(|text| !text.contains(MANAGED_MARKER)) {
                edits.push(FileEdit::kept(&path, format!("it lacks the line {MANAGED_MARKER}")));
                continue;
            }
            let after = program.map(|program| (folder.render)(&CommandTemplate::parse(name, text), program));
            edits.push(FileEdit::new(&path, before, after.map(|text| with_line_ends_of(before, &text))));
        }
    }
    Ok(edits)
}

/// Returns what a command tells an agent, for a client that takes prompts over MCP.
pub fn prompt_text(name: &str) -> String {
    let found = TEMPLATES.iter().find(|(each, _)| *each == name);
    found.map(|(name, text)| CommandTemplate::parse(name, text).body("git cadence")).unwrap_or_default()
}
