//! A call to any function, with its arguments as numbers.

use std::sync::atomic::AtomicBool;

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
