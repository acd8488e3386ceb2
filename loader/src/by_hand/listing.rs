//! The lists of platforms and devices.

use crate::guards::driver_function;
use crate::platforms::{self, Known};
use cl_abi::*;
use icd_scan::{Device, Platform};

pub unsafe extern "system" fn clGetPlatformIDs(
    num_entries: cl_uint,
    platforms: *mut cl_platform_id,
    num_platforms: *mut cl_uint,
) -> cl_int {
    let (id, request) = (|known: &Known| known.platform.id(), (num_entries, platforms, num_platforms));
    // SAFETY: the caller vouches for the buffers.
    unsafe {
        if platforms.is_null() || num_entries == 0 {
            // Counting needs no order, and so starts no device.
            query::answer_list(platforms::unordered().map(id), CL_PLATFORM_NOT_FOUND_KHR, request)
        } else {
            query::answer_list(platforms::ordered().iter().copied().map(id), CL_PLATFORM_NOT_FOUND_KHR, request)
        }
    }
}

pub unsafe extern "system" fn clGetDeviceIDs(
    platform: cl_platform_id,
    device_type: cl_device_type,
    num_entries: cl_uint,
    devices: *mut cl_device_id,
    num_devices: *mut cl_uint,
) -> cl_int {
    let platform = platforms::or_default(platform);
    // SAFETY: the caller vouches for the handle and the buffers.
    let outcome = unsafe {
        match platforms::visible_devices(platform) {
            Some(_) if query::is_invalid_list_request(num_entries, devices, num_devices) => Err(CL_INVALID_VALUE),
            Some((platform, visible)) => of_type(platform, visible, device_type)
                .map(|list| query::answer_list(list, CL_DEVICE_NOT_FOUND, (num_entries, devices, num_devices))),
            None => driver_function(slot::clGetDeviceIDs, platform, CL_INVALID_PLATFORM)
                .map(|function| function(platform, device_type, num_entries, devices, num_devices)),
        }
    };
    outcome.unwrap_or_else(|error| error)
}

/// The visible devices of a type. If the default device is hidden, the first visible one stands in.
pub(super) fn of_type(
    platform: Platform,
    visible: &[Device],
    device_type: cl_device_type,
) -> Result<Vec<cl_device_id>, cl_int> {
    let mut devices = match platform.devices(device_type) {
        Ok(devices) => devices,
        Err(query::Error::Refused(Status(CL_DEVICE_NOT_FOUND))) => return Ok(Vec::new()),
        Err(query::Error::Refused(Status(error))) => return Err(error),
        Err(query::Error::TooLarge { .. }) => return Err(CL_OUT_OF_HOST_MEMORY),
    };
    devices.retain(|device| visible.contains(device));
    if devices.is_empty() && device_type != CL_DEVICE_TYPE_ALL && device_type & CL_DEVICE_TYPE_DEFAULT != 0 {
        devices.extend(visible.first());
    }
    Ok(devices.into_iter().map(Device::id).collect())
}
