//! Finds the virtualenv that Poetry, Hatch, PDM or Pipenv keeps for a project, which is often far from its folder.

use std::path::{Path, PathBuf};

use super::relocate::is_environment;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::base::process;
use crate::proof::shell::Script;

const LIMIT_MS: u64 = 30_000;

/// Asks the manager that one of `commands` starts. A manager that has no environment yet makes its own.
pub fn virtualenv(root: &Path, commands: &[&str]) -> Result<Option<PathBuf>> {
    for step in commands.iter().flat_map(|command| Script::read(command).steps) {
        let (line, dir) = ([step.prelude, step.words].concat().join(" "), root.join(step.folder));
        // A task file may be what starts Poetry.
        let is_indirect =
            pattern!(r"^(make|just|task)\b").is_match(&line) && dir.join("poetry.lock").exists();
        let question =
            match pattern!(r"\b(poetry|pipenv|pdm|hatch) ").captures(&line).as_ref().map(|found| &found[1]) {
                Some("pipenv") => "pipenv --venv".to_owned(),
                Some("pdm") => "pdm info --python".to_owned(),
                Some("hatch") => format!("hatch env find {}", hatch_environment(&line)),
                None if !is_indirect => continue,
                _ => "poetry env info --path".to_owned(),
            };
        if !dir.is_dir() {
            continue;
        }
        let answer = process::shell(&question, &dir, &[], LIMIT_MS)?.output;
        let mut paths = answer.lines().flat_map(|line| Path::new(line.trim()).ancestors().take(3));
        if let Some(found) = paths.find(|path| path.is_absolute() && is_environment(path)) {
            return Ok(found.canonicalize().ok());
        }
    }
    Ok(None)
}

fn hatch_environment(line: &str) -> &str {
    let named = pattern!(r"hatch (?:(?:-e|--env) ([\w.-]+)|run (?:\+\S+ )*([\w.-]+):)").captures(line);
    let default = if line.contains("hatch test") { "hatch-test" } else { "default" };
    named.and_then(|found| found.get(1).or(found.get(2))).map_or(default, |name| name.as_str())
}
