//! Turns every slot's typed call into one untyped [`Call`].

use crate::call::{Call, IS_ECHOING};
use crate::{pretend, stage};
use cl_abi::*;
use std::sync::atomic::Ordering;

unsafe fn serve(slot: usize, call: Call) -> u64 {
    if !IS_ECHOING.load(Ordering::Relaxed) {
        return pretend::serve(&call);
    }
    let result = if call.returns.is_empty() { 0 } else { 0x5000 + slot as u64 };
    let arguments: String = call.arguments.iter().map(|(_, value)| format!(" {value:x}")).collect();
    stage::note(&format!("echo {}{arguments} -> {result:x}", call.name));
    result
}

/// Arguments and results are integers or pointers of at most eight bytes, and the tested targets are little-endian.
unsafe fn widen<T>(value: T) -> u64 {
    let mut word = 0u64;
    (&raw mut word).cast::<T>().write(value);
    word
}

unsafe fn narrow<T>(word: u64) -> T {
    std::mem::transmute_copy(&word)
}

macro_rules! driver_functions {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        $(unsafe extern "system" fn $name($($parameter: $type),*) $(-> $result)? {
            let arguments = &[$((stringify!($parameter), widen($parameter))),*];
            narrow(serve(slot::$name.index(), Call { name: stringify!($name), returns: stringify!($($result)?), arguments }))
        })*
        pub static FUNCTIONS: Dispatch = Dispatch { $($name),* };
    };
}
each_function!(driver_functions);
