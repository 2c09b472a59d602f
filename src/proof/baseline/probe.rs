//! What proves one criterion, and what is seen when that runs in a checkout.

use super::checkout::Checkout;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::base::process::Ending;
use crate::base::report::short_list;
use crate::proof::checks;
use crate::proof::coverage::Linked;
use crate::proof::link::TestCase;
use crate::proof::run::Run;
use crate::proof::runners::Fate;

pub enum Probe<'a> {
    Tests(Vec<&'a Linked>),
    Check(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    Passed,
    /// It was skipped or left out, and nothing failed.
    Absent,
    /// The command ended before any runner started, for a cause that is not seen to be the tests.
    Stopped,
    /// It did not get as far as checking anything.
    Broken,
    Failed,
}

#[derive(Clone)]
pub struct Seen {
    pub sight: Sight,
    /// A sentence about the test or check, without its full stop.
    pub what: String,
    pub output: String,
}

/// Runs the probes: their tests in one run of the test command, and each check by itself.
pub fn look(
    checkout: &Checkout,
    command: Option<&str>,
    probes: &[&Probe],
    select: bool,
    clues: &[&str],
) -> Result<Vec<Seen>> {
    let linked: Vec<&Linked> = probes.iter().flat_map(|probe| probe.tests()).copied().collect();
    let only: Vec<TestCase> = linked.iter().map(|linked| linked.test.clone()).collect();
    let select = select && linked.iter().all(|linked| linked.scan.is_some());
    let suite = command
        .filter(|_| !only.is_empty())
        .map(|command| checkout.run(command, select.then_some(&only)))
        .transpose()?;
    let seen = probes.iter().map(|probe| match (probe, &suite) {
        (Probe::Check(command), _) => Ok(of_check(checkout, command, &checkout.run(command, None)?)),
        (Probe::Tests(tests), Some(run)) => Ok(of_tests(tests, run, clues)),
        (Probe::Tests(_), None) => {
            Ok(Seen { sight: Sight::Absent, what: "no test command is set".into(), output: String::new() })
        }
    });
    seen.collect()
}

impl<'a> Probe<'a> {
    pub fn tests(&self) -> &[&'a Linked] {
        match self {
            Self::Tests(tests) => tests,
            Self::Check(_) => &[],
        }
    }
}

fn of_check(checkout: &Checkout, command: &str, run: &Run) -> Seen {
    let missing: Vec<_> =
        checks::programs_named(command).into_iter().filter(|path| !checkout.has(path)).collect();
    let (sight, what) = match run.log.ending {
        _ if run.succeeded() => (Sight::Passed, "passes".to_owned()),
        _ if !run.failed() => (Sight::Absent, "runs no tests".to_owned()),
        _ if !missing.is_empty() => (Sight::Broken, format!("cannot run without {}", short_list(&missing))),
        _ if checks::lacks_its_task(run) => {
            (Sight::Broken, "names a task or module that is not there".to_owned())
        }
        _ if !run.results.broken.is_empty() => (Sight::Broken, "does not build".to_owned()),
        ending @ (Ending::Exited(126 | 127) | Ending::TimedOutAfterMs(_)) => {
            (Sight::Broken, ending.to_string())
        }
        _ => (Sight::Failed, "fails".to_owned()),
    };
    Seen { sight, what: format!("the check `{command}` {what}"), output: run.tail() }
}

/// A step before the runner, such as a linter, can fail on the base whatever the tests say.
pub fn blame(run: &Run, clues: &[&str]) -> Sight {
    if clues.iter().any(|name| run.results.readable.contains(name)) { Sight::Broken } else { Sight::Stopped }
}

/// The strongest sight among the tests speaks for them all.
fn of_tests(tests: &[&Linked], run: &Run, clues: &[&str]) -> Seen {
    let sights = tests.iter().map(|linked| {
        let (mut sight, what) = sight_of(linked.fate_in(&run.results), run);
        if sight == Sight::Broken && !run.results.has_runner_for(&linked.test) {
            sight = blame(run, clues);
        }
        (sight, format!("{} {what}", linked.test))
    });
    let (sight, what) =
        sights.rev().max_by_key(|(sight, _)| *sight).unwrap_or((Sight::Absent, "no test is linked".into()));
    let what = match tests.len() {
        2.. if sight == Sight::Passed => format!(
            "each of {} passes",
            short_list(&tests.iter().map(|linked| &linked.test).collect::<Vec<_>>())
        ),
        _ => what,
    };
    Seen { sight, what, output: run.tail() }
}

fn sight_of(fate: Fate, run: &Run) -> (Sight, String) {
    // How dynamic languages fail at run time for what a compiler would have caught.
    let missing_name = pattern!(
        r"ImportError|ModuleNotFoundError|NameError|ReferenceError|AttributeError: (module|type object|<|'([^N']|N[^o]|No[^n]))|unexpected keyword argument|Cannot find module|is not (a function|a constructor|defined)"
    );
    let missing_file = pattern!(r"ENOENT|FileNotFoundError|(?i:no such file or directory)");
    let unreached = if run.exited_zero() { Sight::Absent } else { Sight::Broken };
    match fate {
        Fate::Passed => (Sight::Passed, "passes".into()),
        Fate::Failed(Some(why)) if missing_name.is_match(&why) => {
            (Sight::Broken, format!("needs a name that is not there ({why})"))
        }
        Fate::Failed(Some(why)) if missing_file.is_match(&why) => {
            (Sight::Broken, format!("needs a file that is not there ({why})"))
        }
        Fate::Failed(Some(why)) => (Sight::Failed, format!("fails ({why})")),
        Fate::Failed(None) => (Sight::Failed, "fails".into()),
        Fate::Broken(why) => (Sight::Broken, format!("does not build or import ({why})")),
        Fate::Skipped(_) => (Sight::Absent, "is skipped".into()),
        _ if matches!(run.log.ending, Ending::TimedOutAfterMs(_)) => {
            (Sight::Broken, format!("did not finish: the run {}", run.log.ending))
        }
        Fate::NotRun(what) => (unreached, what),
        Fate::Unknown => {
            (unreached, format!("did not run: the test command {} without starting a runner", run.log.ending))
        }
    }
}
