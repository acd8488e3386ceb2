//! The mock's side of cl_khr_icd.

use crate::call::IS_ECHOING;
use crate::stage::{SCRIPT, reach};
use crate::table::{self, DISPATCH_DATA, Object};
use cl_abi::*;
use mock_script::{Quirk, quirk};
use std::sync::{LazyLock, atomic::Ordering};
use std::{ffi::CStr, ffi::CString, ptr::null_mut};

pub static PLATFORMS: LazyLock<Vec<&Object>> = LazyLock::new(new_platforms);
pub static DEVICES: LazyLock<Vec<&Object>> =
    LazyLock::new(|| (0..SCRIPT.devices.len()).map(|index| Object::new("clGetDeviceIDs", index)).collect());

fn new_platforms() -> Vec<&'static Object> {
    (0..SCRIPT.platforms).map(|index| Object::new("clIcdGetPlatformIDsKHR", index)).collect()
}

fn is_ours(platform: cl_platform_id) -> bool {
    SCRIPT.has(Quirk::AcceptsAnyPlatform) || PLATFORMS.iter().any(|own| own.handle() == platform)
}

pub unsafe extern "system" fn platform_ids(room: cl_uint, out: *mut cl_platform_id, count: *mut cl_uint) -> cl_int {
    if let Some(error) = reach("clIcdGetPlatformIDsKHR") {
        return error;
    }
    let is_invalid = query::is_invalid_list_request(room, out, count);
    if let Some(reported) = quirk!(SCRIPT, Quirk::ReportsPlatformCount(reported) => *reported) {
        query::store(count, reported);
        return CL_SUCCESS;
    } else if is_invalid && SCRIPT.has(Quirk::IgnoresBadArguments) {
        return CL_SUCCESS;
    }
    let platforms = if SCRIPT.has(Quirk::NewPlatformEachTime) { new_platforms() } else { PLATFORMS.clone() };
    let mut handles: Vec<cl_platform_id> = platforms.iter().map(|platform| platform.handle()).collect();
    quirk!(SCRIPT, Quirk::FirstPlatformIs(address) => handles[0] = *address as cl_platform_id);
    query::answer_list(handles, CL_PLATFORM_NOT_FOUND_KHR, (room, out, count))
}

unsafe extern "system" fn function_address(platform: cl_platform_id, name: *const c_char) -> usize {
    match slot_of(CStr::from_ptr(name).to_bytes()) {
        _ if !is_ours(platform) => 0,
        Some(slot) => table::function(slot),
        None if SCRIPT.has(Quirk::ResolvesAnyName) => own_name as *const () as usize,
        None => 0,
    }
}

unsafe extern "system" fn set_dispatch_data(platform: cl_platform_id, data: usize) -> cl_int {
    if let Some(error) =
        reach("clIcdSetPlatformDispatchDataKHR").or((!is_ours(platform)).then_some(CL_INVALID_PLATFORM))
    {
        return error;
    }
    DISPATCH_DATA.store(data, Ordering::Relaxed);
    let platforms = PLATFORMS.iter().filter(|own| own.handle() == platform && !SCRIPT.has(Quirk::DropsDispatchData));
    for object in platforms.chain(DEVICES.iter().filter(|_| !table::is_bare("clGetDeviceIDs"))) {
        object.dispatch_data.store(data, Ordering::Relaxed);
    }
    if SCRIPT.has(Quirk::StoresDispatchDataButFails) { CL_INVALID_OPERATION } else { CL_SUCCESS }
}

extern "system" fn own_name() -> *const c_char {
    static NAME: LazyLock<CString> = LazyLock::new(|| CString::new(&*SCRIPT.name).unwrap());
    NAME.as_ptr()
}

/// Starts echoing, and returns an object to call with.
extern "system" fn start_echoing() -> *mut c_void {
    IS_ECHOING.store(true, Ordering::Relaxed);
    Object::new("clEchoMOCK", 0).handle()
}

pub unsafe fn extension_address(name: *const c_char) -> *mut c_void {
    match &*CStr::from_ptr(name).to_string_lossy() {
        name if SCRIPT.has(Quirk::Lacks(name.into())) => null_mut(),
        name if SCRIPT.has(Quirk::Offers(name.into())) => own_name as *mut c_void,
        "clGetDeviceIDsFromVA_APIMediaAdapterINTEL" => table::function(slot::clGetDeviceIDsFromD3D10KHR.index()) as _,
        "clEchoMOCK" => start_echoing as *mut c_void,
        "clIcdGetPlatformIDsKHR" => platform_ids as *mut c_void,
        "clIcdGetFunctionAddressForPlatformKHR" if SCRIPT.is_icd2 => function_address as *mut c_void,
        "clIcdSetPlatformDispatchDataKHR" if SCRIPT.is_icd2 => set_dispatch_data as *mut c_void,
        _ => null_mut(),
    }
}
