//! The scan for secrets before a push. Plans and imports are stored verbatim, so they were never redacted.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::redact;
use crate::base::report::{count, list};
use crate::model::project::Project;
use crate::storage::git::Oid;
use crate::storage::store::scrub::SecretDigests;
use crate::storage::store::{Remote, Store, StoreUpdate};

/// A short hash that identifies a secret without showing it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint(String);

impl Fingerprint {
    const LENGTH: usize = 12;

    pub(super) fn of(secret: &str) -> Self {
        Self(sha256(secret).chars().take(Self::LENGTH).collect())
    }

    /// Returns the path of the store file whose presence lets any clone publish this secret.
    fn path(&self) -> String {
        format!("allowed-secrets/{self}")
    }
}

impl FromStr for Fingerprint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let id = text.trim().to_ascii_lowercase();
        if id.len() == Self::LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(Self(id));
        }
        Err(Error::new("give the id that `git cadence sync` printed for it, and not the secret"))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The secrets that a scan found, each with one place where it occurs.
#[derive(Default)]
pub struct FoundSecrets(BTreeMap<Fingerprint, String>);

/// Scans everything that `tips` would add to `published`, including the history.
pub fn scan(project: &Project, tips: &[Oid], published: &[Oid]) -> Result<FoundSecrets> {
    let (objects, mut found) = (project.repo.objects(), BTreeMap::new());
    let trees =
        tips.iter().chain(published).map(|tip| objects.tree_of(Some(*tip))).collect::<Result<Vec<_>>>()?;
    let purged = SecretDigests(
        trees
            .first()
            .map(|tree| project.store().purges(objects, *tree))
            .transpose()?
            .unwrap_or_default()
            .prints,
    );
    for (blob, path) in project.repo.blobs_beyond(tips, published)? {
        let text = objects.text(blob)?;
        if purged.scrub(text.as_bytes()).is_some() {
            return Err(Error::new(format!(
                "nothing was published: {path} holds a secret that was purged before"
            ))
            .hint("`git cadence store purge` takes it out again"));
        }
        for (line, secret) in redact::secrets(&text) {
            let place = || format!("{path}:{line} (`git show {}` prints that file)", blob.short());
            found.entry(Fingerprint::of(secret)).or_insert_with(place);
        }
    }
    let mut open = FoundSecrets::default();
    for (id, place) in found {
        let allowances =
            trees.iter().map(|tree| objects.lookup(*tree, &id.path())).collect::<Result<Vec<_>>>()?;
        if allowances.iter().all(Option::is_none) {
            open.0.insert(id, place);
        }
    }
    Ok(open)
}

impl FoundSecrets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Fails unless every secret that was found is `allowed`.
    pub fn refuse_unless(&self, allowed: &[Fingerprint], remote: &Remote) -> Result<()> {
        let open: Vec<_> = self.0.iter().filter(|(id, _)| !allowed.contains(id)).collect();
        if open.is_empty() {
            return Ok(());
        }
        let error = Error::new(format!(
            "nothing was published to {remote}: the store holds what looks like {}",
            count(open.len(), "secret")
        ));
        let ids = self.0.keys().map(ToString::to_string).collect::<Vec<_>>().join(",");
        let error = open.iter().fold(error, |error, (id, place)| error.hint(format!("{id} is in {place}")));
        Err(error.hint(format!(
            "take a real one out with `git cadence store purge --id ID`; if none is, run `git cadence sync {remote} --allow-secret {ids}`"
        )))
    }

    /// Records in the store, and so in its audit trail, that someone allowed these secrets to be published.
    pub fn record(&self, project: &Project) -> Result<()> {
        let mut writer = project.repo.objects().writer();
        let update = StoreUpdate {
            subject: format!("Allow publishing {}", list(self.0.keys())),
            actor: &project.actor()?,
            operation: None,
            edits: self.0.keys().map(|id| writer.file(id.path(), "")).collect::<Result<_>>()?,
            adopts: Vec::new(),
        };
        Store::new(&project.repo, None).commit(writer, &update)
    }
}
