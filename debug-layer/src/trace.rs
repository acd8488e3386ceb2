//! A line for each call.
//!
//! The inputs are spelt before the call, and the line is finished after it. A crash therefore finds the line of the
//! running call ready. A process can also die with no chance to react, so a program's calls are written out one by one
//! as long as they are few. Only a program that calls often gets the speed, and the risk, of a buffer.

use crate::call::Call;
use crate::clock;
use crate::generated::functions::{COUNT, FUNCTIONS};
use crate::model::Function;
use crate::objects::Objects;
use crate::output::{PREFIX, Sink, Spool, Stream, Text};
use crate::settings::Filter;
use crate::show::Speller;
use crate::sync::{Link, PerThread, Thread};
use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// Enough for the longest duration and the line's end.
const ROOM_FOR_THE_END: usize = 40;
/// Enough for a status too, however long the inputs are.
const ROOM_FOR_RESULTS: usize = 200;

/// How many calls in a burst are written out one by one, and how many more each tick allows.
const CAREFUL_BURST: u32 = 1000;
const CAREFUL_PER_TICK: u32 = 100;

pub struct Tracer {
    /// How many more calls may be written out one by one.
    allowance: AtomicU32,
    /// Runs before each such call.
    watch_for_crashes: fn(),
    stream: &'static Stream,
    objects: &'static Objects,
    is_traced: [bool; COUNT],
    running: PerThread<Running>,
}

/// The call that a thread is in, traced or not.
#[derive(Default)]
struct Running {
    function: Link<Function>,
    thread_id: AtomicU32,
    spool: Link<Spool>,
    /// Some programs get signals all the time, and recover.
    was_reported: AtomicBool,
}

/// What [`Tracer::after`] needs from [`Tracer::before`].
pub struct Entered {
    thread: Thread,
    running: &'static Running,
    is_careful: bool,
    outer: Option<Box<OuterCall>>,
}

/// A call that another is nested in, through a callback.
struct OuterCall {
    function: &'static Function,
    start_of_line: String,
}

impl OuterCall {
    #[cold]
    fn suspend(function: &'static Function, spool: &Spool) -> Box<Self> {
        Box::new(OuterCall { function, start_of_line: String::from_utf8_lossy(spool.unfinished()).into_owned() })
    }

    #[cold]
    #[expect(clippy::boxed_local, reason = "the box keeps the way of other calls short")]
    fn resume(self: Box<Self>, stream: &Stream, thread: Thread, running: &Running, is_careful: bool) {
        running.function.set(Some(self.function));
        stream.begin(thread, |text| text.push(&self.start_of_line));
        if is_careful {
            stream.flush_and_preview(self.start_of_line.as_bytes());
        }
    }
}

impl Tracer {
    pub fn new(stream: &'static Stream, objects: &'static Objects, filter: &Filter, watch_for_crashes: fn()) -> Self {
        let is_traced = FUNCTIONS.each_ref().map(|function| filter.allows(function.name));
        let allowance = AtomicU32::new(CAREFUL_BURST);
        Tracer { allowance, watch_for_crashes, stream, objects, is_traced, running: PerThread::default() }
    }

    pub fn tick(&self) {
        let renewed = |left: u32| (left < CAREFUL_BURST).then_some(left + CAREFUL_PER_TICK);
        _ = self.allowance.fetch_update(Relaxed, Relaxed, renewed);
    }

    /// For a terminal, and for the calls that follow the exit.
    pub fn stop_buffering(&self) {
        self.allowance.store(u32::MAX, Relaxed);
    }

    #[cold]
    fn take_care(&self, spool: &Spool) {
        _ = self.allowance.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        (self.watch_for_crashes)();
        self.stream.flush_and_preview(spool.unfinished());
    }

    #[inline(always)]
    fn traces(&self, call: &Call) -> bool {
        self.is_traced.get(call.function.index) == Some(&true)
    }

    #[inline(always)]
    pub fn before(&'static self, call: &Call) -> Entered {
        let thread = Thread::current();
        let (running, spool) = (self.running.of(thread), self.stream.spool(thread));
        let outer = running.function.get().map(|outer| OuterCall::suspend(outer, spool));
        running.function.set(Some(call.function));
        running.thread_id.store(thread.id, Relaxed);
        running.spool.set(Some(spool));
        running.was_reported.store(false, Relaxed);
        let is_careful = self.allowance.load(Relaxed) > 0 && self.traces(call);
        if self.traces(call) {
            self.stream.begin(
                thread,
                #[inline(always)]
                |text| {
                    text.push(Text::STAMP);
                    if is_careful {
                        text.aside(|text| text.stamp(clock::nanoseconds(clock::now())));
                    }
                    text.push(" tid=");
                    text.number(thread.id.into());
                    text.push(" ");
                    Speller { objects: self.objects }.inputs(text, call);
                    text.make_room(ROOM_FOR_RESULTS);
                },
            );
        }
        if is_careful {
            self.take_care(spool);
        }
        Entered { thread, running, is_careful, outer }
    }

    #[inline(always)]
    pub fn after(&self, call: &Call, Entered { thread, running, is_careful, outer }: Entered) {
        if self.traces(call) {
            self.stream.finish(
                thread,
                #[inline(always)]
                |text| {
                    text.stamp(clock::nanoseconds(call.ended));
                    Speller { objects: self.objects }.results(text, call);
                    text.make_room(ROOM_FOR_THE_END);
                    text.push(" <");
                    text.microseconds(clock::nanoseconds(call.ended.saturating_sub(call.started)));
                    text.push(" us>\n");
                },
            );
        }
        if is_careful {
            self.stream.flush();
        }
        match outer {
            Some(outer) => outer.resume(self.stream, thread, running, is_careful),
            None => running.function.set(None),
        }
    }

    /// Flushes, and names the calls that are running when something ends the process. A signal handler calls it, so it
    /// must not allocate.
    pub fn interrupted(&self, event: Arguments) {
        self.stream.flush_in_a_crash(|sink| {
            for running in self.running.iter() {
                _ = running.report(sink, event);
            }
        });
    }
}

impl Running {
    fn report(&self, sink: &mut Sink, event: Arguments) -> io::Result<()> {
        let Some(function) = self.function.get().filter(|_| !self.was_reported.swap(true, Relaxed)) else {
            return Ok(());
        };
        write!(sink, "{PREFIX}: {event} during")?;
        match self.spool.get().and_then(|spool| spool.unfinished().get(Text::STAMP.len()..)) {
            Some(line) => sink.write_all(line)?,
            None => write!(sink, " tid={} {}", self.thread_id.load(Relaxed), function.name)?,
        }
        sink.write_all(b"\n")
    }
}
