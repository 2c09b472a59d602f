//! Finds the source file behind the path or class name in a report.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use super::tree::{self, Tree};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;

/// A file, and the classes within it from the outermost.
type Place = (String, Vec<String>);

pub struct Sources<'a> {
    tree: &'a Tree,
    files: Vec<String>,
    places: RefCell<BTreeMap<String, Option<Place>>>,
}

impl<'a> Sources<'a> {
    pub fn of(tree: &'a Tree) -> Result<Self> {
        Ok(Self { tree, files: tree.sources()?, places: RefCell::default() })
    }

    /// The runner may have started in a subfolder, or in a container with other absolute paths.
    pub fn file(&self, stated: &str) -> Option<String> {
        let stated = stated.replace('\\', "/");
        let exact = self.tree.relative(&stated);
        if self.files.contains(&exact) {
            return Some(exact);
        }
        let stated = Path::new(stated.trim_start_matches("./"));
        if stated.is_absolute() {
            return self
                .files
                .iter()
                .filter(|file| stated.ends_with(file))
                .max_by_key(|file| file.len())
                .cloned();
        }
        sole(self.files.iter().filter(|file| Path::new(file).ends_with(stated))).cloned()
    }

    pub fn place(&self, class: &str) -> Result<Option<Place>> {
        if let Some(known) = self.places.borrow().get(class) {
            return Ok(known.clone());
        }
        let place = if class.is_empty() { None } else { self.find(class)? };
        self.places.borrow_mut().insert(class.to_owned(), place.clone());
        Ok(place)
    }

    fn find(&self, class: &str) -> Result<Option<Place>> {
        if let Some(file) = self.file(class) {
            return Ok(Some((file, Vec::new())));
        }
        if !pattern!(r"^[\w.$+\\-]+$").is_match(class) {
            return Ok(None);
        }
        let parts: Vec<_> = class.split(['.', '$', '+', '\\']).map(str::to_owned).collect();
        for depth in (1..=parts.len()).rev() {
            if let Some(file) = self.file(&format!("{}.py", parts[..depth].join("/"))) {
                return Ok(Some((file, parts[depth..].to_vec())));
            }
        }
        // Most classes are in a file of their own name, which saves reading all the others.
        let has_classes = |file: &&String| ecosystem::is_class_source(file);
        let is_named =
            |file: &&String| parts.iter().any(|part| Path::new(file).file_stem() == Some(part.as_ref()));
        let (likely, others): (Vec<_>, Vec<_>) = self.files.iter().filter(has_classes).partition(is_named);
        for files in [likely, others] {
            let mut places = Vec::new();
            for file in files {
                let source = tree::read(&self.tree.root.join(file))?.unwrap_or_default();
                places.extend(declared(&source, &parts).map(|classes| (file.clone(), classes.to_vec())));
            }
            if !places.is_empty() {
                return Ok(sole(places.into_iter()));
            }
        }
        Ok(None)
    }
}

/// The classes of a qualified name, if this source has both its namespace and its outer class.
fn declared<'a>(source: &str, parts: &'a [String]) -> Option<&'a [String]> {
    let namespace =
        pattern!(r"(?m)^(?:\u{feff}|<\?php)?\s*(?:package|namespace)\s+([\w.\\]+)").captures(source);
    let namespace: Vec<_> =
        namespace.iter().flat_map(|found| found[1].split(['.', '\\'])).map(str::to_owned).collect();
    let classes = parts.strip_prefix(&namespace[..])?;
    let outer = classes.first()?;
    pattern!(r"\b(?:class|object)\s+(\w+)")
        .captures_iter(source)
        .any(|found| &found[1] == outer)
        .then_some(classes)
}

fn sole<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
