//! Calls to functions that a Windows may lack.

use crate::os::Library;
use std::ffi::CString;
use windows_sys::Win32::System::LibraryLoader::{LOAD_LIBRARY_SEARCH_SYSTEM32, LoadLibraryExW};

/// Looks in System32 alone. The DLL stays loaded.
pub fn system_function(dll: &str, name: &str) -> Option<usize> {
    // SAFETY: the name ends with a NUL, and the DLL is the system's own.
    let module =
        unsafe { LoadLibraryExW(super::wide(dll).as_ptr(), std::ptr::null_mut(), LOAD_LIBRARY_SEARCH_SYSTEM32) };
    (!module.is_null()).then_some(Library(module as usize))?.symbol(&CString::new(name).ok()?)
}

/// Calls a windows-sys function without importing it, and gives None if it is absent.
macro_rules! optional {
    ($dll:expr, $name:ident($($argument:expr),*)) => {
        super::optional::system_function($dll, stringify!($name)).map(|address| {
            // The branch that is never taken lends its signature.
            let function: unsafe extern "system" fn($(optional!(@inferred $argument)),*) -> _ =
                if false { $name } else { cl_abi::function_at(address) };
            function($($argument),*)
        })
    };
    (@inferred $argument:expr) => { _ };
}
