//! What the observer has seen of a process.

use super::listing::{Device, Platform, PlatformName};
use std::path::{Path, PathBuf};
use std::{collections::BTreeMap, ffi::OsString};

pub type Variables = BTreeMap<OsString, OsString>;
/// An index into [`Process::libraries`].
pub type LibraryId = usize;

/// From a `fork` or an `exec` to the next `exec`.
#[derive(Clone, Debug, Default)]
pub struct Process {
    pub id: i32,
    /// The index of the one that started it.
    pub parent: Option<usize>,
    /// Whether it has served only a loader, a driver or the observer, as the child in which ocl-loader rehearses.
    pub is_helper: bool,
    pub started_as: PathBuf,
    pub executable: PathBuf,
    pub first_argument: PathBuf,
    pub has_reached_main: bool,
    pub has_changed_user: bool,
    pub first_variables: Variables,
    /// As they were at its first use of OpenCL.
    pub variables: Variables,
    pub folder: PathBuf,
    /// In the order of loading, the executable first.
    pub libraries: Vec<Library>,
    /// The names that the dynamic linker was asked for, and found no new file for.
    pub not_found: Vec<Request>,
    /// Those that looked up a driver's entry point.
    pub driver_users: Vec<LibraryId>,
    pub bindings: Vec<Binding>,
    /// The library that served its calls, if any were seen.
    pub called: Option<LibraryId>,
    pub platforms: Vec<PlatformName>,
    /// What ocl-loader says that it has skipped.
    pub loader_notes: Vec<String>,
    pub device_queries: Vec<DeviceQuery>,
    /// The platform's and the device's name, for each context.
    pub contexts: Vec<(PlatformName, String)>,
    /// The last status of each function.
    pub statuses: BTreeMap<String, i32>,
    /// A call that never returned.
    pub unfinished_call: Option<String>,
    pub is_main_thread_in_call: bool,
    pub signal: Option<i32>,
    /// The addresses on the stack at that signal, the innermost first.
    pub frames: Vec<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Library {
    pub path: PathBuf,
    /// None for the executable, and for what the kernel has mapped.
    pub request: Option<Request>,
    pub found_by: SearchRule,
    pub base: u64,
    /// Whether it is a loader or a driver.
    pub has_entry_points: bool,
    pub moment: RunStage,
    /// Whether it was loaded inside a call of OpenCL.
    pub is_loaded_in_call: bool,
    /// Before the process's end. The linker also closes a library that it cannot link.
    pub is_closed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub name: PathBuf,
    pub asker: LibraryId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SearchRule {
    #[default]
    FullPath,
    LibraryPath,
    RunPath,
    System,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RunStage {
    #[default]
    BeforeMain,
    BeforeOpenCl,
    Later,
}

/// `user` takes this symbol from `owner`.
#[derive(Clone, Debug)]
pub struct Binding {
    pub user: LibraryId,
    pub owner: LibraryId,
    pub symbol: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DeviceQuery {
    pub platform: PlatformName,
    pub types: u64,
    pub devices: Vec<Device>,
}

impl Process {
    /// The library, then the one that asked for it, and so on up to the executable.
    pub fn askers(&self, library: LibraryId) -> impl Iterator<Item = LibraryId> {
        let asker = |&id: &LibraryId| Some(self.libraries[id].request.as_ref()?.asker).filter(|&asker| asker < id);
        std::iter::successors(Some(library), asker)
    }

    /// Its platforms, each with the devices that it has asked for and got.
    pub fn given(&self) -> Vec<Platform> {
        let mut platforms: Vec<Platform> = Vec::new();
        let names = self.platforms.iter().chain(self.device_queries.iter().map(|query| &query.platform));
        for name in names.chain(self.contexts.iter().map(|(platform, _)| platform)) {
            if platforms.iter().all(|known| known.name != *name) {
                platforms.push(Platform { name: name.clone(), driver: None, devices: self.devices_of(name) });
            }
        }
        platforms
    }

    /// Two cards of one model have one name, so each counts as often as any one answer has it.
    fn devices_of(&self, platform: &PlatformName) -> Vec<Device> {
        let mut devices: Vec<Device> = Vec::new();
        let count = |list: &[Device], device: &Device| list.iter().filter(|other| *other == device).count();
        for query in self.device_queries.iter().filter(|query| query.platform == *platform) {
            for device in &query.devices {
                if count(&devices, device) < count(&query.devices, device) {
                    devices.push(device.clone());
                }
            }
        }
        for (_, name) in self.contexts.iter().filter(|(of, _)| of == platform) {
            if devices.iter().all(|device| device.name != *name) {
                devices.push(Device { name: name.clone(), types: 0 });
            }
        }
        devices
    }

    /// The last step towards a kernel that failed, unless another way of taking it succeeded.
    pub fn failed_call(&self) -> Option<(&str, i32)> {
        ["clBuildProgram", "clCreateCommandQueue", "clCreateContext"].into_iter().find_map(|step| {
            let mut ways = self.statuses.iter().filter(|(function, _)| function.starts_with(step));
            let failed = ways.clone().find(|(_, status)| **status != cl_abi::CL_SUCCESS)?;
            ways.all(|(_, status)| *status != cl_abi::CL_SUCCESS).then_some((failed.0.as_str(), *failed.1))
        })
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
