//! Keeps the last result of some test runs, so that the same runs on the same files are not made again.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::base::hash::sha256;
use crate::base::pattern::pattern;
use crate::base::{files, process};
use crate::model::project::Project;

/// No key covers what is installed for the whole machine, so a result is soon forgotten.
const LONGEST_KEPT: Duration = Duration::from_secs(60 * 60);

/// The place of one result, and a digest of everything that the next one depends on.
pub struct RunCache {
    path: PathBuf,
    key: String,
}

impl RunCache {
    /// `inputs` describes the code and the settings. This program's build and its variables are added here.
    pub fn new(project: &Project, name: &str, inputs: &Value) -> Self {
        // Any variable can steer a test, apart from those that only say how this command was started.
        let differs_each_time = pattern!(r"^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|GIT_\w+)$");
        let variables = std::env::vars_os()
            .map(|(name, value)| [name, value].map(|text| text.to_string_lossy().into_owned()));
        let variables: BTreeSet<_> =
            variables.filter(|[name, _]| !differs_each_time.is_match(name)).collect();
        Self {
            path: project.repo.own_path(&format!("cache/{}", project.in_repo(name))),
            key: sha256(&json!([process::own_build(), variables, inputs]).to_string()),
        }
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let (key, at, result): (String, SystemTime, T) =
            serde_json::from_slice(&files::read_cache(&self.path)?).ok()?;
        (key == self.key && at.elapsed().is_ok_and(|age| age < LONGEST_KEPT)).then_some(result)
    }

    pub fn write(&self, result: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(&(&self.key, SystemTime::now(), result)) {
            files::write_cache(&self.path, json);
        }
    }
}
