//! Looking for a secret in the store's history.

use std::collections::BTreeSet;

use super::PurgeRequest;
use crate::base::error::{Error, Result};
use crate::base::redact;
use crate::model::project::Project;
use crate::model::record;
use crate::storage::git::Oid;
use crate::storage::store::scrub::{SecretDigest, SecretDigests};
use crate::team::sharing::Fingerprint;

/// Calls `visit` on every file and every commit message in the histories of `tips`.
fn each_text(project: &Project, tips: &[Oid], mut visit: impl FnMut(&[u8])) -> Result<()> {
    let objects = project.repo.objects();
    for (blob, _) in project.repo.blobs_beyond(tips, &[])? {
        visit(&objects.blob(blob)?);
    }
    for tip in tips {
        for commit in project.repo.commits_beyond(*tip, &[])? {
            visit(objects.authorship(commit)?.2.as_bytes());
        }
    }
    Ok(())
}

pub fn holds(project: &Project, tips: &[Oid], digests: &SecretDigests) -> Result<bool> {
    let mut found = false;
    each_text(project, tips, |bytes| found = found || digests.scrub(bytes).is_some()).map(|()| found)
}

/// Returns the digests of each requested secret, in every way that the store escapes text. Each secret must
/// occur in the store, so that a typing mistake does not rewrite the history for nothing.
pub fn find(project: &Project, tips: &[Oid], wanted: &PurgeRequest) -> Result<BTreeSet<SecretDigest>> {
    let mut texts = wanted.texts.clone();
    for id in &wanted.ids {
        let mut named = None;
        each_text(project, tips, |bytes| {
            let text = String::from_utf8_lossy(bytes);
            let mut found =
                redact::secrets(&text).into_iter().filter(|(_, secret)| Fingerprint::of(secret) == *id);
            named = named.take().or(found.next().map(|(_, secret)| secret.to_owned()));
        })?;
        texts.push(named.ok_or_else(|| Error::new(format!("no secret in the store has the id {id}")))?);
    }
    let mut all = BTreeSet::new();
    for (number, text) in (1..).zip(&texts) {
        let quoted = serde_json::json!(text).to_string();
        let digests = SecretDigests(
            [text, &quoted[1..quoted.len() - 1], &record::cell(text)].map(SecretDigest::of).into(),
        );
        if !holds(project, tips, &digests)? {
            return Err(Error::new(format!(
                "secret number {number} is nowhere in the store's history, so nothing was purged"
            )));
        }
        all.extend(digests.0);
    }
    Ok(all)
}
