//! Commands that read the code's history beside the records.

pub mod hotspots;
pub mod log;
pub mod show;
pub mod why;

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::report::{Text, Tone, abridged, one_line};
use crate::model::plan::Frontmatter;
use crate::model::project::Project;
use crate::model::state::Loop;
use crate::storage::git::Oid;
use crate::workflow::Context;
use crate::workflow::history::account::CriterionAccount;
use crate::workflow::history::arrivals::plan_at;
use crate::workflow::history::reasons::Reasons;

impl Context<'_> {
    /// A path as git would take it here, from the project's top.
    fn within(&self, project: &Project, typed: &Path) -> Result<String> {
        let whole = files::normalised(&self.dir.join(typed));
        files::relative(&whole, &project.root).ok_or_else(|| {
            Error::bad_input(format!(
                "{} is outside the project at {}",
                typed.display(),
                project.root.display()
            ))
        })
    }

    /// History knows a slice only once its stamp is committed.
    fn mention_uncommitted_stamp(&self, project: &Project) -> Result<()> {
        let (Some(slice), Some(head)) = (Loop::read(project)?.state.last, head(project)?) else {
            return Ok(());
        };
        let stamp = |text: Option<String>| Frontmatter::read(&text?).record;
        let now = stamp(project.read(&slice.plan_path())?);
        if now.is_some() && now != stamp(plan_at(project, head, &slice)?) {
            self.console.warn(&format!("{slice} is left out until {} is committed", slice.plan_path()));
        }
        Ok(())
    }

    fn mention_shallow(&self, project: &Project) {
        if project.repo.is_shallow() {
            self.console
                .warn("this clone is shallow, so older work is left out; `git fetch --unshallow` gets it");
        }
    }
}

fn head(project: &Project) -> Result<Option<Oid>> {
    project.repo.read_ref("HEAD")
}

fn criterion(out: &mut Text, each: &CriterionAccount) {
    let evidence = each.evidence.map(|level| format!(", {level}")).unwrap_or_default();
    let tone = each.pass.map_or(Tone::Plain, |pass| if pass { Tone::Good } else { Tone::Bad });
    out.toned(tone, one_line(&format!("{} {} ({}{evidence})", each.id, each.name, each.verdict())));
    let clauses = each.clauses().map(|(word, clause)| format!("{word} {clause}"));
    let tests = each.tests.iter().map(|test| format!("test: {test}"));
    let check = each.check.iter().map(|check| format!("check: {} ({})", check.command, check.ending));
    let baseline = each.baseline.iter().map(|baseline| format!("on the base, {baseline}"));
    let note = each.note.iter().map(|note| format!("note: {note}"));
    for line in clauses.chain(tests).chain(check).chain(baseline).chain(note) {
        out.line(format!("    {}", one_line(&line)));
    }
}

fn reasons(out: &mut Text, reasons: &Reasons) {
    const GIST: usize = 300;
    let recommendations = reasons.recommendations.iter();
    out.section(
        "Recommendations",
        recommendations.map(|each| format!("{} {}: {}", each.id, each.title, abridged(&each.summary, GIST))),
    );
    let decisions = reasons.decisions.iter().map(|each| {
        let by = each.superseded_by.as_ref().map(|id| format!(" by {id}")).unwrap_or_default();
        format!("{} ({}{by}) {}: {}", each.id, each.status, each.title, abridged(&each.rationale, GIST))
    });
    out.section("Decisions", decisions);
}
