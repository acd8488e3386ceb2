//! Keeps the table of objects in step with a program's calls.

use super::object::{Label, Object, Origin};
use super::table::Objects;
use crate::call::{Call, integer};
use crate::generated::{answers::ANSWERS, names};
use crate::model::*;
use crate::output::Text;
use crate::stacks::{Stack, Stacks};
use crate::sync::{keep, lock};
use cl_abi::*;
use std::collections::HashMap;
use std::sync::{Mutex, atomic::Ordering::Relaxed};

/// In bytes. SYCL's kernel names run to thousands.
const LONGEST_NAME: usize = 1000;
const LONGEST_QUOTED_NAME: usize = 120;
const FIRST_VENDOR_QUERY: cl_uint = 0x4000;

pub struct Tracker {
    objects: &'static Objects,
    /// With these, the tracker also notes where objects are made and released, and their platforms.
    stacks: Option<&'static Stacks>,
    labels: Mutex<HashMap<Vec<u8>, &'static Label>>,
}

/// What a call passes on to the objects that it makes.
#[derive(Clone, Copy, Default)]
pub(super) struct Heritage {
    context: usize,
    platform: usize,
    queue: usize,
    device: usize,
    hides_profiling: bool,
    stack: Option<&'static Stack>,
}

impl Tracker {
    pub fn new(objects: &'static Objects, stacks: Option<&'static Stacks>) -> Self {
        Tracker { objects, stacks, labels: Mutex::default() }
    }

