//! The rules of docs/architecture.md that the compiler does not hold.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;

/// Each folder of `src/` imports only those after it.
const LAYERS: [&str; 10] =
    ["frontend", "commands", "workflow", "agents", "team", "backlog", "proof", "model", "storage", "base"];

/// A source file by its module's path, with its text less comments and string literals.
struct Module {
    path: Vec<String>,
    code: String,
}

fn modules_in(dir: &Path, path: &[String], all: &mut Vec<Module>) {
    let noise = Regex::new(r##"(?s)//[^\n]*|r#".*?"#|r"[^"]*"|'(?:\\.|[^\\'])'|"(?:\\.|[^"\\])*""##).unwrap();
    for entry in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        let stem = entry.file_stem().unwrap().to_str().unwrap();
        let path = if stem == "mod" { path.to_vec() } else { [path, &[stem.to_owned()]].concat() };
        if entry.is_dir() {
            modules_in(&entry, &path, all);
        } else if entry.extension().is_some_and(|ending| ending == "rs") {
            all.push(Module {
                path,
                code: noise.replace_all(&fs::read_to_string(&entry).unwrap(), "").into_owned(),
            });
        }
    }
}

fn modules() -> Vec<Module> {
    let mut all = Vec::new();
    for layer in LAYERS {
        modules_in(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer),
            &[layer.to_owned()],
            &mut all,
        );
    }
    all
}

/// Expands `a::{b, c::{d, e}}` at the start of `tokens` into whole paths.
fn expand(prefix: &[String], tokens: &mut std::iter::Peekable<std::vec::IntoIter<&str>>) -> Vec<Vec<String>> {
    let mut path = prefix.to_vec();
    while let Some(token) = tokens.next() {
        if token == "{" {
            let mut paths = Vec::new();
            while tokens.next_if_eq(&"}").is_none() {
                paths.extend(expand(&path, tokens));
                while tokens.next_if(|token| !matches!(*token, "," | "}")).is_some() {}
                tokens.next_if_eq(&",");
            }
            return paths;
        }
        path.push(token.to_owned());
        if tokens.next_if_eq(&"::").is_none() {
            break;
        }
    }
    vec![path]
}

/// Returns each path that a module names through `crate` or `super`, from the crate's root.
fn imports(module: &Module) -> Vec<Vec<String>> {
    thread_local! {
        static PATH: Regex = Regex::new(r"\b(crate|super)(::\w+)*(::\{[^;]*)?").unwrap();
        static TOKEN: Regex = Regex::new(r"::|[{},*]|\w+").unwrap();
    }
    let tests_start = module.code.find("mod tests {").unwrap_or(usize::MAX);
    let mut found = Vec::new();
    for mention in PATH.with(|path| path.find_iter(&module.code).collect::<Vec<_>>()) {
        let tokens: Vec<_> =
            TOKEN.with(|token| token.find_iter(mention.as_str()).map(|token| token.as_str()).collect());
        for written in
            expand(&[], &mut tokens.into_iter().peekable()).into_iter().filter(|path| path.len() > 1)
        {
            let mut path = module.path.clone();
            if mention.start() > tests_start {
                path.push("tests".into());
            }
            for segment in written {
                match segment.as_str() {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    _ => path.push(segment),
                }
            }
            found.push(path);
        }
    }
    found
}

fn offending(is_wrong: impl Fn(&[String], &[String]) -> bool) -> Vec<String> {
    let mut found = Vec::new();
    for module in modules() {
        for import in imports(&module).into_iter().filter(|import| is_wrong(&module.path, import)) {
            found.push(format!("{} imports {}", module.path.join("::"), import.join("::")));
        }
    }
    found
}

#[test]
fn imports_are_found_however_they_are_written() {
    let module = Module {
        path: vec!["model".into(), "plan".into()],
        code:
            "use crate::{base::{a as b, c}, proof}; fn f() { super::super::team::g(); } pub(crate) fn h() {}"
                .into(),
    };
    let found: Vec<_> = imports(&module).iter().map(|path| path.join("::")).collect();
    assert_eq!(found, ["base::a", "base::c", "proof", "team::g"]);
}

#[test]
fn the_source_has_the_folders_that_the_manual_names_in_its_order() {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    let mut others: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    others.retain(|name| !LAYERS.contains(&name.as_str()));
    others.sort();
    assert_eq!(others, ["bin", "lib.rs"]);

    let rows = include_str!("../../docs/architecture.md")
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"));
    assert_eq!(rows.map(|(folder, _)| folder).collect::<Vec<_>>(), LAYERS);
}

#[test]
fn every_file_that_the_manual_names_exists() {
    let named = Regex::new(r"`(\w+(/\w+)+(\.rs|/))`").unwrap();
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths: Vec<_> = named
        .captures_iter(include_str!("../../docs/architecture.md"))
        .map(|found| found[1].to_owned())
        .collect();
    assert!(paths.len() > 10);
    for path in paths {
        assert!(top.join("src").join(&path).exists() || top.join(&path).exists(), "{path}");
    }
}

#[test]
fn each_folder_imports_only_those_below_it() {
    let depth = |path: &[String]| LAYERS.iter().position(|layer| *layer == path[0]);
    assert_eq!(offending(|module, import| depth(import).is_some() && depth(import) < depth(module)), [""; 0]);
}

#[test]
fn no_command_calls_another() {
    let command = |path: &[String]| match path {
        [layer, name, ..] if layer == "commands" && name.starts_with(char::is_lowercase) => {
            Some(name.clone())
        }
        _ => None,
    };
    let calls_another = |module: &[String], import: &[String]| {
        command(import)
            .is_some_and(|called| called != "args" && command(module).is_some_and(|own| own != called))
    };
    assert_eq!(offending(calls_another), [""; 0]);
}

#[test]
fn the_engines_take_no_command_line_types() {
    let mut modules = modules();
    modules.retain(|module| {
        module.code.contains("clap::") && !matches!(module.path[0].as_str(), "frontend" | "commands")
    });
    // The macro for named choices lets a flag parse one.
    assert_eq!(modules.iter().map(|module| module.path.join("::")).collect::<Vec<_>>(), ["base::choice"]);
}

#[test]
fn no_two_types_share_a_name() {
    let definition =
        Regex::new(r"(?m)^(?:pub(?:\(\w+\))? )?(?:struct|enum|trait|type) (\w+)|^choice! \{\s*(\w+)")
            .unwrap();
    let mut places: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for module in modules().iter().filter(|module| !module.path.iter().any(|segment| segment == "tests")) {
        for found in definition.captures_iter(&module.code) {
            let name = found.get(1).or(found.get(2)).unwrap().as_str();
            places.entry(name.to_owned()).or_default().push(module.path.join("::"));
        }
    }
    // Each command names its own flags `Args`.
    places.retain(|name, places| places.len() > 1 && name != "Args");
    assert_eq!(places, BTreeMap::new());
}
