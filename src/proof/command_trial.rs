//! Finds out whether a test command can run on this machine.

use std::sync::Arc;

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::base::process::ProcessEnd;
use crate::model::ecosystem;
use crate::proof::coverage::LinkedTest;
use crate::proof::link::language_of;
use crate::proof::readers::tests_of;
use crate::proof::run::CommandRun;
use crate::proof::runners::{ProjectFiles, TestOutcome, can_import, test_script};
use crate::proof::scratch::ScratchCheckouts;
use crate::proof::shell::{Script, ShellCommand};
use crate::proof::sides::{Sides, split};

/// Says what the command needs and does not find. This runs no test and builds nothing.
pub fn obstacle(command: &str, project: &ProjectFiles) -> Result<Option<String>> {
    for (index, step) in Script::read(command).steps.iter().enumerate() {
        let folder = if step.folder.is_empty() { String::new() } else { format!("{}/", step.folder) };
        // This step may install what the later ones need.
        if step.words.iter().any(|word| pattern!(r"^(install|ci|sync)$|/activate$").is_match(word)) {
            break;
        }
        // An earlier step may make the folder.
        if !is_plain(&folder)
            || !folder.is_empty() && !project.files.iter().any(|file| file.starts_with(&folder))
        {
            continue;
        }
        if let Some(lacking) = project.within(&folder, |project| lacking_for(step, index == 0, project))? {
            return Ok(Some(format!("the test command cannot run here, because {lacking}")));
        }
    }
    Ok(None)
}

/// Whether a word can go into a shell command as it is.
fn is_plain(word: &str) -> bool {
    pattern!(r"^[\w./+-]*$").is_match(word)
}

fn lacking_for(step: &ShellCommand, is_first: bool, project: &ProjectFiles) -> Result<Option<String>> {
    let fails = |command: &str| !(project.works)(command);
    let all = step.prelude.iter().chain(&step.words).map(String::as_str);
    let (assignments, words): (Vec<_>, Vec<_>) = all.partition(|word| pattern!(r"^\w+=").is_match(word));
    let Some(&program) = words.first().filter(|program| is_plain(program)) else { return Ok(None) };
    if assignments.iter().any(|word| word.contains("PATH=")) {
        return Ok(None);
    }
    // A program in the project may be built by an earlier step.
    let may_be_built = !is_first && program.contains('/') && !pattern!(r"venv/|^vendor/").is_match(program);
    if !may_be_built && fails(&format!("command -v {program}")) {
        return Ok(Some(format!("{program} is not installed")));
    }
    Ok(match words[..] {
        [python, "-m", module, ..] if python.contains("python") && is_plain(module) => {
            let module = module.split('.').next().unwrap_or(module);
            fails(&can_import(python, module)).then(|| format!("{python} has no module {module}"))
        }
        ["poetry", "run", ..] => {
            fails("poetry env info --path").then(|| "Poetry has no environment for the project".into())
        }
        ["bundle", "exec", ..] => {
            fails("bundle check --dry-run").then(|| "the project's gems are not installed".into())
        }
        ["npm" | "pnpm" | "yarn" | "bun", "test", ..]
        | ["npm" | "pnpm" | "yarn" | "bun", "run", "test", ..] => {
            let package = project.package()?;
            let steps = Script::read(test_script(&package).unwrap_or_default().1).steps;
            let programs =
                steps.iter().filter(|step| step.folder.is_empty()).filter_map(|step| step.words.first());
            programs
                .into_iter()
                .find(|program| lacks_a_package(program, project))
                .map(|program| format!("{program} is not installed"))
        }
        ["npx", "--no", program, ..] => {
            lacks_a_package(program, project).then(|| format!("{program} is not installed"))
        }
        _ => None,
    })
}

fn lacks_a_package(program: &str, project: &ProjectFiles) -> bool {
    // A workspace keeps its packages at its top, and Yarn can keep them in no folder at all.
    let search = ["", "../", "../../"]
        .map(|up| format!("test -e {up}node_modules/.bin/{program} || test -e {up}.pnp.cjs"));
    is_plain(program)
        && !program.contains('/')
        && !(project.works)(&format!("command -v {program} || {}", search.join(" || ")))
}

/// The Python packages whose names differ from that of the module or the pytest fixture that they bring.
const PACKAGE_NAMES: &[(&str, &str)] = &[
    ("attr", "attrs"),
    ("benchmark", "pytest-benchmark"),
    ("bs4", "beautifulsoup4"),
    ("cv2", "opencv"),
    ("mocker", "pytest-mock"),
    ("PIL", "pillow"),
    ("rest_framework", "djangorestframework"),
    ("sklearn", "scikit-learn"),
];

