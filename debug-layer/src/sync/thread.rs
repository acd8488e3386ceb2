//! Data for each thread.
//!
//! A thread takes a seat at its first call, and leaves it when it ends. The next thread in that seat takes over its
//! data, so memory follows the number of threads at one time. Programs call OpenCL from destructors, after a thread's
//! own storage is gone, so the data cannot live there.
#![allow(clippy::missing_const_for_thread_local, reason = "clippy overlooks `const` on some targets")]

use super::Growing;
use crate::os;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::{cell::Cell, marker::PhantomData};

/// The calling thread. It cannot be sent to another, so whoever holds it owns its seat.
#[derive(Clone, Copy)]
pub struct Thread {
    stays_here: PhantomData<*const ()>,
    seat: u32,
    /// The system's number for it, as a debugger shows it. Zero if it has no seat.
    pub id: u32,
}

const UNSEATED: Thread = Thread { stays_here: PhantomData, seat: 0, id: 0 };

static IS_TAKEN: LazyLock<Growing<AtomicBool>> = LazyLock::new(Growing::default);

thread_local! {
    static CURRENT: Cell<Thread> = const { Cell::new(UNSEATED) };
    static LEAVES: LeavesSeat = const { LeavesSeat };
}

struct LeavesSeat;

impl Drop for LeavesSeat {
    fn drop(&mut self) {
        let thread = CURRENT.try_with(|current| current.replace(UNSEATED)).unwrap_or(UNSEATED);
        if thread.id != 0 {
            IS_TAKEN.at(thread.seat as usize).store(false, Ordering::Release);
        }
    }
}

impl Thread {
    #[inline(always)]
    pub fn current() -> Thread {
        match CURRENT.try_with(Cell::get) {
            Ok(thread) if thread.id != 0 => thread,
            _ => Thread::take_seat(),
        }
    }

    /// A thread that is already ending keeps the seat for ever.
    #[cold]
    fn take_seat() -> Thread {
        let mut seat = 0;
        while IS_TAKEN.at(seat).swap(true, Ordering::Acquire) {
            seat += 1;
        }
        let thread = Thread { stays_here: PhantomData, seat: seat as u32, id: os::thread_id() };
        _ = CURRENT.try_with(|current| current.set(thread));
        _ = LEAVES.try_with(|_| ());
        thread
    }

    /// The thread that forked has another number in the child.
    #[cfg(unix)]
    pub fn forget_current() {
        _ = CURRENT.try_with(|current| current.set(UNSEATED));
    }
}

pub struct PerThread<T>(Growing<OnceLock<Box<T>>>);

impl<T> Default for PerThread<T> {
    fn default() -> Self {
        PerThread(Growing::default())
    }
}

impl<T: Default> PerThread<T> {
    #[inline(always)]
    pub fn of(&self, thread: Thread) -> &T {
        self.0.at(thread.seat as usize).get_or_init(Box::default)
    }

    /// Neither allocates nor waits, so a signal handler may use it.
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.0.iter().filter_map(|data| data.get().map(|data| &**data))
    }
}
