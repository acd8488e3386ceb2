//! The lock under which the loader starts and sorts.
//!
//! Drivers call back on the same thread meanwhile, so it is re-entrant. It uses no thread-local storage, whose
//! destructors would keep the library mapped after `dlclose`.

use crate::host;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

static LOCK: Mutex<()> = Mutex::new(());
static OWNER: AtomicUsize = AtomicUsize::new(0);

pub fn with<T>(work: impl FnOnce() -> T) -> T {
    host::uncancellable(|| locked(work))
}

fn locked<T>(work: impl FnOnce() -> T) -> T {
    let thread = host::thread_id();
    // Relaxed is enough: only this thread ever stores this value.
    let guard = (OWNER.load(Ordering::Relaxed) != thread).then(|| LOCK.lock());
    OWNER.store(thread, Ordering::Relaxed);
    let result = work();
    if guard.is_some() {
        OWNER.store(0, Ordering::Relaxed);
    }
    result
}
