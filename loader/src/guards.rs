//! The careful way from a handle to its driver's function.
//!
//! A slot is *guarded* if some ICD 1 table had no usable function there at start-up. Calls to such a slot are checked.

use crate::arena::Chain;
use crate::proofs;
use cl_abi::*;
use icd_scan::handshake::{KnownTable, Patch, Survey};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

/// What the loader knows of one ICD 1 table.
struct Guard {
    table: KnownTable,
    /// The slots whose own content may be called. More are added as calls find functions in them.
    is_usable: [AtomicBool; SLOT_COUNT],
    patches: Chain<Patch>,
    has_own_bucket: AtomicBool,
}

static GUARDS: Chain<Guard> = Chain::new();
static IS_GUARDED: [AtomicBool; SLOT_COUNT] = [const { AtomicBool::new(false) }; SLOT_COUNT];

#[inline(never)]
pub fn add(survey: &Survey) {
    if guard_of(survey.table.address).is_some() {
        return;
    }
    let guard = Guard {
        table: survey.table,
        is_usable: std::array::from_fn(|slot| AtomicBool::new(survey.is_direct(slot))),
        patches: Chain::new(),
        has_own_bucket: AtomicBool::new(false),
    };
    for patch in survey.patches() {
        guard.patches.push(patch);
    }
    for (is_guarded, is_usable) in IS_GUARDED.iter().zip(&guard.is_usable) {
        if !is_usable.load(Ordering::Relaxed) {
            is_guarded.store(true, Ordering::Release);
        }
    }
    GUARDS.push(guard);
}

/// Lets calls leave proofs from now on. No table is added after this.
pub fn complete() {
    let tables: Vec<usize> = GUARDS.iter().map(|guard| guard.table.address).collect();
    let sharing = proofs::pick_hash(&tables);
    for guard in GUARDS.iter() {
        guard.has_own_bucket.store(!sharing.contains(&guard.table.address), Ordering::Release);
    }
}

#[inline(always)]
pub fn is_guarded(slot: usize) -> bool {
    IS_GUARDED.get(slot).is_none_or(|is_guarded| is_guarded.load(Ordering::Acquire))
}

/// The driver's function, if it can be had without a search.
///
/// # Safety
/// `handle` is NULL or a live OpenCL object.
#[inline(always)]
pub unsafe fn proven_function<F: Copy, T>(slot: Slot<F>, handle: *mut T) -> Option<F> {
    if handle.is_null() {
        return None;
    }
    let header: *const Header = handle.cast();
    // SAFETY: the handle is live. An ICD 2 table is full, and an ICD 1 table is read only where it has a function.
    unsafe {
        let mut table = (*header).dispatch;
        if Header::is_tagged(table) {
            table = (*header).dispatch_data;
        } else if is_guarded(slot.index()) && !proofs::has(table as usize, slot.index()) {
            return None;
        }
        Some(slot.function(table.add(slot.index()).read()))
    }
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
        return null_mut();
    }
    if is_guarded(slot) && !proofs::has(table as usize, slot) {
        if let Some(guard) = guard_of(table as usize) {
            return guard.function(slot) as *mut c_void;
        }
    }
    // SAFETY: the slot is known to be there, or the table is of no known platform. Every loader trusts such a table.
    unsafe { table.add(slot).read() }
}

fn guard_of(table: usize) -> Option<&'static Guard> {
    GUARDS.iter().find(|guard| guard.table.address == table)
}

impl Guard {
    /// Zero if the driver lacks it.
    fn function(&self, slot: usize) -> usize {
        let Some(is_usable) = self.is_usable.get(slot) else { return 0 };
        if !is_usable.load(Ordering::Relaxed) {
            if let Some(patch) = self.patches.iter().find(|patch| patch.slot == slot) {
                return patch.function;
            }
            // A refusal is not remembered, since a driver may fill its table late.
            let Some(found) = self.table.examine(slot) else { return 0 };
            if found.function != found.content {
                self.patches.push(Patch { slot, function: found.function });
                return found.function;
            }
            is_usable.store(true, Ordering::Relaxed);
        }
        if self.has_own_bucket.load(Ordering::Acquire) {
            proofs::add(self.table.address, slot);
        }
        // SAFETY: the slot has been seen to hold a function.
        unsafe { (self.table.address as *const usize).add(slot).read() }
    }
}
