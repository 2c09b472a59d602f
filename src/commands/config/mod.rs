//! Commands on `.cadence/config.json`.

pub mod detect;
pub mod doctor;
pub mod edit;
pub mod explain;
pub mod get;
pub mod schema;
pub mod set;
