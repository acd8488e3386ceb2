//! Adds profiling to queues, and keeps the program from telling.

use super::commands::Commands;
use crate::call::{Call, integer};
use crate::model::{Kind, Topic};
use crate::objects::{Object, Objects};
use crate::properties;
use cl_abi::*;
use std::sync::atomic::Ordering::Relaxed;

/// The position of the properties in each function that makes a queue.
const PROPERTIES: usize = 2;
const REFERENCE_COUNTS: [cl_uint; 7] = [
    CL_CONTEXT_REFERENCE_COUNT,
    CL_DEVICE_REFERENCE_COUNT,
    CL_QUEUE_REFERENCE_COUNT,
    CL_MEM_REFERENCE_COUNT,
    CL_PROGRAM_REFERENCE_COUNT,
    CL_KERNEL_REFERENCE_COUNT,
    CL_EVENT_REFERENCE_COUNT,
];

/// A new queue that has profiling.
pub struct MadeQueue {
    pub has_added_profiling: bool,
    pub is_in_order: bool,
    /// The program's list, if the driver got another.
    pub given_properties: Option<Vec<u64>>,
}

/// None if the call failed, or the queue has no profiling.
pub fn make_queue(call: &mut Call) -> Option<MadeQueue> {
    let given_list = (call.function.topic == Topic::MakesQueueFromList).then(|| properties::pairs(call, PROPERTIES));
    let (bits, list) = match &given_list {
        Some(list) => with_profiling(list),
        None => (call.get(PROPERTIES), Vec::new()),
    };
    let is_in_order = bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
    if bits & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE) == 0 {
        let changed = if given_list.is_some() { list.as_ptr() as u64 } else { bits | CL_QUEUE_PROFILING_ENABLE };
        // SAFETY: `list` is whole, and outlives its time among the arguments.
        unsafe {
            let given = call.replace(PROPERTIES, changed);
            call.forward();
            call.replace(PROPERTIES, given);
        }
        if call.succeeded() {
            return Some(MadeQueue { has_added_profiling: true, is_in_order, given_properties: given_list });
        }
    }
    call.forward();
    let can_be_timed = call.succeeded() && bits & CL_QUEUE_PROFILING_ENABLE != 0 && bits & CL_QUEUE_ON_DEVICE == 0;
    can_be_timed.then_some(MadeQueue { has_added_profiling: false, is_in_order, given_properties: None })
}

/// The bits that a list asks for, and a list that asks for profiling too.
fn with_profiling(given: &[u64]) -> (u64, Vec<u64>) {
    let (mut bits, mut list) = (None, Vec::new());
    for pair in given.chunks_exact(2) {
        match *pair {
            [name, value] if name == u64::from(CL_QUEUE_PROPERTIES) => {
                bits = Some(value);
                list.extend([name, value | CL_QUEUE_PROFILING_ENABLE]);
            }
            _ => list.extend(pair),
        }
    }
    if bits.is_none() {
        list.extend([CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE]);
    }
    list.push(0);
    (bits.unwrap_or(0), list)
}

/// OpenCL 1.0's `clSetCommandQueueProperty`. Profiling stays on, and only the disguise changes.
pub fn change_queue(call: &mut Call, objects: &Objects) {
    let Some(queue) = objects.find_a(Kind::Queue, call.word(0)) else { return call.forward() };
    let (bits, enables, old_bits) = (call.get(1), call.get(2) != 0, call.word(3) as *mut u64);
    let was_hidden = queue.hides_profiling.load(Relaxed);
    // SAFETY: any bits suit the parameter, and the driver has just written through the pointer.
    unsafe {
        call.replace(1, if enables { bits } else { bits & !CL_QUEUE_PROFILING_ENABLE });
        call.forward();
        call.replace(1, bits);
        if call.succeeded() && was_hidden && !old_bits.is_null() {
            *old_bits &= !CL_QUEUE_PROFILING_ENABLE;
        }
    }
    if call.succeeded() && bits & CL_QUEUE_PROFILING_ENABLE != 0 {
        queue.hides_profiling.store(!enables, Relaxed);
    }
}

/// Whether the call is a query whose answer the layer could have changed.
#[inline(always)]
pub fn concerns(call: &Call) -> bool {
    let Some((query, _)) = call.query() else { return false };
    call.function.topic == Topic::ReadsTimes
        || matches!(query, CL_QUEUE_PROPERTIES | CL_QUEUE_PROPERTIES_ARRAY)
        || REFERENCE_COUNTS.contains(&query)
}

/// Makes a query, and gives the answer that the program would have got without the layer.
pub fn answer(call: &mut Call, objects: &Objects, commands: &Commands) {
    let Some((query, at)) = call.query() else { return call.forward() };
    if REFERENCE_COUNTS.contains(&query) {
        commands.collect_all();
    }
    let subject = objects.find(call.word(0));
    let is_hidden = subject.is_some_and(|subject| subject.hides_profiling.load(Relaxed));
    if call.function.topic == Topic::ReadsTimes && (is_hidden || is_from_hidden_queue(call, subject, objects)) {
        return call.end_with(CL_PROFILING_INFO_NOT_AVAILABLE);
    }
    if let (CL_QUEUE_PROPERTIES_ARRAY, Some(queue)) = (query, subject.filter(|subject| subject.is(Kind::Queue))) {
        if let Some(given) = commands.given_properties(queue.number()).filter(|_| call.size_of_answer().is_some()) {
            return call.answer_with(&given.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>());
        }
    }
    call.forward();
    let is_held = subject.is_some_and(|subject| subject.is_held_by_layer.load(Relaxed));
    match (query, integer(call.bytes(at))) {
        (CL_QUEUE_PROPERTIES, Some(bits)) if is_hidden => {
            call.answer_with(&(bits & !CL_QUEUE_PROFILING_ENABLE).to_ne_bytes());
        }
        (CL_EVENT_REFERENCE_COUNT, Some(count @ 1..)) if is_held => call.answer_with(&(count as u32 - 1).to_ne_bytes()),
        _ => {}
    }
}

/// For an event that the layer did not see made.
fn is_from_hidden_queue(call: &Call, event: Option<&Object>, objects: &Objects) -> bool {
    if event.is_some() || call.word(0) == 0 {
        return false;
    }
    // SAFETY: the driver is about to be asked about this handle anyway.
    let event = unsafe { crate::below::Handle::new(call.word(0)) };
    let queue = event.parent(slot::clGetEventInfo, CL_EVENT_COMMAND_QUEUE);
    queue.and_then(|queue| objects.find(queue.address())).is_some_and(|queue| queue.hides_profiling.load(Relaxed))
}
