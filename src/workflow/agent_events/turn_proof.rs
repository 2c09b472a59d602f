//! Proves what an agent changed in its turn, for hooks that were installed with `--prove`.

use std::path::PathBuf;

use serde::Deserialize;

use super::{HookEvent, HookOutcome, HookPayload};
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::process::{ProcessEnd, TrustedCommand};
use crate::model::project::Project;
use crate::model::record::{ReviewFlag, Verdict};
use crate::model::ruling::Problem;
use crate::model::state::Loop;
use crate::proof::work::Snapshot;
use crate::workflow::Context;
use crate::workflow::config::survey;

/// How long a stop may be held up. A host ends a hook that takes a minute.
const LIMIT_MS: u64 = 50_000;

/// The part of the JSON of `prove` that an agent is told about.
#[derive(Deserialize)]
struct TurnVerdict {
    verdict: Verdict,
    summary: String,
    problems: Vec<Problem>,
    flags: Vec<ReviewFlag>,
}

fn marker(project: &Project) -> PathBuf {
    project.repo.own_path(&format!("cache/{}", project.in_repo("turn")))
}

pub fn handle(
    cx: &Context,
    event: HookEvent,
    payload: &HookPayload,
    outcome: &mut HookOutcome,
) -> Result<()> {
    if !matches!(event, HookEvent::UserPrompt | HookEvent::SessionStop) {
        return Ok(());
    }
    let (project, is_set_up) = survey::project_or_bare(cx)?;
    // An open slice is proved by its settle.
    if is_set_up && Loop::read(&project)?.active.is_some() {
        return Ok(());
    }
    let code = Snapshot::take(&project)?.tested.to_string();
    let has_changed = files::read_cache(&marker(&project)).as_deref() != Some(code.as_bytes());
    files::write_cache(&marker(&project), code);
    if event == HookEvent::UserPrompt || !has_changed {
        return Ok(());
    }

    // A process of its own can be ended at the limit, with every test that it has started.
    let program = std::env::current_exe().doing(|| "could not find this program's path")?;
    let run = TrustedCommand::new(program, &project.root).args(["prove", "--json"]).exchange("", LIMIT_MS)?;
    let found: TurnVerdict = match run.ending {
        ProcessEnd::Exited(0 | 1) => {
            files::from_json(&run.stdout).doing(|| "could not read the answer of `prove`")?
        }
        ending => {
            let said =
                run.stderr.lines().find(|line| line.starts_with("error")).map(|line| format!(" ({line})"));
            outcome.warnings.push(format!(
                "the change was not proved: `git cadence prove` {ending}{}",
                said.unwrap_or_default()
            ));
            return Ok(());
        }
    };
    let problems = found
        .problems
        .iter()
        .take(5)
        .map(|problem| format!("\n- {}. Fix: {}.", problem.message, problem.remedy));
    let flags = found.flags.iter().take(5).map(|flag| format!("\n- {flag}"));
    let message = format!(
        "the verdict is {}. {}{}",
        found.verdict,
        found.summary,
        String::from_iter(problems.chain(flags))
    );
    match found.verdict {
        Verdict::Pass => {}
        Verdict::Review => outcome.warnings.push(message),
        Verdict::Fail => {
            // The user must hear of it if the agent stops again with nothing changed.
            if !payload.stop_hook_active {
                files::write_cache(&marker(&project), "");
            }
            outcome.object(!payload.stop_hook_active, message + "\n`git cadence prove` tries it again.")
        }
    }
    Ok(())
}
