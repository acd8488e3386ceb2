//! All that the layer keeps for one process, from its first call to its exit.

use crate::capture::Capture;
use crate::channel::Channel;
use crate::model::Model;
use crate::outbox::Outbox;
use crate::setup::{self, setup, without_command};
use crate::show::Text;
use crate::stacks::Stacks;
use crate::sync::{self, Guard, Lock, Thread};
use crate::watches::Watches;
use crate::{os, trace};
use records::clock::Clock;
use records::{CALL_SLOTS, CallSlot, Folder, Leaks, ProcessFile, Record, Settings};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::time::Duration;

/// A forked child starts again with none.
static CURRENT: AtomicPtr<Process> = AtomicPtr::new(null_mut());
/// The one that this process was forked from, and whether its state is whole.
static PARENT: AtomicPtr<Process> = AtomicPtr::new(null_mut());
static IS_PARENT_WHOLE: AtomicBool = AtomicBool::new(false);
static IS_CLAIMED: AtomicBool = AtomicBool::new(false);

pub struct Process {
    pub settings: &'static Settings,
    /// None if there is no command.
    pub file: Option<&'static ProcessFile>,
    pub clock: Option<Clock>,
    pub filter: trace::Filter,
    pub capture: Option<Capture>,
    calls: &'static [CallSlot],
    state: Lock<State>,
    /// It is kept only so that a leak checker can reach it.
    _parent: Option<&'static Process>,
}

/// What the lock guards.
pub struct State {
    pub model: Model,
    pub watches: Watches,
    pub outbox: Outbox,
    pub text: Text,
    pub throttle: trace::TraceThrottle,
}

/// False if no tool is switched on.
pub fn start() -> bool {
    if !os::uncancelled(setup::find) {
        return false;
    }
    sync::find_sanitizer();
    Thread::at_each_end(end_thread);
    os::at_the_very_end(finish);
    #[cfg(unix)]
    os::in_each_forked_child(forget);
    true
}

fn load(pointer: &AtomicPtr<Process>) -> Option<&'static Process> {
    // SAFETY: a process is never freed.
    unsafe { pointer.load(Acquire).as_ref() }
}

#[cfg(unix)]
extern "C" fn forget() {
    if let Some(parent) = load(&CURRENT) {
        IS_PARENT_WHOLE.store(parent.state.abandon(), Relaxed);
        PARENT.store(CURRENT.swap(null_mut(), AcqRel), Release);
        parent.file.into_iter().for_each(ProcessFile::detach);
    }
    IS_CLAIMED.store(false, Release);
    Thread::forget_all();
}

