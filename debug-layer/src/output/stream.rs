//! Buffered output from many threads.
//!
//! Each thread appends records to a [`Spool`] of its own. A background thread writes them out, under the stream's
//! lock. Any other thread may do that too, and does when its spool is full.

use super::spool::{CHUNKS, Spool};
use super::text::{LONGEST, Text};
use super::{Sink, say};
use crate::os;
use crate::sync::{PerThread, Thread, lock, lock_or_give_up};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

/// How far the output may lag.
const TICK: Duration = Duration::from_millis(100);
const STAGING_SIZE: usize = 128 * 1024;

#[derive(Clone, Copy)]
pub enum Layout {
    /// Each record is a line that begins with a [`Text::stamp`]. Lines come out in the order of their stamps.
    Lines,
    /// The function spells the first of some records, and returns that record's length. The work of spelling then
    /// falls to the background thread.
    Records(fn(&[u8], &mut Text) -> usize),
}

pub struct Stream {
    spools: PerThread<Spool>,
    writer: Mutex<Writer>,
    background: OnceLock<std::thread::Thread>,
    is_closed: AtomicBool,
}

struct Writer {
    sink: Sink,
    layout: Layout,
    /// What makes the output complete. A file has it at all times, so it is whole even if the process is killed.
    ending: &'static str,
    /// Allocated ahead, since a signal handler cannot allocate.
    staging: Box<[u8]>,
}

impl Stream {
    pub fn new(sink: Sink, layout: Layout, ending: &'static str) -> Self {
        let writer = Mutex::new(Writer { sink, layout, ending, staging: vec![0; STAGING_SIZE].into() });
        Stream { spools: PerThread::default(), writer, background: OnceLock::new(), is_closed: AtomicBool::new(false) }
    }

    /// Starts the background thread, which also calls `each_tick`.
    pub fn write_in_background(&'static self, each_tick: fn()) {
        os::spawn("ocl-debug", move || {
            self.background.get_or_init(std::thread::current);
            let mut last_tick = Instant::now();
            loop {
                std::thread::park_timeout(TICK);
                self.flush();
                if last_tick.elapsed() >= TICK {
                    last_tick = Instant::now();
                    each_tick();
                }
            }
        });
    }

    #[inline(always)]
    pub fn spool(&self, thread: Thread) -> &Spool {
        self.spools.of(thread)
    }

    /// Begins a record, in place of any that this thread has left unfinished.
    #[inline(always)]
    pub fn begin(&self, thread: Thread, write: impl FnOnce(&mut Text)) {
        self.spool(thread).begin(write);
    }

    /// Ends the record that this thread has begun. If there is none, `write` gets an empty text.
    #[inline(always)]
    pub fn finish(&self, thread: Thread, write: impl FnOnce(&mut Text)) {
        let spool = self.spool(thread);
        if !spool.finish(write) {
            self.hand_over(spool);
        }
    }

    #[cold]
    fn hand_over(&self, own: &Spool) {
        while !own.advance() {
            match self.writer.try_lock() {
                Ok(mut writer) => writer.write_or_complain(&self.spools),
                // At exit, the lock's holder may be gone.
                Err(_) if self.is_closed.load(Relaxed) => return own.discard_chunk(),
                Err(_) => std::thread::sleep(Duration::from_micros(50)),
            }
        }
        if let Some(background) = self.background.get() {
            background.unpark();
        }
    }

    pub fn flush(&self) {
        self.flush_and_preview(&[]);
    }

    /// Flushes. A file then also shows the start of the next line, until later output replaces it.
    pub fn flush_and_preview(&self, start_of_line: &[u8]) {
        let writer =
            if self.is_closed.load(Relaxed) { lock_or_give_up(&self.writer) } else { Some(lock(&self.writer)) };
        let Some(mut writer) = writer else { return };
        writer.write_or_complain(&self.spools);
        if !start_of_line.is_empty() {
            _ = writer.sink.write_provisionally(start_of_line);
        }
    }

    /// Flushes, and then lets `more` write. It neither allocates nor waits for ever, so a signal handler may use it.
    pub fn flush_in_a_crash(&self, more: impl FnOnce(&mut Sink)) {
        let Some(mut writer) = lock_or_give_up(&self.writer) else { return };
        if writer.write_all(&self.spools).is_ok() {
            more(&mut writer.sink);
        }
    }

    /// For the exit. A stream with an ending takes no more records.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
        let Some(mut writer) = lock_or_give_up(&self.writer) else { return };
        writer.write_or_complain(&self.spools);
        let ending = writer.ending;
        if !ending.is_empty() {
            _ = std::mem::replace(&mut writer.sink, Sink::Nowhere).write_all(ending.as_bytes());
        }
    }
}

