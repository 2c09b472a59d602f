//! The managed block in a host's instructions file. Every byte outside the block is preserved.

use std::ops::Range;
use std::path::Path;

use super::file_edit::with_line_ends_of;
use super::{FileEdit, Host};
use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::{AcId, SliceId};
use crate::model::project::Project;
use crate::model::record::cell;

pub const START_MARKER: &str = "<!-- cadence:managed:start -->";
const END_MARKER: &str = "<!-- cadence:managed:end -->";

/// What an install does with an instructions file that has text but no managed block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WithoutMarkers {
    Keep,
    Append,
}

/// Finds the managed block. A marker counts only on a line of its own, since prose may quote one.
fn block_range(text: &str) -> Result<Option<Range<usize>>, String> {
    let find = |marker: &'static str| {
        let is_alone = |at: &usize| {
            let (before, after) = (text[..*at].rsplit('\n').next(), text[at + marker.len()..].lines().next());
            before.into_iter().chain(after).all(|rest| rest.trim_start_matches('\u{feff}').trim().is_empty())
        };
        text.match_indices(marker).map(|(at, _)| at).filter(is_alone).collect::<Vec<_>>()
    };
    match (&find(START_MARKER)[..], &find(END_MARKER)[..]) {
        ([], []) => Ok(None),
        (&[start], &[end]) if start < end => Ok(Some(start..end + END_MARKER.len())),
        _ => Err(format!("it must have one {START_MARKER} and then one {END_MARKER}")),
    }
}

/// Plans the edit that adds or refreshes the block.
pub fn write_block(project: &Project, host: Host, without_markers: WithoutMarkers) -> Result<FileEdit> {
    let name = host.adapter().instructions_file();
    let (path, before, config) = (Path::new(name), files::read(&project.root.join(name))?, &project.config);
    let body = include_str!("../../../hooks/agents/instructions.md")
        .replace("{{profile}}", config.profile.as_str())
        .replace("{{token}}", &config.verification.token(SliceId { phase: 12, num: 1 }, AcId(2)))
        .replace("{{project}}", &config.name.as_deref().map_or("This project".into(), cell));
    let text = before.as_deref().unwrap_or_default();
    let block = with_line_ends_of(Some(text), &format!("{START_MARKER}\n{body}{END_MARKER}"));
    let newline = with_line_ends_of(Some(text), "\n");
    let after = match block_range(text) {
        Ok(Some(span)) => format!("{}{block}{}", &text[..span.start], &text[span.end..]),
        Ok(None) if text.trim_start_matches('\u{feff}').trim().is_empty() => block + &newline,
        Ok(None) if without_markers == WithoutMarkers::Append => {
            format!("{text}{}{newline}{block}{newline}", if text.ends_with('\n') { "" } else { &newline })
        }
        Ok(None) => {
            let how = format!("`git cadence host install {host} --add-block` appends one");
            return Ok(FileEdit::kept(path, format!("it has no managed block; {how}")));
        }
        Err(problem) => return Ok(FileEdit::kept(path, problem)),
    };
    Ok(FileEdit::new(path, before.as_deref(), Some(after)))
}

/// Plans the edit that removes the block, and the file too if nothing else is in it.
pub fn remove_block(root: &Path, host: Host) -> Result<FileEdit> {
    let name = host.adapter().instructions_file();
    let (path, before) = (Path::new(name), files::read(&root.join(name))?);
    let text = before.as_deref().unwrap_or_default();
    let after = match block_range(text) {
        Ok(Some(_)) if root.join(name).is_symlink() => {
            return Ok(FileEdit::kept(path, "it is a link, and another host may read the same block".into()));
        }
        Ok(Some(span)) => {
            let newline = with_line_ends_of(Some(text), "\n");
            let (above, below) = (&text[..span.start], &text[span.end..]);
            let below = below.strip_prefix(&newline).unwrap_or(below);
            // The blank line that was added when the block was appended is removed too.
            let above = above
                .strip_suffix(&newline)
                .filter(|rest| below.is_empty() && rest.ends_with('\n'))
                .unwrap_or(above);
            Some(format!("{above}{below}")).filter(|rest| !rest.trim().is_empty())
        }
        Ok(None) => before.clone(),
        Err(problem) => return Ok(FileEdit::kept(path, problem)),
    };
    Ok(FileEdit::new(path, before.as_deref(), after))
}
