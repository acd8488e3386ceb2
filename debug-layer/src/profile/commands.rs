//! Holds the events of commands until they complete, and then reads their times.
//!
//! No lock is held during a call to a driver, since the driver may call the program back. A command's status is
//! asked as rarely as possible, since that takes NVIDIA's driver microseconds.

use super::tables::{Row, Totals};
use super::timeline::{DeviceTimes, Timeline, Track};
use crate::below::{self, Handle};
use crate::objects::{Object, Reference};
use crate::sync::{lock, lock_or_give_up};
use cl_abi::*;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

/// How many commands gather on a queue before the layer looks at them unasked.
const BATCH: usize = 4096;
const SHARDS: usize = 8;

/// What a wait has shown to be complete.
#[derive(Clone, Copy, Default)]
pub struct Evidence<'a> {
    /// All commands whose calls had ended by this time on the host's clock.
    pub enqueued_by: u64,
    /// The addresses of events.
    pub events: &'a [u64],
}

impl Evidence<'_> {
    fn covers(&self, command: &Pending) -> bool {
        command.enqueued[1] <= self.enqueued_by || self.events.contains(&(command.event.address() as u64))
    }
}

pub struct Pending {
    event: Handle,
    /// The event's record, if the program has the event too.
    shared_with: Option<Reference>,
    row: Row,
    bytes: u64,
    /// When the call that enqueued it began and ended, on the host's clock.
    enqueued: [u64; 2],
}

impl Pending {
    /// Takes over a reference to the event.
    pub fn new(event: Handle, shared_with: Option<Reference>, row: Row, bytes: u64, enqueued: [u64; 2]) -> Self {
        let pending = Pending { event, shared_with, row, bytes, enqueued };
        pending.mark_as_held(true);
        pending
    }

    fn mark_as_held(&self, is_held: bool) {
        if let Some(event) = self.shared_with.and_then(Reference::current) {
            event.is_held_by_layer.store(is_held, Relaxed);
        }
    }

    /// A driver that does not say is taken to be done, so that events do not pile up.
    fn status(&self) -> cl_int {
        self.event.value(slot::clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS).unwrap_or(CL_INVALID_VALUE)
    }

    fn time(&self, name: cl_profiling_info) -> Option<u64> {
        self.event.value(slot::clGetEventProfilingInfo, name)
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.mark_as_held(false);
        // SAFETY: the reference is the layer's own.
        unsafe { below::function(slot::clReleaseEvent)(self.event.raw()) };
    }
}

struct Queue {
    object: Reference,
    is_in_order: bool,
    given_properties: Option<Vec<u64>>,
    pending: VecDeque<Pending>,
    /// The number of pending commands at which to collect.
    limit: usize,
    /// None while a thread is collecting.
    track: Option<Track>,
    /// Another thread wanted to collect in that time.
    is_wanted_again: bool,
}

pub struct Commands {
    /// By their numbers.
    queues: [Mutex<BTreeMap<usize, Queue>>; SHARDS],
    totals: Mutex<Totals>,
    /// Commands that failed, or that their driver gave no times for.
    untimed: AtomicU64,
    timeline: Option<Timeline>,
}

impl Commands {
    pub fn new(timeline: Option<Timeline>) -> Self {
        Commands { queues: Default::default(), totals: Mutex::default(), untimed: AtomicU64::new(0), timeline }
    }

