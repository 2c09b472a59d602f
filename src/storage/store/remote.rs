//! Where a remote keeps its copy of the store.

use std::fmt;

use super::{REF, REMOTES};
use crate::base::error::{Error, Result};
use crate::base::report::list;
use crate::storage::git::Repo;

/// One of this clone's remotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    name: String,
    store_ref: String,
}

impl Remote {
    /// `remote_ref` is the config's `store.remoteRef`: a full ref name, or a branch's.
    pub fn named(repo: &Repo, name: &str, remote_ref: Option<&str>) -> Result<Self> {
        let known = repo.remotes();
        if !known.iter().any(|each| each == name) {
            let error = Error::bad_input(format!("this clone has no remote named {name:?}"));
            return Err(match known.is_empty() {
                true => error.hint("add one with `git remote add origin URL`"),
                false => error.hint(format!("its remotes are {}", list(known))),
            });
        }
        let store_ref = match remote_ref.unwrap_or(REF) {
            full if full.starts_with("refs/") => full.to_owned(),
            branch => format!("refs/heads/{branch}"),
        };
        Ok(Self { name: name.to_owned(), store_ref })
    }

    /// The one that git's `cadence.remote` names, else `origin`, else the only one.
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

    /// A glob, since a refspec for one ref that is missing would break every `git fetch`.
    pub fn refspec(&self) -> String {
        match self.store_ref.as_str() {
            REF => format!("+refs/cadence/*:{REMOTES}{}/*", self.name),
            other => format!("+{other}*:{}*", self.tracking_ref()),
        }
    }

    /// The plain git command that brings the store's records here, for a shell.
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
