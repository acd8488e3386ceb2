//! Failed calls that no other check explains, and those that are no fault at all.

use super::problem::{Id, Problem};
use crate::call::Call;
use crate::generated::names;
use crate::model::{Effect, Kind, Topic};
use crate::objects::{Object, Objects};
use crate::output::{Text, counted};
use crate::show::{Speller, name_of};
use cl_abi::*;
use std::sync::atomic::Ordering::Relaxed;

const CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR: cl_int = -1000;

/// Whether the error is how OpenCL says "no" to a fair question.
pub fn is_a_probe(call: &Call) -> bool {
    let looks_for_devices = matches!(call.function.topic, Topic::FindsDevices | Topic::MakesContextByType);
    let is_a_query = matches!(call.function.effect, Effect::Answers);
    match call.status {
        CL_DEVICE_NOT_FOUND | CL_DEVICE_NOT_AVAILABLE | CL_PLATFORM_NOT_FOUND_KHR => looks_for_devices,
        // A driver of OpenCL 1.1 does not know that type.
        CL_INVALID_DEVICE_TYPE => looks_for_devices && call.get(1) == CL_DEVICE_TYPE_CUSTOM,
        // What a NULL platform means is each loader's own choice, and clinfo asks.
        CL_INVALID_PLATFORM => (looks_for_devices || is_a_query) && call.get(0) == 0,
        CL_INVALID_VALUE => is_a_query && size_needed(call).is_none() && rightful_function(call).is_none(),
        // Only a queue on a device has a size.
        CL_INVALID_COMMAND_QUEUE => call.get(0) != 0 && call.query().is_some_and(|(query, _)| query == CL_QUEUE_SIZE),
        // OpenCL 3.0 made the timers optional.
        CL_INVALID_OPERATION if call.function.name.ends_with("HostTimer") => true,
        CL_INVALID_OPERATION
        | CL_KERNEL_ARG_INFO_NOT_AVAILABLE
        | CL_INVALID_GL_OBJECT
        | CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR => is_a_query || call.function.name == "clGetGLObjectInfo",
        _ => false,
    }
}

/// For a query that the driver knows, if the program's buffer is too small for the answer.
fn size_needed(call: &Call) -> Option<usize> {
    let at = call.function.produces.filter(|output| call.get(output.at) != 0)?.at;
    call.size_of_answer().filter(|&needed| needed > call.word(at - 1))
}

/// The function that a core query belongs to, if that is not the one that was asked.
fn rightful_function(call: &Call) -> Option<&'static str> {
    let rightful = names::QUERY_FUNCTIONS.of(call.query()?.0.into())?;
    let is_core = CORE_SINCE.get(call.function.index).is_some_and(Option::is_some);
    Some(rightful).filter(|&rightful| is_core && rightful != call.function.name)
}

pub fn of_query(call: &Call, objects: &Objects) -> Option<Problem> {
    let (query, at) = call.query()?;
    let name = names::UNIQUE.of(query.into()).map_or_else(|| format!("{query:#x}"), String::from);
    let sentence = match (call.status, rightful_function(call)) {
        (CL_INVALID_VALUE, Some(rightful)) => format!("{name} is a query for {rightful}."),
        (CL_INVALID_VALUE, None) => {
            let (needed, room) = (counted(size_needed(call)? as u64, "byte"), call.word(at - 1));
            format!("The answer to {name} has {needed}, but `param_value_size` is {room}.")
        }
        (CL_PROFILING_INFO_NOT_AVAILABLE, _) => why_no_times(objects.find_a(Kind::Event, call.word(0))?)?,
        _ => return None,
    };
    Some(Problem::error(Id::CallFailed, sentence).told_apart_by(query))
}

fn why_no_times(event: &Object) -> Option<String> {
    let ask = |name| event.handle()?.value::<cl_int, _>(slot::clGetEventInfo, name);
    let reason = if ask(CL_EVENT_COMMAND_TYPE)? == CL_COMMAND_USER as cl_int {
        "it is a user event".into()
    } else if ask(CL_EVENT_COMMAND_EXECUTION_STATUS)? != CL_COMPLETE {
        "its command has not completed".into()
    } else {
        format!("queue#{} probably lacks CL_QUEUE_PROFILING_ENABLE", event.queue.load(Relaxed))
    };
    Some(format!("{} has no times: {reason}.", name_of(event)))
}

/// For a function that has no status, and has returned NULL.
pub fn of_allocation(call: &Call, objects: &Objects) -> Problem {
    of_any_call(call, objects).and(["It returned NULL.".to_owned()])
}

pub fn of_any_call(call: &Call, objects: &Objects) -> Problem {
    let spelt = Text::string(|text| Speller { objects }.inputs(text, call));
    let kernel_name = call.text(1, 256).filter(|_| call.function.topic == Topic::FindsKernel);
    Problem::error(Id::CallFailed, format!("The call was {spelt}.")).told_apart_by(kernel_name)
}
