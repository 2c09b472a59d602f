//! Makes the changed functions answer wrongly, and sees whether each criterion's tests notice.
//!
//! The usual case takes at most three runs, and one more on a skeleton. Before a criterion is refused, further runs
//! look for every other way in which its tests could be honest.

use std::collections::BTreeSet;

use super::ProofFindings;
use super::altered::{AlteredRunner, SelectableProbe};
use super::claim::{NOTICES_THE_BASE, ProvenClaim};
use super::failure::FailureKind;
use super::probe::{ProbeResult, ProbeStatus};
use crate::base::error::Result;
use crate::base::ids::AcId;
use crate::base::pattern::pattern;
use crate::base::redact::redact;
use crate::base::report::short_list;
use crate::model::ecosystem;
use crate::model::record::{Baseline, BaselineFinding, WrongAnswer, WrongAnswerFinding as Finding};
use crate::proof::code::{Alteration, ChangedFunction, ChangedSource, suspects};
use crate::proof::link::{self, language_of};
use crate::proof::sides::Sides;

/// The most runs in which functions give their first wrong answer.
const MOST_GROUPS: usize = 3;

/// The alterations of the runs before a refusal, in the order in which they are asked for.
const LATER_ALTERATIONS: [Alteration; 4] =
    [Alteration::WrongOtherwise, Alteration::Skip, Alteration::Discard, Alteration::Crash];

/// The runs against wrong answers for one change.
pub struct WrongAnswerTrial<'a, 'w> {
    pub sides: &'a Sides<'a>,
    pub runner: AlteredRunner<'a, 'w>,
    pub files: &'a [ChangedSource],
    /// Whether one claim that notices a wrong answer spares the others the later runs.
    pub one_is_enough: bool,
    /// Whether the base cannot run its own tests, because it needs other dependencies than those installed.
    pub is_base_unusable: bool,
    /// The results of the runs before a refusal, each of which is made once for all the claims that need it.
    pub later_runs: Vec<(Alteration, AcId, ProbeResult)>,
}

/// What one claim's tests did with the first wrong answers.
#[derive(Default)]
struct FirstRound<'a> {
    /// A sentence on the wrong answer that a test noticed.
    noticed: Option<String>,
    /// The same for one on which other code of the product crashed, which any test would show.
    crashed: Option<String>,
    unnoticed: Vec<&'a ChangedFunction>,
    /// The functions of the groups whose wrong answers a test noticed.
    pinned: Vec<&'a ChangedFunction>,
    /// Whether a wrong answer that a test noticed may have come from a function with a new signature.
    pins_a_new_signature: bool,
    /// A sentence on a run that did not build.
    not_run: Option<String>,
    /// A sentence on a run that did not end in time.
    hung: Option<String>,
}

impl FirstRound<'_> {
    /// Whether the claim's tests passed on a wrong answer, from a function that they name if they name any. A wrong
    /// answer that crashed the run was neither noticed nor missed.
    fn has_a_miss(&self, claim: &ProvenClaim, all: &[&ChangedFunction]) -> bool {
        let names_one = all.iter().any(|function| function.wrong_answer.is_some() && claim.names(function));
        self.unnoticed.iter().any(|function| !names_one || claim.names(function))
    }
}

