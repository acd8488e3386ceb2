//! Stands in for the unwinder, which a library that aborts on panic never needs.
//!
//! Without these, every OpenCL program would load libgcc_s. An empty `_Unwind_Backtrace` also lets link-time
//! optimisation drop std's DWARF reader, which is larger than the loader. The version script keeps them all local, so
//! the host program's own unwinding is untouched.

use std::ffi::{c_int, c_void};

const END_OF_STACK: c_int = 5;

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Backtrace(_visit: *mut c_void, _data: *mut c_void) -> c_int {
    END_OF_STACK
}

/// "No landing pads here", so that std's personality routine lets a foreign unwinder pass, and calls none of the rest.
#[unsafe(no_mangle)]
extern "C" fn _Unwind_GetLanguageSpecificData(_context: *mut c_void) -> *const u8 {
    std::ptr::null()
}

macro_rules! ignored {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($(_: $parameter),*) $(-> $result)? {
            Default::default()
        }
    )*};
}

ignored! {
    _Unwind_GetIP(*mut c_void) -> usize;
    _Unwind_GetIPInfo(*mut c_void, *mut c_int) -> usize;
    _Unwind_GetRegionStart(*mut c_void) -> usize;
    _Unwind_GetTextRelBase(*mut c_void) -> usize;
    _Unwind_GetDataRelBase(*mut c_void) -> usize;
    _Unwind_SetGR(*mut c_void, c_int, usize);
    _Unwind_SetIP(*mut c_void, usize);
}

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume(_exception: *mut c_void) -> ! {
    std::process::abort()
}
