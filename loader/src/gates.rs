//! The choice between the direct way and the slow way, which is all that most calls see of the loader.

use crate::{generated::first_call, table::Table};
use cl_abi::{Header, SLOT_COUNT, Slot};
use std::sync::atomic::{AtomicUsize, Ordering};

/// A handle above its slot's gate goes the direct way. So one comparison catches both NULL and a closed gate.
const OPEN: usize = 0;
const CLOSED: usize = usize::MAX;

static GATES: [AtomicUsize; SLOT_COUNT] = [const { AtomicUsize::new(CLOSED) }; SLOT_COUNT];
static SLOW: Table = Table::new(first_call::TABLE);

/// # Safety
/// `handle` is NULL or a live OpenCL object.
#[inline(always)]
pub unsafe fn by_handle<F: Copy, T>(slot: Slot<F>, handle: *mut T) -> F {
    // SAFETY: a gate is open only while every known table has a function in that slot.
    unsafe {
        slot.function(if handle as usize > slot.of(&GATES).load(Ordering::Relaxed) {
            Header::table(handle.cast()).add(slot.index()).read()
        } else {
            unlikely();
            SLOW.address(slot)
        })
    }
}

#[cold]
#[inline(always)]
fn unlikely() {}

#[inline(always)]
pub fn slow_way<F: Copy>(slot: Slot<F>) -> F {
    SLOW.function(slot)
}

/// Leads the slow way to `top`, and opens the gates of the slots that need nothing from it.
pub fn route(top: &Table, is_direct: &[bool; SLOT_COUNT]) {
    SLOW.copy_from(top);
    for (gate, &is_direct) in GATES.iter().zip(is_direct) {
        gate.store(if is_direct { OPEN } else { CLOSED }, Ordering::Release);
    }
}
