//! The network. It goes through the git command, which brings the user's credentials and can push.

mod copy;
mod graph;
mod quarantine;

use std::time::Duration;

pub use quarantine::is_safe_name;

use super::{Oid, Repo};
use crate::base::error::Result;
use crate::base::files::Lock;
use crate::base::process::ProgramReply;

/// The ref namespace that holds fetched commits until they have been validated.
const INCOMING: &str = "refs/cadence-incoming/";

impl Repo {
    pub fn remotes(&self) -> Vec<String> {
        self.gix.remote_names().iter().map(ToString::to_string).collect()
    }

    /// Whether one of the remotes is configured with this URL.
    pub fn has_remote_at(&self, url: &str) -> bool {
        let config = self.gix.config_snapshot();
        let mut urls = self
            .remotes()
            .into_iter()
            .filter_map(|name| config.string(format!("remote.{name}.url").as_str()));
        urls.any(|each| self.is_same_url(&each.to_string(), url))
    }

    /// The remote that this clone's `cadence.remote` names.
    pub fn chosen_remote(&self) -> Option<String> {
        self.gix.config_snapshot().string("cadence.remote").map(|name| name.to_string())
    }

    /// Fetches the whole history of one ref, whatever this clone's depth and filter, and moves none of the
    /// user's refs. The caller must call [`Repo::release_fetched`] afterwards. `None` means that the remote
    /// has no such ref.
    pub fn fetch_ref(&self, remote: &str, name: &str, _held: &Lock) -> Result<ProgramReply<Option<Oid>>> {
        // This is one less than the depth of `--unshallow`, which would fetch the code's whole history too.
        const FULL_DEPTH: &str = "--depth=2147483646";
        let fetch = |flag: Option<&str>| {
            self.git(["fetch", "--quiet", "--no-tags", "--prune", "--no-prune-tags", "--refmap="])
                .args(["--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--no-filter"])
                .args(self.is_shallow().then_some(FULL_DEPTH))
                .args(flag)
                // The refspec is a glob so that a missing ref does not fail the fetch.
                .args(["--", remote, &format!("+{name}*:{INCOMING}tip*")])
                .reply()
        };
        let tip = || self.read_ref(&format!("{INCOMING}tip"));
        let mut reply = fetch(None)?;
        // Git sends nothing for commits that an earlier, filtered fetch brought without their files.
        if reply.is_ok()
            && self.partial
            && tip()?.map(|tip| self.lacks_objects(tip)).transpose()? == Some(true)
        {
            reply = fetch(Some("--refetch"))?;
        }
        match reply {
            Ok(_) => tip().map(Ok),
            // With `--depth`, git fails on a missing ref even though the refspec is a glob.
            Err(_) if self.is_shallow() && self.lacks_ref(remote, name)? => Ok(Ok(None)),
            Err(said) => Ok(Err(said)),
        }
    }

    fn lacks_ref(&self, remote: &str, name: &str) -> Result<bool> {
        Ok(self.git(["ls-remote", "--", remote, name]).reply()?.is_ok_and(|listed| listed.is_empty()))
    }

    fn lacks_objects(&self, tip: Oid) -> Result<bool> {
        let missing = self.git(["rev-list", "--objects", "--quiet", "--missing=print", &tip.to_string()]);
        Ok(!missing.text()?.is_empty())
    }

    pub fn release_fetched(&self, held: &Lock) -> Result<()> {
        for (name, _) in self.refs_under(INCOMING)? {
            self.set_ref(&name, None, held)?;
        }
        Ok(())
    }

    /// Pushes one commit to one ref, never by force. Hooks are skipped, since the pre-push hook may be the
    /// caller.
    pub fn push_commit(&self, remote: &str, commit: Oid, name: &str) -> Result<ProgramReply<()>> {
        self.push(remote, commit, name, None)
    }

    /// Force-pushes a commit, but only if the remote's ref still points to `old`.
    pub fn push_in_place_of(
        &self,
        remote: &str,
        commit: Oid,
        name: &str,
        old: Oid,
    ) -> Result<ProgramReply<()>> {
        self.push(remote, commit, name, Some(format!("--force-with-lease={name}:{old}")))
    }

    fn push(&self, remote: &str, commit: Oid, name: &str, flag: Option<String>) -> Result<ProgramReply<()>> {
        crate::base::fault::point();
        let push = self
            .git(["-c", &format!("remote.{remote}.mirror=false"), "-c", "advice.pushUpdateRejected=false"])
            .args(["push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"])
            .args(flag)
            .args(["--", remote, &format!("{commit}:{name}")]);
        Ok(push.reply()?.map(drop))
    }

    /// Asks where a remote's ref points, without fetching or prompting for a password.
    pub fn peek_ref(&self, remote: &str, name: &str, limit: Duration) -> Result<ProgramReply<Option<Oid>>> {
        let ask = self.git(["ls-remote", "--", remote, name]).env("GIT_TERMINAL_PROMPT", "0");
        let listed = match ask.reply_within(limit)? {
            Ok(listed) => listed,
            Err(said) => return Ok(Err(said)),
        };
        let mut pairs = listed.lines().filter_map(|line| line.split_once('\t'));
        pairs.find(|(_, found)| *found == name).map(|(id, _)| id.parse()).transpose().map(Ok)
    }
}
