//! Stands between a driver and a program's callback.
//!
//! A callback may use the object that it is handed, even if the program has released it. So the object is lent to the
//! program while the callback runs.

use super::tracker::{Heritage, Tracker};
use crate::below::Handle;
use crate::call::Call;
use crate::model::{Kind, Lends, Topic};
use cl_abi::function_at;
use std::sync::{Arc, OnceLock};

/// Hears of an object just before the program's callback does.
pub type Observer = Box<dyn Fn(Handle) + Send + Sync>;

struct Relay {
    tracker: &'static Tracker,
    callback: usize,
    user_data: usize,
    observer: Option<Observer>,
    /// For `clLinkProgram`, whose callback may get the new program before the call returns it.
    newborn: Option<(Heritage, OnceLock<usize>)>,
    /// Some drivers report a build once for each device, so its relay is never freed.
    is_called_once: bool,
}

/// A call whose callback has been replaced.
pub struct Loan {
    at: usize,
    relay: Arc<Relay>,
}

impl Loan {
    pub fn begin(tracker: &'static Tracker, call: &mut Call, lends: Lends, observer: Option<Observer>) -> Option<Loan> {
        let (callback, user_data) = (call.word(lends.at), call.word(lends.at + 1));
        if callback == 0 {
            return None;
        }
        let newborn = (call.function.topic == Topic::Links).then(|| (tracker.heritage(call), OnceLock::new()));
        let is_called_once = !matches!(call.function.topic, Topic::Builds | Topic::Links);
        let relay = Arc::new(Relay { tracker, callback, user_data, observer, newborn, is_called_once });
        let stand_in = match lends.parameters_between {
            0 => with_object as *const (),
            1 => with_status as *const (),
            _ => with_pointers as *const (),
        };
        // SAFETY: the stand-in has the callback's signature, and takes a reference to the relay as its data.
        unsafe {
            call.replace(lends.at, stand_in as u64);
            call.replace(lends.at + 1, Arc::into_raw(relay.clone()) as u64);
        }
        Some(Loan { at: lends.at, relay })
    }

    /// Returns whether the loan has taken care of the object that the call returns.
    pub fn end(self, call: &mut Call) -> bool {
        // SAFETY: these are the program's own arguments. A driver that refuses a callback never calls it.
        unsafe {
            call.replace(self.at, self.relay.callback as u64);
            call.replace(self.at + 1, self.relay.user_data as u64);
            if !call.succeeded() && self.relay.is_called_once && Arc::strong_count(&self.relay) > 1 {
                Arc::decrement_strong_count(Arc::as_ptr(&self.relay));
            }
        }
        if self.relay.newborn.is_none() {
            return false;
        }
        let adopted = self.relay.adopt(call.result as usize);
        // The callback was shown a program that the call then did not return.
        if let Some(program) = self.relay.tracker.objects().find(adopted).filter(|_| call.result == 0) {
            program.release();
        }
        true
    }
}

impl Relay {
    /// The first to see the linked program enters it. Returns the address that the first saw.
    fn adopt(&self, address: usize) -> usize {
        let Some((heritage, first)) = &self.newborn else { return address };
        *first.get_or_init(|| {
            self.tracker.make(address, Kind::Program, heritage);
            address
        })
    }
}

/// # Safety
/// `data` is the reference that [`Loan::begin`] gave the driver, and the driver has handed over `object`.
unsafe fn relay(object: usize, data: *const Relay, call_back: impl FnOnce(usize, usize)) {
    // SAFETY: the caller's promise.
    let (relay, handle) = unsafe { (&*data, Handle::new(object)) };
    relay.adopt(object);
    if let Some(observer) = relay.observer.as_ref().filter(|_| object != 0) {
        observer(handle);
    }
    let (callback, user_data) = (relay.callback, relay.user_data);
    match relay.tracker.objects().record(object) {
        Some(record) => record.lend(|| call_back(callback, user_data)),
        None => call_back(callback, user_data),
    }
    if relay.is_called_once {
        // SAFETY: the driver is done with its reference.
        drop(unsafe { Arc::from_raw(data) });
    }
}

unsafe extern "system" fn with_object(object: usize, data: *const Relay) {
    type Callback = unsafe extern "system" fn(usize, usize);
    // SAFETY: the program's callback has this signature.
    unsafe { relay(object, data, |callback, user_data| function_at::<Callback>(callback)(object, user_data)) }
}

unsafe extern "system" fn with_status(event: usize, status: i32, data: *const Relay) {
    type Callback = unsafe extern "system" fn(usize, i32, usize);
    // SAFETY: the program's callback has this signature.
    unsafe { relay(event, data, |callback, user_data| function_at::<Callback>(callback)(event, status, user_data)) }
}

unsafe extern "system" fn with_pointers(queue: usize, count: u32, pointers: usize, data: *const Relay) {
    type Callback = unsafe extern "system" fn(usize, u32, usize, usize);
    // SAFETY: the program's callback has this signature.
    unsafe {
        relay(queue, data, |callback, user_data| function_at::<Callback>(callback)(queue, count, pointers, user_data));
    }
}
