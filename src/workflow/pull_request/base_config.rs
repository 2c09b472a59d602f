//! Chooses the config that judges a change, and finds where the change would weaken it.

use super::{CheckReport, ConfigSide};
use crate::base::error::{ErrorContext, Result};
use crate::base::report::list;
use crate::model::config::{self, Config};
use crate::model::project::Project;
use crate::proof::flags;
use crate::storage::git::Oid;

/// Returns the config of the base at `tip`, unless there is none or `side` asks for the head's.
pub fn choose(
    project: &Project,
    tip: Option<Oid>,
    side: Option<ConfigSide>,
    report: &mut CheckReport,
) -> Result<Config> {
    let head = &project.config;
    let Some(tip) = tip else { return Ok(head.clone()) };
    let objects = project.repo.objects();
    let Some(text) = objects.file(objects.tree_of(Some(tip))?, &project.in_repo(config::PATH))? else {
        report.notices.push(format!("the base has no {}, so the rules are the head's own", config::PATH));
        return Ok(head.clone());
    };
    let loaded = config::load(Some(&text)).doing(|| "on the base");
    if side == Some(ConfigSide::Head) {
        report.notices.push("the rules are the head's own, as --config-from asks".into());
        match loaded {
            Ok(base) => report.config_changes = weakenings_on_branch(project, tip, &base.config)?,
            Err(error) => report.notices.push(error.chain()),
        }
        return Ok(head.clone());
    }
    let mut base =
        loaded.map_err(|error| error.hint("`--config-from head` checks a change that fixes it"))?.config;
    report.config_changes = weakenings_on_branch(project, tip, &base)?;
    // The head's test command is used if the base has none, and so are the gates that the head adds, because
    // running them is stricter than running nothing.
    if base.verification.command().is_none() {
        base.verification.test_command.clone_from(&head.verification.test_command);
    }
    let added = head.gates.custom.iter().filter(|gate| base.project_gate(gate.name).is_none());
    base.gates.custom.extend(added.cloned().collect::<Vec<_>>());
    Ok(base)
}

/// Where the check fails under other settings for the tests than the change has, says so, and how to go on. A remedy
/// that asks for one of those settings has been followed already, and is replaced.
pub fn explain_failures(used: &Config, head: &Config, report: &mut CheckReport) -> Result<()> {
    let (used, head) = (flags::settings(used)?, flags::settings(head)?);
    let changed = flags::settings_changed(&used, &head).into_iter().map(|(key, ..)| key);
    let keys: Vec<_> =
        changed.filter(|key| key.starts_with("verification.") || *key == "gates.evidenceFloor").collect();
    let way_out = format!(
        "the check uses the base's config, and this change edits {}: land the config first in a change of its own, or \
         run the check with `--config-from head`",
        list(&keys)
    );
    let of_slices = report.results.iter_mut().flat_map(|result| &mut result.problems);
    let mut problems: Vec<_> = of_slices.chain(&mut report.problems).collect();
    let mut is_explained = problems.is_empty() || keys.is_empty();
    for problem in &mut problems {
        let is_about_the_command =
            keys.contains(&"verification.testCommand") && problem.message.contains("the test command");
        if is_about_the_command || keys.iter().any(|key| problem.remedy.contains(key)) {
            problem.remedy.clone_from(&way_out);
            is_explained = true;
        }
    }
    report.notices.extend((!is_explained).then_some(way_out));
    Ok(())
}

/// Lists how the branch's own edits weaken the config. It compares with the merge base, because a branch that
/// is merely behind the base has weakened nothing.
fn weakenings_on_branch(project: &Project, tip: Oid, base: &Config) -> Result<Vec<String>> {
    let (repo, objects) = (&project.repo, project.repo.objects());
    let fork = repo.read_ref("HEAD")?.map(|head| repo.merge_base(head, &[tip])).transpose()?.flatten();
    let at_fork = objects.file(objects.tree_of(fork)?, &project.in_repo(config::PATH))?;
    let at_fork = at_fork.and_then(|text| config::load(Some(&text)).ok());
    weakenings(at_fork.as_ref().map_or(base, |loaded| &loaded.config), &project.config)
}

fn weakenings(old: &Config, new: &Config) -> Result<Vec<String>> {
    let (was, is) = (&old.verification, &new.verification);
    let loses = |old: &[String], new: &[String]| old.iter().any(|item| !new.contains(item));
    let (before, after) = (flags::settings(old)?, flags::settings(new)?);
    let messages = flags::settings_changed(&before, &after).into_iter().filter_map(|(key, from, to)| {
        let weaker = match key {
            "profile" => new.profile > old.profile,
            "boundaryEnforcement" => new.boundary_enforcement < old.boundary_enforcement,
            "gates.evidenceFloor" => new.gates.evidence_floor < old.gates.evidence_floor,
            "gates.sealed" => loses(&old.gates.sealed, &new.gates.sealed),
            "gates.custom" => old.gates.custom.iter().any(|gate| !new.gates.custom.contains(gate)),
            "gates.flows" => {
                let (was, is) = (&old.gates.flows, &new.gates.flows);
                !was.is_empty() && (is.is_empty() || is.iter().any(|name| !was.contains(name)))
            }
            "phaseGuard.enabled" => !new.phase_guard.enabled,
            "skillAudit.required" => loses(&old.skill_audit.required, &new.skill_audit.required),
            "verification.baseline" => is.baseline < was.baseline,
            "verification.wrongAnswers" => is.wrong_answers < was.wrong_answers,
            "verification.existingFailures" => is.existing_failures > was.existing_failures,
            "verifier.when" => new.verifier.when < old.verifier.when,
            "verification.coverageMode" => is.coverage_mode < was.coverage_mode,
            "verification.coverageScheme" => is.coverage_scheme < was.coverage_scheme,
            "verification.exemptPaths" => loses(&is.exempt_paths, &was.exempt_paths),
            "verification.testTimeoutMs" => false,
            "approval.human" => !new.approval.human,
            _ if key.ends_with(".provider") => to == "\"mock\"",
            _ if key.ends_with(".model") && from == "unset" => false,
            // The text of a command or a pattern does not show whether it is less strict than another.
            _ => {
                return Some(format!("the change may weaken the config: {key} goes from {from} to {to}"));
            }
        };
        weaker.then(|| format!("the change weakens the config: {key} goes from {from} to {to}"))
    });
    Ok(messages.collect())
}
