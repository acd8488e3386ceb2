//! The choice between the direct way and the slow way, which is all that most calls see of the loader.

use crate::generated::{first_call, routed};
use cl_abi::{Dispatch, Header, SLOT_COUNT, Slot, c_void};
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

/// A handle is masked with its slot's gate, so that one test catches both NULL and a closed gate.
const OPEN: usize = usize::MAX;
const CLOSED: usize = 0;

static GATES: [AtomicUsize; SLOT_COUNT] = [const { AtomicUsize::new(CLOSED) }; SLOT_COUNT];
static SLOW: AtomicPtr<Dispatch> = AtomicPtr::new((&raw const first_call::TABLE).cast_mut());

/// # Safety
/// `handle` is NULL or a live OpenCL object.
#[inline(always)]
pub unsafe fn by_handle<F: Copy, T>(slot: Slot<F>, handle: *mut T) -> F {
    // SAFETY: a gate is open only while every known table has a function in that slot.
    unsafe {
        let table = if handle as usize & slot.of(&GATES).load(Ordering::Relaxed) != 0 {
            Header::table(handle.cast())
        } else {
            unlikely();
            slow_table()
        };
        slot.function(table.add(slot.index()).read())
    }
}

/// The direct way from below the layers. Whatever is NULL is left to the slow way's end.
///
/// # Safety
/// `handle` is NULL or a live OpenCL object, and every known table has this slot.
#[inline(always)]
pub unsafe fn shortcut<F: Copy, T>(slot: Slot<F>, handle: *mut T) -> F {
    // SAFETY: the caller's promise.
    unsafe {
        if !handle.is_null() {
            let address = Header::table(handle.cast()).add(slot.index()).read();
            if !address.is_null() {
                return slot.function(address);
            }
        }
    }
    unlikely();
    routed::TABLE.function(slot)
}

#[cold]
#[inline(always)]
fn unlikely() {}

#[inline(always)]
pub fn slow_way<F: Copy>(slot: Slot<F>) -> F {
    // SAFETY: the table is a static `Dispatch`.
    unsafe { slot.function(slow_table().add(slot.index()).read()) }
}

#[inline(always)]
fn slow_table() -> *const *mut c_void {
    SLOW.load(Ordering::Acquire).cast()
}

/// Leads the slow way to `top`, and opens the gates of the slots that need nothing from it.
pub fn route(top: &'static Dispatch, is_direct: &[bool; SLOT_COUNT]) {
    SLOW.store((&raw const *top).cast_mut(), Ordering::Release);
    for (gate, &is_direct) in GATES.iter().zip(is_direct) {
        gate.store(if is_direct { OPEN } else { CLOSED }, Ordering::Release);
    }
}
