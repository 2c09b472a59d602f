//! minitest, of which only the exit code is read.

use super::TestRunner;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::{ProjectFiles, TestCommand};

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
        let bundled = if project.has("Gemfile") { "bundle exec " } else { "" };
        let command = if project.has("bin/rails") {
            "bin/rails test".to_owned()
        } else if project.has("Rakefile") {
            format!("{bundled}rake test")
        } else {
            format!(
                r#"{bundled}ruby -Ilib -Itest -e 'Dir["test/**/*.rb"].each {{ |f| require "./#{{f}}" }}'"#
            )
        };
        Ok(Some(TestCommand::exit_code_only(command)))
    }
}
