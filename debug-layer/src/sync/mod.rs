//! Data that threads share. Nothing here is ever freed, so reading it needs no lock.

mod thread;

pub use thread::{PerThread, Thread};

use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};
use std::time::Duration;

/// An `Option<&'static T>` that any thread may change.
pub struct Link<T: 'static>(AtomicPtr<T>);

impl<T> Default for Link<T> {
    fn default() -> Self {
        Link::empty()
    }
}

impl<T> Link<T> {
    pub const fn empty() -> Self {
        Link(AtomicPtr::new(std::ptr::null_mut()))
    }
}

impl<T: Sync> Link<T> {
    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: `set` stores nothing but NULL and static references.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    #[inline(always)]
    pub fn set(&self, target: Option<&'static T>) {
        let pointer = target.map_or(std::ptr::null(), std::ptr::from_ref);
        self.0.store(pointer.cast_mut(), Ordering::Release);
    }
}

const CHUNK: usize = 16;

/// An array that grows when it is indexed. Its items never move.
#[derive(Default)]
pub struct Growing<T> {
    items: [T; CHUNK],
    more: OnceLock<Box<Growing<T>>>,
}

impl<T: Default> Growing<T> {
    #[inline(always)]
    pub fn at(&self, index: usize) -> &T {
        self.items.get(index).unwrap_or_else(|| self.in_later_chunk(index))
    }

    #[inline(never)]
    fn in_later_chunk(&self, mut index: usize) -> &T {
        let mut chunk = self;
        loop {
            if let Some(item) = chunk.items.get(index) {
                return item;
            }
            chunk = chunk.more.get_or_init(Box::default);
            index -= CHUNK;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        std::iter::successors(Some(self), |chunk| chunk.more.get().map(|more| &**more)).flat_map(|chunk| &chunk.items)
    }
}

/// A panic aborts the process, so no lock is ever left poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a crash or an exit, when the thread that holds the lock may never run again.
pub fn lock_or_give_up<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    for _ in 0..1000 {
        match mutex.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
        }
    }
    None
}

pub fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::AtomicUsize;

    #[test]
    fn items_keep_their_place_as_the_array_grows() {
        let array = Growing::<AtomicUsize>::default();
        let first = array.at(3);
        first.store(7, Ordering::Relaxed);
        array.at(2 * CHUNK + 1).store(9, Ordering::Relaxed);
        assert!(std::ptr::eq(first, array.at(3)));
        let values = array.iter().map(|item| item.load(Ordering::Relaxed));
        let set: Vec<_> = values.enumerate().filter(|(_, value)| *value != 0).collect();
        assert_eq!(set, [(3, 7), (2 * CHUNK + 1, 9)]);
    }
}
