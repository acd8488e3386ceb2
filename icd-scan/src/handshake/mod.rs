//! Opens a driver and takes its platforms, as cl_khr_icd describes.

mod code_map;
mod entry_points;
mod table;

pub use code_map::{CodeMap, Target};
pub use entry_points::EntryPoints;
pub use table::{Patch, Survey};

use crate::settings::{Settings, environment};
use crate::{Platform, Skip, discovery::Candidate, os, os::Library, os::Opened};
use cl_abi::*;
use std::collections::BTreeSet;

pub struct Driver {
    pub code: CodeMap,
    pub extension_address: Option<signature::clGetExtensionFunctionAddress>,
    pub platforms: Vec<Accepted>,
    /// Why its other platforms were passed over.
    pub rejected: Vec<Skip>,
}

pub struct Accepted {
    pub platform: Platform,
    pub suffix: Vec<u8>,
    pub is_unloadable: bool,
    pub dispatch: Dispatching,
}

pub enum Dispatching {
    Icd1(Survey),
    Icd2 {
        /// Another loader had set the platform up, and now calls through our table.
        is_shared: bool,
    },
}

impl Driver {
    pub fn is_unloadable(&self) -> bool {
        self.rejected.is_empty() && self.platforms.iter().all(|platform| platform.is_unloadable)
    }
}

/// Remembers the libraries and platforms that it has seen, so that none is taken twice.
pub struct Handshake {
    assumes_icd_extension: bool,
    /// Gives an ICD 2 table a home that never moves.
    keep_table: fn(Dispatch) -> &'static Dispatch,
    opened: Opened,
    taken_platforms: BTreeSet<usize>,
}

impl Handshake {
    pub fn new(settings: &Settings, keep_table: fn(Dispatch) -> &'static Dispatch) -> Self {
        let assumes_icd_extension = settings.environment.get(environment::ASSUME_ICD_EXTENSION).is_some();
        Handshake { assumes_icd_extension, keep_table, opened: Opened::default(), taken_platforms: BTreeSet::new() }
    }

