//! Finds the source file behind the path or class name in a report.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use super::tree::{self, RunFolder};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;

/// A class's file, and the names of the classes from the outermost to itself.
type ClassLocation = (String, Vec<String>);

/// An index of the project's files, in which the paths and classes of a report are looked up.
pub struct ClassIndex<'a> {
    tree: &'a RunFolder,
    files: Vec<String>,
    places: RefCell<BTreeMap<String, Option<ClassLocation>>>,
}

impl<'a> ClassIndex<'a> {
    pub fn of(tree: &'a RunFolder) -> Result<Self> {
        Ok(Self { tree, files: tree.sources()?, places: RefCell::default() })
    }

    /// The project's file that a report means by `stated`. The runner may have started in a subfolder,
    /// or in a container with other absolute paths.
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
        only_item(self.files.iter().filter(|file| Path::new(file).ends_with(stated))).cloned()
    }

    /// The location of a class, if exactly one file declares it.
    pub fn place(&self, class: &str) -> Result<Option<ClassLocation>> {
        if let Some(known) = self.places.borrow().get(class) {
            return Ok(known.clone());
        }
        let place = if class.is_empty() { None } else { self.find(class)? };
        self.places.borrow_mut().insert(class.to_owned(), place.clone());
        Ok(place)
    }

    fn find(&self, class: &str) -> Result<Option<ClassLocation>> {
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
                return Ok(only_item(places.into_iter()));
            }
        }
        Ok(None)
    }
}

/// The class names within a qualified name, if `source` declares its namespace and its outermost class.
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

fn only_item<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    if items.next().is_none() { Some(first) } else { None }
}
