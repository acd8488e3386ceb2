//! OpenCL versions, and the strings that declare them.

use crate::CORE_SINCE;
use core::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl Version {
    pub const FIRST: Version = Version::new(1, 0);

    pub const fn new(major: u16, minor: u16) -> Self {
        Version { major, minor }
    }

    /// Reads `OpenCL <major>.<minor>`, whatever follows.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (major, rest) = number(text.strip_prefix(b"OpenCL ")?)?;
        let (minor, _) = number(rest.strip_prefix(b".")?)?;
        Some(Version { major, minor })
    }

    /// How many slots a table needs for this version's core functions.
    pub fn table_length(self) -> usize {
        let is_core = |since: &Option<Version>| since.is_some_and(|since| since <= self.max(Version::FIRST));
        CORE_SINCE.iter().rposition(is_core).map_or(0, |last| last + 1)
    }
}

fn number(text: &[u8]) -> Option<(u16, &[u8])> {
    let (digits, rest) = text.split_at_checked(text.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    Some((core::str::from_utf8(digits).ok()?.parse().ok()?, rest))
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
