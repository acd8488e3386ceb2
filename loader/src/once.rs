//! Work that is done once, while other threads wait: start-up, and sorting.
//!
//! Unlike std's `Once`, it lets a driver call back on the working thread. It uses no thread-local storage, whose
//! destructors would keep the library mapped after `dlclose`.

use crate::host;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

pub struct ReentrantOnce {
    is_done: Mutex<bool>,
    worker: AtomicUsize,
    process: AtomicU32,
}

impl ReentrantOnce {
    pub const fn new() -> Self {
        ReentrantOnce { is_done: Mutex::new(false), worker: AtomicUsize::new(0), process: AtomicU32::new(0) }
    }

    /// Does the work or waits for it, unless the wait would never end.
    pub fn run(&self, work: fn()) {
        let process = std::process::id();
        // The thread that began the work does not exist in a forked child.
        let is_child = self.process.compare_exchange(0, process, Relaxed, Relaxed).is_err_and(|first| first != process);
        if is_child || self.is_running_on_this_thread() {
            return;
        }
        host::uncancellable(|| {
            let Ok(mut is_done) = self.is_done.lock() else { return };
            if !std::mem::replace(&mut *is_done, true) {
                self.worker.store(host::thread_id(), Relaxed);
                work();
                self.worker.store(0, Relaxed);
            }
        });
    }

    /// Relaxed is enough: only this thread ever stores its own id.
    pub fn is_running_on_this_thread(&self) -> bool {
        self.worker.load(Relaxed) == host::thread_id()
    }
}
