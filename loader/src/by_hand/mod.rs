//! The slow way of the functions that no general rule routes.

mod addresses;
mod contexts;
mod listing;

pub use {addresses::*, contexts::*, listing::*};

use crate::guards::driver_function;
use cl_abi::*;

pub unsafe extern "system" fn clWaitForEvents(num_events: cl_uint, event_list: *const cl_event) -> cl_int {
    if num_events == 0 || event_list.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the list has a first event, and the arguments are passed on as they came.
    unsafe {
        driver_function(slot::clWaitForEvents, *event_list, CL_INVALID_EVENT)
            .map_or_else(|error| error, |function| function(num_events, event_list))
    }
}

/// A hint that names no platform, which cl_khr_icd lets a loader ignore.
pub unsafe extern "system" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}
