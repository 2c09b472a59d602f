//! Stands in front of `cargo`, and of each test binary that it starts.

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::base::process::ForwardedCall;
use crate::proof::runners::setup::quotable;
use crate::proof::runners::shim::{self, Shim, ShimCall};
use crate::proof::runners::tree;

pub const CARGO: Shim = Shim::program("cargo", start_cargo);
pub const RUNNER: Shim = Shim::wrapper("cadence-cargo-runner", start_binary);

/// The targets that the user's own arguments ask for, from the widest choice to the narrowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TargetChoice {
    Default,
    All,
    Named,
}

/// A call of `cargo test` or `cargo nextest run`.
struct CargoTestCall {
    is_nextest: bool,
    /// The number of arguments up to and including the subcommand.
    subcommand_end: usize,
    targets: TargetChoice,
}

impl CargoTestCall {
    fn parse(words: &[&str]) -> Option<Self> {
        let mut commands = words.iter().enumerate().filter(|(at, word)| {
            let is_a_value = matches!(words[..*at], [.., "--color" | "--config" | "-Z"]);
            !is_a_value && !word.starts_with(['-', '+'])
        });
        let (is_nextest, at) = match commands.next()? {
            (at, &("test" | "t")) => (false, at),
            (_, &"nextest") => (true, commands.find(|(_, word)| matches!(**word, "run" | "r"))?.0),
            _ => return None,
        };
        let mut targets = TargetChoice::Default;
        for word in words[at..].iter().take_while(|word| **word != "--") {
            targets = targets.max(match *word {
                "--no-run" | "--help" | "-h" => return None,
                "--tests" | "--all-targets" => TargetChoice::All,
                _ if pattern!("^--(lib$|doc$|bin|test(=|$)|example|bench)").is_match(word) => {
                    TargetChoice::Named
                }
                _ => TargetChoice::Default,
            });
        }
        Some(Self { is_nextest, subcommand_end: at + 1, targets })
    }

    /// Returns `call` with options added. Targets among them take the place of a request for all.
    fn with(&self, call: &ForwardedCall, targets: &str, options: &[&str]) -> ForwardedCall {
        let mut call = call.clone();
        if !targets.is_empty() {
            call.args.retain(|arg| arg != "--tests" && arg != "--all-targets");
        }
        call.insert(self.subcommand_end, targets.split_whitespace().chain(options.iter().copied()));
        call
    }
}

/// Has cargo start each test binary through [`RUNNER`]. The setting goes on the command line, so a cargo that a
/// test starts is untouched.
fn start_cargo(call: ShimCall) -> Result<i32> {
    let Some(test) = CargoTestCall::parse(&Vec::from_iter(call.real.words())) else {
        return call.real.hand_over();
    };
    // Cargo allows one runner, and the user's own comes first.
    if has_a_runner(&call.real)? {
        return call.real.hand_over();
    }
    let logs = call.new_folder("cargo", if test.is_nextest { "nextest." } else { "cargo." })?;
    let [runner, folder] = [&RUNNER.path_in(&call.home), &logs].map(|path| quotable(path));
    let setting = format!("target.\"cfg(all())\".runner=['{runner}','{folder}']");
    let cargo = test.with(&call.real, "", &["--config", &setting]);

    // Cargo cannot be asked for doctests together with other targets, so the wanted ones get a run of their own.
    let (mut status, mut has_other_tests) = (0, true);
    if let Some(names) = call.selection("cargo-doctests")?
        && !test.is_nextest
        && test.targets == TargetChoice::Default
    {
        let mut doctests = test.with(&cargo, "--doc", &[]);
        doctests.append(cargo.words().all(|word| word != "--").then_some("--"));
        doctests.append(names.lines());
        status = doctests.run()?;
        has_other_tests = call.selection("cargo-tests")?.is_some();
    }
    if has_other_tests {
        let targets =
            if test.targets == TargetChoice::Named { None } else { call.selection("cargo-targets")? };
        status = match run_tests(&test, &cargo, targets.as_deref().unwrap_or_default(), &logs)? {
            0 => status,
            failed => failed,
        };
    }
    shim::write(&logs.join("status"), &status.to_string())?;
    Ok(status)
}

