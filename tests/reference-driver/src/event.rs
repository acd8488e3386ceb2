//! The events of commands, and user events.

use crate::{context::Context, object::*, queue::Queue};
use cl_abi::*;
use std::sync::atomic::{AtomicI32, Ordering};

pub struct Event {
    pub context: Shared<Context>,
    /// None for a user event.
    pub queue: Option<Shared<Queue>>,
    pub command: cl_command_type,
    /// Changed only by `schedule`.
    pub status: AtomicI32,
}

impl Body for Event {
    type Target = _cl_event;
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    pub fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }
}

pub unsafe fn event_list(count: cl_uint, list: *const cl_event) -> Outcome<Vec<Shared<Event>>> {
    require((count == 0) == list.is_null(), CL_INVALID_VALUE)?;
    (0..count as usize).map(|at| get::<Event>(*list.add(at))).collect()
}

pub unsafe extern "system" fn clCreateUserEvent(context: cl_context, errcode_ret: *mut cl_int) -> cl_event {
    created(errcode_ret, || {
        let (context, status) = (get::<Context>(context)?, AtomicI32::new(CL_SUBMITTED));
        Ok(context.child(Event { context: context.clone(), queue: None, command: CL_COMMAND_USER, status }))
    })
}

info_function! {
    clGetEventInfo(handle: cl_event) -> event = get::<Event>(handle);
    CL_EVENT_REFERENCE_COUNT => [reference_count(&event)],
    CL_EVENT_CONTEXT => [event.context.handle::<c_void>()],
    CL_EVENT_COMMAND_QUEUE => [event.queue.as_ref().map_or(std::ptr::null_mut(), |queue| queue.handle::<c_void>())],
    CL_EVENT_COMMAND_TYPE => [event.command],
    CL_EVENT_COMMAND_EXECUTION_STATUS => [event.status()],
}
