//! Keeps chosen launches in a capture, for the command to replay.
//!
//! It reads a launch's memory behind the launch's own waits, straight into mapped files. It never waits itself, and
//! never changes a buffer of the program.

mod arguments;
mod device;
mod programs;
mod reads;

use crate::call::Call;
use crate::model::{Launch, LaunchArgument};
use crate::os;
use crate::process::Process;
use crate::sync::{Lock, Thread};
use captures::{Draft, KernelTally, LeftOut, Priority, QuickHasher, Writer};
use debug_output::say;
use reads::Reads;
use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{io, path::Path};

pub struct Capture {
    writer: Writer,
    /// Those that may not have ended yet, and whether there are any.
    reads: Lock<VecDeque<Reads>>,
    has_reads: AtomicBool,
}

/// A launch that is on its way to the driver.
pub struct Pending<'a> {
    capture: &'a Capture,
    tally: &'a KernelTally,
    outcome: Result<(Draft<'a>, Reads), LeftOut>,
    /// The launch's own arguments that have given way to a wait for the reads, with their places.
    replaced: Vec<(usize, u64)>,
}

impl Capture {
    /// `run` is the folder of the run, which names that of the capture.
    pub fn start(run: &Path) -> Option<Self> {
        let opened = os::with_room(|| Writer::open(&captures::folder_named_in(run)?));
        let complain = |error: &io::Error| {
            say(&format!("the launches of process {} are not kept or checked: {error}", std::process::id()))
        };
        opened.inspect_err(complain).ok().map(|writer| Capture {
            writer,
            reads: Lock::new(VecDeque::new()),
            has_reads: AtomicBool::new(false),
        })
    }

    /// None once the run is over.
    pub fn next_sequence(&self) -> Option<u64> {
        (!self.writer.tally.is_closed()).then(|| self.writer.tally.next_sequence())
    }

