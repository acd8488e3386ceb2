//! That events, and the objects that queries return, can be dispatched on.

use super::objects::{IMAGE_SIDE, make_sampler, make_sub_buffer, plain_image, rule};
use crate::check::bench::{BUFFER_BYTES, Bench, given, stored};
use crate::check::rule::{Judgement, Rule, Stop, combine};
use cl_abi::*;
use std::ptr::{null, null_mut};

pub const RULES: &[Rule] = &[
    rule("objects.user-event", "User events carry the dispatch data, or a valid table.", user_event),
    rule("objects.command-event", "The events of commands carry the dispatch data, or a valid table.", command_event),
    rule("objects.queried", "The objects that queries return carry the dispatch data, or a valid table.", queried),
];

/// Counts the passes, which are too many to name.
fn summed_up(judgements: Vec<Judgement>, noun: &str) -> Judgement {
    let passed = format!("{} {noun}", judgements.iter().flatten().count());
    combine(judgements.into_iter().map(|judgement| judgement.map(|_| passed.clone())))
}

fn user_event(bench: &mut Bench) -> Judgement {
    let (cl, context) = (bench.cl, bench.context()?);
    // SAFETY: see `subject`.
    bench.examine("clCreateUserEvent", |status| unsafe { (cl.clCreateUserEvent)(context, status) })
}

/// Examines the event of a command that is given its arguments up to the wait list, and waits for the queue.
macro_rules! event_of {
    ($bench:ident, $function:ident($queue:expr $(, $argument:expr)*)) => {{
        let cl = $bench.cl;
        let enqueue = stored(|event| (cl.$function)($queue, $($argument,)* 0, null(), event));
        $bench.examine(stringify!($function), enqueue).inspect(|_| _ = (cl.clFinish)($queue))
    }};
}

fn command_event(bench: &mut Bench) -> Judgement {
    let (cl, context) = (bench.cl, bench.context()?);
    let (queue, one, other) = (bench.queue(context)?, bench.buffer(context)?, bench.buffer(context)?);
    let host: *mut c_void = vec![0u64; BUFFER_BYTES].leak().as_mut_ptr().cast();
    let (origin, region) = ([0usize; 3], [IMAGE_SIDE, IMAGE_SIDE, 1]);
    let (at, span) = (origin.as_ptr(), region.as_ptr());
    // SAFETY: see `subject`.
    unsafe {
        let mut mapped = null_mut();
        let map = stored(|event| {
            let mut status = CL_SUCCESS;
            mapped = (cl.clEnqueueMapBuffer)(queue, other, CL_TRUE, CL_MAP_READ, 0, 64, 0, null(), event, &mut status);
            status
        });
        let mut judgements = vec![bench.examine("clEnqueueMapBuffer", map)];
        judgements.extend((!mapped.is_null()).then(|| event_of!(bench, clEnqueueUnmapMemObject(queue, other, mapped))));
        judgements.extend([
            event_of!(bench, clEnqueueWriteBuffer(queue, one, CL_TRUE, 0, BUFFER_BYTES, host)),
            event_of!(bench, clEnqueueReadBuffer(queue, one, CL_TRUE, 0, 64, host)),
            event_of!(bench, clEnqueueCopyBuffer(queue, one, other, 0, 0, 64)),
            event_of!(bench, clEnqueueWriteBufferRect(queue, one, CL_TRUE, at, at, span, 0, 0, 0, 0, host)),
            event_of!(bench, clEnqueueReadBufferRect(queue, one, CL_TRUE, at, at, span, 0, 0, 0, 0, host)),
            event_of!(bench, clEnqueueCopyBufferRect(queue, one, other, at, at, span, 0, 0, 0, 0)),
            event_of!(bench, clEnqueueFillBuffer(queue, one, host, 4, 0, 64)),
            event_of!(bench, clEnqueueMigrateMemObjects(queue, 1, &one, 0)),
            event_of!(bench, clEnqueueMarkerWithWaitList(queue)),
            event_of!(bench, clEnqueueBarrierWithWaitList(queue)),
            bench.examine("clEnqueueMarker", stored(|event| (cl.clEnqueueMarker)(queue, event))),
        ]);
        match plain_image(bench, context).and_then(|image| Ok((image, plain_image(bench, context)?))) {
            Ok((image, copy)) => judgements.extend([
                event_of!(bench, clEnqueueWriteImage(queue, image, CL_TRUE, at, span, 0, 0, host)),
                event_of!(bench, clEnqueueReadImage(queue, image, CL_TRUE, at, span, 0, 0, host)),
                event_of!(bench, clEnqueueCopyImage(queue, image, copy, at, at, span)),
                event_of!(bench, clEnqueueCopyImageToBuffer(queue, image, one, at, span, 0)),
                event_of!(bench, clEnqueueCopyBufferToImage(queue, one, image, 0, at, span)),
                event_of!(bench, clEnqueueFillImage(queue, image, host, at, span)),
            ]),
            Err(stop) => judgements.push(Err(stop)),
        }
        match bench.kernel(context, one) {
            Ok(kernel) => judgements.extend([
                event_of!(bench, clEnqueueNDRangeKernel(queue, kernel, 1, null(), &1, &1)),
                event_of!(bench, clEnqueueTask(queue, kernel)),
            ]),
            Err(stop) => judgements.push(Err(stop)),
        }
        let has_svm =
            bench.version().major >= 2 && bench.value::<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) != 0;
        if let Some(svm) =
            has_svm.then(|| (cl.clSVMAlloc)(context, CL_MEM_READ_WRITE, 64, 0)).filter(|svm| !svm.is_null())
        {
            judgements.extend([
                event_of!(bench, clEnqueueSVMMemFill(queue, svm, host, 4, 64)),
                event_of!(bench, clEnqueueSVMMemcpy(queue, CL_TRUE, host, svm, 64)),
                event_of!(bench, clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, svm, 64)),
                event_of!(bench, clEnqueueSVMUnmap(queue, svm)),
            ]);
        }
        summed_up(judgements, "commands")
    }
}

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
