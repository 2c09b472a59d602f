//! Criteria that are proved by a command's exit code.

use super::run::{Place, Run};
use crate::error::Result;
use crate::files;
use crate::globs::Globs;
use crate::ids::AcId;
use crate::plan::Plan;
use crate::policy::choice;
use crate::process::Ending;
use crate::project::Project;
use crate::record::sha256;

/// Digests of the commands that were approved in this clone. A plan that merely arrived, by a pull
/// or a reopen, must not get its commands run.
const APPROVED: &str = "approved-checks";

pub fn commands(plan: &Plan) -> impl Iterator<Item = (AcId, &str)> {
    plan.criteria.iter().filter_map(|criterion| Some((criterion.id, criterion.check.as_deref()?)))
}

pub fn trust(project: &Project, plan: &Plan) -> Result<()> {
    let fresh: String = untrusted(project, plan)?.iter().map(|(_, command)| sha256(command) + "\n").collect();
    if fresh.is_empty() { Ok(()) } else { files::append(&project.repo.shared_path(APPROVED), &fresh) }
}

pub fn untrusted<'a>(project: &Project, plan: &'a Plan) -> Result<Vec<(AcId, &'a str)>> {
    let approved = files::read(&project.repo.shared_path(APPROVED))?.unwrap_or_default();
    Ok(commands(plan).filter(|(_, command)| !approved.contains(&sha256(command))).collect())
}

choice! {
    /// How a check stands before the work.
    Readiness {
        AlreadyPassing = "already-passing",
        Failing = "failing",
        NotYetRunnable = "not-yet-runnable",
        Broken = "broken",
        RanNoTests = "ran-no-tests",
    }
}

impl Readiness {
    /// `declared` holds the files that the plan's tasks will write.
    pub fn of(place: &Place, command: &str, run: &Run, declared: &Globs) -> Self {
        let awaited = |path: &String| declared.matches(path) && !place.dir.join(path).exists();
        let output = run.results.readable.to_lowercase();
        let shell_error = output.lines().any(|line| line.contains("sh: ") && line.contains("syntax error"));
        let missing = ["no such file", "cannot find module", "can't open", "cannot open", "not found"];
        match run.log.ending {
            _ if run.succeeded() => Self::AlreadyPassing,
            Ending::Exited(0) if run.ran_no_tests() => Self::RanNoTests,
            Ending::Exited(2) if shell_error => Self::Broken,
            _ if paths_named(command).iter().any(awaited)
                && missing.iter().any(|phrase| output.contains(phrase)) =>
            {
                Self::NotYetRunnable
            }
            Ending::Exited(126 | 127) => Self::Broken,
            _ if run.ran_no_tests() && run.results.broken.is_empty() => Self::RanNoTests,
            _ if programs_named(command).iter().any(|path| !place.dir.join(path).exists()) => Self::Broken,
            _ => Self::Failing,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::AlreadyPassing => "already passing",
            Self::Failing => "failing",
            Self::NotYetRunnable => "not yet runnable",
            Self::Broken => "a broken command",
            Self::RanNoTests => "ran no tests",
        }
    }
}

fn words(command: &str) -> Vec<String> {
    shlex::split(command).unwrap_or_default()
}

/// The words of a command, as they would be spelt if they were paths in the project.
pub fn paths_named(command: &str) -> Vec<String> {
    words(command).iter().map(|word| word.trim_start_matches("./").trim_end_matches(';').to_owned()).collect()
}

/// The project's own scripts that a command runs, directly or through an interpreter.
pub fn programs_named(command: &str) -> Vec<String> {
    const INTERPRETERS: [&str; 8] = ["sh", "bash", "node", "python", "python3", "ruby", "perl", "php"];
    let words = words(command);
    let steps = words.split(|word| ["&&", "||", "|", ";", "!"].contains(&word.as_str()));
    let programs = steps.filter_map(|step| match step {
        [first, script, ..] if INTERPRETERS.contains(&first.as_str()) && !script.starts_with('-') => {
            Some(script)
        }
        [first, ..] if first.contains('/') && !first.contains('=') => Some(first),
        _ => None,
    });
    let own = programs.filter(|path| !path.starts_with(['/', '$', '~']));
    own.map(|path| path.trim_start_matches("./").trim_end_matches(';').to_owned()).collect()
}
