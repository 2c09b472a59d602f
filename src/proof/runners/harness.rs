//! Prepares the surroundings of one run of the test command, and collects what it left behind.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

use super::adapters::cargo::{read, select};
use super::adapters::{go, junit};
use super::reports::Reports;
use super::tree::{self, Tree};
use super::{ReportFiles, Results, events, without_colour};
use crate::base::error::{Error, ErrorContext, Result};
use crate::model::record::Runner;
use crate::proof::link::TestCase;

/// The scripts recognise a harness's folder by this.
const PREFIX: &str = "cadence-run-";

const FILES: &[(&str, &str)] = &[
    ("preload.cjs", include_str!("../../../hooks/runners/preload.cjs")),
    ("go-exec.sh", include_str!("../../../hooks/runners/go-exec.sh")),
    ("cargo-shim.sh", include_str!("../../../hooks/runners/cargo-shim.sh")),
    ("cargo-runner.sh", include_str!("../../../hooks/runners/cargo-runner.sh")),
    ("python/cadence_pytest.py", include_str!("../../../hooks/runners/cadence_pytest.py")),
    (
        "python/cadence_pytest-0.dist-info/METADATA",
        "Metadata-Version: 2.1\nName: cadence-pytest\nVersion: 0\n",
    ),
    ("python/cadence_pytest-0.dist-info/entry_points.txt", "[pytest11]\ncadence = cadence_pytest\n"),
];

#[derive(Debug)]
pub struct Harness {
    tree: Tree,
    home: TempDir,
    command: String,
    env: Vec<(OsString, OsString)>,
    reports: Reports,
}

impl Harness {
    /// With `only`, each runner leaves out the other tests where it safely can.
    pub fn new(
        dir: &Path,
        command: &str,
        report_files: ReportFiles,
        only: Option<&[TestCase]>,
    ) -> Result<Self> {
        let tree = Tree::new(dir)?;
        let reports = Reports::note(&tree, report_files)?;
        let home = private_folder()?;
        let mut harness = Self { tree, home, command: command.to_owned(), env: Vec::new(), reports };
        for folder in ["events", "go", "go-output", "cargo"] {
            let path = harness.home.path().join(folder);
            fs::create_dir(&path).doing(|| format!("cannot create {}", path.display()))?;
        }
        for (name, text) in FILES {
            harness.write(name, text)?;
        }
        for (name, text) in select::lists(&harness.tree, only.unwrap_or_default())? {
            harness.write(&format!("only/{name}"), &text)?;
        }
        harness.set_variables()?;
        #[cfg(unix)]
        harness.install_shims()?;
        Ok(harness)
    }

    /// Each already includes the user's own value.
    pub fn env(&self) -> &[(OsString, OsString)] {
        &self.env
    }

    /// Selection happens inside the runners, so the text is never edited.
    pub fn command(&self) -> &str {
        &self.command
    }

    /// Call it while the folder still holds the sources that were tested.
    pub fn finish(&self, output: &str) -> Result<Results> {
        let (home, tree) = (self.home.path(), &self.tree);
        let mut results = Results { readable: go::readable(output), ..Results::default() };
        let plain = without_colour(&results.readable).into_owned();
        for log in tree::list(&home.join("events"))? {
            events::read(&tree::read(&log)?.unwrap_or_default(), tree, &mut results)?;
        }
        if let Some(xml) = tree::read(&home.join(format!("pytest-{}.xml", self.id())))? {
            junit::read(&xml, Runner::Pytest, tree, &mut results).doing(|| "cannot read pytest's report")?;
        }
        go::collect(home, output, tree, &mut results)?;
        read::collect(home, &plain, tree, &mut results)?;
        self.reports.collect(tree, &mut results)?;
        Ok(results)
    }

