//! Every test that runs the real binary, in one test program so that it is linked once.

mod amendments;
mod baseline;
mod check;
mod config;
mod drafts;
mod git_facts;
mod init;
mod journey;
mod runners;
mod settle;
mod support;
mod tasks;
