//! `show`: one slice, from its plan to its last attempt.

use crate::base::error::Result;
use crate::base::report::{Report, Text, list, one_line, short_list};
use crate::commands::args::slice::SliceArgs;
use crate::model::retirement::Retirements;
use crate::model::signature::{Statement, signers};
use crate::workflow::Context;
use crate::workflow::history::slice_details::SliceDetails;
use crate::workflow::history::worktree_loops::WorktreeLoops;
use crate::workflow::signing::SignatureSurvey;

pub fn run(cx: &Context, args: SliceArgs) -> Result<SliceDetails> {
    let (project, here) = cx.open()?;
    cx.mention_set_aside(&project)?;
    cx.mention_unimported(&project)?;
    let loops = WorktreeLoops::read(&project)?;
    let in_another_worktree = || loops.iter().find_map(|each| args.named(&each.project, &each.here).ok()?);
    let slice = match here.spec.as_ref().or(here.specified.as_ref()) {
        Some(spec) if args.phase.is_none() => spec.slice.clone(),
        _ => args.or_current(&project, &here).or_else(|error| in_another_worktree().ok_or(error))?,
    };
    let mut details = SliceDetails::of(&loops, &slice, &cx.reasons(&project)?)?;
    details.account.note_retirements(&Retirements::on_disk(&project)?);
    if let Some(keyring) = signers::expected(&project)? {
        let plan = Statement::approving(&project, &slice, &details.plan, Vec::new());
        let survey = SignatureSurvey::take(&project, &keyring, &plan)?;
        details.signatures = survey.signatures;
        details.notices.extend(survey.notices);
    }
    Ok(details)
}

impl Report for SliceDetails {
    fn text(&self, out: &mut Text) {
        let account = &self.account;
        out.line(format!("# {} {}\n", account.slice, one_line(&account.title)));
        out.field("stage", self.headline);
        out.field("worktree", list(self.worktree.as_ref().map(|path| path.display())));
        out.field("objective", &account.objective);
        out.field("ticket", list(&account.ticket));
        let label = if self.headline.verdict.is_some() { "proof" } else { "at the last attempt" };
        out.field(label, list(account.attempt.as_ref().map(|_| account.proof())));
        out.field("changed", short_list(&self.files));
        if let Some(problem) = &self.problem {
            out.bad(format!("- problem: {}", one_line(problem)));
        }
        out.section(
            "Needs a person",
            self.needs.iter().map(|need| format!("{} (`{}`)", need.text, need.command)),
        );
        let refusals = account.attempt.iter().flat_map(|attempt| attempt.refusals());
        let problems = refusals.flat_map(|gate| gate.problems.iter().map(move |problem| (gate, problem)));
        out.section(
            "Why it was refused",
            problems.map(|(gate, problem)| {
                format!("{}: {}; fix: {}", gate.gate, problem.message, problem.remedy)
            }),
        );
        if !account.criteria.is_empty() {
            out.line("\n## Criteria\n");
            for each in &account.criteria {
                super::write_criterion(out, each);
            }
        }
        let with_note =
            |head: String, note: &str| if note.is_empty() { head } else { format!("{head}: {note}") };
        let tasks = self.tasks.iter();
        out.section(
            "Tasks",
            tasks.map(|each| {
                with_note(
                    format!("{} {} {} ({})", each.id, each.status, each.name, list(&each.files)),
                    &each.notes,
                )
            }),
        );
        let answered = self.questions.iter().filter_map(|each| Some((&each.question, each.answer.as_ref()?)));
        out.section("Questions", answered.map(|(question, answer)| format!("{question} Answer: {answer}")));
        out.section("Boundaries", &self.boundaries);
        out.section("Flow", &self.flow);
        let gates = account.attempt.iter().flat_map(|attempt| &attempt.gates);
        out.section(
            "Gates",
            gates.map(|each| with_note(format!("{} {}", each.gate, each.status.words()), &each.detail)),
        );
        out.section("Bypasses", account.bypasses());
        out.section("Signatures", &self.signatures);
        out.section("Findings", &self.findings);
        out.section("For the reviewer", &self.notices);
        if !self.amendments.is_empty() {
            out.line("\n## Amendments\n");
        }
        for each in &self.amendments {
            out.line(format!("- {}", one_line(&each.to_string())));
            out.quote(&each.diff);
        }
        let attempts = self.attempts.iter().map(|each| {
            let refusals = each.refusals().map(|gate| with_note(gate.gate.clone(), &gate.detail));
            with_note(each.to_string(), &Vec::from_iter(refusals.chain(each.reason.clone())).join("; "))
        });
        out.section("Attempts", attempts);
        super::write_reasons(out, &self.reasons);
    }
}
