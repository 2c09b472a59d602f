//! Go: `testing`, testify, gomega, quicktest and `is`.

mod isolate;
mod locals;
use regex::Regex;

use super::{BuildCondition, Language, declare_call, declare_item};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::Title;
use crate::proof::link::assertions::CallEffect;
use crate::proof::link::discover::DeclaredEntry;
use crate::proof::link::layout::TestLayout;
use crate::proof::link::lower::{Lowering, NodeShape, RawNode};
use crate::proof::link::outline::EntryRole;
use crate::proof::link::paths::{FileList, folder};
use crate::proof::link::syntax::{ByteSpan, CallChain, ChainLink, NodeKind, SyntaxNode};
use crate::proof::link::unit::SourceUnit;
use crate::proof::link::words::{arity, has_word, is_one_of};

/// The Go language.
pub struct Go;

impl Language for Go {
    fn ecosystem(&self) -> &'static Ecosystem {
        &ecosystem::GO
    }

    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_go::LANGUAGE.into()
    }

    fn shape(&self, kind: &str) -> NodeShape {
        match kind {
            "true" | "false" | "nil" | "int_literal" | "float_literal" | "rune_literal" => NodeShape::Literal,
            "interpreted_string_literal" | "raw_string_literal" => NodeShape::Text,
            "identifier" => NodeShape::Name,
            "selector_expression" => NodeShape::Member("operand", "field"),
            "call_expression" => NodeShape::Call,
            "binary_expression" | "unary_expression" => NodeShape::Operator,
            "function_declaration" | "method_declaration" | "func_literal" => NodeShape::Function,
            "if_statement" => NodeShape::If,
            "for_statement" | "expression_case" | "type_case" | "communication_case" | "default_case" => {
                NodeShape::Plain(NodeKind::Branch)
            }
            "short_var_declaration" => NodeShape::Bind("left", "right"),
            "const_spec" => NodeShape::Bind("name", "value"),
            "assignment_statement"
            | "inc_statement"
            | "dec_statement"
            | "range_clause"
            | "receive_statement" => NodeShape::Plain(NodeKind::Assign),
            "return_statement" | "break_statement" | "continue_statement" => NodeShape::Plain(NodeKind::Exit),
            "expression_statement" | "parenthesized_expression" | "expression_list" => NodeShape::Wrapper,
            _ => NodeShape::Plain(NodeKind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: RawNode) -> Option<SyntaxNode> {
        if raw.kind() == "import_spec" {
            let path = lowering.field_text(raw, "path")?.trim_matches('"');
            let local = lowering.field_text(raw, "name").or(path.rsplit('/').next())?;
            lowering.import(local.trim_matches('.'), None, path);
        }
        None
    }

    fn declare(
        &self,
        unit: &SourceUnit,
        node: &SyntaxNode,
        within: Option<EntryRole>,
    ) -> Option<DeclaredEntry> {
        let Some(item) = node.function() else { return within.and_then(|_| subtest(unit, node)) };
        let is =
            |prefix| item.name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
        let takes = |handle| matches!(&item.parameters[..], [only] if only.ends_with(handle));
        let mut declared = declare_item(EntryRole::Test, node, item, None);
        if item.receiver.is_some() {
            declared.entry.implied_suite = Some(Title::Computed(vec!["Test".to_owned(), String::new()]));
            return is("Test").then_some(declared);
        }
        if is("Example") {
            let is_output = |comment: &ByteSpan| {
                let text = unit.text(comment).trim_start_matches(['/', '*']).trim_start().to_lowercase();
                text.starts_with("output:") || text.starts_with("unordered output:")
            };
            declared.entry.asserts = unit.comments_in(node.span.clone()).any(is_output);
            return Some(declared);
        }
        (is("Test") && takes("T") || is("Fuzz") && takes("F")).then_some(declared)
    }

    fn build_conditions(&self, source: &str) -> Vec<BuildCondition> {
        let constraints = pattern!(r"(?m)^//go:build .*").find_iter(source);
        constraints
            .map(|line| BuildCondition { text: line.as_str().to_owned(), governs: 0..source.len() })
            .collect()
    }

    fn skips_all(&self, unit: &SourceUnit, body: &SyntaxNode) -> Option<ByteSpan> {
        let never_builds = |comment: &&ByteSpan| {
            let text = unit.text(comment);
            let constraint = text.strip_prefix("//go:build ").or(text.strip_prefix("// +build "));
            constraint.is_some_and(|tags| !tags.contains("||") && is_one_of(tags, "ignore"))
        };
        unit.comments_in(0..body.children.first()?.span.start).find(never_builds).cloned()
    }

    fn effect<'a>(&self, unit: &'a SourceUnit, chain: &CallChain<'a>) -> Option<CallEffect<'a>> {
        let last = chain.links.last().filter(|last| last.call.is_some())?;
        let is_subject = |link: &ChainLink| {
            is_one_of("Expect Ω Eventually Consistently", link.name) && link.call.is_some()
        };
        if let Some(at) = chain.links[..chain.links.len() - 1].iter().position(is_subject) {
            return Some(CallEffect::of_matchers(
                chain.links[at].arguments().first(),
                &chain.links[at + 1..],
            ));
        }
        match last.name {
            "panic" => Some(CallEffect::Throws),
            _ if !last.receiver.is_some_and(|receiver| is_handle(unit, receiver)) => None,
            "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow" => Some(CallEffect::Fails),
            "Skip" | "Skipf" | "SkipNow" => Some(CallEffect::Skips),
            _ => None,
        }
    }

    fn presumed_effect<'a>(
        &self,
        unit: &'a SourceUnit,
        chain: &CallChain<'a>,
        link: &ChainLink<'a>,
    ) -> Option<CallEffect<'a>> {
        let arguments = link.arguments();
        let is_handed = arguments.iter().any(|argument| is_handle(unit, argument));
        let is_constructor = link.name.starts_with("New") || link.name == "RegisterTestingT";
        let is_accessor = arguments.is_empty() && is_one_of("Require Assert Expect", link.name);
        if is_constructor || is_accessor || link.name == "Expect" || is_one_of("fmt log", chain.root()) {
            return Some(CallEffect::Nothing);
        }
        let operands = match arguments {
            [first, rest @ ..] if is_handle(unit, first) => rest,
            _ => arguments,
        };
        let is_verb =
            arity(link.name).is_some() || has_word(link.name, "err error panics eventually fail eq");
        let asserts = is_handed || is_verb && !operands.is_empty() && is_checker(unit, chain, link);
        asserts.then(|| CallEffect::of_assertion(link.name, operands))
    }

    /// An import path is a module path followed by a folder, so ever shorter tails of it are tried as
    /// the folder.
    fn locate<'f>(&self, _: &SourceUnit, origin: &str, files: FileList<'f>) -> Vec<&'f str> {
        let tails = origin.match_indices('/').map(|(at, _)| format!("{}/", &origin[at + 1..]));
        tails.map(|folder| package(&folder, files)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn neighbours<'f>(&self, unit: &SourceUnit, files: FileList<'f>) -> Vec<&'f str> {
        package(folder(&unit.file), files)
    }

    fn may_define(&self, source: &str, name: &str) -> bool {
        source.match_indices(name).any(|(at, _)| {
            let before = &source[..at];
            (before.ends_with("func ") || before.ends_with(") "))
                && source[at + name.len()..].starts_with(['(', '['])
        })
    }

    fn relays_imports(&self) -> bool {
        false
    }
}

