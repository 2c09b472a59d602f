//! Checks that the tests are set up so that honest work can settle.

use super::{DoctorEnv, DoctorFinding};
use crate::base::error::Result;
use crate::base::report::{list, short_list};
use crate::model::policy::CoverageMode;
use crate::model::project::Project;
use crate::proof::sources::Sources;
use crate::proof::{command_trial, detect};
use crate::workflow::config::lint::conflicts;
use crate::workflow::config::survey::with_project_files;

fn sources(project: &Project) -> Result<Sources> {
    Sources::new(project, &project.config, &project.config.verification.test_globs)
}

pub fn setup(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let settings = &project.config.verification;
    let mut obstacles = conflicts(&project.config);
    let command = settings.command().unwrap_or_default();
    obstacles.extend(with_project_files(project, |files| command_trial::obstacle(command, files))?);
    if sources(project)?.test_files().next().is_none() {
        let usual: Vec<_> =
            with_project_files(project, detect::detect)?.test_globs.into_iter().map(String::from).collect();
        if let Some(missed) = Sources::new(project, &project.config, &usual)?.test_files().next() {
            let globs = list(&settings.test_globs);
            obstacles.push(format!("verification.testGlobs ({globs}) match no file, and so miss {missed}"));
        }
    }
    let remedy = "do as each line says; `git cadence config detect` finds the command and the globs again";
    Ok(DoctorFinding::error("no criterion with a test could settle", remedy)
        .if_any(obstacles, "nothing in the test set-up stops a settle"))
}

pub fn languages(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    if project.config.verification.coverage_mode == CoverageMode::Mention {
        return Ok(DoctorFinding::ok("verification.coverageMode is `mention`, which works in any language"));
    }
    let sources = sources(project)?;
    let files: Vec<_> = sources.test_files().collect();
    let understood = |file: &&String| sources.scanning(|scanner| scanner.understands(file));
    if files.is_empty() || files.iter().map(understood).collect::<Result<Vec<_>>>()?.contains(&true) {
        return Ok(DoctorFinding::ok("the test files are in a language that can be read"));
    }
    Ok(DoctorFinding::warning(
        format!("no parser or profile reads any test file: {}", short_list(&files)),
        "add a profile under verification.coverageProfiles, or put tokens in test names and set verification.testReports",
    ))
}
