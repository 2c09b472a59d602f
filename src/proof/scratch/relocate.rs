//! Turns paths of the user's files into the paths of their copies.

use std::path::{Component, Path, PathBuf};

use crate::base::pattern::pattern;
use crate::base::{files, limits};

/// The folders that a scratch checkout has copies of, and where those are.
#[derive(Clone)]
pub struct Relocation {
    tree: PathBuf,
    folders: Vec<PathBuf>,
    /// Each way in which a text may spell one of the folders, with the path of its copy.
    spellings: Vec<(String, String)>,
    /// The repository's other worktrees, from which a `.env` may have been copied as it was.
    pub other_worktrees: Vec<PathBuf>,
}

impl Relocation {
    pub fn new(tree: PathBuf) -> Self {
        Self { tree, folders: Vec::new(), spellings: Vec::new(), other_worktrees: Vec::new() }
    }

    /// Notes that a folder is copied, given its real path.
    pub fn add(&mut self, folder: &Path) {
        if !self.covers(folder) {
            self.add_spelling(&folder.to_string_lossy(), folder);
            // A shell keeps the path by which the user came here, links and all, and passes it on in `$PWD`.
            let entered = PathBuf::from(std::env::var_os("PWD").unwrap_or_default());
            let is_alias =
                |path: &&Path| *path != folder && path.canonicalize().is_ok_and(|real| real == folder);
            if let Some(alias) = entered.ancestors().find(is_alias) {
                self.add_spelling(&alias.to_string_lossy(), folder);
            }
            self.folders.push(folder.to_owned());
        }
    }

    /// Notes the path by which a virtualenv's scripts name it. That is where it was made, and it may have been
    /// moved or copied since.
    pub fn add_virtualenv(&mut self, folder: &Path) {
        let script = limits::DOCUMENT.read(&folder.join("bin/activate")).ok().flatten().unwrap_or_default();
        if let Some(found) = pattern!(r#"VIRTUAL_ENV=['"]?(/[^'"\n]+)"#).captures(&script) {
            self.add_spelling(&found[1], folder);
        }
    }

