//! Turns a parser's tree into [`SyntaxNode`]s, by the shapes that its language gives.

use std::sync::Arc;

use super::languages::Language;
use super::syntax::{ByteSpan, ItemHeading, NodeKind, SyntaxNode};

/// A node of tree-sitter's own tree.
pub type RawNode<'t> = tree_sitter::Node<'t>;

/// The limit on nesting. Deeper code is not read, which bounds every later recursion.
const MAX_DEPTH: usize = 120;

/// The rule for converting one kind of tree-sitter node. Its strings are the names of the node's fields.
pub enum NodeShape {
    /// A node of this kind, with all the children.
    Plain(NodeKind),
    /// The node is replaced by its only child, as parentheses are.
    Wrapper,
    Literal,
    Text,
    Name,
    Member(&'static str, &'static str),
    Call,
    /// A call with the object and the method's name in one node.
    MethodCall(&'static str),
    Operator,
    Function,
    Scope(&'static str),
    If,
    Bind(&'static str, &'static str),
    Ignored,
}

/// A name that another file or a library provides.
#[derive(Debug)]
pub struct Import {
    /// The name that this file uses; empty when all of the module's names come into scope.
    pub local: String,
    /// The name that it has in its module; `None` for the module itself.
    pub original: Option<String>,
    pub origin: String,
}

/// The conversion of one file's tree, which also collects the file's imports.
pub struct Lowering<'s> {
    source: &'s str,
    language: &'static dyn Language,
    depth: usize,
    pub imports: Vec<Import>,
}

/// The named children of a node, without comments.
pub fn parts(raw: RawNode) -> Vec<RawNode> {
    raw.named_children(&mut raw.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

pub fn descendants(raw: RawNode) -> impl Iterator<Item = RawNode> {
    let mut cursor = Some(raw.walk());
    std::iter::from_fn(move || {
        let walker = cursor.as_mut()?;
        let node = walker.node();
        if !walker.goto_first_child() {
            while !walker.goto_next_sibling() {
                if !walker.goto_parent() {
                    cursor = None;
                    break;
                }
            }
        }
        Some(node)
    })
}

impl<'s> Lowering<'s> {
    pub fn new(source: &'s str, language: &'static dyn Language) -> Self {
        Self { source, language, depth: 0, imports: Vec::new() }
    }

    pub fn text(&self, raw: RawNode) -> &'s str {
        self.source.get(raw.byte_range()).unwrap_or_default()
    }

    pub fn field_text(&self, raw: RawNode, field: &str) -> Option<&'s str> {
        raw.child_by_field_name(field).map(|child| self.text(child))
    }

    pub fn field(&mut self, raw: RawNode, field: &str) -> Option<SyntaxNode> {
        raw.child_by_field_name(field).map(|child| self.node(child))
    }

    pub fn import(&mut self, local: &str, original: Option<&str>, origin: &str) {
        let origin = origin.trim_matches(['"', '\'', '`']).to_owned();
        self.imports.push(Import { local: local.to_owned(), original: original.map(str::to_owned), origin });
    }

    pub fn children(&mut self, raw: RawNode) -> Vec<SyntaxNode> {
        attach_markers(parts(raw).into_iter().map(|child| self.node(child)).collect())
    }

    /// The children of a field, such as the statements of a body.
    pub fn contents(&mut self, raw: RawNode, field: &str) -> Vec<SyntaxNode> {
        raw.child_by_field_name(field).map(|child| self.children(child)).unwrap_or_default()
    }

    pub fn node(&mut self, raw: RawNode) -> SyntaxNode {
        let mut node = None;
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let language = self.language;
            node = language.lower(self, raw).or_else(|| self.shaped(raw));
            self.depth -= 1;
        }
        node.unwrap_or_else(|| SyntaxNode::new(NodeKind::Sequence, raw.byte_range(), []))
    }

