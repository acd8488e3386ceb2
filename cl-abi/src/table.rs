//! Between a table's untyped addresses and its typed functions.

use crate::{Dispatch, SLOT_COUNT, c_void, missing};
use core::{marker::PhantomData, mem};

/// A place in a dispatch table, with the type of the function there.
#[derive(Clone, Copy)]
pub struct Slot<F> {
    index: usize,
    function: PhantomData<F>,
}

impl<F: Copy> Slot<F> {
    pub(crate) const fn new(index: usize) -> Self {
        Slot { index, function: PhantomData }
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.index
    }

    /// This slot's entry in an array that has one for each.
    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "only the generator makes slots, all below SLOT_COUNT")]
    pub fn of<T>(self, table: &[T; SLOT_COUNT]) -> &T {
        &table[self.index]
    }

    /// # Safety
    /// `address` is a function with this slot's signature.
    #[inline(always)]
    pub unsafe fn function(self, address: *mut c_void) -> F {
        // SAFETY: the caller's promise.
        unsafe { function_at(address as usize) }
    }
}

/// # Safety
/// `F` is a function pointer type, and `address` is such a function.
#[inline(always)]
pub unsafe fn function_at<F: Copy>(address: usize) -> F {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: the sizes are equal, and the caller vouches for the value.
    unsafe { mem::transmute_copy(&(address as *const c_void)) }
}

impl Dispatch {
    pub const fn addresses(&self) -> &[*mut c_void; SLOT_COUNT] {
        // SAFETY: the structure is `repr(C)` and holds exactly SLOT_COUNT function pointers.
        unsafe { &*(&raw const *self).cast() }
    }

    pub fn function<F: Copy>(&self, slot: Slot<F>) -> F {
        // SAFETY: each field has its slot's type.
        unsafe { slot.function(*slot.of(self.addresses())) }
    }

    /// A table of the given functions, with a stub that reports `CL_INVALID_OPERATION` for each that is zero or absent.
    ///
    /// # Safety
    /// Each address is zero, or a function with its slot's signature.
    pub unsafe fn with_stubs(functions: &[usize]) -> Dispatch {
        let addresses: [*const c_void; SLOT_COUNT] = core::array::from_fn(|slot| match functions.get(slot) {
            None | Some(0) => missing::address(slot) as *const c_void,
            Some(&function) => function as *const c_void,
        });
        // SAFETY: the layout is as in `addresses`, and each entry is a function of its slot.
        unsafe { mem::transmute(addresses) }
    }
}
