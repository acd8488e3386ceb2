//! The driver under test, reached directly and with none of the loader's guards.
//!
//! This runs in a child that exists to find out whether the driver keeps to the ABI. That is the reason behind each
//! unsafe block in `check`: the arguments are valid, and a driver that crashes on them fails its rule.

use super::rule::{Judgement, Stop, combine, fail, skip};
use crate::{child::stage, output::lossy};
use cl_abi::*;
use icd_scan::handshake::{CodeMap, EntryPoints};
use icd_scan::os::{self, Library};
use icd_scan::{Device, Platform};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub const PREPARING: &str = "preparing";

pub struct Subject {
    pub code: CodeMap,
    pub entry: EntryPoints,
}

/// One platform, set up as a loader would.
pub struct Session<'a> {
    pub subject: &'a mut Subject,
    pub platform: Platform,
    /// The platform's own table, as far as it is readable.
    pub table: Vec<usize>,
    /// What the driver gives for each slot: from its table, or under ICD 2 by name.
    pub functions: Vec<usize>,
    /// The same, with a stub for each one that cannot be called.
    pub cl: &'static Dispatch,
    /// Under ICD 2, the answer to setting `cl` as the dispatch data.
    pub data_status: Option<cl_int>,
}

static KEEPS_STAGE: AtomicBool = AtomicBool::new(false);

/// Names a step that the rule needs, but is not about.
pub fn prepare(doing: &str) {
    if !KEEPS_STAGE.load(Ordering::Relaxed) {
        stage(&format!("{PREPARING} ({doing})"));
    }
}

pub fn begin() {
    if !KEEPS_STAGE.load(Ordering::Relaxed) {
        stage("it was being tested");
    }
}

/// Names the rule's last step, to which even the usual preparations belong.
pub fn last_step(doing: &str) {
    KEEPS_STAGE.store(true, Ordering::Relaxed);
    stage(doing);
}

/// Opens this project's loader with global symbols, as in a program that links it. It logs if it is ever called.
pub fn preload(loader: Option<&Path>) -> Result<(), Stop> {
    let Some(loader) = loader else { return skip("there is no loader beside this command; give --loader") };
    // SAFETY: the child has one thread.
    unsafe { std::env::set_var(icd_scan::settings::environment::LOG, "debug") };
    #[cfg(unix)]
    // SAFETY: the path ends with a NUL, and a loader runs nothing until it is called.
    let is_open = std::ffi::CString::new(loader.as_os_str().as_encoded_bytes())
        .is_ok_and(|path| !unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) }.is_null());
    #[cfg(windows)]
    // SAFETY: a loader runs nothing until it is called.
    let is_open = unsafe { Library::open(loader) }.is_ok();
    if is_open { Ok(()) } else { skip(format!("the loader {} cannot be opened", loader.display())) }
}

impl Subject {
    pub fn open(library: &Path) -> Result<Self, Stop> {
        prepare("loading");
        // SAFETY: see the module's note.
        let subject = unsafe {
            Library::open(library).and_then(|library| {
                let mut code = CodeMap::new(library);
                Ok(Subject { entry: EntryPoints::find(&mut code)?, code })
            })
        };
        begin();
        subject.or_else(|cause| skip(format!("the library {cause}")))
    }

    /// What `clGetExtensionFunctionAddress` answers, if that is callable.
    pub fn queried(&mut self, name: &std::ffi::CStr) -> Option<usize> {
        // SAFETY: see the module's note.
        let address = unsafe { (self.entry.extension_address?)(name.as_ptr()) } as usize;
        self.code.target(address).is_callable().then_some(address)
    }

    /// Queried, or exported.
    pub fn lookup(&mut self, name: &std::ffi::CStr) -> Option<usize> {
        // SAFETY: see the module's note.
        unsafe { self.entry.lookup(name, &mut self.code) }
    }

    pub fn platform_ids(&self) -> Result<Vec<cl_platform_id>, query::Error> {
        // SAFETY: see the module's note.
        query::handles(|room, out, count| unsafe { (self.entry.platform_ids)(room, out, count) })
    }

    /// The platforms, for a rule that needs some.
    pub fn platforms(&self) -> Result<Vec<cl_platform_id>, Stop> {
        prepare("listing platforms");
        let ids = self.platform_ids().or_else(|error| skip(format!("the driver has no platform: {error}")))?;
        begin();
        if ids.is_empty() { skip("the driver has no platform") } else { Ok(ids) }
    }

