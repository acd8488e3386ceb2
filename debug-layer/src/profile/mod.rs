//! Times calls on the host, and kernels and transfers on devices.
//!
//! Every queue gets profiling, and every command an event. [`disguise`] hides both from the program.

mod commands;
mod disguise;
mod tables;
mod timeline;

use crate::below::{self, Handle};
use crate::call::Call;
use crate::model::*;
use crate::objects::{Object, Objects, Standing};
use crate::output::{self, Sink, Stream};
use crate::sync::Thread;
use crate::{clock, os};
use cl_abi::*;
use commands::{Commands, Evidence, Pending};
use std::sync::{Once, atomic::Ordering::Relaxed};
use tables::{HostTimes, Row};
use timeline::Timeline;

const MOST_EVIDENCE: usize = 16;

pub struct Profiler {
    objects: &'static Objects,
    host: HostTimes,
    commands: Commands,
    timeline: Option<Timeline>,
    /// Calls [`Profiler::collect_all`]. It is registered once a driver has started, so that it runs before the
    /// driver's own exit handlers.
    at_exit: (Once, extern "C" fn()),
}

impl Profiler {
    pub fn open_timeline(sink: Sink) -> Stream {
        timeline::open(sink)
    }

    pub fn new(objects: &'static Objects, timeline: Option<&'static Stream>, at_exit: extern "C" fn()) -> Self {
        let timeline = timeline.map(Timeline::new);
        let commands = Commands::new(timeline);
        Profiler { objects, host: HostTimes::default(), commands, timeline, at_exit: (Once::new(), at_exit) }
    }

    /// Notes the time that a call took on the host.
    #[inline(always)]
    pub fn count(&self, call: &Call) {
        let thread = Thread::current();
        self.host.add(thread, call.function, call.ended.saturating_sub(call.started));
        if let Some(timeline) = &self.timeline {
            timeline.host_call(thread, call);
        }
    }

    /// Whether the call must go through [`Profiler::forward`].
    #[inline(always)]
    pub fn has_a_part_in(&self, call: &Call) -> bool {
        use Topic::*;
        let function = call.function;
        function.command.is_some()
            || disguise::concerns(call)
            || matches!(
                (function.effect, function.handles),
                (Effect::Releases, [Handles { kind: Kind::Queue | Kind::Context, .. }])
            )
            || matches!(function.topic, MakesQueueFromBits | MakesQueueFromList | ChangesQueue | Waits)
    }

    /// Makes the call. `track` enters the objects that it has made.
    #[inline(never)]
    pub fn forward(&'static self, call: &mut Call, track: impl FnOnce(&mut Call)) {
        match (call.function.command, call.function.topic, call.function.effect) {
            (Some(command), ..) => self.enqueue(call, command, track),
            (_, Topic::MakesQueueFromBits | Topic::MakesQueueFromList, _) => {
                let made = disguise::make_queue(call);
                track(call);
                self.watch_queue(call, made);
            }
            (_, Topic::ChangesQueue, _) => disguise::change_queue(call, self.objects),
            (.., Effect::Answers) => {
                disguise::answer(call, self.objects, &self.commands);
                track(call);
            }
            (_, Topic::Waits, _) => self.wait(call),
            _ => self.release(call, track),
        }
    }

    fn watch_queue(&self, call: &Call, made: Option<disguise::MadeQueue>) {
        let (Some(made), Some(queue)) = (made, self.objects.find_a(Kind::Queue, call.result as usize)) else { return };
        queue.hides_profiling.store(made.has_added_profiling, Relaxed);
        self.commands.watch(queue, made.is_in_order, made.given_properties);
        self.at_exit.0.call_once(|| os::before_drivers_exit(self.at_exit.1));
    }

