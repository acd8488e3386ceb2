//! Shared virtual memory as it is allocated and freed.
//!
//! A copy takes any pointer, and a driver's freed address may be the next that `malloc` gives. So the latest small
//! allocations are freed a little late, which makes a use after `clSVMFree` certain.

use super::CallState;
use crate::below;
use crate::call::Call;
use crate::description::{Action, Kind};
use crate::model::{Memories, Space};
use crate::outbox::Subject;
use crate::process::{Process, State};
use cl_abi::*;
use records::{Record, StackId};

const LARGEST_HELD_BACK: usize = 1 << 20;
const MOST_BYTES_HELD_BACK: usize = 4 << 20;
const MOST_HELD_BACK: usize = 64;

pub fn before(process: &Process, state: &mut State, call: &Call, begun: &mut CallState, stack: StackId) {
    match call.function.action {
        Action::FreesSvm => {
            let context = state.model.objects.find_a(Kind::Context, call.word(0)).and_then(|context| context.handle());
            let start = call.word(call.function.parameters.len() - 1);
            let allocation = state.model.memories.allocations.get(&start).filter(|it| it.freed_at.is_none());
            let size = allocation.map(|allocation| allocation.size).filter(|&size| size <= LARGEST_HELD_BACK);
            if let (Some(context), Some(size), true) = (context, size, process.validates()) {
                begun.is_held_back = call.function.index == slot::clSVMFree.index();
                state.model.memories.held_back.extend(begun.is_held_back.then_some((context, start, size)));
            }
            free(process, state, start, stack, begun.is_held_back);
            release(&mut state.model.memories, begun, MOST_HELD_BACK, MOST_BYTES_HELD_BACK);
        }
        // They would keep their context alive, and show in its count of references.
        _ if state.model.memories.held_back.is_empty() => {}
        _ if begun.is_last_release && call.function.index == slot::clReleaseContext.index() => {
            release(&mut state.model.memories, begun, 0, 0);
        }
        _ if call.query().is_some_and(|(query, _)| query == CL_CONTEXT_REFERENCE_COUNT) => {
            release(&mut state.model.memories, begun, 0, 0);
        }
        _ => {}
    }
}

fn release(memories: &mut Memories, begun: &mut CallState, most: usize, most_bytes: usize) {
    while memories.held_back.len() > most
        || memories.held_back.iter().map(|(.., size)| size).sum::<usize>() > most_bytes
    {
        let Some((context, start, _)) = memories.held_back.pop_front() else { return };
        memories.allocations.get_mut(&start).into_iter().for_each(|allocation| allocation.is_held_back = false);
        begun.due_frees.push((context, start));
    }
}

/// The lock must not be held.
pub fn free_held_back(begun: &mut CallState) {
    for (context, start) in begun.due_frees.drain(..) {
        // SAFETY: the program has asked for this, and the context's last release has not yet reached the driver.
        unsafe { below::function(slot::clSVMFree)(context.raw(), start as *mut c_void) };
    }
}

fn free(process: &Process, state: &mut State, start: usize, stack: StackId, is_held_back: bool) {
    let space = state.model.memories.allocations.get(&start).map(|allocation| Space::Storage(allocation.storage));
    for mapping in space.and_then(|space| state.model.memories.storage(space)).iter().flat_map(|it| &it.mappings) {
        // The C++ bindings keep an allocation mapped until they free it.
        state.outbox.withdraw(Subject::Mapping(mapping.number));
        state.watches.forget_mapping(*mapping);
    }
    if let Some(name) = state.model.memories.free(start, stack, is_held_back).filter(|_| process.reports_leaks()) {
        state.outbox.send(Record::Released { noun: name.noun, number: name.number });
    }
}

/// For a call that has succeeded.
pub fn after(process: &Process, state: &mut State, call: &Call, stack: StackId) {
    let (memories, start) = (&mut state.model.memories, call.result as usize);
    match call.function.action {
        Action::AllocatesSvm if start != 0 => {
            let is_coherent =
                call.function.find("flags").is_none_or(|at| call.get(at) & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0);
            let name = memories.allocate(start, call.named("size") as usize, is_coherent, stack);
            if process.reports_leaks() {
                let c_type = "shared virtual memory";
                state.outbox.send(Record::Made { noun: name.noun, number: name.number, c_type, label: "", stack });
            }
        }
        Action::AllocatesOtherwise => {
            memories.has_other_allocations = true;
            memories.forget_allocations(start, call.named("size") as usize);
        }
        // With a function of the program's own, it is that which frees them.
        Action::EnqueuesSvmFree if call.named("pfn_free_func") == 0 => {
            call.elements(2).for_each(|start| free(process, state, start as usize, stack, false));
        }
        _ => {}
    }
}