    /// The scripts log only while `CADENCE_RUN` holds this, and change it for the tests they run.
    fn id(&self) -> String {
        self.home.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.home.path().join(name);
        let folder = path.parent().unwrap_or(self.home.path());
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        written.doing(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }

    /// Ours go first, since the last of two like options counts.
    fn set_options(&mut self, name: &str, ours: &str, theirs: Option<OsString>) {
        let mut value = OsString::from(ours);
        if let Some(theirs) = theirs {
            value.extend([" ".into(), theirs]);
        }
        self.set(name, value);
    }

    fn set_variables(&mut self) -> Result<()> {
        let home = self.home.path().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        self.set("CADENCE_RUN", self.id());
        self.set("CADENCE_SHIM_DEPTH", "0");
        self.set_options(
            "NODE_OPTIONS",
            &format!("--require \"{home}/preload.cjs\""),
            env::var_os("NODE_OPTIONS"),
        );

        // An outer harness's `-exec` would win over ours, and its plug-in would hide ours.
        let go_flags = user_go_flags()?.map(|flags| {
            super::pattern!(r"-count=1 '-exec=sh [^']*cadence-run-[^']*'")
                .replace_all(&flags, "")
                .as_ref()
                .into()
        });
        self.set_options("GOFLAGS", &format!("-count=1 '-exec=sh \"{home}/go-exec.sh\"'"), go_flags);
        let python = users_paths("PYTHONPATH").chain([self.home.path().join("python")]);
        self.set("PYTHONPATH", env::join_paths(python).doing(|| "cannot extend PYTHONPATH")?);

        // For a pytest that the plug-in does not reach. It writes one report at most, and the user's
        // own must be that one.
        if !self.mentions_junit()? {
            let ours = format!("'--junitxml={home}/pytest-${{CADENCE_RUN}}.xml'");
            let theirs = env::var("PYTEST_ADDOPTS").ok().map(|options| {
                super::pattern!(r"'--junitxml=[^']*cadence-run-[^']*'")
                    .replace_all(&options, "")
                    .as_ref()
                    .into()
            });
            self.set_options("PYTEST_ADDOPTS", &ours, theirs);
        }
        Ok(())
    }

    fn mentions_junit(&self) -> Result<bool> {
        let mentions = |text: &str| super::pattern!("junit-?xml").is_match(text);
        let configs = [
            "pytest.ini",
            ".pytest.ini",
            "pytest.toml",
            "pyproject.toml",
            "setup.cfg",
            "tox.ini",
            "Makefile",
        ];
        // The command may change into a folder that has a config of its own.
        for folder in tree::list(&self.tree.root)?.iter().chain([&self.tree.root]) {
            for config in configs.map(|name| folder.join(name)).iter().filter(|config| config.is_file()) {
                if tree::read(config)?.is_some_and(|text| mentions(&text)) {
                    return Ok(true);
                }
            }
        }
        Ok(mentions(&self.command))
    }

    #[cfg(unix)]
    fn install_shims(&mut self) -> Result<()> {
        use std::os::unix::fs::PermissionsExt;

        let path: Vec<_> = users_paths("PATH").collect();
        for tool in ["cargo", "go", "node", "pytest", "python", "python3"] {
            // A script that asks whether a tool is installed must get the true answer.
            if path.iter().any(|folder| folder.join(tool).is_file()) {
                let shim =
                    self.write(&format!("bin/{tool}"), include_str!("../../../hooks/runners/shim.sh"))?;
                let made = fs::set_permissions(&shim, fs::Permissions::from_mode(0o700));
                made.doing(|| format!("cannot make {} executable", shim.display()))?;
            }
        }
        let path = [self.home.path().join("bin")].into_iter().chain(path);
        self.set("PATH", env::join_paths(path).doing(|| "cannot extend PATH")?);
        Ok(())
    }
}

/// Its path goes inside the quotes of several tools, which share no way to escape them.
fn private_folder() -> Result<TempDir> {
    let parent = env::temp_dir();
    let parent = if cfg!(unix) { parent.canonicalize() } else { Ok(parent) };
    let parent = parent.doing(|| "cannot open the folder for temporary files")?;
    let is_special = |c: char| "'\"$\n".contains(c) || (cfg!(unix) && ":\\".contains(c));
    if parent.to_str().is_none_or(|text| text.contains(is_special)) {
        return Err(Error::new(format!("test runners cannot be given a path inside {}", parent.display()))
            .hint("set TMPDIR to a folder with no quote, `$`, `:` or `\\` in its path"));
    }
    tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent).doing(|| "cannot create a temporary folder")
}

/// A search path without the folders of an outer harness.
fn users_paths(name: &str) -> impl Iterator<Item = PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    let paths: Vec<_> = value.iter().flat_map(env::split_paths).collect();
    paths.into_iter().filter(|path| {
        let parent = path.parent().and_then(Path::file_name);
        !parent.is_some_and(|name| name.to_string_lossy().starts_with(PREFIX))
    })
}

/// Setting the variable hides the value that `go env -w` saved, so that one is carried over.
fn user_go_flags() -> Result<Option<String>> {
    let set = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(flags) = set("GOFLAGS") {
        return Ok(Some(flags));
    }
    let config = match env::consts::OS {
        "macos" => set("HOME").map(|home| home + "/Library/Application Support"),
        "windows" => set("APPDATA"),
        _ => set("XDG_CONFIG_HOME").or_else(|| set("HOME").map(|home| home + "/.config")),
    };
    let Some(file) = set("GOENV").or(config.map(|folder| folder + "/go/env")) else { return Ok(None) };
    let saved = tree::read(Path::new(&file))?.unwrap_or_default();
    Ok(saved.lines().find_map(|line| line.strip_prefix("GOFLAGS=")).map(str::to_owned))
}
