//! The flags of `settle`, and the verdicts and bypasses that they stand for.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};
use crate::base::ids::AcId;
use crate::base::redact::redact_prose;
use crate::commands::args::allow_gate::AllowGateArgs;
use crate::model::config::Config;
use crate::model::policy::{Gate, Provider};
use crate::model::ruling::Waiver;
use crate::proof::gates::{HandVerdict, Waivers};
use crate::workflow::assess::Choices;
use crate::workflow::settle::SettleOptions;

const VERDICTS: &str = "Verdicts";
const BYPASSES: &str = "Bypasses (each one that is needed goes into the record)";

#[derive(clap::Args, Debug, Default)]
pub struct Args {
    /// With no slice open: write a short plan that says this about the change, and settle that
    #[arg(long, value_name = "TEXT", conflicts_with = "background", value_parser = crate::commands::args::text::stored_text, allow_hyphen_values = true)]
    pub(super) title: Option<String>,
    /// The code before the work [default: derived from the branch]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Also write the record beside the plan, to be committed with it [default: store.attach]
    #[arg(long)]
    pub attach: bool,
    /// Mark the recommendations of this phase as shipped there, and not as settle-pending
    #[arg(long, value_name = "TEXT", value_parser = crate::commands::args::text::non_blank, allow_hyphen_values = true)]
    pub ship_ref: Option<String>,
    /// Return at once; `git cadence wait` gives the result
    #[arg(long)]
    pub background: bool,
    /// Exit 1 on the verdict `review` too; the slice still settles
    #[arg(long)]
    strict: bool,
    /// Add the deep-verify gate
    #[arg(long)]
    deep: bool,
    /// The provider for deep-verify [default: verifier.provider]
    #[arg(long, value_name = "PROVIDER")]
    pub verifier: Option<Provider>,

    /// Take each verdict from the tasks and the gates, which is the default
    #[arg(long, hide = true)]
    auto: bool,
    /// Give verdicts by hand: AC-1=pass or AC-2=fail:why
    #[arg(long, num_args = 1.., value_name = "AC=VERDICT", help_heading = VERDICTS)]
    ac: Vec<String>,
    /// Pass these criteria by hand
    #[arg(long, num_args = 1.., value_delimiter = ',', value_name = "AC", help_heading = VERDICTS)]
    ac_pass: Vec<AcId>,
    /// Pass every criterion by hand
    #[arg(long, help_heading = VERDICTS)]
    pass_all: bool,
    /// Be asked for a verdict on each criterion
    #[arg(long, help_heading = VERDICTS)]
    interactive: bool,
    /// Do not be asked, even where the profile wants it
    #[arg(long, conflicts_with = "interactive", help_heading = VERDICTS)]
    pub no_interactive: bool,

    /// Go past open tasks, the boundary, failing or missing tests, reviews and verdicts
    #[arg(long, help_heading = BYPASSES)]
    force: bool,
    // `--allow` serves for each of these, which scripts may still use.
    /// A criterion has no linked test that counts
    #[arg(long, hide = true)]
    allow_missing_coverage: bool,
    /// The tests or a check fail
    #[arg(long, hide = true)]
    allow_failing_build: bool,
    /// A criterion's tests are not seen to fail without the work
    #[arg(long, num_args = 1.., value_name = "AC:REASON", value_parser = with_reason, hide = true)]
    allow_unproven: Vec<(AcId, String)>,
    /// A criterion's evidence is below gates.evidenceFloor
    #[arg(long, num_args = 1.., value_name = "AC:REASON", value_parser = with_reason, hide = true)]
    evidence_floor_bypass: Vec<(AcId, String)>,
    /// A task has no outcome
    #[arg(long, hide = true)]
    allow_open_tasks: bool,
    /// The plan changed after it was approved
    #[arg(long, hide = true)]
    allow_stale_draft: bool,
    /// Files changed that no task declares
    #[arg(long, hide = true)]
    allow_boundary_scan_failure: bool,
    /// The slice is complex and the profile is auto
    #[arg(long, hide = true)]
    allow_auto_complex: bool,
    /// Another phase has this one's number
    #[arg(long, hide = true)]
    allow_phase_collision: bool,
    /// A required skill was not used
    #[arg(long, hide = true)]
    allow_skill_audit_miss: bool,
    /// The deep-verify provider fails
    #[arg(long, hide = true)]
    allow_verifier_failure: bool,
    /// The code review refuses
    #[arg(long, hide = true)]
    allow_code_review_failure: bool,
    /// The security audit refuses
    #[arg(long, hide = true)]
    allow_security_audit_failure: bool,
    #[command(flatten, next_help_heading = BYPASSES)]
    pub allowed: AllowGateArgs,
}

