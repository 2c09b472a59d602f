//! Django's runner. It is built on unittest, under whose name its results are logged.

use super::{TestRunner, python};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::{ProjectFiles, TestCommand};

/// Django's `test` command.
pub struct Django;

impl TestRunner for Django {
    fn name(&self) -> &'static str {
        "django"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::PYTHON)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let Some(arguments) = arguments(project)? else { return Ok(None) };
        Ok(Some(TestCommand::with_results(format!(
            "{} {arguments}",
            python::interpreter(project, "django")?
        ))))
    }

    fn is_missing(&self, output: &str) -> bool {
        output.contains("No module named 'django'")
    }
}

/// What follows `python` in the command that runs the project's tests under Django.
fn arguments(project: &ProjectFiles) -> Result<Option<String>> {
    let recipes = project.recipes()?;
    let shallowest = |name: &str| {
        let found = project.files.iter().filter(|file| ecosystem::matches_pattern(name, file));
        let found = found.filter(|file| pattern!(r"^((tests?|src|testproject)/)?\w+\.py$").is_match(file));
        found.min_by_key(|file| file.len())
    };
    let (runtests, manage) = (shallowest("runtests.py"), shallowest("manage.py"));
    let is_named = pattern!(r"(django(-admin)?|manage)(\.py)? +test\b|runtests\.py").is_match(&recipes);
    if !is_named && python::uses_pytest(project)? {
        return Ok(None);
    }
    let in_recipes =
        pattern!(r#"(?:DJANGO_SETTINGS_MODULE\s*[=:]|--settings[= ])\s*["']?([\w.]+)"#).captures(&recipes);
    let beside_tests =
        ["tests/settings.py", "tests/test_settings.py"].into_iter().find(|file| project.has(file));
    let settings = in_recipes.map(|found| found[1].to_owned());
    let settings = settings.or(beside_tests.map(|file| file.trim_end_matches(".py").replace('/', ".")));
    Ok(match (runtests, manage, settings) {
        (Some(script), ..)
            if project.mentions(script, "django")? || project.mentions(script, "DJANGO")? =>
        {
            Some(script.clone())
        }
        // With no label, Django looks for tests below the current folder, and not beside the script.
        (_, Some(script), _) => {
            Some(format!("{script} test {}", script.trim_end_matches("manage.py")).trim_end().to_owned())
        }
        (.., Some(settings)) if recipes.to_lowercase().contains("django") => {
            Some(format!("-m django test --settings={settings}"))
        }
        _ => None,
    })
}
