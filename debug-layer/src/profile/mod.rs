//! Times kernels and transfers on their devices.
//!
//! Every queue gets profiling, and every command an event. [`disguise`] hides both from the program.

mod disguise;
mod times;

pub use times::collect;

use crate::below::{self, Handle};
use crate::call::Call;
use crate::description::*;
use crate::model::{Enqueue, MemoryKind, Model, TimedCommand, TimedWork, work_sizes};
use crate::os;
use crate::process::Process;
use crate::sync::Thread;
use crate::track::CallState;
use cl_abi::*;
use disguise::MadeQueue;
use records::Record;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// In the host's ticks, about a millisecond. Clocks drift by less than a microsecond in that time.
const BETWEEN_CLOCK_MATCHES: u64 = 2_000_000;

/// What a call has given the profile.
pub enum Profiled {
    Queue(MadeQueue),
    /// The layer has a reference to it.
    Event(Handle),
}

/// Makes the call.
pub fn forward(process: &Process, call: &mut Call, begun: &CallState) -> Option<Profiled> {
    // An event keeps its command's buffers, its queue and its context alive, so the layer lets go of what it can before
    // the program expects to have their memory back.
    let makes_memory = matches!(call.function.effect, Effect::Returns { kind: Kind::Memory, .. });
    let releases = |kind| begun.is_last_release && call.function.handles.first().is_some_and(|it| it.kind == kind);
    if releases(Kind::Memory) || makes_memory {
        times::poll(process, times::PollScope::Oldest);
    } else if releases(Kind::Context) || disguise::asks_for_references(call) {
        times::poll(process, times::PollScope::All);
    }
    match (call.function.command, call.function.action) {
        (
            Some(Command {
                event: Some(at), work: Work::Kernel { .. } | Work::NativeKernel | Work::Transfer(_), ..
            }),
            _,
        ) if begun.command.is_some() => {
            return with_an_event(call, at).map(Profiled::Event);
        }
        (_, Action::MakesQueueFromBits | Action::MakesQueueFromList) => {
            return disguise::make_queue(call).map(Profiled::Queue);
        }
        (_, Action::ChangesQueue) => disguise::change_queue(process, call),
        _ if matches!(call.function.effect, Effect::Answers) => disguise::answer(process, call, begun.event),
        _ => call.forward(),
    }
    if releases(Kind::Queue) {
        times::poll(process, times::PollScope::All);
        times::collect_released_queues_later(process);
    }
    None
}

fn with_an_event(call: &mut Call, at: usize) -> Option<Handle> {
    let (programs_place, mut own_event) = (call.get(at), 0usize);
    // SAFETY: `own_event` outlives its time among the arguments. The program has not seen its event yet, so it cannot
    // have released it.
    unsafe {
        if programs_place == 0 {
            call.replace(at, &raw mut own_event as u64);
        }
        call.forward();
        let event = call.succeeded().then(|| call.elements(at).next()).flatten();
        call.replace(at, programs_place);
        let event = Handle::new(event.filter(|&event| event != 0)? as usize);
        if programs_place != 0 {
            below::function(slot::clRetainEvent)(event.raw());
        }
        Some(event)
    }
}

/// Once the model has the call.
pub fn after(process: &Process, thread: Thread, call: &Call, begun: &CallState, profiled: Option<Profiled>) {
    match (profiled, &begun.command) {
        (Some(Profiled::Queue(made)), _) => watch_queue(process, call, made),
        (Some(Profiled::Event(event)), Some(command)) => watch_command(process, thread, call, command, event),
        _ => {}
    }
    begun.completed.iter().for_each(|completed| collect(process, completed));
}

fn watch_queue(process: &Process, call: &Call, made: MadeQueue) {
    static HAS_EXIT_HANDLER: AtomicBool = AtomicBool::new(false);
    // It is registered once a driver has started, so that it runs before the driver's own.
    if !HAS_EXIT_HANDLER.swap(true, Relaxed) {
        os::before_drivers_exit(collect_at_exit);
    }
    // SAFETY: the driver has accepted it.
    let device = unsafe { Handle::new(call.word(1)) }.text(slot::clGetDeviceInfo, CL_DEVICE_NAME).unwrap_or_default();
    let Some(mut state) = process.lock() else { return };
    let number = state.model.queue(call.result as usize).map(|queue| queue.number);
    let Some(queue) = number.and_then(|number| state.model.queues.get_mut(number)) else { return };
    (queue.is_timed, queue.hides_times, queue.given_properties) =
        (true, made.has_added_profiling, made.given_properties);
    let device: String = device.chars().take(200).collect();
    let record = Record::QueueMade { queue: queue.number, device: &device, is_in_order: queue.is_in_order };
    state.outbox.send(record);
}

extern "C" fn collect_at_exit() {
    let Some(process) = Process::if_begun() else { return };
    // A signal handler or a callback that calls `exit` may hold a driver's lock.
    if process.slot(Thread::current()).is_some_and(|slot| slot.call().is_none()) {
        times::poll(process, times::PollScope::All);
    }
}

fn watch_command(process: &Process, thread: Thread, call: &Call, command: &Enqueue, event: Handle) {
    let Some(mut state) = process.lock() else { return times::release(event) };
    state.outbox.send(Record::Enqueued);
    let work = work(&state.model, call, command);
    let Some(queue) = state.model.queues.get_mut(command.id.queue).filter(|queue| queue.is_timed) else {
        drop(state);
        return times::release(event);
    };
    let wants_queued_time = call.started.wrapping_sub(queue.clock_matched) > BETWEEN_CLOCK_MATCHES;
    if wants_queued_time {
        queue.clock_matched = call.started;
    }
    let timed =
        TimedCommand { event, work, thread: thread.id, enqueued: [call.started, call.ended], wants_queued_time };
    queue.timed.insert(command.id.number, timed);
    let is_due = times::is_due(queue);
    drop(state);
    if is_due {
        times::poll(process, times::PollScope::All);
    }
}

fn work(model: &Model, call: &Call, command: &Enqueue) -> TimedWork {
    let volume = |region| call.triple(region).map_or(0, |sizes| sizes.into_iter().fold(1, u64::saturating_mul));
    let bytes = match call.function.command.map(|command| command.work) {
        Some(Work::Transfer(Amount::Unknown)) => 0,
        Some(Work::Transfer(Amount::Bytes { size })) => call.get(size),
        Some(Work::Transfer(Amount::Rows { region })) => volume(region),
        Some(Work::Transfer(Amount::Pixels { image, region })) => {
            match model.memory(call.word(image)).map(|it| it.1.kind) {
                Some(MemoryKind::Image(image)) => volume(region).saturating_mul(image.pixel_size),
                _ => 0,
            }
        }
        _ => return TimedWork::Kernel(command.kernel.clone(), work_sizes(call)),
    };
    TimedWork::Transfer { function: call.function.index as u16, bytes }
}
