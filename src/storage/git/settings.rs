//! The repository's git config, the location of its hooks, and the history queries that the hooks need.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Oid, Repo};
use crate::base::error::{ErrorContext, Result};

/// The header of the config section that [`Repo::include_last`] adds.
const SECTION: &str = "[include] # git cadence";
/// A note after the header, which says that we added the file's missing last line end, so that this can be
/// undone too.
const ENDED_LINE: &str = ", which ended the line above";

impl Repo {
    /// Gives a remote a fetch refspec, replacing any others that write to the same namespace, because git
    /// refuses to fetch two refs onto one.
    pub fn set_refspec(&self, remote: &str, refspec: &str, namespace: &str) -> Result<()> {
        let (key, rivals) = (format!("remote.{remote}.fetch"), format!(":{namespace}"));
        self.git(["config", "--local", "--replace-all", &key, refspec, &rivals]).bytes().map(drop)
    }

    pub fn refspecs(&self, remote: &str) -> Result<Vec<String>> {
        let listed = self.git(["config", "--get-all", &format!("remote.{remote}.fetch")]).answer()?;
        Ok(listed.unwrap_or_default().lines().map(str::to_owned).collect())
    }

    /// Whether a push to `url` reaches the repository that pushes to `remote` do.
    pub fn pushes_to(&self, remote: &str, url: &str) -> Result<bool> {
        Ok(self.push_urls(remote)?.iter().any(|each| self.is_same_url(each, url)))
    }

    /// Returns the URL that a remote's pushes go to, if none of them goes to the URL that it fetches from.
    pub fn separate_push_url(&self, remote: &str) -> Result<Option<String>> {
        let (fetch_url, urls) =
            (self.git(["remote", "get-url", "--", remote]).text()?, self.push_urls(remote)?);
        let is_separate = !urls.iter().any(|each| self.is_same_url(each, &fetch_url));
        Ok(if is_separate { urls.into_iter().next() } else { None })
    }

    fn push_urls(&self, remote: &str) -> Result<Vec<String>> {
        let listed = self.git(["remote", "get-url", "--push", "--all", "--", remote]).text()?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    pub(super) fn is_same_url(&self, one: &str, other: &str) -> bool {
        let plain = |url: &str| {
            let url = url.strip_prefix("file://").unwrap_or(url).trim_end_matches('/');
            self.root.join(url).canonicalize().unwrap_or_else(|_| url.trim_end_matches(".git").into())
        };
        plain(one) == plain(other)
    }

    /// Where the hooks are unless `core.hooksPath` says otherwise.
    pub fn default_hooks(&self) -> PathBuf {
        self.common_dir.join("hooks")
    }

    /// Returns every value of `core.hooksPath` as a folder. The last one is in effect.
    pub fn hooks_paths(&self) -> Result<Vec<PathBuf>> {
        let listed = self.git(["config", "--null", "--type=path", "--get-all", "core.hooksPath"]).answer()?;
        Ok(listed.unwrap_or_default().split_terminator('\0').map(|path| self.root.join(path)).collect())
    }

    /// Includes a file at the end of the repository's config, where it overrides the rest; `None` removes
    /// that include. The file is edited directly, because `git config` can neither choose the position nor
    /// restore the original bytes.
    pub fn include_last(&self, file: Option<&Path>) -> Result<()> {
        let path = self.common_dir.join("config");
        let path = path.canonicalize().doing(|| format!("could not read {}", path.display()))?;
        let edited = |old: &[u8]| with_section(without_section(old), file);
        let old = fs::read(&path).doing(|| format!("could not read {}", path.display()))?;
        if edited(&old) == old {
            return Ok(());
        }
        let lock = path.with_added_extension("lock");
        let mut locked = File::create_new(&lock).doing(|| format!("could not create {}", lock.display()))?;
        let mut replace = || {
            locked.set_permissions(fs::metadata(&path)?.permissions())?;
            locked.write_all(&edited(&fs::read(&path)?))?;
            locked.sync_all()?;
            fs::rename(&lock, &path)
        };
        let replaced = replace().or_else(|error| fs::remove_file(&lock).and(Err(error)));
        replaced.doing(|| format!("could not write {}", path.display()))
    }

    /// The files in a commit whose paths match `glob`.
    pub fn paths_matching(&self, commit: Oid, glob: &str) -> Result<Vec<String>> {
        let listed = self
            .git(["diff-tree", "-r", "-z", "--name-only"])
            .args([self.objects().empty_tree(), commit].map(|id| id.to_string()))
            .args(["--", &format!(":(top,glob){glob}")])
            .text()?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The commits that `revisions` select and that may change a path matching `glob`, on every side
    /// of a merge.
    pub fn commits_matching(&self, revisions: &[String], glob: &str) -> Result<Vec<Oid>> {
        let listed = self
            .git(["rev-list", "--full-history", "--ignore-missing"])
            .args(revisions)
            .args(["--", &format!(":(top,glob){glob}")])
            .text()?;
        listed.lines().map(str::parse).collect()
    }
}

/// Quotes a path for use as a value in a git config file.
pub fn quoted(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes();
    [b"\"", &bytes.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")[..], b"\""].concat()
}

fn with_section(mut config: Vec<u8>, file: Option<&Path>) -> Vec<u8> {
    if let Some(file) = file {
        let ended = config.last().is_none_or(|&last| last == b'\n');
        let header = if ended { SECTION.to_owned() } else { format!("\n{SECTION}{ENDED_LINE}") };
        config.extend([header.as_bytes(), b"\n\tpath = ", &quoted(file), b"\n"].concat());
    }
    config
}

fn without_section(config: &[u8]) -> Vec<u8> {
    let Some((before, section)) = config.split_once_str(SECTION) else { return config.to_vec() };
    let mut lines = section.lines_with_terminator().peekable();
    let ended_line = lines.next().is_some_and(|header| header.starts_with_str(ENDED_LINE));
    lines.next_if(|line| line.contains_str("/cadence/"));
    // `git config --add include.path` puts its key in our section.
    let shared = lines.peek().is_some_and(|line| line.trim_start().starts_with_str("path"));
    let after = lines.collect::<Vec<_>>().concat();
    match before.strip_suffix(b"\n") {
        Some(unended) if ended_line && after.is_empty() => unended.to_vec(),
        _ => [before, if shared { b"[include]\n" } else { b"" }, &after].concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_section_comes_out_without_a_trace() {
        let added = |config: &str| with_section(config.into(), Some(Path::new("/a \"b\"/cadence/c")));
        for config in ["", "[core]\n\tbare = false\n", "[core]\r\n# no line end"] {
            assert_eq!(without_section(&added(config)), config.as_bytes());
        }
        let grown = [added("[core]\n"), b"\tpath = theirs\n".to_vec()].concat();
        assert_eq!(without_section(&grown), b"[core]\n[include]\n\tpath = theirs\n");
    }
}
