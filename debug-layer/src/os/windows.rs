use super::CrashHandler;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::sync::OnceLock;
use std::{fs::File, io, io::Write, mem::ManuallyDrop, path::Path};
use windows_sys::Win32::System::Diagnostics::Debug::{
    EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS, LPTOP_LEVEL_EXCEPTION_FILTER, SetUnhandledExceptionFilter,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetCurrentThreadId, TerminateProcess};

/// Runs `work` when the layer is detached at exit. All other threads are gone by then.
pub fn at_the_very_end(work: fn()) {
    static LAST_WORDS: OnceLock<fn()> = OnceLock::new();
    extern "C" fn last_words() {
        if let Some(work) = LAST_WORDS.get() {
            work();
        }
    }
    LAST_WORDS.get_or_init(|| work);
    // SAFETY: the layer is pinned, so the handler stays mapped.
    unsafe { libc::atexit(last_words) };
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

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    _ = std::thread::Builder::new().name(name.into()).spawn(work);
}

/// Opens a file for writing, and keeps its content. None if another process has opened it in this way.
pub fn open_alone(path: &Path) -> io::Result<Option<File>> {
    const FILE_SHARE_READ: u32 = 1;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    match File::options().write(true).create(true).truncate(false).share_mode(FILE_SHARE_READ).open(path) {
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => Ok(None),
        opened => opened.map(Some),
    }
}

/// Writes without the lock of Rust's own stderr, which a thread that is gone may hold.
pub fn write_to_stderr(bytes: &[u8]) -> io::Result<usize> {
    // SAFETY: the handle is only borrowed, and a bad one gives an error.
    ManuallyDrop::new(unsafe { File::from_raw_handle(io::stderr().as_raw_handle()) }).write(bytes)
}

pub fn watch_for_crashes(on_crash: CrashHandler) {
    static WATCH: OnceLock<(CrashHandler, LPTOP_LEVEL_EXCEPTION_FILTER)> = OnceLock::new();
    unsafe extern "system" fn filter(exception: *const EXCEPTION_POINTERS) -> i32 {
        let Some((on_crash, replaced)) = WATCH.get() else { return EXCEPTION_CONTINUE_SEARCH };
        // SAFETY: the system gives a valid record, which the filter before this one expects too.
        unsafe {
            on_crash("exception", ((*(*exception).ExceptionRecord).ExceptionCode as u32).into());
            replaced.map_or(EXCEPTION_CONTINUE_SEARCH, |replaced| replaced(exception))
        }
    }
    // SAFETY: the layer is pinned, so the filter stays mapped.
    WATCH.get_or_init(|| (on_crash, unsafe { SetUnhandledExceptionFilter(Some(filter)) }));
}
