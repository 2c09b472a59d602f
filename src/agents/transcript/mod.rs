//! Reads a coding agent's run from its transcript, and checks it against the plan.

mod edits;
mod invocation;
pub mod judge;
mod read;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::edits::SessionFolders;
pub use self::read::{TranscriptBuilder, TranscriptFormat};
use crate::agents::hosts::Host;
use crate::agents::hosts::patch::edited_files;
use crate::base::pattern::pattern;
use crate::proof::shell::Script;

/// The actions of one run of an agent, in a form that is the same for every host.
#[derive(Default)]
pub struct Transcript {
    /// The host that wrote the transcript, or `None` if it has no events.
    pub host: Option<Host>,
    /// The model that the run began with, if the transcript says.
    pub model: Option<String>,
    /// The folder in which the agent was started, if the transcript says.
    pub folder: Option<String>,
    pub actions: Vec<AgentAction>,
    /// The number of the last line that is not blank.
    pub last_line: usize,
    /// Whether the transcript ends with the event that ends a run.
    pub is_complete: bool,
    pub unreadable_lines: Vec<usize>,
    /// The lines after which something may have happened that the transcript does not show, each with the reason.
    pub blind_spots: Vec<(usize, &'static str)>,
}

/// One edit, shell command or tool call that an agent attempted.
pub struct AgentAction {
    /// The line of the event that started the action.
    pub line: usize,
    pub kind: ActionKind,
    /// The outcome, or `None` if the transcript does not show the action finishing.
    pub succeeded: Option<bool>,
    /// Whether the host refused to carry the action out.
    pub was_denied: bool,
    /// The lines of a command's output that tell of a write which the system refused, as a sandbox does.
    pub refusals: Vec<String>,
}

/// What an agent's action was.
pub enum ActionKind {
    /// An edit of the files with these paths.
    Edit(Vec<String>),
    /// A shell command, as written and as parsed.
    Shell(String, Script),
    /// A call of an MCP tool, with its name and its arguments.
    Tool(String, Value),
    /// An action whose effects the transcript does not show, with the reason.
    Unseen(&'static str),
    /// An action that changes no file and runs no command.
    Harmless,
}

/// The reason why a subagent's work is [`ActionKind::Unseen`].
pub const SUBAGENT: &str = "a subagent ran, and the transcript does not show what it did";

impl ActionKind {
    pub fn shell(command: &str) -> Self {
        Self::Shell(command.into(), Script::read(command))
    }

    /// A command that the host ran in `folder`, if it names one.
    pub fn shell_in(folder: Option<&str>, command: &str) -> Self {
        match folder.filter(|folder| !folder.is_empty()).and_then(|folder| shlex::try_quote(folder).ok()) {
            Some(folder) => Self::Shell(command.into(), Script::read(&format!("cd {folder}\n{command}"))),
            None => Self::shell(command),
        }
    }

    /// Reads a call of a tool that is not the host's shell. It returns `None` for an edit that names no file.
    pub fn of_tool(name: &str, input: &Value) -> Option<Self> {
        if let Some(files) = edited_files(name, input).ok()? {
            return Some(Self::Edit(files.iter().map(|path| path.to_string_lossy().into_owned()).collect()));
        }
        // Each host puts the server's name, in a way of its own, before that of an MCP tool.
        if let Some(at) = name.rfind("cadence_") {
            return Some(Self::mcp_tool(&name[at..], input));
        }
        let has = |keys: &[&str]| keys.iter().any(|key| input[key].is_string());
        let may_edit = pattern!("(?i)write|edit|patch|create|replace|delete|move").is_match(name)
            && has(&["path", "file_path", "filePath", "absolute_path", "relative_path", "source", "input"]);
        Some(if may_edit || has(&["command", "cmd"]) {
            Self::Unseen("this tool is not known, and may have edited a file or run a command")
        } else {
            Self::Harmless
        })
    }

    /// An MCP tool whose name says that it writes a file counts as an edit.
    pub fn mcp_tool(name: &str, arguments: &Value) -> Self {
        let keys = ["path", "file_path", "relative_path", "source", "destination"];
        let paths: Vec<_> =
            keys.iter().filter_map(|key| arguments[key].as_str().map(str::to_owned)).collect();
        if pattern!("^(write|edit|create|move|delete)_(text_)?file$").is_match(name) && !paths.is_empty() {
            Self::Edit(paths)
        } else {
            Self::Tool(name.into(), arguments.clone())
        }
    }
}

impl Transcript {
    /// The paths of the edits can show where a run took place when the transcript does not say.
    pub fn edits_a_file_under(&self, roots: &[PathBuf]) -> bool {
        let is_under = |path: &String| roots.iter().any(|root| Path::new(path).starts_with(root));
        self.actions
            .iter()
            .any(|action| matches!(&action.kind, ActionKind::Edit(paths) if paths.iter().any(is_under)))
    }
}
