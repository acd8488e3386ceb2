//! What a kernel's arguments were set to. `R` is the record of an object.

use crate::sync::{Growing, Link};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize, Ordering::Relaxed};

/// No device takes this many, so a wild index costs no memory.
const MOST_ARGUMENTS: usize = 4096;

#[derive(Default)]
pub struct Arguments<R: 'static> {
    list: OnceLock<Box<Growing<Argument<R>>>>,
    /// One more than the highest index in use.
    count: AtomicUsize,
    /// The address of the device on which the local memory is known to suffice.
    pub fits_device: AtomicUsize,
}

#[derive(Default)]
pub struct Argument<R: 'static> {
    /// Zero if it was never set.
    size_plus_one: AtomicUsize,
    class: AtomicU8,
    /// It was set to an amount of local memory.
    pub is_local: AtomicBool,
    pub(super) record: Link<R>,
    pub(super) generation: AtomicU32,
}

/// What a kernel declares an argument as.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    NotAsked,
    /// The driver does not say.
    Unknown,
    Memory,
    Sampler,
    Local,
    Value,
}

impl<R: Default + Sync> Arguments<R> {
    #[inline(always)]
    pub fn at(&self, index: usize) -> Option<&Argument<R>> {
        if index >= self.count.load(Relaxed) {
            if index >= MOST_ARGUMENTS {
                return None;
            }
            self.count.fetch_max(index + 1, Relaxed);
        }
        Some(self.list.get_or_init(Box::default).at(index))
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Argument<R>)> {
        (0..self.count.load(Relaxed)).filter_map(|index| Some((index, self.list.get()?.at(index))))
    }

    pub(super) fn clear(&self) {
        for (_, argument) in self.iter() {
            argument.copy_from(&Argument::default());
        }
        self.count.store(0, Relaxed);
        self.fits_device.store(0, Relaxed);
    }

    pub fn copy_from(&self, other: &Self) {
        for (index, source) in other.iter() {
            if let Some(argument) = self.at(index) {
                argument.copy_from(source);
            }
        }
    }
}

impl<R: Sync> Argument<R> {
    /// None if it was never set.
    #[inline(always)]
    pub fn size(&self) -> Option<usize> {
        self.size_plus_one.load(Relaxed).checked_sub(1)
    }

    #[inline(always)]
    pub fn set_size(&self, size: usize) {
        self.size_plus_one.store(size.saturating_add(1), Relaxed);
    }

    #[inline(always)]
    pub fn class(&self) -> Class {
        const ALL: [Class; 6] =
            [Class::NotAsked, Class::Unknown, Class::Memory, Class::Sampler, Class::Local, Class::Value];
        ALL.get(usize::from(self.class.load(Relaxed))).copied().unwrap_or(Class::Unknown)
    }

    pub fn set_class(&self, class: Class) {
        self.class.store(class as u8, Relaxed);
    }

    fn copy_from(&self, other: &Self) {
        self.size_plus_one.store(other.size_plus_one.load(Relaxed), Relaxed);
        self.set_class(other.class());
        self.is_local.store(other.is_local.load(Relaxed), Relaxed);
        self.record.set(other.record.get());
        self.generation.store(other.generation.load(Relaxed), Relaxed);
    }
}
