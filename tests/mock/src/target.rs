//! The table that the mock calls through as a layer.

use cl_abi::*;
use std::sync::atomic::{AtomicPtr, Ordering};

pub static TARGET: AtomicPtr<[AtomicPtr<c_void>; SLOT_COUNT]> = AtomicPtr::new(std::ptr::null_mut());

/// None unless this mock has been started as a layer.
pub unsafe fn below<F: Copy>(slot: Slot<F>) -> Option<F> {
    Some(slot.function(slot.of(TARGET.load(Ordering::Acquire).as_ref()?).load(Ordering::Acquire)))
}