    fn add_spelling(&mut self, text: &str, folder: &Path) {
        let spelling = [text.to_owned(), self.copy_of(folder).to_string_lossy().into_owned()];
        if text.contains(' ') {
            self.spellings.push(spelling.clone().map(|path| path.replace(' ', "%20")).into());
        }
        self.spellings.push(spelling.into());
        self.spellings.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// Returns where the copy of an absolute path belongs.
    pub fn copy_of(&self, path: &Path) -> PathBuf {
        let mut copy = self.tree.clone();
        for part in path.components() {
            match part {
                Component::Normal(name) => copy.push(name),
                Component::Prefix(drive) => {
                    copy.push(
                        drive.as_os_str().to_string_lossy().replace(|c: char| !c.is_alphanumeric(), ""),
                    );
                }
                Component::RootDir | Component::CurDir | Component::ParentDir => {}
            }
        }
        copy
    }

    /// Returns the place of a path's copy, if the path is absolute and leads into a copied folder.
    pub fn find_copy(&self, path: &Path) -> Option<PathBuf> {
        // Only the folder is resolved, because a virtualenv's interpreter is a link that leads out of it.
        let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let mut candidates = [in_real_folder(), path.canonicalize().ok()].into_iter().flatten();
        candidates.find(|real| path.is_absolute() && self.covers(real)).map(|real| self.copy_of(&real))
    }

    /// Replaces the full paths of the copied folders in a command or a script.
    pub fn in_text(&self, text: &str) -> String {
        self.spellings.iter().fold(text.to_owned(), |text, (real, copy)| replace_path(&text, real, copy))
    }

    /// Replaces the full paths in a text that reach a copied folder by a link, a doubled slash or `..`, and those that lead
    /// into another worktree.
    pub fn through_links(&self, text: &str) -> String {
        let paths = pattern!(r#"(^|[\s"'=,]|:(?:///?)?)(/[^\s"':;,?/][^\s"':;,?]*)"#);
        let moved = paths.replace_all(text, |found: &regex::Captures| {
            let path = Path::new(&found[2]);
            if path.starts_with(&self.tree) {
                return found[0].to_owned();
            }
            let real = path.ancestors().find_map(|above| {
                let real = above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?);
                Some(files::normalised(&real))
            });
            let in_this_worktree = |real: &PathBuf| {
                let inside = self.other_worktrees.iter().filter_map(|other| real.strip_prefix(other).ok());
                Some(self.folders.first()?.join(inside.min_by_key(|rest| rest.as_os_str().len())?))
            };
            let real =
                real.and_then(|real| if self.covers(&real) { Some(real) } else { in_this_worktree(&real) });
            match real {
                Some(real) => format!("{}{}", &found[1], self.copy_of(&real).display()),
                None => found[0].to_owned(),
            }
        });
        moved.into_owned()
    }

    /// Like [`Relocation::in_text`], for a script that may name its interpreter in its first line.
    pub fn in_script(&self, script: &str) -> String {
        /// The longest first line that every kernel reads whole.
        const LONGEST: usize = 127;
        let moved = self.in_text(script);
        let Some((first, rest)) = moved.split_once('\n') else { return moved };
        match pattern!(r"^#!(/.*/bin/(?:python|pypy)[\d.]*)$").captures(first) {
            Some(found) if first.len() > LONGEST || first.contains(' ') => {
                // The shell runs the second line, and Python reads the second and third as a string.
                let python = found[1].replace('\'', r"'\''");
                format!("#!/bin/sh\n'''exec' '{python}' \"$0\" \"$@\"\n' '''\n{rest}")
            }
            _ => moved,
        }
    }
}

/// Whether a file is one in which an installer or a `.env` writes down the full path of the project or of its packages.
/// No other file is changed, since a short path such as `/app` also occurs in code that means something else.
pub fn records_full_paths(file: &Path) -> bool {
    let (name, Some(folder)) = (file.file_name().unwrap_or_default().to_string_lossy(), file.parent()) else {
        return false;
    };
    let is_path_entry = name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("editable");
    is_path_entry && folder.ends_with("site-packages")
        || name == "direct_url.json"
        || name == ".tox-info.json"
        || super::dotenv::is_dotenv(file)
        || folder.ends_with("node_modules/.bin")
        || folder.ends_with("bin") && folder.parent().is_some_and(is_environment)
}

/// Whether a folder is a Python virtualenv or a conda environment.
pub fn is_environment(dir: &Path) -> bool {
    dir.join("pyvenv.cfg").is_file() || dir.join("conda-meta").is_dir()
}

fn replace_path(text: &str, real: &str, copy: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let mut moved = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(real) {
        let starts_a_path = pattern!(r"(:///?|file://localhost|(^|\s)-[a-zA-Z])$").is_match(before)
            || !before.ends_with(|c| in_name(c) || c == '/');
        moved.extend([before, if starts_a_path && !after.starts_with(in_name) { copy } else { real }]);
        rest = after;
    }
    moved + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relocation(tree: &str) -> Relocation {
        let mut relocation = Relocation::new(tree.into());
        relocation.add(Path::new("/app"));
        relocation
    }

    #[test]
    fn only_the_whole_path_is_relocated() {
        assert_eq!(
            relocation("/s")
                .in_text("cd /app && /app/bin/t /app-tools/x /usr/app/y file:///app db:////app/a http://app"),
            "cd /s/app && /s/app/bin/t /app-tools/x /usr/app/y file:///s/app db:////s/app/a http://app"
        );
    }

    #[test]
    fn a_path_is_found_in_an_address_and_behind_a_short_option() {
        let mut relocation = relocation("/s");
        relocation.add(Path::new("/my app"));
        assert_eq!(
            relocation.in_text("-o/app/out file://localhost/app file:///my%20app/f"),
            "-o/s/app/out file://localhost/s/app file:///s/my%20app/f"
        );
    }

    #[test]
    fn an_interpreter_that_no_longer_fits_in_the_first_line_is_started_by_the_shell() {
        let script = "#!/app/.venv/bin/python3\nmain()\n";
        assert_eq!(relocation("/s").in_script(script), "#!/s/app/.venv/bin/python3\nmain()\n");
        assert_eq!(
            relocation("/a b").in_script(script),
            "#!/bin/sh\n'''exec' '/a b/app/.venv/bin/python3' \"$0\" \"$@\"\n' '''\nmain()\n"
        );
    }
}
