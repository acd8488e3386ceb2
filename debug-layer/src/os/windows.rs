use std::sync::OnceLock;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetCurrentThreadId, TerminateProcess};

/// Runs `work` when the layer is detached at exit. All other threads are gone by then.
pub fn at_the_very_end(work: fn()) {
    static AT_THE_END: OnceLock<fn()> = OnceLock::new();
    extern "C" fn at_the_end() {
        if let Some(work) = AT_THE_END.get() {
            work();
        }
    }
    AT_THE_END.get_or_init(|| work);
    // SAFETY: the layer is pinned, so the handler stays mapped.
    unsafe { libc::atexit(at_the_end) };
}

/// Windows ends a driver's threads before a library hears of the exit, so no driver is safe to call then.
pub fn before_drivers_exit(_work: extern "C" fn()) {}

/// Ends an exit that is under way with another status.
pub fn exit_now(status: u8) {
    // SAFETY: no preconditions.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        TerminateProcess(GetCurrentProcess(), status.into());
    }
}

pub fn thread_id() -> u32 {
    // SAFETY: no preconditions.
    unsafe { GetCurrentThreadId() }
}

pub fn at_end_of_thread(work: fn()) {
    struct Ending(OnceLock<fn()>);
    impl Drop for Ending {
        fn drop(&mut self) {
            self.0.get().into_iter().for_each(|work| work());
        }
    }
    thread_local!(static ENDING: Ending = const { Ending(OnceLock::new()) });
    _ = ENDING.try_with(|ending| ending.0.set(work));
}
