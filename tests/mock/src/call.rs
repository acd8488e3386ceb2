//! Turns every slot's typed call into one untyped [`Call`].

use crate::{pretend, stage};
use cl_abi::*;
use std::sync::atomic::{AtomicBool, Ordering};

/// While set, each call is written into the journal with its arguments, and answered with a number for its slot.
pub static IS_ECHOING: AtomicBool = AtomicBool::new(false);

pub struct Call<'a> {
    pub name: &'static str,
    pub returns: &'static str,
    pub arguments: &'a [(&'static str, u64)],
}

impl Call<'_> {
    /// Zero if the function has no such parameter.
    pub fn get(&self, parameter: &str) -> u64 {
        self.arguments.iter().find(|(name, _)| *name == parameter).map_or(0, |(_, value)| *value)
    }

    pub fn pointer<T>(&self, parameter: &str) -> *mut T {
        self.get(parameter) as usize as *mut T
    }
}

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
