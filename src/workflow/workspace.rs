//! Puts one question to every member of a workspace. A member that cannot answer says why, and stops nothing.

use std::path::PathBuf;

use serde::Serialize;

use crate::backlog::ledger::{EntryId, Ledger, Recommendation, RecommendationStatus};
use crate::backlog::workspace::{MemberDependency, MemberProblem, Workspace, WorkspaceMember};
use crate::base::choice::choice;
use crate::base::error::{Exit, Result};
use crate::base::files;
use crate::base::name::Name;
use crate::base::time::Time;
use crate::model::project::Project;
use crate::model::workspace::MemberUrl;
use crate::team::{legacy, members};
use crate::workflow::Context;

choice! {
    /// Whether a member could be asked.
    MemberState { Present = "present", Absent = "absent", Unreadable = "unreadable" }
}

/// What a question about one member is answered from.
pub struct MemberView<'a> {
    pub ledger: &'a Ledger<'a>,
    /// Its recommendations, with their dependencies looked up across the workspace.
    pub recommendations: &'a [Recommendation],
    /// Whether it is our own fetched copy, in which nobody works.
    pub is_a_copy: bool,
}

/// One member, with its answer or the reason why it has none.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MemberAnswer<T> {
    #[serde(flatten)]
    pub member: MemberSummary,
    #[serde(flatten)]
    pub answer: Option<T>,
}

/// Where a member is, and what its answer may lack.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MemberSummary {
    pub name: String,
    /// Whether it is the project that the command was run in.
    pub current: bool,
    pub state: MemberState,
    pub path: Option<PathBuf>,
    pub url: Option<MemberUrl>,
    pub fetched_at: Option<Time>,
    /// Why it is absent or unreadable.
    pub problem: Option<String>,
    /// Why the fetch that was asked for failed.
    pub fetch_error: Option<String>,
    pub notices: Vec<String>,
    /// The dependencies of its unfinished recommendations that do not resolve.
    pub unresolved: Vec<UnresolvedDependency>,
}

/// A dependency on a member that is absent, or on something that does not exist.
#[derive(Serialize)]
pub struct UnresolvedDependency {
    pub from: EntryId,
    #[serde(flatten)]
    pub dependency: MemberDependency,
}

impl MemberSummary {
    fn new(name: String, url: Option<MemberUrl>) -> Self {
        Self {
            name,
            current: false,
            state: MemberState::Present,
            path: None,
            url,
            fetched_at: None,
            problem: None,
            fetch_error: None,
            notices: Vec::new(),
            unresolved: Vec::new(),
        }
    }

    /// Whether the member was found, and so was everything that it refers to.
    pub fn is_resolved(&self) -> bool {
        self.state == MemberState::Present && self.fetch_error.is_none() && self.unresolved.is_empty()
    }

    fn set_problem(&mut self, problem: MemberProblem) {
        (self.state, self.problem) = match problem {
            MemberProblem::Absent(why) => (MemberState::Absent, Some(why)),
            MemberProblem::Unreadable(why) => (MemberState::Unreadable, Some(why)),
        };
    }
}

/// Asks the members that `only` names, or else all of them and the current project.
pub fn ask<T>(
    cx: &Context,
    only: &[Name],
    fetches: bool,
    question: impl Fn(&MemberView) -> Result<T>,
) -> Result<Vec<MemberAnswer<T>>> {
    let home = cx.project()?;
    let workspace = Workspace::of(&home)?;
    let mut answers = Vec::new();
    for (mut member, project) in locate(cx, &workspace, only, fetches)? {
        let mut answer = None;
        if let Some(project) = project {
            let read = read(&workspace, project, &mut member, &mut |view| {
                answer = Some(question(view)?);
                Ok(())
            });
            match read {
                Ok(()) => {}
                Err(error) if error.exit == Exit::Interrupted => return Err(error),
                Err(error) => member.set_problem(MemberProblem::Unreadable(error.chain())),
            }
        }
        answers.push(MemberAnswer { member, answer });
    }
    Ok(answers)
}

/// Finds each member's project, after any fetch.
fn locate<'w>(
    cx: &Context,
    workspace: &'w Workspace,
    only: &[Name],
    fetches: bool,
) -> Result<Vec<(MemberSummary, Option<&'w Project>)>> {
    for name in only {
        workspace.member(*name)?;
    }
    let (home, mut found) = (workspace.home, Vec::new());
    for member in workspace.members.iter().filter(|each| only.is_empty() || only.contains(&each.entry.name)) {
        let mut summary = MemberSummary::new(member.entry.name.to_string(), member.entry.url.clone());
        if fetches {
            summary.fetch_error = fetch(cx, home, member)?;
        }
        let project = match member.open() {
            Ok(checkout) => {
                (summary.current, summary.fetched_at) =
                    (checkout.project.identity() == home.identity(), checkout.fetched_at);
                Some(if summary.current { home } else { &checkout.project })
            }
            Err(problem) => {
                summary.set_problem(problem.clone());
                None
            }
        };
        found.push((summary, project));
    }
    if only.is_empty() && !found.iter().any(|(summary, _)| summary.current) {
        found.insert(
            0,
            (MemberSummary { current: true, ..MemberSummary::new(home.name(), None) }, Some(home)),
        );
    }
    Ok(found)
}

/// Fetches one member, and returns the reason if that failed.
fn fetch(cx: &Context, home: &Project, member: &WorkspaceMember) -> Result<Option<String>> {
    files::refuse_if_read_only()?;
    let _working = cx.console.working(&format!("Fetching {}", member.entry.name));
    match members::fetch(home, member) {
        Err(error) if error.exit == Exit::Interrupted => Err(error),
        fetched => Ok(fetched.err().map(|error| error.chain())),
    }
}

/// Puts the question to one member, and notes in `summary` what the answer leaves out.
fn read(
    workspace: &Workspace,
    project: &Project,
    summary: &mut MemberSummary,
    question: &mut dyn FnMut(&MemberView) -> Result<()>,
) -> Result<()> {
    summary.path = Some(project.root.clone());
    let ledger = Ledger::open(project)?;
    let mut all = ledger.recommendations()?;
    if !summary.current {
        workspace.resolve_again(&mut all);
    }
    let is_unfinished = |each: &&Recommendation| {
        each.is_live() && !each.is_done() && each.status != RecommendationStatus::Rejected
    };
    for each in all.iter().filter(is_unfinished) {
        for dependency in each.member_dependencies.iter().filter(|it| !it.state.is_resolved()) {
            summary
                .unresolved
                .push(UnresolvedDependency { from: each.id.clone(), dependency: dependency.clone() });
        }
    }
    summary.notices.extend(legacy::quick_notice(project)?);
    question(&MemberView {
        ledger: &ledger,
        recommendations: &all,
        is_a_copy: summary.fetched_at.is_some(),
    })?;
    summary.notices.extend(ledger.omissions()?);
    Ok(())
}
