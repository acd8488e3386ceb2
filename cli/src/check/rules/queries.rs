//! That the objects that queries return can be dispatched on.

use super::commands::summed_up;
use super::objects::{make_sampler, make_sub_buffer, rule};
use crate::check::bench::{Bench, given, stored};
use crate::check::rule::{Judgement, Rule, Stop};
use cl_abi::*;
use std::ptr::{null, null_mut};

pub const RULES: &[Rule] =
    &[rule("objects.queried", "The objects that queries return carry the dispatch data, or a valid table.", queried)];

/// Examines the object that each query of one function returns.
macro_rules! answers_of {
    ($bench:ident, $function:ident($object:expr) => $($name:ident),+) => {{
        let (cl, object): (_, Result<_, Stop>) = ($bench.cl, $object);
        vec![$(object.clone().and_then(|object| {
            let ask = stored(|out: *mut *mut c_void| (cl.$function)(object, $name, size_of::<usize>(), out.cast(), null_mut()));
            $bench.examine(concat!(stringify!($function), " (", stringify!($name), ")"), ask)
        })),+]
    }};
}

fn queried(bench: &mut Bench) -> Judgement {
    let (cl, context) = (bench.cl, bench.context()?);
    let (queue, buffer) = (bench.queue(context)?, bench.buffer(context)?);
    let host = vec![0u8; 4].leak().as_ptr().cast();
    // SAFETY: see `subject`.
    unsafe {
        let write = stored(|event| (cl.clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, 4, host, 0, null(), event));
        let sampler = bench
            .require(CL_DEVICE_IMAGE_SUPPORT, "images")
            .and_then(|()| given("clCreateSampler", make_sampler(cl, context)));
        let judgements = [
            answers_of!(bench, clGetDeviceInfo(Ok(bench.device.id())) => CL_DEVICE_PLATFORM),
            answers_of!(bench, clGetContextInfo(Ok(context)) => CL_CONTEXT_DEVICES),
            answers_of!(bench, clGetCommandQueueInfo(Ok(queue)) => CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE),
            answers_of!(bench, clGetMemObjectInfo(Ok(buffer)) => CL_MEM_CONTEXT),
            answers_of!(bench, clGetMemObjectInfo(given("clCreateSubBuffer", make_sub_buffer(cl, buffer))) => CL_MEM_ASSOCIATED_MEMOBJECT),
            answers_of!(bench, clGetEventInfo(given("clEnqueueWriteBuffer", write)) => CL_EVENT_CONTEXT, CL_EVENT_COMMAND_QUEUE),
            answers_of!(bench, clGetSamplerInfo(sampler) => CL_SAMPLER_CONTEXT),
            answers_of!(bench, clGetProgramInfo(bench.source_program(context)) => CL_PROGRAM_CONTEXT, CL_PROGRAM_DEVICES),
            answers_of!(bench, clGetKernelInfo(bench.kernel(context, buffer)) => CL_KERNEL_CONTEXT, CL_KERNEL_PROGRAM),
        ];
        summed_up(judgements.concat(), "queries")
    }
}
