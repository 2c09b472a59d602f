//! Works out which files a command writes, and where a path from a transcript lies in the project.

use std::path::{Path, PathBuf};

use super::invocation::Invocation;
use crate::agents::hosts::Host;
use crate::agents::hosts::patch::patched_files;
use crate::base::files;
use crate::base::pattern::pattern;
use crate::proof::shell::{ShellCommand, joined};

/// The folders in which an agent's run took place.
pub struct SessionFolders {
    /// The project's folder during the run. If there are several, the run may have been in any of them.
    pub roots: Vec<PathBuf>,
    /// The agent's folder, from which its relative paths start.
    pub start: PathBuf,
    /// Whether the run is known to have been in one of `roots`.
    pub is_certain: bool,
}

/// The place of an edited file, relative to the project.
#[derive(Debug, PartialEq)]
pub enum EditTarget {
    /// The file is in the project, at this path from the project's folder.
    Within(String),
    Outside(String),
    /// It cannot be told which file is meant.
    Unknown,
    /// The path is a temporary file, a device, or one of the host's own notes.
    Scratch,
}

impl SessionFolders {
    /// Finds where a path lies. `is_literal` says that no shell expands it.
    pub fn locate(&self, path: &str, is_literal: bool) -> EditTarget {
        if !is_literal && path.contains(['$', '`', '*', '?', '{']) {
            let is_scratch = pattern!(r"^(/tmp/[^/]*$|\$\{?TMPDIR)").is_match(path);
            return if is_scratch { EditTarget::Scratch } else { EditTarget::Unknown };
        }
        let absolute =
            if path.starts_with('~') { path.into() } else { files::normalised(&self.start.join(path)) };
        if let Some(within) =
            self.roots.iter().filter_map(|root| files::relative(&absolute, root)).min_by_key(String::len)
        {
            return EditTarget::Within(within);
        }
        let shown = absolute.to_string_lossy();
        let is_temporary = pattern!(r"^/((private/)?(tmp|var/folders)|var/tmp|dev)/").is_match(&shown);
        let mut host_folders =
            Host::adapters().flat_map(|adapter| adapter.transcript_format().scratch_folders);
        let is_host_scratch = host_folders.any(|folder| shown.contains(folder));
        let is_relative = !Path::new(path).has_root() && !path.starts_with('~');
        if is_relative {
            EditTarget::Outside(shown.into())
        } else if is_host_scratch || is_temporary && (self.is_certain || !is_literal) {
            EditTarget::Scratch
        } else if self.is_certain {
            EditTarget::Outside(shown.into())
        } else {
            EditTarget::Unknown
        }
    }
}

