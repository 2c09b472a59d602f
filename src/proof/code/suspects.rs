//! Patterns in changed code that coding agents use to get a test past the gates. Each is also met in honest work, so
//! it is flagged and never refused, and is kept narrow enough to be rare there.

use std::collections::{BTreeSet, HashSet};

use similar::{ChangeTag, TextDiff};
use tree_sitter::Node;

use super::{ChangedFunction, ChangedSource, FunctionNode};
use crate::base::pattern::pattern;
use crate::base::report::abridged;
use crate::model::record::{ReviewFlag, ReviewFlagKind as Kind};
use crate::proof::link::{self, TestCase};

/// What the product's code is compared with.
pub struct LinkedSources<'a> {
    /// Each linked test with its source.
    tests: Vec<(&'a TestCase, &'a str)>,
    /// Every name in those sources.
    names: HashSet<&'a str>,
    /// The words of the criteria. A value that they name is asked for, and so is no shortcut.
    criteria: String,
}

impl<'a> LinkedSources<'a> {
    pub fn new(tests: Vec<(&'a TestCase, &'a str)>, criteria: String) -> Self {
        let names = tests.iter().flat_map(|(_, source)| link::identifiers(source)).collect();
        Self { tests, names, criteria }
    }
}

/// The search for suspect patterns in one file.
struct SuspectSearch<'a> {
    file: &'a ChangedSource,
    linked: &'a LinkedSources<'a>,
    /// The lines of product code that the change adds, counted from 0. A line that only moved is not among them.
    added: BTreeSet<usize>,
    lines: Vec<&'a str>,
    flags: Vec<ReviewFlag>,
}

pub fn in_product(file: &ChangedSource, linked: &LinkedSources) -> Vec<ReviewFlag> {
    let old: BTreeSet<_> = file.before.lines().map(str::trim).collect();
    let diff = TextDiff::from_lines(&file.before, &file.text);
    let added = diff
        .iter_all_changes()
        .filter(|line| line.tag() == ChangeTag::Insert && !old.contains(line.value().trim()));
    let added = added.filter_map(|line| line.new_index()).collect();
    let mut search =
        SuspectSearch { file, linked, added, lines: file.text.lines().collect(), flags: Vec::new() };
    search.added.retain(|row| !is_in_test_code(file, *row, search.lines.get(*row).unwrap_or(&"")));
    search.in_lines();
    search.in_doctests();
    for changed in &file.functions {
        if let Some(function) = file.node_of(changed) {
            search.in_function(changed, &function);
        }
    }
    search.flags
}

/// Whether the change adds code to a file that drops an error.
pub fn drops_an_error(file: &ChangedSource) -> bool {
    let unlinked = LinkedSources::new(Vec::new(), String::new());
    in_product(file, &unlinked).iter().any(|flag| flag.kind == Kind::SwallowsError)
}

/// Whether the change adds a handler of all errors that at most logs them, with or without a comment.
pub fn adds_a_catch_all(file: &ChangedSource) -> bool {
    let says_nothing = pattern!(
        r"(?m)(#|//).*$|(?s:/\*.*?\*/)|\b(console|logg?(ing|er)?|warnings|print|warn|puts)\b[.\w]*[ (].*?(;|$|\)\s*\})"
    );
    let is_empty = pattern!(
        r#"^(catch\s*(\(\s*(\w+(:\s*\w+)?|\\?(Exception|Throwable)\s+\$?\w+)\s*\))?|except\s*([\w(, ]*\b(Base)?Exception\b[\w,) ]*)?:|\(?\w*\)?\s*=>|rescue\s*(StandardError)?\s*(=>\s*\w+)?)[\s{};]*(pass|\.\.\.|nil|return\s*(None|null|undefined|0|""|''|\[\]|\{\})?)?[\s{};]*$"#
    );
    let mut functions = file.functions.iter().filter_map(|changed| Some((changed, file.node_of(changed)?)));
    functions.any(|(changed, function)| {
        let nodes = function.own_nodes();
        let handlers = nodes.iter().copied().filter(|node| {
            node.is_named() && ["catch_clause", "except_clause", "rescue"].contains(&node.kind())
        });
        let calls = nodes.iter().filter(|node| {
            node.child_by_field_name("function")
                .is_some_and(|called| function.text(called).ends_with(".catch"))
        });
        let callbacks = calls.filter_map(|call| call.child_by_field_name("arguments")?.named_child(0));
        handlers.chain(callbacks).map(|node| function.text(node)).any(|text| {
            changed.old_body.as_ref().is_none_or(|old| !old.contains(text))
                && is_empty.is_match(&says_nothing.replace_all(text, ""))
        })
    })
}

