//! A dispatch table that can change while other threads call through it.

use cl_abi::{Dispatch, SLOT_COUNT, Slot, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};

/// Has the layout of `cl_icd_dispatch`. Each slot always holds a function with that slot's signature.
#[repr(transparent)]
pub struct Table([AtomicPtr<c_void>; SLOT_COUNT]);

impl Table {
    pub const fn new(functions: Dispatch) -> Self {
        // SAFETY: both are SLOT_COUNT pointers.
        Table(unsafe { std::mem::transmute::<Dispatch, [AtomicPtr<c_void>; SLOT_COUNT]>(functions) })
    }

    #[inline(always)]
    pub fn address<F: Copy>(&self, slot: Slot<F>) -> *mut c_void {
        slot.of(&self.0).load(Ordering::Acquire)
    }

    #[inline(always)]
    pub fn function<F: Copy>(&self, slot: Slot<F>) -> F {
        // SAFETY: the type's invariant.
        unsafe { slot.function(self.address(slot)) }
    }

    pub fn addresses(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|entry| entry.load(Ordering::Acquire) as usize)
    }

    /// Takes each slot from `overrides` where that has a function, and else from `base`.
    ///
    /// # Safety
    /// Each override is zero, or a function with its slot's signature.
    pub unsafe fn overlay(&self, base: &Table, overrides: &[usize]) {
        for (slot, (entry, below)) in self.0.iter().zip(base.addresses()).enumerate() {
            let function = overrides.get(slot).copied().filter(|&function| function != 0).unwrap_or(below);
            entry.store(function as *mut c_void, Ordering::Release);
        }
    }

    pub fn copy_from(&self, other: &Table) {
        // SAFETY: there are no overrides.
        unsafe { self.overlay(other, &[]) }
    }
}
