//! The events of commands, and user events.

use crate::{context::Context, object::*, queue::Queue, schedule};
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

pub unsafe extern "system" fn clSetUserEventStatus(event: cl_event, execution_status: cl_int) -> cl_int {
    status(|| {
        let event = get::<Event>(event)?;
        require(event.queue.is_none(), CL_INVALID_EVENT)?;
        require(execution_status <= CL_COMPLETE, CL_INVALID_VALUE)?;
        schedule::finish_user_event(&event, execution_status)
    })
}

pub unsafe extern "system" fn clWaitForEvents(count: cl_uint, list: *const cl_event) -> cl_int {
    status(|| require(count > 0, CL_INVALID_VALUE).and_then(|()| schedule::wait(&event_list(count, list)?)))
}

pub unsafe extern "system" fn clSetEventCallback(
    event: cl_event,
    awaited: cl_int,
    function: Option<unsafe extern "system" fn(cl_event, cl_int, *mut c_void)>,
    user_data: *mut c_void,
) -> cl_int {
    status(|| {
        let event = get::<Event>(event)?;
        let function = function.ok_or(CL_INVALID_VALUE)?;
        require([CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].contains(&awaited), CL_INVALID_VALUE)?;
        schedule::add_callback(schedule::Callback { event, awaited, function, user_data: user_data as usize });
        Ok(())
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
