//! That events can be dispatched on.

use super::objects::{IMAGE_SIDE, plain_image, rule};
use crate::check::bench::{BUFFER_BYTES, Bench, given, stored};
use crate::check::rule::{Judgement, Rule, Stop, combine};
use cl_abi::*;
use std::ptr::{null, null_mut};

pub const RULES: &[Rule] = &[
    rule("objects.user-event", "User events carry the dispatch data, or a valid table.", user_event),
    rule("objects.command-event", "The events of commands carry the dispatch data, or a valid table.", command_event),
];

/// Counts the passes, which are too many to name.
pub fn summed_up(judgements: Vec<Judgement>, noun: &str) -> Judgement {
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

/// What the commands work on.
#[derive(Clone, Copy)]
struct Stock {
    context: cl_context,
    queue: cl_command_queue,
    buffers: [cl_mem; 2],
    host: *mut c_void,
}

const ORIGIN: &[usize; 3] = &[0; 3];
const REGION: &[usize; 3] = &[IMAGE_SIDE, IMAGE_SIDE, 1];

fn command_event(bench: &mut Bench) -> Judgement {
    let context = bench.context()?;
    let (queue, buffers) = (bench.queue(context)?, [bench.buffer(context)?, bench.buffer(context)?]);
    let stock = Stock { context, queue, buffers, host: vec![0u64; BUFFER_BYTES].leak().as_mut_ptr().cast() };
    let groups = [buffer_commands, image_commands, kernel_commands, svm_commands];
    summed_up(groups.map(|group| group(bench, stock).unwrap_or_else(|stop| vec![Err(stop)])).concat(), "commands")
}

/// Examines the event of a mapping command, and that of the command that undoes it.
fn map_and_unmap(
    bench: &mut Bench,
    (way, queue, memory): (&str, cl_command_queue, cl_mem),
    map: impl FnOnce(*mut cl_event, *mut cl_int) -> *mut c_void,
) -> Vec<Judgement> {
    let (mut mapped, mut status) = (null_mut(), CL_SUCCESS);
    let enqueue = stored(|event| {
        mapped = map(event, &mut status);
        status
    });
    let mut judgements = vec![bench.examine(way, enqueue)];
    // SAFETY: see `subject`.
    judgements.extend(
        (!mapped.is_null()).then(|| unsafe { event_of!(bench, clEnqueueUnmapMemObject(queue, memory, mapped)) }),
    );
    judgements
}

fn buffer_commands(
    bench: &mut Bench,
    Stock { queue, buffers: [one, other], host, .. }: Stock,
) -> Result<Vec<Judgement>, Stop> {
    let (cl, at, span) = (bench.cl, ORIGIN.as_ptr(), REGION.as_ptr());
    // SAFETY: see `subject`.
    unsafe {
        let map =
            |event, status| (cl.clEnqueueMapBuffer)(queue, one, CL_TRUE, CL_MAP_READ, 0, 64, 0, null(), event, status);
        let mut judgements = vec![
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
        ];
        judgements.extend(map_and_unmap(bench, ("clEnqueueMapBuffer", queue, one), map));
        Ok(judgements)
    }
}

fn image_commands(
    bench: &mut Bench,
    Stock { context, queue, buffers: [buffer, _], host }: Stock,
) -> Result<Vec<Judgement>, Stop> {
    let (image, copy) = (plain_image(bench, context)?, plain_image(bench, context)?);
    let (cl, at, span) = (bench.cl, ORIGIN.as_ptr(), REGION.as_ptr());
    // SAFETY: see `subject`.
    unsafe {
        let map = |event, status| {
            (cl.clEnqueueMapImage)(
                queue,
                image,
                CL_TRUE,
                CL_MAP_READ,
                at,
                span,
                &mut 0,
                &mut 0,
                0,
                null(),
                event,
                status,
            )
        };
        let mut judgements = vec![
            event_of!(bench, clEnqueueWriteImage(queue, image, CL_TRUE, at, span, 0, 0, host)),
            event_of!(bench, clEnqueueReadImage(queue, image, CL_TRUE, at, span, 0, 0, host)),
            event_of!(bench, clEnqueueCopyImage(queue, image, copy, at, at, span)),
            event_of!(bench, clEnqueueCopyImageToBuffer(queue, image, buffer, at, span, 0)),
            event_of!(bench, clEnqueueCopyBufferToImage(queue, buffer, image, 0, at, span)),
            event_of!(bench, clEnqueueFillImage(queue, image, host, at, span)),
        ];
        judgements.extend(map_and_unmap(bench, ("clEnqueueMapImage", queue, image), map));
        Ok(judgements)
    }
}

fn kernel_commands(bench: &mut Bench, Stock { context, queue, buffers, host }: Stock) -> Result<Vec<Judgement>, Stop> {
    extern "system" fn native(_: *mut c_void) {}
    let kernel = bench.kernel(context, buffers[0])?;
    let runs_native = bench.value::<cl_bitfield>(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL != 0;
    // SAFETY: see `subject`.
    unsafe {
        let mut judgements = vec![
            event_of!(bench, clEnqueueNDRangeKernel(queue, kernel, 1, null(), &1, &1)),
            event_of!(bench, clEnqueueTask(queue, kernel)),
        ];
        judgements.extend(
            runs_native
                .then(|| event_of!(bench, clEnqueueNativeKernel(queue, Some(native), host, 8, 0, null(), null_mut()))),
        );
        Ok(judgements)
    }
}

fn svm_commands(bench: &mut Bench, Stock { context, queue, host, .. }: Stock) -> Result<Vec<Judgement>, Stop> {
    if bench.version().major < 2 || bench.value::<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) == 0 {
        return Ok(Vec::new());
    }
    // SAFETY: see `subject`.
    unsafe {
        let mut svm = given("clSVMAlloc", |_| (bench.cl.clSVMAlloc)(context, CL_MEM_READ_WRITE, 64, 0))?;
        Ok(vec![
            event_of!(bench, clEnqueueSVMMemFill(queue, svm, host, 4, 64)),
            event_of!(bench, clEnqueueSVMMemcpy(queue, CL_TRUE, host, svm, 64)),
            event_of!(bench, clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, svm, 64)),
            event_of!(bench, clEnqueueSVMUnmap(queue, svm)),
            event_of!(bench, clEnqueueSVMMigrateMem(queue, 1, &mut svm.cast_const(), null(), 0)),
            event_of!(bench, clEnqueueSVMFree(queue, 1, &mut svm, None, null_mut())),
        ])
    }
}
