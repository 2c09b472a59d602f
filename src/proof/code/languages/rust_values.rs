//! Writes Rust expressions for wrong and empty values, going by a type as it is written. Rust cannot look at a type
//! while it runs, so only the standard types and those of the same file are known.

use tree_sitter::Node;

use crate::base::pattern::pattern;
use crate::proof::code::FunctionNode;
use crate::proof::link;

const OTHER_LETTERS: &str = "{ let mut s = v.clone(); s.clear(); \
    for c in v.chars() { s.push(if !c.is_alphanumeric() { c } else if c == 'x' { 'y' } else { 'x' }); } \
    if s == v { s + \"x\" } else { s } }";

/// The values for the types in one function's signature.
pub struct RustValues<'t> {
    pub function: FunctionNode<'t>,
    /// Whether the first of the two kinds of wrong answer is wanted.
    pub is_first: bool,
}

impl<'t> RustValues<'t> {
    /// Splits a type into its name without a path, and its arguments without lifetimes.
    fn parts(&self, written: Node<'t>) -> (&'t str, Vec<Node<'t>>) {
        let types = |list: Node<'t>| {
            Vec::from_iter(list.named_children(&mut list.walk()).filter(|node| node.kind() != "lifetime"))
        };
        let name = |node: Option<Node>| {
            node.and_then(|node| self.function.text(node).rsplit("::").next()).unwrap_or_default()
        };
        match written.kind() {
            "generic_type" => (
                name(written.child_by_field_name("type")),
                written.child_by_field_name("type_arguments").map(types).unwrap_or_default(),
            ),
            "tuple_type" => ("(,)", types(written)),
            "reference_type" if pattern!(r"^&('\w+ )?str$").is_match(self.function.text(written)) => {
                ("&str", Vec::new())
            }
            "reference_type" => ("&", Vec::new()),
            _ => (name(Some(written)), Vec::new()),
        }
    }

    pub fn empty(&self, written: Node<'t>) -> Option<String> {
        Some(match self.parts(written) {
            ("Result", types) => {
                format!("Ok({})", types.first().map_or(Some("()".into()), |ok| self.empty(*ok))?)
            }
            ("(,)", types) if types.iter().any(|each| self.empty(*each).is_none()) => return None,
            ("Option" | "Vec" | "String" | "&str" | "Cow" | "(,)" | "()" | "HashMap" | "BTreeMap", _) => {
                "Default::default()".into()
            }
            _ if written.kind() == "primitive_type" => "Default::default()".into(),
            _ => return None,
        })
    }

    /// Returns an expression that turns the variable `v` into another value of this type.
    pub fn wrong(&self, written: Node<'t>, depth: usize) -> Option<String> {
        let (name, types) = self.parts(written);
        let inner = |node: &Node<'t>| if depth < 4 { self.wrong(*node, depth + 1) } else { None };
        let (factor, step) = if self.is_first { (1, 1) } else { (3, 100) };
        Some(match (name, &types[..]) {
            ("bool", _) => "!v".into(),
            ("char", _) => "if v == 'x' { 'y' } else { 'x' }".into(),
            ("f32" | "f64", _) => format!("v * {factor}.0 + {step}.0"),
            _ if written.kind() == "primitive_type" => {
                format!("v.wrapping_mul({factor}).wrapping_add({step})")
            }
            ("String", _) if self.is_first => OTHER_LETTERS.into(),
            ("String", _) => "v + \"x\"".into(),
            ("&str", _) => "if v == \"wrong\" { \"other\" } else { \"wrong\" }".into(),
            ("Cow", [text]) if self.function.text(*text) == "str" => {
                format!("{{ let v = v.into_owned(); ({OTHER_LETTERS}).into() }}")
            }
            ("Duration", _) => {
                format!("v.saturating_add(<{}>::from_secs({step}))", self.function.text(written))
            }
            ("PathBuf", _) => "v.join(\"x\")".into(),
            ("Ordering", _) => {
                format!("if v.is_eq() {{ <{}>::Less }} else {{ v.reverse() }}", self.function.text(written))
            }
            ("Option", [some]) => {
                let other = self.empty(*some).map_or("None".into(), |empty| format!("Some({empty})"));
                format!("match v {{ Some(v) => Some({}), None => {other} }}", inner(some)?)
            }
            ("Result", [ok, error @ ..]) => {
                // An error becomes a success, or else another error. A path, as in `io::Error`, names a foreign type.
                let other = self.empty(*ok).map(|empty| format!("Ok({empty})")).unwrap_or_else(|| {
                    let own_error = error.first().filter(|error| error.kind() == "type_identifier");
                    format!("Err({})", own_error.and_then(inner).unwrap_or("v".into()))
                });
                format!("match v {{ Ok(v) => Ok({}), Err(v) => {other} }}", inner(ok)?)
            }
            ("Vec", [item]) => {
                let longer = self.empty(*item).map(|empty| format!("v.push({empty});"));
                match (inner(item), longer) {
                    (Some(wrong), longer) if self.is_first => format!(
                        "{{ let mut v = v; if v.is_empty() {{ {} }} v.into_iter().map(|v| {wrong}).collect() }}",
                        longer.unwrap_or_default()
                    ),
                    (_, longer) => format!("{{ let mut v = v; {} v }}", longer.unwrap_or("v.pop();".into())),
                }
            }
            ("(,)", items) => {
                self.with_fields(items.iter().enumerate().map(|(at, item)| (at.to_string(), inner(item))))?
            }
            _ if depth < 4 => self.of_own_type(name, depth)?,
            _ => return None,
        })
    }

    fn with_fields(&self, fields: impl Iterator<Item = (String, Option<String>)>) -> Option<String> {
        let changes = fields
            .filter_map(|(name, wrong)| Some(format!("w.{name} = {{ let v = w.{name}; {} }}; ", wrong?)));
        Some(changes.collect::<String>())
            .filter(|all| !all.is_empty())
            .map(|all| format!("{{ let mut w = v; {all}w }}"))
    }

    /// Whether [`Self::wrong`] changes every part of a value, so that any test that pins some part notices it.
    pub fn changes_every_part(&self, written: Node<'t>, depth: usize) -> bool {
        let all =
            |types: Vec<Node<'t>>| types.into_iter().all(|each| self.changes_every_part(each, depth + 1));
        match self.parts(written) {
            _ if depth > 4 || self.wrong(written, depth).is_none() => false,
            ("String" | "&str" | "Cow" | "Duration" | "PathBuf" | "Ordering", _) => true,
            ("(,)", items) => all(items),
            _ if written.kind() == "primitive_type" => true,
            (name, _) => self.own_type(name).is_some_and(|(_, body)| {
                body.kind() == "enum_variant_list"
                    || !self.function.text(body).contains("#[cfg(")
                        && all(self.fields(body).into_iter().map(|(_, kind)| kind).collect())
            }),
        }
    }

    /// Finds a struct or an enum that the same file defines, and returns its name and its body.
    fn own_type(&self, name: &'t str) -> Option<(&'t str, Node<'t>)> {
        let mut around = std::iter::successors(Some(self.function.node), Node::parent);
        let name = match name {
            "Self" => {
                self.parts(
                    around.clone().find(|each| each.kind() == "impl_item")?.child_by_field_name("type")?,
                )
                .0
            }
            _ => name,
        };
        let definition = link::descendants(around.by_ref().last()?).find(|item| {
            matches!(item.kind(), "struct_item" | "enum_item") && self.name_of(*item) == Some(name)
        })?;
        Some((name, definition.child_by_field_name("body")?))
    }

    fn name_of(&self, node: Node) -> Option<&'t str> {
        node.child_by_field_name("name").map(|name| self.function.text(name))
    }

    /// Lists the fields or variants that are there in every build, and so can be named.
    fn members(&self, body: Node<'t>) -> impl Iterator<Item = Node<'t>> {
        Vec::from_iter(body.named_children(&mut body.walk())).into_iter().filter(|member| {
            let above = std::iter::successors(member.prev_named_sibling(), Node::prev_named_sibling);
            let mut attributes = above.take_while(|node| node.kind() == "attribute_item" || node.is_extra());
            !attributes.any(|node| self.function.text(node).starts_with("#[cfg("))
        })
    }

    /// Lists the names and types of a struct's fields.
    fn fields(&self, body: Node<'t>) -> Vec<(String, Node<'t>)> {
        let unnamed = Vec::from_iter(body.children_by_field_name("type", &mut body.walk()));
        let unnamed = unnamed.into_iter().enumerate().map(|(at, kind)| (at.to_string(), kind));
        let named = self.members(body).filter(|each| each.kind() == "field_declaration");
        let named = named
            .filter_map(|field| Some((self.name_of(field)?.to_owned(), field.child_by_field_name("type")?)));
        unnamed.chain(named).collect()
    }

    fn of_own_type(&self, name: &'t str, depth: usize) -> Option<String> {
        let (name, body) = self.own_type(name)?;
        if body.kind() != "enum_variant_list" {
            let fields = self.fields(body).into_iter();
            return self.with_fields(fields.map(|(name, kind)| (name, self.wrong(kind, depth + 1))));
        }
        let is_plain =
            |each: &Node| each.kind() == "enum_variant" && each.child_by_field_name("body").is_none();
        let mut plain = Vec::from_iter(self.members(body).filter(is_plain));
        // The second wrong answer is another variant than the first, where there are enough.
        if !self.is_first {
            plain.reverse();
        }
        let (first, second) = (self.name_of(*plain.first()?)?, self.name_of(*plain.get(1)?)?);
        Some(format!("match v {{ {name}::{first} => {name}::{second}, _ => {name}::{first} }}"))
    }
}
