//! The project and the options that every check is given.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::model::project::Project;

/// The project and the options that doctor's checks and repairs work with.
pub struct DoctorEnv<'a> {
    pub dir: &'a Path,
    pub offline: bool,
    /// Whether repairs may rewrite a host's files.
    pub wire_host: bool,
    /// The project with the mistyped keys of its config, or the reason why it cannot be opened.
    pub opened: Result<(Project, Vec<String>)>,
}

impl<'a> DoctorEnv<'a> {
    pub fn new(dir: &'a Path, args: &super::Args) -> Self {
        let opened = Project::locate(dir)
            .and_then(|mut project| project.load_config().map(|mistakes| (project, mistakes)));
        Self { dir, offline: args.offline || args.report, wire_host: args.wire_host, opened }
    }

    /// Fails if the project could not be opened. The default config must not replace a broken one, because it
    /// could name another part of the store.
    pub fn project(&self) -> Result<&Project> {
        self.opened
            .as_ref()
            .map(|(project, _)| project)
            .map_err(|_| Error::new("the project could not be opened"))
    }
}
