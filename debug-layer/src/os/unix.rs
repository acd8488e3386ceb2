use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::{fs::File, io, path::Path};

static LAST_WORDS: OnceLock<fn()> = OnceLock::new();

#[used]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".fini_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_term_func"))]
static DESTRUCTOR: extern "C" fn() = destructor;

/// Runs `work` as late in the exit as possible. Drivers may be gone by then.
pub fn at_the_very_end(work: fn()) {
    LAST_WORDS.get_or_init(|| work);
}

extern "C" fn destructor() {
    unsafe extern "C" {
        fn __cxa_atexit(handler: extern "C" fn(usize), argument: usize, library: usize) -> i32;
    }
    extern "C" fn last_words(_: usize) {
        if let Some(work) = LAST_WORDS.get() {
            work();
        }
    }
    // A layer that never started may be unloading, and must leave no handler behind.
    if LAST_WORDS.get().is_none() {
        return;
    }
    // glibc runs a handler that is registered now after the destructors of all other libraries.
    // SAFETY: the layer is pinned, so the handler stays mapped.
    if !cfg!(target_env = "gnu") || unsafe { __cxa_atexit(last_words, 0, 0) } != 0 {
        last_words(0);
    }
}

/// Runs `work` at exit, before the exit handlers of the drivers that have started so far.
pub fn before_drivers_exit(work: extern "C" fn()) {
    // SAFETY: the layer is pinned, so the handler stays mapped.
    unsafe { libc::atexit(work) };
}

pub fn in_each_forked_child(work: extern "C" fn()) {
    // SAFETY: as above.
    unsafe { libc::pthread_atfork(None, None, Some(work)) };
}

/// Ends an exit that is under way with another status.
pub fn exit_now(status: u8) {
    // SAFETY: no preconditions. The C library would have flushed the program's streams next.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(status.into());
    }
}

#[cfg(any(target_os = "linux", target_os = "android"))]
pub fn thread_id() -> u32 {
    // SAFETY: no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Other systems have no short number in common, so threads are counted.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
pub fn thread_id() -> u32 {
    use std::sync::atomic::{AtomicU32, Ordering};
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Starts a thread that none of the program's signals is delivered to.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    // SAFETY: the sets are valid, and this thread's mask is restored.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        _ = std::thread::Builder::new().name(name.into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
    }
}

/// Opens a file for writing, and keeps its content. None if another process has opened it in this way.
pub fn open_alone(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    // SAFETY: the descriptor is open.
    let is_locked = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } == 0;
    // A file system with no locks fails in another way, and the file is then used without one.
    let is_taken = !is_locked && io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock;
    Ok(if is_taken { None } else { Some(file) })
}

/// Writes without the lock of Rust's own stderr, which a crashed or forked thread may hold.
pub fn write_to_stderr(bytes: &[u8]) -> io::Result<usize> {
    // SAFETY: the buffer has that length.
    let written = unsafe { libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) };
    usize::try_from(written).map_err(|_| io::Error::last_os_error())
}
