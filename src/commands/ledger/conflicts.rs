//! `conflicts`: the fields that two clones changed differently.

use serde::Serialize;

use crate::backlog::ledger::conflicts::FieldConflict;
use crate::backlog::ledger::{EntryFields, LedgerKind};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::report::{self, Report, Text};
use crate::workflow::Context;

/// The report of `conflicts` lists the fields that are in conflict.
#[derive(Serialize)]
pub struct ConflictList {
    conflicts: Vec<FieldConflict>,
}

pub fn list(cx: &Context) -> Result<ConflictList> {
    cx.reading(|ledger| Ok(ConflictList { conflicts: ledger.conflicts()? }))
}

fn format_write(write: &EntryFields) -> String {
    match Vec::from_iter(write.values())[..] {
        [] => "(none)".into(),
        [only] => only.to_string(),
        _ => report::list(write.iter().map(|(name, value)| format!("{name} {value}"))),
    }
}

impl Report for ConflictList {
    fn text(&self, out: &mut Text) {
        for each in &self.conflicts {
            out.line(format!("{}  {}", each.id, each.field));
            out.line(format!("  current  {}", format_write(&each.current)));
            for (number, rival) in (1..).zip(&each.rivals) {
                out.line(format!("  rival {number}  {}", format_write(rival)));
            }
        }
        match self.conflicts.first() {
            Some(first) => {
                out.next(format!("conflicts resolve {} {} --pick current|rival", first.id, first.field))
            }
            None => out.line("There are no conflicts."),
        }
    }
}

#[derive(clap::Args, Debug)]
pub struct ResolveArgs {
    /// The entry
    id: String,
    /// The field [default: the only one in conflict]
    field: Option<String>,
    /// The write to keep: current, rival, or a rival's number
    #[arg(long, value_name = "WRITE")]
    pick: String,
}

/// The report of `conflicts resolve` gives the value that was kept.
#[derive(Serialize)]
pub struct ResolveReport {
    id: String,
    field: String,
    kept: EntryFields,
}

pub fn resolve(cx: &Context, args: ResolveArgs) -> Result<ResolveReport> {
    cx.revising("conflicts resolve", |revision| {
        let (kind, path, _) = revision.locate(LedgerKind::ALL, &args.id)?;
        let mut entry: EntryFields = revision.at_path(&path)?.unwrap_or_default();
        let all = FieldConflict::all_in(kind, &entry);
        let matching = all
            .iter()
            .filter(|each| args.field.as_ref().is_none_or(|field| each.field.eq_ignore_ascii_case(field)));
        let [conflict] = matching.collect::<Vec<_>>()[..] else {
            return Err(if all.is_empty() {
                Error::new(format!("{} has no conflict", args.id))
            } else {
                Error::new(format!(
                    "name one of its fields in conflict: {}",
                    report::list(all.iter().map(|each| &each.field))
                ))
            });
        };
        let kept = match (args.pick.trim().to_lowercase().as_str(), &conflict.rivals[..]) {
            ("current", _) => Some(&conflict.current),
            ("rival", [only]) => Some(only),
            (number, rivals) => {
                number.parse::<usize>().ok().and_then(|number| rivals.get(number.checked_sub(1)?))
            }
        };
        let kept = kept.ok_or_else(|| {
            Error::new(format!(
                "--pick takes current, or a rival's number from 1 to {}",
                conflict.rivals.len()
            ))
        })?;
        conflict.resolve(&mut entry, kept);
        if let Some(updated) = entry.get_mut("updatedAt") {
            *updated = revision.now.to_string().into();
        }
        revision.staged.insert(path, Some(files::json(&entry)?));
        revision.relink()?;
        revision.subject = report::one_line(&format!("conflicts resolve {} {}", conflict.id, conflict.field));
        Ok(ResolveReport { id: conflict.id.clone(), field: conflict.field.clone(), kept: kept.clone() })
    })
}

impl Report for ResolveReport {
    fn text(&self, out: &mut Text) {
        out.good(format!("Resolved the {} of {}: {}", self.field, self.id, format_write(&self.kept)));
    }
}
