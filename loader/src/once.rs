//! Work that is done once, while other threads wait: start-up, and sorting.
//!
//! Unlike std's `Once`, it lets a driver call back on the working thread, and a forked child take over. It uses no
//! lock, which a fork could strand, and no thread-local storage, whose destructors would keep the library mapped.

use crate::host::{self, SyncPoint};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::*};
use std::time::Duration;

pub static START_UP: ReentrantOnce = ReentrantOnce::new();
pub static SORTING: ReentrantOnce = ReentrantOnce::new();

#[derive(PartialEq)]
pub enum Progress {
    Done,
    /// The work left nothing behind, and the next caller tries again.
    Postponed,
}

pub struct ReentrantOnce {
    is_done: AtomicBool,
    sync_point: SyncPoint,
    worker: AtomicUsize,
    /// The process in which the work is being done, or zero.
    process: AtomicU32,
}

impl ReentrantOnce {
    pub const fn new() -> Self {
        ReentrantOnce {
            is_done: AtomicBool::new(false),
            sync_point: SyncPoint::new(),
            worker: AtomicUsize::new(0),
            process: AtomicU32::new(0),
        }
    }

    /// Does the work, or waits for the thread that does. In a forked child that thread is gone, so the work runs again.
    pub fn run(&self, work: fn() -> Progress) {
        if self.is_done() || self.is_running_on_this_thread() {
            return;
        }
        let process = std::process::id();
        discovery::os::uncancelled(|| {
            while self.process.swap(process, Acquire) == process {
                if self.is_done() {
                    return;
                }
                std::thread::sleep(Duration::from_millis(1));
            }
            self.continue_on_this_thread();
            let progress = work();
            self.worker.store(0, Relaxed);
            match progress {
                Progress::Done => {
                    self.sync_point.pass();
                    self.is_done.store(true, Release);
                }
                Progress::Postponed => self.process.store(0, Release),
            }
        });
    }

    /// Makes the calling thread the one that does the work.
    pub fn continue_on_this_thread(&self) {
        self.process.store(std::process::id(), Relaxed);
        self.worker.store(host::thread_id(), Relaxed);
    }

    /// If so, the caller sees all that the work wrote, and a race detector in the host program knows that.
    pub fn is_done(&self) -> bool {
        let is_done = self.is_done.load(Acquire);
        if is_done {
            self.sync_point.pass();
        }
        is_done
    }

    /// Relaxed is enough: only this thread ever stores its own id. A forked child's new thread may get the same one.
    pub fn is_running_on_this_thread(&self) -> bool {
        self.worker.load(Relaxed) == host::thread_id() && self.process.load(Relaxed) == std::process::id()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_all_wait_for_one_run() {
        static ONCE: ReentrantOnce = ReentrantOnce::new();
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        fn work() -> Progress {
            std::thread::sleep(std::time::Duration::from_millis(20));
            RUNS.fetch_add(1, Relaxed);
            Progress::Done
        }
        let runs_seen = || {
            ONCE.run(work);
            RUNS.load(Relaxed)
        };
        let threads = [(); 8].map(|()| std::thread::spawn(runs_seen));
        assert_eq!(threads.map(|thread| thread.join().ok()), [Some(1); 8]);
    }

    #[test]
    fn the_working_thread_may_call_again() {
        static ONCE: ReentrantOnce = ReentrantOnce::new();
        fn work() -> Progress {
            ONCE.run(|| unreachable!("the work has begun already"));
            assert!(ONCE.is_running_on_this_thread() && !ONCE.is_done());
            Progress::Done
        }
        ONCE.run(work);
        assert!(ONCE.is_done() && !ONCE.is_running_on_this_thread());
    }

    #[test]
    fn postponed_work_is_tried_again() {
        let once = ReentrantOnce::new();
        once.run(|| Progress::Postponed);
        assert!(!once.is_done());
        once.run(|| Progress::Done);
        assert!(once.is_done());
    }

    #[test]
    fn work_that_another_process_began_is_done_again() {
        let once = ReentrantOnce::new();
        once.process.store(std::process::id() + 1, Relaxed);
        once.run(|| Progress::Done);
        assert!(once.is_done());
    }
}
