//! Commands that read the code's history beside the records.

pub mod hotspots;
pub mod log;
pub mod promises;
pub mod show;
pub mod why;

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::report::{Text, abridged, one_line};
use crate::model::plan::Frontmatter;
use crate::model::project::Project;
use crate::model::state::Loop;
use crate::storage::git::Oid;
use crate::workflow::Context;
use crate::workflow::history::account::CriterionAccount;
use crate::workflow::history::arrivals::plan_at;
use crate::workflow::history::reasons::Reasons;

impl Context<'_> {
    /// Resolves a path as git would from the current folder, and returns it relative to the project's root.
    fn project_path(&self, project: &Project, typed: &Path) -> Result<String> {
        let absolute = files::normalised(&self.dir.join(typed));
        files::relative(&absolute, &project.root).ok_or_else(|| {
            Error::bad_input(format!(
                "{} is outside the project at {}",
                typed.display(),
                project.root.display()
            ))
        })
    }

    /// Warns if the last slice's stamp is not committed, because the history commands do not see a slice
    /// until it is.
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

/// Resolves a revision or OLD..NEW to its two ends. Without one, the range is all of HEAD.
fn range(project: &Project, typed: Option<&str>, hint: &str) -> Result<(Option<Oid>, Option<Oid>)> {
    let Some(typed) = typed else { return Ok((None, head(project)?)) };
    if typed.contains("...") {
        return Err(Error::bad_input(format!("`{typed}` has two tips")).hint("give a revision, or OLD..NEW"));
    }
    let resolve = |name: &str| {
        let commit = project.repo.resolve(if name.is_empty() { "HEAD" } else { name })?;
        commit.ok_or_else(|| Error::bad_input(format!("`{name}` is not a commit in this clone")).hint(hint))
    };
    Ok(match typed.split_once("..") {
        Some((old, new)) => (Some(resolve(old)?), Some(resolve(new)?)),
        None => (None, Some(resolve(typed)?)),
    })
}

fn head(project: &Project) -> Result<Option<Oid>> {
    project.repo.read_ref("HEAD")
}

fn write_criterion(out: &mut Text, criterion: &CriterionAccount) {
    let evidence = criterion.evidence.map(|level| format!(", {level}")).unwrap_or_default();
    out.toned(
        criterion.tone(),
        one_line(&format!("{} {} ({}{evidence})", criterion.id, criterion.name, criterion.verdict_words())),
    );
    let clauses = criterion.clauses().map(|(word, clause)| format!("{word} {clause}"));
    let tests = criterion.tests.iter().map(|test| match criterion.retired {
        Some(_) => format!("its test was: {}", test.name),
        None => format!("test: {test}"),
    });
    let assertions = criterion.assertions.iter().flat_map(|lines| lines.lines());
    let tests = tests.chain(assertions.map(|line| format!("asserts: {line}")));
    let check = criterion.check.iter().map(|check| format!("check: {} ({})", check.command, check.ending));
    let baseline = criterion.baseline.iter().map(|baseline| format!("on the base, {baseline}"));
    let baseline = baseline.chain(criterion.wrong_answer_lines());
    let note = criterion.note_words().into_iter().map(|note| format!("note: {note}"));
    for line in criterion.succession().chain(clauses).chain(tests).chain(check).chain(baseline).chain(note) {
        out.line(format!("    {}", one_line(&line)));
    }
}

fn write_reasons(out: &mut Text, reasons: &Reasons) {
    const SUMMARY_LENGTH: usize = 300;
    let recommendations = reasons.recommendations.iter();
    out.section(
        "Recommendations",
        recommendations
            .map(|each| format!("{} {}: {}", each.id, each.title, abridged(&each.summary, SUMMARY_LENGTH))),
    );
    let decisions = reasons.decisions.iter().map(|each| {
        let by = each.superseded_by.as_ref().map(|id| format!(" by {id}")).unwrap_or_default();
        format!(
            "{} ({}{by}) {}: {}",
            each.id,
            each.status,
            each.title,
            abridged(&each.rationale, SUMMARY_LENGTH)
        )
    });
    out.section("Decisions", decisions);
}
