//! A layer that counts the calls to each function, and prints the counts when it stops.
//!
//! Its functions share the safety contract that `cl_abi` states.
#![allow(non_snake_case, clippy::missing_safety_doc)]

use cl_abi::*;
use std::io::Write;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

/// The loader's table is used in place, not copied: it changes when a layer below this one stops.
static TARGET: AtomicPtr<[AtomicPtr<c_void>; SLOT_COUNT]> = AtomicPtr::new(std::ptr::null_mut());
static COUNTS: [AtomicU64; SLOT_COUNT] = [const { AtomicU64::new(0) }; SLOT_COUNT];

fn count<F: Copy>(slot: Slot<F>) -> F {
    slot.of(&COUNTS).fetch_add(1, Ordering::Relaxed);
    // SAFETY: the loader calls a layer only after starting it with a full table.
    unsafe { slot.function(slot.of(&*TARGET.load(Ordering::Acquire)).load(Ordering::Acquire)) }
}

macro_rules! counting_table {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        $(unsafe extern "system" fn $name($($parameter: $type),*) $(-> $result)? {
            // SAFETY: the arguments are passed on as they came.
            unsafe { count(slot::$name)($($parameter),*) }
        })*
        static TABLE: Dispatch = Dispatch { $($name),* };
    };
}
each_function!(counting_table);

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetLayerInfo(
    name: cl_layer_info,
    room: usize,
    out: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the loader vouches for the buffers.
    unsafe {
        match name {
            CL_LAYER_API_VERSION => query::answer(&[CL_LAYER_API_VERSION_100], room, out, size),
            CL_LAYER_NAME => query::answer(b"count-layer\0", room, out, size),
            _ => CL_INVALID_VALUE,
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayerWithProperties(
    num_entries: cl_uint,
    target_dispatch: *const cl_icd_dispatch,
    num_entries_ret: *mut cl_uint,
    layer_dispatch_ret: *mut *const cl_icd_dispatch,
    _properties: *const cl_layer_properties,
) -> cl_int {
    if target_dispatch.is_null() || num_entries_ret.is_null() || layer_dispatch_ret.is_null() {
        return CL_INVALID_VALUE;
    }
    TARGET.store(target_dispatch.cast_mut().cast(), Ordering::Release);
    // SAFETY: both pointers were checked.
    unsafe {
        // An older loader has fewer slots, and nothing below those that it lacks.
        *num_entries_ret = num_entries.min(SLOT_COUNT as cl_uint);
        *layer_dispatch_ret = (&raw const TABLE).cast();
    }
    CL_SUCCESS
}

#[unsafe(no_mangle)]
pub extern "system" fn clDeinitLayer() -> cl_int {
    for (name, count) in slot_names().zip(&COUNTS) {
        let count = count.swap(0, Ordering::Relaxed);
        if count > 0 {
            _ = writeln!(std::io::stderr(), "count-layer: {count:>8} {}", name.to_string_lossy());
        }
    }
    CL_SUCCESS
}