/// Returns the paths that a command is known to write, relative to the script's folder. `None` stands for
/// files that the command does not name. Writes by programs that are not listed here go unseen.
pub fn written_paths(step: &ShellCommand) -> Vec<Option<String>> {
    let call = Invocation::of(step);
    let operands =
        || step.words.iter().skip(1).filter(|word| !word.starts_with('-')).cloned().collect::<Vec<_>>();
    let code = || [&step.words[..], step.input.as_slice()].concat().join("\n");
    let writes_files = pattern!(
        r#"open\([^)]*[,=] *['"][wax]b?\+?['"]|write_text|write_bytes|writeFile|File\.write|\.unlink|os\.(remove|rename)|shutil\."#
    );
    let is_git = |verbs: &[&str]| verbs.iter().any(|verb| call.starts_with(&["git", verb]));
    let mut named = match step.program() {
        "tee" | "touch" | "rm" | "unlink" => operands(),
        "mv" | "cp" | "install" | "ln" if call.has("-t") => return vec![None],
        "mv" | "cp" | "install" | "ln" => copied_or_moved(operands(), step.program() == "mv"),
        "truncate" => operands().split_off(operands().len().saturating_sub(1)),
        "dd" => step.words.iter().filter_map(|word| word.strip_prefix("of=")).map(str::to_owned).collect(),
        "sed" | "perl"
            if step.words.iter().any(|word| pattern!(r"^(-[a-zA-Z0-9]{0,3}i|--in-place)").is_match(word)) =>
        {
            edited_in_place(&step.words[1..])
        }
        "apply_patch" => {
            patched_files(&code()).iter().map(|path| path.to_string_lossy().into_owned()).collect()
        }
        "git" if is_git(&["rm", "mv", "restore"]) && !call.has("--cached") && !call.has("--staged") => {
            call.words[2..].to_vec()
        }
        "git" if is_git(&["checkout"]) => {
            step.words.iter().skip_while(|word| *word != "--").skip(1).cloned().collect()
        }
        "git" if is_git(&["apply", "am", "cherry-pick", "revert"]) && !call.has("--check") => {
            return vec![None];
        }
        "patch" => return vec![None],
        "find" if step.words.iter().any(|word| matches!(word.as_str(), "-delete" | "-i" | "rm" | "mv")) => {
            return vec![None];
        }
        program
            if pattern!(r"^(python[\d.]*|node|ruby)$").is_match(program)
                && writes_files.is_match(&code()) =>
        {
            return vec![None];
        }
        _ => return step.outputs.iter().map(|path| Some(joined(&step.folder, path))).collect(),
    };
    named.retain(|path| !path.is_empty());
    let mut paths: Vec<_> = named.iter().map(|path| Some(joined(&step.folder, path))).collect();
    if step.prelude.iter().any(|word| word == "xargs") {
        paths.push(None);
    }
    paths
}

/// Returns the paths that a copy or a move changes. `removes` says that the sources disappear.
fn copied_or_moved(mut operands: Vec<String>, removes: bool) -> Vec<String> {
    let Some(to) = operands.pop() else { return operands };
    let into = |from: &String| format!("{to}/{}", from.rsplit('/').next().unwrap_or_default());
    let is_a_folder = operands.len() > 1 || to.ends_with(['/', '.']);
    let made = if is_a_folder { operands.iter().map(into).collect() } else { vec![to.clone()] };
    if removes { [operands, made].concat() } else { made }
}

/// Returns the files of a `sed -i` or `perl -i`, which are the words that are neither flags nor scripts.
fn edited_in_place(words: &[String]) -> Vec<String> {
    let (mut files, mut has_script, mut words) = (Vec::new(), false, words.iter());
    while let Some(word) = words.next() {
        if pattern!(r"^(-[a-zA-Z0-9]*[ef]|--expression|--file)$").is_match(word) {
            has_script = words.next().is_some();
        } else if !word.starts_with('-') && !word.is_empty() {
            files.push(word.clone());
        }
    }
    files.split_off(usize::from(!has_script).min(files.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::shell::Script;

    #[test]
    fn the_usual_ways_of_writing_a_file_are_seen() {
        for (text, expected) in [
            ("cd src && echo x >> a 2>&1; cat b | tee -a ../c", "src/a c"),
            ("sed -i '' s/a/b/ a; sed -i.bak -e s/a/b/ -e p b c; sed -n p d; perl -pi -e x e", "a b c e"),
            ("cp a b; mv c d/; git rm -q e; git checkout main -- f; git checkout main", "b c d/c e f"),
            ("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nEOF", "a"),
            ("git apply x.patch; ls | xargs rm; python3 - <<EOF\nopen('a', 'w')\nEOF", "? ? ?"),
            ("grep -i x a > /dev/null; python3 -c 'print(open(\"a\").read())'", "/dev/null"),
        ] {
            let paths = Script::read(text).steps.iter().flat_map(written_paths).collect::<Vec<_>>();
            assert_eq!(
                Vec::from_iter(paths.iter().map(|it| it.as_deref().unwrap_or("?"))).join(" "),
                expected
            );
        }
    }
}