impl Writer {
    fn write_or_complain(&mut self, spools: &PerThread<Spool>) {
        if let Err(error) = self.write_all(spools) {
            if let Some(path) = std::mem::replace(&mut self.sink, Sink::Nowhere).path() {
                say(&format!("cannot write {}, so the rest is missing from it: {error}", path.display()));
            }
        }
    }

    /// Writes at least what was finished when it began. A busy thread cannot keep it going for ever.
    fn write_all(&mut self, spools: &PerThread<Spool>) -> io::Result<()> {
        let mut has_written = false;
        for _ in 0..CHUNKS * spools.iter().count() {
            let mut has_freed = false;
            for spool in spools.iter() {
                spool.start_draining();
                has_freed |= spool.consume(0);
            }
            let waiting = spools.iter().filter(|spool| !spool.waiting().is_empty());
            let count = waiting.clone().count();
            has_written |= count > 0;
            if count > 1 && matches!(self.layout, Layout::Lines) {
                has_freed |= self.merge(waiting)?;
            } else {
                for spool in waiting {
                    self.write(spool.waiting())?;
                    has_freed |= spool.consume(spool.waiting().len());
                }
            }
            if !has_freed {
                break;
            }
        }
        if has_written { self.sink.write_provisionally(self.ending.as_bytes()) } else { Ok(()) }
    }

    fn write(&mut self, mut records: &[u8]) -> io::Result<()> {
        let Layout::Records(spell) = self.layout else { return self.sink.write_all(records) };
        while !records.is_empty() {
            let mut staged = 0;
            while let Some(room) = self.staging.get_mut(staged..).and_then(<[u8]>::first_chunk_mut) {
                let mut text = Text::new(room, 0);
                records = records.get(spell(records, &mut text)..).unwrap_or_default();
                staged += text.length();
                if records.is_empty() {
                    break;
                }
            }
            self.sink.write_all(self.staging.get(..staged).unwrap_or_default())?;
        }
        Ok(())
    }

    /// `waiting` leaves out each spool as it runs dry. It stops, and returns true, at the end of a full chunk, since
    /// that thread's next lines may be the earliest.
    fn merge<'a>(&mut self, waiting: impl Iterator<Item = &'a Spool> + Clone) -> io::Result<bool> {
        let first_stamp = |spool: &&'a Spool| spool.waiting().first_chunk::<{ Text::STAMP.len() }>();
        let (mut staged, mut has_freed) = (0, false);
        while let (false, Some(earliest)) = (has_freed, waiting.clone().min_by_key(first_stamp)) {
            if staged + LONGEST > STAGING_SIZE {
                self.sink.write_all(self.staging.get(..std::mem::take(&mut staged)).unwrap_or_default())?;
            }
            let lines = earliest.waiting();
            let line = memchr::memchr(b'\n', lines).and_then(|end| lines.get(..=end)).unwrap_or(lines);
            staged += self.staging.get_mut(staged..).unwrap_or_default().write(line)?;
            has_freed = earliest.consume(line.len());
        }
        self.sink.write_all(self.staging.get(..staged).unwrap_or_default())?;
        Ok(has_freed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    fn written(layout: Layout, ending: &'static str, work: impl FnOnce(&Stream)) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        let stream = Stream::new(Sink::file(file.reopen().unwrap(), file.path(), true), layout, ending);
        work(&stream);
        stream.flush();
        std::fs::read_to_string(file.path()).unwrap()
    }

    fn copy(records: &[u8], text: &mut Text) -> usize {
        text.push_bytes(records);
        records.len()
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
        let text = written(Layout::Lines, "", |stream| write_from_threads(stream, 3, 100));
        assert!(text.lines().count() == 300 && text.lines().is_sorted());
    }

    #[test]
    fn no_line_is_lost_or_doubled_when_spools_fill() {
        let text = written(Layout::Lines, "", |stream| write_from_threads(stream, 4, 100_000));
        let distinct: std::collections::BTreeSet<_> = text.lines().collect();
        assert_eq!((text.lines().count(), distinct.len()), (400_000, 400_000));
    }

    #[test]
    fn a_file_has_its_ending_after_every_flush() {
        let text = written(Layout::Records(copy), "]", |stream| {
            stream.finish(Thread::current(), |text| text.push("[1"));
            stream.flush();
            stream.finish(Thread::current(), |text| text.push(",2"));
        });
        assert_eq!(text, "[1,2]");
    }
}
