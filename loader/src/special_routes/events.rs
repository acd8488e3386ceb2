//! The function that is routed by the first of a list of events.

use crate::guards;
use cl_abi::*;

pub unsafe extern "system" fn clWaitForEvents(num_events: cl_uint, event_list: *const cl_event) -> cl_int {
    if num_events == 0 || event_list.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the list has a first event, and the arguments are passed on as they came.
    unsafe {
        match guards::proven_function(slot::clWaitForEvents, *event_list) {
            Some(function) => function(num_events, event_list),
            None => wait_carefully(num_events, event_list),
        }
    }
}

/// Apart from the usual case, which then needs no frame.
#[cold]
#[inline(never)]
unsafe extern "system" fn wait_carefully(num_events: cl_uint, event_list: *const cl_event) -> cl_int {
    // SAFETY: as above.
    unsafe {
        match guards::driver_function(slot::clWaitForEvents, *event_list, CL_INVALID_EVENT) {
            Ok(function) => function(num_events, event_list),
            Err(error) => error,
        }
    }
}
