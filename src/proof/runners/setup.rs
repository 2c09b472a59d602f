//! The private folder and the variables through which runners are made to log one run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::{folders, process};
use crate::proof::runners::shim::{self, ShimKind};
use crate::proof::runners::tree::RunFolder;

/// The start of a private folder's name, by which the scripts recognise one.
const PREFIX: &str = "cadence-run-";

/// The files and environment variables for one run of a command, which each runner adds to.
#[derive(Debug)]
pub struct RunSetup {
    pub tree: RunFolder,
    pub command: String,
    pub env: Vec<(OsString, OsString)>,
    home: TempDir,
}

impl RunSetup {
    pub fn new(tree: RunFolder, command: &str) -> Result<Self> {
        let mut setup = Self { tree, command: command.to_owned(), env: Vec::new(), home: private_folder()? };
        setup.create_folder("events")?;
        setup.set("CADENCE_RUN", setup.id());
        setup.set(shim::DEPTH, "0");
        Ok(setup)
    }

    /// The private folder, which holds the scripts and the logs.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// The private folder's path, as [`quotable`] spells it.
    pub fn home_text(&self) -> String {
        quotable(self.home())
    }

    /// The value of `CADENCE_RUN`. A script logs only while the variable has this value, and changes
    /// it for the tests that it runs, so that a runner which a test starts is not recorded.
    pub fn id(&self) -> String {
        self.home().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn create_folder(&self, name: &str) -> Result<()> {
        let path = self.home().join(name);
        fs::create_dir(&path).doing(|| format!("cannot create {}", path.display()))
    }

    /// Writes a file in the private folder.
    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.home().join(name);
        let written =
            fs::create_dir_all(path.parent().unwrap_or(self.home())).and_then(|()| fs::write(&path, text));
        written.doing(|| format!("cannot write {}", path.display()))
    }

    /// Writes the list of wanted tests to `only/NAME`. A script that finds no list runs every test.
    pub fn write_selection(&self, name: &str, text: &str) -> Result<()> {
        self.write(&format!("only/{name}"), text)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }

    /// Sets a variable that holds options. The user's go last, so that they win over ours.
    pub fn set_options(&mut self, name: &str, ours: &str, theirs: Option<OsString>) {
        let mut value = OsString::from(ours);
        if let Some(theirs) = theirs {
            value.extend([" ".into(), theirs]);
        }
        self.set(name, value);
    }

    /// Gives this program the name of each shim, in a folder that comes first on `PATH`.
    pub fn install_shims(&mut self) -> Result<()> {
        let own_file = shim::OWN_FILE.as_ref().map_err(|error| Error::new(error.to_string()));
        let own_file = own_file.doing(|| "could not find this program's path")?;
        self.create_folder("bin")?;
        // A script that asks whether a program is installed must get the true answer.
        for shim in
            shim::all().filter(|it| it.kind == ShimKind::Wrapper || shim::find_real(it.name).is_some())
        {
            let link = shim.path_in(self.home());
            process::link_program(own_file, &link).doing(|| format!("cannot create {}", link.display()))?;
        }
        let path = [self.home().join("bin")].into_iter().chain(users_paths("PATH"));
        self.set("PATH", env::join_paths(path).doing(|| "cannot extend PATH")?);
        Ok(())
    }
}

/// Returns a path in the private folder with `/` between segments. It is safe inside any kind of quotes.
pub fn quotable(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn is_private_folder(dir: &Path) -> bool {
    dir.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX))
}

/// Creates the private folder. Its path is put inside the quotes of several tools that share no way to
/// escape them, so special characters are refused.
fn private_folder() -> Result<TempDir> {
    let parent = env::temp_dir();
    let parent = if cfg!(unix) { parent.canonicalize() } else { Ok(parent) };
    let parent = parent.doing(|| "cannot open the folder for temporary files")?;
    let is_special = |c: char| "'\"$\n".contains(c) || (cfg!(unix) && ":\\".contains(c));
    if parent.to_str().is_none_or(|text| text.contains(is_special)) {
        return Err(Error::new(format!("test runners cannot be given a path inside {}", parent.display()))
            .hint("set TMPDIR to a folder with no quote, `$`, `:` or `\\` in its path"));
    }
    let made = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent);
    made.and_then(|dir| folders::make_private(dir.path()).map(|_| dir))
        .doing(|| "cannot create a temporary folder")
}

/// The entries of a search path such as `PATH`, without those that an outer harness added.
pub fn users_paths(name: &str) -> impl Iterator<Item = PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    let paths: Vec<_> = value.iter().flat_map(env::split_paths).collect();
    paths.into_iter().filter(|path| !path.parent().is_some_and(is_private_folder))
}
