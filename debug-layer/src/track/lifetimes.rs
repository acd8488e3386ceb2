//! Objects as they are made, retained, released and given out.

use super::facts::{Facts, MemoryFacts};
use super::{CallState, commands};
use crate::call::{Call, integer};
use crate::description::*;
use crate::generated::{answers::ANSWERS, names};
use crate::model::{
    Data, Event, Memory, MemoryKind, Model, Name, Object, Origin, Program, Queue, Region, Space, Storage, UserEvent,
};
use crate::problem::Problems;
use crate::process::{Process, State};
use cl_abi::*;
use records::{Record, StackId};

const FIRST_VENDOR_QUERY: cl_uint = 0x4000;
const ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

/// What a new object belongs to, and where it was made.
#[derive(Clone, Copy, Default)]
pub struct Owners {
    context: u32,
    platform: u32,
    stack: StackId,
}

impl Owners {
    pub fn of(model: &Model, call: &Call, stack: StackId) -> Self {
        let first_of = |handles: &Handles| model.objects.find_a(handles.kind, call.handles(handles).next()? as usize);
        let first = |field: fn(&Object) -> u32| {
            call.function.handles.iter().filter_map(first_of).map(field).find(|&number| number != 0).unwrap_or(0)
        };
        Owners { context: first(|parent| parent.context), platform: first(|parent| parent.platform), stack }
    }
}

fn subject<'a>(model: &'a mut Model, call: &Call) -> Option<&'a mut Object> {
    let kind = call.function.handles.first()?.kind;
    model.objects.find_mut(call.word(0)).filter(|object| object.kind == kind && object.origin == Origin::Made)
}

/// A reference goes before the driver is told, since another thread may get the address for a new object at once.
pub fn before(process: &Process, state: &mut State, call: &Call, begun: &mut CallState, problems: &mut Problems) {
    if !matches!(call.function.effect, Effect::Retains | Effect::Releases) {
        return;
    }
    let Some(object) = subject(&mut state.model, call) else { return };
    if matches!(call.function.effect, Effect::Retains) {
        object.retain();
        begun.has_changed_references = true;
        return;
    }
    let Some(left) = object.references.checked_sub(1) else { return };
    (object.references, begun.has_changed_references, begun.is_last_release) = (left, true, left == 0);
    let (reference, name, queue) = (object.reference(), object.name(), object.queue());
    if left == 0 {
        (object.is_handed_back, object.released_at) = (false, problems.stack);
        // A callback may still ask about an event.
        let data = if matches!(object.data, Data::Event(_) | Data::Queue) {
            Data::None
        } else {
            std::mem::take(&mut object.data)
        };
        state.model.objects.bury(reference);
        if let Event::User { number } = state.model.event(reference.address) {
            let user_events = &mut state.model.queues.user_events;
            if user_events.get(&number).is_some_and(|event| !event.is_waited_for) {
                user_events.remove(&number);
            }
        }
        if let Data::Memory(memory) = data {
            leave_storage(process, state, &memory, problems);
        }
        if process.reports_leaks() {
            state.outbox.send(Record::Released { noun: name.noun, number: name.number });
        }
    }
    if let Some(queue) = queue {
        state.model.queues.flush(queue);
        if let Some(given_up) = (left == 0).then(|| state.model.queues.release(queue)).flatten() {
            commands::complete(process, state, &given_up, false, problems);
        }
    }
}

fn leave_storage(process: &Process, state: &mut State, memory: &Memory, problems: &mut Problems) {
    let storage = memory.storage.and_then(|number| state.model.memories.storage(Space::Storage(number)));
    if let Some(storage) = storage.filter(|storage| storage.has_a_destructor) {
        let users = storage.accesses.iter().map(|access| Event::Command { id: access.command, hides_times: false });
        commands::complete(process, state, &state.model.queues.behind(users), false, problems);
    }
    let Some(storage) = memory.storage.and_then(|number| state.model.memories.leave(number)) else { return };
    storage.host_array.into_iter().for_each(|address| state.watches.array_released(address));
    storage.mappings.into_iter().for_each(|mapping| state.watches.forget_mapping(mapping));
}

