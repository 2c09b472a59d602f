//! Finds the lines in which a criterion's tests asserted when they were judged. A record holds no code, so they
//! are read from the version of the test file that it names.

use std::collections::BTreeMap;

use super::account::SliceAccount;
use crate::base::error::Result;
use crate::model::project::Project;
use crate::model::record::TestProof;
use crate::proof::coverage::assertion_in;
use crate::proof::link::{FileScan, Profiles, Scanner};
use crate::storage::git::Oid;

impl SliceAccount {
    /// Fills in each criterion's assertions. It leaves out a test whose file this clone lacks in the judged version.
    pub(super) fn find_assertions(&mut self, project: &Project) -> Result<()> {
        let mut scans = BTreeMap::new();
        for criterion in &mut self.criteria {
            for TestProof { file, blob, line, .. } in &criterion.tests {
                let (Some(file), Some(blob)) = (file, *blob) else { continue };
                let key = (file.clone(), blob);
                if !scans.contains_key(&key) {
                    scans.insert(key.clone(), scan(project, file, blob)?);
                }
                let Some(scan) = &scans[&key] else { continue };
                // A suite can start on the line of its first test, which is the shorter of the two.
                let tests = scan.tests.iter().filter(|test| test.asserts && Some(test.start_line) == *line);
                let source = tests.map(|test| scan.source_of(test)).min_by_key(|source| source.len());
                let lines = source.map(assertion_in).unwrap_or_default();
                if !lines.is_empty() && !criterion.assertions.contains(&lines) {
                    criterion.assertions.push(lines);
                }
            }
        }
        Ok(())
    }
}

fn scan(project: &Project, file: &str, blob: Oid) -> Result<Option<FileScan>> {
    let Some(source) = text_of(project, file, blob)? else { return Ok(None) };
    let profiles = Profiles::of_config(&project.config)?;
    Scanner::new(&|_| Ok(None), &[], &profiles).parse(file, source, Vec::new()).map(Some)
}

/// Reads one version of a file. Until that is committed or staged, only the working tree has it.
fn text_of(project: &Project, file: &str, blob: Oid) -> Result<Option<String>> {
    let objects = project.repo.objects();
    if objects.has(blob) {
        return objects.text(blob).map(Some);
    }
    let Some(text) = Project::read_source(&project.root, file)? else { return Ok(None) };
    let quarantine = project.repo.quarantine();
    // Git may have changed the line ends on the way to the blob.
    for stored in [text.clone(), text.replace("\r\n", "\n")] {
        let (_, entry) = quarantine.objects().writer().file(file, &stored)?;
        if entry.is_some_and(|entry| entry.id == blob) {
            return Ok(Some(stored));
        }
    }
    Ok(None)
}
