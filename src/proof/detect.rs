//! Works out how a project runs its tests, from the files that it holds.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::model::ecosystem::{self, ECOSYSTEMS, Ecosystem};
pub use crate::proof::runners::ProjectFiles;
use crate::proof::runners::{RUNNERS, TestCommand};

/// The test settings that detection proposes for a project.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detected {
    pub languages: Vec<&'static str>,
    pub test_command: Option<String>,
    pub test_globs: Vec<&'static str>,
    pub test_reports: Vec<&'static str>,
    /// Whether the command will tell each test's outcome, and not only an exit code.
    pub per_test_results: bool,
}

impl Detected {
    pub fn is_exit_code_only(&self) -> bool {
        self.test_command.is_some() && !self.per_test_results
    }
}

/// Whether a file of this name marks the top folder of a project.
pub fn is_marker(name: &str) -> bool {
    ecosystem::is_project_marker(name)
}

/// Proposes a test command and test globs for each ecosystem in which the project has tests.
pub fn detect(project: &ProjectFiles) -> Result<Detected> {
    let top = || project.files.iter().filter(|file| !file.contains('/'));
    let source_count = |each: &Ecosystem| {
        project.files.iter().filter(|file| ecosystem::has_extension(file, each.fallback_extensions)).count()
    };
    let all = || ECOSYSTEMS.iter().copied();
    let mut found: Vec<_> = all().filter(|each| top().any(|name| each.is_marked_by(name))).collect();
    if found.is_empty() {
        found.extend(all().filter(|each| source_count(each) > 0).max_by_key(|each| source_count(each)));
    }
    // A manifest that is there only for tooling must not add a runner that fails for want of tests.
    let mut tested = Vec::new();
    for &each in &found {
        let globs = Globs::new(each.test_globs)?;
        if project.files.iter().any(|file| globs.matches(file)) {
            tested.push(each);
        }
    }
    if tested.is_empty() {
        let manifest_only =
            |each: &&Ecosystem| !each.fallback_extensions.is_empty() && source_count(each) == 0;
        tested.extend(found.iter().copied().min_by_key(manifest_only));
    }

    let mut proposals = Vec::new();
    for each in &tested {
        proposals.extend(test_command(each, project)?);
    }
    let commands: Vec<_> = proposals.iter().map(|proposal| proposal.command.as_str()).collect();
    let searched = if found.is_empty() { all().collect() } else { found };
    Ok(Detected {
        languages: tested.iter().map(|each| each.name).collect(),
        test_command: (!commands.is_empty()).then(|| commands.join(" && ")),
        test_globs: searched.iter().flat_map(|each| each.test_globs).copied().collect(),
        test_reports: proposals.iter().flat_map(|proposal| proposal.reports).copied().collect(),
        per_test_results: !proposals.is_empty() && proposals.iter().all(|proposal| proposal.per_test_results),
    })
}

/// The command of the first runner that the project uses, or else of the ecosystem's default runner.
fn test_command(ecosystem: &'static Ecosystem, project: &ProjectFiles) -> Result<Option<TestCommand>> {
    let mut runners: Vec<_> = RUNNERS.iter().filter(|runner| runner.ecosystem() == Some(ecosystem)).collect();
    runners.sort_by_key(|runner| runner.is_default());
    for runner in runners {
        if let Some(command) = runner.detect(project)? {
            return Ok(Some(command));
        }
    }
    Ok(None)
}
