//! Runs foreign code in copies of this program, so that a crash, a hang or a print spoils nothing else.
//!
//! The child reads one [`Job`] from stdin, and writes [`Message`]s to its original stdout, one JSON value a line.
//! Whatever the foreign code prints goes to stderr.

mod runner;
mod server;

pub use runner::{Ending, Outcome, Runner};
pub use server::{serve_if_asked, stage};

use serde::{Deserialize, Serialize};
use std::ffi::OsString;

const CHILD_FLAG: &str = "--as-child";

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Loads drivers into one process, in order.
    Drivers(Vec<OsString>),
    Layer {
        library: OsString,
        loader: Option<OsString>,
    },
    /// Finds the file that the system's library loader gives for a name.
    Locate(OsString),
    Rule {
        id: String,
        library: OsString,
        loader: Option<OsString>,
    },
}

#[derive(Serialize, Deserialize)]
enum Message {
    /// What the child does next, for when it does not come back.
    Stage(String),
    Answer(serde_json::Value),
}
