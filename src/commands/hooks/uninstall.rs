//! `hooks uninstall`: removes the git hooks. It needs no project, because `.cadence/` may be gone already.

use std::path::PathBuf;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::report::{Report, Text};
use crate::storage::git::Repo;
use crate::team::githooks;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {}

/// The report of `hooks uninstall` lists the files that were left behind because they are not ours.
#[derive(Serialize)]
pub struct HooksUninstallReport {
    left: Vec<PathBuf>,
}

pub fn run(cx: &Context, _: Args) -> Result<HooksUninstallReport> {
    Ok(HooksUninstallReport { left: githooks::uninstall(&Repo::open(&cx.dir)?)? })
}

impl Report for HooksUninstallReport {
    fn text(&self, out: &mut Text) {
        for path in &self.left {
            out.warn(format!("{} is not ours and git does not run it; move it or delete it", path.display()));
        }
        out.good("No hook of git cadence is left in this repository.");
    }
}
