//! Calls a command in each of its variants, and examines the header of every object that it gives.

use super::api::{Command, Object, Variant};
use super::driver::{DeviceUnderTest, ExpectedHeader};
use super::journal::{self, Case};
use super::judgement::{Judgement, Stop, fail, skip};
use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{sync::Barrier, thread};

const THREADS: usize = 4;
/// The threads race for at least this long, and until each has made `LEAST_ROUNDS` calls.
const RACE_TIME: Duration = Duration::from_millis(20);
const LEAST_ROUNDS: usize = 2;

pub struct Examiner<'a> {
    pub device: &'a DeviceUnderTest<'a>,
    /// If the calls are made on several threads at once, the commands that have had their turn.
    raced: Option<RefCell<HashSet<&'static str>>>,
}

impl<'a> Examiner<'a> {
    pub fn new(device: &'a DeviceUnderTest) -> Result<Self, Stop> {
        device.platform.require_dispatch_data()?;
        Ok(Examiner { device, raced: None })
    }

    /// An examiner that makes the first call of each command on several threads at once, and no other calls.
    pub fn racing(device: &'a DeviceUnderTest) -> Result<Self, Stop> {
        Ok(Examiner { raced: Some(RefCell::default()), ..Self::new(device)? })
    }

    pub fn is_racing(&self) -> bool {
        self.raced.is_some()
    }

    /// Examines a command that makes an object. `how` says what sets this call apart from the command's others.
    ///
    /// When the examiner is racing, `make` runs on several threads at once. It may only read what it captures.
    pub fn made_by<F: Copy, T: Object>(
        &self,
        command: Command<F>,
        how: &str,
        make: impl Fn(F, Variant) -> Result<*mut T, Stop>,
    ) {
        let (header, release) = (self.device.platform.header, T::release_function(self.device.cl));
        self.each_variant(command, how, T::HANDLE, |function, variant| {
            // A driver may reuse the first object's memory for the second.
            for _ in 0..2 {
                let object = make(function, variant)?;
                require_sound(header, object)?;
                // SAFETY: see `driver`.
                unsafe { release(object) };
            }
            Ok(())
        });
    }

    /// Examines a command that gives objects of the type `handle`, which are not to be released.
    ///
    /// `list` is under the same condition as `make` in [`Examiner::made_by`].
    pub fn given_by<F: Copy, T>(
        &self,
        command: Command<F>,
        how: &str,
        handle: &str,
        list: impl Fn(F) -> Result<Vec<*mut T>, Stop>,
    ) {
        let header = self.device.platform.header;
        self.each_variant(command, how, handle, |function, _| require_all_sound(header, &list(function)?));
    }

    /// Tries a case for each variant. A failure of `examine` says what is wrong with the object.
    fn each_variant<F: Copy>(
        &self,
        command: Command<F>,
        how: &str,
        handle: &str,
        examine: impl Fn(F, Variant) -> Result<(), Stop>,
    ) {
        for &variant in command.variants() {
            let mut conditions = vec![variant.name, how];
            if let Some(raced) = &self.raced {
                if !raced.borrow_mut().insert(command.name) {
                    return;
                }
                conditions = vec!["on several threads at once"];
            }
            conditions.retain(|condition| !condition.is_empty());
            examine_case(Case::of(command.name).with_variant(&conditions.join("; ")).giving(handle), || {
                let function = self.device.function(command)?;
                let call = || examine(function, variant);
                if self.is_racing() { race(command.name, &call) } else { call() }
            });
        }
    }
}

/// Tries a case whose failure says what is wrong with an object, and adds where the object came from.
pub fn examine_case(case: Case, examine: impl FnOnce() -> Result<(), Stop>) {
    let (subject, title) = (case.subject.clone(), case.title());
    journal::try_case(case, || -> Judgement {
        match examine() {
            Ok(()) => Ok(subject),
            Err(Stop::Fail(fault)) => fail(format!("the object from {title} {fault}")),
            Err(skipped) => Err(skipped),
        }
    });
}

pub fn require_sound<T>(header: ExpectedHeader, object: *mut T) -> Result<(), Stop> {
    match header.fault(object) {
        Some(fault) => fail(fault),
        None => Ok(()),
    }
}

pub fn require_all_sound<T>(header: ExpectedHeader, objects: &[*mut T]) -> Result<(), Stop> {
    if objects.is_empty() {
        return skip("the driver gave no object");
    }
    objects.iter().try_for_each(|&object| require_sound(header, object))
}

struct SharedCall<'a>(&'a dyn Fn() -> Result<(), Stop>);

// SAFETY: the calls that are raced only read what they capture, and OpenCL's handles may be used on any thread.
unsafe impl Sync for SharedCall<'_> {}

impl SharedCall<'_> {
    fn run(&self) -> Result<(), Stop> {
        (self.0)()
    }
}

/// Repeats a call on several threads, if it passes on one.
fn race(function: &str, call: &dyn Fn() -> Result<(), Stop>) -> Result<(), Stop> {
    match journal::preparing(function, call) {
        Err(Stop::Fail(_)) => return skip("its object is wrong on one thread too"),
        alone => alone?,
    }
    let (call, start) = (&SharedCall(call), Barrier::new(THREADS));
    let (threads_served, has_stopped) = (AtomicUsize::new(0), AtomicBool::new(false));
    let run = || {
        start.wait();
        let (began, mut rounds) = (Instant::now(), 0);
        while !has_stopped.load(Relaxed) && (threads_served.load(Relaxed) < THREADS || began.elapsed() < RACE_TIME) {
            if let Err(stop) = call.run() {
                has_stopped.store(true, Relaxed);
                return Some(stop);
            }
            rounds += 1;
            if rounds == LEAST_ROUNDS {
                threads_served.fetch_add(1, Relaxed);
            }
        }
        None
    };
    let stops: Vec<Stop> = journal::holding_stage(|| {
        thread::scope(|scope| {
            let threads: Vec<_> = (0..THREADS).map(|_| scope.spawn(run)).collect();
            threads.into_iter().filter_map(|thread| thread.join().ok().flatten()).collect()
        })
    });
    match stops.into_iter().max_by_key(|stop| matches!(stop, Stop::Fail(_))) {
        Some(stop) => Err(stop),
        None => Ok(()),
    }
}