    pub fn each_platform(&mut self, test: &dyn Fn(&mut Session) -> Judgement) -> Judgement {
        let ids = self.platforms()?;
        let is_alone = ids.len() == 1;
        combine(ids.into_iter().enumerate().map(|(number, id)| match test(&mut Session::new(self, id)?) {
            Err(Stop::Fail(seen)) if !is_alone => fail(format!("platform {number}: {seen}")),
            other => other,
        }))
    }
}

/// A platform's or an object's table, as far as it is readable.
pub fn table_of<T>(handle: *mut T) -> Vec<usize> {
    os::read_word(handle as usize).map(|table| os::read_words(table, SLOT_COUNT)).unwrap_or_default()
}

/// Whether each of the two tagged slots holds the tag.
pub fn tags(table: &[usize]) -> [bool; 2] {
    [slot::clGetPlatformIDs.index(), slot::clUnloadCompiler.index()]
        .map(|slot| table.get(slot) == Some(&CL_ICD2_TAG_KHR))
}

impl<'a> Session<'a> {
    fn new(subject: &'a mut Subject, id: cl_platform_id) -> Result<Self, Stop> {
        prepare("setting up a platform");
        let table = table_of(id);
        // SAFETY: see the module's note.
        let icd2 = match (tags(&table), unsafe { subject.entry.icd2_functions(&mut subject.code) }) {
            _ if table.is_empty() => return skip("the platform's table cannot be read"),
            ([true, _] | [_, true], Ok(functions)) => Some(functions),
            ([true, _], Err(cause)) => return skip(format!("the driver {cause}")),
            _ => None,
        };
        let mut functions = match icd2 {
            // SAFETY: see the module's note.
            Some((resolve, _)) => slot_names().map(|name| unsafe { resolve(id, name.as_ptr()) } as usize).collect(),
            None => table.clone(),
        };
        functions.resize(SLOT_COUNT, 0);
        let mut callable: Vec<_> =
            functions.iter().enumerate().map(|(slot, &address)| subject.code.usable(address, slot)).collect();
        let info = &mut callable[slot::clGetPlatformInfo.index()];
        *info = if *info == 0 { subject.lookup(c"clGetPlatformInfo").unwrap_or(0) } else { *info };
        // SAFETY: see the module's note.
        let (cl, platform, data_status) = unsafe {
            let cl: &Dispatch = Box::leak(Box::new(Dispatch::with_stubs(&callable)));
            (cl, Platform::new(id, cl), icd2.map(|(_, set_data)| set_data(id, (&raw const *cl).cast_mut().cast())))
        };
        begin();
        Ok(Session { subject, platform, table, functions, cl, data_status })
    }

    pub fn is_icd2(&self) -> bool {
        self.data_status.is_some()
    }

    pub fn devices(&self) -> Vec<Device> {
        prepare("listing devices");
        let devices = self.platform.devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        begin();
        devices
    }

    /// Whether the platform or one of these devices lists an extension.
    pub fn advertises(&self, devices: &[Device], extension: &str) -> bool {
        let of_devices = devices.iter().map(|&device| self.platform.device_string(device, CL_DEVICE_EXTENSIONS));
        [self.platform.string(CL_PLATFORM_EXTENSIONS)]
            .into_iter()
            .chain(of_devices)
            .flatten()
            .any(|list| query::lists(&list, extension))
    }

    /// The major and minor revision with which the platform or one of these devices lists an extension.
    pub fn revision(&self, devices: &[Device], extension: &str) -> Option<Version> {
        let of_devices =
            devices.iter().map(|&device| self.platform.device_bytes(device, CL_DEVICE_EXTENSIONS_WITH_VERSION));
        let lists = [self.platform.bytes(CL_PLATFORM_EXTENSIONS_WITH_VERSION)].into_iter().chain(of_devices);
        lists.flatten().find_map(|list| {
            list.chunks_exact(size_of::<cl_name_version>()).find_map(|entry| {
                let (version, name) = entry.split_first_chunk()?;
                let version = cl_version::from_ne_bytes(*version);
                let is_it = lossy(name).split('\0').next() == Some(extension);
                is_it.then(|| Version::new((version >> 22) as u16, (version >> 12 & 0x3FF) as u16))
            })
        })
    }
}
