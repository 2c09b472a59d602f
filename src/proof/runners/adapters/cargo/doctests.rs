//! Reads the results of doctests from cargo's output. rustdoc runs them itself, and so writes no log file.

use super::CargoTest;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::proof::link::{DOCTEST_SUITE, MODULE_DOCTEST, TestCase};
use crate::proof::runners::adapters::RunnerRef;
use crate::proof::runners::classes::ClassIndex;
use crate::proof::runners::tree::RunFolder;
use crate::proof::runners::{ReportedStatus, ReportedTest, RunResults, first_line, names};

/// Returns words that are in the names of these doctests, one on each line.
pub fn filters(doctests: &[&TestCase]) -> String {
    let filter = |test: &&TestCase| {
        let file = pattern!(r"[\w.-]*$").find(&test.file).map_or("", |name| name.as_str());
        format!("{}\n", names::identifier(&test.title).unwrap_or(file))
    };
    doctests.iter().map(filter).collect()
}

pub fn collect(output: &str, tree: &RunFolder, results: &mut RunResults) -> Result<()> {
    let runner: RunnerRef = &CargoTest;
    // Only what follows this heading is rustdoc's, which keeps what an example prints to itself.
    let (Some((_, output)), true) = (output.split_once("   Doc-tests "), results.runners.contains(&runner))
    else {
        return Ok(());
    };
    let sources = ClassIndex::of(tree)?;
    let lines =
        pattern!(r"(?m)^test ((\S+\.rs) - (.*?) ?\(line (\d+)\))( - [\w ]+)? \.\.\. (ok|FAILED|ignored)");
    for found in lines.captures_iter(output) {
        let (file, item) = (sources.file(&found[2]), found[3].rsplit("::").next().unwrap_or_default());
        let module = found[2].trim_end_matches(".rs").trim_end_matches("/mod").rsplit('/').next();
        let item = item.split('<').next().unwrap_or_default();
        let outcome = match (&found[6], found.get(5).map(|kind| kind.as_str())) {
            ("FAILED", _) => ReportedStatus::Failed,
            ("ok", None | Some(" - should panic")) => ReportedStatus::Passed,
            // An example that is only compiled checks no answer.
            _ => ReportedStatus::Skipped,
        };
        let report = output.split_once(&format!("---- {} stdout ----", &found[1])).unwrap_or_default().1;
        let reason = pattern!(r"panicked at .*\n(.*)|(?m)^(error.*)").captures(report);
        let detail = reason.and_then(|reason| first_line(reason.get(1).or(reason.get(2))?.as_str()));
        // The name of a module's own documentation cannot be told from that of a function which is called the same.
        let titles = [
            (!item.is_empty()).then_some(item),
            (item.is_empty() || Some(item) == module).then_some(MODULE_DOCTEST),
        ];
        for title in titles.into_iter().flatten() {
            let result = ReportedTest::new(runner, vec![DOCTEST_SUITE.to_owned(), title.to_owned()], outcome);
            results.tests.push(ReportedTest {
                file: file.clone(),
                line: found[4].parse().ok(),
                detail: detail.clone(),
                ..result
            });
        }
    }
    Ok(())
}
