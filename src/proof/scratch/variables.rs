//! The environment of a command in a scratch checkout, in which no variable leads to a copied original.

use std::borrow::Cow;
use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use super::area::ScratchArea;
use super::cargo;
use super::relocate::Relocation;
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::proof::run::Variables;

const SITE_CUSTOMIZE: &str = include_str!("../../../hooks/baseline/sitecustomize.py");

/// The changes to the user's variables and commands that keep a command inside one scratch checkout.
pub struct ScratchVariables<'a> {
    area: &'a ScratchArea,
    relocation: Relocation,
    /// The top folder of the user's repository.
    root: &'a Path,
}

impl<'a> ScratchVariables<'a> {
    pub fn new(area: &'a ScratchArea, relocation: Relocation, root: &'a Path) -> Result<Self> {
        let python = area.own_path("python");
        fs::create_dir_all(&python)
            .and_then(|()| fs::write(python.join("sitecustomize.py"), SITE_CUSTOMIZE))
            .doing(|| format!("could not write to {}", python.display()))?;
        Ok(Self { area, relocation, root })
    }

    pub fn command(&self, command: &str) -> String {
        keeping_python_path(&self.relocation.in_text(command)).into_owned()
    }

    pub fn adjust(&self, variables: &mut Variables) -> Result<()> {
        // Where the repository is the home folder, tools must still find their settings and caches.
        for (name, value) in variables.iter_mut().filter(|(name, _)| *name != "HOME") {
            if let Some(moved) = self.relocated(value, name.eq_ignore_ascii_case("PATH")) {
                *value = moved;
            }
        }
        let (python, user_base) = (self.area.own_path("python"), self.area.tree().join(".python-user"));
        prepend(variables, "PYTHONPATH", python.clone())?;
        prepend(variables, "PATH", user_base.join("bin"))?;
        prepend(variables, "GIT_CEILING_DIRECTORIES", self.area.own_path(""))?;
        let own: [(&str, OsString); 9] = [
            ("CADENCE_SCRATCH_PYTHON", python.into()),
            ("CADENCE_SCRATCH_USER_BASE", user_base.into()),
            ("CADENCE_REAL_ROOT", self.root.into()),
            ("CADENCE_SCRATCH_ROOT", self.relocation.copy_of(self.root).into()),
            ("CARGO_TARGET_DIR", cargo::target(self.area).into()),
            ("CARGO_BUILD_BUILD_DIR", cargo::target(self.area).into()),
            // Running a test would have uv and pnpm install the copied packages again, from the network.
            ("UV_NO_SYNC", "1".into()),
            ("pnpm_config_verify_deps_before_run", "false".into()),
            // A package that is linked to a shared cache could be edited there through the link.
            ("UV_LINK_MODE", "copy".into()),
        ];
        variables.extend(own.map(|(name, value)| (name.into(), value)));
        Ok(())
    }

    /// Returns a path, or a list of paths, with the copies in place of the originals, if it names any.
    ///
    /// A folder that was not copied keeps its path, since it is a tool or a cache that the user pointed at.
    /// In `PATH` its place in the checkout comes before it, in case the set-up command builds it.
    fn relocated(&self, value: &OsStr, is_search_path: bool) -> Option<OsString> {
        let (mut paths, mut has_moved) = (Vec::new(), false);
        for path in split_paths(value) {
            let copy = self.relocation.find_copy(&path).filter(|copy| is_search_path || copy.exists());
            let is_replaced = copy.as_ref().is_some_and(|copy| copy.exists());
            has_moved |= copy.is_some();
            paths.extend(copy);
            if !is_replaced {
                paths.push(path);
            }
        }
        if has_moved { join_paths(paths).ok() } else { None }
    }
}

fn prepend(variables: &mut Variables, name: &str, first: PathBuf) -> Result<()> {
    let rest = variables.get(OsStr::new(name)).filter(|rest| !rest.is_empty());
    let paths = std::iter::once(first).chain(rest.into_iter().flat_map(split_paths));
    variables.insert(name.into(), join_paths(paths).doing(|| format!("could not extend {name}"))?);
    Ok(())
}

/// Extends each assignment to `PYTHONPATH`, which would otherwise drop the script that redirects
/// editable installs.
fn keeping_python_path(command: &str) -> Cow<'_, str> {
    pattern!(r"(^|[;&|(\n])\s*((export|env|\w+=\S*)\s+)*PYTHONPATH=")
        .replace_all(command, "${0}$${CADENCE_SCRATCH_PYTHON}:")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_assignment_to_the_python_path_is_extended() {
        assert_eq!(
            super::keeping_python_path("grep PYTHONPATH= f && A=1 PYTHONPATH=src t"),
            "grep PYTHONPATH= f && A=1 PYTHONPATH=${CADENCE_SCRATCH_PYTHON}:src t"
        );
    }
}
