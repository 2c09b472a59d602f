//! RSpec, and the script that listens to every runner inside Ruby.

use super::TestRunner;
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::setup::{RunSetup, users_paths};
use crate::proof::runners::{ProjectFiles, ReportedTest, TestCommand};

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
        // minitest has files called `*_spec.rb` too.
        let declared =
            project.texts(&["Gemfile", "*.gemspec", "Rakefile", "spec/spec_helper.rb"])?.to_lowercase();
        let has_specs = project.count("_spec.rb") > 0;
        let has_others = project.files.iter().any(|file| pattern!(r"^test/.*\.rb$").is_match(file));
        let is_used = project.has(".rspec")
            || declared.contains("rspec") && (has_specs || !has_others)
            || has_specs && !declared.contains("minitest");
        Ok(is_used.then(|| TestCommand::with_results(format!("{}rspec", bundler(project, "rspec")))))
    }

    fn is_missing(&self, output: &str) -> bool {
        pattern!(r"Could not find gem|Could not find .* in locally installed gems|bundler: command not found")
            .is_match(output)
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        setup.write("cadence.rb", include_str!("../../../../hooks/runners/cadence.rb"))?;
        let mut option = format!("-r{}/cadence.rb", setup.home_text());
        // Ruby splits its options at spaces, whatever quotes stand around them.
        if option.contains(' ') {
            let folders = users_paths("RUBYLIB").chain([setup.home().to_owned()]);
            setup.set("RUBYLIB", std::env::join_paths(folders).doing(|| "cannot extend RUBYLIB")?);
            option = "-rcadence".into();
        }
        setup.set_options("RUBYOPT", &option, std::env::var_os("RUBYOPT"));
        Ok(())
    }

    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        let row = |test: &&TestCase| {
            format!("{} {} {}\n", test.start_line, test.end_line, setup.tree.absolute(&test.file))
        };
        setup.write_selection("ruby", &String::from_iter(tests.iter().map(row)))
    }

    fn name_separator(&self) -> &'static str {
        " "
    }

    /// Ruby's runners make up and decorate names in many ways, and each gives the line at which a test is written.
    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        result.line.is_some_and(|line| (test.start_line..=test.end_line).contains(&line))
    }
}

/// The words that start `program` with the project's gems. Without Bundler, they may be the system's.
pub fn bundler(project: &ProjectFiles, program: &str) -> &'static str {
    let lacks_its_gems = format!("! bundle check --dry-run && command -v {program}");
    if project.has("Gemfile") && !(project.works)(&lacks_its_gems) { "bundle exec " } else { "" }
}
