//! The names of slots, errors and extensions.

use crate::generated::catalog::{ERROR_NAMES, SLOT_NAMES};
use crate::{Version, cl_int};
use core::{ffi::CStr, fmt};

pub struct Extension {
    pub name: &'static str,
    pub revision: &'static str,
    /// Its functions may differ from one revision to the next.
    pub experimental: bool,
    /// Each with the OpenCL version that it needs, if any.
    pub functions: &'static [(&'static CStr, Option<Version>)],
}

/// In slot order.
pub fn slot_names() -> impl Iterator<Item = &'static CStr> {
    SLOT_NAMES.as_bytes().split_inclusive(|&byte| byte == 0).filter_map(|name| CStr::from_bytes_with_nul(name).ok())
}

/// The slot of the function with this name.
pub fn slot_of(name: &[u8]) -> Option<usize> {
    slot_names().position(|known| known.to_bytes() == name)
}

pub fn slot_name(slot: usize) -> &'static CStr {
    slot_names().nth(slot).unwrap_or_default()
}

/// Shows a status code with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub cl_int);

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut names = ERROR_NAMES.lines().filter_map(|line| line.split_once(' '));
        let name = names.find(|(code, _)| code.parse() == Ok(self.0)).map_or("an unknown error", |(_, name)| name);
        write!(f, "{name} ({})", self.0)
    }
}
