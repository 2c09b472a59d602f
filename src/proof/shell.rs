//! Reads a shell script without running it: which programs it starts, where, and with which words.

use std::path::Path;

use tree_sitter::{Node, Parser};

use crate::base::files;
use crate::base::pattern::pattern;

/// One simple command of a script, with variables and globs left as they were written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShellCommand {
    /// The folder that it runs in, relative to where the script started.
    pub folder: String,
    /// The assignments and launchers before the program.
    pub prelude: Vec<String>,
    /// The program and its arguments. A bare assignment or redirection has none.
    pub words: Vec<String>,
    /// The files that its output is sent to.
    pub outputs: Vec<String>,
    /// The text of its here-document.
    pub input: Option<String>,
    pub weight: Weight,
}

/// What the success of a whole script implies about one of its commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It ran, and succeeded.
    #[default]
    Decides,
    /// It ran, and its exit code is lost.
    Hidden,
    /// It may not have run.
    Conditional,
}

/// A shell script as the list of simple commands that it would run.
#[derive(Debug, Default)]
pub struct Script {
    pub steps: Vec<ShellCommand>,
    /// The folder that the script ends in, relative to where it started.
    pub folder: String,
    /// Whether some of the script could not be parsed.
    pub garbled: bool,
    /// The weight of the part that is being read.
    weight: Weight,
    /// Whether `set -e` is in effect.
    stops_at_errors: bool,
    /// Whether `set -o pipefail` is in effect.
    pipes_fail: bool,
}

/// The limit on nesting, which is far more than anyone writes and too little to overflow the stack.
const MAX_DEPTH: usize = 500;

impl Script {
    pub fn read(text: &str) -> Self {
        let mut script = Self::default();
        script.add(text, 0);
        script
    }

    fn add(&mut self, text: &str, depth: usize) {
        let mut parser = Parser::new();
        let ready = parser.set_language(&tree_sitter_bash::LANGUAGE.into());
        match ready.ok().and_then(|()| parser.parse(text, None)) {
            Some(tree) => {
                self.garbled |= tree.root_node().has_error();
                self.walk(tree.root_node(), text, depth);
            }
            None => self.garbled = true,
        }
    }

    fn walk(&mut self, node: Node, text: &str, depth: usize) {
        if depth > MAX_DEPTH {
            self.garbled = true;
            return;
        }
        let (folder, children) = (self.folder.clone(), Vec::from_iter(node.named_children(&mut node.walk())));
        let field = |name| {
            Vec::from_iter(node.children_by_field_name(name, &mut node.walk()).map(|it| word(it, text)))
        };
        let fresh = ShellCommand { folder: folder.clone(), weight: self.weight, ..ShellCommand::default() };
        // A here-document is attached before its children are walked, because they would add commands
        // after the one that it belongs to.
        if node.kind() == "heredoc_redirect" {
            let body = children.iter().find(|child| child.kind() == "heredoc_body");
            self.extend_last_command(
                field("argument"),
                body.map(|body| text[body.byte_range()].to_owned()),
                depth,
            );
        }
        for &child in &children {
            self.weight = fresh.weight.max(self.weight_within(node, child, text, fresh.weight));
            self.walk(child, text, depth + 1);
        }
        self.weight = fresh.weight;
        match node.kind() {
            "command" => {
                let assignments = children.iter().filter(|child| child.kind() == "variable_assignment");
                let words =
                    assignments.map(|child| word(*child, text)).chain(field("name")).chain(field("argument"));
                self.command(fresh, words.collect(), depth);
            }
            "variable_assignment" if node.parent().is_none_or(|parent| parent.kind() != "command") => {
                self.steps.push(ShellCommand { prelude: vec![word(node, text)], ..fresh });
            }
            "file_redirect" => {
                let operator =
                    node.children(&mut node.walk()).find(|child| !child.is_named()).map(|it| it.kind());
                let mut words = field("destination").into_iter();
                let is_a_file = |target: &String| operator != Some(">&") || target.parse::<u8>().is_err();
                let target =
                    words.next().filter(|it| operator.is_some_and(|it| it.contains('>')) && is_a_file(it));
                // The grammar parses the arguments after a redirection as further targets, so they go
                // back to the command.
                self.extend_last_command(words.collect(), None, depth);
                self.steps.extend(target.map(|target| ShellCommand { outputs: vec![target], ..fresh }));
            }
            "subshell" | "command_substitution" | "process_substitution" => self.folder = folder,
            _ => {}
        }
    }

