//! All that is known of a run, before anything is concluded.

use super::listing::{Listing, Platform, PlatformName};
use super::process::{LibraryId, Process};
use std::{ffi::OsString, path::PathBuf};

#[derive(Debug, Default)]
pub struct Facts {
    pub ending: Ending,
    pub is_interrupted: bool,
    /// What a plain process gets from the system's loader, or else from this project's.
    pub plain: Listing,
    pub plain_loader: Option<Loader>,
    /// The platforms with a device that either of those two loaders gives.
    pub available: Vec<Available>,
    pub own_loader: PathBuf,
    /// The processes that have used OpenCL. Of several that are alike, one stands for all.
    pub clients: Vec<Client>,
    /// How many more kinds of them there were.
    pub clients_left_out: usize,
    /// All others.
    pub idle_processes: Vec<IdleProcess>,
    pub unwatched: Vec<Unwatched>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// It has outlived the user's interrupt.
    #[default]
    StillRunning,
    NotStarted,
}

#[derive(Clone, Debug, Default)]
pub struct Available {
    pub platform: Platform,
    /// The loader that gives it.
    pub loader: PathBuf,
    pub registration: Option<Registration>,
}

#[derive(Clone, Debug, Default)]
pub struct Registration {
    /// As `icd-scan run --select` takes it.
    pub name: String,
    pub library: PathBuf,
    /// The `.icd` file, or the variable.
    pub source: String,
    pub file: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub struct Loader {
    pub path: PathBuf,
    pub make: Make,
    /// Whether it is part of that file, and no library of its own.
    pub is_static: bool,
    /// The folder of `.icd` files that is built into it.
    pub folder: Option<PathBuf>,
    /// The names of the files in that folder.
    pub files: Vec<OsString>,
    /// Those of the variables for finding drivers that it knows.
    pub variables: Vec<&'static str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Make {
    OclLoader,
    OclIcd,
    Khronos,
    Cuda,
    /// It has a loader's name, and opens no other driver.
    Driver,
    #[default]
    Unknown,
}

#[derive(Debug, Default)]
pub struct Client {
    pub name: String,
    pub process: Process,
    /// Whether its ending is the run's.
    pub is_main: bool,
    pub loader: Loader,
    pub loader_library: LibraryId,
    /// Whether it has opened its loader while it ran, and looked the functions up there.
    pub opens_loader_itself: bool,
    pub drivers: Vec<LibraryId>,
    pub changed_variables: Vec<ChangedVariable>,
    /// What it was given, or if its calls were not seen, what its replica was.
    pub platforms: Vec<Platform>,
    /// Indices into [`Facts::available`], of the platforms of which it lacks a device.
    pub lost: Vec<usize>,
    /// The libraries on the stack at its crash, the innermost first, each with the driver that it belongs to.
    pub stack: Vec<(LibraryId, Option<LibraryId>)>,
    pub captures: Vec<Capture>,
    /// All that sets it apart from a plain process.
    pub differences: Vec<Difference>,
    pub culprits: Vec<Culprit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChangedVariable {
    pub name: OsString,
    /// None if it was removed.
    pub value: Option<OsString>,
    /// The script, with the line if that was found, or the program.
    pub changed_by: String,
}

/// A library of a driver has taken a symbol from one of the program's, though it brings its own.
#[derive(Clone, Debug)]
pub struct Capture {
    pub user: LibraryId,
    pub owner: LibraryId,
    pub symbol: String,
    pub rightful_owner: LibraryId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Difference {
    Loader,
    /// ocl-loader's settings can depend on it.
    ProgramName,
    Folder,
    Library(ProgramLibrary),
    /// An index into [`Client::changed_variables`].
    Variable(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProgramLibrary {
    pub id: LibraryId,
    pub soname: OsString,
    pub needs: Vec<OsString>,
    /// Whether later libraries see its symbols.
    pub is_global: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Symptom {
    /// An index into [`Facts::available`].
    Loss(usize),
    /// A crash, a hang or a failed call, with a kernel on these platforms.
    Failure(Vec<PlatformName>),
}

/// The fewest differences that give a replica the symptom. With none, a plain process has it too.
#[derive(Clone, Debug)]
pub struct Culprit {
    pub symptom: Symptom,
    pub differences: Vec<Difference>,
    /// What a replica with just these has got.
    pub listing: Listing,
    /// If one of them is a library: the other library of that name, which a plain process has.
    pub shadowed: Option<Shadowed>,
}

#[derive(Clone, Debug)]
pub struct Shadowed {
    pub path: PathBuf,
    /// Whether it has every symbol that the program takes from its own copy.
    pub suits_program: bool,
}

#[derive(Clone, Debug, Default)]
pub struct IdleProcess {
    pub name: String,
    /// One that it has loaded, and never called.
    pub idle_loader: Option<PathBuf>,
    /// The functions that it needs, and that this loader lacks.
    pub missing_functions: Vec<String>,
    /// The names by which it has looked for a loader in vain.
    pub loaders_not_found: Vec<PathBuf>,
    /// The library for want of which it did not start.
    pub missing_library: Option<PathBuf>,
    /// Whether the dynamic linker has ended it before `main`.
    pub is_refused: bool,
    /// Such as CUDA.
    pub other_apis: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Unwatched {
    pub file: PathBuf,
    /// Whether its file names OpenCL.
    pub mentions_opencl: bool,
    pub obstacle: Obstacle,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    Architecture(Foreign),
    Static,
    Privileged,
    OtherCLibrary,
    /// It starts programs in a sandbox, as another user or on another machine.
    Launcher,
    OtherUser,
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Foreign {
    /// Such as "32-bit".
    pub kind: String,
    pub can_start: bool,
    pub loader: Option<PathBuf>,
    /// The registered drivers that have a build for it, and those that have none.
    pub drivers: Vec<String>,
    pub other_drivers: Vec<String>,
}

impl Client {
    pub fn library(&self, id: LibraryId) -> &std::path::Path {
        &self.process.libraries[id].path
    }

    pub fn variable(&self, name: &str) -> Option<&OsString> {
        self.process.variables.get(std::ffi::OsStr::new(name)).filter(|value| !value.is_empty())
    }

    pub fn changed(&self, name: &str) -> Option<&ChangedVariable> {
        self.changed_variables.iter().find(|variable| variable.name == name)
    }
}

impl Facts {
    /// The signal that ended this process, whether or not the observer saw it.
    pub fn fatal_signal(&self, client: &Client) -> Option<i32> {
        let faults = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];
        match self.ending {
            Ending::Signalled(signal) if client.is_main && faults.contains(&signal) => Some(signal),
            _ => client.process.signal,
        }
    }
}
