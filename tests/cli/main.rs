//! Every test that runs the real binary, in one test program so that it is linked once.

mod journey;
mod support;
