//! The two queries for extension functions, and the loader's own extensions.

use super::sharing::filtering;
use crate::platforms::{self, LoadedPlatform};
use crate::{guards::driver_function, notes, stubs};
use cl_abi::*;
use std::{ffi::CStr, ptr::null_mut};

pub unsafe extern "system" fn clGetExtensionFunctionAddress(func_name: *const c_char) -> *mut c_void {
    // SAFETY: the program vouches for the name.
    if let Some(address) = unsafe { own_answer(func_name) } {
        return address;
    }
    // SAFETY: `own_answer` has dealt with NULL.
    let name = unsafe { CStr::from_ptr(func_name) };
    for owner in possible_owners(name.to_bytes()) {
        // SAFETY: the name is passed on to the driver's own function.
        let address = unsafe {
            match owner.extension_address {
                Some(ask) => ask(func_name),
                None => clGetExtensionFunctionAddressForPlatform(owner.platform.id(), func_name),
            }
        };
        if !address.is_null() {
            return filtering(name, address);
        }
    }
    null_mut()
}

/// The platforms whose suffix ends the name. An empty suffix ends every name.
fn possible_owners(name: &[u8]) -> Vec<&'static LoadedPlatform> {
    let may_have = |loaded: &&LoadedPlatform| name.ends_with(loaded.suffix);
    let mut owners: Vec<_> = platforms::unordered().filter(may_have).collect();
    // Sorting starts devices, so it is left alone unless the order decides.
    if owners.len() > 1 {
        owners = platforms::ordered().iter().copied().filter(may_have).collect();
    }
    owners
}

pub unsafe extern "system" fn clGetExtensionFunctionAddressForPlatform(
    platform: cl_platform_id,
    func_name: *const c_char,
) -> *mut c_void {
    // SAFETY: the program vouches for the handle and the name.
    unsafe {
        if let Some(address) = own_answer(func_name) {
            return address;
        }
        let platform = platforms::or_default(platform);
        match driver_function(slot::clGetExtensionFunctionAddressForPlatform, platform, CL_INVALID_PLATFORM) {
            Ok(function) => filtering(CStr::from_ptr(func_name), function(platform, func_name)),
            Err(_) => null_mut(),
        }
    }
}

/// The answer for a name that no driver is asked about.
unsafe fn own_answer(func_name: *const c_char) -> Option<*mut c_void> {
    if func_name.is_null() {
        return Some(null_mut());
    }
    // SAFETY: the program vouches for the name.
    match unsafe { CStr::from_ptr(func_name) }.to_bytes() {
        b"clGetICDLoaderInfoOCLICD" => Some(clGetICDLoaderInfoOCLICD as signature::clGetICDLoaderInfoOCLICD as _),
        b"clGetLoaderNotesOCLL" => Some(notes::clGetLoaderNotesOCLL as *mut c_void),
        // These are between a driver and its loader. A program that called them could break every other call.
        name if name.starts_with(b"clIcd") => Some(null_mut()),
        name => {
            let slot = slot_of(name)?;
            Some(stubs::extension_entry_point(slot)? as *mut c_void)
        }
    }
}

unsafe extern "system" fn clGetICDLoaderInfoOCLICD(
    param_name: cl_icdl_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    let opencl_version = format!("OpenCL {LATEST_VERSION}\0");
    let text = match param_name {
        CL_ICDL_OCL_VERSION => opencl_version.as_bytes(),
        CL_ICDL_VERSION => concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes(),
        CL_ICDL_NAME => b"ocl-loader\0",
        CL_ICDL_VENDOR => discovery::LOADER_VENDOR,
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the program vouches for the buffers.
    unsafe { query::answer(text, param_value_size, param_value, param_value_size_ret) }
}
