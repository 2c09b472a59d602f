//! Our entries in a host's JSON files. Everyone else's stay, and a file that cannot be understood is refused.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{FileEdit, Host};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;

type Object = Map<String, Value>;

/// The error of `change` says what is wrong with the file. One that ends up empty is removed.
fn revise(
    root: &Path,
    path: &Path,
    change: impl FnOnce(&mut Object) -> Result<(), String>,
) -> Result<FileEdit> {
    let before = files::read(&root.join(path))?;
    let text = before.as_deref().unwrap_or_default();
    let refused = |error: Error| error.hint("nothing was written; mend the file, and run this again");
    let old: Object = match text.trim_start_matches('\u{feff}').trim() {
        "" => Object::new(),
        _ => files::from_json(text)
            .doing(|| format!("{} is not a valid JSON object", path.display()))
            .map_err(refused)?,
    };
    let mut new = old.clone();
    change(&mut new)
        .map_err(|flaw| refused(Error::new(format!("{} is malformed: {flaw}", path.display()))))?;
    let after = match new.is_empty() && !root.join(path).is_symlink() {
        _ if new == old => before.clone(),
        true => None,
        false => Some(files::json_like(&new, text)?),
    };
    Ok(FileEdit::new(path, before.as_deref(), after))
}

/// Whether a hook's command calls this tool, CADENCE 1.65 or its forerunner.
fn is_ours(command: &str) -> bool {
    let adapter = ["cadence-host-claude-code", "cadence-host-codex", "keel-host-claude-code"]
        .iter()
        .any(|name| command.contains(name));
    let direct = Host::ALL.iter().any(|host| command.trim_end().ends_with(&format!(" host hook {host}")));
    adapter && command.contains(" hook") || direct && command.contains("cadence")
}

/// Takes our handlers out of a group, and says whether it had any. A user may have added theirs to it.
fn strip(group: &mut Value) -> bool {
    let is_marked = matches!(group["_managedBy"].as_str(), Some("cadence" | "keel"));
    let Some(handlers) = group.get_mut("hooks").and_then(Value::as_array_mut) else { return false };
    let known = handlers.len();
    handlers.retain(|handler| !handler["command"].as_str().is_some_and(is_ours));
    if is_marked && handlers.len() == known && known > 0 {
        handlers.remove(0);
    }
    let had_any = handlers.len() < known;
    if is_marked && let Some(group) = group.as_object_mut() {
        group.shift_remove("_managedBy");
    }
    had_any
}

/// With no `command`, our entries are only taken out.
pub fn hooks(root: &Path, path: &Path, host: Host, command: Option<&str>) -> Result<FileEdit> {
    let template = match host {
        Host::Claude => include_str!("../../../hooks/agents/claude.json"),
        Host::Codex => include_str!("../../../hooks/agents/codex.json"),
    };
    let template: Object = serde_json::from_str(template).doing(|| "a template is not valid")?;
    let ours = |event: &str| {
        let groups = template.get(event).and_then(Value::as_array).into_iter().flatten().cloned();
        let filled = groups.filter(|_| command.is_some()).map(|mut group| {
            (group["hooks"], group["_managedBy"]) =
                (json!([{"type": "command", "command": command}]), json!("cadence"));
            group
        });
        filled.collect::<Vec<_>>()
    };
    revise(root, path, |file| {
        if command.is_none() && !file.contains_key("hooks") {
            return Ok(());
        }
        let events =
            file.entry("hooks").or_insert(json!({})).as_object_mut().ok_or("`hooks` must be an object")?;
        for event in template.keys().filter(|_| command.is_some()) {
            events.entry(event).or_insert(json!([]));
        }
        let mut emptied = Vec::new();
        for (event, groups) in events.iter_mut() {
            let groups = groups.as_array_mut().ok_or(format!("`hooks.{event}` must be a list"))?;
            let (mut place, mut kept) = (None, Vec::new());
            for mut group in groups.drain(..) {
                let had_any = strip(&mut group);
                // Ours go back where they were, so that a second run changes nothing.
                place = place.or(had_any.then_some(kept.len()));
                kept.extend((!had_any || group["hooks"] != json!([])).then_some(group));
            }
            let at = place.unwrap_or(kept.len());
            kept.splice(at..at, ours(event));
            emptied.extend((place.is_some() && kept.is_empty()).then(|| event.clone()));
            *groups = kept;
        }
        events.retain(|event, _| !emptied.contains(event));
        if events.is_empty() && !emptied.is_empty() {
            file.shift_remove("hooks");
        }
        Ok(())
    })
}

/// The file of the project that switches all of Claude Code's hooks off, if one does.
pub fn disabled_in(root: &Path) -> Result<Option<&'static str>> {
    // The local file has the last word.
    for path in [".claude/settings.local.json", Host::Claude.settings()] {
        let file = files::read(&root.join(path))?.and_then(|text| files::from_json::<Value>(&text).ok());
        if let Some(is_off) = file.and_then(|file| file["disableAllHooks"].as_bool()) {
            return Ok(is_off.then_some(path));
        }
    }
    Ok(None)
}

/// The command of our first handler, if the file has one.
pub fn installed_command(root: &Path, host: Host) -> Result<Option<String>> {
    let mut found = None;
    revise(root, Path::new(host.settings()), |file| {
        let groups = file
            .get("hooks")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Object::values)
            .filter_map(Value::as_array)
            .flatten();
        let handlers = groups.filter_map(|group| group["hooks"].as_array()).flatten();
        let mut commands = handlers.filter_map(|handler| handler["command"].as_str());
        found = commands
            .find(|command| is_ours(command) || command.ends_with(&format!(" host hook {host}")))
            .map(str::to_owned);
        Ok(())
    })?;
    Ok(found)
}

pub fn mcp_server() -> Value {
    json!({"command": "cadence", "args": ["mcp", "serve"]})
}

/// What the user added to our entry, such as `env`, stays.
pub fn mcp(root: &Path) -> Result<FileEdit> {
    revise(root, Path::new(".mcp.json"), |file| {
        let servers = file
            .entry("mcpServers")
            .or_insert(json!({}))
            .as_object_mut()
            .ok_or("`mcpServers` must be an object")?;
        let entry = servers
            .entry("cadence")
            .or_insert(json!({}))
            .as_object_mut()
            .ok_or("`mcpServers.cadence` must be an object")?;
        entry.extend(mcp_server().as_object().cloned().into_iter().flatten());
        Ok(())
    })
}
