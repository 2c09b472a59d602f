//! Changes the config, checks it for conflicts, and looks at the project to fill it in.

pub mod edit;
pub mod lint;
pub mod reviewers;
pub mod survey;