/// Whether a run could not download or import a package that the project declares, and does not hold itself.
pub fn lacks_a_dependency(run: &CommandRun, sides: &Sides) -> Result<bool> {
    let (output, sources) = (&run.results.readable, sides.sources);
    let failed_download = pattern!(
        r"(?m)^(go|\S+\.go:\d+:\d+): \S+@v\S+: (module lookup disabled|Get \W+https?:)|^\S+\.go:\d+:\d+: module lookup disabled|^error: failed to download"
    );
    if has_stopped_early(run) && failed_download.is_match(output) {
        return Ok(true);
    }
    let missing = pattern!(
        r"(?:No module named|Cannot find (?:module|package)) '((?:@[\w-]+/)?[A-Za-z][\w-]*)(?:/[^']*)?'|cannot load such file -- ([\w-]+)[/\s]|fixture '(mocker|benchmark)' not found"
    );
    let Some(name) = missing.captures(output).and_then(|found| found.iter().skip(1).flatten().next()) else {
        return Ok(false);
    };
    let name = name.as_str();
    let own_name = name.rsplit('/').next().unwrap_or(name);
    if run.exited_zero() || sources.files().any(|file| file.split(['/', '.']).any(|part| part == own_name)) {
        return Ok(false);
    }
    // These are slips in the import: a wrong path in a package that is there, and a package's name for its module's.
    if sides.work.snapshot.project.root.join("node_modules").join(name).exists()
        || name.starts_with("python_")
    {
        return Ok(false);
    }
    let plain = |name: &str| {
        pattern!(r"^(python-|py)|-python.*$")
            .replace_all(&name.to_lowercase().replace('_', "-"), "")
            .into_owned()
    };
    let package =
        plain(PACKAGE_NAMES.iter().find(|(brought, _)| *brought == name).map_or(name, |known| known.1));
    let is_manifest = pattern!(
        r"(^|/)(package\.json|pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*\.txt|Gemfile)$|\.gemspec$"
    );
    for file in
        sources.files().filter(|file| is_manifest.is_match(file) && !ecosystem::is_installed_package(file))
    {
        let text = sources.read(file)?.unwrap_or_default();
        if pattern!(r"[\w@/-]+").find_iter(&text).any(|word| plain(word.as_str()) == package) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether `run`, on the work, stopped before any test, and the untouched base stops in the same way. The fault then
/// lies with what is installed, and not with the change.
pub fn stops_on_the_base_too(
    sides: &Sides,
    checkouts: &mut ScratchCheckouts,
    linked: &LinkedTest,
    run: &CommandRun,
) -> Result<bool> {
    if !has_stopped_early(run) {
        return Ok(false);
    }
    let Some((older, on_base)) = run_an_older_test(sides, checkouts, linked)? else { return Ok(false) };
    let outcome = linked.outcome_in(&run.results);
    // Times and process ids differ from run to run.
    let without_numbers = |run: &CommandRun| pattern!(r"\d+").replace_all(&run.tail(), "").into_owned();
    Ok(has_stopped_early(&on_base)
        && older.outcome_in(&on_base.results) == outcome
        && (outcome != TestOutcome::Unknown || without_numbers(&on_base) == without_numbers(run)))
}

/// Whether the change updates a manifest, and the base cannot even run its own tests with what is installed now. A test
/// that does not build there then shows nothing about the change.
pub fn base_needs_other_dependencies(
    sides: &Sides,
    checkouts: &mut ScratchCheckouts,
    linked: &LinkedTest,
) -> Result<bool> {
    let mut edited = sides.work.changes.iter().filter(|change| change.old.is_some());
    if !edited.any(|change| {
        ecosystem::is_project_marker(split(&change.path).1) || ecosystem::is_lock_file(&change.path)
    }) {
        return Ok(false);
    }
    Ok(run_an_older_test(sides, checkouts, linked)?.is_some_and(|(older, run)| {
        run.failed()
            && !matches!(older.outcome_in(&run.results), TestOutcome::Passed | TestOutcome::Failed(_))
    }))
}

fn has_stopped_early(run: &CommandRun) -> bool {
    run.results.tests.is_empty() && matches!(run.log.ending, ProcessEnd::Exited(1..))
}

/// Runs the base's test that lies nearest to `linked` on the untouched base, if the base has one in that language.
fn run_an_older_test(
    sides: &Sides,
    checkouts: &mut ScratchCheckouts,
    linked: &LinkedTest,
) -> Result<Option<(LinkedTest, CommandRun)>> {
    let (work, near) = (sides.work, linked.test.file.as_str());
    let before = sides.sources.before(sides.config, work.snapshot.objects(), &work.changes)?;
    let mut files = Vec::from_iter(before.test_files().filter(|file| language_of(file) == language_of(near)));
    files.sort_by_key(|file| (*file != near, split(file).0 != split(near).0));
    for file in files {
        let scan = before.scanning(|scanner| scanner.scan_file(file))?.map(Arc::new);
        let Some(older) = scan.iter().flat_map(tests_of).find(LinkedTest::counts) else { continue };
        let Ok(checkout) = checkouts.open(work.base.tree, work.base.commit)? else { break };
        let command = sides.config.verification.command().unwrap_or_default();
        let run = checkout.run(command, Some(std::slice::from_ref(&older.test)))?;
        return Ok(Some((older, run)));
    }
    Ok(None)
}