    pub(super) fn objects(&self) -> &'static Objects {
        self.objects
    }

    /// A reference goes before the driver is told, since another thread may get the address for a new object at once.
    /// Returns the object that has lost one.
    #[inline(always)]
    pub fn before(&self, call: &Call) -> Option<&'static Object> {
        if matches!(call.function.effect, Effect::Releases) { self.release(call) } else { None }
    }

    #[inline(always)]
    fn release(&self, call: &Call) -> Option<&'static Object> {
        let object = self.objects.find_a(call.function.handles.first()?.kind, call.word(0))?;
        if object.release()? == 0 {
            object.released_at.set(self.stack(call));
        }
        Some(object)
    }

    #[inline(always)]
    pub fn after(&self, call: &Call, released: Option<&Object>) {
        match call.function.effect {
            Effect::Nothing => {}
            // A link that fails may still give a program, which holds the log.
            _ if !call.succeeded() && call.function.topic != Topic::Links => self.undo(&call.aside(), released),
            Effect::Releases => {}
            Effect::Retains => {
                if let Some(object) = self.objects.find(call.word(0)) {
                    object.retain();
                }
            }
            Effect::Answers if call.produced < POINTER => {}
            _ => self.enter_outputs(&call.aside()),
        }
    }

    fn enter_outputs(&self, call: &Call) {
        match call.function.effect {
            Effect::Nothing | Effect::Releases | Effect::Retains => {}
            Effect::Returns { kind, noun } => {
                if let Some(object) = self.make(call.result as usize, kind, &self.heritage(call)) {
                    object.noun.set(noun);
                    self.name_kernel(object, call);
                }
            }
            Effect::Makes { kind, at } if call.get(at) != 0 => {
                let heritage = self.heritage(call);
                for address in call.elements(at) {
                    if let Some(object) = self.make(address as usize, kind, &heritage) {
                        self.name_kernel(object, call);
                    }
                }
            }
            Effect::Makes { .. } => {}
            Effect::Lists { kind, at } => {
                for address in call.elements(at) {
                    self.see(address as usize, kind, Origin::Permanent);
                }
            }
            Effect::Answers => self.see_answer(call),
        }
    }

    #[cold]
    fn undo(&self, call: &Call, released: Option<&Object>) {
        if let Some(object) = released {
            object.retain();
        }
        // PoCL returns a context even when it finds no device, and programs may release that one.
        if matches!(call.function.effect, Effect::Returns { .. }) {
            self.objects.forget_if_dead(call.result as usize);
        }
    }

    #[inline(always)]
    fn stack(&self, call: &Call) -> Option<&'static Stack> {
        self.stacks.map(|stacks| stacks.current(call.function.index))
    }

    pub(super) fn heritage(&self, call: &Call) -> Heritage {
        let mut heritage = Heritage { stack: self.stack(call), ..Heritage::default() };
        let first_of = |handles: &Handles| self.objects.find_a(handles.kind, call.handles(handles).next()? as usize);
        for parent in call.function.handles.iter().filter_map(first_of) {
            if heritage.platform == 0 {
                heritage.platform = parent.platform.load(Relaxed);
            }
            if heritage.context == 0 {
                heritage.context = parent.context.load(Relaxed);
            }
            match parent.kind() {
                Kind::Device => heritage.device = parent.address(),
                Kind::Queue | Kind::CommandBuffer if heritage.queue == 0 => {
                    heritage.queue = parent.queue.load(Relaxed);
                    heritage.hides_profiling = parent.hides_profiling.load(Relaxed);
                    break;
                }
                _ => {}
            }
        }
        heritage
    }

    pub(super) fn make(&self, address: usize, kind: Kind, heritage: &Heritage) -> Option<&'static Object> {
        let object = self.objects.add(address, kind, Origin::Made)?;
        let own_or = |own_kind, inherited| if kind == own_kind { object.number() } else { inherited };
        object.context.store(own_or(Kind::Context, heritage.context), Relaxed);
        object.queue.store(own_or(Kind::Queue, heritage.queue), Relaxed);
        object.platform.store(heritage.platform, Relaxed);
        object.device.store(heritage.device, Relaxed);
        object.hides_profiling.store(heritage.hides_profiling, Relaxed);
        object.made_at.set(heritage.stack);
        if !matches!(kind, Kind::Semaphore | Kind::CommandBuffer | Kind::Accelerator) {
            // SAFETY: the driver has just made it, and cl_khr_icd has every core object begin with a pointer.
            object.first_word.store(unsafe { (address as *const usize).read() }, Relaxed);
        }
        if kind == Kind::Context && heritage.platform == 0 && self.stacks.is_some() {
            self.find_platform_of_context(object);
        }
        Some(object)
    }

    fn find_platform_of_context(&self, context: &Object) {
        let Some(handle) = context.handle() else { return };
        let Some(device) = handle.related(slot::clGetContextInfo, CL_CONTEXT_DEVICES).first().copied() else { return };
        if let Some(platform) = device.parent(slot::clGetDeviceInfo, CL_DEVICE_PLATFORM) {
            context.platform.store(self.number_of_platform(platform.address()), Relaxed);
        }
    }

    fn number_of_platform(&self, address: usize) -> usize {
        self.objects.find_a(Kind::Platform, address).map_or(0, Object::number)
    }

    fn see(&self, address: usize, kind: Kind, origin: Origin) {
        let Some(object) = self.objects.add(address, kind, origin) else { return };
        let platform = match (kind, object.handle()) {
            (Kind::Platform, _) if origin == Origin::Permanent => object.number(),
            (Kind::Device, Some(device)) if origin == Origin::Permanent && self.stacks.is_some() => {
                let platform = device.parent(slot::clGetDeviceInfo, CL_DEVICE_PLATFORM);
                platform.map_or(0, |platform| self.number_of_platform(platform.address()))
            }
            _ => 0,
        };
        object.platform.store(platform, Relaxed);
    }

    fn see_answer(&self, call: &Call) {
        let Some((query, at)) = call.query() else { return };
        let answer = call.bytes(at);

        let words = answer.chunks_exact(POINTER).filter_map(integer).map(|word| word as usize);
        match look_up(ANSWERS, query.into()) {
            Some(Answer::Elements(Element { format: Format::Handle(kind), .. })) => {
                words.for_each(|address| self.see(address, kind, Origin::Seen));
            }
            // A vendor's own query may answer with a handle too.
            None if answer.len() == POINTER
                && query >= FIRST_VENDOR_QUERY
                && names::UNIQUE.of(query.into()).is_none() =>
            {
                words.filter_map(|address| self.objects.record(address)).for_each(Object::hand_back);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn name_kernel(&self, object: &Object, call: &Call) {
        if object.is(Kind::Kernel) {
            object.label.set(self.kernel_label(object, call));
        }
    }

    fn kernel_label(&self, kernel: &Object, call: &Call) -> Option<&'static Label> {
        let name = match call.text(1, LONGEST_NAME) {
            Some(given) => given.to_vec(),
            None => kernel.handle()?.text(slot::clGetKernelInfo, CL_KERNEL_FUNCTION_NAME)?.into_bytes(),
        };
        let new_label = |name: &Vec<u8>| {
            let name = name.get(..LONGEST_NAME).unwrap_or(name);
            let quoted = Text::string(|text| text.quoted(name, LONGEST_QUOTED_NAME));
            keep(Label { name: String::from_utf8_lossy(name).into_owned(), quoted })
        };
        Some(lock(&self.labels).entry(name).or_insert_with_key(new_label))
    }
}
