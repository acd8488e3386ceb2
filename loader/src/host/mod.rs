//! What the loader needs from the process that it is a guest in.

#[cfg(unix)]
mod unix;
#[cfg(unix)]
mod unix_stderr;
#[cfg(windows)]
mod windows;

#[cfg(windows)]
pub use windows::*;
#[cfg(unix)]
pub use {unix::*, unix_stderr::write_to_stderr};

/// These systems cannot cancel a thread.
#[cfg(any(windows, target_os = "android"))]
pub fn uncancellable<T>(work: impl FnOnce() -> T) -> T {
    work()
}
