//! Checks of what people write beside the plans: rules, knowledge notes, flows and the workspace file.

use super::named_paths::named_paths;
use super::{DoctorEnv, DoctorFinding};
use crate::backlog::ledger::{Knowledge, Ledger};
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::base::report::one_line;
use crate::model::flow;
use crate::model::project::{DIR, Project};
use crate::model::state::Loop;
use crate::model::workspace;
use crate::workflow::agent_events::briefing;
use crate::workflow::promises::Reminders;

fn notes_in_force(project: &Project) -> Result<Vec<Knowledge>> {
    Knowledge::about(&Ledger::open(project)?, &["**".into()])
}

pub fn missing_paths(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let (files, mut missing) = (project.repo.files(&project.prefix)?, Vec::new());
    // What git ignores, such as a build's output, may be absent from a fresh clone and still be rightly named.
    let is_known = |pattern: &str, path: &str| -> Result<bool> {
        let pattern = pattern.trim_end_matches('/');
        let file_or_folder = Globs::new([pattern, &format!("{pattern}/**")])?;
        Ok(project.root.join(path).exists()
            || files.iter().any(|file| file_or_folder.matches(file))
            || project
                .repo
                .ignores_quickly(&project.in_repo(&format!("{}/any", path.trim_end_matches('/'))))?)
    };
    let rule_files = project.rules()?.into_iter().map(|(path, _)| path);
    for file in std::iter::once(format!("{DIR}/PROJECT.md")).chain(rule_files) {
        // The file is read again, since a rule's text has lost its leading lines.
        let text = project.read(&file)?.unwrap_or_default();
        for named in named_paths(&text, &|folder| project.root.join(folder).is_dir()) {
            let path = named.path.trim_start_matches("./");
            let is_beside = project.root.join(&file).with_file_name(path).exists();
            // A rule may give a path from any folder, as in `models/user.rb` for `app/models/user.rb`.
            let is_there = if path.starts_with("../") {
                project.root.join(path).exists()
            } else {
                is_known(&format!("**/{path}"), path)?
            };
            if !is_beside && !is_there {
                missing.push(format!("{file}:{} names {}", named.line, named.path));
            }
        }
    }
    for note in notes_in_force(project)? {
        for path in &note.paths {
            if !is_known(path, path)? {
                missing.push(format!("the note {} is about {path}", note.id));
            }
        }
    }
    Ok(DoctorFinding::warning(
        "rules or knowledge notes name paths that do not exist",
        "correct each rule; add a note again with its new path, and end the old one with `git cadence knowledge retire ID`",
    )
    .if_any(missing, "every path that a rule or a knowledge note names exists"))
}

pub fn briefing_size(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let rules = briefing::rules_left_out(project, &Loop::read(project)?)?;
    let mut too_long = Vec::from_iter(rules.iter().map(|path| format!("{path} is left out")));
    for note in notes_in_force(project)? {
        let length = one_line(&note.text).chars().count();
        if length > Reminders::NOTE_LENGTH {
            too_long.push(format!(
                "the note {} is cut to {} of its {length} characters",
                note.id,
                Reminders::NOTE_LENGTH
            ));
        }
    }
    Ok(DoctorFinding::warning(
        "an agent's briefing has no room for some rules or knowledge",
        "shorten them, or move what concerns only some files into short notes with `git cadence knowledge add`",
    )
    .if_any(too_long, "the rules and the knowledge notes fit an agent's briefing"))
}

pub fn flows(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let (all, mut faults) = (flow::all(project)?, Vec::new());
    for listing in &all {
        let place = listing.path.as_ref().unwrap_or(&listing.name);
        faults.extend(
            listing.flow.as_ref().err().into_iter().flatten().map(|fault| format!("{place}: {fault}")),
        );
    }
    for name in &project.config.gates.flows {
        if all.iter().all(|listing| listing.name != name.as_str()) {
            faults.push(format!("gates.flows names `{name}`, and there is no such flow"));
        }
    }
    Ok(DoctorFinding::warning(
        "some flows cannot be followed",
        "fix them; `git cadence flow check` reads them again",
    )
    .if_any(faults, "every flow is valid"))
}

pub fn workspace(env: &DoctorEnv) -> Result<DoctorFinding> {
    let faults = Vec::from_iter(workspace::read(env.project()?).err().map(|error| error.chain()));
    Ok(DoctorFinding::warning(
        "the list of other repositories cannot be read, so every dependency on one of them waits",
        "fix the file; `git cadence workspace members` reads it again",
    )
    .if_any(faults, "the list of other repositories is valid, or there is none"))
}
