//! Reads the times of commands that are over, and lets their events go.
//!
//! A command's status is asked as rarely as possible, since that takes NVIDIA's driver microseconds. What the layer
//! learns so is not the program's knowledge, and gives its commands no order.

use crate::below::{self, Handle};
use crate::model::{CommandSet, Queue, TimedCommand, TimedWork};
use crate::process::Process;
use cl_abi::*;
use records::{Record, Timed};

/// How many commands gather on a queue before the layer looks at them unasked.
const BATCH: usize = 4096;
/// How many unfinished commands of a queue out of order a quick look gets past.
const FEW: usize = 8;
const LONGEST_NAME: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum PollScope {
    Oldest,
    All,
}

pub fn is_due(queue: &Queue) -> bool {
    queue.timed.len() >= queue.poll_at.max(BATCH)
}

pub fn release(event: Handle) {
    // SAFETY: the reference is the layer's own.
    unsafe { below::function(slot::clReleaseEvent)(event.raw()) };
}

/// A driver that does not say is taken to be done, so that events do not pile up.
fn is_over(command: &TimedCommand) -> bool {
    command.event.value(slot::clGetEventInfo, CL_EVENT_COMMAND_EXECUTION_STATUS).unwrap_or(CL_COMPLETE) <= CL_COMPLETE
}

/// Gives the command back if it has no times yet. Intel's driver ends a blocking call before it completes the event.
fn finish(process: &Process, queue: u32, command: TimedCommand) -> Option<TimedCommand> {
    let time = |name| command.event.value::<u64, _>(slot::clGetEventProfilingInfo, name);
    let span = || {
        Some((time(CL_PROFILING_COMMAND_START)?, time(CL_PROFILING_COMMAND_END)?)).filter(|(start, end)| start <= end)
    };
    let span = match span() {
        None if !is_over(&command) => return Some(command),
        None => span(),
        known => known,
    };
    if let Some((start, end)) = span {
        let work = match &command.work {
            TimedWork::Kernel(Some(signature), sizes) => records::TimedWork::Kernel {
                name: signature.name.get(..LONGEST_NAME).unwrap_or(&signature.name),
                program: signature.build.as_ref().map_or("", |build| &build.name),
                sizes: *sizes,
            },
            TimedWork::Kernel(None, sizes) => {
                records::TimedWork::Kernel { name: "(unnamed)", program: "", sizes: *sizes }
            }
            &TimedWork::Transfer { function, bytes } => records::TimedWork::Transfer { function, bytes },
        };
        let queued = if command.wants_queued_time { time(CL_PROFILING_COMMAND_QUEUED) } else { None };
        let (TimedCommand { thread, enqueued, .. }, seen) = (&command, process.settings.clock.now());
        process.send(Record::Timed(Timed {
            queue,
            work,
            thread: *thread,
            enqueued: *enqueued,
            seen,
            queued,
            start,
            duration: end - start,
        }));
    }
    release(command.event);
    None
}

fn put_back(process: &Process, queue: u32, commands: Vec<(u64, TimedCommand)>) {
    if commands.is_empty() {
        return;
    }
    let mut state = process.lock();
    match state.as_mut().and_then(|state| state.model.queues.get_mut(queue)) {
        Some(queue) => {
            queue.timed.extend(commands);
            // Each look visits all its commands, so a long queue is looked at less often.
            queue.poll_at = 2 * queue.timed.len();
        }
        None => {
            drop(state);
            commands.into_iter().for_each(|(_, command)| release(command.event));
        }
    }
}

/// For commands that the program knows to be complete.
pub fn collect(process: &Process, completed: &CommandSet) {
    for (number, numbers) in completed.ranges() {
        let mut taken = Vec::new();
        if let Some(queue) = process.lock().as_mut().and_then(|state| state.model.queues.get_mut(number)) {
            while let Some((&first, _)) = queue.timed.range(numbers.clone()).next() {
                taken.extend(queue.timed.remove_entry(&first));
            }
        }
        let unfinished = taken.into_iter().filter_map(|(key, command)| Some((key, finish(process, number, command)?)));
        put_back(process, number, unfinished.collect());
    }
}

/// Asks the driver which commands are over.
pub fn poll(process: &Process, scope: PollScope) {
    let Some(mut state) = process.lock() else { return };
    let busy = state.model.queues.iter_mut().filter(|queue| !queue.timed.is_empty());
    let busy: Vec<_> = busy.map(|queue| (queue.number, queue.is_in_order)).collect();
    drop(state);
    for (number, is_in_order) in busy {
        while poll_queue(process, number, is_in_order, scope) {}
    }
}

/// Returns whether it is worth looking further.
fn poll_queue(process: &Process, number: u32, is_in_order: bool, scope: PollScope) -> bool {
    let mut taken = Vec::new();
    if let Some(queue) = process.lock().as_mut().and_then(|state| state.model.queues.get_mut(number)) {
        let count = match scope {
            PollScope::All => usize::MAX,
            PollScope::Oldest if is_in_order => 1,
            PollScope::Oldest => FEW,
        };
        taken.extend(std::iter::from_fn(|| queue.timed.pop_first()).take(count));
    }
    let (count, mut unfinished) = (taken.len(), Vec::new());
    if is_in_order {
        unfinished = taken.split_off(taken.partition_point(|(_, command)| is_over(command)));
    }
    for (key, command) in taken {
        let left = if is_in_order || is_over(&command) { finish(process, number, command) } else { Some(command) };
        unfinished.extend(left.map(|command| (key, command)));
    }
    let has_progressed = unfinished.len() < count;
    put_back(process, number, unfinished);
    has_progressed && scope == PollScope::Oldest
}

/// The program will not wait on a queue that it has released.
pub fn collect_released_queues_later(process: &Process) {
    unsafe extern "system" fn completed(_: cl_event, _: cl_int, queue: *mut c_void) {
        poll_queue(Process::current(), queue as usize as u32, false, PollScope::All);
    }
    let Some(mut state) = process.lock() else { return };
    let mut taken = Vec::new();
    for queue in state.model.queues.iter_mut().filter(|queue| queue.is_released && queue.is_timed) {
        queue.is_timed = false;
        let count = if queue.is_in_order { 1 } else { usize::MAX };
        taken.push((queue.number, std::iter::from_fn(|| queue.timed.pop_last()).take(count).collect::<Vec<_>>()));
    }
    drop(state);
    for (number, commands) in taken {
        for (_, command) in &commands {
            let set_callback = below::function(slot::clSetEventCallback);
            // SAFETY: the layer holds the event, and the callback's data is only a number.
            unsafe { set_callback(command.event.raw(), CL_COMPLETE, Some(completed), number as usize as *mut c_void) };
        }
        put_back(process, number, commands);
        poll_queue(process, number, false, PollScope::All);
    }
}
