//! Maps the module paths of one Rust target to its source files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::proof::runners::tree;
use crate::proof::runners::tree::RunFolder;

/// The source file of each module of one target, for the modules that have a file of their own.
#[derive(Debug, Default)]
pub struct CrateModules(BTreeMap<Vec<String>, String>);

/// The limit on module depth, which ends a loop of `#[path]` attributes.
const MAX_DEPTH: usize = 24;

impl CrateModules {
    /// Follows the `mod` items from `root`. `compiled` is the compiler's list of the target's files, if
    /// known.
    pub fn of(tree: &RunFolder, root: &Path, compiled: Option<&BTreeSet<String>>) -> Result<Self> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).doing(|| "cannot load the Rust grammar")?;
        let mut walk = ModuleWalker { tree, compiled, parser, modules: Self::default() };
        walk.file(root, &[], true)?;
        let mut modules = walk.modules;

        // A module that a macro declares is taken to be in the usual place.
        let top = tree.relative(root);
        let known: BTreeSet<_> = modules.files().map(str::to_owned).collect();
        for file in compiled.into_iter().flat_map(|files| files.difference(&known)) {
            let inner = Path::new(file).strip_prefix(tree::folder(&top)).ok().and_then(Path::to_str);
            if let Some(inner) = inner.and_then(|inner| inner.strip_suffix(".rs")) {
                let path = inner.trim_end_matches("/mod").split('/').map(str::to_owned).collect();
                modules.0.entry(path).or_insert_with(|| file.clone());
            }
        }
        Ok(modules)
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str)
    }

    /// Splits a test's full name into its file and its path within that file.
    pub fn place(&self, name: &str) -> (Option<String>, Vec<String>) {
        let mut path: Vec<_> =
            name.split("::").map(|part| part.trim_start_matches("r#").to_owned()).collect();
        match (0..path.len()).rev().find_map(|depth| Some((depth, self.0.get(&path[..depth])?))) {
            Some((depth, file)) => (Some(file.clone()), path.split_off(depth)),
            None => (None, path),
        }
    }
}

/// The targets that cargo finds in a folder such as `tests`, each with its name.
pub fn roots_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let named = |path: PathBuf| {
        let name = path.file_stem()?.to_str()?.to_owned();
        let root = if path.is_dir() { path.join("main.rs") } else { path };
        (root.is_file() && root.extension()? == "rs").then_some((name, root))
    };
    Ok(tree::list(folder)?.into_iter().filter_map(named).collect())
}

struct ModuleWalker<'a> {
    tree: &'a RunFolder,
    compiled: Option<&'a BTreeSet<String>>,
    parser: Parser,
    modules: CrateModules,
}

impl ModuleWalker<'_> {
    /// Adds a file and its submodules. With `owns_folder`, they are beside the file, as those of
    /// `mod.rs` are.
    fn file(&mut self, path: &Path, module: &[String], owns_folder: bool) -> Result<()> {
        let file = self.tree.relative(path);
        let left_out = self.compiled.is_some_and(|files| !files.contains(&file));
        if left_out || module.len() > MAX_DEPTH || self.modules.0.contains_key(module) {
            return Ok(());
        }
        let Some(source) = tree::read(&self.tree.root.join(&file))? else { return Ok(()) };
        self.modules.0.insert(module.to_vec(), file);
        let (Some(syntax), Some(beside)) = (self.parser.parse(&source, None), path.parent()) else {
            return Ok(());
        };
        let below = if owns_folder { beside.to_owned() } else { path.with_extension("") };
        self.items(syntax.root_node(), &source, module, beside, &below)
    }

    /// Adds the modules that `list` declares. `#[path]` is relative to `beside`, and a plain `mod name;`
    /// to `below`.
    fn items(
        &mut self,
        list: Node,
        source: &str,
        module: &[String],
        beside: &Path,
        below: &Path,
    ) -> Result<()> {
        let mut paths = Vec::new();
        for item in list.named_children(&mut list.walk()) {
            if item.kind() == "attribute_item" {
                let found = pattern!(r#"\bpath\s*=\s*r?"([^"]+)""#).captures(&source[item.byte_range()]);
                paths.extend(found.map(|found| beside.join(&found[1])));
            }
            if item.kind() == "attribute_item" || item.kind().ends_with("comment") {
                continue;
            }
            let paths = std::mem::take(&mut paths);
            if item.kind() != "mod_item" {
                continue;
            }
            let Some(name) = item.child_by_field_name("name") else {
                continue;
            };
            let name = source[name.byte_range()].trim_start_matches("r#");
            let module = [module, &[name.to_owned()]].concat();
            if let Some(body) = item.child_by_field_name("body") {
                let folder = paths.into_iter().next().unwrap_or_else(|| below.join(name));
                self.items(body, source, &module, &folder, &folder)?;
                continue;
            }
            for path in paths {
                self.file(&path, &module, true)?;
            }
            self.file(&below.join(format!("{name}.rs")), &module, false)?;
            self.file(&below.join(name).join("mod.rs"), &module, true)?;
        }
        Ok(())
    }
}