impl TestLayout for Go {
    fn is_test_file_name(&self, name: &str) -> bool {
        name.ends_with("_test.go")
    }

    fn import_pattern(&self) -> Option<&'static Regex> {
        Some(pattern!(r#"(?m)^\s*(?:import\s+)?(?:\w+\s+)?"([\w.-]+/[\w./-]+)"\s*$"#))
    }

    fn shares_names_within_folder(&self) -> bool {
        true
    }
}

fn package<'f>(home: &str, files: FileList<'f>) -> Vec<&'f str> {
    files.starting_with(home).filter(|file| file.ends_with(".go") && folder(file) == home).collect()
}

/// Whether `node` is the test's `t`, under any name.
fn is_handle(unit: &SourceUnit, node: &SyntaxNode) -> bool {
    CallChain::of(node).links.last().is_some_and(|last| match last.receiver {
        None => last.call.is_none() && (last.name == "t" || unit.handles.contains(last.name)),
        Some(_) => is_one_of("t T tb TB", last.name),
    })
}

/// Whether the receiver carries `t` with it: a testify suite, or the result of `is.New(t)`.
fn is_checker(unit: &SourceUnit, chain: &CallChain, link: &ChainLink) -> bool {
    let Some(receiver) = link.receiver else { return false };
    let made_from_handle = |node: &SyntaxNode| {
        node.kind == NodeKind::Call
            && (node.children.iter().skip(1).any(|argument| is_handle(unit, argument))
                || CallChain::of(node)
                    .links
                    .last()
                    .is_some_and(|last| is_one_of("Require Assert", last.name)))
    };
    let local = unit.visible(chain.root(), receiver.span.start);
    let in_suite = unit.imports.iter().any(|import| import.origin.ends_with("/suite"));
    made_from_handle(receiver)
        || local.map_or(in_suite && chain.origin.is_none(), |local| made_from_handle(&local.value))
}

fn subtest(unit: &SourceUnit, node: &SyntaxNode) -> Option<DeclaredEntry> {
    let chain = CallChain::of(node);
    let run = chain.links.last().filter(|last| last.name == "Run" && node.kind == NodeKind::Call)?;
    let [name, body] = run.arguments() else { return None };
    let is_titled_closure =
        body.function().is_some_and(|item| item.parameters.len() < 2) && name.name() != Some("ctx");
    if !is_titled_closure && !is_handle(unit, run.receiver?) {
        return None;
    }
    let title = match &CallChain::of(name).links[..] {
        [_, format] if format.name == "Sprintf" => Title::of_format(&format.arguments().first()?.pieces()),
        _ => Title::of(name.pieces()),
    };
    Some(declare_call(EntryRole::Test, node, title, name.span.clone(), Some(body)))
}
