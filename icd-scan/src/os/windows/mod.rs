#[macro_use]
mod optional;
mod adapters;
mod live_system;
mod module;
mod registry;
mod security;

pub(super) use libloading::os::windows as native;
pub use live_system::LiveSystem;
pub use module::{Module, global_symbol};
pub use security::{check_system_file, check_user_file, is_privileged};

use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::{error::Error, ffi::OsStr, ffi::OsString, fs::File, io, path::Path, path::PathBuf};
use windows_sys::Win32::Foundation::{ERROR_INVALID_PARAMETER, MAX_PATH};
use windows_sys::Win32::System::{Memory::*, SystemInformation::GetSystemWindowsDirectoryW};

/// The longest path that Windows takes, in UTF-16 units.
const LONGEST_PATH: usize = 32_768;

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// The usual `%ProgramData%`, for a process that does not trust its variables.
pub fn program_data() -> PathBuf {
    let mut windows = [0; MAX_PATH as usize];
    // SAFETY: the buffer has that length.
    unsafe { GetSystemWindowsDirectoryW(windows.as_mut_ptr(), MAX_PATH) };
    path_from_wide(&windows).with_file_name("ProgramData")
}

pub(super) unsafe fn open_native(path: &Path) -> Result<native::Library, libloading::Error> {
    let is_bad_flag = |error: &libloading::Error| {
        let code = error.source().and_then(|source| source.downcast_ref::<io::Error>()?.raw_os_error());
        code == Some(ERROR_INVALID_PARAMETER as i32)
    };
    // SAFETY: the caller accepts that the library's code runs.
    unsafe {
        // The flag lets a driver find its dependencies in its own folder.
        native::Library::load_with_flags(path, native::LOAD_WITH_ALTERED_SEARCH_PATH)
            .or_else(|error| if is_bad_flag(&error) { native::Library::new(path) } else { Err(error) })
    }
}

pub(super) fn is_readable(address: usize) -> bool {
    region(address).is_some_and(|region| region.Protect & (PAGE_NOACCESS | PAGE_GUARD | PAGE_EXECUTE) == 0)
}

fn region(address: usize) -> Option<MEMORY_BASIC_INFORMATION> {
    let mut region = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: any address may be asked about, and the buffer has that size.
    let written = unsafe { VirtualQuery(address as _, &mut region, size_of_val(&region)) };
    (written != 0 && region.State == MEM_COMMIT).then_some(region)
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// Up to the first NUL.
fn path_from_wide(units: &[u16]) -> PathBuf {
    OsString::from_wide(units.split(|&unit| unit == 0).next().unwrap_or_default()).into()
}
