//! The way of every call through the layer.

use crate::call::Call;
use crate::model::{Function, Topic};
use crate::objects::{Loan, Observer};
use crate::session::{self, Session};
use crate::validate::Inspection;

/// # Safety
/// As for [`Call::new`].
pub unsafe fn intercept(function: &'static Function, target: usize, arguments: &mut [u64]) -> u64 {
    let session = session::current();
    // SAFETY: the caller's promise.
    let mut call = unsafe { Call::new(function, target, arguments, session.is_timed()) };

    let entered = session.tracer.as_ref().map(|tracer| tracer.before(&call));
    let mut inspection = Inspection::default();
    if let Some(validator) = &session.validator {
        validator.before(&call, &mut inspection);
    }

    match inspection.refusal() {
        Some(error) => call.end_with(error),
        None => make(session, &mut call, &mut inspection),
    }

    if let Some(profiler) = &session.profiler {
        profiler.count(&call);
    }
    if let (Some(tracer), Some(entered)) = (&session.tracer, entered) {
        tracer.after(&call, entered);
    }
    if let Some(validator) = &session.validator {
        validator.after(&call, inspection);
    }
    call.result
}

/// Makes the call, and notes what it does to objects.
#[inline(always)]
fn make(session: &'static Session, call: &mut Call, inspection: &mut Inspection) {
    let released = session.tracker.before(call);
    if call.function.lends.is_some() {
        make_with_callback(session, call, inspection.observer());
    } else {
        forward(session, call, |call| session.tracker.after(call, released));
    }
    // These start drivers and compilers, which install signal handlers of their own.
    use Topic::*;
    if matches!(call.function.topic, FindsDevices | MakesContext | MakesContextByType | Builds | Links) {
        session.watch_for_crashes();
    }
}

#[inline(never)]
fn make_with_callback(session: &'static Session, call: &mut Call, observer: Option<Observer>) {
    let loan = call.function.lends.and_then(|lends| Loan::begin(&session.tracker, call, lends, observer));
    forward(session, call, |call| {
        let is_tracked = loan.is_some_and(|loan| loan.end(call));
        if !is_tracked {
            session.tracker.after(call, None);
        }
    });
}

/// The profiler needs the records of the objects that the call has made, so it says when to `track` them.
#[inline(always)]
fn forward(session: &'static Session, call: &mut Call, track: impl FnOnce(&mut Call)) {
    match &session.profiler {
        Some(profiler) if profiler.has_a_part_in(call.function) => profiler.forward(call, track),
        _ => {
            call.forward();
            track(call);
        }
    }
}
