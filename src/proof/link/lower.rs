//! Turns a parser's tree into [`Node`]s, by a table that each dialect gives.

use std::sync::Arc;

use super::languages::Language;
use super::syntax::{Item, Kind, Node, Span};

pub type Raw<'t> = tree_sitter::Node<'t>;

/// Code nested deeper is not read, which bounds every later recursion.
const MAX_DEPTH: usize = 120;

/// How to read one kind of node. Strings are the names of its fields.
pub enum Shape {
    /// A node of this kind, with all the children.
    Plain(Kind),
    /// Stands for its only child, as parentheses do.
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
    /// Empty when all of the module's names come into scope.
    pub local: String,
    /// The name that it has in its module; `None` for the module itself.
    pub original: Option<String>,
    pub origin: String,
}

pub struct Lowering<'s> {
    source: &'s str,
    language: &'static dyn Language,
    depth: usize,
    pub imports: Vec<Import>,
}

pub fn parts(raw: Raw) -> Vec<Raw> {
    raw.named_children(&mut raw.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

pub fn descendants(raw: Raw) -> impl Iterator<Item = Raw> {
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

    pub fn text(&self, raw: Raw) -> &'s str {
        self.source.get(raw.byte_range()).unwrap_or_default()
    }

    pub fn field_text(&self, raw: Raw, field: &str) -> Option<&'s str> {
        raw.child_by_field_name(field).map(|child| self.text(child))
    }

    pub fn field(&mut self, raw: Raw, field: &str) -> Option<Node> {
        raw.child_by_field_name(field).map(|child| self.node(child))
    }

    pub fn import(&mut self, local: &str, original: Option<&str>, origin: &str) {
        let origin = origin.trim_matches(['"', '\'', '`']).to_owned();
        self.imports.push(Import { local: local.to_owned(), original: original.map(str::to_owned), origin });
    }

    pub fn children(&mut self, raw: Raw) -> Vec<Node> {
        attach_markers(parts(raw).into_iter().map(|child| self.node(child)).collect())
    }

    /// The children of a field, such as the statements of a body.
    pub fn contents(&mut self, raw: Raw, field: &str) -> Vec<Node> {
        raw.child_by_field_name(field).map(|child| self.children(child)).unwrap_or_default()
    }

    pub fn node(&mut self, raw: Raw) -> Node {
        let mut node = None;
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let language = self.language;
            node = language.lower(self, raw).or_else(|| self.shaped(raw));
            self.depth -= 1;
        }
        node.unwrap_or_else(|| Node::new(Kind::Sequence, raw.byte_range(), []))
    }

    fn shaped(&mut self, raw: Raw) -> Option<Node> {
        let (kind, children) = match self.language.shape(raw.kind()) {
            Shape::Ignored => return None,
            Shape::Plain(kind) => (kind, self.children(raw)),
            Shape::Wrapper => match <[Node; 1]>::try_from(self.children(raw)) {
                Ok([only]) => return Some(only),
                Err(children) => (Kind::Sequence, children),
            },
            Shape::Literal => (literal(self.text(raw)), Vec::new()),
            Shape::Text => self.string(raw),
            Shape::Name => (Kind::Name(self.text(raw).to_owned()), Vec::new()),
            Shape::Member(object, name) => {
                let name = self.field_text(raw, name)?.to_owned();
                match self.field(raw, object) {
                    Some(object) => (Kind::Member(name), vec![object]),
                    None => (Kind::Name(name), Vec::new()),
                }
            }
            Shape::Call => (self.field(raw, "function")).map(|callee| self.call(raw, callee))?,
            Shape::MethodCall(object) => {
                let name = Kind::Member(self.field_text(raw, "name")?.to_owned());
                let callee = Node::new(name, raw.byte_range(), self.field(raw, object));
                self.call(raw, callee)
            }
            Shape::Operator => {
                let signs: Vec<_> = raw.children(&mut raw.walk()).filter(|child| !child.is_named()).collect();
                (Kind::Operator(signs.into_iter().map(|sign| self.text(sign)).collect()), self.children(raw))
            }
            Shape::Function => {
                (Kind::Function(self.item(raw, "name")), self.field(raw, "body").into_iter().collect())
            }
            Shape::Scope(name) => (Kind::Scope(self.item(raw, name)), self.contents(raw, "body")),
            Shape::If => {
                let mut children = self.children(raw);
                if raw.child_by_field_name("initializer").is_some() && !children.is_empty() {
                    let rest = children.split_off(1);
                    children.push(Node::new(Kind::If, raw.byte_range(), rest));
                    (Kind::Sequence, children)
                } else {
                    (Kind::If, children)
                }
            }
            Shape::Bind(target, value) => match (self.field(raw, target)?, self.field(raw, value)) {
                (target, Some(value)) => (Kind::Bind, vec![target, value]),
                (target, None) => (Kind::Assign, vec![target]),
            },
        };
        Some(Node::new(kind, raw.byte_range(), children))
    }

    fn call(&mut self, raw: Raw, callee: Node) -> (Kind, Vec<Node>) {
        (Kind::Call, std::iter::once(callee).chain(self.contents(raw, "arguments")).collect())
    }

    fn item(&mut self, raw: Raw, name: &str) -> Arc<Item> {
        let name = raw.child_by_field_name(name);
        let parameters = raw.child_by_field_name("parameters").map(parts).unwrap_or_default();
        let parameters = parameters.into_iter().chain(raw.child_by_field_name("parameter"));
        let receiver = self.field_text(raw, "receiver");
        Arc::new(Item {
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

    fn string(&mut self, raw: Raw) -> (Kind, Vec<Node>) {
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
        (Kind::Text(pieces), holes)
    }
}

fn literal(text: &str) -> Kind {
    let falsy = super::words::among("false null nil none undefined", &text.to_ascii_lowercase());
    Kind::Literal(!falsy && text.parse() != Ok(0.0))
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
pub fn attach_markers(nodes: Vec<Node>) -> Vec<Node> {
    let mut attached = Vec::with_capacity(nodes.len());
    let mut pending: Vec<Node> = Vec::new();
    for mut node in nodes {
        if node.kind == Kind::Marker {
            pending.push(node);
            continue;
        }
        if let (Kind::Function(item) | Kind::Scope(item), Some(first)) = (&mut node.kind, pending.first()) {
            node.span = Span { start: first.span.start, ..node.span };
            Arc::make_mut(item).markers.extend(pending.iter().flat_map(|marker| marker.children.to_vec()));
        }
        pending.clear();
        attached.push(node);
    }
    attached
}
