//! Stands in for the unwinder, which a library that aborts on panic never needs.
//!
//! Without these functions, every OpenCL program would load libgcc_s. An empty `_Unwind_Backtrace` also lets link-time
//! optimisation drop std's DWARF reader, which is larger than the loader.
//!
//! They are hidden symbols. So however the library is linked, the host program keeps its own unwinder.

use std::ffi::{c_int, c_void};

const END_OF_STACK: c_int = 5;

/// Rust has no attribute for a symbol's visibility, so the assembler is told.
macro_rules! hidden {
    ($($(#[$doc:meta])* fn $name:ident($($parameter:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        std::arch::global_asm!(concat!(".hidden ", stringify!($name)));

        $(#[$doc])*
        #[unsafe(no_mangle)]
        extern "C" fn $name($(_: $parameter),*) $(-> $result)? $body
    )*};
}

hidden! {
    fn _Unwind_Backtrace(*mut c_void, *mut c_void) -> c_int { END_OF_STACK }
    fn _Unwind_Resume(*mut c_void) -> ! { std::process::abort() }

    /// Null means "no landing pads here". std's personality routine then lets a foreign unwinder pass, and has no use
    /// for the answers of the functions below.
    fn _Unwind_GetLanguageSpecificData(*mut c_void) -> *const u8 { std::ptr::null() }
    fn _Unwind_GetIP(*mut c_void) -> usize { 0 }
    fn _Unwind_GetIPInfo(*mut c_void, *mut c_int) -> usize { 0 }
    fn _Unwind_GetRegionStart(*mut c_void) -> usize { 0 }
    fn _Unwind_GetTextRelBase(*mut c_void) -> usize { 0 }
    fn _Unwind_GetDataRelBase(*mut c_void) -> usize { 0 }
    fn _Unwind_SetGR(*mut c_void, c_int, usize) {}
    fn _Unwind_SetIP(*mut c_void, usize) {}
}
