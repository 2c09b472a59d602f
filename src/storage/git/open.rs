//! Opens a repository, following git's rules where gix's defaults differ.

use std::path::Path;

use super::Repo;
use crate::base::error::{Error, ErrorContext, Result};

/// The extensions whose meaning is known here. Git refuses any that it does not know, and so do we.
const EXTENSIONS: &[&str] = &[
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "refstorage",
    "relativeworktrees",
    "worktreeconfig",
];

impl Repo {
    /// Opens the repository that contains `dir`, or returns `None` if there is none.
    pub fn discover(dir: &Path) -> Result<Option<Self>> {
        let failed = || format!("could not open the git repository at {}", dir.display());
        let overrides = command_line_config()?;
        let search =
            gix::discover::upwards::Options { match_ceiling_dir_or_error: false, ..Default::default() };
        let options = |options: gix::open::Options, _| {
            options
                .bail_if_untrusted(true)
                .cli_overrides(overrides)
                .config_overrides(["core.useReplaceRefs=false", "gitoxide.objects.allocLimit=256m"])
        };
        // GIT_DIR applies to the folder that we were started in, and not to a scratch checkout that we made.
        let found = if std::env::current_dir().is_ok_and(|start| start == dir) {
            gix::ThreadSafeRepository::discover_with_environment_overrides_opts(dir, search, options)
        } else {
            gix::ThreadSafeRepository::discover_opts(dir, search, options)
        };
        let mut gix = match found {
            Ok(repo) => repo.to_thread_local(),
            Err(error) if error.downcast_any_ref::<gix::discover::upwards::Error>().is_some() => {
                return Ok(None);
            }
            Err(error) => {
                let hint = "if it belongs to another user and you trust it, add it to git's safe.directory";
                return Err(error).doing(failed).map_err(|error| error.hint(hint));
            }
        };
        gix.clear_namespace();
        gix.objects.ignore_replacements = true;

        let Some(root) = gix.workdir() else {
            return Err(Error::new(format!("{} is a bare repository", gix.git_dir().display()))
                .hint("run this in a clone or a worktree of it"));
        };
        let config = gix.config_snapshot();
        check_extensions(&config)?;
        let remotes = config.plumbing().sections_by_name("remote").into_iter().flatten();
        let promised = remotes.into_iter().any(|remote| remote.value("promisor").is_some());
        let mut repo = Self {
            root: root.canonicalize().doing(failed)?,
            git_dir: gix.git_dir().canonicalize().doing(failed)?,
            common_dir: gix.common_dir().canonicalize().doing(failed)?,
            reftable: config.string("extensions.refStorage").is_some_and(|storage| storage != "files"),
            partial: promised || config.string("extensions.partialClone").is_some(),
            unnamed: Default::default(),
            large_trees: Default::default(),
            last_commit: Default::default(),
            outbox: None,
            gix,
        };
        repo.use_outbox_if_needed(dir)?;
        Ok(Some(repo))
    }

    /// Opens the repository whose top is `dir`. One that is damaged is an error, and not a reason to look further up.
    pub fn open_top(dir: &Path) -> Result<Self> {
        let top = dir.canonicalize().doing(|| format!("could not find {}", dir.display()))?;
        match Self::discover(dir)? {
            Some(repo) if repo.root == top => Ok(repo),
            _ => Err(Error::new(format!("{} is not the top of a git repository", dir.display()))),
        }
    }

    pub fn open(dir: &Path) -> Result<Self> {
        Self::discover(dir)?.ok_or_else(|| {
            Error::new(format!("{} is not in a git repository", dir.display()))
                .hint("make one with `git init`")
        })
    }
}

fn check_extensions(config: &gix::config::Snapshot) -> Result<()> {
    if config.integer("core.repositoryFormatVersion").unwrap_or(0) == 0 {
        return Ok(());
    }
    for section in config.plumbing().sections_by_name("extensions").into_iter().flatten() {
        for name in section.value_names().map(|name| name.to_string().to_lowercase()) {
            if !EXTENSIONS.contains(&name.as_str()) {
                return Err(Error::new(format!("this repository needs the unknown extension `{name}`"))
                    .hint("upgrade git cadence, since writing without that extension could damage the repository"));
            }
        }
    }
    Ok(())
}

/// Parses the settings that `git -c key=value cadence` passes on as shell-quoted words. gix does not read
/// them.
fn command_line_config() -> Result<Vec<String>> {
    let Some(quoted) = std::env::var_os("GIT_CONFIG_PARAMETERS") else { return Ok(Vec::new()) };
    shlex::split(&quoted.to_string_lossy())
        .ok_or_else(|| Error::new("GIT_CONFIG_PARAMETERS has an unclosed quote"))
}
