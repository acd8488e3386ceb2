//! Commands as they are enqueued, and as the host learns that they are complete.

use super::CallState;
use crate::call::{Call, integer};
use crate::description::{Action, Work};
use crate::model::{CommandSet, Enqueue, Event, Mapping, Queues, Region, Role, Space, Use};
use crate::outbox::Subject;
use crate::problem::Problems;
use crate::process::{Process, State};
use crate::sync::Thread;
use crate::validate;
use cl_abi::*;
use records::Record;

/// A status that is taken as completion, with no conclusions drawn from it.
const PROBABLY_OVER: cl_int = -1;

pub fn before(process: &Process, state: &mut State, call: &Call, begun: &mut CallState, problems: &mut Problems) {
    let queue = state.model.objects.find(call.word(0)).and_then(|object| object.queue());
    match (call.function.action, queue) {
        _ if call.function.command.is_some() => enqueue(process, state, call, begun, problems),
        (Action::Flushes, Some(queue)) => state.model.queues.flush(queue),
        (Action::Finishes, Some(queue)) => {
            state.model.queues.flush(queue);
            begun.completed = Some(state.model.queues.all_of(queue));
        }
        (Action::WaitsForEvents, _) => {
            let events: Vec<_> = call.elements(1).map(|address| state.model.event(address as usize)).collect();
            for event in &events {
                if let Event::Command { id, .. } = event {
                    state.model.queues.flush(id.queue);
                }
            }
            begun.event = events.iter().copied().find(|event| matches!(event, Event::Foreign));
            begun.completed = Some(state.model.queues.behind(events));
        }
        (Action::AsksAboutEvent | Action::ReadsTimes | Action::SetsEventCallback, _) => {
            begun.event = Some(state.model.event(call.word(0)));
        }
        (Action::SetsStatus, _) => set_user_event(process, state, call, problems),
        // The later commands of its queue come after what it waits for.
        (Action::RunsCommandBuffer, _) => {
            let wait_list = call.function.find("event_wait_list").into_iter().flat_map(|at| call.elements(at));
            let awaited = state.model.queues.behind(wait_list.map(|address| state.model.event(address as usize)));
            complete(process, state, &awaited, false, problems);
        }
        (Action::ChangesQueue, Some(_)) if call.get(1) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 => {
            give_up_on_order(process, state, "clSetCommandQueueProperty");
        }
        _ if call.function.name.starts_with("clCommand") => state.model.mark_all_written(call),
        _ => {}
    }
    if let Some(awaited) = begun.completed.as_ref().filter(|_| process.validates() && begun.event.is_none()) {
        begun.may_never_return = validate::wait(state, call, awaited, problems);
    }
}

fn give_up_on_order(process: &Process, state: &mut State, means: &str) {
    if !std::mem::replace(&mut state.model.queues.is_order_unknown, true) && process.validates() {
        let sentence = format!("the program uses {means}, so the order of its commands is not checked from here on");
        state.outbox.send(Record::Note(&sentence));
    }
}

fn enqueue(process: &Process, state: &mut State, call: &Call, begun: &mut CallState, problems: &mut Problems) {
    let function = call.function;
    if function.action == Action::WaitsForSemaphores {
        give_up_on_order(process, state, "semaphores");
    }
    let Some(command) = state.model.describe_enqueue(call, problems.stack, process.follows_memory()) else {
        return state.model.mark_all_written(call);
    };
    if process.validates() {
        validate::command(state, call, &command, problems);
    }
    if let (Some(file), Some(capture), Some(_)) = (process.file, &process.capture, &command.kernel) {
        let launch = |sequence| state.model.launch(call, &command, file.number, sequence);
        begun.launch = capture.next_sequence().and_then(launch).map(Box::new);
    }

    state.model.enter(&command);
    let is_followed = command.kernel.is_some() || !function.extents.is_empty();
    if !is_followed && !matches!(function.action, Action::Unmaps | Action::Migrates) {
        state.model.mark_all_written(call);
    }
    if process.validates() && matches!(function.command.map(|it| it.work), Some(Work::Kernel { .. })) {
        let kernel = command.kernel.as_ref().map_or("of unknown name", |signature| &signature.label);
        let (queue, stack) = (command.id.queue, command.stack);
        state.outbox.send(Record::Launched { queue, command: command.id.number, kernel, stack });
    }
    if let Some(excess) = state.model.queues.excess(command.id.queue) {
        complete(process, state, &excess, false, problems);
    }
    // Its function may tell the host that the earlier commands are over.
    if matches!(function.command.map(|it| it.work), Some(Work::NativeKernel)) {
        complete(process, state, &state.model.queues.before(command.id), false, problems);
    }
    if command.is_blocking {
        state.model.queues.flush(command.id.queue);
        begun.completed = Some(state.model.queues.behind([Event::Command { id: command.id, hides_times: false }]));
    }
    begun.command = Some(Box::new(command));
}