impl Process {
    #[inline]
    pub fn current() -> &'static Process {
        load(&CURRENT).unwrap_or_else(Process::begin)
    }

    /// None until the process has made a call.
    pub fn if_begun() -> Option<&'static Process> {
        load(&CURRENT)
    }

    /// It waits by hand, since a fork could leave a lock held.
    #[cold]
    fn begin() -> &'static Process {
        if !IS_CLAIMED.swap(true, AcqRel) {
            let process = Box::leak(os::with_room(|| Box::new(Process::new())));
            // The command gets hold of the process before it can end.
            process.wait_until_read();
            // ThreadSanitizer sees the lock, and not the store.
            drop(process.lock());
            CURRENT.store(process, Release);
        }
        loop {
            match load(&CURRENT) {
                Some(process) => return process,
                None => os::uncancelled(|| std::thread::sleep(Duration::from_millis(1))),
            }
        }
    }

    fn new() -> Self {
        let (settings, file): (&Settings, Option<&ProcessFile>) = match &setup().run {
            None => (&setup().own_settings, None),
            Some((path, settings)) => match Folder::join(path).and_then(|(folder, _)| ProcessFile::create(folder)) {
                Ok(file) => (settings, Some(Box::leak(Box::new(file)))),
                Err(_) => (Box::leak(Box::new(without_command(settings))), None),
            },
        };
        let (mut model, mut stacks) = (Model::default(), Stacks::default());
        if let Some(parent) = load(&PARENT).filter(|_| IS_PARENT_WHOLE.swap(false, Relaxed)) {
            // SAFETY: `forget` has found it whole, and the flag is now down.
            let state = unsafe { parent.state.salvage() };
            (model, stacks) = (std::mem::take(&mut state.model), std::mem::take(&mut state.outbox.stacks));
            model.queues.forget_commands();
            stacks.change_reader();
        }
        let channel = file.map_or_else(|| Channel::alone(settings), Channel::to_command);
        let outbox = Outbox::new(channel, stacks);
        let state =
            State { model, watches: Default::default(), outbox, text: Text::default(), throttle: Default::default() };
        Process {
            settings,
            file,
            clock: settings.is_timed().then_some(settings.clock),
            filter: trace::Filter::new(settings),
            capture: setup().run.as_ref().filter(|_| settings.capture).and_then(|(run, _)| Capture::start(run)),
            calls: match file {
                Some(file) => file.calls(),
                None => std::iter::repeat_with(CallSlot::default).take(CALL_SLOTS).collect::<Vec<_>>().leak(),
            },
            state: Lock::new(state),
            _parent: load(&PARENT),
        }
    }

    pub fn validates(&self) -> bool {
        self.settings.validate.is_some()
    }

    pub fn profiles(&self) -> bool {
        self.settings.profile.is_some()
    }

    pub fn reports_leaks(&self) -> bool {
        self.validates() && self.settings.leaks != Leaks::Ignore
    }

    /// Whether the model knows what commands read and write, and where calls were made.
    pub fn follows_memory(&self) -> bool {
        self.validates() || self.settings.capture
    }

    /// Whether the model has more than the objects' names.
    pub fn follows_commands(&self) -> bool {
        self.follows_memory() || self.profiles()
    }

    pub fn slot(&self, thread: Thread) -> Option<&'static CallSlot> {
        self.calls.get(thread.slot)
    }

    /// None once the layer has had to give up.
    pub fn lock(&self) -> Option<Guard<'_, State>> {
        self.lock_as(Thread::current())
    }

    #[inline]
    pub fn lock_as(&self, thread: Thread) -> Option<Guard<'_, State>> {
        let state = self.state.lock_as(thread);
        if let (None, Some(file)) = (&state, self.file) {
            file.note_lost_calls();
        }
        state
    }

    pub fn read<R>(&self, look: impl FnOnce(&Model) -> Option<R>) -> Option<R> {
        look(&self.lock()?.model)
    }

    pub fn send(&self, record: Record) {
        if let Some(mut state) = self.lock() {
            state.outbox.send(record);
        }
    }

    /// Keeps what the command prints in order with what the program prints next. False if the command is gone.
    pub fn wait_until_read(&self) -> bool {
        let file = self.file.filter(|file| !self.state.is_abandoned() && !file.folder.is_closed());
        file.is_none_or(|file| os::uncancelled(|| file.wait_until_read()))
    }
}

/// A thread that was cancelled within a driver never came back from its call.
fn end_thread(thread: Thread) {
    let Some(process) = load(&CURRENT) else { return };
    if process.slot(thread).is_some_and(|slot| slot.function.swap(0, Relaxed) != 0) {
        process.send(Record::ThreadEnded { thread: thread.id });
    }
}

/// Calls no driver, since drivers may be gone.
fn finish() {
    let Some(process) = load(&CURRENT) else { return };
    let has_errors = match process.file.filter(|file| !file.folder.is_closed()) {
        Some(file) => os::uncancelled(|| file.exit()),
        None => match process.lock().as_mut().map(|state| &mut state.outbox.channel) {
            Some(Channel::Alone(reader)) => {
                reader.finish(&process.calls.iter().filter_map(CallSlot::call).collect::<Vec<_>>())
            }
            _ => false,
        },
    };
    if let (true, Some(status)) = (has_errors, process.settings.error_exitcode) {
        os::exit_now(status);
    }
}