    /// The weight of `child` within `node`, whose own weight is `outer`.
    fn weight_within(&self, node: Node, child: Node, text: &str, outer: Weight) -> Weight {
        let later = std::iter::successors(child.next_named_sibling(), Node::next_named_sibling)
            .find(|sibling| sibling.kind() != "comment");
        let reads = |other: Option<Node>, like: &regex::Regex| {
            other.is_some_and(|it| like.is_match(&text[it.byte_range()]))
        };
        let [before, after] = [child.prev_sibling(), child.next_sibling()].map(|it| it.map(|it| it.kind()));
        let hidden_if = |is_hidden| if is_hidden { Weight::Hidden } else { Weight::Decides };
        match node.kind() {
            _ if after == Some("&") => Weight::Conditional,
            "program" | "compound_statement" | "subshell" => {
                hidden_if(later.is_some() && !self.stops_at_errors)
            }
            "pipeline" => hidden_if(later.is_some() && !self.pipes_fail),
            "list" if after == Some("||") => hidden_if(!reads(later, pattern!("^(exit( [1-9]|$)|false$)"))),
            "list" if before == Some("||") => Weight::Conditional,
            // Entering a folder or an environment is assumed to succeed, so the next command does run.
            "list" if before == Some("&&") && outer != Weight::Decides => {
                let enters = pattern!(r"(^|&& *)(cd|source|\.|export) [^&|]*$");
                if reads(child.prev_named_sibling(), enters) { Weight::Hidden } else { Weight::Conditional }
            }
            "negated_command" | "command_substitution" | "process_substitution" => Weight::Hidden,
            "if_statement" | "case_statement" | "do_group" | "function_definition" => Weight::Conditional,
            _ => Weight::Decides,
        }
    }

    fn command(&mut self, mut step: ShellCommand, mut words: Vec<String>, depth: usize) {
        step.words = words.split_off(prelude_length(&words));
        step.prelude = words;
        let inline = step.words.array_windows().find(|[flag, _]| pattern!("^-[a-z]*c$").is_match(flag));
        match (step.program(), inline) {
            ("cd" | "pushd", _) => {
                let to = step.words[1..].iter().find(|word| *word == "-" || !word.starts_with('-'));
                self.folder =
                    joined(&self.folder, to.map_or("~", |to| if to == "-" { "$OLDPWD" } else { to }));
            }
            ("set", _) => {
                let line = step.words.join(" ");
                self.stops_at_errors |= pattern!(" -[a-z]*e").is_match(&line);
                self.pipes_fail |= pattern!(" -[a-z]*o pipefail").is_match(&line);
            }
            ("popd", _) => self.folder = "$OLDPWD".into(),
            ("eval", _) => self.add(&step.words[1..].join(" "), depth + 1),
            (_, Some([_, inner])) if step.is_a_shell() => {
                if !step.prelude.is_empty() {
                    self.steps.push(ShellCommand { words: Vec::new(), ..step.clone() });
                }
                self.add(inner, depth + 1);
                self.folder = step.folder;
            }
            _ => self.steps.push(step),
        }
    }

    /// Appends arguments to the last command, and sets its here-document.
    fn extend_last_command(&mut self, words: Vec<String>, input: Option<String>, depth: usize) {
        let Some(last) = self.steps.iter_mut().rfind(|step| !step.words.is_empty()) else { return };
        last.words.extend(words);
        match input {
            Some(inner) if last.is_a_shell() => {
                let folder = self.folder.clone();
                self.add(&inner, depth + 1);
                self.folder = folder;
            }
            input => last.input = input.or(last.input.take()),
        }
    }
}

