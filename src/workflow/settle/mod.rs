//! Settles a slice.

pub mod examine;
pub mod interview;
pub mod preview;
pub mod review;
pub mod running;
pub mod write_record;
