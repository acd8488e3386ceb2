//! What the layer needs from the system: exits, crashes, forks, threads and file locks.

#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(windows)]
pub use windows::*;
#[cfg(unix)]
pub use {signals::*, unix::*};

/// What to call when the process is about to die: with the word for the cause, such as `signal`, and its number.
pub type CrashHandler = fn(&str, u64);