    pub fn before(&self, launch: &Launch, call: &mut Call) -> Option<Pending<'_>> {
        let name = &launch.signature.name;
        let inputs = launch.signature.build.as_ref().map(|build| programs::inputs(&self.writer, build, launch.device));
        let (tally, number) = self.writer.tally.count(name, inputs.map_or(0, |inputs| inputs.identity))?;
        let choice = self.writer.choice();
        let take = || {
            if !choice.has(name, number) {
                return Err(LeftOut::NotChosen);
            }
            let program = inputs.ok_or(LeftOut::NoCode)?.program.as_ref().map_err(|&reason| reason)?;
            arguments::check(launch)?;
            let priority = match choice.launches {
                Some(_) => Priority::Needed,
                None => sample(tally, launch, choice.repeats).ok_or(LeftOut::NotSampled)?,
            };
            os::with_room(|| self.keep(launch, program, number, priority, call))
        };
        let outcome = take();
        // The launch may be the last thing that the process does.
        if let Err(reason) = outcome {
            tally.leave_out(reason);
        }
        let mut replaced = Vec::new();
        if let (false, Some(list)) =
            (launch.is_in_order, outcome.as_ref().ok().and_then(|(_, reads)| reads.last_event()))
        {
            for (name, value) in [("num_events_in_wait_list", 1), ("event_wait_list", list as u64)] {
                // SAFETY: the list has one live event, and stays until `end` puts the program's own back.
                replaced.extend(call.function.find(name).map(|at| (at, unsafe { call.replace(at, value) })));
            }
        }
        Some(Pending { capture: self, tally, outcome, replaced })
    }

    fn keep(
        &self,
        launch: &Launch,
        program: &captures::Program,
        number: u64,
        priority: Priority,
        call: &Call,
    ) -> Result<(Draft<'_>, Reads), LeftOut> {
        let inputs = arguments::Inputs::of(launch)?;
        let sizes = |sizes: [u64; 3]| sizes.iter().take(launch.sizes.dimensions).map(|&it| it as usize).collect();
        let kept = captures::Launch {
            kernel: launch.signature.name.clone(),
            number,
            sequence: launch.sequence,
            process: std::process::id(),
            place: u64::from(launch.place.process) << 32 | u64::from(launch.place.stack),
            device: device::describe(launch.device),
            program: programs::for_device(program, launch),
            global_offset: Some(launch.sizes.offset).filter(|&offset| offset != [0; 3]).map(sizes),
            global_size: sizes(launch.sizes.global),
            local_size: launch.sizes.local.map(sizes),
            arguments: inputs.arguments,
            memory: inputs.memory,
            has_coherent_memory: launch
                .arguments
                .iter()
                .any(|it| matches!(it, LaunchArgument::Pointer { is_coherent: true, .. })),
            shared_addresses: Process::current().read(|model| Some(model.shared_addresses())).unwrap_or_default(),
        };
        let mut draft = self.writer.add_launch(&kept, priority)?;
        // A full disk shows before anything is enqueued.
        let mut reads = Reads::new(draft.map_files(&kept)?);
        match reads.enqueue(launch, &inputs.sources, call) {
            Ok(()) => Ok((draft, reads)),
            Err(reason) => {
                self.hold(reads);
                Err(reason)
            }
        }
    }

    fn hold(&self, reads: Reads) {
        match self.reads.lock_as(Thread::current()) {
            Some(mut all) => {
                all.push_back(reads);
                self.has_reads.store(true, Relaxed);
            }
            None => std::mem::forget(reads),
        }
    }

    /// Asks the driver without the lock, and stops at the first reads that are still on their way.
    fn release_what_has_ended(&self) {
        let take_oldest = || {
            let mut all = self.reads.lock_as(Thread::current())?;
            self.has_reads.store(all.len() > 1, Relaxed);
            all.pop_front()
        };
        while let Some(reads) = take_oldest() {
            if !reads.have_ended() {
                return self.hold(reads);
            }
            reads.release();
        }
    }

    /// Sees every call once the model has.
    pub fn observe(&self, process: &Process, call: &Call) {
        if self.has_reads.load(Relaxed) {
            os::with_room(|| self.release_what_has_ended());
        }
        match call.function.name {
            _ if !call.succeeded() || self.writer.tally.is_closed() => {}
            "clBuildProgram" | "clCompileProgram" => programs::keep_headers(&self.writer, process, call),
            "clGetProgramInfo" => programs::note_binaries(&self.writer, process, call),
            "clCommandNDRangeKernelKHR" => {
                let kernel = call.named("kernel") as usize;
                let name = process.read(|model| Some(model.kernel(kernel)?.1.signature.name.clone()));
                self.next_sequence();
                if let Some((tally, number)) = name.as_ref().and_then(|name| self.writer.tally.count(name, 0)) {
                    let is_chosen = name.is_some_and(|name| self.writer.choice().has(&name, number));
                    tally.leave_out(if is_chosen { LeftOut::CommandBuffer } else { LeftOut::NotChosen });
                }
            }
            _ => {}
        }
    }
}

impl Pending<'_> {
    pub fn end(self, call: &mut Call) {
        if !call.succeeded() {
            self.tally.take_back(self.outcome.as_ref().err().copied());
        }
        for (at, value) in self.replaced {
            // SAFETY: it is the program's own value.
            unsafe { call.replace(at, value) };
        }
        let Ok((draft, reads)) = self.outcome else { return };
        self.capture.hold(reads);
        os::with_room(|| if call.succeeded() { draft.keep() } else { drop(draft) });
    }
}

/// A launch's shape is what decides where it may reach: its sizes, and those of its memory.
fn sample(tally: &KernelTally, launch: &Launch, repeats: u64) -> Option<Priority> {
    let (mut shape, mut values) = (QuickHasher::default(), QuickHasher::default());
    launch
        .sizes
        .global
        .into_iter()
        .chain(launch.sizes.local.unwrap_or_default())
        .for_each(|size| shape.write_u64(size));
    launch.sizes.offset.into_iter().for_each(|offset| values.write_u64(offset));
    for argument in &launch.arguments {
        match argument {
            LaunchArgument::Value(bytes) => values.write(bytes),
            LaunchArgument::Absent(size) => shape.write_u64(*size as u64),
            LaunchArgument::Memory(memory) => {
                let is_fresh = memory.previous_launch.is_none() && !memory.unwritten.is_empty();
                shape.write_u64(memory.size << 1 | u64::from(is_fresh));
            }
            LaunchArgument::Pointer { address, allocation, .. } => {
                allocation.as_ref().map(|it| (it.len(), address - it.start)).hash(&mut shape);
            }
            LaunchArgument::Unset | LaunchArgument::Sampler(_) => {}
        }
    }
    tally.sample(shape.finish(), values.finish(), repeats)
}
