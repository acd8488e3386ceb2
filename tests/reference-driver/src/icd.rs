//! The driver's side of cl_khr_icd 2.0.

use crate::object::{fill_table, release, retain, status};
use crate::{buffer::*, commands::*, context::*, event::*, platform::*, queue::*, rectangles::*, waiting::*};
use cl_abi::*;
use std::{ffi::CStr, ptr::null_mut, sync::atomic::Ordering};

/// None of these is exported, so none can be bound to the loader's function of the same name.
static FUNCTIONS: Dispatch = Dispatch {
    clGetPlatformIDs: platform_ids,
    clGetPlatformInfo: platform_info,
    clGetExtensionFunctionAddressForPlatform: extension_address_for,
    clGetDeviceIDs,
    clGetDeviceInfo,
    clRetainDevice: keep_root_device,
    clReleaseDevice: keep_root_device,
    clCreateContext,
    clCreateContextFromType,
    clGetContextInfo,
    clRetainContext: retain::<Context>,
    clReleaseContext: release::<Context>,
    clCreateCommandQueue,
    clCreateCommandQueueWithProperties,
    clGetCommandQueueInfo,
    clRetainCommandQueue: retain::<Queue>,
    clReleaseCommandQueue: release::<Queue>,
    clFlush,
    clFinish,
    clCreateBuffer,
    clCreateBufferWithProperties,
    clCreateSubBuffer,
    clGetMemObjectInfo,
    clRetainMemObject: retain::<Buffer>,
    clReleaseMemObject: release::<Buffer>,
    clEnqueueReadBuffer,
    clEnqueueWriteBuffer,
    clEnqueueCopyBuffer,
    clEnqueueReadBufferRect,
    clEnqueueWriteBufferRect,
    clEnqueueCopyBufferRect,
    clEnqueueFillBuffer,
    clEnqueueMapBuffer,
    clEnqueueUnmapMemObject,
    clEnqueueMarker,
    clEnqueueMarkerWithWaitList,
    clEnqueueBarrierWithWaitList,
    clEnqueueMigrateMemObjects,
    clCreateUserEvent,
    clSetUserEventStatus,
    clSetEventCallback,
    clWaitForEvents,
    clGetEventInfo,
    clRetainEvent: retain::<Event>,
    clReleaseEvent: release::<Event>,
    ..missing::TABLE
};

unsafe extern "system" fn platform_ids(room: cl_uint, out: *mut cl_platform_id, count: *mut cl_uint) -> cl_int {
    fill_table(&FUNCTIONS);
    query::answer_list([PLATFORM.handle()], CL_PLATFORM_NOT_FOUND_KHR, (room, out, count))
}

/// The loader builds its table from these answers.
unsafe extern "system" fn function_address(platform: cl_platform_id, name: *const c_char) -> *mut c_void {
    if check_platform(platform).is_err() || name.is_null() {
        return null_mut();
    }
    match slot_of(CStr::from_ptr(name).to_bytes()) {
        Some(slot) if CORE_SINCE[slot].is_some() => FUNCTIONS.addresses()[slot],
        _ => null_mut(),
    }
}

/// The device exists already, so it is updated too. Later objects inherit the value. A second loader calls this again.
unsafe extern "system" fn set_dispatch_data(platform: cl_platform_id, data: *mut c_void) -> cl_int {
    status(|| {
        check_platform(platform)?;
        PLATFORM.dispatch_data.store(data, Ordering::Release);
        DEVICE.dispatch_data.store(data, Ordering::Release);
        Ok(())
    })
}

unsafe extern "system" fn extension_address_for(platform: cl_platform_id, name: *const c_char) -> *mut c_void {
    if check_platform(platform).is_ok() { extension_address(name) } else { null_mut() }
}

unsafe fn extension_address(name: *const c_char) -> *mut c_void {
    if name.is_null() {
        return null_mut();
    }
    match CStr::from_ptr(name).to_bytes() {
        b"clIcdGetPlatformIDsKHR" => platform_ids as *mut c_void,
        b"clIcdGetFunctionAddressForPlatformKHR" => function_address as *mut c_void,
        b"clIcdSetPlatformDispatchDataKHR" => set_dispatch_data as *mut c_void,
        b"clCreateCommandQueueWithPropertiesKHR" => clCreateCommandQueueWithProperties as *mut c_void,
        _ => null_mut(),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    extension_address(name)
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    out: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    platform_ids(room, out, count)
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    out: *mut c_void,
    size: *mut usize,
) -> cl_int {
    platform_info(platform, name, room, out, size)
}
