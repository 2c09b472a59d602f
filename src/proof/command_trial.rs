//! Finds out whether a test command can run on this machine.

use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::proof::run::CommandRun;
use crate::proof::runners::{ProjectFiles, can_import, test_script};
use crate::proof::shell::{Script, ShellCommand};
use crate::proof::sources::Sources;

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

/// Whether a run could not import a package that the project declares as a dependency, and does not hold itself.
pub fn lacks_a_dependency(run: &CommandRun, sources: &Sources) -> Result<bool> {
    let missing = pattern!(
        r"(?:No module named|Cannot find (?:module|package)) '(@?[A-Za-z][\w/-]*)'|cannot load such file -- ([\w-]+)\s"
    );
    let Some(name) = missing.captures(&run.results.readable).and_then(|found| found.get(1).or(found.get(2)))
    else {
        return Ok(false);
    };
    let name = name.as_str();
    let own_name = name.rsplit('/').next().unwrap_or(name);
    if run.exited_zero() || sources.files().any(|file| file.split(['/', '.']).any(|part| part == own_name)) {
        return Ok(false);
    }
    let is_manifest = pattern!(
        r"(^|/)(package\.json|pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*\.txt|Gemfile)$|\.gemspec$"
    );
    for file in
        sources.files().filter(|file| is_manifest.is_match(file) && !ecosystem::is_installed_package(file))
    {
        let text = sources.read(file)?.unwrap_or_default();
        if pattern!(r"[\w@/-]+").find_iter(&text).any(|word| word.as_str().eq_ignore_ascii_case(name)) {
            return Ok(true);
        }
    }
    Ok(false)
}
