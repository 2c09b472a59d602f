//! Where a remote keeps its copy of the store.

use std::fmt;

use super::{REF, REMOTES};
use crate::base::error::{Error, Result};
use crate::base::report::list;
use crate::storage::git::Repo;

/// One of this clone's remotes, and the ref under which it keeps the store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    name: String,
    store_ref: String,
}

impl Remote {
    /// Looks a remote up by name. `remote_ref` is the config's `store.remoteRef`: a full ref name, or a
    /// branch name.
    pub fn named(repo: &Repo, name: &str, remote_ref: Option<&str>) -> Result<Self> {
        let known = repo.remotes();
        if !known.iter().any(|each| each == name) {
            let error = Error::bad_input(format!("this clone has no remote named {name:?}"));
            return Err(if known.is_empty() {
                error.hint("add one with `git remote add origin URL`")
            } else {
                error.hint(format!("its remotes are {}", list(known)))
            });
        }
        let store_ref = match remote_ref.unwrap_or(REF) {
            full if full.starts_with("refs/") => full.to_owned(),
            branch => format!("refs/heads/{branch}"),
        };
        Ok(Self { name: name.to_owned(), store_ref })
    }

    /// Returns the remote that holds the store: the one that git's `cadence.remote` names, else `origin`,
    /// else the only one.
    pub fn home(repo: &Repo, remote_ref: Option<&str>) -> Result<Option<Self>> {
        if let Some(name) = repo.chosen_remote() {
            let remote = Self::named(repo, &name, remote_ref).map(Some);
            return remote
                .map_err(|error| error.hint("choose another with `git config cadence.remote NAME`"));
        }
        let known = repo.remotes();
        let found = known.iter().find(|name| *name == "origin" || known.len() == 1);
        found.map(|name| Self::named(repo, name, remote_ref)).transpose()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The full name of the store on the remote.
    pub fn store_ref(&self) -> &str {
        &self.store_ref
    }

    /// The ref here that holds the remote's store as it was last seen.
    pub fn tracking_ref(&self) -> String {
        format!("{REMOTES}{}/store", self.name)
    }

    /// Returns the store's fetch refspec. It is a glob, since a refspec for one missing ref would break every
    /// `git fetch`.
    pub fn refspec(&self) -> String {
        match self.store_ref.as_str() {
            REF => format!("+refs/cadence/*:{REMOTES}{}/*", self.name),
            other => format!("+{other}*:{}*", self.tracking_ref()),
        }
    }

    /// Returns the plain git command, quoted for a shell, that fetches the store's records.
    pub fn fetch_command(&self) -> String {
        let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
        let name = shlex::try_quote(&self.name).map_or_else(|_| quoted(&self.name), Into::into);
        format!("git fetch {name} {}", quoted(&self.refspec()))
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}
