//! The binary interface between OpenCL programs, loaders, layers and drivers.
//!
//! # Safety
//!
//! Every `unsafe extern "system"` function in this workspace has one contract, the OpenCL specification's: a handle
//! is NULL or live, and a pointer is NULL or good for the size that goes with it.
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod handle;
mod names;
pub mod query;
mod table;
mod version;

#[allow(non_camel_case_types, non_snake_case, non_upper_case_globals, unsafe_op_in_unsafe_fn)]
#[allow(clippy::missing_safety_doc, clippy::upper_case_acronyms, reason = "C's names and the contract above")]
mod generated {
    pub mod catalog;
    pub mod constants;
    pub mod dispatch;
    mod each_function;
    pub mod missing;
    pub mod signature;
    pub mod slot;
    pub mod types;
}

pub use generated::catalog::{CORE_SINCE, EXTENSIONS, LATEST_VERSION};
pub use generated::{constants::*, dispatch::*, missing, signature, slot, types::*};
pub use handle::{Header, context_platform};
pub use names::{Extension, Status, slot_name, slot_names, slot_of};
pub use query::refuse;
pub use table::{Slot, function_at};
pub use version::Version;