    fn enqueue(&self, call: &mut Call, command: Command, track: impl FnOnce(&mut Call)) {
        let Some(queue) = self.objects.find_a(Kind::Queue, call.word(0)).map(Object::number) else {
            call.forward();
            return track(call);
        };
        let programs_place = call.get(command.event);
        let mut own_event = 0usize;
        if programs_place == 0 {
            // SAFETY: `own_event` outlives its time among the arguments.
            unsafe { call.replace(command.event, &raw mut own_event as u64) };
        }
        call.forward();
        let event = if call.succeeded() { call.elements(command.event).next().unwrap_or(0) as usize } else { 0 };
        // SAFETY: it is the program's own argument.
        unsafe { call.replace(command.event, programs_place) };
        track(call);
        if event == 0 {
            return;
        }

        // SAFETY: the layer has, or now takes, a reference to the event.
        let handle = unsafe { Handle::new(event) };
        let mut shared_with = None;
        if programs_place != 0 {
            // SAFETY: the program has not seen the event yet, so it cannot have released it.
            unsafe { below::function(slot::clRetainEvent)(handle.raw()) };
            shared_with = self.objects.find(event).map(Object::reference);
        }
        let (row, bytes) = self.describe(call, command.work);
        let enqueued = [call.started, call.ended].map(clock::nanoseconds);
        self.commands.add(queue, Pending::new(handle, shared_with, row, bytes, enqueued));
        // A blocking transfer is how many programs wait.
        let blocking = call.function.parameters.iter().position(|parameter| parameter.name.starts_with("blocking"));
        if blocking.is_some_and(|at| call.get(at) != 0) {
            self.commands.collect_knowing(queue, Evidence { enqueued_by: 0, events: &[event as u64] });
        }
    }

    /// The command's row in the tables, and the bytes that it moves.
    fn describe(&self, call: &Call, work: Work) -> (Row, u64) {
        let volume = |region| call.triple(region).map_or(0, |sizes| sizes.into_iter().fold(1, u64::saturating_mul));
        let bytes = match work {
            Work::NativeKernel => return (Row::Kernel("(a native kernel)"), 0),
            Work::Kernel { at } => {
                let label = self.objects.find(call.word(at)).and_then(|kernel| kernel.label.get());
                return (Row::Kernel(label.map_or("(a kernel of unknown name)", |label| &label.name)), 0);
            }
            Work::Transfer(Amount::Unknown) => 0,
            Work::Transfer(Amount::Bytes { size }) => call.get(size),
            Work::Transfer(Amount::Rows { region }) => volume(region),
            Work::Transfer(Amount::Pixels { image, region }) => {
                let image = self.objects.find_a(Kind::Memory, call.word(image)).and_then(Object::handle);
                let pixel =
                    image.and_then(|image| image.value::<usize, _>(slot::clGetImageInfo, CL_IMAGE_ELEMENT_SIZE));
                volume(region).saturating_mul(pixel.unwrap_or(0) as u64)
            }
        };
        (Row::Transfer(call.function.name), bytes)
    }

    fn wait(&self, call: &mut Call) {
        let Some(handles) = call.function.handles.first() else { return call.forward() };
        let addresses: Vec<_> = call.handles(handles).collect();
        let objects = addresses.iter().filter_map(|&address| self.objects.find(address as usize));
        let mut queues: Vec<_> = objects.map(|object| object.queue.load(Relaxed)).collect();
        queues.dedup();
        call.forward();
        let evidence = match handles.kind {
            _ if !call.succeeded() => Evidence::default(),
            Kind::Queue => Evidence { enqueued_by: clock::nanoseconds(call.started), events: &[] },
            // Each pending command is compared with each event, so a long list is cut to its latest.
            _ => Evidence { enqueued_by: 0, events: addresses.rchunks(MOST_EVIDENCE).next().unwrap_or_default() },
        };
        for queue in queues {
            self.commands.collect_knowing(queue, evidence);
        }
    }

    /// The layer gives its events up as soon as it can, since they keep their queue and their context alive.
    fn release(&'static self, call: &mut Call, track: impl FnOnce(&mut Call)) {
        let queue = self.objects.find_a(Kind::Queue, call.word(0)).map(|queue| (queue.number(), queue.reference()));
        if queue.is_none() {
            self.collect_all();
        }
        call.forward();
        track(call);
        if let Some((number, queue)) = queue {
            self.commands.collect(number);
            if queue.current().is_none_or(|queue| queue.standing() != Standing::Usable) {
                self.commands.collect_on_completion(number);
            }
        }
    }

    pub fn collect_all(&self) {
        self.commands.collect_all();
    }

    pub fn print_tables(&self) {
        let (totals, untimed) = self.commands.results();
        output::print(&tables::lines(&totals, untimed, &self.host));
    }
}
