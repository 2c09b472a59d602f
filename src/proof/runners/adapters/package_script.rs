//! The `test` script of `package.json`. It reports nothing itself, but starts another runner.

use serde_json::Value;

use super::{RUNNERS, TestRunner};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::{ProjectFiles, TestCommand};

/// A package's test script, started through the project's package manager.
pub struct PackageScript;

impl TestRunner for PackageScript {
    fn name(&self) -> &'static str {
        "package-script"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let package = project.package()?;
        let mut members = Vec::new();
        if !package["workspaces"].is_null() || project.has("pnpm-workspace.yaml") {
            for file in project.files.iter().filter(|file| file.ends_with("/package.json")) {
                // A manifest that is not JSON is a template or a fixture, and not a workspace member.
                members.extend(project.manifest(file).ok().filter(|member| test_script(member).is_some()));
            }
        }
        let mut manager = package_manager(project)?;
        // Somebody who has installed the packages without the project's own manager has used npm.
        if manager != "npm" && (project.works)(&format!("test -d node_modules && ! command -v {manager}")) {
            manager = "npm";
        }
        let command = match (test_script(&package).map(|(name, _)| name), manager) {
            // `bun test` is Bun's own runner, whatever the script says.
            (Some("test"), manager) if manager != "bun" => format!("{manager} test"),
            (Some(name), manager) => format!("{manager} run {name}"),
            (None, _) if project.has("nx.json") => "npx --no nx run-many --targets test".to_owned(),
            (None, "npm") if !members.is_empty() => "npm test --workspaces --if-present".to_owned(),
            (None, "pnpm") if !members.is_empty() => "pnpm --recursive test".to_owned(),
            _ => return Ok(None),
        };
        let per_test_results = members.iter().chain([&package]).any(gives_per_test_results);
        Ok(Some(TestCommand { command, reports: &[], per_test_results }))
    }

    fn is_missing(&self, output: &str) -> bool {
        pattern!(r#"npx canceled due to missing packages|Command "[\w-]+" not found"#).is_match(output)
    }

    /// A task runner would answer from its cache, hide the run's variables, or cache a run of a few tests for them all.
    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        for (name, value) in [
            ("TURBO_ENV_MODE", "loose"),
            ("TURBO_CACHE", "local:,remote:"),
            ("TURBO_DAEMON", "false"),
            ("NX_SKIP_NX_CACHE", "true"),
            ("NX_SKIP_REMOTE_CACHE", "true"),
            ("NX_DAEMON", "false"),
        ] {
            setup.set(name, value);
        }
        Ok(())
    }
}

/// The test script of one `package.json`.
pub struct TestScript<'a> {
    pub package: &'a Value,
    /// The words of the script, and of the other scripts that it names.
    pub words: Vec<&'a str>,
}

impl TestScript<'_> {
    /// Whether the script starts `program`, or may do so through another one, since `package` is installed.
    pub fn uses(&self, program: &str, package: &str) -> bool {
        self.words.contains(&program) || depends_on(self.package, package)
    }
}

fn gives_per_test_results(package: &Value) -> bool {
    let words = scripts_reached(&package["scripts"], test_script(package).unwrap_or_default().1);
    let script = TestScript { package, words };
    RUNNERS.iter().any(|runner| runner.reports_from(&script))
}

/// The package manager that the project's lock file or its `packageManager` field names.
pub fn package_manager(project: &ProjectFiles) -> Result<&'static str> {
    let package = project.package()?;
    let declared = package["packageManager"].as_str().and_then(|manager| manager.split('@').next());
    let mut locks = ecosystem::JAVASCRIPT.lock_files.iter();
    let found = locks.find(|(lock, manager)| project.has(lock) || declared == Some(manager));
    Ok(found.map_or("npm", |(_, manager)| manager))
}

pub fn depends_on(package: &Value, name: &str) -> bool {
    ["dependencies", "devDependencies"].iter().any(|group| package[group][name].is_string())
}

/// The name and the text of the script that runs a package's tests.
pub fn test_script(package: &Value) -> Option<(&'static str, &str)> {
    let scripts = ["tests-only", "test", "test:unit", "test:ci", "unit"]
        .map(|name| Some((name, package["scripts"][name].as_str()?)));
    scripts.into_iter().flatten().find(|(_, script)| !script.contains("no test specified"))
}

/// The words of a script and of the scripts that it names.
fn scripts_reached<'a>(scripts: &'a Value, first: &'a str) -> Vec<&'a str> {
    let mut words: Vec<&str> = first.split_whitespace().collect();
    let mut next = 0;
    while let Some(word) = words.get(next) {
        let fresh: Vec<_> = scripts[word]
            .as_str()
            .unwrap_or_default()
            .split_whitespace()
            .filter(|w| !words.contains(w))
            .collect();
        words.extend(fresh);
        next += 1;
    }
    words
}
