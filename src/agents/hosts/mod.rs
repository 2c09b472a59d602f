//! Agent hosts: the programs, such as Claude Code, in which a coding agent runs.
//!
//! Everything that is particular to a host is in its own file, behind [`HostAdapter`]. Other code reaches
//! it through [`Host::adapter`] and never matches on the host.

mod adapter;
mod claude;
mod codex;
pub mod commands;
mod common_hooks;
mod file_edit;
pub mod hook;
pub mod instructions;
mod originals;
pub mod patch;
mod settings;
mod setup;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::sync::LazyLock;

pub use self::adapter::{DisabledHooks, HostAdapter, HostCheck, McpClient, WorkerPreset};
pub use self::file_edit::{EditAction, FileEdit, show_edits};
pub use self::setup::{HostChanges, HostSetup};
use crate::base::choice::choice;

macro_rules! hosts {
    ($($variant:ident = $name:literal => $adapter:expr,)+) => {
        choice! {
            /// A supported agent host, under the name that commands and JSON use for it.
            Host { $($variant = $name),+ }
        }

        impl Host {
            pub fn adapter(self) -> &'static dyn HostAdapter {
                match self {
                    $(Self::$variant => &$adapter,)+
                }
            }
        }
    };
}

// The table of hosts. Help texts, messages and doctor list them in this order.
hosts! {
    Claude = "claude" => claude::ClaudeCode,
    Codex = "codex" => codex::Codex,
}

/// The MCP clients that belong to no host in the table.
const OTHER_MCP_CLIENTS: &[McpClient] = &[McpClient {
    name: "cursor",
    config_file: ".cursor/mcp.json",
    snippet: settings::mcp_snippet_with_repo,
    edit_config: None,
}];

impl Host {
    pub fn adapters() -> impl Iterator<Item = &'static dyn HostAdapter> {
        Self::ALL.iter().map(|host| host.adapter())
    }

    /// Describes every host for a help text or a message, as in "a, b or c". Repeats are left out.
    pub fn alternatives<T: Display>(describe: impl Fn(Self) -> T) -> String {
        let mut texts = Vec::new();
        for &host in Self::ALL {
            let text = describe(host).to_string();
            if !texts.contains(&text) {
                texts.push(text);
            }
        }
        let last = texts.pop().unwrap_or_default();
        if texts.is_empty() { last } else { format!("{} or {last}", texts.join(", ")) }
    }
}

/// Returns every client that `mcp install --client` accepts.
pub fn mcp_clients() -> &'static [McpClient] {
    static ALL: LazyLock<Vec<McpClient>> = LazyLock::new(|| {
        Host::adapters().flat_map(HostAdapter::mcp_clients).chain(OTHER_MCP_CLIENTS).copied().collect()
    });
    &ALL
}
