//! What the loader needs from the process that it is a guest in.

mod ending;
mod sync_point;
#[cfg(unix)]
mod unix;
#[cfg(unix)]
mod unix_stderr;
#[cfg(windows)]
mod windows;

pub use ending::{Ending, has_ended};
pub use sync_point::SyncPoint;
#[cfg(windows)]
pub use windows::*;
#[cfg(unix)]
pub use {unix::*, unix_stderr::write_to_stderr};

/// Has `handler` called when the process exits or the library is unloaded.
pub fn watch_for_ending(handler: fn(Ending)) {
    ending::set_handler(handler);
    watch_for_exit();
}
