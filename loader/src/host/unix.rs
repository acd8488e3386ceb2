//! Threads and the end of the library's life, on Unix.

use super::ending::{self, Ending};
use std::sync::atomic::{AtomicBool, Ordering};

/// Only glibc's order of handlers tells an unload from an exit. Elsewhere every ending is taken for an exit.
static IS_EXITING: AtomicBool = AtomicBool::new(!cfg!(target_env = "gnu"));

#[cfg(not(target_vendor = "apple"))]
#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = destructor;

extern "C" fn destructor() {
    ending::announce(if IS_EXITING.load(Ordering::Relaxed) { Ending::Exit } else { Ending::Unload });
}

/// glibc runs this handler before the destructor at exit, and after it on `dlclose`. The exception is a handler that
/// was registered before `main`, which makes an exit look like a `dlclose`.
#[cfg(not(target_vendor = "apple"))]
pub fn watch_for_exit() {
    extern "C" fn note_exit() {
        IS_EXITING.store(true, Ordering::Relaxed);
    }
    // SAFETY: glibc ties the handler to this library, and drops it on unloading.
    if cfg!(target_env = "gnu") && unsafe { libc::atexit(note_exit) } != 0 {
        note_exit();
    }
}

/// Apple's linker has deprecated the section of destructors, and its compilers register them in this way.
#[cfg(target_vendor = "apple")]
pub fn watch_for_exit() {
    // SAFETY: the C library ties the handler to this library, and runs it on unloading too.
    unsafe { libc::atexit(destructor) };
}

pub fn thread_id() -> usize {
    // SAFETY: no preconditions.
    unsafe { libc::pthread_self() as usize }
}
