//! The environment of a command in a scratch checkout, in which no variable leads to a copied original.

use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::area::ScratchArea;
use super::cargo;
use super::relocate::Relocation;
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::proof::run::Variables;

/// The changes to the user's variables and commands that keep a command inside one scratch checkout.
#[derive(Clone)]
pub struct ScratchVariables<'a> {
    area: &'a ScratchArea,
    relocation: Relocation,
    /// The top folder of the user's repository.
    root: &'a Path,
    virtualenv: Option<&'a Path>,
    pub added: Vec<(&'static str, OsString)>,
}

impl<'a> ScratchVariables<'a> {
    /// `virtualenv` is the one in which a manager such as Poetry runs the project.
    pub fn new(
        area: &'a ScratchArea,
        relocation: Relocation,
        root: &'a Path,
        virtualenv: Option<&'a Path>,
    ) -> Self {
        Self { area, relocation, root, virtualenv, added: Vec::new() }
    }

    pub fn command(&self, command: &str) -> String {
        self.relocation.in_text(command)
    }

    pub fn adjust(&self, variables: &mut Variables) -> Result<()> {
        for (name, value) in variables.iter_mut() {
            let name = name.to_string_lossy().to_uppercase();
            let moved = if name == "PATH" { self.search_path(value) } else { self.relocated(&name, value) };
            if let Some(moved) = moved {
                *value = moved;
            }
        }
        if let Some(copy) = self.virtualenv.map(|original| self.relocation.copy_of(original)) {
            // The manager would find its environment by the project's path, and so make a new, empty one here.
            for name in ["VIRTUAL_ENV", "HATCH_ENV_TYPE_VIRTUAL_PATH"] {
                variables.insert(name.into(), copy.clone().into());
            }
            variables.insert("PDM_PYTHON".into(), copy.join("bin/python").into());
        }
        let user_base = self.area.tree().join(".python-user");
        prepend(variables, "PATH", user_base.join("bin"))?;
        prepend(variables, "GIT_CEILING_DIRECTORIES", self.area.own_path(""))?;
        let own: [(&str, OsString); 11] = [
            ("CADENCE_SCRATCH_USER_BASE", user_base.into()),
            ("CADENCE_REAL_ROOT", self.root.into()),
            ("CADENCE_SCRATCH_ROOT", self.relocation.copy_of(self.root).into()),
            ("CARGO_TARGET_DIR", cargo::target(self.area).into()),
            ("CARGO_BUILD_BUILD_DIR", cargo::target(self.area).into()),
            ("CADENCE_GO_BINARIES", self.area.own_path("go").into()),
            // Running a test would have uv and pnpm install the copied packages again, from the network.
            ("UV_NO_SYNC", "1".into()),
            ("pnpm_config_verify_deps_before_run", "false".into()),
            // A package that is linked to a shared cache could be edited there through the link.
            ("UV_LINK_MODE", "copy".into()),
            ("npm_config_package_import_method", "clone-or-copy".into()),
            ("pnpm_config_package_import_method", "clone-or-copy".into()),
        ];
        let own = own.into_iter().chain(self.added.iter().cloned());
        variables.extend(own.map(|(name, value)| (name.into(), value)));
        Ok(())
    }

    /// Returns a value with the copies in place of the originals, if it names any. A path that the checkout lacks is
    /// replaced too, unless it is a tool's own folder, which CI jobs often put inside the project.
    fn relocated(&self, name: &str, value: &OsStr) -> Option<OsString> {
        // A program may expand a `~` that the shell has left alone.
        let in_home =
            Path::new(value).strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let copy = self.relocation.find_copy(in_home.as_deref().unwrap_or(Path::new(value)));
        let is_a_tools = pattern!(r"CACHE|_HOME$|^GO(PATH|ROOT)$|BROWSERS_PATH|^TE?MP").is_match(name)
            && !Path::new(value).is_file();
        if name == "HOME" || is_a_tools && !copy.as_ref().is_some_and(|copy| copy.exists()) {
            return None;
        }
        let (text, temporary) = (value.to_str()?, std::env::temp_dir());
        // The runners' own scripts lie in the temporary folder, which may be inside the project.
        let [real, copied] = [&temporary, &self.relocation.copy_of(&temporary)]
            .map(|dir| dir.join("cadence-").display().to_string());
        let moved = self.relocation.in_text(text).replace(&copied, &real);
        if moved == text { copy.map(Into::into) } else { Some(moved.into()) }
    }

    /// Puts the copy of each folder in its place. One that was not copied holds the user's tools, and stays behind it.
    fn search_path(&self, value: &OsStr) -> Option<OsString> {
        let folders = split_paths(value).flat_map(|folder| match self.relocation.find_copy(&folder) {
            Some(copy) if copy.exists() => vec![copy],
            copy => copy.into_iter().chain([folder]).collect(),
        });
        join_paths(folders).ok()
    }
}

fn prepend(variables: &mut Variables, name: &str, first: PathBuf) -> Result<()> {
    let rest = variables.get(OsStr::new(name)).filter(|rest| !rest.is_empty());
    let paths = std::iter::once(first).chain(rest.into_iter().flat_map(split_paths));
    variables.insert(name.into(), join_paths(paths).doing(|| format!("could not extend {name}"))?);
    Ok(())
}