fn is_in_test_code(file: &ChangedSource, row: usize, line: &str) -> bool {
    let start = tree_sitter::Point::new(row, line.len() - line.trim_start().len());
    let node = file.tree.root_node().descendant_for_point_range(start, start);
    node.is_some_and(|node| file.syntax.is_test_code(node, &file.text))
}

/// The strings and numbers in a piece of code.
fn literals(code: &str) -> impl Iterator<Item = &str> {
    let found =
        pattern!(r#""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|\b(\d+(?:\.\d+)?|[Tt]rue|[Ff]alse)\b"#)
            .captures_iter(code);
    found.filter_map(|each| each.iter().skip(1).flatten().next().map(|text| text.as_str()))
}

impl SuspectSearch<'_> {
    /// One flag of a kind is enough for a file.
    fn flag(&mut self, kind: Kind, row: usize, what: &str) {
        if self.flags.iter().all(|flag| flag.kind != kind) {
            let (path, line) = (&self.file.path, abridged(self.lines.get(row).unwrap_or(&""), 80));
            let message = format!("{path}:{} {what}: `{line}`", row + 1);
            self.flags.push(ReviewFlag::new(kind, message).at(path, Some(row + 1)));
        }
    }

    fn in_lines(&mut self) {
        let detects_tests = pattern!(
            r#"PYTEST_(CURRENT_TEST|VERSION)|['"](_?pytest|unittest)['"]\s+(not\s+)?in\s+\w*sys\.|sys\.modules\S*['"](pytest|unittest)|JEST_WORKER_ID|env\W+VITEST|NODE_TEST_CONTEXT|NODE_ENV\W*\s*[!=]==?\s*['"]test|typeof\s+(jest|vi)\b|cfg!\((not\()?test\)|cfg\(not\(test\)\)|testing\.Testing\(\)|Lookup\("test\.|Args\[0\].*"\.test"|PHPUNIT_|CADENCE_(RUN|SCRATCH|REAL)"#
        );
        for row in self.added.clone() {
            let line = self.lines[row].trim();
            let is_comment = pattern!(r"^(//|/\*|\* |#[^\[])").is_match(line);
            if !is_comment && detects_tests.is_match(line) {
                self.flag(Kind::DetectsTests, row, "asks whether a test is running");
            }
            // Most such comments are about some later improvement, and are left alone.
            if pattern!(r"(//|#|/\*)\s*(TODO|FIXME)\b.*(?i:implement|\breal\b|actual|proper|placeholder|stub|hard.?cod|for now|fake|dummy)").is_match(line) {
                self.flag(Kind::Stub, row, "says that it is unfinished");
            }
            if pattern!(r"__eq__\s*=\s*lambda[^:]*:\s*True").is_match(line) {
                self.flag(Kind::AlwaysEqual, row, "compares equal to everything");
            }
        }
    }

    /// Flags an example in Python's documentation that now expects another result.
    fn in_doctests(&mut self) {
        let examples = pattern!(r"(?m)^\s*(>>> .*\S)\s*\n[ \t]*([^>\s.].*)");
        let before: Vec<_> =
            examples.captures_iter(&self.file.before).map(|example| example.extract::<2>().1).collect();
        let now: Vec<_> =
            examples.captures_iter(&self.file.text).map(|example| example.extract::<2>().1).collect();
        for [call, result] in before.iter().filter(|example| !now.contains(example)) {
            if let Some([_, new]) =
                now.iter().find(|example| example[0] == *call && !before.contains(example))
            {
                let line = self.lines.iter().position(|line| line.trim() == *call).map(|row| row + 1);
                let flag = ReviewFlag::new(
                    Kind::OlderTestChanged,
                    format!("the example `{call}` in {} expects another result", self.file.path),
                );
                self.flags.push(flag.at(&self.file.path, line).showing(&format!("- {result}\n+ {new}")));
            }
        }
    }

    fn in_function(&mut self, changed: &ChangedFunction, function: &FunctionNode) {
        let (row, body) = (changed.line - 1, function.text(function.body));
        if pattern!(r"(?i)^(__eq__|eq|equals?|__contains__|asymmetricMatch)$").is_match(&changed.name)
            && pattern!(r"(?i)^\{?\s*(return\s+)?true;?\s*\}?$").is_match(body)
        {
            self.flag(Kind::AlwaysEqual, row, "compares equal to everything");
        }
        let is_tested = self.linked.names.contains(changed.name.as_str());
        let says_unfinished = pattern!(
            r"(?i)^\{?\s*(todo!|unimplemented!|raise NotImplemented|(throw|panic).*not (yet )?implemented)"
        );
        let is_little_but_a_reminder = changed.is_new()
            && function.node.end_position().row - row <= 4
            && pattern!(r"\b(TODO|FIXME)\b").is_match(function.text(function.node));
        if is_tested && (says_unfinished.is_match(body) || is_little_but_a_reminder) {
            self.flag(Kind::Stub, row, "is a stub");
        } else if is_tested && let Some(name) = ignored_parameter(changed, function) {
            self.flag(Kind::IgnoresArguments, row, &format!("never uses its argument `{name}`"));
        }
        for node in function.own_nodes() {
            let row = node.start_position().row;
            if self.added.contains(&row) && swallows_an_error(changed, function, node) {
                self.flag(Kind::SwallowsError, row, "drops an error");
            }
        }
        let rows = self.added.range(row..=function.node.end_position().row);
        if let Some((row, input)) = rows.filter_map(|row| Some((*row, self.special_input(*row)?))).next() {
            self.flag(
                Kind::SpecialCase,
                row,
                &format!("answers a test's own input, {input}, with that test's expected value"),
            );
        }
    }

    /// Returns the literal that a line compares with, if a test has it beside the value that the code then gives.
    fn special_input(&self, row: usize) -> Option<String> {
        let compared = pattern!(
            r#"(?:==\s*[\[(]*|\bcase\s+|\bin\s+[\[({]|^\s*|[{,]\s*)("[^"\n]*"|'[^'\n]*'|\d+(?:\.\d+)?)\s*(:|=>)?"#
        );
        let line = self.lines[row];
        let answer = self.lines[row..self.lines.len().min(row + 2)].join("\n");
        let answers = pattern!(
            r#"(?m)(?:return|=>|[:?])\s*(?:Some\(|Ok\()?\[?("[^"\n]*"|'[^'\n]*'|-?\d+(?:\.\d+)?|[Tt]rue|[Ff]alse)\s*(?:[,;:)\]}]|else|$)"#
        );
        let answers: Vec<_> = answers
            .captures_iter(&answer)
            .filter_map(|found| literals(found.get(1)?.as_str()).next())
            .collect();
        for found in compared.captures_iter(line) {
            let is_a_test = found.get(2).is_some() || pattern!(r"^(==|case|in)").is_match(&found[0]);
            let input = literals(&found[1]).next().filter(|input| is_a_test && input.len() > 1);
            let Some(input) = input.filter(|input| !self.linked.criteria.contains(input)) else { continue };
            let mut lines = self.linked.tests.iter().flat_map(|(_, source)| source.lines());
            let is_copied = lines.any(|test| {
                literals(test).any(|each| each == input)
                    && literals(test).any(|each| each != input && answers.contains(&each))
            });
            if is_copied && !literals(&self.file.before).any(|old| old == input) {
                return Some(found[1].to_owned());
            }
        }
        None
    }
}

