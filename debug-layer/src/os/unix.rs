use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{fs::File, io, path::Path};

static LAST_WORDS: OnceLock<fn()> = OnceLock::new();

/// A copy of stderr, or -1.
static SPARE_STDERR: AtomicI32 = AtomicI32::new(-1);
/// Programs count on low numbers, and close them. This one is below the usual limit of 1,024.
const FIRST_HIGH_DESCRIPTOR: i32 = 960;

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

/// Zero if the address lies in no module.
pub fn start_of_module(address: usize) -> usize {
    // SAFETY: zeros are a valid answer, and `dladdr` does not follow the address.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const _, &mut info);
        info.dli_fbase as usize
    }
}

/// A copy of the descriptor that a path such as `/dev/stdout` stands for. To open the path would give a second
/// position in a file, and the two would overwrite each other.
pub fn descriptor_named(path: &Path) -> Option<File> {
    let descriptor = match path.to_str()? {
        "/dev/stdout" => libc::STDOUT_FILENO,
        "/dev/stderr" => libc::STDERR_FILENO,
        other => other.strip_prefix("/dev/fd/")?.parse().ok()?,
    };
    // SAFETY: a bad descriptor gives an error, and the copy has no other owner.
    unsafe {
        let copy = libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0);
        (copy != -1).then(|| File::from_raw_fd(copy))
    }
}

fn high_copy(descriptor: i32) -> i32 {
    // SAFETY: a bad descriptor gives an error.
    unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, FIRST_HIGH_DESCRIPTOR) }
}

/// Moves a file to a high descriptor, if there is one.
pub fn out_of_the_way(file: File) -> File {
    match high_copy(file.as_raw_fd()) {
        -1 => file,
        // SAFETY: the copy is new, and has no other owner.
        copy => unsafe { File::from_raw_fd(copy) },
    }
}

pub fn identity(file: &File) -> Option<(u64, u64)> {
    file.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Many programs close stderr at exit, before the layer reports.
pub fn keep_spare_stderr() {
    SPARE_STDERR.store(high_copy(libc::STDERR_FILENO), Ordering::Relaxed);
}

/// For a forked child, which may be a daemon that must let go of its parent's pipe.
pub fn drop_spare_stderr() {
    let spare = SPARE_STDERR.swap(-1, Ordering::Relaxed);
    if spare != -1 {
        // SAFETY: the descriptor is the layer's own.
        unsafe { libc::close(spare) };
    }
}

/// Writes without the lock of Rust's own stderr, which a crashed or forked thread may hold.
pub fn write_to_stderr(bytes: &[u8]) -> io::Result<usize> {
    let write = |descriptor| {
        // SAFETY: the buffer has that length.
        let written = unsafe { libc::write(descriptor, bytes.as_ptr().cast(), bytes.len()) };
        usize::try_from(written).map_err(|_| io::Error::last_os_error())
    };
    match write(libc::STDERR_FILENO) {
        Err(error) if error.raw_os_error() == Some(libc::EBADF) => write(SPARE_STDERR.load(Ordering::Relaxed)),
        outcome => outcome,
    }
}
