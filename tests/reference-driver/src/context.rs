//! Contexts, each of the one device.

use crate::{object::*, platform::*};
use cl_abi::*;

pub struct Context;

impl Body for Context {
    type Target = _cl_context;
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

/// Never called: nothing here fails after its call has returned.
type Notify = Option<unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void)>;

unsafe fn new(properties: *const cl_context_properties) -> Outcome<Shared<Context>> {
    context_platform(properties).map_or(Ok(()), check_platform)?;
    Ok(DEVICE.child(Context))
}

pub unsafe extern "system" fn clCreateContext(
    properties: *const cl_context_properties,
    count: cl_uint,
    devices: *const cl_device_id,
    _: Notify,
    _: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_context {
    created(errcode_ret, || {
        require(count > 0 && !devices.is_null(), CL_INVALID_VALUE)?;
        std::slice::from_raw_parts(devices, count as usize).iter().copied().try_for_each(check_device)?;
        new(properties)
    })
}

pub unsafe extern "system" fn clCreateContextFromType(
    properties: *const cl_context_properties,
    device_type: cl_device_type,
    _: Notify,
    _: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_context {
    created(errcode_ret, || require(is_of_type(device_type), CL_DEVICE_NOT_FOUND).and_then(|()| new(properties)))
}

info_function! {
    clGetContextInfo(handle: cl_context) -> context = get::<Context>(handle);
    CL_CONTEXT_REFERENCE_COUNT => [reference_count(&context)],
    CL_CONTEXT_NUM_DEVICES => [1 as cl_uint],
    CL_CONTEXT_DEVICES => [DEVICE.handle::<c_void>()],
}
