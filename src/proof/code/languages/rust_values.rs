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
            ("Result", [ok, ..]) => {
                let other = self.empty(*ok).map_or("Err(e)".into(), |empty| format!("Ok({empty})"));
                format!("match v {{ Ok(v) => Ok({}), Err(e) => {other} }}", inner(ok)?)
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

    /// Handles a struct or an enum that the same file defines.
    fn of_own_type(&self, name: &'t str, depth: usize) -> Option<String> {
        let FunctionNode { node, .. } = self.function;
        let mut around = std::iter::successors(Some(node), Node::parent);
        let name = match name {
            "Self" => {
                self.parts(
                    around.clone().find(|each| each.kind() == "impl_item")?.child_by_field_name("type")?,
                )
                .0
            }
            _ => name,
        };
        let text_of =
            |node: Node, field: &str| node.child_by_field_name(field).map(|child| self.function.text(child));
        let definition = link::descendants(around.by_ref().last()?).find(|item| {
            matches!(item.kind(), "struct_item" | "enum_item") && text_of(*item, "name") == Some(name)
        })?;
        let body = definition.child_by_field_name("body")?;
        let members = Vec::from_iter(body.named_children(&mut body.walk()));
        if definition.kind() == "enum_item" {
            let is_plain =
                |each: &&Node| each.kind() == "enum_variant" && each.child_by_field_name("body").is_none();
            let mut plain = members.iter().filter(is_plain).filter_map(|variant| text_of(*variant, "name"));
            let (first, second) = (plain.next()?, plain.next()?);
            return Some(format!("match v {{ {name}::{first} => {name}::{second}, _ => {name}::{first} }}"));
        }
        let unnamed = Vec::from_iter(body.children_by_field_name("type", &mut body.walk()));
        let unnamed = unnamed.into_iter().enumerate().map(|(at, kind)| (at.to_string(), kind));
        // A field that has an attribute may be compiled out.
        let always = members.iter().filter(|field| {
            field.prev_named_sibling().is_none_or(|above| !self.function.text(above).starts_with("#[cfg("))
        });
        let named = always.filter(|each| each.kind() == "field_declaration");
        let named = named.filter_map(|field| {
            Some((text_of(*field, "name")?.to_owned(), field.child_by_field_name("type")?))
        });
        self.with_fields(unnamed.chain(named).map(|(name, kind)| (name, self.wrong(kind, depth + 1))))
    }
}
