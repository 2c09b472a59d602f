//! Every test that runs the real binary, in one test program so that it is linked once.

mod amendments;
mod attach;
mod baseline;
mod check;
mod ci;
mod config;
mod doctor;
mod drafts;
mod git_facts;
mod hooks;
mod import;
mod init;
mod journey;
mod numbers;
mod runners;
mod settle;
mod support;
mod sync;
mod tasks;
