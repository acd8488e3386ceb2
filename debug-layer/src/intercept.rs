//! The way of every call through the layer.
//!
//! That way is compiled once for each tool alone, so that a tool that is off costs nothing. The cheapest and most
//! frequent functions get copies of their own, in which the compiler resolves their descriptions.

use crate::call::Call;
use crate::model::{Function, Topic};
use crate::objects::{Loan, Observer};
use crate::toolset::{self, PROFILE, TRACE, Tools, Toolset, VALIDATE};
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
    let toolset = toolset::current();
    // SAFETY: the caller's promise.
    unsafe {
        match toolset.tools {
            VALIDATE => pass::<VALIDATE>(toolset, Call::new(function, target, arguments, false)),
            TRACE => pass::<TRACE>(toolset, Call::new(function, target, arguments, true)),
            PROFILE => pass::<PROFILE>(toolset, Call::new(function, target, arguments, true)),
            _ => pass_any(toolset, Call::new(function, target, arguments, true)),
        }
    }
}

#[inline(never)]
fn pass_any(toolset: &'static Toolset, call: Call) -> u64 {
    pass::<ANY>(toolset, call)
}

/// `TOOLS` are those that may be on.
#[inline(always)]
fn pass<const TOOLS: Tools>(toolset: &'static Toolset, mut call: Call) -> u64 {
    let tracer = if TOOLS & TRACE != 0 { toolset.tracer.as_ref() } else { None };
    let validator = if TOOLS & VALIDATE != 0 { toolset.validator.as_ref() } else { None };
    let profiler = if TOOLS & PROFILE != 0 { toolset.profiler.as_ref() } else { None };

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
        call.make_aside(|call| make_with_callback(toolset, call, observer));
    } else {
        let released = toolset.tracker.before(&call);
        match profiler.filter(|profiler| profiler.has_a_part_in(&call)) {
            // The profiler needs the records of the objects that the call makes, so it says when to enter them.
            Some(profiler) => {
                call.make_aside(|call| profiler.forward(call, |call| toolset.tracker.after(call, released)))
            }
            None => {
                call.forward();
                toolset.tracker.after(&call, released);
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
        toolset.watch_for_crashes();
    }
    call.result
}

/// No function with a callback releases an object, and the profiler has a part in none.
#[inline(never)]
fn make_with_callback(toolset: &'static Toolset, call: &mut Call, observer: Option<Observer>) {
    let loan = call.function.lends.and_then(|lends| Loan::begin(&toolset.tracker, call, lends, observer));
    call.forward();
    let is_tracked = loan.is_some_and(|loan| loan.end(call));
    if !is_tracked {
        toolset.tracker.after(call, None);
    }
}

/// These start drivers and compilers.
#[inline(always)]
fn may_install_signal_handlers(topic: Topic) -> bool {
    use Topic::*;
    matches!(topic, FindsDevices | MakesContext | MakesContextByType | Builds | Links)
}
