//! Buffered output from many threads.
//!
//! Each thread appends records to a spool of its own, with no lock. Any thread may write the finished records of all
//! spools out, under the stream's lock. Only a spool's owner starts it again from the beginning, under that lock too.

use super::text::{LONGEST, Text};
use super::{Sink, say};
use crate::sync::{PerThread, Thread, lock, lock_or_give_up};
use std::cell::UnsafeCell;
use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

/// Small enough to stay in a processor's cache, and large enough that writing it is a rare system call.
const SPOOL_SIZE: usize = 256 * 1024;

pub struct Spool {
    bytes: Box<[UnsafeCell<u8>]>,
    /// The end of the finished records.
    finished: AtomicUsize,
    /// The length of the record after them, which its thread has begun.
    begun: AtomicUsize,
    /// The end of what has been written out, and of what is being written. The stream's lock guards both.
    written: AtomicUsize,
    writing: AtomicUsize,
}

// SAFETY: the owner writes only beyond `finished`. Others read only up to it, except after a crash.
unsafe impl Sync for Spool {}

impl Default for Spool {
    fn default() -> Self {
        let zeros = Box::into_raw(vec![0u8; SPOOL_SIZE].into_boxed_slice());
        Spool {
            // SAFETY: a cell has the layout of its content. This way, no page is touched before it is needed.
            bytes: unsafe { Box::from_raw(zeros as *mut [UnsafeCell<u8>]) },
            finished: AtomicUsize::new(0),
            begun: AtomicUsize::new(0),
            written: AtomicUsize::new(0),
            writing: AtomicUsize::new(0),
        }
    }
}

impl Spool {
    fn part(&self, start: usize, end: usize) -> &[u8] {
        let cells = self.bytes.get(start..end).unwrap_or_default();
        // SAFETY: see `Sync`.
        unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
    }

    fn waiting(&self) -> &[u8] {
        self.part(self.written.load(Relaxed), self.writing.load(Relaxed))
    }

    /// The record that its thread has begun. Other threads may look at it only when the process is dying.
    #[inline(always)]
    pub fn unfinished(&self) -> &[u8] {
        let start = self.finished.load(Acquire);
        self.part(start, start + self.begun.load(Acquire))
    }

    /// Lets `write` go on after the first `kept` bytes of the next record, and returns the record's new length.
    #[inline(always)]
    fn edit(&self, kept: usize, write: impl FnOnce(&mut Text)) -> usize {
        let start = self.finished.load(Relaxed);
        let Some(cells) = self.bytes.get(start..start + LONGEST) else { return 0 };
        // SAFETY: only the owner gets here, and `write` makes no call that could come back into the layer.
        let mut text = Text::new(unsafe { &mut *UnsafeCell::raw_get(cells.as_ptr()).cast() }, kept);
        write(&mut text);
        text.length()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Any,
    /// Each record is a line that begins with a [`Text::stamp`].
    ByStamp,
}

pub struct Stream {
    spools: PerThread<Spool>,
    writer: Mutex<Writer>,
    is_buffered: AtomicBool,
}

struct Writer {
    /// None once it is closed, or has failed.
    sink: Option<Sink>,
    order: Order,
    /// What makes the output complete. A file has it at all times, so it is whole even if the process is killed.
    ending: &'static str,
    /// Allocated ahead, since a signal handler cannot allocate.
    merged: Vec<u8>,
}

impl Stream {
    pub fn new(sink: Sink, order: Order, ending: &'static str) -> Self {
        let writer = Writer { sink: Some(sink), order, ending, merged: Vec::with_capacity(SPOOL_SIZE) };
        Stream { spools: PerThread::default(), writer: Mutex::new(writer), is_buffered: AtomicBool::new(true) }
    }

    pub fn stop_buffering(&self) {
        self.is_buffered.store(false, Relaxed);
    }

    #[inline(always)]
    pub fn spool(&self, thread: Thread) -> &Spool {
        self.spools.of(thread)
    }

    /// Begins a record, in place of any that this thread has left unfinished.
    #[inline(always)]
    pub fn begin(&self, thread: Thread, write: impl FnOnce(&mut Text)) {
        let spool = self.spools.of(thread);
        spool.begun.store(0, Relaxed);
        spool.begun.store(spool.edit(0, write), Release);
    }

    /// Ends the record that this thread has begun. If there is none, `write` gets an empty text.
    #[inline(always)]
    pub fn finish(&self, thread: Thread, write: impl FnOnce(&mut Text)) {
        let spool = self.spools.of(thread);
        let end = spool.finished.load(Relaxed) + spool.edit(spool.begun.load(Relaxed), write);
        spool.begun.store(0, Relaxed);
        spool.finished.store(end, Release);
        if end + LONGEST > SPOOL_SIZE || !self.is_buffered.load(Relaxed) {
            self.empty(spool);
        }
    }

