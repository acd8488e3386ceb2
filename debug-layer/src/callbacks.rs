//! Stands between a driver and a program's callback.
//!
//! A callback tells the host that something is complete. It may also use the object that it is handed, even if the
//! program has released it.

use crate::call::Call;
use crate::description::Action;
use crate::model::Event;
use crate::problem::Problems;
use crate::process::Process;
use crate::track::{self, BuildInProgress, CallState};
use crate::{profile, validate};
use cl_abi::{CL_COMPLETE, CL_RUNNING, cl_int, function_at};
use std::sync::Arc;

pub struct Relay {
    /// The position of the callback among the arguments.
    at: usize,
    callback: usize,
    user_data: usize,
    /// With the status that the callback is for.
    event: Option<(Event, cl_int)>,
    /// Some drivers report a build once for each device, so its relay is never freed.
    build: Option<Arc<BuildInProgress>>,
    is_called_once: bool,
}

impl Relay {
    /// Replaces the call's callback, if it has one.
    pub fn put_in(call: &mut Call, begun: &CallState) -> Option<Arc<Relay>> {
        let place = call.function.callback.filter(|place| call.get(place.at) != 0)?;
        let relay = Arc::new(Relay {
            at: place.at,
            callback: call.word(place.at),
            user_data: call.word(place.at + 1),
            event: match &begun.command {
                // The command's own work is to call back.
                Some(command) => Some((Event::Command { id: command.id, hides_times: false }, CL_RUNNING)),
                None => begun.event.map(|event| (event, call.get(1) as cl_int)),
            },
            build: begun.build.clone(),
            is_called_once: !matches!(call.function.action, Action::Builds | Action::Links),
        });
        let stand_in = match place.parameters_between {
            0 => with_object as *const (),
            1 => with_status as *const (),
            _ => with_pointers as *const (),
        };
        // SAFETY: the stand-in has the callback's signature, and takes a reference to the relay as its data.
        unsafe {
            call.replace(place.at, stand_in as u64);
            call.replace(place.at + 1, Arc::into_raw(relay.clone()) as u64);
        }
        Some(relay)
    }

    pub fn take_out(self: Arc<Self>, call: &mut Call) {
        // SAFETY: these are the program's own arguments. A driver that refuses a callback never calls it.
        unsafe {
            call.replace(self.at, self.callback as u64);
            call.replace(self.at + 1, self.user_data as u64);
            if !call.succeeded() && self.is_called_once && Arc::strong_count(&self) > 1 {
                Arc::decrement_strong_count(Arc::as_ptr(&self));
            }
        }
    }
}

/// # Safety
/// `data` is the reference that [`Relay::put_in`] gave the driver, and the driver has handed over `object`.
unsafe fn relay(object: usize, status: cl_int, data: *const Relay, call_back: impl FnOnce(usize, usize)) {
    // SAFETY: the caller's promise.
    let (process, relay) = (Process::current(), unsafe { &*data });
    let mut problems = Problems::default();
    if let Some(build) = &relay.build {
        // SAFETY: the caller's promise.
        unsafe { track::build_called_back(process, build, object, &mut problems) };
    }
    let (mut completed, mut handed_over) = (None, None);
    if let Some(mut state) = process.lock() {
        if let Some((event, awaited)) = relay.event {
            let status = if status < CL_COMPLETE { status } else { awaited };
            completed = track::learn_status(process, &mut state, event, status, &mut problems);
        }
        if let Some(object) = state.model.objects.record_mut(object) {
            object.callbacks += 1;
            handed_over = Some(object.reference());
        }
    }
    validate::report_apart(process, problems);

    call_back(relay.callback, relay.user_data);

    if let Some(mut state) = process.lock() {
        if let Some(object) = state.model.objects.record_mut(object).filter(|it| Some(it.reference()) == handed_over) {
            object.callbacks = object.callbacks.saturating_sub(1);
        }
    }
    if let Some(completed) = completed.filter(|_| process.profiles()) {
        profile::collect(process, &completed);
    }
    if relay.is_called_once {
        // SAFETY: the driver is done with its reference.
        drop(unsafe { Arc::from_raw(data) });
    }
}

unsafe extern "system" fn with_object(object: usize, data: *const Relay) {
    type Callback = unsafe extern "system" fn(usize, usize);
    // SAFETY: the program's callback has this signature.
    unsafe { relay(object, 0, data, |callback, user_data| function_at::<Callback>(callback)(object, user_data)) }
}

unsafe extern "system" fn with_status(event: usize, status: i32, data: *const Relay) {
    type Callback = unsafe extern "system" fn(usize, i32, usize);
    // SAFETY: the program's callback has this signature.
    unsafe {
        relay(event, status, data, |callback, user_data| function_at::<Callback>(callback)(event, status, user_data))
    }
}

unsafe extern "system" fn with_pointers(queue: usize, count: u32, pointers: usize, data: *const Relay) {
    type Callback = unsafe extern "system" fn(usize, u32, usize, usize);
    // SAFETY: the program's callback has this signature.
    unsafe {
        relay(queue, 0, data, |callback, user_data| {
            function_at::<Callback>(callback)(queue, count, pointers, user_data)
        });
    }
}