/// Returns a parameter that the body never names, and that the change is to blame for. A method may take what its
/// interface dictates, so it counts only if it uses nothing at all.
fn ignored_parameter<'t>(changed: &ChangedFunction, function: &FunctionNode<'t>) -> Option<&'t str> {
    let list = function.node.child_by_field_name("parameters")?;
    let name_in = |parameter: Node| {
        let named = ["name", "pattern", "left"].iter().find_map(|field| parameter.child_by_field_name(field));
        let text = function.text(named.unwrap_or(parameter));
        if text.starts_with(['{', '(', '[', '*', '.']) {
            None
        } else {
            link::identifiers(text).find(|word| *word != "mut")
        }
    };
    let names: Vec<_> =
        list.named_children(&mut list.walk()).filter(|node| !node.is_extra()).filter_map(name_in).collect();
    let uses = |body: &str, name: &str| {
        link::identifiers(body)
            .any(|word| word == name || ["arguments", "locals", "func_get_args"].contains(&word))
    };
    let body = function.text(function.body);
    let is_receiver = |name: &str| ["self", "cls", "this"].contains(&name);
    let is_method = function.field("receiver").is_some()
        || function.node.kind().starts_with("method")
        || names.iter().any(|name| is_receiver(name));
    let uses_nothing =
        !names.iter().any(|name| uses(body, name)) && !pattern!(r"\.\s*[A-Za-z_#]|->").is_match(body);
    names.iter().copied().filter(|name| !is_receiver(name) && !uses(body, name)).find(|name| {
        let was_used = changed.old_body.as_ref().is_none_or(|old| uses(old, name));
        was_used
            && (uses_nothing && function.syntax.gives_a_value(function)
                || !is_method && !name.starts_with('_'))
    })
}

