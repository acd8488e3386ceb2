//! The one platform, and its one device.

use crate::object::{Object, Outcome, require, status};
use cl_abi::*;

pub static PLATFORM: Object<()> = Object::root(());
pub static DEVICE: Object<()> = Object::root(());

pub const LARGEST_BUFFER: usize = 1 << 28;
const VERSION: &[u8] = b"OpenCL 3.0 reference\0";
const VENDOR: &[u8] = b"The ocl-loader project\0";
/// The full profile requires a compiler.
const PROFILE: &[u8] = b"EMBEDDED_PROFILE\0";

pub fn check_platform(platform: cl_platform_id) -> Outcome<()> {
    require(platform == PLATFORM.handle(), CL_INVALID_PLATFORM)
}

pub fn check_device(device: cl_device_id) -> Outcome<()> {
    require(device == DEVICE.handle(), CL_INVALID_DEVICE)
}

pub fn is_of_type(device_type: cl_device_type) -> bool {
    device_type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT) != 0
}

const fn version(major: u32, minor: u32, patch: u32) -> cl_version {
    major << 22 | minor << 12 | patch
}

fn extension(text: &str, version: cl_version) -> cl_name_version {
    let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
    name.iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte as c_char);
    cl_name_version { version, name }
}

info_function! {
    platform_info(platform: cl_platform_id) -> () = check_platform(platform);
    CL_PLATFORM_NAME => b"ocl-loader reference driver\0",
    CL_PLATFORM_VENDOR => VENDOR,
    CL_PLATFORM_PROFILE => PROFILE,
    CL_PLATFORM_VERSION => VERSION,
    CL_PLATFORM_NUMERIC_VERSION => [version(3, 0, 0)],
    CL_PLATFORM_HOST_TIMER_RESOLUTION => [0 as cl_ulong],
    CL_PLATFORM_EXTENSIONS => b"cl_khr_icd cl_khr_icd_unloadable\0",
    CL_PLATFORM_EXTENSIONS_WITH_VERSION =>
        [extension("cl_khr_icd", version(2, 0, 1)), extension("cl_khr_icd_unloadable", version(1, 0, 0))],
    CL_PLATFORM_ICD_SUFFIX_KHR => b"REF\0",
    // It starts no thread, and keeps nothing on the heap once the program has released its objects.
    CL_PLATFORM_UNLOADABLE_KHR => [CL_TRUE],
}

info_function! {
    clGetDeviceInfo(device: cl_device_id) -> () = check_device(device);
    CL_DEVICE_NAME => b"Host memory\0",
    CL_DEVICE_VENDOR => VENDOR,
    CL_DEVICE_PROFILE => PROFILE,
    CL_DEVICE_VERSION => VERSION,
    CL_DEVICE_NUMERIC_VERSION => [version(3, 0, 0)],
    CL_DRIVER_VERSION => concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes(),
    CL_DEVICE_EXTENSIONS => b"cl_khr_device_uuid cl_khr_create_command_queue\0",
    CL_DEVICE_EXTENSIONS_WITH_VERSION =>
        [extension("cl_khr_device_uuid", version(1, 0, 0)), extension("cl_khr_create_command_queue", version(1, 0, 0))],
    CL_DEVICE_UUID_KHR => b"reference device",
    CL_DRIVER_UUID_KHR => b"reference driver",
    CL_DEVICE_LUID_KHR => [0u8; CL_LUID_SIZE_KHR],
    CL_DEVICE_TYPE => [CL_DEVICE_TYPE_CPU],
    CL_DEVICE_PLATFORM => [PLATFORM.handle::<c_void>()],
    CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => [0usize],
    CL_DEVICE_AVAILABLE => [CL_TRUE],
    CL_DEVICE_ENDIAN_LITTLE => [cl_bool::from(cfg!(target_endian = "little"))],
    CL_DEVICE_ADDRESS_BITS => [usize::BITS],
    CL_DEVICE_MEM_BASE_ADDR_ALIGN => [8 as cl_uint],
    CL_DEVICE_MAX_COMPUTE_UNITS | CL_DEVICE_REFERENCE_COUNT => [1 as cl_uint],
    CL_DEVICE_MAX_WORK_GROUP_SIZE => [1usize],
    CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_GLOBAL_MEM_SIZE => [LARGEST_BUFFER as cl_ulong],
    CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE | CL_DEVICE_IMAGE_SUPPORT | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_LUID_VALID_KHR => [CL_FALSE],
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES | CL_DEVICE_NODE_MASK_KHR | CL_DEVICE_VENDOR_ID => [0 as cl_uint],
}

pub unsafe extern "system" fn clGetDeviceIDs(
    platform: cl_platform_id,
    device_type: cl_device_type,
    room: cl_uint,
    out: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    let devices = is_of_type(device_type).then(|| DEVICE.handle());
    check_platform(platform)
        .err()
        .unwrap_or_else(|| query::answer_list(devices, CL_DEVICE_NOT_FOUND, (room, out, count)))
}

/// Retaining or releasing a root device does nothing.
pub unsafe extern "system" fn keep_root_device(device: cl_device_id) -> cl_int {
    status(|| check_device(device))
}