impl ShellCommand {
    /// The name of the program, without its folder.
    pub fn program(&self) -> &str {
        self.words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
    }

    fn is_a_shell(&self) -> bool {
        matches!(self.program(), "sh" | "bash" | "zsh" | "dash")
    }
}

fn word(node: Node, text: &str) -> String {
    let written = &text[node.byte_range()];
    shlex::split(written).map_or_else(|| written.to_owned(), |parts| parts.join(" "))
}

/// The number of leading words that are assignments or launchers, such as `CI=1 uv run`.
fn prelude_length(words: &[String]) -> usize {
    let mut at = 0;
    loop {
        at += match words[at..].iter().take(2).map(String::as_str).collect::<Vec<_>>()[..] {
            ["command", "-v" | "-V"] => return at,
            ["uv" | "poetry" | "pipenv" | "hatch" | "pdm", "run"] => 2,
            ["pnpm" | "npm" | "yarn" | "bundle", "exec" | "dlx"] => 2,
            ["pnpm" | "yarn", "tsx" | "ts-node" | "node" | "vitest" | "jest"] => 1,
            ["env" | "exec" | "time" | "timeout" | "sudo" | "nice" | "nohup" | "command", ..] => 1,
            ["xargs" | "npx" | "bunx" | "uvx", ..] => 1,
            ["-u" | "-I" | "--with" | "--extra" | "--group" | "--python", _] if at > 0 => 2,
            [word, ..] if pattern!(r"^\w+=").is_match(word) => 1,
            [word, ..] if at > 0 && pattern!(r"^(-|\d+[smh]?$)").is_match(word) => 1,
            _ => return at,
        };
    }
}

/// Resolves `path` against `folder`, unless it starts with `~` or a variable.
pub fn joined(folder: &str, path: &str) -> String {
    let from = if path.starts_with(['~', '$']) { "" } else { folder };
    files::normalised(&Path::new(from).join(path)).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_told_from_the_text_that_they_carry() {
        for (text, expected) in [
            ("a 'b;c'&&d|e # f", &["a b;c", "d", "e"][..]),
            ("A=1 timeout 5s uv run --with x b -u", &["b -u"]),
            ("cd x && (cd y; a) && b > out 2>&1 --late", &["x/y: a", "x: b --late", "x: >out"]),
            ("cat > f <<'EOF'\ngit push\nEOF\nb", &["cat", ">f", "b"]),
            ("bash -lc 'cd x; a \"$(b)\"'; c", &["x: b", "x: a $(b)", "c"]),
            ("sh <<EOF\na\nEOF", &["sh", "a"]),
            ("if a; then cd ../..; b; fi", &["a", "../..: b"]),
        ] {
            let shown = |step: ShellCommand| {
                let folder = if step.folder.is_empty() { String::new() } else { step.folder + ": " };
                folder
                    + &step.words.join(" ")
                    + &String::from_iter(step.outputs.iter().map(|it| format!(">{it}")))
            };
            assert_eq!(Vec::from_iter(Script::read(text).steps.into_iter().map(shown)), expected, "{text}");
        }
        for (text, expected) in [
            ("a && t > f && b # c", Weight::Decides),
            ("set -euo pipefail; t | a; b", Weight::Decides),
            ("bash -c 'a; t || exit 1'", Weight::Decides),
            ("t; echo $?", Weight::Hidden),
            ("cd x && t 2>&1 | tail", Weight::Hidden),
            ("bash -c t || true", Weight::Hidden),
            ("true || t", Weight::Conditional),
            ("false && t; a", Weight::Conditional),
            ("t &", Weight::Conditional),
            ("f() { t; }", Weight::Conditional),
        ] {
            let found = Script::read(text).steps.into_iter().find(|step| step.program() == "t");
            assert_eq!(found.map(|step| step.weight), Some(expected), "{text}");
        }
        assert!(Script::read("a 'b").garbled && Script::read(&"( ".repeat(9000)).garbled);
    }
}
