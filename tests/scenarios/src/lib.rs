//! The harness. Each scenario runs in a fresh process with a clean environment and a folder of its own, a [`World`].
//!
//! Scenarios call OpenCL with valid arguments on mocks and drivers that they set up. That is the reason behind their
//! unsafe blocks, which do not repeat it.
#![allow(clippy::undocumented_unsafe_blocks, clippy::missing_safety_doc)]

mod command;
pub mod elf;
pub mod every_slot;
pub mod needs;
mod process;
mod runner;
mod world;

pub use cl_abi::*;
pub use command::{column, row, scan};
pub use mock_script::{Act, Device, Quirk, Script};
pub use process::{Ran, Run, assert_contains};
pub use runner::{Scenario, artifacts, run_scenarios, run_scenarios_within, workspace};
pub use stress::{Loader, is_mapped};
pub use world::World;
