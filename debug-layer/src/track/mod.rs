//! Keeps the model in step with a program's calls, and shows each change to validation first.

mod builds;
mod commands;
mod facts;
mod lifetimes;
pub mod routine;
mod svm;

pub use builds::{BuildInProgress, build_called_back};
pub use commands::learn_status;
pub use svm::free_held_back;

use crate::below::Handle;
use crate::call::{Call, integer};
use crate::description::{Action, Effect, POINTER};
use crate::model::{Argument, Build, CommandSet, Enqueue, Event, Launch, Model, Space, Value};
use crate::problem::Problems;
use crate::process::{Process, State};
use crate::validate;
use cl_abi::*;
use std::sync::Arc;

/// What was done before a call, and is needed after it.
#[derive(Default)]
pub struct CallState {
    pub command: Option<Box<Enqueue>>,
    pub launch: Option<Box<Launch>>,
    /// What the host will know to be complete if the call succeeds. After the call, what it has learnt.
    pub completed: Option<CommandSet>,
    /// The event that the call asks about.
    pub event: Option<Event>,
    pub build: Option<Arc<BuildInProgress>>,
    /// The driver must not get the call.
    pub is_held_back: bool,
    /// The call has taken away the last reference to an object.
    pub is_last_release: bool,
    has_changed_references: bool,
    /// It waits for a user event that has not been set.
    may_never_return: bool,
    earlier_build: Option<Arc<Build>>,
    /// Shared virtual memory that the driver must now be told to free, with its contexts.
    due_frees: Vec<(Handle, usize)>,
}

/// Taking a stack would double the cost of the quickest calls, and nothing later refers to those.
pub fn needs_a_stack(model: &Model, call: &Call) -> bool {
    use Action::*;
    match call.function.effect {
        Effect::Returns { .. } | Effect::Makes { .. } => true,
        Effect::Releases => model.objects.find(call.word(0)).is_some_and(|object| object.references == 1),
        _ => {
            call.function.command.is_some()
                || matches!(
                    call.function.action,
                    Builds | AllocatesSvm | FreesSvm | Flushes | Finishes | WaitsForEvents
                )
        }
    }
}

pub fn before(process: &Process, state: &mut State, call: &Call, problems: &mut Problems) -> CallState {
    let mut begun = CallState::default();
    lifetimes::before(process, state, call, &mut begun, problems);
    if !process.follows_commands() {
        if call.function.action == Action::Links {
            builds::before(process, state, call, &mut begun, problems.stack);
        }
        return begun;
    }
    commands::before(process, state, call, &mut begun, problems);
    svm::before(process, state, call, &mut begun, problems.stack);
    if matches!(call.function.action, Action::Builds | Action::Links) {
        builds::before(process, state, call, &mut begun, problems.stack);
    }
    begun
}

pub fn after(process: &Process, call: &Call, begun: &mut CallState, problems: &mut Problems) {
    if begun.build.is_some() {
        return builds::after(process, call, begun, problems);
    }
    let facts = facts::gather(process, call);
    let has_work = match call.function.effect {
        Effect::Retains | Effect::Releases => !call.succeeded(),
        Effect::Answers => call.produced >= POINTER || begun.event.is_some(),
        _ => true,
    };
    let Some(mut state) = has_work.then(|| process.lock()).flatten() else { return };
    lifetimes::after(process, &mut state, call, begun, facts, problems.stack);
    commands::after(process, &mut state, call, begun, problems);
    if call.succeeded() && process.follows_memory() {
        svm::after(process, &mut state, call, problems.stack);
        set_state(process, &mut state.model, call, problems);
    }
}

/// What a call has told a kernel or a program.
fn set_state(process: &Process, model: &mut Model, call: &Call, problems: &mut Problems) -> Option<()> {
    let (subject, index) = (call.word(0), call.word(1));
    match call.function.action {
        Action::SetsArgument => {
            let (owner, kernel) = model.kernel(subject)?;
            let (value, is_plain) = model.value_of_argument(owner, kernel, call);
            let is_right = !process.validates() || validate::argument_set(model, call, value, problems);
            let bytes = if process.settings.capture { call.bytes(3).to_vec() } else { Vec::new() };
            model.kernel_mut(subject)?.set(index, Argument { value, bytes, is_checked: is_plain && is_right });
        }
        Action::SetsPointerArgument => {
            let value = Value::Pointer { address: call.word(2), is_svm: call.function.name.contains("SVM") };
            model.kernel_mut(subject)?.set(index, Argument { value, ..Argument::default() });
        }
        Action::SetsExecInfo => {
            let is_switched_off = call.bytes(3).len() == 4 && integer(call.bytes(3)) == Some(CL_FALSE.into());
            let kernel = model.kernel_mut(subject)?;
            kernel.has_indirect_pointers |= !is_switched_off;
            if index == CL_KERNEL_EXEC_INFO_SVM_PTRS as usize {
                kernel.listed_pointers =
                    call.bytes(3).chunks_exact(POINTER).filter_map(integer).map(|it| it as usize).collect();
            }
        }
        Action::SetsDestructor => {
            let storage = Space::Storage(model.memory(subject)?.1.storage?);
            model.memories.storage_mut(storage)?.has_a_destructor = true;
        }
        Action::SetsConstant => _ = model.program_mut(subject)?.constants.insert(index as u32, call.bytes(3).to_vec()),
        _ => {}
    }
    None
}
