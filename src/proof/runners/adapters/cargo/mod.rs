pub mod modules;
pub mod read;
pub mod select;
