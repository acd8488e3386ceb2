//! What the command asks of a child, and what the child sends back.

use crate::code::Edit;
use crate::compare::Tolerance;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::{ops::Range, time::Duration};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub capture: OsString,
    /// A private folder.
    pub scratch: OsString,
    /// The folders of the launches, in the order of the run.
    pub launches: Vec<OsString>,
    /// With no name, it is the library's first device.
    pub device: captures::Device,
    /// Where to look for the device if its library is gone.
    pub other_libraries: Vec<OsString>,
    pub edit: Option<Edit>,
    pub task: Task,
    /// How long one run of a kernel may take.
    pub limit: Duration,
    /// How long the further launches of one kernel may take together.
    pub time_per_kernel: Option<Duration>,
    /// Learns the arguments' names before anything can crash.
    pub names_first: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Task {
    /// Only opens the device, and gives its name.
    #[default]
    Open,
    Examine {
        times: bool,
        checks: bool,
        /// Leaves the results in the scratch folder, for a comparison.
        saves: bool,
    },
    Compare(Tolerance),
    Simulate {
        /// Runs all work-groups however long they take, since the device has shown a fault.
        insists: bool,
        /// A memory, and the ranges of it that are to count as uninitialised.
        unwritten: Option<(usize, Vec<Range<usize>>)>,
    },
}

/// A child posts each as soon as it can, since it may not live to the end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Note {
    /// The notes from here on are about the next launch.
    Begins,
    /// The kernel runs from now on. None when it has returned.
    Runs(Option<Experiment>),
    /// The run failed with this error, and the child ends.
    Failed(String),
    /// The run is past its limit, and the child ends.
    Late(Duration),
    Names(Vec<String>),
    Fault(Fault),
    /// What could not be judged, and why.
    Limit(String),
    Timing(Timing),
    /// Where each memory begins in the simulator.
    Addresses(Vec<Option<u64>>),
    Simulated(Coverage),
    Ends(Result<(), Skipped>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Skipped {
    /// Earlier launches of its kernel have used the time, or have crashed.
    Enough,
    Because(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Experiment {
    Plain,
    /// With other bytes around the buffers.
    Pads,
    /// With other bytes in what nothing wrote of this argument.
    Unwritten(usize),
    /// With other bytes in local memory.
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Coverage {
    FirstAndLastGroup,
    AllGroups,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub runs: usize,
    pub median_ns: u64,
    pub least_ns: u64,
    /// Each argument that the kernel changed, and a checksum of it.
    pub checksums: Vec<(usize, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Side {
    Before,
    After,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Fault {
    /// `reach` is the distance of the farthest byte from the buffer.
    Outside {
        argument: usize,
        is_write: bool,
        side: Side,
        reach: Option<usize>,
    },
    WritesReadOnly(Difference),
    Unwritten {
        argument: usize,
        ranges: Vec<Range<usize>>,
        result: Difference,
        /// What is undefined in the result is no more than what was undefined before, so the program may ignore it.
        is_contained: bool,
    },
    /// The result follows what an earlier kernel has left in local memory.
    UnwrittenLocal(Difference),
    Varies(Difference),
    Differs {
        difference: Difference,
        /// Why both results may be right.
        benign_cause: Option<BenignCause>,
    },
    Crashes(Experiment, String),
    Hangs(Experiment, Duration),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum BenignCause {
    Atomics,
    /// Each device has chosen its own size of work-groups.
    GroupSize,
    /// The argument has no type but bytes, and they are equal as floats.
    HiddenFloats,
}

/// Where two results of one argument first differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub argument: usize,
    pub element: usize,
    /// Such as `element 12` or `channel 2 of pixel (3, 4)`.
    pub place: String,
    pub values: [String; 2],
    /// How many elements differ, of how many.
    pub count: usize,
    pub total: usize,
    /// The elements are structures, and the same one field is all that differs in them.
    pub is_in_one_field: bool,
}
