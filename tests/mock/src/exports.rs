//! The ways into the mock as a driver.

use crate::{functions::FUNCTIONS, icd, table};
use cl_abi::*;

fn offer_functions() -> &'static Dispatch {
    table::OFFERED_FUNCTIONS.get_or_init(|| &FUNCTIONS)
}

// Each export passes through `black_box`, or the optimiser might merge it with the function that it wraps, whose
// address could then bind to the loader's.

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    offer_functions();
    icd::extension_address(std::hint::black_box(name))
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    out: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    offer_functions();
    icd::platform_ids(std::hint::black_box(room), out, count)
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetPlatformInfo(
    id: cl_platform_id,
    name: cl_uint,
    room: usize,
    out: *mut c_void,
    size: *mut usize,
) -> cl_int {
    (offer_functions().clGetPlatformInfo)(std::hint::black_box(id), name, room, out, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clRetainDevice(device: cl_device_id) -> cl_int {
    (offer_functions().clRetainDevice)(std::hint::black_box(device))
}
