//! Finds and reads the files of a spec.

use std::path::Path;

use super::blocks::SpecDocument;
use super::{ExternalSpec, SpecFormat, gherkin, tasks};
use crate::base::error::{Error, Result};
use crate::base::pattern::pattern;
use crate::base::{files, limits};
use crate::model::ecosystem;
use crate::model::plan::PlanSeverity;

/// Whether a file is named as one of the tools names its specs.
pub fn is_spec_file(path: &str) -> bool {
    gherkin::is_feature_file(path)
        || pattern!(r"(?i)(^|/)(spec|requirements)\.md$").is_match(path) && !path.contains("checklists/")
}

/// Returns the living spec that a file of an OpenSpec change is a delta to. Any other path is returned as it is.
pub fn living_spec_of(path: &str) -> String {
    pattern!(r"changes/.+?/specs/").replace(path, "specs/").into_owned()
}

/// Splits `PATH#PARTS`, unless a file has that very name.
pub fn split_selection<'t>(root: &Path, typed: &'t str) -> (&'t str, Option<&'t str>) {
    match typed.split_once('#') {
        Some((path, parts)) if !root.join(typed).exists() => (path, Some(parts)),
        _ => (typed, None),
    }
}

fn read(root: &Path, path: &str) -> Result<Option<String>> {
    limits::DOCUMENT.read(&files::in_repository(root, path)?)
}

fn below(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

fn spec_files(root: &Path, folder: &str, found: &mut Vec<String>) -> Result<()> {
    for name in files::names(&root.join(folder))? {
        let path = below(folder, &name);
        let is_a_folder = root.join(&path).symlink_metadata().is_ok_and(|about| about.is_dir());
        if is_a_folder && name != ".git" && !ecosystem::is_installed_package(&name) {
            spec_files(root, &path, found)?;
        } else if is_spec_file(&path) {
            found.push(path);
        }
    }
    Ok(())
}

/// Returns the path that an OpenSpec change has now. Archiving moves its folder, and puts the date before its name.
fn after_archiving(root: &Path, path: &str) -> Result<String> {
    let change = pattern!(r"^(.*changes)/([^/]+)(.*)").captures(path).map(|found| found.extract().1);
    if let Some([changes, name, rest]) = change
        && !root.join(path).exists()
    {
        let archived = files::names(&root.join(changes).join("archive"))?;
        let is_it =
            |each: &&String| *each == name || pattern!(r"^\d{4}-\d\d-\d\d-").replace(each, "") == name;
        if let Some(folder) = archived.iter().rev().find(is_it) {
            return Ok(format!("{changes}/archive/{folder}{rest}"));
        }
    }
    Ok(path.to_owned())
}

impl ExternalSpec {
    /// Reads the file or folder at `path`, which is relative to `root`. It returns `None` if no spec is there.
    pub fn load(root: &Path, path: &str) -> Result<Option<Self>> {
        let (path, mut paths) = (after_archiving(root, path)?, Vec::new());
        if root.join(&path).is_dir() {
            spec_files(root, &path, &mut paths)?;
        } else {
            paths.push(path.clone());
        }
        let (mut whole, mut homes, mut without_criteria) = (None::<Self>, Vec::new(), Vec::new());
        for file in &paths {
            let spec = read(root, file)?.and_then(|text| Self::of_text(file, &text));
            if paths.len() > 1 && spec.as_ref().is_none_or(Self::is_empty) {
                without_criteria.push(file);
            }
            let Some(spec) = spec else { continue };
            homes.push(spec.home_of(file));
            match &mut whole {
                Some(whole) => whole.absorb(spec),
                None => whole = Some(spec),
            }
        }
        let Some(mut whole) = whole else { return Ok(None) };
        for file in without_criteria {
            whole.report(
                PlanSeverity::Warning,
                file,
                1,
                "no criterion was found in this file, in any of the known formats",
            );
        }
        if homes.len() > 1 {
            whole.title = path.rsplit('/').next().unwrap_or_default().replace(['-', '_'], " ");
        }
        homes.dedup();
        if let [Some(home)] = &homes[..] {
            // The tasks of a change are for all of its capabilities, so they do not go with the file of one among several.
            let mut all = Vec::new();
            spec_files(root, home, &mut all)?;
            whole.read_beside(
                root,
                home,
                whole.format != SpecFormat::OpenSpec || all.len() == paths.len(),
            )?;
        } else if homes.len() > 1 {
            whole.objective.clear();
        }
        if whole.is_empty() && whole.criteria.is_empty() && !whole.has_errors() {
            let message = format!("no acceptance criteria were found in {}", whole.format.words());
            whole.report(PlanSeverity::Error, &paths[0], 1, message);
        }
        Ok(Some(whole))
    }

    fn is_empty(&self) -> bool {
        self.criteria.iter().all(|each| each.is_optional)
            && self.removed.is_empty()
            && self.renamed.is_empty()
    }

    /// Reads the spec that a plan's `sourceSpec` names, as far as it is chosen.
    pub fn named(root: &Path, source: &str) -> Result<Self> {
        let (path, chosen) = split_selection(root, source);
        let mut spec = Self::load(root, path)?.ok_or_else(|| {
            Error::new(format!("there is no spec at {path}"))
                .hint("restore it, or correct `sourceSpec` in the plan's frontmatter")
        })?;
        spec.select(chosen)?;
        Ok(spec)
    }

    /// Returns the folder that holds the `tasks.md` of a spec's file.
    fn home_of(&self, file: &str) -> Option<String> {
        match self.format {
            SpecFormat::Gherkin | SpecFormat::OpenApi => None,
            SpecFormat::OpenSpec => Some(pattern!(r"^(.*changes/.+?)/specs/").captures(file)?[1].to_owned()),
            SpecFormat::SpecKit | SpecFormat::Kiro => {
                Some(file.rsplit_once('/').unwrap_or_default().0.to_owned())
            }
        }
    }

    fn read_beside(&mut self, root: &Path, home: &str, takes_tasks: bool) -> Result<()> {
        let document = |name: &str| {
            let path = below(home, name);
            Ok::<_, Error>(read(root, &path)?.map(|text| SpecDocument::new(&path, &text)))
        };
        if takes_tasks && let Some(document) = document("tasks.md")? {
            self.tasks = tasks::read(&document);
            if self.tasks.is_empty() {
                let message =
                    "no task was read from this file: write each as `- [ ] 1.1 ...` or `### Task 1.1: ...`";
                self.report(PlanSeverity::Warning, &document.path, 1, message);
            }
        }
        if self.format == SpecFormat::OpenSpec {
            self.title = pattern!(r"^.*/(\d{4}-\d\d-\d\d-)?").replace(home, "").replace('-', " ");
            self.objective = document("proposal.md")?
                .map(|proposal| proposal.first_paragraph_of(&["Why"]))
                .unwrap_or_default();
        }
        Ok(())
    }

    /// Adds the renames of a project's archived changes, since a landed criterion has its requirement's name of that time.
    pub fn learn_earlier_renames(&mut self, root: &Path) -> Result<()> {
        let mut files = self.criteria.iter().map(|each| each.file.as_str());
        let top = files.find_map(|file| Some(file.split_once("changes/")?.0)).unwrap_or("openspec/");
        let mut paths = Vec::new();
        spec_files(root, &format!("{top}changes/archive"), &mut paths)?;
        for path in paths {
            let text = read(root, &path)?.filter(|text| text.contains("RENAMED"));
            self.renamed.extend(
                text.and_then(|text| Self::of_text(&path, &text)).into_iter().flat_map(|spec| spec.renamed),
            );
        }
        Ok(())
    }
}