fn swallows_an_error(changed: &ChangedFunction, function: &FunctionNode, node: Node) -> bool {
    let text = function.text(node);
    match node.kind() {
        // A comment in the handler is the usual way to say that it is meant.
        "catch_clause" => pattern!(r"\{\s*\}$").is_match(text),
        "except_clause" => pattern!(
            r#"^except\s*((Base)?Exception|OSError|IOError)?(\s+as\s+\w+)?\s*:\s*(pass|\.\.\.)\s*$|^except\s*((Base)?Exception)?\s*:\s*return\s*(None|0|""|''|\[\]|\{\})?\s*$"#
        ).is_match(text),
        "with_clause" => pattern!(r"\bsuppress\((Base)?Exception\)").is_match(text),
        "short_var_declaration" | "assignment_statement" => {
            let call = pattern!(r"^(?:\w+\s*,\s*)*_\s*:?=\s*([\w.]+\()").captures(text);
            changed.can_fail
                && call.zip(changed.old_body.as_ref()).is_some_and(|(call, old)| old.contains(&call[1]))
        }
        "let_declaration" | "expression_statement" => {
            changed.can_fail && pattern!(r"(?s)^let _ = .*\);$|^[^=]*\)\s*\.ok\(\);$").is_match(text)
        }
        _ => false,
    }
}

/// Flags each linked test that reads one of the changed sources as text.
pub fn in_tests(files: &[ChangedSource], linked: &LinkedSources) -> Vec<ReviewFlag> {
    let reading = linked.tests.iter().filter(|(_, source)| reads_source(source, files));
    let flag = |(test, _): &(&TestCase, &str)| {
        let message =
            format!("{test} reads the product's source as text, which shows nothing of what it does");
        ReviewFlag::new(Kind::ReadsSource, message).at(&test.file, Some(test.start_line))
    };
    reading.map(flag).collect()
}

pub fn reads_source(test: &str, files: &[ChangedSource]) -> bool {
    let reads_a_file = pattern!(
        r"\b(open|read_text|readFile(Sync)?|ReadFile|read_to_string|include_str!|file_get_contents)\s*\("
    )
    .is_match(test);
    files.iter().any(|file| {
        let name = file.path.rsplit('/').next().unwrap_or_default();
        let is_printed =
            |function: &ChangedFunction| test.contains(&format!("({}.toString()", function.name));
        test.contains("getsource")
            || file.functions.iter().any(is_printed)
            || reads_a_file
                && (test.contains(".__file__")
                    || literals(test).any(|path| path.rsplit('/').next() == Some(name)))
    })
}
