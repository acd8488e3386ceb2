//! That a kernel runs.

use crate::check::bench::{BUFFER_BYTES, Bench};
use crate::check::rule::{Judgement, Rule, Severity::Error, Stop, Test, fail, skip};
use cl_abi::*;
use std::ptr::{null, null_mut};

pub const RULES: &[Rule] = &[
    Rule::new(
        "kernel.runs",
        Error,
        "OpenCL API, Executing Kernels",
        "A small kernel builds, runs and gives the right numbers.",
        Test::EachDevice(runs),
    ),
    Rule::new(
        "kernel.work-group-size",
        Error,
        "OpenCL API, Kernel Object Queries",
        "CL_KERNEL_WORK_GROUP_SIZE is at least 1, and at most CL_DEVICE_MAX_WORK_GROUP_SIZE.",
        Test::EachDevice(work_group_size),
    ),
];

fn runs(bench: &mut Bench) -> Judgement {
    bench.require(CL_DEVICE_AVAILABLE, "").or(skip("the device is not available"))?;
    bench.require(CL_DEVICE_COMPILER_AVAILABLE, "compiler")?;
    // Other rules skip what the driver refuses to make. This is the one that it fails.
    run(bench).map_err(|(Stop::Fail(seen) | Stop::Skip(seen))| Stop::Fail(seen))
}

fn run(bench: &Bench) -> Judgement {
    let (cl, context) = (bench.cl, bench.context()?);
    let (queue, buffer) = (bench.queue(context)?, bench.buffer(context)?);
    let (kernel, mut numbers) = (bench.kernel(context, buffer)?, vec![0u32; BUFFER_BYTES / 4]);
    let step = |function: &str, status| query::check(status).or_else(|error| fail(format!("{function} gave {error}")));
    // SAFETY: see `subject`.
    unsafe {
        step(
            "clEnqueueNDRangeKernel",
            (cl.clEnqueueNDRangeKernel)(queue, kernel, 1, null(), &numbers.len(), null(), 0, null(), null_mut()),
        )?;
        let out = numbers.as_mut_ptr().cast();
        step(
            "clEnqueueReadBuffer",
            (cl.clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, BUFFER_BYTES, out, 0, null(), null_mut()),
        )?;
    }
    match (1..).zip(numbers).find(|(wanted, number)| wanted != number) {
        Some((wanted, number)) => fail(format!("work-item {} wrote {number}, not {wanted}", wanted - 1)),
        None => Ok(String::new()),
    }
}

fn work_group_size(bench: &mut Bench) -> Judgement {
    let context = bench.context()?;
    let (kernel, limit) =
        (bench.kernel(context, bench.buffer(context)?)?, bench.value::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
    // SAFETY: see `subject`.
    let ask = |room, out, size| unsafe {
        (bench.cl.clGetKernelWorkGroupInfo)(kernel, bench.device.id(), CL_KERNEL_WORK_GROUP_SIZE, room, out, size)
    };
    let size: usize = query::value(ask).or_else(|error| fail(format!("the query failed: {error}")))?;
    let seen = format!("{size} for the kernel, {limit} for the device");
    if (1..=limit).contains(&size) { Ok(seen) } else { fail(seen) }
}
