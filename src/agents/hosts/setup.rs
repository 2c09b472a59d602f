//! The changes that wire or unwire a host, as a report.

use serde::Serialize;

use super::{FileEdit, Host, HostSetup};
use crate::agents::hosts;
use crate::base::error::Result;
use crate::base::report::{Report, Text};
use crate::model::project::Project;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HostChanges {
    pub host: Host,
    pub installed: bool,
    pub dry_run: bool,
    pub files: Vec<FileEdit>,
}

impl HostChanges {
    pub fn plan(project: &Project, wiring: &HostSetup, dry_run: bool) -> Result<Self> {
        Ok(Self { host: wiring.host, installed: true, dry_run, files: wiring.install(project)? })
    }

    pub fn apply(self, project: &Project) -> Result<Self> {
        self.files.iter().filter(|_| !self.dry_run).try_for_each(|edit| edit.apply(&project.root))?;
        Ok(self)
    }
}

impl Report for HostChanges {
    fn text(&self, out: &mut Text) {
        let (title, changed) = (self.host.title(), self.files.iter().any(FileEdit::changes_anything));
        out.good(match (changed, self.dry_run, self.installed) {
            (false, ..) => format!("Nothing has to change for {title}."),
            (_, true, _) => format!("Dry run for {title}. Nothing was written."),
            (_, _, true) => format!("Wired {title}."),
            _ => format!("Unwired {title}."),
        });
        hosts::show(out, &self.files, self.dry_run);
        if changed && self.installed && !self.dry_run {
            out.line(match self.host {
                Host::Claude => {
                    "Commit these files, and start a new session. `/cadence-draft` begins a slice."
                }
                Host::Codex => {
                    "Codex skips hooks until you trust them: run `/hooks` in it, then start a new session."
                }
            });
        }
    }
}
