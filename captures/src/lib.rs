//! A capture: a folder of kernel launches, each with all that it takes to run it again. docs/json.md has the format.
//!
//! The command makes the folder, the debug layer fills it through a [`Writer`], and the command opens it as a
//! [`Capture`]. The layer links this crate, so it keeps to the rules of a guest.
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]
#![deny(clippy::print_stdout, clippy::print_stderr)]
#![cfg_attr(test, allow(clippy::unwrap_used, clippy::indexing_slicing))]

mod choice;
mod disk;
pub mod headers;
mod launch;
mod program;
mod reader;
mod tally;
mod writer;

pub use choice::{Choice, Numbers};
pub use launch::{Argument, Device, Image, Launch, Memory, Region, Sampler, is_driver_variable};
pub use program::{BuildInputs, Code, Program};
pub use reader::{Capture, Damaged, Kept};
pub use tally::{KernelCounts, KernelTally, LeftOut, Priority, QuickHasher, Tally};
pub use writer::{Draft, Writer, folder_named_in};

use serde::{Deserialize, Serialize};
use std::hash::{DefaultHasher, Hash, Hasher};

const FORMAT: &str = "ocl-capture";
const VERSION: u64 = 1;

const MANIFEST: &str = "capture.json";
const TALLY: &str = "tally";
const CODE: &str = "code";
const LAUNCH: &str = "launch.json";
const READY: &str = "ready";
const STACK: &str = "stack.json";

/// What a launch's `ready` file holds once its memory has arrived.
pub const READY_MARK: [u8; 4] = *b"yes\n";

/// The content of `capture.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    version: u64,
    pub choice: Choice,
    /// The most bytes that the disk can spare, if that is known.
    pub room: Option<u64>,
    /// How long the program ran, if it came to its end. None of its launches took longer.
    pub seconds: Option<f64>,
    pub has_succeeded: bool,
}

/// The same in every process of a run. Nothing depends on its value staying the same between releases.
pub fn hash(value: &(impl Hash + ?Sized)) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn memory_file(index: usize) -> String {
    format!("memory-{index}.bin")
}
