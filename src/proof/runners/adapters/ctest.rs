//! CMake's ctest. Each of its tests starts a program, whose result belongs to the sources that it was built from.

use std::collections::BTreeSet;
use std::path::Path;

use roxmltree::Document;

use super::{TestRunner, junit};
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::{TestCase, Title, is_test_path};
use crate::proof::runners::classes::ClassIndex;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::setup::{RunSetup, quotable};
use crate::proof::runners::shim::{self, Shim, ShimCall};
use crate::proof::runners::{
    ProjectFiles, ReportedStatus, ReportedTest, RunResults, TestCommand, first_line, tree,
};

/// The ctest runner.
pub struct Ctest;

impl TestRunner for Ctest {
    fn name(&self) -> &'static str {
        "ctest"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::C)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let lists = project.texts(&["CMakeLists.txt", "*/CMakeLists.txt", "cmake/*.cmake"])?;
        if !project.has("CMakeLists.txt") {
            return Ok(None);
        }
        // Many projects build their tests only when an option asks for them.
        let options = pattern!(
            r#"(?i)\boption\s*\(\s*(\w*(?:BUILD_TEST(?:S|ING)?|ENABLE_(?:\w+_)?TEST(?:S|ING)?|_TESTS?))\s+"[^"]*"\s*(?:OFF|FALSE|NO|0)?\s*\)"#
        );
        let top = project.texts(&["CMakeLists.txt"])?;
        let turns_them_off = pattern!(r"(?i)(^|_)(WITHOUT|NO|DISABLE|SKIP|EXCLUDE)_");
        let names = options.captures_iter(&top).map(|found| found.extract::<1>().1[0]);
        let first = names.filter(|name| !turns_them_off.is_match(name)).min_by_key(|name| name.len());
        let option = first.map(|name| format!(" -D{name}=ON")).unwrap_or_default();
        let build = format!("cmake -S . -B build{option} && cmake --build build --parallel 4");
        if pattern!(r"(?i)enable_testing|include\s*\(\s*CTest|add_test").is_match(&lists) {
            let command = format!("{build} && ctest --test-dir build --output-on-failure");
            return Ok(Some(TestCommand::with_results(command)));
        }
        Ok(only_test_program(project)?.map(|program| TestCommand {
            command: format!("{build} && build/{program}"),
            reports: &[],
            per_test_results: false,
        }))
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        setup.create_folder("ctest")
    }

    fn shims(&self) -> &'static [Shim] {
        const { &[Shim::program("ctest", start_ctest)] }
    }

    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        let names: BTreeSet<_> = tests.iter().filter_map(|test| test.file.rsplit('/').next()).collect();
        setup.write_selection("ctest", &String::from_iter(names.iter().map(|name| format!("{name}\n"))))
    }

    fn read_logs(&self, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
        for log in tree::list(&run.home.join("ctest"))? {
            let Some(xml) = tree::read(&log.join("report.xml"))? else { continue };
            let xml = junit::without_control_characters(&xml);
            let report = Document::parse(&xml).doing(|| "cannot read ctest's report")?;
            let [listing, objects] = [tree::read(&log.join("tests"))?, tree::read(&log.join("objects"))?]
                .map(Option::unwrap_or_default);
            let commands =
                pattern!(r"(?ms)^\d+: Test command: (.*?)$.*?^ *Test +#\d+: (.*?)$").captures_iter(&listing);
            let commands: Vec<_> = commands.map(|found| found.extract::<2>().1).collect();
            let sources = test_sources(&objects, run)?;
            results.note_runner(&Ctest);
            for case in report.descendants().filter(|node| node.has_tag_name("testcase")) {
                let name = case.attribute("name").unwrap_or_default();
                let command =
                    commands.iter().find(|[_, test]| *test == name).map_or("", |[command, _]| command);
                let (outcome, detail) = junit::verdict(case);
                let output =
                    case.children().find(|node| node.has_tag_name("system-out")).and_then(|node| node.text());
                let complaint = output
                    .and_then(|text| pattern!(r"(?m)^.*(FAIL|[Ff]ail|[Aa]ssert|[Ee]rror).*").find(text));
                let detail = if outcome == ReportedStatus::Failed {
                    complaint.and_then(|line| first_line(line.as_str())).or(detail)
                } else {
                    detail
                };
                let result =
                    ReportedTest { detail, ..ReportedTest::new(&Ctest, vec![name.to_owned()], outcome) };
                let files: Vec<_> = sources
                    .iter()
                    .filter(|(target, _)| starts(command, target))
                    .map(|(_, file)| file)
                    .collect();
                results.tests.extend(
                    files.iter().map(|file| ReportedTest { file: Some((*file).clone()), ..result.clone() }),
                );
                results.tests.extend(files.is_empty().then_some(result));
            }
        }
        Ok(())
    }

    /// A framework that registers each of its tests names it `Suite.Title`, `Suite.Title/Row`, or by its title alone.
    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        let (Title::Fixed(title), [name]) = (&test.title, &result.path[..]) else { return false };
        let is_the_programs =
            result.file.as_ref().is_some_and(|file| Path::new(file).file_stem() == Some(name.as_ref()));
        !is_the_programs && (name == title || name.split(['.', '/']).any(|part| part == title))
    }

    fn reports_whole_programs(&self) -> bool {
        true
    }
}