pub fn after(
    process: &Process,
    state: &mut State,
    call: &Call,
    begun: &CallState,
    facts: Vec<(usize, Facts)>,
    stack: StackId,
) {
    match call.function.effect {
        Effect::Retains | Effect::Releases => {
            if let Some(object) = subject(&mut state.model, call).filter(|_| begun.has_changed_references) {
                match call.function.effect {
                    Effect::Retains => object.references = object.references.saturating_sub(1),
                    _ => object.retain(),
                }
            }
        }
        // PoCL returns a context even when it finds no device, and programs may release that one.
        Effect::Returns { .. } if !call.succeeded() => {
            let dead = state.model.objects.record(call.result as usize).filter(|object| object.references == 0);
            if let Some(address) = dead.map(|object| object.address) {
                state.model.objects.forget(address);
            }
        }
        Effect::Returns { kind, .. } | Effect::Makes { kind, .. } if !facts.is_empty() => {
            let owners = Owners::of(&state.model, call, stack);
            for (address, facts) in facts {
                if let Some(name) = make(process, state, call.function, (address, kind), owners, &facts) {
                    let data = data(process, state, call, begun, name, facts, stack);
                    if let Some(object) = state.model.objects.record_mut(address) {
                        object.data = data;
                    }
                }
            }
        }
        Effect::Lists { kind, .. } => {
            for (address, facts) in facts {
                let platform = platform_in(&state.model, &facts).unwrap_or(0);
                if let Some(object) = state.model.objects.add(address, kind, Origin::Permanent) {
                    object.platform = if kind == Kind::Platform { object.number as u32 } else { platform };
                }
            }
        }
        Effect::Answers if call.succeeded() => see_answer(&mut state.model, call),
        _ => {}
    }
}

fn platform_in(model: &Model, facts: &Facts) -> Option<u32> {
    let Facts::Platform(address) = facts else { return None };
    Some(model.objects.find_a(Kind::Platform, *address)?.number as u32)
}

/// Enters an object with no data yet. None if it is not new.
pub fn make(
    process: &Process,
    state: &mut State,
    function: &Function,
    (address, kind): (usize, Kind),
    owners: Owners,
    facts: &Facts,
) -> Option<Name> {
    let platform = platform_in(&state.model, facts).filter(|_| owners.platform == 0).unwrap_or(owners.platform);
    let object = state.model.objects.add(address, kind, Origin::Made)?;
    object.context = if kind == Kind::Context { object.number as u32 } else { owners.context };
    (object.platform, object.made_at) = (platform, owners.stack);
    if let Effect::Returns { noun: Some(noun), .. } = function.effect {
        object.noun = noun;
    }
    if let Facts::Kernel(kernel) = facts {
        object.label = Some(kernel.signature.label.as_str().into());
    }
    if !matches!(kind, Kind::Semaphore | Kind::CommandBuffer | Kind::Accelerator) {
        // SAFETY: the driver has just made it, and cl_khr_icd has every core object begin with a pointer.
        object.first_word = unsafe { (address as *const usize).read() };
    }
    if process.reports_leaks() {
        let (c_type, label) = (kind.facts().c_type, object.label.as_deref().unwrap_or_default());
        state.outbox.send(Record::Made {
            noun: object.noun,
            number: object.number,
            c_type,
            label,
            stack: owners.stack,
        });
    }
    Some(object.name())
}