fn with_reason(text: &str) -> Result<(AcId, String)> {
    match text.split_once(':').map(|(id, reason)| (id, reason.trim())) {
        Some((id, reason)) if !reason.is_empty() => Ok((id.parse()?, redact_prose(reason))),
        _ => Err(Error::new("give a criterion and a reason, as in 'AC-1:checked on the device'")),
    }
}

impl Args {
    pub(super) fn options(self, config: &Config) -> Result<SettleOptions> {
        let added = [(Gate::DeepVerify, self.deep), (Gate::InteractiveVerdict, self.interactive)];
        let choices = Choices {
            waivers: self.waivers(config)?,
            by_hand: self.verdicts()?,
            extra_gates: added.into_iter().filter(|(_, is_given)| *is_given).map(|(gate, _)| gate).collect(),
            baseline: None,
            verifier: self.verifier,
            declines_interview: self.no_interactive,
            asks_again_with: None,
        };
        let default_verdict =
            self.pass_all.then_some(HandVerdict { pass: true, note: None, flag: "--pass-all" });
        Ok(SettleOptions {
            base: self.base,
            attach: self.attach,
            ship_ref: self.ship_ref,
            default_verdict,
            is_strict: self.strict,
            choices,
        })
    }

    fn waivers(&self, config: &Config) -> Result<Waivers> {
        let mut waivers = self.allowed.waivers(config)?.with_flags([
            (Gate::PhaseCollision, self.allow_phase_collision),
            (Gate::SoftCap, self.allow_auto_complex),
            (Gate::DraftRead, self.allow_stale_draft),
            (Gate::StructuralVerifier, self.allow_open_tasks),
            (Gate::BoundaryScan, self.allow_boundary_scan_failure),
            (Gate::BuildTestMustPass, self.allow_failing_build),
            (Gate::TestCoverage, self.allow_missing_coverage),
            (Gate::InteractiveVerdict, self.no_interactive),
            (Gate::DeepVerify, self.allow_verifier_failure),
            (Gate::CodeReview, self.allow_code_review_failure),
            (Gate::SecurityAudit, self.allow_security_audit_failure),
            (Gate::SkillAudit, self.allow_skill_audit_miss),
        ]);
        for (gate, pairs) in [
            (Gate::EvidenceFloor, &self.evidence_floor_bypass),
            (Gate::Baseline, &self.allow_unproven),
            (Gate::WrongAnswer, &self.allow_unproven),
        ] {
            for (id, reason) in pairs {
                waivers.allow(gate, Some((*id, reason.clone())));
            }
        }
        if self.verifier == Some(Provider::Mock) {
            waivers.add(Gate::DeepVerify, None, Waiver { flag: "--verifier mock".into(), reason: None });
        }
        if self.force {
            waivers.force();
        }
        Ok(waivers)
    }

    /// `--ac` wins over `--ac-pass`, and that over `--pass-all`.
    fn verdicts(&self) -> Result<BTreeMap<AcId, HandVerdict>> {
        let mut verdicts = BTreeMap::new();
        for pair in &self.ac {
            let (id, verdict) = explicit(pair)?;
            if verdicts.insert(id, verdict).is_some() {
                return Err(Error::new(format!("--ac gives {id} more than one verdict")));
            }
        }
        for &id in &self.ac_pass {
            verdicts.entry(id).or_insert(HandVerdict { pass: true, note: None, flag: "--ac-pass" });
        }
        Ok(verdicts)
    }
}

fn explicit(pair: &str) -> Result<(AcId, HandVerdict)> {
    let malformed =
        || Error::new(format!("`{pair}` is not a verdict")).hint("write AC-1=pass or AC-1=fail:why");
    let (id, rest) = pair.split_once('=').ok_or_else(malformed)?;
    let (word, note) = rest.split_once(':').unwrap_or((rest, ""));
    let pass = match word.trim().to_lowercase().as_str() {
        "pass" => true,
        "fail" => false,
        _ => return Err(malformed()),
    };
    Ok((
        id.parse()?,
        HandVerdict {
            pass,
            note: Some(redact_prose(note.trim())).filter(|note| !note.is_empty()),
            flag: "--ac",
        },
    ))
}
