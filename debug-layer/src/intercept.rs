//! The way of every call through the layer.

use crate::call::Call;
use crate::callbacks::Relay;
use crate::description::Function;
use crate::problem::Problems;
use crate::process::{Process, State};
use crate::sync::{Guard, Thread};
use crate::{profile, trace, track, validate};
use cl_abi::CL_SUCCESS;
use records::{CallSlot, NO_STACK, Record};
use std::sync::atomic::Ordering::Relaxed;

/// For the threads that have come too late to get one.
static SPARE_SLOT: CallSlot = CallSlot::new();

/// # Safety
/// As for [`Call::new`].
pub unsafe fn intercept(function: &'static Function, target: usize, arguments: &mut [u64]) -> u64 {
    let (process, thread) = (Process::current(), Thread::current());
    // SAFETY: the caller's promise.
    let mut call = unsafe { Call::new(function, target, arguments, process.clock) };
    let slot = process.slot(thread).unwrap_or(&SPARE_SLOT);
    // A callback makes its calls within another.
    let outer = (slot.function.load(Relaxed), slot.stack.load(Relaxed));
    slot.thread.store(thread.id, Relaxed);
    slot.stack.store(NO_STACK, Relaxed);
    slot.function.store(function.index as u32 + 1, Relaxed);
    pass(process, thread, &mut call);
    slot.function.store(outer.0, Relaxed);
    slot.stack.store(outer.1, Relaxed);
    call.result
}

fn pass(process: &'static Process, thread: Thread, call: &mut Call) {
    let is_traced = process.filter.allows(call.function.index);
    if is_traced || !track::routine::is_always(process, call) {
        let Some(mut state) = process.lock_as(thread) else { return call.forward() };
        if is_traced {
            let State { model, text, outbox, .. } = &mut *state;
            trace::before(call, thread, &model.objects, text, outbox);
        }
        if !track::routine::enter(process, &mut state.model, call) {
            return follow(process, thread, state, call);
        }
    }
    call.forward();
    track::routine::after(process, call);
    process.capture.iter().for_each(|capture| capture.observe(process, call));
    if process.clock.is_some() {
        record_times(process, thread, call);
    }
    if !call.succeeded() {
        validate::conclude(process, call, Problems::default());
    }
}

#[inline(never)]
fn follow(process: &'static Process, thread: Thread, mut state: Guard<'static, State>, call: &mut Call) {
    let mut problems = Problems::default();
    if process.follows_memory() && track::needs_a_stack(&state.model, call) {
        problems.stack = state.outbox.stack(call.function, false);
        process.slot(thread).into_iter().for_each(|slot| slot.stack.store(problems.stack, Relaxed));
    }
    if process.validates() {
        validate::before(&state.model, call, &mut problems);
    }
    if problems.has_news() {
        drop(state);
        validate::warn(process, call, &mut problems);
        if let Some(error) = problems.refusal {
            call.end_with(error);
            record_times(process, thread, call);
            return validate::conclude(process, call, problems);
        }
        let Some(again) = process.lock_as(thread) else { return call.forward() };
        state = again;
    }

    let mut begun = track::before(process, &mut state, call, &mut problems);
    drop(state);
    validate::warn(process, call, &mut problems);
    track::free_held_back(&mut begun);
    let relay = Relay::put_in(call, &begun);
    let captured = process.capture.as_ref().zip(begun.launch.as_ref()).and_then(|(it, launch)| it.before(launch, call));
    let profiled = if begun.is_held_back {
        call.end_with(CL_SUCCESS);
        None
    } else if process.profiles() {
        profile::forward(process, call, &begun)
    } else {
        call.forward();
        None
    };
    captured.into_iter().for_each(|captured| captured.end(call));
    relay.into_iter().for_each(|relay| relay.take_out(call));

    track::after(process, call, &mut begun, &mut problems);
    process.capture.iter().for_each(|capture| capture.observe(process, call));
    if process.profiles() {
        profile::after(process, thread, call, &begun, profiled);
    }
    record_times(process, thread, call);
    validate::conclude(process, call, problems);
}

fn record_times(process: &Process, thread: Thread, call: &Call) {
    let is_traced = process.filter.allows(call.function.index);
    if !is_traced && !process.profiles() {
        return;
    }
    let Some(mut state) = process.lock_as(thread) else { return };
    if process.profiles() {
        let (function, started, ended) = (call.function.index as u16, call.started, call.ended);
        state.outbox.send(Record::Called { thread: thread.id, function, started, ended });
    }
    if is_traced {
        let State { model, text, outbox, .. } = &mut *state;
        trace::after(call, thread, &model.objects, text, outbox);
        if process.settings.trace_is_shared && state.throttle.may_wait() {
            drop(state);
            process.wait_until_read();
        }
    }
}