/// Before the call, since the commands that it lets go may complete before it returns.
fn set_user_event(process: &Process, state: &mut State, call: &Call, problems: &mut Problems) {
    let (Event::User { number }, ..=CL_COMPLETE) = (state.model.event(call.word(0)), call.get(1) as cl_int) else {
        return;
    };
    if state.model.queues.user_events.remove(&number).is_some_and(|event| event.is_waited_for) {
        state.outbox.withdraw(Subject::UserEvent(number));
    }
    if call.get(1) as cl_int != CL_COMPLETE {
        // What waits for it is now ended, in no defined way.
        complete(process, state, &state.model.queues.blocked_by(number), false, problems);
    }
    state.watches.undecided.drain(..).for_each(|conflict| problems.add(conflict));
}

pub fn after(process: &Process, state: &mut State, call: &Call, begun: &mut CallState, problems: &mut Problems) {
    if begun.may_never_return {
        state.outbox.withdraw(Subject::WaitingThread(Thread::current().id));
    }
    match &begun.command {
        Some(command) if call.succeeded() => _ = note_mapping(process, state, call, command),
        Some(command) => complete(process, state, &Queues::only(command.id), false, problems),
        None => {}
    }
    let has_waited = call.succeeded() || call.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if let Some(awaited) = begun.completed.take().filter(|_| has_waited) {
        complete(process, state, &awaited, call.succeeded() && begun.event.is_none(), problems);
        begun.completed = Some(awaited);
    } else if let (Some(event), Some((query, at)), true) = (begun.event, call.query(), call.succeeded()) {
        let status = match query {
            CL_EVENT_COMMAND_EXECUTION_STATUS => integer(call.bytes(at)).map(|status| status as cl_int),
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => Some(CL_COMPLETE),
            // By the specification these prove completion too, but some drivers give them earlier.
            CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_START => Some(PROBABLY_OVER),
            _ => None,
        };
        begun.completed = status.and_then(|status| learn_status(process, state, event, status, problems));
    }
}

fn note_mapping(process: &Process, state: &mut State, call: &Call, command: &Enqueue) -> Option<()> {
    let of = *command.uses.iter().find(|of| of.role == Role::Map)?;
    let pointer = if call.function.action == Action::MapsSvm { call.named("svm_ptr") } else { call.result };
    let on_host = match call.function.find("image_row_pitch") {
        Some(at) => {
            let pitches = [at, at + 1].map(|at| call.elements(at).next().unwrap_or(0));
            state.model.pixels_on_host(call.word(1), call.triple(call.function.find("region")?)?, pitches)?
        }
        None => Region::bytes(0, of.region.size()),
    };
    let on_host = on_host.moved_by(pointer);
    let mapping =
        Mapping { number: 0, pointer: pointer as usize, on_host, of, command: command.id, stack: command.stack };
    let mapping = state.model.memories.add_mapping(mapping)?;
    // Until the map is complete, the driver may be filling that memory.
    let filling = command.access(Use { space: Space::Host, region: on_host, writes: true, ..of });
    state.model.memories.add_access(filling, &state.model.queues, |other| command.comes_after(other));
    if process.validates() {
        validate::mapped(state, mapping, command);
    }
    None
}

/// The host has been told an event's status. Returns what it thereby knows to be complete.
pub fn learn_status(
    process: &Process,
    state: &mut State,
    event: Event,
    status: cl_int,
    problems: &mut Problems,
) -> Option<CommandSet> {
    let known = match (event, status) {
        (_, ..=CL_COMPLETE) => state.model.queues.behind([event]),
        (Event::Command { id, .. }, CL_RUNNING) => state.model.queues.before(id),
        _ => return None,
    };
    complete(process, state, &known, status >= CL_COMPLETE && !matches!(event, Event::Foreign), problems);
    Some(known)
}

/// Takes commands out of the model. Unless it `is_certain` that they have run, nothing is concluded from that.
pub fn complete(process: &Process, state: &mut State, set: &CommandSet, is_certain: bool, problems: &mut Problems) {
    let mut has_changed = false;
    for (queue, numbers) in set.ranges() {
        if !state.model.queues.complete(queue, numbers.clone()) || !process.validates() {
            continue;
        }
        has_changed = true;
        state.outbox.send(Record::Completed { queue, commands: [numbers.start, numbers.end] });
        while let Some(&(_, number)) =
            state.watches.unawaited.range((queue, numbers.start)..(queue, numbers.end)).next()
        {
            state.watches.unawaited.remove(&(queue, number));
            state.outbox.withdraw(Subject::Command { queue, number });
        }
    }
    if has_changed {
        state.watches.after_completion(&state.model, is_certain, problems);
    }
}
