//! Commands that read records.

pub mod render;
pub mod verify;
pub mod verify_all;

use crate::base::error::{Error, Result};
use crate::base::ids::Slice;
use crate::commands::args::slice::SliceArgs;
use crate::model::record::{Record, SUMMARY};
use crate::team::legacy::{self, records};
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    slice: SliceArgs,
}

/// Returns the slice and its current record. If no slice is named, it is the active one if that has a record,
/// and otherwise the one closed last.
fn find_record(cx: &Context, args: &Args) -> Result<(Slice, Record)> {
    let (project, here) = cx.open()?;
    let slice = match here.active_slice() {
        Some(active)
            if args.slice.phase.is_none() && !project.store().view()?.records_of(active)?.is_empty() =>
        {
            active.clone()
        }
        _ => args.slice.or_last(&project, &here)?,
    };
    let file = records::path(&slice, SUMMARY);
    if legacy::is_unimported(&project, &file)? {
        return Err(Error::new(format!("{file} is not imported, or has changed since")).hint(legacy::IMPORT));
    }
    Record::current(&project, &slice).map(|record| (slice, record))
}
