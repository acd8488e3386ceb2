//! Keeps `pthread_cancel` from ending a thread in a file read or a sleep of ours, with a lock held for ever.

/// A pending cancellation waits for the program's own next cancellation point.
#[cfg(not(any(windows, target_os = "android")))]
pub fn uncancelled<T>(work: impl FnOnce() -> T) -> T {
    // The libc crate lacks this function, and its constant.
    unsafe extern "C" {
        fn pthread_setcancelstate(state: i32, old_state: *mut i32) -> i32;
    }
    const DISABLE: i32 = if cfg!(target_vendor = "apple") { 0 } else { 1 };
    let mut state = 0;
    // SAFETY: it only swaps a flag of this thread.
    unsafe { pthread_setcancelstate(DISABLE, &mut state) };
    let result = work();
    // SAFETY: as above.
    unsafe { pthread_setcancelstate(state, &mut state) };
    result
}

/// These systems cannot cancel a thread.
#[cfg(any(windows, target_os = "android"))]
pub fn uncancelled<T>(work: impl FnOnce() -> T) -> T {
    work()
}
