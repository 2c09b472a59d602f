//! The `workspace` commands, which answer across the repositories that `.cadence/workspace.json` names.

pub mod backlog;
pub mod members;
pub mod promises;
pub mod search;
pub mod status;

use serde::Serialize;

use super::args::format::FormatArgs;
use crate::base::error::{Exit, Result};
use crate::base::name::Name;
use crate::base::report::{Report, Text, Tone, list, one_line};
use crate::workflow::Context;
use crate::workflow::workspace::{self, MemberAnswer, MemberSummary, MemberView, UnresolvedDependency};

#[derive(clap::Args, Debug)]
pub struct WorkspaceArgs {
    /// Ask only this member
    #[arg(long = "member", value_name = "NAME", value_delimiter = ',')]
    only: Vec<Name>,
    /// First fetch each member that has a URL and is not at its path
    #[arg(long)]
    fetch: bool,
    /// Exit 1 if a member, or a dependency on one, does not resolve
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    _format: FormatArgs,
}

/// One member's answer to a `workspace` command.
pub trait MemberText: Serialize {
    /// Writes the lines that stand under the member's name.
    fn text(&self, member: &MemberSummary, out: &mut Text);

    /// Whether the answer lacks nothing that the member refers to, such as the record of a stamp.
    fn is_whole(&self) -> bool {
        true
    }
}

fn resolves<T: MemberText>(each: &MemberAnswer<T>) -> bool {
    each.member.is_resolved() && each.answer.as_ref().is_some_and(T::is_whole)
}

/// The report of a `workspace` command gives each member's answer.
#[derive(Serialize)]
pub struct WorkspaceReport<T> {
    /// Whether every member was found, and everything that they refer to.
    resolved: bool,
    members: Vec<MemberAnswer<T>>,
    #[serde(skip)]
    is_strict: bool,
}

impl WorkspaceArgs {
    fn ask<T: MemberText>(
        &self,
        cx: &Context,
        question: impl Fn(&MemberView) -> Result<T>,
    ) -> Result<WorkspaceReport<T>> {
        let members = workspace::ask(cx, &self.only, self.fetch, question)?;
        let resolved = members.iter().all(resolves);
        Ok(WorkspaceReport { resolved, members, is_strict: self.strict })
    }
}

impl<T: MemberText> Report for WorkspaceReport<T> {
    fn text(&self, out: &mut Text) {
        for MemberAnswer { member, answer } in &self.members {
            let mut body = Text::default();
            if let Some(answer) = answer {
                answer.text(member, &mut body);
            }
            write_member(out, member, body);
        }
        if self.exit() != Exit::Success {
            let failing = self.members.iter().filter(|each| !resolves(each));
            let names = list(failing.map(|each| &each.member.name));
            out.aside(|out| out.bad(format!("Not everything resolves, as --strict demands: see {names}.")));
        }
    }

    fn exit(&self) -> Exit {
        if self.is_strict && !self.resolved { Exit::Failure } else { Exit::Success }
    }
}

fn write_member(out: &mut Text, member: &MemberSummary, body: Text) {
    let name = one_line(&member.name);
    match (&member.problem, member.fetched_at) {
        (Some(problem), _) => out.line(format!("{name} is {}: {}", member.state, one_line(problem))),
        (None, Some(at)) => out.line(format!("{name} (fetched {at})")),
        (None, None) if member.current => out.line(format!("{name} (this project)")),
        (None, None) => out.line(&name),
    }
    for mut line in body.lines {
        if !line.aside {
            line.text.insert_str(0, "  ");
        }
        out.lines.push(line);
    }
    for UnresolvedDependency { from, dependency } in &member.unresolved {
        out.toned(
            Tone::Bad,
            format!("  unresolved: {}", one_line(&format!("{from} depends on {dependency}"))),
        );
    }
    for notice in member.fetch_error.iter().chain(&member.notices) {
        out.warn(format!("{name}: {}", one_line(notice)));
    }
}
