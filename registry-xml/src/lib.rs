//! Reads Khronos' OpenCL API registry, `cl.xml`, into a typed model.
#![forbid(unsafe_code)]

mod declaration;
mod model;
pub mod pin;
mod reader;

pub use model::*;
pub use reader::parse;
