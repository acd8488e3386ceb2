//! What the layer needs from the system: exits, forks, threads, stacks and other people's memory.

mod memory;
mod modules;
mod room;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use discovery::os::uncancelled;
pub use memory::{copy_from, is_readable};
pub use modules::Modules;
pub use room::with_room;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static WRITERS: AtomicU32 = AtomicU32::new(0);

/// Runs output that may block for as long as its reader likes, as under a pager.
pub fn writing<R>(work: impl FnOnce() -> R) -> R {
    WRITERS.fetch_add(1, Relaxed);
    let result = uncancelled(work);
    WRITERS.fetch_sub(1, Relaxed);
    result
}

pub fn is_writing() -> bool {
    WRITERS.load(Relaxed) > 0
}