    #[expect(clippy::indexing_slicing, reason = "the index is a remainder")]
    fn shard(&self, number: usize) -> MutexGuard<'_, BTreeMap<usize, Queue>> {
        lock(&self.queues[number % SHARDS])
    }

    pub fn watch(&self, object: &'static Object, is_in_order: bool, given_properties: Option<Vec<u64>>) {
        let device = object.handle().and_then(|queue| queue.parent(slot::clGetCommandQueueInfo, CL_QUEUE_DEVICE));
        let device_name = device.and_then(|device| device.text(slot::clGetDeviceInfo, CL_DEVICE_NAME));
        let track = Track::new(object.number(), device_name.unwrap_or_default(), is_in_order);
        let queue = Queue {
            object: object.reference(),
            is_in_order,
            given_properties,
            pending: VecDeque::new(),
            limit: BATCH,
            track: Some(track),
            is_wanted_again: false,
        };
        self.shard(object.number()).entry(object.number()).or_insert(queue);
    }

    pub fn given_properties(&self, number: usize) -> Option<Vec<u64>> {
        self.shard(number).get(&number)?.given_properties.clone()
    }

    pub fn add(&self, number: usize, command: Pending) {
        let mut shard = self.shard(number);
        let Some(queue) = shard.get_mut(&number) else {
            drop(shard);
            self.untimed.fetch_add(1, Relaxed);
            return;
        };
        queue.pending.push_back(command);
        let is_due = queue.pending.len() >= queue.limit;
        drop(shard);
        if is_due {
            self.collect(number);
        }
    }

    /// Reads the times of the queue's commands that have completed, and lets their events go.
    pub fn collect(&self, number: usize) {
        self.collect_knowing(number, Evidence::default());
    }

    pub fn collect_knowing(&self, number: usize, mut evidence: Evidence) {
        while let Some((mut pending, mut track, is_in_order)) = self.take(number) {
            self.finish_completed(&mut pending, &mut track, is_in_order, std::mem::take(&mut evidence));
            if !self.put_back(number, pending, track) {
                break;
            }
        }
    }

    fn take(&self, number: usize) -> Option<(VecDeque<Pending>, Track, bool)> {
        let mut shard = self.shard(number);
        let queue = shard.get_mut(&number)?;
        queue.is_wanted_again = queue.track.is_none();
        let track = queue.track.take()?;
        Some((std::mem::take(&mut queue.pending), track, queue.is_in_order))
    }

    /// Returns whether to collect again.
    fn put_back(&self, number: usize, mut pending: VecDeque<Pending>, track: Track) -> bool {
        let mut shard = self.shard(number);
        let Some(queue) = shard.get_mut(&number) else { return false };
        pending.append(&mut queue.pending);
        // Each look at a queue out of order visits all its commands, so a long one is looked at less often.
        queue.limit = pending.len() + if queue.is_in_order { BATCH } else { BATCH.max(pending.len()) };
        queue.pending = pending;
        queue.track = Some(track);
        let is_wanted_again = queue.is_wanted_again;
        if queue.pending.is_empty() && queue.object.is_dead() {
            shard.remove(&number);
        }
        is_wanted_again
    }

    fn finish_completed(&self, pending: &mut VecDeque<Pending>, track: &mut Track, is_in_order: bool, known: Evidence) {
        let mut finished = Vec::new();
        // Returns whether the command is over.
        let mut finish = |command: &Pending, evidence: Evidence| {
            let status = if evidence.covers(command) { CL_COMPLETE } else { command.status() };
            match self.read_times(command, status, track) {
                Some(duration) => finished.push((command.row, duration, command.bytes)),
                None if status > CL_COMPLETE => return false,
                None => _ = self.untimed.fetch_add(1, Relaxed),
            }
            true
        };
        if is_in_order {
            // Threads may add commands out of turn, so it is the times of the calls that tell which came first.
            let over = count_over(pending, known);
            let latest_began =
                over.checked_sub(1).and_then(|last| pending.get(last)).map_or(0, |last| last.enqueued[0]);
            let evidence = Evidence { enqueued_by: known.enqueued_by.max(latest_began), ..known };
            for _ in 0..over {
                if !pending.front().is_some_and(|command| finish(command, evidence)) {
                    break;
                }
                pending.pop_front();
            }
        } else {
            pending.retain(|command| !finish(command, known));
        }
        if !finished.is_empty() {
            let mut totals = lock(&self.totals);
            for (row, duration, bytes) in finished {
                totals.entry(row).or_default().add(duration, bytes);
            }
        }
    }

    /// Puts the command on the timeline, and returns its duration.
    fn read_times(&self, command: &Pending, status: cl_int, track: &mut Track) -> Option<u64> {
        if status != CL_COMPLETE {
            return None;
        }
        let (start, end) = (command.time(CL_PROFILING_COMMAND_START)?, command.time(CL_PROFILING_COMMAND_END)?);
        let duration = end.checked_sub(start)?;
        if let Some(timeline) = &self.timeline {
            let is_due = track.wants_queued_time(command.enqueued[0]);
            let queued = if is_due { command.time(CL_PROFILING_COMMAND_QUEUED) } else { None };
            let times = DeviceTimes { queued, start, duration, enqueued: command.enqueued };
            timeline.command(track, command.row, command.bytes, &times);
        }
        Some(duration)
    }

    pub fn collect_all(&self) {
        for shard in &self.queues {
            let numbers: Vec<_> = lock(shard).keys().copied().collect();
            numbers.into_iter().for_each(|number| self.collect(number));
        }
    }

    /// For a queue that the program has released, and will not wait on again.
    pub fn collect_on_completion(&'static self, number: usize) {
        unsafe extern "system" fn completed(_: cl_event, _: cl_int, data: *mut c_void) {
            // SAFETY: the box is made below, and a driver calls back once.
            let (commands, number): (&Commands, usize) = *unsafe { Box::from_raw(data.cast()) };
            commands.collect(number);
        }
        let Some((pending, track, is_in_order)) = self.take(number) else { return };
        for command in pending.iter().rev().take(if is_in_order { 1 } else { usize::MAX }) {
            let data = Box::into_raw(Box::new((self, number)));
            let set_callback = below::function(slot::clSetEventCallback);
            // SAFETY: the layer holds the event, and the callback frees the box.
            unsafe { set_callback(command.event.raw(), CL_COMPLETE, Some(completed), data.cast()) };
        }
        if self.put_back(number, pending, track) {
            self.collect(number);
        }
    }

    /// The totals, and how many commands they leave out. It is for the exit, so it waits for no lock for ever.
    pub fn results(&self) -> (Totals, u64) {
        let shards = self.queues.iter().filter_map(lock_or_give_up);
        let unfinished: usize =
            shards.map(|shard| shard.values().map(|queue| queue.pending.len()).sum::<usize>()).sum();
        let totals = lock_or_give_up(&self.totals).map(|totals| totals.clone());
        (totals.unwrap_or_default(), unfinished as u64 + self.untimed.load(Relaxed))
    }
}

/// How many commands at the front of a queue in order are over. It asks the driver only if none is known to be.
fn count_over(pending: &VecDeque<Pending>, known: Evidence) -> usize {
    match pending.iter().rposition(|command| known.covers(command)) {
        Some(last) => last + 1,
        None if pending.back().is_some_and(|last| last.status() <= CL_COMPLETE) => pending.len(),
        None => pending.partition_point(|command| command.status() <= CL_COMPLETE),
    }
}
