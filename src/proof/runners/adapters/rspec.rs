//! RSpec, of which only the exit code is read.

use super::TestRunner;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::runners::{ProjectFiles, TestCommand};

/// The RSpec runner.
pub struct RSpec;

impl TestRunner for RSpec {
    fn name(&self) -> &'static str {
        "rspec"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::RUBY)
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let is_used =
            project.has(".rspec") || project.count("_spec.rb") > 0 || project.mentions("Gemfile", "rspec")?;
        let command = if project.has("Gemfile") { "bundle exec rspec" } else { "rspec" };
        Ok(is_used.then(|| TestCommand::exit_code_only(command)))
    }
}
