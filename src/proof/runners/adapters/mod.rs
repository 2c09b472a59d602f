pub mod cargo;
pub mod go;
pub mod junit;
pub mod tap;
