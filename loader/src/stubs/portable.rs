//! The entry points and shortcuts of every target that has none in assembly.
#![allow(unsafe_op_in_unsafe_fn, reason = "each generated function only passes its caller's arguments on")]

#[path = "../generated/entry.rs"]
mod entry;
#[path = "../generated/shortcuts.rs"]
mod shortcuts;

pub use {entry::extension_entry_point, shortcuts::shortcut};

use crate::gates::{GATES, SLOW_WAYS};
use crate::{generated::routed, guards};
use cl_abi::{Header, Slot};
use std::sync::atomic::Ordering;

/// What an entry point calls.
///
/// # Safety
/// `handle` is NULL or a live OpenCL object.
#[inline(always)]
unsafe fn through_gate<F: Copy, T>(slot: Slot<F>, handle: *mut T) -> F {
    if handle as usize > slot.of(&GATES).load(Ordering::Relaxed) {
        // SAFETY: a gate is open only while every known table has a function in that slot.
        return unsafe { slot.function(Header::table(handle.cast()).add(slot.index()).read()) };
    }
    unlikely();
    slow_way(slot)
}

#[inline(always)]
fn slow_way<F: Copy>(slot: Slot<F>) -> F {
    // SAFETY: this table is full from the start.
    unsafe { SLOW_WAYS.function(slot) }
}

/// What a shortcut calls.
///
/// # Safety
/// `handle` is NULL or a live OpenCL object.
#[inline(always)]
unsafe fn below_layers<F: Copy, T>(slot: Slot<F>, handle: *mut T) -> F {
    // SAFETY: the caller's promise.
    match unsafe { guards::proven_function(slot, handle) } {
        Some(function) => function,
        None => {
            unlikely();
            routed::TABLE.function(slot)
        }
    }
}

#[cold]
#[inline(always)]
fn unlikely() {}
