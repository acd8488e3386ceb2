//! One thread's buffer: a ring of chunks, which that thread fills and any thread drains, with no lock between them.

use super::text::{LONGEST, Text};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

/// Small enough to stay in a processor's cache, and large enough that handing one over is rare.
const CHUNK_SIZE: usize = 128 * 1024;
pub const CHUNKS: usize = 8;

/// The two sides lie in different cache lines.
#[repr(align(128))]
#[derive(Default)]
struct Apart<T>(T);

/// What the owner changes.
#[derive(Default)]
struct Filling {
    /// How many chunks it has filled.
    count: AtomicUsize,
    /// The end of the finished records in each chunk.
    ends: [AtomicUsize; CHUNKS],
    /// The length of the record that it has begun.
    begun: AtomicUsize,
}

/// What the holder of the stream's lock changes.
#[derive(Default)]
struct Draining {
    /// How many chunks it has drained.
    count: AtomicUsize,
    /// The part of the oldest chunk that waits to be written.
    start: AtomicUsize,
    end: AtomicUsize,
    /// The owner has gone on from that chunk.
    is_full: AtomicBool,
}

pub struct Spool {
    bytes: Box<[UnsafeCell<u8>]>,
    filling: Apart<Filling>,
    draining: Apart<Draining>,
}

// SAFETY: the owner writes only beyond the end of its chunk's finished records, and enters a chunk only once it is
// drained. Others read only up to that end, except when the process is dying.
unsafe impl Sync for Spool {}

impl Default for Spool {
    fn default() -> Self {
        let zeros = Box::into_raw(vec![0u8; CHUNKS * CHUNK_SIZE].into_boxed_slice());
        // SAFETY: a cell has the layout of its content. This way, no page is touched before it is needed.
        let bytes = unsafe { Box::from_raw(zeros as *mut [UnsafeCell<u8>]) };
        Spool { bytes, filling: Apart::default(), draining: Apart::default() }
    }
}

impl Spool {
    #[inline(always)]
    #[expect(clippy::indexing_slicing, reason = "the index is a remainder")]
    fn end_of(&self, chunk: usize) -> &AtomicUsize {
        &self.filling.0.ends[chunk % CHUNKS]
    }

    #[inline(always)]
    fn cells(&self, chunk: usize, start: usize, length: usize) -> Option<&[UnsafeCell<u8>]> {
        self.bytes.get(chunk % CHUNKS * CHUNK_SIZE + start..)?.get(..length)
    }

    fn part(&self, chunk: usize, start: usize, length: usize) -> &[u8] {
        let cells = self.cells(chunk, start, length).unwrap_or_default();
        // SAFETY: see `Sync`.
        unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
    }

    /// The record that the owner has begun. Other threads may look at it only when the process is dying.
    pub fn unfinished(&self) -> &[u8] {
        let chunk = self.filling.0.count.load(Acquire);
        self.part(chunk, self.end_of(chunk).load(Acquire), self.filling.0.begun.load(Acquire))
    }

    /// Lets `write` go on after the first `kept` bytes of the next record, and returns the record's new length.
    #[inline(always)]
    fn edit(&self, chunk: usize, start: usize, kept: usize, write: impl FnOnce(&mut Text)) -> usize {
        let Some(cells) = self.cells(chunk, start, LONGEST) else { return 0 };
        // SAFETY: only the owner gets here, and `write` makes no call that could come back into the layer.
        let mut text = Text::new(unsafe { &mut *UnsafeCell::raw_get(cells.as_ptr()).cast() }, kept);
        write(&mut text);
        text.length()
    }

    /// For the owner: begins a record, in place of any that it has left unfinished.
    #[inline(always)]
    pub(super) fn begin(&self, write: impl FnOnce(&mut Text)) {
        let Filling { count, begun, .. } = &self.filling.0;
        let chunk = count.load(Relaxed);
        begun.store(0, Relaxed);
        begun.store(self.edit(chunk, self.end_of(chunk).load(Relaxed), 0, write), Release);
    }

    /// For the owner: ends a record. Returns whether the chunk has room for another.
    #[inline(always)]
    pub(super) fn finish(&self, write: impl FnOnce(&mut Text)) -> bool {
        let Filling { count, begun, .. } = &self.filling.0;
        let chunk = count.load(Relaxed);
        let start = self.end_of(chunk).load(Relaxed);
        let end = start + self.edit(chunk, start, begun.load(Relaxed), write);
        begun.store(0, Relaxed);
        self.end_of(chunk).store(end, Release);
        end + LONGEST <= CHUNK_SIZE
    }

    /// For the owner: goes on to the next chunk. False if that one is not drained yet.
    pub(super) fn advance(&self) -> bool {
        let next = self.filling.0.count.load(Relaxed) + 1;
        if next - self.draining.0.count.load(Acquire) >= CHUNKS {
            return false;
        }
        self.end_of(next).store(0, Relaxed);
        self.filling.0.count.store(next, Release);
        true
    }

    /// For the owner, when nobody will ever drain the spool again.
    pub(super) fn discard_chunk(&self) {
        self.end_of(self.filling.0.count.load(Relaxed)).store(0, Relaxed);
    }

    /// Fixes what [`Spool::waiting`] gives: the finished records of the oldest chunk.
    pub(super) fn start_draining(&self) {
        let Draining { count, end, is_full, .. } = &self.draining.0;
        let chunk = count.load(Relaxed);
        is_full.store(self.filling.0.count.load(Acquire) > chunk, Relaxed);
        end.store(self.end_of(chunk).load(Acquire), Relaxed);
    }

    pub(super) fn waiting(&self) -> &[u8] {
        let Draining { count, start, end, .. } = &self.draining.0;
        let start = start.load(Relaxed);
        self.part(count.load(Relaxed), start, end.load(Relaxed).saturating_sub(start))
    }

    /// Drops the first bytes of what waits. Returns whether that has freed a chunk, so that more may wait.
    pub(super) fn consume(&self, length: usize) -> bool {
        let Draining { count, start, end, is_full } = &self.draining.0;
        start.store(start.load(Relaxed) + length, Relaxed);
        let is_drained = is_full.load(Relaxed) && start.load(Relaxed) >= end.load(Relaxed);
        if is_drained {
            start.store(0, Relaxed);
            end.store(0, Relaxed);
            is_full.store(false, Relaxed);
            count.store(count.load(Relaxed) + 1, Release);
        }
        is_drained
    }
}
