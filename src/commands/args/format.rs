//! The `--format` flag of the ledger commands.

use crate::base::choice::choice;

choice! {
    /// An output style is a value of the ledger commands' `--format` flag.
    OutputStyle { Terminal = "terminal", Json = "json" }
}

#[derive(clap::Args, Debug)]
pub struct FormatArgs {
    /// JSON is indented, unlike that of --json [default: terminal]
    // The front end reads this flag by its id, so no command uses the field.
    #[arg(long = "format", id = "format", value_name = "FORMAT")]
    _style: Option<OutputStyle>,
}
