//! Finds the scripts and settings files that a shell command names, without running it.

use std::path::Path;

use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::proof::shell::{Script, ShellCommand, joined};

fn words(command: &str) -> Vec<String> {
    shlex::split(command).unwrap_or_default()
}

/// The words of a command, each normalised so that it can be compared with a path in the project.
pub fn paths_named(command: &str) -> Vec<String> {
    words(command).iter().map(|word| word.trim_start_matches("./").trim_end_matches(';').to_owned()).collect()
}

/// The simple commands of a script that start a program.
fn steps(command: &str) -> impl Iterator<Item = ShellCommand> {
    Script::read(command).steps.into_iter().filter(|step| !step.words.is_empty())
}

/// The program that a command starts first, unless it does so through a launcher or in another folder.
pub fn first_program(command: &str) -> Option<String> {
    let ShellCommand { folder, words, .. } = steps(command).next()?;
    let program = words.into_iter().next().filter(|word| pattern!(r"^[\w./+-]+$").is_match(word))?;
    let is_launched = !command.trim_start().starts_with(&program);
    (folder.is_empty() && !is_launched).then_some(program)
}

/// The project's own scripts that a command runs, directly or through an interpreter.
pub fn programs_named(command: &str) -> Vec<String> {
    let interpreter = pattern!(r"(^|/)(sh|bash|zsh|node|tsx|ts-node|python[\d.]*|ruby|perl|php)$");
    let takes_no_value = pattern!(r"^(-[euxB]+|--[\w-]+=.*|--(no|experimental)-[\w-]+)$");
    let is_path = |word: &str| pattern!(r"^[\w.][\w ./@+-]*$").is_match(word);
    let mut programs = Vec::new();
    for ShellCommand { folder, words, .. } in steps(command) {
        let [first, rest @ ..] = &words[..] else { continue };
        let rest: Vec<_> = rest.iter().skip_while(|word| takes_no_value.is_match(word)).collect();
        let found = match rest[..] {
            [script, ..] if interpreter.is_match(first) && is_path(script) => script,
            [run, package, ..] if first == "go" && run == "run" && package.starts_with("./") => package,
            _ if is_path(first) && (first.contains('/') || first.ends_with(".py")) => first,
            _ => continue,
        };
        programs.push(joined(&folder, found));
    }
    programs.retain(|path| is_path(path) && !path.starts_with("../"));
    programs
}

/// The files that a command passes as settings, as in `pytest -c ci.ini`, `make -f ci.mk` or
/// `pytest @options`. Such a file can have any name, so the ecosystem table cannot list it.
pub fn settings_named(command: &str) -> Vec<String> {
    let long = pattern!(
        r"^--((experimental-)?config(uration|-file)?|(env-|make|just|task|nox)?file|options|package|settings)$"
    );
    // A short option can mean something else, as in `cc -c a.c`, so its value must not be plain source.
    let is_settings = |option: &str, file: &str| {
        long.is_match(option)
            || ["-c", "-f", "-O"].contains(&option) && (!ecosystem::is_source(file) || file.contains("conf"))
    };
    let mut settings = Vec::new();
    for ShellCommand { folder, words, .. } in steps(command) {
        for (previous, word) in words.iter().zip(&words[1..]) {
            let file = match word.split_once('=') {
                Some((option, value)) if is_settings(option, value) => Some(value),
                _ if is_settings(previous, word) => Some(word.as_str()),
                _ => word.strip_prefix('@'),
            };
            settings.extend(file.map(|file| joined(&folder, file)));
        }
    }
    settings
}

/// Whether a command runs this file: as a script, as part of a Go program, or as a Python module.
pub fn runs(command: &str, path: &str) -> bool {
    let is_module = |ShellCommand { folder, words, .. }| {
        let modules = words.windows(2).filter(|pair| pair[0] == "-m");
        modules
            .map(|pair| joined(&folder, &pair[1].replace('.', "/")))
            .any(|module| matches!(path.strip_prefix(&module), Some(".py" | "/__main__.py")))
    };
    programs_named(command).iter().any(|program| Path::new(path).starts_with(program))
        || steps(command).any(is_module)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_settings_file_is_found_however_it_is_passed() {
        for (command, expected) in [
            ("cd api && python -m pytest -c ci.ini @more.txt", &["api/ci.ini", "api/more.txt"][..]),
            ("npx jest --config=./unit.json && make -f ci.mk test", &["unit.json", "ci.mk"]),
            ("vitest run -c unit.conf.ts a.test.ts", &["unit.conf.ts"]),
            ("cc -c src/a.c && pytest -q tests/test_a.py", &[]),
        ] {
            assert_eq!(super::settings_named(command), expected, "{command}");
        }
    }

    #[test]
    fn a_script_is_found_however_it_is_started() {
        for (command, expected) in [
            ("CI=1 .venv/bin/python -u tools/a.py src/b.py", &["tools/a.py"][..]),
            ("cd tools && sh -eu a.sh; cd ..; ./b", &["tools/a.sh", "b"]),
            ("uv run a.py\nnpx tsx b.ts | timeout 5 go run ./cmd/c", &["a.py", "b.ts", "cmd/c"]),
            ("bash -c './a && ./b'", &["a", "b"]),
            ("node --check src/a.js && node -e 'f()' && grep x a.sh && /bin/true && $HOME/b", &[]),
            ("cd /srv && ./a", &[]),
            ("go run ./ && python -m pytest", &[]),
        ] {
            assert_eq!(super::programs_named(command), expected, "{command}");
        }
    }
}
