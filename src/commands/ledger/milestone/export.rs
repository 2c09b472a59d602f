//! `milestone export`: turns a milestone into a SPEC to start from, which is stored and printed.

use serde::Serialize;

use crate::backlog::ledger::layout::escape;
use crate::backlog::ledger::milestone::ExportTarget;
use crate::backlog::ledger::{EntryFields, Lifecycle, Milestone, Recommendation};
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::report::{Report, Text};
use crate::commands::ledger::EntryArgs;
use crate::model::plan::spec::{self, SpecOutline};
use crate::workflow::Context;

choice! {
    /// An export format is a value of `milestone export --to`.
    ExportFormat { Cadence = "cadence" }
}

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    target: EntryArgs,
    /// The format
    #[arg(long, default_value = "cadence")]
    to: ExportFormat,
}

/// The report of `milestone export` gives the SPEC and its address in the store.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MilestoneExport {
    milestone: Milestone,
    artifact_path: String,
    spec: String,
}

pub fn run(cx: &Context, args: Args) -> Result<MilestoneExport> {
    cx.revising("milestone export", |revision| {
        let mut milestone: Milestone = revision.find(&args.target.id)?;
        milestone.make(&Milestone::EXPORT)?;
        let mut criteria = Vec::new();
        for id in &milestone.recommendation_ids {
            criteria
                .push(revision.get::<Recommendation>(id)?.map_or_else(|| id.0.clone(), |each| each.title));
        }
        let notes = &milestone.pre_mortem;
        let outline = SpecOutline {
            objective: Some(milestone.objective.clone()),
            criteria,
            constraints: [&notes.drift_risks[..], &notes.out_of_scope].concat(),
            questions: [&notes.hidden_dependencies[..], &notes.likely_failure_modes].concat(),
        };
        let spec = revision.redacted(&spec::scaffold(&milestone.id.0, "00-00", &milestone.name, &outline));
        let path = format!("exports/{}/SPEC.md", escape(&milestone.id.0));
        let artifact_path = revision.project.store().address(&path);
        milestone.export_targets.push(ExportTarget {
            backend: args.to.to_string(),
            artifact_path: artifact_path.clone(),
            exported_at: revision.time(),
            unknown: EntryFields::new(),
        });
        revision.put(&mut milestone)?;
        revision.staged.insert(path, Some(spec.clone()));
        revision.subject = format!("milestone export {}", milestone.id);
        Ok(MilestoneExport { milestone, artifact_path, spec })
    })
}

impl Report for MilestoneExport {
    fn text(&self, out: &mut Text) {
        out.line(self.spec.trim_end());
        out.aside(|out| {
            out.good(format!(
                "{} is now exported. `git show {}` prints this again.",
                self.milestone.id, self.artifact_path
            ))
        });
    }
}
