//! minitest. The script that [`RSpec`] has Ruby load logs its results and selects its tests.

use super::TestRunner;
use super::rspec::{RSpec, bundler};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::{ProjectFiles, ReportedTest, TestCommand};

/// The minitest runner, also behind Rails or Rake.
pub struct Minitest;

impl TestRunner for Minitest {
    fn name(&self) -> &'static str {
        "minitest"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::RUBY)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        if project.has("bin/rails") {
            return Ok(Some(TestCommand::with_results("bin/rails test")));
        }
        let (bundled, tasks) = (bundler(project, "ruby"), project.texts(&["Rakefile"])?);
        let task = pattern!(r#"TestTask\.(?:new|create)[ (]*(?::(\w+)|["'](\w+)["'])?"#).captures(&tasks);
        let named = task.and_then(|found| found.get(1).or(found.get(2))).map_or("test", |name| name.as_str());
        let task = if tasks.contains("namespace") || pattern!(r"(task|new\(?) *:test\b").is_match(&tasks) {
            "test"
        } else {
            named
        };
        // A Rakefile may load gems, such as a linter, that only Bundler would have installed.
        let has_rake = project.has("Rakefile") && (!bundled.is_empty() || !(project.works)("! rake --tasks"));
        let command = if has_rake {
            format!("{bundled}rake {task}")
        } else {
            let files = "{test,spec}/**/{test_*,*_test,spec_*,*_spec}.rb";
            format!(
                r#"{bundled}ruby -Ilib -Itest -Ispec -e 'Dir["{files}"].each {{ |f| require "./#{{f}}" }}'"#
            )
        };
        // The test-unit gem's tests look the same, and give only an exit code.
        let per_test_results = !project.texts(&["Gemfile", "*.gemspec"])?.contains("test-unit");
        Ok(Some(TestCommand { per_test_results, ..TestCommand::with_results(command) }))
    }

    fn name_separator(&self) -> &'static str {
        "#"
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        RSpec.matches_name(test, result)
    }
}
