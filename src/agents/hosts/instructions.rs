//! The managed block of CLAUDE.md and AGENTS.md. Every byte around it stays.

use std::ops::Range;
use std::path::Path;

use super::{FileEdit, like};
use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::{AcId, SliceId};
use crate::model::project::Project;
use crate::model::record::cell;

pub const START: &str = "<!-- cadence:managed:start -->";
const END: &str = "<!-- cadence:managed:end -->";

/// What becomes of a file that has text, and no markers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unmarked {
    Keep,
    Append,
}

/// A marker counts only on a line of its own, since prose may quote one.
fn span(text: &str) -> Result<Option<Range<usize>>, String> {
    let find = |marker: &'static str| {
        let is_alone = |at: &usize| {
            let (before, after) = (text[..*at].rsplit('\n').next(), text[at + marker.len()..].lines().next());
            before.into_iter().chain(after).all(|rest| rest.trim_start_matches('\u{feff}').trim().is_empty())
        };
        text.match_indices(marker).map(|(at, _)| at).filter(is_alone).collect::<Vec<_>>()
    };
    match (&find(START)[..], &find(END)[..]) {
        ([], []) => Ok(None),
        (&[start], &[end]) if start < end => Ok(Some(start..end + END.len())),
        _ => Err(format!("it must have one {START} and then one {END}")),
    }
}

pub fn put(project: &Project, name: &str, unmarked: Unmarked) -> Result<FileEdit> {
    let (path, before, config) = (Path::new(name), project.read(name)?, &project.config);
    let body = include_str!("../../../hooks/agents/instructions.md")
        .replace("{{profile}}", config.profile.as_str())
        .replace("{{token}}", &config.verification.token(SliceId { phase: 12, num: 1 }, AcId(2)))
        .replace("{{project}}", &config.name.as_deref().map_or("This project".into(), cell));
    let (text, block) =
        (before.as_deref().unwrap_or_default(), like(&format!("{START}\n{body}{END}"), before.as_deref()));
    let end = like("\n", before.as_deref());
    let after = match span(text) {
        Ok(Some(span)) => format!("{}{block}{}", &text[..span.start], &text[span.end..]),
        Ok(None) if text.trim_start_matches('\u{feff}').trim().is_empty() => block + &end,
        Ok(None) if unmarked == Unmarked::Append => {
            format!("{text}{}{end}{block}{end}", if text.ends_with('\n') { "" } else { &end })
        }
        Ok(None) => {
            let how = format!(
                "`git cadence host install {} --add-block` appends one",
                if name == "CLAUDE.md" { "claude" } else { "codex" }
            );
            return Ok(FileEdit::kept(path, format!("it has no managed block; {how}")));
        }
        Err(flaw) => return Ok(FileEdit::kept(path, flaw)),
    };
    Ok(FileEdit::new(path, before.as_deref(), Some(after)))
}

pub fn remove(root: &Path, name: &str) -> Result<FileEdit> {
    let (path, before) = (Path::new(name), files::read(&root.join(name))?);
    let text = before.as_deref().unwrap_or_default();
    let after = match span(text) {
        Ok(Some(_)) if root.join(name).is_symlink() => {
            return Ok(FileEdit::kept(path, "it is a link, and another host may read the same block".into()));
        }
        Ok(Some(span)) => {
            let end = like("\n", Some(text));
            let (above, below) = (&text[..span.start], &text[span.end..]);
            let below = below.strip_prefix(&end).unwrap_or(below);
            // The blank line that appending put before it goes too.
            let above = above
                .strip_suffix(&end)
                .filter(|rest| below.is_empty() && rest.ends_with('\n'))
                .unwrap_or(above);
            Some(format!("{above}{below}")).filter(|rest| !rest.trim().is_empty())
        }
        Ok(None) => before.clone(),
        Err(flaw) => return Ok(FileEdit::kept(path, flaw)),
    };
    Ok(FileEdit::new(path, before.as_deref(), after))
}
