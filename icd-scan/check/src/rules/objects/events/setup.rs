//! The circumstances in which a command is enqueued. Each may take it down another path in a driver.

use crate::api::Command;
use crate::driver::outcome;
use crate::object_checker::{ObjectChecker, require_sound};
use crate::test_result::Stop;
use cl_abi::*;
use std::ptr::{null, null_mut};
use std::{sync::mpsc, thread, time::Duration};

/// How long a call may wait for the user event before another thread completes it.
const HOLD_TIME: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub checker: &'a ObjectChecker<'a>,
    pub name: &'static str,
    pub context: cl_context,
    pub queue: cl_command_queue,
    pub wait_list: WaitList,
    pub uses_host_memory: bool,
    /// Memory to read into and write from.
    pub host: *mut c_void,
}

#[derive(Clone, Copy)]
pub enum WaitList {
    Empty,
    /// One user event, which completes after the call has begun.
    UserEvent,
}

/// The arguments that differ from one call of a command to the next.
#[derive(Clone, Copy)]
pub struct Call {
    pub blocking: cl_bool,
    pub wait_count: cl_uint,
    pub waits: *const cl_event,
    pub event: *mut cl_event,
}

/// Calls a command's function with these arguments, followed by the call's wait list and event.
macro_rules! enqueue {
    ($function:ident, $call:ident => $($argument:expr),+) => {
        Ok($function($($argument,)+ $call.wait_count, $call.waits, $call.event))
    };
}
pub(super) use enqueue;

impl Setup<'_> {
    /// Examines a command's event when the call returns, and again when the command is complete.
    ///
    /// `enqueue` returns the call's status. It may only read what it captures, as for [`ObjectChecker::made_by`].
    pub fn event_of<F: Copy>(self, command: Command<F>, enqueue: impl Fn(F, Call) -> Result<cl_int, Stop>) {
        self.event_of_variant(command, "", enqueue);
    }

    pub fn event_of_variant<F: Copy>(
        self,
        command: Command<F>,
        how: &str,
        enqueue: impl Fn(F, Call) -> Result<cl_int, Stop>,
    ) {
        let (device, header) = (self.checker.device, self.checker.device.platform.header);
        let glue = if how.is_empty() || self.name.is_empty() { "" } else { "; " };
        self.checker.made_by(command, &format!("{how}{glue}{}", self.name), |function, variant| {
            let enqueued = self.with_wait_list(|wait_count, waits| {
                let mut event = null_mut();
                let status =
                    enqueue(function, Call { blocking: variant.blocking, wait_count, waits, event: &mut event })?;
                require_sound(header, outcome(status, event)?)?;
                Ok(event)
            });
            _ = device.finish(self.queue);
            enqueued
        });
    }

    fn with_wait_list<T>(self, call: impl FnOnce(cl_uint, *const cl_event) -> Result<T, Stop>) -> Result<T, Stop> {
        let WaitList::UserEvent = self.wait_list else { return call(0, null()) };
        let (cl, hold) = (self.checker.device.cl, self.checker.device.user_event(self.context)?);
        let (call_is_running, releaser) = release_later(cl, hold);
        let result = call(1, &hold);
        drop(call_is_running);
        _ = releaser.join();
        result
    }
}

/// Completes a user event once the sender is dropped, or after a while if the call blocks on it.
fn release_later(cl: &Dispatch, event: cl_event) -> (mpsc::Sender<()>, thread::JoinHandle<cl_int>) {
    let (set_status, address) = (cl.clSetUserEventStatus, event as usize);
    let (sender, end_of_call) = mpsc::channel();
    let releaser = thread::spawn(move || {
        _ = end_of_call.recv_timeout(HOLD_TIME);
        // SAFETY: see `driver`.
        unsafe { set_status(address as cl_event, CL_COMPLETE) }
    });
    (sender, releaser)
}
