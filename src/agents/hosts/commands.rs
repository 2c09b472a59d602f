//! The slash commands of Claude Code and the skills of Codex, made from one set of templates.

use std::path::{Path, PathBuf};

use super::{FileEdit, Host, HostSetup, like};
use crate::base::error::Result;
use crate::base::files;

const MARK: &str = "<!-- managed-by: cadence -->";

macro_rules! templates {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("../../../hooks/agents/commands/", $name, ".md")))),+] };
}

#[rustfmt::skip]
const TEMPLATES: &[(&str, &str)] = templates!(
    "progress", "next", "draft", "approve", "check", "build", "settle", "done", "block", "needs-context",
    "handoff", "resume", "recommend", "scout", "dispatch"
);

#[derive(Clone, Copy)]
enum Form {
    Command,
    Skill,
    /// Codex's older kind.
    Prompt,
}

/// With no `program`, the files are removed. One without our mark is the user's.
pub fn edits(root: &Path, wiring: &HostSetup, program: Option<&str>) -> Vec<Result<FileEdit>> {
    let mut places: Vec<(Form, PathBuf)> = match wiring.host {
        Host::Claude => vec![(Form::Command, ".claude/commands".into())],
        Host::Codex => vec![(Form::Skill, ".agents/skills".into())],
    };
    places.extend(wiring.codex_home.iter().map(|home| (Form::Prompt, home.join("prompts"))));
    let edit = |form: Form, dir: &Path, name: &str, template: &str| {
        let file = if matches!(form, Form::Skill) {
            format!("cadence-{name}/SKILL.md")
        } else {
            format!("cadence-{name}.md")
        };
        let path = dir.join(file);
        Ok(match files::read(&root.join(&path))?.as_deref() {
            Some(text) if !text.contains(MARK) => FileEdit::kept(&path, format!("it lacks the line {MARK}")),
            before => FileEdit::new(
                &path,
                before,
                program.map(|program| like(&render(form, name, template, program), before)),
            ),
        })
    };
    let each = places
        .iter()
        .flat_map(|(form, dir)| TEMPLATES.iter().map(move |(name, text)| (*form, dir, name, text)));
    each.map(|(form, dir, name, template)| edit(form, dir, name, template)).collect()
}

/// A template's front matter, and its body.
fn parts(template: &str) -> (Vec<&str>, String) {
    let mut lines = template.lines().skip(1);
    (lines.by_ref().take_while(|line| *line != "---").collect(), lines.collect::<Vec<_>>().join("\n"))
}

/// What a command tells an agent, for a host that takes prompts over MCP.
pub fn body(name: &str) -> String {
    let template = TEMPLATES.iter().find(|(each, _)| *each == name).map_or("", |(_, template)| template);
    parts(template).1.replace("{{cadence}}", "git cadence")
}

/// The user's words go to the model and never into a shell, so no `!` line is written.
fn render(form: Form, name: &str, template: &str, program: &str) -> String {
    let (front, body) = parts(template);
    let only = |keys: &[&str]| {
        front
            .iter()
            .filter(|line| keys.iter().any(|key| line.starts_with(key)))
            .copied()
            .collect::<Vec<_>>()
            .join("\n")
    };
    let takes_words = !matches!(form, Form::Skill) && !only(&["argument-hint"]).is_empty();
    let front = match form {
        Form::Command => format!(
            "{}\nallowed-tools: {}",
            front.join("\n"),
            serde_json::json!(format!("Bash({program}:*), Read"))
        ),
        Form::Skill => format!("name: cadence-{name}\n{}", only(&["description"])),
        Form::Prompt => only(&["description", "argument-hint"]),
    };
    let words = if takes_words { "\n\nThe user's words: $ARGUMENTS" } else { "" };
    format!("---\n{front}\n---\n{MARK}\n\n{}{words}\n", body.replace("{{cadence}}", program))
}
