//! The careful way from a handle to its driver's function.

use crate::arena::{self, Chain};
use cl_abi::*;
use icd_scan::handshake::{Patch, Survey};
use std::sync::atomic::{AtomicBool, Ordering};

/// An ICD 1 table with slots that must not be read or called.
struct Guard {
    table: usize,
    length: usize,
    patches: &'static [Patch],
}

static GUARDS: Chain<Guard> = Chain::new();
/// The slots that some ICD 1 driver lacks.
static IS_GUARDED: [AtomicBool; SLOT_COUNT] = [const { AtomicBool::new(false) }; SLOT_COUNT];

pub fn add(survey: &Survey) {
    let needs_guard = survey.length < SLOT_COUNT || !survey.patches.is_empty();
    if needs_guard && GUARDS.iter().all(|guard| guard.table != survey.table) {
        GUARDS.push(Guard { table: survey.table, length: survey.length, patches: arena::keep_slice(&survey.patches) });
    }
    for (_, is_guarded) in IS_GUARDED.iter().enumerate().filter(|(slot, _)| !survey.is_direct(*slot)) {
        is_guarded.store(true, Ordering::Release);
    }
}

pub fn is_guarded(slot: usize) -> bool {
    IS_GUARDED.get(slot).is_none_or(|is_guarded| is_guarded.load(Ordering::Acquire))
}

/// The driver's function, or the error to report: `null_error` for a NULL handle.
///
/// # Safety
/// `handle` is NULL or a live OpenCL object.
#[inline(always)]
pub unsafe fn driver_function<F: Copy, T>(slot: Slot<F>, handle: *mut T, null_error: cl_int) -> Result<F, cl_int> {
    if handle.is_null() {
        return Err(null_error);
    }
    // SAFETY: the caller's promise.
    let address = unsafe { find(slot.index(), handle.cast()) };
    // SAFETY: the address comes from this slot of the handle's driver.
    if address.is_null() { Err(CL_INVALID_OPERATION) } else { Ok(unsafe { slot.function(address) }) }
}

#[inline(never)]
unsafe fn find(slot: usize, handle: *const Header) -> *mut c_void {
    // SAFETY: the handle is live.
    let table = unsafe { Header::table(handle) };
    if table.is_null() {
        return std::ptr::null_mut();
    }
    if let Some(guard) = is_guarded(slot).then(|| GUARDS.iter().find(|guard| guard.table == table as usize)).flatten() {
        if let Some(patch) = guard.patches.iter().find(|patch| patch.slot == slot) {
            return patch.function as *mut c_void;
        }
        if slot >= guard.length {
            return std::ptr::null_mut();
        }
    }
    // SAFETY: a table of known length has been checked, and any other is trusted, as every loader trusts it.
    unsafe { table.add(slot).read() }
}
