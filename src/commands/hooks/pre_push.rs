//! Before a push: checks the stamps that it carries, and publishes the records that they need.

use std::collections::BTreeSet;

use serde::Serialize;

use super::publish::Push;
use crate::base::error::{Error, Exit, Result};
use crate::base::report::{Report, Text};
use crate::model::ruling::Problem;
use crate::storage::git::{Oid, Repo};
use crate::team::githooks::stamps::{self, StampStatus};
use crate::workflow::{Context, ruling_text};

pub const WAY_PAST: &str = "`git push --no-verify` skips the hooks";

/// One line of the hook's input.
pub struct RefUpdate {
    /// The ref on the remote.
    pub name: String,
    /// `None` for a deletion, and for a tag of something that is no commit.
    pub tip: Option<Oid>,
    replaces: Oid,
}

#[derive(Default, Serialize)]
pub struct PushVerdict {
    problems: Vec<Problem>,
}

pub fn run(cx: &Context, words: &[String], input: &str) -> Result<PushVerdict> {
    let [name, url] = words else { return Err(Error::new("pre-push takes a remote's name and its URL")) };
    let repo = Repo::open(&cx.dir)?;
    let updates = input.lines().map(|line| RefUpdate::read(&repo, line)).collect::<Result<Vec<_>>>()?;
    let mut verdict = PushVerdict::default();
    for update in &updates {
        verdict.problems.extend(update.problems(&repo)?);
    }
    if verdict.problems.is_empty() {
        let push = Push { cx, repo: &repo, name, url, updates: &updates };
        push.publish();
    }
    Ok(verdict)
}

impl RefUpdate {
    fn read(repo: &Repo, line: &str) -> Result<Self> {
        // The first field is the revision as it was typed, which can hold spaces.
        let [replaces, name, id, _] = line.rsplitn(4, ' ').collect::<Vec<_>>()[..] else {
            return Err(Error::new(format!("`{line}` is not a line that git gives to pre-push")));
        };
        let is_deletion = id.bytes().all(|digit| digit == b'0');
        let tip = if is_deletion { None } else { repo.resolve(id)? };
        Ok(Self { name: name.to_owned(), tip, replaces: replaces.parse()? })
    }

    /// Each plan is judged at the tip, so that a later commit can mend it. What some remote has
    /// already is not this push's doing.
    fn problems(&self, repo: &Repo) -> Result<Vec<Problem>> {
        let Some(tip) = self.tip else { return Ok(Vec::new()) };
        let range = [tip.to_string(), "--not".into(), self.replaces.to_string(), "--remotes".into()];
        let mut places = BTreeSet::new();
        for commit in stamps::commits(repo, &range)? {
            places.extend(stamps::changed_by(repo, commit)?.into_keys());
        }
        let mut problems = Vec::new();
        for place in places {
            let problem = match StampStatus::of(repo, tip, &place)? {
                StampStatus::None | StampStatus::Sound(_) => continue,
                StampStatus::Unsound(problem) => problem,
                StampStatus::Unstamped => Problem::new(
                    "the plan says SETTLED, and has no valid `record:` line",
                    "set its status back to PENDING and settle it, or run `git cadence import` if CADENCE 1.65 did",
                ),
                StampStatus::Lacking(id) => Problem::new(
                    format!("it is stamped with the record {}, which this clone lacks", id.short()),
                    "fetch it with `git cadence sync`, after running that where it was settled",
                ),
            };
            let message = format!("{} for {}: {}", place.path(), self.name, problem.message);
            problems.push(Problem { message, ..problem }.at(&place.path(), None));
        }
        Ok(problems)
    }
}

/// All on standard error, since `git push --porcelain` shares its standard output with the hook.
impl Report for PushVerdict {
    fn text(&self, out: &mut Text) {
        if !self.problems.is_empty() {
            out.aside(|out| {
                out.bad("git cadence refuses this push:");
                ruling_text::problems(out, self.problems.iter());
                out.line(format!("Commit the fix and push again; {WAY_PAST}."));
            });
        }
    }

    fn exit(&self) -> Exit {
        if self.problems.is_empty() { Exit::Success } else { Exit::Failure }
    }
}
