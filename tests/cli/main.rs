//! Every test that runs the real binary, in one test program so that it is linked once.

mod amendments;
mod attach;
mod backlog;
mod baseline;
mod check;
mod ci;
mod config;
mod doctor;
mod drafts;
mod git_facts;
mod handoffs;
mod hooks;
mod import;
mod init;
mod journey;
mod ledgers;
mod milestones;
mod numbers;
mod runners;
mod settle;
mod specs;
mod support;
mod sync;
mod tasks;