    #[cold]
    fn empty(&self, own: &Spool) {
        // Without buffering, the process may be exiting, and the lock's holder gone.
        let writer =
            if self.is_buffered.load(Relaxed) { Some(lock(&self.writer)) } else { lock_or_give_up(&self.writer) };
        let Some(mut writer) = writer else { return own.finished.store(own.written.load(Relaxed), Release) };
        writer.write_or_complain(&self.spools);
        for position in [&own.finished, &own.written, &own.writing] {
            position.store(0, Release);
        }
    }

    pub fn flush(&self) {
        lock(&self.writer).write_or_complain(&self.spools);
    }

    /// Flushes, and then lets `more` write. It neither allocates nor waits for ever, so a signal handler may use it.
    pub fn flush_in_a_crash(&self, more: impl FnOnce(&mut Sink)) {
        let Some(mut writer) = lock_or_give_up(&self.writer) else { return };
        if let (Ok(()), Some(sink)) = (writer.write_all(&self.spools), &mut writer.sink) {
            more(sink);
        }
    }

    /// For the exit. A stream with an ending takes no more records, and any other now writes each at once.
    pub fn close(&self) {
        self.stop_buffering();
        let Some(mut writer) = lock_or_give_up(&self.writer) else { return };
        writer.write_or_complain(&self.spools);
        let ending = writer.ending;
        if let Some(mut sink) = writer.sink.take_if(|_| !ending.is_empty()) {
            _ = sink.write_all(ending.as_bytes());
        }
    }
}

impl Writer {
    fn write_or_complain(&mut self, spools: &PerThread<Spool>) {
        if let Err(error) = self.write_all(spools) {
            if !matches!(self.sink.take(), Some(Sink::Stderr)) {
                say(&format!("cannot write its file, so the rest is missing from it: {error}"));
            }
        }
    }

    fn write_all(&mut self, spools: &PerThread<Spool>) -> io::Result<()> {
        let Some(sink) = &mut self.sink else { return Ok(()) };
        for spool in spools.iter() {
            spool.writing.store(spool.finished.load(Acquire), Relaxed);
        }
        let waiting = spools.iter().filter(|spool| !spool.waiting().is_empty());
        match waiting.clone().count() {
            0 => return Ok(()),
            2.. if self.order == Order::ByStamp => merge(waiting, &mut self.merged, sink)?,
            _ => {
                for spool in waiting {
                    sink.write_all(spool.waiting())?;
                    spool.written.store(spool.writing.load(Relaxed), Relaxed);
                }
            }
        }
        if self.ending.is_empty() { Ok(()) } else { sink.write_provisionally(self.ending.as_bytes()) }
    }
}

/// `waiting` leaves out each spool as it runs dry.
fn merge<'a>(
    waiting: impl Iterator<Item = &'a Spool> + Clone,
    merged: &mut Vec<u8>,
    sink: &mut Sink,
) -> io::Result<()> {
    merged.clear();
    while let Some(earliest) =
        waiting.clone().min_by_key(|spool| spool.waiting().first_chunk::<{ Text::STAMP.len() }>())
    {
        let lines = earliest.waiting();
        let line = memchr::memchr(b'\n', lines).and_then(|end| lines.get(..=end)).unwrap_or(lines);
        if merged.len() + line.len() > merged.capacity() {
            sink.write_all(merged)?;
            merged.clear();
        }
        merged.extend_from_slice(line);
        earliest.written.store(earliest.written.load(Relaxed) + line.len(), Relaxed);
    }
    sink.write_all(merged)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    fn written(order: Order, ending: &'static str, work: impl FnOnce(&Stream)) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        let stream = Stream::new(Sink::File(file.reopen().unwrap()), order, ending);
        work(&stream);
        stream.flush();
        std::fs::read_to_string(file.path()).unwrap()
    }

    fn write_from_threads(stream: &Stream, threads: u64, lines: u64) {
        let all_seated = &Barrier::new(threads as usize);
        let work = |thread| {
            Thread::current();
            all_seated.wait();
            for line in 0..lines {
                stream.begin(Thread::current(), |text| text.push(Text::STAMP));
                stream.finish(Thread::current(), |text| {
                    text.stamp(1000 * (line * threads + thread));
                    text.push("\n");
                });
            }
        };
        std::thread::scope(|scope| (0..threads).for_each(|thread| _ = scope.spawn(move || work(thread))));
    }

    #[test]
    fn lines_of_several_threads_come_out_by_their_stamps() {
        let text = written(Order::ByStamp, "", |stream| write_from_threads(stream, 3, 100));
        assert!(text.lines().count() == 300 && text.lines().is_sorted());
    }

    #[test]
    fn no_line_is_lost_or_doubled_when_spools_fill() {
        let text = written(Order::ByStamp, "", |stream| write_from_threads(stream, 4, 50_000));
        let distinct: std::collections::BTreeSet<_> = text.lines().collect();
        assert_eq!((text.lines().count(), distinct.len()), (200_000, 200_000));
    }

    #[test]
    fn a_file_has_its_ending_after_every_flush() {
        let text = written(Order::Any, "]", |stream| {
            stream.finish(Thread::current(), |text| text.push("[1"));
            stream.flush();
            stream.finish(Thread::current(), |text| text.push(",2"));
        });
        assert_eq!(text, "[1,2]");
    }
}
