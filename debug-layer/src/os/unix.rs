use std::sync::OnceLock;

static AT_THE_END: OnceLock<fn()> = OnceLock::new();

#[used]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".fini_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_term_func"))]
static DESTRUCTOR: extern "C" fn() = destructor;

/// Runs `work` as late in the exit as possible. Drivers may be gone by then.
pub fn at_the_very_end(work: fn()) {
    AT_THE_END.get_or_init(|| work);
}

extern "C" fn destructor() {
    unsafe extern "C" {
        fn __cxa_atexit(handler: extern "C" fn(usize), argument: usize, library: usize) -> i32;
    }
    extern "C" fn at_the_end(_: usize) {
        if let Some(work) = AT_THE_END.get() {
            work();
        }
    }
    // A layer that never started may be unloading, and must leave no handler behind.
    if AT_THE_END.get().is_none() {
        return;
    }
    // glibc runs a handler that is registered now after the destructors of all other libraries.
    // SAFETY: the layer is pinned, so the handler stays mapped.
    if !cfg!(target_env = "gnu") || unsafe { __cxa_atexit(at_the_end, 0, 0) } != 0 {
        at_the_end(0);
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

/// Unlike a thread-local's destructor, `work` is not run by `exit`, and takes no lock of the dynamic linker.
pub fn at_end_of_thread(work: fn()) {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    unsafe extern "C" fn run(work: *mut libc::c_void) {
        // SAFETY: the key's only values are such functions.
        unsafe { std::mem::transmute::<*mut libc::c_void, fn()>(work)() };
    }
    let mut key = 0;
    // SAFETY: `key` is writable, and the layer is pinned.
    unsafe {
        if let Some(key) = KEY.get_or_init(|| (libc::pthread_key_create(&mut key, Some(run)) == 0).then_some(key)) {
            libc::pthread_setspecific(*key, work as *const _);
        }
    }
}
