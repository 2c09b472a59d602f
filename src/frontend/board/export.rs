//! Writes the board's pages to a folder, as a static site.

use std::path::Path;

use super::layout::GENERATOR;
use super::record_cache::RecordCache;
use super::site::{BoardPage, BoardSite};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::model::project::Project;

/// Replaces the pages of an earlier export in `dir`, and touches no other file. Returns the number of pages.
pub fn write(project: &Project, dir: &Path) -> Result<usize> {
    let mut records = RecordCache::default();
    let site = BoardSite::read(project, &mut records, false)?;
    let (pages, mut earlier) = (site.pages(), Vec::new());
    let names: Vec<_> = pages.iter().map(BoardPage::file).collect();
    for name in files::names(dir)?.into_iter().filter(|name| name.ends_with(".html")) {
        let path = dir.join(&name);
        if !path.is_symlink()
            && Project::read_source(dir, &name)?.is_some_and(|html| html.contains(GENERATOR))
        {
            earlier.push(name);
        } else if names.contains(&name) {
            return Err(Error::bad_input(format!(
                "{} is there already, and is no page of a board",
                path.display()
            ))
            .hint("name another folder"));
        }
    }
    std::fs::create_dir_all(dir).doing(|| format!("could not make {}", dir.display()))?;
    for (page, name) in pages.iter().zip(&names) {
        // A page that cannot be rendered shows the error, as it does when it is served.
        let (path, html) = (dir.join(name), site.render(page).unwrap_or_else(|failure| failure));
        std::fs::write(&path, html).doing(|| format!("could not write {}", path.display()))?;
    }
    for name in earlier.iter().filter(|name| !names.contains(name)) {
        files::delete(&dir.join(name))?;
    }
    Ok(pages.len())
}