/// Has ctest write a JUnit report, and notes which program each test starts and what that was built from.
fn start_ctest(mut call: ShimCall) -> Result<i32> {
    let runs_no_tests = ["-N", "--show-only", "--version", "--help", "--build-and-test", "-S"];
    if call.real.has_option(&runs_no_tests) || call.real.has_option(&["--output-junit"]) {
        return call.real.hand_over();
    }
    call.claim();
    let logs = call.new_folder("ctest", "run.")?;
    let mut list = call.real.clone();
    list.append(["-N", "-V"]);
    // If this fails, so does the real call, which then says why.
    list.run_into(shim::create(&logs.join("tests"))?)?;
    let listing = tree::read(&logs.join("tests"))?.unwrap_or_default();
    let build = listing.lines().find_map(|line| line.strip_prefix("Test project ")).unwrap_or(".");
    let built = tree::walk(Path::new(build), usize::MAX, &|_| false)?;
    let objects = built.iter().map(|path| quotable(path)).filter(|path| object_parts(path).is_some());
    let objects = Vec::from_iter(objects).join("\n");
    shim::write(&logs.join("objects"), &objects)?;

    if let Some(files) = call.selection("ctest")?
        && !call.real.has_option(&["-I"])
        && let Some(numbers) =
            files.lines().map(|file| numbers_of(file, &objects, &listing)).collect::<Option<String>>()
    {
        call.real.append(["-I", &format!("0,0,0{numbers}")]);
    }
    call.real.append(["--output-junit".into(), logs.join("report.xml")]);
    call.real.hand_over()
}

/// Returns the numbers of the tests whose program was built from a file of this name, each after a comma.
fn numbers_of(file: &str, objects: &str, listing: &str) -> Option<String> {
    let targets =
        objects.lines().filter_map(object_parts).filter(|[_, source]| Path::new(source).ends_with(file));
    let targets = Vec::from_iter(targets.map(|[target, _]| target));
    let tests = pattern!(r"(?m)^(\d+): Test command: (.*)").captures_iter(listing);
    let wanted = tests.filter(|test| targets.iter().any(|target| starts(&test[2], target)));
    Some(String::from_iter(wanted.map(|test| format!(",{}", &test[1])))).filter(|numbers| !numbers.is_empty())
}

/// Whether a test's command starts the program of `target`.
fn starts(command: &str, target: &str) -> bool {
    let mut programs = command.split([' ', '"', '\r']).filter_map(|word| word.rsplit(['/', '\\']).next());
    programs.any(|name| name.trim_end_matches(".exe") == target)
}

/// Returns the target and the source of an object file, by its path.
fn object_parts(object: &str) -> Option<[&str; 2]> {
    Some(pattern!(r"/CMakeFiles/([^/]+)\.dir/(?:__/)*(.+)\.o(?:bj)?$").captures(object)?.extract().1)
}

/// Returns each target with each file of tests that went into it, given the paths of the build's object files.
fn test_sources(objects: &str, run: &FinishedRun) -> Result<BTreeSet<(String, String)>> {
    let (index, mut found) = (ClassIndex::of(run.tree)?, BTreeSet::new());
    for object in objects.lines() {
        let Some([target, source]) = object_parts(object) else { continue };
        // The compiler's list of what it read has full paths, and also the files that a test program includes.
        let listed = tree::read(Path::new(&format!("{object}.d")))?.unwrap_or_default().replace("\\ ", "\0");
        let listed = listed
            .split_whitespace()
            .map(|path| path.replace('\0', " "))
            .filter(|path| Path::new(path).starts_with(&run.tree.root));
        let files = listed.map(|path| run.tree.relative(path)).chain(index.file(source));
        let is_for_tests = |file: &String| {
            (is_test_path(file) || file.contains("test")) && !ecosystem::has_extension(file, &["h", "hpp"])
        };
        found.extend(files.filter(is_for_tests).map(|file| (target.to_owned(), file)));
    }
    Ok(found)
}

/// Returns the path, in the build folder, of the one program that a project's test folder builds.
fn only_test_program(project: &ProjectFiles) -> Result<Option<String>> {
    for folder in ["test", "tests"] {
        let lists = project.texts(&[&format!("{folder}/CMakeLists.txt")])?;
        let targets = pattern!(r"(?im)^\s*add_executable\s*\(\s*([^\s)]+)").captures_iter(&lists);
        let [target] = &Vec::from_iter(targets)[..] else { continue };
        let renamed = pattern!(r#"\bOUTPUT_NAME\s+"?([^\s")]+)"#).captures(&lists);
        let name = &renamed.as_ref().unwrap_or(target)[1];
        if pattern!(r"^[\w.-]+$").is_match(name) {
            return Ok(Some(format!("{folder}/{name}")));
        }
    }
    Ok(None)
}