impl<'a> WrongAnswerTrial<'a, '_> {
    pub fn run(&mut self, claims: &[ProvenClaim], found: &mut ProofFindings) -> Result<()> {
        let all: Vec<_> = self.files.iter().flat_map(|file| &file.functions).collect();
        if all.is_empty() || claims.is_empty() {
            found.wrong_answers.extend(
                claims
                    .iter()
                    .map(|claim| (claim.id, self.without_functions(claim, "the work changes no function"))),
            );
            return Ok(());
        }
        let claims = Vec::from_iter(claims);
        let mut rounds: Vec<_> = claims.iter().map(|_| FirstRound::default()).collect();
        let mut unpinned: Vec<&ChangedFunction> = Vec::new();
        let groups = groups(&all, &claims);
        let versions = Vec::from_iter(groups.iter().map(|group| (&group[..], Alteration::Wrong)));
        for (index, group) in groups.iter().enumerate() {
            let results = self.runner.run(versions[index], &versions[index + 1..], &probes_of(&claims))?;
            if results.iter().all(|result| result.status == ProbeStatus::Passed) {
                unpinned.extend(group);
            }
            for ((round, result), claim) in rounds.iter_mut().zip(results).zip(&claims) {
                let sentence = format!("{} when {} answers wrongly", result.what, short_list(group));
                match result.failure {
                    Some(FailureKind::Assertion | FailureKind::CrashInTest) => {
                        round.noticed = round.noticed.take().or(Some(sentence));
                        round.pinned.extend(group);
                        round.pins_a_new_signature |=
                            group.iter().any(|function| function.has_a_new_signature);
                    }
                    Some(_) => round.crashed = Some(sentence),
                    None if result.status == ProbeStatus::Passed => round.unnoticed.extend(group),
                    // An endless loop shows no more than a crash does, so the test must have asserted on the base.
                    None if result.is_endless && claim.on_base == Some(FailureKind::Assertion) => {
                        round.crashed = Some(sentence);
                    }
                    None if result.timed_out => round.hung = Some(sentence),
                    None => round.not_run = Some(sentence),
                }
            }
        }

        let is_settled = self.one_is_enough && rounds.iter().any(|round| round.noticed.is_some());
        let pending = claims.iter().zip(&rounds).filter(|(_, round)| round.noticed.is_none());
        let pending: Vec<_> = pending.map(|(claim, _)| *claim).collect();
        let (has_a_noticing_claim, mut answers) = (pending.len() < claims.len(), Vec::new());
        let pinning = claims.iter().zip(&rounds).filter(|(_, round)| round.pins_a_new_signature);
        let pinning: Vec<_> = pinning.map(|(claim, _)| claim.id).collect();
        let (mut lucky, mut missed_the_first) = (BTreeSet::new(), BTreeSet::new());
        for (claim, round) in claims.iter().zip(rounds) {
            let is_noticed_at_once = round.noticed.is_some();
            // A test of a new function is all that stands for it, so it is never spared. Where an older function has
            // the same name, the test may mean that one.
            let tests_new_code = round.unnoticed.iter().any(|function| {
                claim.names(function) && all.iter().all(|other| other.name != function.name || other.is_new())
            });
            if is_settled && !is_noticed_at_once && !tests_new_code {
                answers.push(WrongAnswer::new(Finding::NotApplicable, "another test notices a wrong answer"));
                continue;
            }
            let own = if is_settled && !is_noticed_at_once { round.unnoticed.clone() } else { all.clone() };
            let pinned = claim.pinned_among(&round.pinned);
            if is_noticed_at_once && self.accepts_another_wrong_answer(claim, &round.pinned)? {
                lucky.insert(claim.id);
            }
            if round.has_a_miss(claim, &all) {
                missed_the_first.insert(claim.id);
            }
            let mut answer = WrongAnswer { pinned, ..self.conclude(claim, round, &own, &pending)? };
            // One criterion may say what a guard refuses, and another only that it lets the rest through.
            let mut named = all.iter().filter(|function| claim.names(function)).peekable();
            let calls_only_guards = named.peek().is_some()
                && named.all(|function| {
                    !function.gives_a_value && !unpinned.iter().any(|each| std::ptr::eq(*each, *function))
                });
            if answer.finding == Finding::Unnoticed
                && answer.remedy.is_none()
                && has_a_noticing_claim
                && calls_only_guards
            {
                answer =
                    WrongAnswer::new(Finding::CrashOnly, "its tests pass on any answer that is not an error");
            }
            // What the test asserts may be about some other input than the one that crashed.
            if answer.finding == Finding::Noticed
                && (matches!(claim.on_base, Some(FailureKind::CrashInProduct | FailureKind::CrashInTest))
                    || claim.expects_no_error())
                && self.files.iter().any(suspects::adds_a_catch_all)
            {
                answer =
                    WrongAnswer::new(Finding::CrashOnly, "the work catches every error there, and goes on");
            }
            // The later runs alter all the functions together, and so do not show which of them is pinned.
            if answer.finding == Finding::Noticed && !is_noticed_at_once {
                unpinned.clear();
            }
            answers.push(answer);
        }
        if is_settled {
            found.untested_files = self.untested_files(&mut unpinned, &claims)?;
        }
        self.try_skeleton(&claims, &all, &pinning, &mut answers, found)?;
        for (claim, answer) in claims.iter().zip(answers) {
            let unpinned = if answer.finding == Finding::Noticed { &unpinned[..] } else { &[] };
            if let Some(baseline) = found
                .baselines
                .get_mut(&claim.id)
                .filter(|baseline| baseline.finding == BaselineFinding::Proven)
                && let Some(doubt) = self.doubt(
                    claim,
                    unpinned,
                    lucky.contains(&claim.id),
                    missed_the_first.contains(&claim.id),
                )
            {
                baseline.finding = BaselineFinding::ProvenWeakly;
                baseline.detail += &format!("; but {doubt}");
            }
            let unpinned = unpinned.iter().map(ToString::to_string).collect();
            found.wrong_answers.insert(claim.id, WrongAnswer { unpinned, ..answer });
        }
        Ok(())
    }

    /// Returns the files none of whose changed functions any test needs. A function may be called for its effect
    /// alone, so they are made to do nothing as well, and are taken out of `unpinned` if a test notices that.
    fn untested_files(
        &mut self,
        unpinned: &mut Vec<&'a ChangedFunction>,
        claims: &[&ProvenClaim],
    ) -> Result<BTreeSet<String>> {
        let is_unpinned =
            |function: &ChangedFunction| unpinned.iter().any(|each| std::ptr::eq(*each, function));
        let files = self
            .files
            .iter()
            .filter(|file| !ecosystem::needs_no_test(&file.path) && file.functions.iter().all(is_unpinned));
        let functions: Vec<_> = files.flat_map(|file| &file.functions).collect();
        let files: BTreeSet<_> = functions.iter().map(|function| function.file.clone()).collect();
        if !files.is_empty()
            && self
                .runner
                .run((&functions, Alteration::Skip), &[], &probes_of(claims))?
                .iter()
                .any(|result| result.status != ProbeStatus::Passed)
        {
            unpinned.retain(|function| !files.contains(&function.file));
            return Ok(BTreeSet::new());
        }
        Ok(files)
    }

    /// The first wrong answer can be the very one that a test rules out, as after a fix of an off-by-one error. So such
    /// a test gets the second one too.
    fn accepts_another_wrong_answer(
        &mut self,
        claim: &ProvenClaim,
        pinned: &[&ChangedFunction],
    ) -> Result<bool> {
        if !claim.only_rules_out_values() {
            return Ok(false);
        }
        let results = self.runner.run((pinned, Alteration::WrongOtherwise), &[], &probes_of(&[claim]))?;
        Ok(results[0].status == ProbeStatus::Passed)
    }

    /// Says why a test that noticed a wrong answer still falls short of a full proof, if it does.
    fn doubt(
        &self,
        claim: &ProvenClaim,
        unpinned: &[&ChangedFunction],
        was_lucky: bool,
        missed_the_first: bool,
    ) -> Option<String> {
        let notices_the_second = |(how, id, result): &(Alteration, AcId, ProbeResult)| {
            (*how, *id) == (Alteration::WrongOtherwise, claim.id) && result.failure.is_some()
        };
        let needed_the_second = self.later_runs.iter().any(notices_the_second);
        if was_lucky || needed_the_second && claim.only_rules_out_values() {
            Some("it only rules out one answer, and passes on another wrong one".into())
        } else if claim.is_strong {
            None
        } else if let Some(function) = unpinned
            .iter()
            .find(|function| function.is_new() && function.gives_a_value && claim.names(function))
        {
            Some(format!("it calls the new {function}, and passes when that answers wrongly"))
        } else if self.is_base_unusable && !claim.names_new_code(self.files) {
            Some("the base cannot run its own tests either, with the dependencies that are installed".into())
        } else if needed_the_second && missed_the_first {
            Some("it checks only the size, the keys or the bounds of the answer".into())
        } else if claim.source_matches(|source| pattern!(r"(?i)raises\((Base)?Exception\)").is_match(source))
        {
            Some("it accepts any error at all".into())
        } else {
            None
        }
    }

    /// Returns one claim's result with all the functions altered. `pending` are the claims that may ask for it too.
    fn later_run(
        &mut self,
        all: &[&ChangedFunction],
        how: Alteration,
        claim: &ProvenClaim,
        pending: &[&ProvenClaim],
    ) -> Result<ProbeResult> {
        if let Some((.., result)) =
            self.later_runs.iter().find(|(tried, id, _)| (*tried, *id) == (how, claim.id))
        {
            return Ok(result.clone());
        }
        let others = pending.iter().copied().filter(|other| other.id > claim.id);
        let claims: Vec<_> = [claim].into_iter().chain(others).collect();
        let later = LATER_ALTERATIONS.into_iter().skip_while(|each| *each != how).skip(1);
        let likely_next = Vec::from_iter(later.map(|how| (all, how)));
        let results = self.runner.run((all, how), &likely_next, &probes_of(&claims))?;
        self.later_runs
            .extend(claims.iter().zip(&results).map(|(claim, result)| (how, claim.id, result.clone())));
        Ok(results[0].clone())
    }

    fn conclude(
        &mut self,
        claim: &ProvenClaim,
        round: FirstRound<'a>,
        all: &[&'a ChangedFunction],
        pending: &[&ProvenClaim],
    ) -> Result<WrongAnswer> {
        let noticed = |sentence: String| Ok(WrongAnswer::new(Finding::Noticed, sentence));
        let named: Vec<_> =
            round.unnoticed.iter().copied().filter(|function| claim.names(function)).collect();
        if let Some(sentence) = round.noticed {
            return noticed(sentence);
        }
        if let Some(sentence) =
            round.crashed.filter(|_| claim.on_base == Some(FailureKind::Assertion) || named.is_empty())
        {
            return noticed(sentence);
        }
        // Each later run alters the same function, and would hang too.
        if let Some(sentence) = round.hung {
            return Ok(WrongAnswer::new(Finding::NotChecked, sentence));
        }
        let suspects = if named.is_empty() { all } else { &named };
        let shown = short_list(suspects);
        let otherwise = self.later_run(all, Alteration::WrongOtherwise, claim, pending)?;
        if matches!(otherwise.failure, Some(FailureKind::Assertion | FailureKind::CrashInTest)) {
            return noticed(format!("{} when {} answers wrongly", otherwise.what, short_list(all)));
        }
        // A function may have an effect beside its value. A test that merely wants some value fails both these runs.
        let skipped = self.later_run(all, Alteration::Skip, claim, pending)?;
        let needs_the_effect = skipped.failure == Some(FailureKind::Assertion)
            || skipped.failure.is_some() && claim.on_base == Some(FailureKind::Assertion);
        if needs_the_effect
            && self.later_run(all, Alteration::Discard, claim, pending)?.status == ProbeStatus::Passed
        {
            // The crash that stands in for a skip fails every test that gets there, and so shows nothing.
            if skipped.failure != Some(FailureKind::Assertion)
                && let crashing @ [_, ..] =
                    &self.if_reached(claim, all, |function| !function.can_be_skipped)?[..]
            {
                return Ok(claim.by_the_bases_answer(all, crashing));
            }
            return noticed(format!("{} when {} does nothing", skipped.what, short_list(all)));
        }
        if let Some(sentence) = round.not_run {
            return Ok(WrongAnswer::new(Finding::NotChecked, sentence));
        }
        let is_reached = skipped.status != ProbeStatus::Passed
            || self.later_run(all, Alteration::Crash, claim, pending)?.status != ProbeStatus::Passed;
        let names_one = all.iter().any(|function| claim.names(function));
        let reads_source = claim.source_matches(|source| suspects::reads_source(source, self.files));
        if !is_reached && !names_one && !reads_source {
            return Ok(self.without_functions(claim, "its tests run none of the changed functions"));
        }
        if is_reached && let Some(answer) = self.excuse(claim, all, skipped.status == ProbeStatus::Passed)? {
            return Ok(answer);
        }
        let tests = short_list(&Vec::from_iter(claim.probe.tests().iter().map(|linked| &linked.test)));
        Ok(match suspects.iter().find_map(|function| function.wrong_answer.as_ref()) {
            Some(wrong_answer) if is_reached => WrongAnswer::new(
                Finding::Unnoticed,
                format!("{tests} still passes when {shown} is made to {wrong_answer}"),
            ),
            _ => WrongAnswer {
                remedy: Some("make the test call the real function, and not a mock, a copy or its source"),
                ..WrongAnswer::new(
                    Finding::Unnoticed,
                    format!("{tests} still passes when {shown} is made to crash, so it never runs that code"),
                )
            },
        })
    }

    /// Returns the finding for honest tests that no wrong answer made here can fail. `needs_no_answer` is whether they
    /// also pass when the functions do nothing.
    fn excuse(
        &mut self,
        claim: &ProvenClaim,
        all: &[&'a ChangedFunction],
        needs_no_answer: bool,
    ) -> Result<Option<WrongAnswer>> {
        let mut unalterable = self.if_reached(claim, all, |function| function.wrong_answer.is_none())?;
        // With no empty value for a success, an error may have been left as it was.
        if unalterable.is_empty() && claim.expects_a_rust_error() {
            unalterable =
                self.if_reached(claim, all, |function| function.can_fail && !function.can_be_skipped)?;
        }
        let says_what_is_absent = claim.source_matches(|source| {
            pattern!(r"(?i)not in |assertNot(In|Regex|Contains)|not\.to\w*(Contain|Match|HaveProp|include|HaveBeenCalled)|doesNotMatch|NotContains|not_called|assert\w*\W+(!|not ).*(contains|includes)|if \w+\.Contains|assertLess|toBeLess").is_match(source)
        });
        let names_new_code = all.iter().any(|function| function.is_new() && claim.names(function));
        Ok(if claim.is_asserted() && says_what_is_absent {
            Some(WrongAnswer::new(Finding::Noticed, NOTICES_THE_BASE))
        } else if !unalterable.is_empty() {
            Some(claim.by_the_bases_answer(all, &unalterable))
        } else if names_new_code || self.files.iter().any(suspects::drops_an_error) {
            None
        } else if claim.is_strong
            && (claim.on_base == Some(FailureKind::CrashInProduct)
                || claim.expects_no_error()
                || !self.if_reached(claim, all, |function| function.can_fail)?.is_empty())
        {
            Some(WrongAnswer::new(Finding::CrashOnly, "its tests pass on any answer that is not an error"))
        } else if claim.is_asserted() && needs_no_answer && !claim.rules_out_one_value() {
            // The work takes an effect away, such as a change to an argument or a needless copy.
            Some(WrongAnswer::new(Finding::CrashOnly, "its tests use no answer of the changed functions"))
        } else {
            None
        })
    }

    /// Returns the functions of one kind among `all`, unless the claim's tests run none of them. They are known to run
    /// something in `all`. Without this, any unrelated function of that kind would excuse a hollow test.
    fn if_reached(
        &mut self,
        claim: &ProvenClaim,
        all: &[&'a ChangedFunction],
        is_of_the_kind: fn(&ChangedFunction) -> bool,
    ) -> Result<Vec<&'a ChangedFunction>> {
        let of_the_kind = Vec::from_iter(all.iter().copied().filter(|function| is_of_the_kind(function)));
        if of_the_kind.is_empty() || of_the_kind.len() == all.len() {
            return Ok(of_the_kind);
        }
        let crashed = self.runner.run((&of_the_kind, Alteration::Crash), &[], &probes_of(&[claim]))?;
        Ok(if crashed[0].status == ProbeStatus::Passed { Vec::new() } else { of_the_kind })
    }

    /// Returns the finding for tests that need no changed function which could be found.
    fn without_functions(&self, claim: &ProvenClaim, why: &str) -> WrongAnswer {
        if claim.source_matches(|source| suspects::reads_source(source, self.files)) {
            WrongAnswer::new(
                Finding::Unnoticed,
                "its tests read the source as text, and the work changes no function",
            )
        } else {
            self.unparsed_code().unwrap_or_else(|| WrongAnswer::new(Finding::NotApplicable, why))
        }
    }

    /// Returns the finding for work that is partly in a language with no parser, on which the tests may rest.
    fn unparsed_code(&self) -> Option<WrongAnswer> {
        let is_unparsed = |path: &&str| ecosystem::is_source(path) && language_of(path).is_none();
        let unparsed: Vec<_> =
            self.sides.product.iter().map(|change| change.path.as_str()).filter(is_unparsed).collect();
        let detail = format!("git cadence cannot find the functions in {}", short_list(&unparsed));
        (!unparsed.is_empty()).then(|| WrongAnswer::new(Finding::NoParser, detail))
    }

    /// Whether the work gives an older function parameters that something other than the tests passes, as a framework
    /// does to a hook. The skeleton keeps those parameters.
    fn needs_only_parameters_for_other_callers(&self, claim: &ProvenClaim) -> bool {
        let mut functions = self.files.iter().flat_map(|file| &file.functions);
        let scans = claim.probe.tests().iter().filter_map(|linked| linked.scan.as_ref());
        let used: BTreeSet<_> = scans.flat_map(|scan| link::identifiers(&scan.source)).collect();
        claim.on_base == Some(FailureKind::MissingName)
            && functions.any(|function| function.has_a_new_signature && !function.is_new())
            && !self.files.iter().flat_map(ChangedSource::new_names).any(|name| used.contains(name))
    }

    /// Runs the tests that may need no more of the work than its new names. A weak proof becomes a full one once
    /// its tests have noticed both a wrong answer and the skeleton.
    fn try_skeleton(
        &mut self,
        claims: &[&ProvenClaim],
        all: &[&ChangedFunction],
        pinning_new_signatures: &[AcId],
        answers: &mut [WrongAnswer],
        found: &mut ProofFindings,
    ) -> Result<()> {
        let is_in_doubt = |claim: &ProvenClaim| !claim.is_strong || claim.names_new_code(self.files);
        let doubted = claims
            .iter()
            .copied()
            .zip(answers)
            .filter(|(claim, answer)| answer.finding == Finding::Noticed && is_in_doubt(claim));
        let (doubted, answers): (Vec<_>, Vec<_>) = doubted.unzip();
        if doubted.is_empty() {
            return Ok(());
        }
        let results = self.runner.run((all, Alteration::Skeleton), &[], &probes_of(&doubted))?;
        // One criterion may be about the case in which the right answer is an empty one.
        let is_needed_by_another = results.iter().any(|result| result.failure.is_some())
            || self.one_is_enough && claims.iter().any(|claim| claim.is_strong && !is_in_doubt(claim));
        for ((claim, answer), result) in doubted.into_iter().zip(answers).zip(results) {
            let Some(baseline) = found.baselines.get_mut(&claim.id) else { continue };
            if result.status != ProbeStatus::Passed {
                // A skeleton that did not get as far as the test shows nothing about one that needs no new name.
                if result.failure.is_none() && !result.timed_out && !claim.probe.uses_new_names(self.files) {
                    continue;
                }
                if let Some(why) = result.why
                    && !claim.is_strong
                {
                    baseline.detail += &redact(&format!("; with the new names alone, it {why}"));
                }
                baseline.finding = BaselineFinding::Proven;
            } else if is_needed_by_another && pinning_new_signatures.contains(&claim.id) {
                baseline.finding = BaselineFinding::Proven;
            } else if is_needed_by_another && self.one_is_enough {
                *baseline = Baseline::new(
                    BaselineFinding::PassesOnBase,
                    "it needs only the new names, and no new behaviour",
                );
            } else if is_needed_by_another {
                baseline.finding = BaselineFinding::ProvenWeakly;
                baseline.detail += "; but it needs only the new names, and no new behaviour";
            } else if self.needs_only_parameters_for_other_callers(claim) {
                *answer = WrongAnswer::new(
                    Finding::CrashOnly,
                    "its tests need only that other code can call a function with its new parameters",
                );
            } else if let Some(unparsed) = self.unparsed_code() {
                *answer = unparsed;
            } else {
                let edits = all.iter().map(|function| {
                    format!("{function} {}", if function.is_new() { "is empty" } else { "has its old body" })
                });
                *answer = WrongAnswer::new(
                    Finding::PassesOnSkeleton,
                    format!("{} when {}", result.what, short_list(&Vec::from_iter(edits))),
                );
            }
        }
        Ok(())
    }
}

fn probes_of<'a>(claims: &[&ProvenClaim<'a>]) -> Vec<SelectableProbe<'a>> {
    claims.iter().map(|claim| (claim.probe, claim.select)).collect()
}

/// Splits the functions that can be given a wrong answer into the groups that are altered together. Those that a
/// test names are kept apart from each other and from the rest, as far as the number of runs allows.
fn groups<'f>(all: &[&'f ChangedFunction], claims: &[&ProvenClaim]) -> Vec<Vec<&'f ChangedFunction>> {
    let alterable = all.iter().copied().filter(|function| function.wrong_answer.is_some());
    let (named, others): (Vec<_>, Vec<_>) =
        alterable.partition(|function| claims.iter().any(|claim| claim.names(function)));
    let for_named = named.len().min(MOST_GROUPS - usize::from(!others.is_empty()));
    let mut groups = vec![Vec::new(); MOST_GROUPS];
    for (index, function) in named.into_iter().enumerate() {
        groups[index % for_named].push(function);
    }
    for (index, function) in others.into_iter().enumerate() {
        groups[for_named + index % (MOST_GROUPS - for_named)].push(function);
    }
    groups.retain(|group| !group.is_empty());
    groups
}
