//! What the checks look at.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::model::project::Project;

pub struct DoctorEnv<'a> {
    pub dir: &'a Path,
    pub offline: bool,
    /// Repairs may rewrite an agent's files.
    pub wire_host: bool,
    /// The project and its config's typing mistakes, or why it cannot be opened.
    pub opened: Result<(Project, Vec<String>)>,
}

impl<'a> DoctorEnv<'a> {
    pub fn new(dir: &'a Path, args: &super::Args) -> Self {
        let opened = Project::locate(dir)
            .and_then(|mut project| project.load_config().map(|mistakes| (project, mistakes)));
        Self { dir, offline: args.offline, wire_host: args.wire_host, opened }
    }

    /// The default config is no stand-in for a broken one: it could name another part of the store.
    pub fn project(&self) -> Result<&Project> {
        self.opened
            .as_ref()
            .map(|(project, _)| project)
            .map_err(|_| Error::new("it needs `initialized` to pass"))
    }
}
