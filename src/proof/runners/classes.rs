//! Finds the source file behind the path or class name in a report.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;

use regex::Captures;

use super::tree::{self, RunFolder};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::proof::link::identifiers;

/// A class's file, and the names of the classes from the outermost to itself.
pub type ClassLocation = (String, Vec<String>);

/// The files that declare each class, by its namespace and name, each with the length of that namespace.
type Declarations = HashMap<Vec<String>, Vec<(String, usize)>>;

/// What the classes of one file declare, as far as a search of its text shows.
#[derive(Debug)]
struct ClassMembers {
    methods: BTreeSet<String>,
    /// The method that each display name stands for.
    display_names: BTreeMap<String, String>,
    /// The classes, interfaces and traits from which they inherit.
    parents: Vec<String>,
}

impl ClassMembers {
    fn of(source: &str) -> Self {
        let methods =
            pattern!(r"\b(?:void|function|fun|Task|def)\s+`?([\w -]+?)`?\s*[(<]").captures_iter(source);
        let displayed = pattern!(r#"(?s)DisplayName\s*[(=]\s*"([^"]*)".*?\b(?:void|fun|Task)\s+(\w+)"#)
            .captures_iter(source);
        let inherited = pattern!(r"\b(?:class|interface|trait)\s+\w+([^{;]*)\{|[ \t]use\s+([\w\\, ]+);")
            .captures_iter(source);
        let lists = inherited.filter_map(|found| found.get(1).or(found.get(2)));
        Self {
            methods: methods.map(|found| found[1].to_owned()).collect(),
            display_names: displayed.map(|found| (found[1].to_owned(), found[2].to_owned())).collect(),
            parents: lists.flat_map(|list| identifiers(list.as_str())).map(str::to_owned).collect(),
        }
    }
}

/// What is known of the project's files, for all the reports of one run.
#[derive(Debug, Default)]
pub struct ClassCache {
    /// The files by their names without the last extension.
    by_stem: OnceCell<HashMap<String, Vec<String>>>,
    declarations: OnceCell<Declarations>,
    members: RefCell<HashMap<String, Rc<ClassMembers>>>,
    places: RefCell<BTreeMap<String, Option<ClassLocation>>>,
}

/// An index of the project's files, in which the paths and classes of a report are looked up.
pub struct ClassIndex<'a> {
    tree: &'a RunFolder,
    by_stem: &'a HashMap<String, Vec<String>>,
}

