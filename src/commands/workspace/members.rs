//! `workspace members`: where each member is, and what it waits for in the others.

use serde::Serialize;

use super::{MemberText, WorkspaceArgs, WorkspaceReport};
use crate::backlog::ledger::EntryId;
use crate::backlog::workspace::MemberDependency;
use crate::base::error::Result;
use crate::base::report::{Text, Tone, one_line};
use crate::workflow::Context;
use crate::workflow::workspace::MemberSummary;

/// A member's dependencies on the others, as far as they resolve.
#[derive(Serialize)]
pub struct MemberLinks {
    dependencies: Vec<MemberLink>,
}

#[derive(Serialize)]
struct MemberLink {
    from: EntryId,
    #[serde(flatten)]
    dependency: MemberDependency,
}

pub fn run(cx: &Context, args: WorkspaceArgs) -> Result<WorkspaceReport<MemberLinks>> {
    args.ask(cx, |member| {
        let mut dependencies = Vec::new();
        for each in member.recommendations.iter().filter(|each| each.is_live()) {
            for dependency in each.member_dependencies.iter().filter(|it| it.state.is_resolved()) {
                dependencies.push(MemberLink { from: each.id.clone(), dependency: dependency.clone() });
            }
        }
        Ok(MemberLinks { dependencies })
    })
}

impl MemberText for MemberLinks {
    fn text(&self, member: &MemberSummary, out: &mut Text) {
        match (&member.url, &member.path) {
            (Some(url), _) if member.fetched_at.is_some() => out.toned(Tone::Faint, url),
            (_, Some(path)) => out.toned(Tone::Faint, path.display()),
            _ => {}
        }
        for MemberLink { from, dependency } in &self.dependencies {
            out.line(one_line(&format!("{from} depends on {dependency}")));
        }
    }
}