fn data(
    process: &Process,
    state: &mut State,
    call: &Call,
    begun: &CallState,
    name: Name,
    facts: Facts,
    stack: StackId,
) -> Data {
    let model = &mut state.model;
    match facts {
        _ if !process.follows_commands() => Data::None,
        Facts::Queue { device, is_in_order, has_system_svm } => {
            model.queues.add(Queue::new(name.number as u32, device, is_in_order, has_system_svm));
            Data::Queue
        }
        Facts::Memory(facts) => Data::Memory(Box::new(memory(process, state, name, facts, stack))),
        Facts::Program(code) => {
            let context = model.objects.find_a(Kind::Context, call.word(0)).and_then(Object::handle);
            Data::Program(Box::new(Program::new(code, context)))
        }
        Facts::Kernel(kernel) => {
            if let Some(program) = model.program_mut(call.word(0)) {
                program.signatures.entry(kernel.signature.name.clone()).or_insert_with(|| kernel.signature.clone());
            }
            Data::Kernel(Box::new(kernel))
        }
        _ if call.function.action == Action::MakesUserEvent => {
            model.queues.user_events.insert(name.number, UserEvent { made_at: stack, is_waited_for: false });
            Data::Event(Event::User { number: name.number })
        }
        _ => begun.command.as_ref().map_or(Data::None, |command| {
            let hides_times = model.queues.get(command.id.queue).is_some_and(|queue| queue.hides_times);
            Data::Event(Event::Command { id: command.id, hides_times })
        }),
    }
}

fn memory(process: &Process, state: &mut State, name: Name, facts: MemoryFacts, stack: StackId) -> Memory {
    let MemoryFacts { kind, flags, size, parent, host_pointer, is_shared, is_plain } = facts;
    let (mut memory, model) = (Memory { kind, flags, size, storage: None, offset: 0 }, &mut state.model);
    let on_host = Region::bytes(host_pointer as u64, size);
    let is_a_buffer = matches!(kind, MemoryKind::Buffer);
    let mut shared = None;
    if let Some((address, offset)) = parent {
        let Some((_, parent)) = model.memory(address) else { return memory };
        for group in [ACCESS, HOST_ACCESS].into_iter().filter(|group| flags & group == 0) {
            memory.flags |= parent.flags & group;
        }
        // An image of an image may be one of its planes.
        let lies_in_a_buffer = is_plain && matches!(parent.kind, MemoryKind::Buffer);
        shared = parent.storage.filter(|_| lies_in_a_buffer).map(|storage| (storage, parent.offset + offset));
        if shared.is_none() {
            model.mark_written(address);
        }
    } else if flags & CL_MEM_USE_HOST_PTR != 0 && is_a_buffer {
        if let (Space::Storage(storage), region) = model.memories.locate(on_host) {
            shared = Some((storage, region.start));
        }
    }

    if let Some((number, offset)) = shared {
        model.memories.storage_mut(Space::Storage(number)).into_iter().for_each(|storage| storage.users += 1);
        (memory.storage, memory.offset) = (Some(number), offset);
    } else if parent.is_none() && is_plain && size > 0 && process.follows_memory() {
        let mut storage = Storage { is_shared, ..Storage::new(name, stack) };
        if let MemoryKind::Image(image) = kind {
            storage.image = Some(image);
        }
        if is_shared || host_pointer != 0 {
            storage.mark_written(0..size);
        }
        storage.host_array = Some(host_pointer).filter(|_| flags & CL_MEM_USE_HOST_PTR != 0 && process.validates());
        let has_an_array = storage.host_array.is_some();
        let number = *memory.storage.insert(model.memories.add(storage));
        if has_an_array {
            state.watches.array_made(on_host, name, Space::Storage(number), stack, is_a_buffer && !is_shared);
        }
    }
    memory
}

pub fn see_answer(model: &mut Model, call: &Call) {
    let Some((query, at)) = call.query() else { return };
    let answer = call.bytes(at);
    let words = answer.chunks_exact(POINTER).filter_map(integer).map(|word| word as usize);
    match look_up(ANSWERS, query.into()) {
        Some(Answer::Elements(Element { format: Format::Handle(kind), .. })) => {
            words.for_each(|address| _ = model.objects.add(address, kind, Origin::Seen));
        }
        // A vendor's own query may answer with a handle too.
        None if answer.len() == POINTER && query >= FIRST_VENDOR_QUERY && names::UNIQUE.of(query.into()).is_none() => {
            for address in words {
                if let Some(object) = model.objects.record_mut(address) {
                    object.is_handed_back = object.references == 0;
                }
            }
        }
        _ => {}
    }
}
