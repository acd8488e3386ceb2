//! What passes between the command and a child.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::ffi::OsString;

pub const CHILD_FLAG: &str = "--as-child";

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// A request of the report.
    Probe(Value),
    /// Loads drivers into one process, in order.
    Drivers(Vec<OsString>),
    Layer {
        library: OsString,
        loader: Option<OsString>,
    },
    /// Finds the file that the system's library loader gives for a name.
    Locate(OsString),
    /// A request of `check`. The child runs with [`super::Variables::isolating`].
    Check(Value),
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    /// What the child does next, for when it does not come back.
    Stage(String),
    /// A partial result, which survives a later crash.
    Post(Value),
    Answer(Value),
}
