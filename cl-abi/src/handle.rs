//! What every OpenCL object begins with.

use crate::{CL_CONTEXT_PLATFORM, CL_ICD2_TAG_KHR, c_void, cl_context_properties, cl_platform_id};

/// An ICD 1 object may end after the first field, so this is only ever read through raw pointers.
#[repr(C)]
pub struct Header {
    pub dispatch: *const *mut c_void,
    pub dispatch_data: *const *mut c_void,
}

impl Header {
    /// Whether a table's first slot holds the ICD 2 tag.
    ///
    /// # Safety
    /// The first slot is readable.
    #[inline(always)]
    pub unsafe fn is_tagged(table: *const *mut c_void) -> bool {
        // No 64-bit pointer has the tag's upper half, and 32 bits fit in a compare instruction.
        const UPPER_HALF: usize = (usize::BITS == 64 && cfg!(target_endian = "little")) as usize;
        // SAFETY: both halves lie within the first slot.
        unsafe { table.cast::<u32>().add(UPPER_HALF).read() == (CL_ICD2_TAG_KHR >> (usize::BITS - 32)) as u32 }
    }

    /// The table that serves an object: the loader's under ICD 2, the driver's under ICD 1.
    ///
    /// # Safety
    /// `object` is a live OpenCL object.
    #[inline(always)]
    pub unsafe fn table(object: *const Header) -> *const *mut c_void {
        // SAFETY: every object has the first field, and the tag promises the second.
        unsafe {
            let table = (*object).dispatch;
            if Self::is_tagged(table) { (&raw const (*object).dispatch_data).read_volatile() } else { table }
        }
    }
}

/// The value of `CL_CONTEXT_PLATFORM`, if the list has it.
///
/// # Safety
/// `properties` is NULL, or a list of pairs that ends with a zero.
pub unsafe fn context_platform(mut properties: *const cl_context_properties) -> Option<cl_platform_id> {
    // SAFETY: the walk stops at the zero, and each name before it has a value.
    unsafe {
        while !properties.is_null() && *properties != 0 {
            if *properties == CL_CONTEXT_PLATFORM {
                return Some(*properties.add(1) as cl_platform_id);
            }
            properties = properties.add(2);
        }
    }
    None
}
