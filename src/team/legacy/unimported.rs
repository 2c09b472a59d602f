//! Whether the working tree has files of 1.65 that no import has seen.

use std::fmt::Write;

use super::open_loop::{self, LegacyOpenSlice};
use super::{LegacyFiles, handoffs, ledgers, records, walk};
use crate::backlog::ledger::LedgerKind;
use crate::base::error::Result;
use crate::base::files;
use crate::base::hash::sha256;
use crate::base::ids::Slice;
use crate::base::report::count;
use crate::model::project::Project;
use crate::model::record::SUMMARY;
use crate::model::state::Loop;
use crate::storage::store::StoreView;

pub const IMPORT: &str = "run `git cadence import`";

/// Returns a one-sentence warning about unimported files, for a command whose answer leaves them out.
pub fn notice(project: &Project) -> Result<Option<String>> {
    unimported(project).map(|paths| notice_of(&paths))
}

pub fn notice_of(unimported: &[String]) -> Option<String> {
    unimported.first().map(|first| {
        let (files, verb) =
            (count(unimported.len(), "file"), if unimported.len() == 1 { "is" } else { "are" });
        format!("{files} of CADENCE 1.65 {verb} not imported, such as {first}: {IMPORT}")
    })
}

pub fn is_unimported(project: &Project, path: &String) -> Result<bool> {
    Ok(project.root.join(path).exists() && unimported(project)?.contains(path))
}

/// Like [`notice`], for a command that cannot afford to list every phase. Whoever still works with 1.65 leaves a
/// trace in its state, its ledgers, its latest handoffs, or the first or the latest phases. The rest is looked at
/// only if one of those is not imported.
pub fn quick_notice(project: &Project) -> Result<Option<String>> {
    let mut summaries = Vec::new();
    for phase in project.outer_phases()? {
        summaries.extend(walk(&project.root, &format!("{}/{phase}", Slice::PHASES))?);
    }
    let mut handoffs = handoff_paths(project)?;
    let latest = handoffs.split_off(handoffs.len().saturating_sub(3));
    if unimported_among(project, summaries, latest, "unimported-lately")?.is_empty() {
        return Ok(None);
    }
    notice(project)
}

fn handoff_paths(project: &Project) -> Result<Vec<String>> {
    Ok(walk(&project.root, handoffs::DIR)?.into_iter().filter(|it| handoffs::stem(it).is_some()).collect())
}

/// Lists the summaries, ledgers and handoffs whose current content is in neither this store nor a fetched
/// one, and `state.json` if it has an open slice that the loop state lacks. It starts no process, and in a
/// project without such files it only lists the phases.
pub fn unimported(project: &Project) -> Result<Vec<String>> {
    unimported_among(project, walk(&project.root, Slice::PHASES)?, handoff_paths(project)?, "unimported")
}

/// Does the work of [`unimported`] for some of the phases' files and some handoffs, with a cache of this name.
fn unimported_among(
    project: &Project,
    mut paths: Vec<String>,
    handoffs: Vec<String>,
    cache: &str,
) -> Result<Vec<String>> {
    paths.retain(|path| records::is_summary(path));
    paths.extend(
        LedgerKind::ALL.iter().map(|kind| ledgers::path(*kind)).filter(|it| project.root.join(it).exists()),
    );
    paths.extend(handoffs);
    if !paths.is_empty() {
        paths = lacking(project, paths, cache)?;
    }
    // A `state.json` that cannot be read counts as not imported, and `import` says why.
    let has_open_slice = match LegacyOpenSlice::find(project) {
        Ok(Some(open)) => Loop::read(project)?.state.find(&open.slice).is_none(),
        Ok(None) => false,
        Err(_) => true,
    };
    if has_open_slice {
        paths.push(open_loop::STATE.to_owned());
    }
    Ok(paths)
}

/// Returns the paths that no store has imported. Comparing hundreds of files is too slow for `status`, so the
/// answer is cached under their sizes and times and the ids of the folders that an import writes to.
fn lacking(project: &Project, paths: Vec<String>, cache: &str) -> Result<Vec<String>> {
    let (views, mut key) = (project.store().views()?, String::new());
    for view in &views {
        write!(key, "{} {} ", view.records_id()?, view.folder_id("imports")?).ok();
    }
    for path in &paths {
        let seen = std::fs::metadata(project.root.join(path)).map(|it| (it.len(), it.modified().ok()));
        write!(key, "{path} {:?} ", seen.ok()).ok();
    }
    let cache = project.repo.own_path(&format!("cache/{}", project.in_repo(cache)));
    files::cached(&cache, &sha256(&key), || {
        let (source, mut lacking) = (LegacyFiles::new(project)?, Vec::new());
        for path in paths {
            let seen =
                views.iter().map(|view| is_imported(&source, *view, &path)).collect::<Result<Vec<_>>>()?;
            if !seen.contains(&true) {
                lacking.push(path);
            }
        }
        Ok(lacking)
    })
}

fn is_imported(source: &LegacyFiles, view: StoreView, path: &str) -> Result<bool> {
    if let Some((slice, _)) = records::split(path) {
        for record in view.records_of(&slice)? {
            if record.file(SUMMARY)?.is_some_and(|held| source.text(path).is_ok_and(|text| text == held)) {
                return Ok(true);
            }
        }
        return Ok(false);
    }
    let receipt = match LedgerKind::ALL.iter().find(|kind| ledgers::path(**kind) == path) {
        Some(kind) => ledgers::receipt_of(source, *kind),
        None => handoffs::receipt_of(source, path),
    };
    receipt.map_or(Ok(false), |receipt| Ok(view.blob_at(&receipt)?.is_some()))
}
