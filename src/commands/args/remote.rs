//! The remote that `sync` and `store purge` take.

use crate::base::error::{Error, Result};
use crate::base::report::list;
use crate::model::project::Project;
use crate::team::sharing::{self, Remote};

/// Returns the remote with this name or, without a name, the one that holds the store.
pub fn choose_remote(project: &Project, name: Option<&str>) -> Result<Remote> {
    if let Some(name) = name {
        return sharing::remote(project, name);
    }
    sharing::home(project)?.ok_or_else(|| match &project.repo.remotes()[..] {
        [] => Error::bad_input("this clone has no remote to sync with")
            .hint("add one with `git remote add origin URL`"),
        several => {
            Error::bad_input(format!("it is not clear which remote holds the store: {}", list(several)))
                .hint("name one, or choose it permanently with `git config cadence.remote NAME`")
        }
    })
}