fn run_tests(test: &CargoTestCall, cargo: &ForwardedCall, mut targets: &str, logs: &Path) -> Result<i32> {
    if !targets.is_empty() {
        let log = logs.join("output");
        let status = test.with(cargo, targets, &["--no-run"]).run_into(shim::create(&log)?)?;
        let output = tree::read(&log)?.unwrap_or_default();
        // The packages that this command selects may not have those targets.
        if pattern!("no (library|test|bin) target").is_match(&output) {
            targets = "";
        } else if status != 0 && output.contains("could not compile") {
            // Cargo keeps no failed build, so a second call would compile it all again.
            std::io::stderr().write_all(output.as_bytes()).doing(|| "cannot pass cargo's output on")?;
            return Ok(status);
        }
    }
    // One failing test binary must not keep the results of the others from being known.
    let is_decided = cargo.words().any(|word| word.contains("fail-fast") || word.starts_with("--max-fail"));
    test.with(cargo, targets, if is_decided { &[] } else { &["--no-fail-fast"] }).run()
}

fn has_a_runner(cargo: &ForwardedCall) -> Result<bool> {
    let names_one = pattern!("^CARGO_TARGET_.*_RUNNER$");
    if cargo.words().any(|word| word.contains(".runner"))
        || env::vars_os().any(|(name, _)| names_one.is_match(&name.to_string_lossy()))
    {
        return Ok(true);
    }
    let own =
        env::var_os("CARGO_HOME").map(PathBuf::from).or(env::home_dir().map(|home| home.join(".cargo")));
    for folder in shim::current_folder()?.ancestors().map(|folder| folder.join(".cargo")).chain(own) {
        for name in ["config", "config.toml"] {
            let settings = tree::read(&folder.join(name))?.unwrap_or_default();
            if pattern!(r"(?m)^[^#\n]*runner *=").is_match(&settings) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Has libtest log each result to a file, which nothing that a test prints can reach.
fn start_binary(mut call: ShimCall) -> Result<i32> {
    // The setting that names this wrapper puts the folder of the logs before the binary.
    let binary = PathBuf::from_iter(call.real.args.drain(..call.real.args.len().min(1)));
    let logs = std::mem::replace(&mut call.real.program, binary.clone());
    call.claim();
    shim::write(&logs.join("built"), "")?;

    // Doctests have no dependency file, and a custom harness may not know the option.
    const SIGNS_OF_LIBTEST: [&str; 2] = ["RUST_TEST_SHUFFLE_SEED", "Write logs to the specified file"];
    let Some(dependencies) = tree::read(&binary.with_extension("d"))? else { return call.real.hand_over() };
    if call.real.has_option(&["--list", "--logfile"])
        || shim::texts_in(&binary, &SIGNS_OF_LIBTEST)?.len() < SIGNS_OF_LIBTEST.len()
    {
        return call.real.hand_over();
    }
    // Name filters add up, so ours go in only where the user has none.
    if call.real.words().all(|word| word.starts_with('-') && word != "--exact") {
        let names = call.selection("cargo-names")?.unwrap_or_default();
        call.real.append(names.lines());
    }
    let (package, logs) =
        (env::var("CARGO_MANIFEST_DIR").unwrap_or_default(), call.new_folder(&logs, "target.")?);
    let lines = [package.as_str(), dependencies.lines().next().unwrap_or_default()];
    shim::write(&logs.join("call"), &Vec::from_iter(lines.into_iter().chain(call.real.words())).join("\n"))?;
    call.real.insert(0, ["--logfile".into(), logs.join("log")]);
    call.real.hand_over()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_run_is_told_from_other_calls() {
        let parse = |line: &str| {
            let call = CargoTestCall::parse(&Vec::from_iter(line.split(' ')))?;
            Some((call.is_nextest, call.subcommand_end, call.targets as u8))
        };
        assert_eq!(parse("+nightly --color always t -q"), Some((false, 4, 0)));
        assert_eq!(parse("nextest --profile ci run --all-targets"), Some((true, 4, 1)));
        assert_eq!(parse("test --test=it --tests"), Some((false, 1, 2)));
        assert_eq!(parse("test -- --bench -h"), Some((false, 1, 0)));
        for other in ["build test", "--config test build", "test --no-run", "nextest list", "--version"] {
            assert_eq!(parse(other), None, "{other}");
        }
    }
}
