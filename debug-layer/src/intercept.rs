//! The way of every call through the layer.
//!
//! That way is compiled once for each tool alone, so that a tool that is off costs nothing. The cheapest and most
//! frequent functions get copies of their own, in which the compiler resolves their descriptions.

use crate::call::Call;
use crate::model::{Function, Topic};
use crate::objects::{Loan, Observer};
use crate::session::{self, PROFILE, Session, TRACE, Tools, VALIDATE};
use crate::validate::Inspection;

const ANY: Tools = TRACE | VALIDATE | PROFILE;

/// # Safety
/// As for [`Call::new`].
#[inline(never)]
pub unsafe fn intercept(function: &'static Function, target: usize, arguments: &mut [u64]) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { intercept_inline(function, target, arguments) }
}

/// # Safety
/// As for [`Call::new`].
#[inline(always)]
pub unsafe fn intercept_inline(function: &'static Function, target: usize, arguments: &mut [u64]) -> u64 {
    let session = session::current();
    // SAFETY: the caller's promise.
    unsafe {
        match session.tools {
            VALIDATE => pass::<VALIDATE>(session, Call::new(function, target, arguments, false)),
            TRACE => pass::<TRACE>(session, Call::new(function, target, arguments, true)),
            PROFILE => pass::<PROFILE>(session, Call::new(function, target, arguments, true)),
            _ => pass_any(session, Call::new(function, target, arguments, true)),
        }
    }
}

#[inline(never)]
fn pass_any(session: &'static Session, call: Call) -> u64 {
    pass::<ANY>(session, call)
}

/// `TOOLS` are those that may be on.
#[inline(always)]
fn pass<const TOOLS: Tools>(session: &'static Session, mut call: Call) -> u64 {
    let tracer = if TOOLS & TRACE != 0 { session.tracer.as_ref() } else { None };
    let validator = if TOOLS & VALIDATE != 0 { session.validator.as_ref() } else { None };
    let profiler = if TOOLS & PROFILE != 0 { session.profiler.as_ref() } else { None };

    let (mut entered, mut inspection) = (None, Inspection::default());
    if let Some(tracer) = tracer {
        entered = Some(tracer.before(&call));
    }
    if let Some(validator) = validator {
        validator.before(&call, &mut inspection);
    }

    if let Some(error) = inspection.refusal() {
        call.end_with(error);
    } else if call.function.lends.is_some() {
        let observer = inspection.observer();
        call.make_aside(|call| make_with_callback(session, call, observer));
    } else {
        let released = session.tracker.before(&call);
        match profiler.filter(|profiler| profiler.has_a_part_in(&call)) {
            // The profiler needs the records of the objects that the call makes, so it says when to enter them.
            Some(profiler) => {
                call.make_aside(|call| profiler.forward(call, |call| session.tracker.after(call, released)))
            }
            None => {
                call.forward();
                session.tracker.after(&call, released);
            }
        }
    }

    if let Some(profiler) = profiler {
        profiler.count(&call);
    }
    if let (Some(tracer), Some(entered)) = (tracer, entered) {
        tracer.after(&call, entered);
    }
    if let Some(validator) = validator {
        validator.after(&call, inspection);
    }
    if TOOLS != VALIDATE && may_install_signal_handlers(call.function.topic) {
        session.watch_for_crashes();
    }
    call.result
}

/// No function with a callback releases an object, and the profiler has a part in none.
#[inline(never)]
fn make_with_callback(session: &'static Session, call: &mut Call, observer: Option<Observer>) {
    let loan = call.function.lends.and_then(|lends| Loan::begin(&session.tracker, call, lends, observer));
    call.forward();
    let is_tracked = loan.is_some_and(|loan| loan.end(call));
    if !is_tracked {
        session.tracker.after(call, None);
    }
}

/// These start drivers and compilers.
#[inline(always)]
fn may_install_signal_handlers(topic: Topic) -> bool {
    use Topic::*;
    matches!(topic, FindsDevices | MakesContext | MakesContextByType | Builds | Links)
}