fn stem(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

impl<'a> ClassIndex<'a> {
    pub fn of(tree: &'a RunFolder) -> Result<Self> {
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        if tree.classes.by_stem.get().is_none() {
            for file in tree.sources()? {
                by_stem.entry(stem(&file).to_owned()).or_default().push(file);
            }
        }
        Ok(Self { tree, by_stem: tree.classes.by_stem.get_or_init(|| by_stem) })
    }

    fn named(&self, stem: &str) -> impl Iterator<Item = &'a String> + use<'a> {
        self.by_stem.get(stem).into_iter().flatten()
    }

    /// The project's file that a report means by `stated`. The runner may have started in a subfolder,
    /// or in a container with other absolute paths.
    pub fn file(&self, stated: &str) -> Option<String> {
        let stated = stated.replace('\\', "/");
        let exact = self.tree.relative(&stated);
        if self.named(stem(&exact)).any(|file| *file == exact) {
            return Some(exact);
        }
        let (candidates, stated) = (self.named(stem(&stated)), Path::new(stated.trim_start_matches("./")));
        if stated.is_absolute() {
            return candidates.filter(|file| stated.ends_with(file)).max_by_key(|file| file.len()).cloned();
        }
        only_item(candidates.filter(|file| Path::new(file).ends_with(stated))).cloned()
    }

    /// Gives each frame of a Java stack trace, which names its file without the folder, that file's path.
    pub fn with_full_paths<'t>(&self, trace: &'t str) -> Cow<'t, str> {
        pattern!(r"at (?:\S+/)?([\w.]+)\.[\w$]+\.[\w$<>]+\((\w+\.\w+):").replace_all(
            trace,
            |frame: &Captures| {
                let file = self.file(&format!("{}/{}", frame[1].replace('.', "/"), &frame[2]));
                format!("at ({}:", file.unwrap_or_default())
            },
        )
    }

    /// The location of a class, if exactly one file declares it.
    pub fn place(&self, class: &str) -> Result<Option<ClassLocation>> {
        let places = &self.tree.classes.places;
        if let Some(known) = places.borrow().get(class) {
            return Ok(known.clone());
        }
        let place = if class.is_empty() { None } else { self.find(class)? };
        places.borrow_mut().insert(class.to_owned(), place.clone());
        Ok(place)
    }

    /// Finds the method behind a result that `file` does not spell out under the reported name: it is inherited, or
    /// has a display name. `path` is the reported classes and name.
    pub fn definition(&self, file: &str, path: &[String]) -> Result<Option<ClassLocation>> {
        const MOST_ANCESTORS: usize = 20;
        let (Some((reported, classes)), true) = (path.split_last(), ecosystem::is_class_source(file)) else {
            return Ok(None);
        };
        let name = pattern!(r"\s*[(\[{]| with data set ").split(reported).next().unwrap_or_default();
        let mut pending = vec![(file.to_owned(), classes.to_vec())];
        for index in 0..MOST_ANCESTORS {
            let Some((file, mut classes)) = pending.get(index).cloned() else { break };
            let members = self.members(&file)?;
            let method = members.display_names.get(reported).map(String::as_str);
            if method.is_some() || members.methods.contains(name) {
                classes.push(method.unwrap_or(reported).to_owned());
                return Ok((index > 0 || method.is_some()).then_some((file, classes)));
            }
            for parent in &members.parents {
                let files =
                    self.named(parent).filter(|other| ecosystem::is_class_source(other) && **other != file);
                pending.extend(files.map(|other| (other.clone(), vec![parent.clone()])));
            }
        }
        Ok(None)
    }

    fn members(&self, file: &str) -> Result<Rc<ClassMembers>> {
        let known = &self.tree.classes.members;
        if let Some(members) = known.borrow().get(file) {
            return Ok(Rc::clone(members));
        }
        let members = Rc::new(ClassMembers::of(&tree::read(&self.tree.root.join(file))?.unwrap_or_default()));
        known.borrow_mut().insert(file.to_owned(), Rc::clone(&members));
        Ok(members)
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
        let likely = self.declarations(
            parts.iter().collect::<BTreeSet<_>>().into_iter().flat_map(|part| self.named(part)),
        )?;
        let mut places = locations(&likely, &parts);
        if places.is_empty() {
            let all = &self.tree.classes.declarations;
            let unread = all.get().is_none().then_some(self.by_stem.values().flatten());
            let read = self.declarations(unread.into_iter().flatten())?;
            places = locations(all.get_or_init(|| read), &parts);
        }
        Ok(only_item(places.into_iter()))
    }

    fn declarations(&self, files: impl Iterator<Item = &'a String>) -> Result<Declarations> {
        let mut found = Declarations::new();
        for file in files.filter(|file| ecosystem::is_class_source(file)) {
            let source = tree::read(&self.tree.root.join(file))?.unwrap_or_default();
            let namespace =
                pattern!(r"(?m)^(?:\u{feff}|<\?php)?\s*(?:package|namespace)\s+([\w.\\]+)").captures(&source);
            let namespace: Vec<_> = namespace.iter().flat_map(|found| found[1].split(['.', '\\'])).collect();
            let classes = pattern!(r"\b(?:class|object)\s+(\w+)").captures_iter(&source);
            for class in classes.map(|found| found.extract::<1>().1[0]).collect::<BTreeSet<_>>() {
                let name = namespace.iter().chain([&class]).map(|part| part.to_string()).collect();
                found.entry(name).or_default().push((file.clone(), namespace.len()));
            }
        }
        Ok(found)
    }
}

/// Finds the files that declare the namespace and the outermost class of a qualified name.
fn locations(declarations: &Declarations, parts: &[String]) -> Vec<ClassLocation> {
    // A namespace may have the name of a class, so the longest match counts.
    let files =
        (1..=parts.len()).rev().find_map(|length| declarations.get(&parts[..length])).into_iter().flatten();
    files.map(|(file, namespace)| (file.clone(), parts[*namespace..].to_vec())).collect()
}

fn only_item<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    if items.next().is_none() { Some(first) } else { None }
}