    /// Logs its verdict. A rejected driver stays mapped, since it may have started threads.
    ///
    /// # Safety
    /// This runs the library's code, which must keep to the OpenCL ABI.
    pub unsafe fn open(&mut self, candidate: &mut Candidate) -> Result<Driver, Skip> {
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.opened.open(candidate).and_then(|library| self.shake(library)) };
        match &outcome {
            Ok(driver) => {
                driver.rejected.iter().for_each(|skip| skip.log(candidate));
                log::info!("loaded: {candidate} has {} platform(s)", driver.platforms.len());
            }
            Err(skip) => skip.log(candidate),
        }
        outcome
    }

    unsafe fn shake(&mut self, library: Library) -> Result<Driver, Skip> {
        let mut code = CodeMap::new(library);
        // SAFETY: as for `open`.
        let entry = unsafe { EntryPoints::find(&mut code) }?;
        // SAFETY: as for `open`; `query` vouches for the buffer.
        let ids = query::handles(|room, out, count| unsafe { (entry.platform_ids)(room, out, count) });
        let (mut platforms, mut rejected) = (Vec::new(), Vec::new());
        for id in ids.map_err(Skip::NoPlatform)? {
            // SAFETY: as for `open`.
            match unsafe { self.accept(id, &entry, &mut code) } {
                Ok(platform) => {
                    self.taken_platforms.insert(id as usize);
                    platforms.push(platform);
                }
                Err(skip) => rejected.push(skip),
            }
        }
        if platforms.is_empty() {
            let none = Skip::NoPlatform(query::Error::Refused(Status(CL_PLATFORM_NOT_FOUND_KHR)));
            return Err(rejected.into_iter().next().unwrap_or(none));
        }
        Ok(Driver { code, extension_address: entry.extension_address, platforms, rejected })
    }

    unsafe fn accept(&self, id: cl_platform_id, entry: &EntryPoints, code: &mut CodeMap) -> Result<Accepted, Skip> {
        if self.taken_platforms.contains(&(id as usize)) {
            return Err(Skip::DuplicatePlatform);
        }
        let table =
            os::read_word(id as usize).filter(|&table| os::read_word(table).is_some()).ok_or(Skip::BadPlatform)?;
        let tag_at = |index: usize| os::read_word(table + index * size_of::<usize>()) == Some(CL_ICD2_TAG_KHR);
        // SAFETY: the first slot is readable.
        let routes_as_icd2 = unsafe { Header::is_tagged(table as _) };
        match (routes_as_icd2, tag_at(slot::clUnloadCompiler.index())) {
            // SAFETY: as for `open`.
            (false, false) => unsafe { self.accept_icd1(id, table, entry, code) },
            // SAFETY: as for `open`.
            (true, true) if tag_at(slot::clGetPlatformIDs.index()) => unsafe { self.accept_icd2(id, entry, code) },
            _ => Err(Skip::HalfTagged),
        }
    }

    unsafe fn accept_icd1(
        &self,
        id: cl_platform_id,
        table: usize,
        entry: &EntryPoints,
        code: &mut CodeMap,
    ) -> Result<Accepted, Skip> {
        let mut survey = Survey::new(table, code);
        let info = slot::clGetPlatformInfo;
        if *info.of(&survey.functions) == 0 {
            // SAFETY: as for `open`.
            let exported = unsafe { entry.lookup(c"clGetPlatformInfo", code) };
            survey.replace(info.index(), exported.ok_or(Skip::NotADriver("clGetPlatformInfo"))?);
        }
        // SAFETY: the survey holds only the driver's functions, each in its slot.
        let platform = unsafe { Platform::new(id, &Dispatch::with_stubs(&*survey.functions)) };
        let suffix = self.check(platform)?;
        survey.extend(platform.version(), code);
        Ok(Accepted { platform, suffix, is_unloadable: is_unloadable(platform), dispatch: Dispatching::Icd1(survey) })
    }

    unsafe fn accept_icd2(
        &self,
        id: cl_platform_id,
        entry: &EntryPoints,
        code: &mut CodeMap,
    ) -> Result<Accepted, Skip> {
        // SAFETY: as for `open`.
        let (resolve, set_data) = unsafe { entry.icd2_functions(code) }?;
        let mut functions = [0; SLOT_COUNT];
        for (index, (function, name)) in functions.iter_mut().zip(slot_names()).enumerate() {
            // SAFETY: as for `open`.
            *function = code.usable(unsafe { resolve(id, name.as_ptr()) } as usize, index);
        }
        if *slot::clGetPlatformInfo.of(&functions) == 0 {
            return Err(Skip::LacksIcd2Function("clGetPlatformInfo"));
        }
        // SAFETY: the driver gave each function for its slot's name.
        let table = unsafe { Dispatch::with_stubs(&functions) };
        // SAFETY: these are the platform's own functions.
        let platform = unsafe { Platform::new(id, &table) };
        let (suffix, is_unloadable) = (self.check(platform)?, is_unloadable(platform));

        let stored_data = || os::read_word(id as usize + size_of::<usize>()).ok_or(Skip::BadPlatform);
        let is_shared = stored_data()? != 0;
        let table: *const Dispatch = (self.keep_table)(table);
        // SAFETY: as for `open`; the table never moves, and the driver only hands the pointer on.
        match unsafe { set_data(id, table.cast_mut().cast()) } {
            CL_SUCCESS if stored_data()? == 0 => Err(Skip::DataLost),
            CL_SUCCESS => Ok(Accepted { platform, suffix, is_unloadable, dispatch: Dispatching::Icd2 { is_shared } }),
            refusal => Err(Skip::DataRefused(Status(refusal))),
        }
    }

    /// Checks that the platform is meant for a loader, and returns its suffix.
    fn check(&self, platform: Platform) -> Result<Vec<u8>, Skip> {
        if !self.assumes_icd_extension {
            let fault = match platform.string(CL_PLATFORM_EXTENSIONS) {
                Ok(extensions) => (!query::lists(&extensions, "cl_khr_icd")).then_some(Skip::NoIcdExtension),
                Err(error) => Some(Skip::QueryFailed("CL_PLATFORM_EXTENSIONS", error)),
            };
            match fault {
                // No loader has ever checked this on Windows, so working drivers may lack it.
                Some(fault) if cfg!(windows) => log::warn!("the driver {fault}; it is used all the same"),
                Some(fault) => return Err(fault),
                None => {}
            }
        }
        let suffix = platform.string(CL_PLATFORM_ICD_SUFFIX_KHR);
        suffix.map_err(|error| Skip::QueryFailed("CL_PLATFORM_ICD_SUFFIX_KHR", error))
    }
}

fn is_unloadable(platform: Platform) -> bool {
    platform.value::<cl_bool>(CL_PLATFORM_UNLOADABLE_KHR).is_ok_and(|answer| answer == CL_TRUE)
}
