//! Thin wrappers of the system's calls. No policy lives here.

mod cancellation;
mod files;
mod library;
mod loader_detection;
mod memory;
#[cfg(unix)]
mod unix;
mod valgrind;
#[cfg(windows)]
mod windows;

pub use cancellation::uncancelled;
pub use files::{executable, is_absent};
pub use library::{Library, is_bare_name};
pub use loader_detection::{knows_nothing_of_icd, looks_for_drivers};
pub use memory::{read_word, read_words};
#[cfg(unix)]
pub use unix::*;
pub use valgrind::ValgrindSilence;
#[cfg(windows)]
pub use windows::*;
