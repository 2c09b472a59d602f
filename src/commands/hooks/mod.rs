//! Commands on the git hooks.

pub mod install;
mod pre_push;
mod publish;
pub mod run;
pub mod status;
pub mod uninstall;