    fn shaped(&mut self, raw: RawNode) -> Option<SyntaxNode> {
        let (kind, children) = match self.language.shape(raw.kind()) {
            NodeShape::Ignored => return None,
            NodeShape::Plain(kind) => (kind, self.children(raw)),
            NodeShape::Wrapper => match <[SyntaxNode; 1]>::try_from(self.children(raw)) {
                Ok([only]) => return Some(only),
                Err(children) => (NodeKind::Sequence, children),
            },
            NodeShape::Literal => (literal(self.text(raw)), Vec::new()),
            NodeShape::Text => self.string(raw),
            NodeShape::Name => (NodeKind::Name(self.text(raw).to_owned()), Vec::new()),
            NodeShape::Member(object, name) => {
                let name = self.field_text(raw, name)?.to_owned();
                match self.field(raw, object) {
                    Some(object) => (NodeKind::Member(name), vec![object]),
                    None => (NodeKind::Name(name), Vec::new()),
                }
            }
            NodeShape::Call => (self.field(raw, "function")).map(|callee| self.call(raw, callee))?,
            NodeShape::MethodCall(object) => {
                let name = NodeKind::Member(self.field_text(raw, "name")?.to_owned());
                let callee = SyntaxNode::new(name, raw.byte_range(), self.field(raw, object));
                self.call(raw, callee)
            }
            NodeShape::Operator => {
                let signs: Vec<_> = raw.children(&mut raw.walk()).filter(|child| !child.is_named()).collect();
                (
                    NodeKind::Operator(signs.into_iter().map(|sign| self.text(sign)).collect()),
                    self.children(raw),
                )
            }
            NodeShape::Function => {
                (NodeKind::Function(self.item(raw, "name")), self.field(raw, "body").into_iter().collect())
            }
            NodeShape::Scope(name) => (NodeKind::Scope(self.item(raw, name)), self.contents(raw, "body")),
            NodeShape::If => {
                let mut children = self.children(raw);
                if raw.child_by_field_name("initializer").is_some() && !children.is_empty() {
                    let rest = children.split_off(1);
                    children.push(SyntaxNode::new(NodeKind::If, raw.byte_range(), rest));
                    (NodeKind::Sequence, children)
                } else {
                    (NodeKind::If, children)
                }
            }
            NodeShape::Bind(target, value) => match (self.field(raw, target)?, self.field(raw, value)) {
                (target, Some(value)) => (NodeKind::Bind, vec![target, value]),
                (target, None) => (NodeKind::Assign, vec![target]),
            },
        };
        Some(SyntaxNode::new(kind, raw.byte_range(), children))
    }

    fn call(&mut self, raw: RawNode, callee: SyntaxNode) -> (NodeKind, Vec<SyntaxNode>) {
        (NodeKind::Call, std::iter::once(callee).chain(self.contents(raw, "arguments")).collect())
    }

    fn item(&mut self, raw: RawNode, name: &str) -> Arc<ItemHeading> {
        let name = raw.child_by_field_name(name);
        let parameters = raw.child_by_field_name("parameters").map(parts).unwrap_or_default();
        let parameters = parameters.into_iter().chain(raw.child_by_field_name("parameter"));
        let receiver = self.field_text(raw, "receiver");
        Arc::new(ItemHeading {
            name: name.map(|name| self.text(name).to_owned()).unwrap_or_default(),
            parameters: parameters.map(|parameter| self.text(parameter).to_owned()).collect(),
            receiver: receiver.and_then(|text| super::words::identifiers(text).next_back()).map(Into::into),
            heading_end: name.map_or(raw.start_byte(), |name| name.end_byte()),
            markers: self
                .contents(raw, "attributes")
                .iter()
                .flat_map(|group| group.children.to_vec())
                .collect(),
        })
    }

    fn string(&mut self, raw: RawNode) -> (NodeKind, Vec<SyntaxNode>) {
        let (mut pieces, mut piece, mut holes) = (Vec::new(), String::new(), Vec::new());
        for part in parts(raw) {
            match part.kind() {
                "string_start" | "string_end" => {}
                "escape_sequence" => piece.extend(unescape(self.text(part))),
                kind if kind.ends_with("_content") || kind == "string_fragment" => {
                    piece.push_str(self.text(part));
                }
                _ => {
                    pieces.push(std::mem::take(&mut piece));
                    holes.push(self.node(part));
                }
            }
        }
        pieces.push(piece);
        (NodeKind::Text(pieces), holes)
    }
}

fn literal(text: &str) -> NodeKind {
    let falsy = super::words::is_one_of("false null nil none undefined", &text.to_ascii_lowercase());
    NodeKind::Literal(!falsy && text.parse() != Ok(0.0))
}

fn unescape(sequence: &str) -> Option<char> {
    let mut chars = sequence.strip_prefix('\\')?.chars();
    match chars.next()? {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        '\n' | '\r' => None,
        'x' | 'u' | 'U' => {
            u32::from_str_radix(chars.as_str().trim_matches(['{', '}']), 16).ok().and_then(char::from_u32)
        }
        other => Some(other),
    }
}

/// Moves each run of markers into the item below it, and widens the item to include them.
pub fn attach_markers(nodes: Vec<SyntaxNode>) -> Vec<SyntaxNode> {
    let mut attached = Vec::with_capacity(nodes.len());
    let mut pending: Vec<SyntaxNode> = Vec::new();
    for mut node in nodes {
        if node.kind == NodeKind::Marker {
            pending.push(node);
            continue;
        }
        if let (NodeKind::Function(item) | NodeKind::Scope(item), Some(first)) =
            (&mut node.kind, pending.first())
        {
            node.span = ByteSpan { start: first.span.start, ..node.span };
            Arc::make_mut(item).markers.extend(pending.iter().flat_map(|marker| marker.children.to_vec()));
        }
        pending.clear();
        attached.push(node);
    }
    attached
}
