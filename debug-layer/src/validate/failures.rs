//! Failed calls that no other check explains, and those that are no fault at all.

use super::problem::{Id, Problem};
use crate::call::Call;
use crate::generated::names;
use crate::model::{Effect, Topic};
use crate::objects::Objects;
use crate::output::Text;
use crate::show::Speller;
use cl_abi::*;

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
        CL_INVALID_VALUE => is_a_query && size_needed(call).is_none(),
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

pub fn of_small_answer_buffer(call: &Call) -> Option<Problem> {
    let (query, at) = call.query().filter(|_| call.status == CL_INVALID_VALUE)?;
    let (needed, room) = (size_needed(call)?, call.word(at - 1));
    let name = names::UNIQUE.of(query.into()).map_or_else(|| format!("{query:#x}"), String::from);
    let sentence = format!("The answer to {name} has {needed} bytes, but `param_value_size` is {room}.");
    Some(Problem::error(Id::CallFailed, sentence).told_apart_by(query))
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
