//! The flows that a project has: its own files, and the built-in ones that no file replaces.

use serde::Serialize;

use super::{Flow, FlowError, read};
use crate::base::choice::{choice, did_you_mean};
use crate::base::error::{Error, Result};
use crate::base::name::Name;
use crate::base::report::list;
use crate::base::{files, limits};
use crate::model::project::Project;

const DIR: &str = ".cadence/flows";

const BUILT_IN: [(&str, &str); 3] = [
    ("bugfix", include_str!("built_in/bugfix.json")),
    ("chore", include_str!("built_in/chore.json")),
    ("feature", include_str!("built_in/feature.json")),
];

choice! {
    /// The place where a flow is defined.
    FlowOrigin { BuiltIn = "built-in", Project = "project" }
}

/// One flow that a project can use, or the errors that keep it from loading.
#[derive(Serialize)]
pub struct FlowListing {
    pub name: String,
    pub origin: FlowOrigin,
    pub path: Option<String>,
    #[serde(skip)]
    pub flow: Result<Flow, Vec<FlowError>>,
}

impl FlowListing {
    /// Reads the flow file at `path`, which is absolute or relative to the project.
    pub fn of_file(project: &Project, path: &str) -> Self {
        let stem = std::path::Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
        let text = || {
            if path.starts_with(DIR) {
                project.read(path)?.ok_or_else(|| Error::new(format!("there is no file {path}")))
            } else {
                limits::DOCUMENT.named(&project.root.join(path), path)
            }
        };
        let flow = match stem.parse().and_then(|name| Ok((name, text()?))) {
            Ok((name, text)) => read(name, &text, &project.config),
            Err(error) => Err(vec![FlowError::new(None, error.chain())]),
        };
        Self { name: stem.to_lowercase(), origin: FlowOrigin::Project, path: Some(path.into()), flow }
    }

    /// Returns the flow, or one error that lists everything wrong with it.
    pub fn into_flow(self) -> Result<Flow> {
        self.flow.map_err(|errors| {
            let (place, lines) =
                (self.path.unwrap_or(self.name), errors.iter().map(|error| format!("\n  {error}")));
            Error::bad_input(format!("the flow {place} is not valid:{}", lines.collect::<String>()))
                .hint("fix it; `git cadence flow check` reads it again")
        })
    }
}

pub fn built_in(name: Name) -> Option<&'static str> {
    BUILT_IN.into_iter().find_map(|(known, text)| (known == name.as_str()).then_some(text))
}

pub fn path_of(name: Name) -> String {
    format!("{DIR}/{name}.json")
}

/// Lists the project's flows and the built-in ones, sorted by name.
pub fn all(project: &Project) -> Result<Vec<FlowListing>> {
    let mut entries: Vec<FlowListing> = Vec::new();
    let is_a_flow = |file: &&String| file.to_lowercase().ends_with(".json") && !file.starts_with('.');
    for file in files::names(&project.root.join(DIR))?.iter().filter(is_a_flow) {
        let entry = FlowListing::of_file(project, &format!("{DIR}/{file}"));
        match entries.iter_mut().find(|known| known.name == entry.name) {
            Some(duplicate) => {
                duplicate.flow =
                    Err(vec![FlowError::new(None, format!("{file} has the same name; keep one"))])
            }
            None => entries.push(entry),
        }
    }
    for (name, text) in BUILT_IN {
        if entries.iter().all(|own| own.name != name) {
            let flow = read(name.parse()?, text, &project.config);
            entries.push(FlowListing { name: name.into(), origin: FlowOrigin::BuiltIn, path: None, flow });
        }
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

pub fn find(project: &Project, name: Name) -> Result<FlowListing> {
    let mut entries = all(project)?;
    let found = entries.extract_if(.., |entry| entry.name == name.as_str()).next();
    found.ok_or_else(|| {
        let names = || entries.iter().map(|entry| entry.name.as_str());
        Error::bad_input(format!("there is no flow `{name}`{}", did_you_mean(name.as_str(), names())))
            .hint(format!("there are {}; write another as {}", list(names()), path_of(name)))
    })
}

pub fn load(project: &Project, name: Name) -> Result<Flow> {
    find(project, name)?.into_flow()
}
