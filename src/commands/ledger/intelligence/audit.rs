//! `intelligence audit`: finds broken links and other integrity problems in the ledgers.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::backlog::ledger::audit::{AuditFinding, AuditFlaw};
use crate::base::error::{Exit, Result};
use crate::base::report::{Report, Text, count};
use crate::commands::args::format::FormatArgs;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Exit 0 whatever is found
    #[arg(long)]
    quiet: bool,
    /// Only findings of this kind
    #[arg(long, value_name = "KIND")]
    filter_kind: Option<AuditFlaw>,
    #[command(flatten)]
    _format: FormatArgs,
}

/// The report of `intelligence audit` lists the problems, and is null if there are no ledgers.
#[derive(Serialize)]
#[serde(transparent)]
pub struct AuditReport {
    found: Option<LedgerAudit>,
    #[serde(skip)]
    args: Args,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LedgerAudit {
    findings: Vec<AuditFinding>,
    by_kind: BTreeMap<AuditFlaw, Vec<AuditFinding>>,
}

pub fn run(cx: &Context, args: Args) -> Result<AuditReport> {
    let findings = cx.reading(|ledger| ledger.everything()?.map(|all| ledger.audit(&all)).transpose())?;
    let found = findings.map(|mut findings| {
        findings.retain(|each| args.filter_kind.is_none_or(|kind| each.kind == kind));
        let of =
            |&kind: &AuditFlaw| (kind, findings.iter().filter(|each| each.kind == kind).cloned().collect());
        LedgerAudit { by_kind: AuditFlaw::ALL.iter().map(of).collect(), findings }
    });
    Ok(AuditReport { found, args })
}

fn remedy(kind: AuditFlaw) -> &'static str {
    match kind {
        AuditFlaw::BrokenAssumptionLink | AuditFlaw::BrokenDecisionLink | AuditFlaw::BrokenEvidenceLink => {
            "run `git cadence intelligence reconcile`"
        }
        AuditFlaw::OrphanAssumption
        | AuditFlaw::OrphanDecision
        | AuditFlaw::OrphanEvidence
        | AuditFlaw::OrphanMilestone => "if another clone has the recommendation, sync with it",
        AuditFlaw::StaleSupersededBy => "run `git cadence decision reactivate ID`",
        AuditFlaw::StaleConvertedPhase => {
            "sync; if the phase is gone for good, ship or archive the recommendation"
        }
        AuditFlaw::BrokenRelation | AuditFlaw::RelationCycle => "run `git cadence recommendation unrelate`",
        AuditFlaw::Expired => {
            "check it, then run `knowledge renew`, `knowledge retire` or `recommendation evidence renew`"
        }
        AuditFlaw::UnreadableEntry => {
            "a later git cadence may read it; `git cadence history ID` shows who wrote it"
        }
    }
}

impl Report for AuditReport {
    fn text(&self, out: &mut Text) {
        let of_kind = self.args.filter_kind.map(|kind| format!(" of kind \"{kind}\""));
        match (&self.found, of_kind) {
            (None, _) => out.line(super::NO_LEDGERS),
            (Some(found), None) if found.findings.is_empty() => out.good("Audit clean: no integrity issues."),
            (Some(found), of_kind) => {
                out.line(format!(
                    "Found {}{}.",
                    count(found.findings.len(), "integrity issue"),
                    of_kind.unwrap_or_default()
                ));
                for (kind, findings) in found.by_kind.iter().filter(|(_, findings)| !findings.is_empty()) {
                    out.section(kind.as_str(), findings.iter().map(|each| &each.message));
                    out.line(format!("\nTo fix: {}.", remedy(*kind)));
                }
            }
        }
    }

    fn exit(&self) -> Exit {
        let is_clean = self.found.as_ref().is_none_or(|found| found.findings.is_empty());
        if is_clean || self.args.quiet { Exit::Success } else { Exit::Failure }
    }
}
