//! That platforms, devices, contexts, queues, memory objects and samplers can be dispatched on.

use super::INFERRING;
use crate::check::bench::{BUFFER_BYTES, Bench, given};
use crate::check::rule::{Judgement, Rule, Severity::Error, Stop, Test, combine, fail, skip};
use crate::check::subject::Session;
use cl_abi::*;
use std::ptr::{null, null_mut};

pub const IMAGE_FORMAT: cl_image_format =
    cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
pub const IMAGE_SIDE: usize = 4;

/// A rule that objects of one kind carry the dispatch data under ICD 2, and a valid table under ICD 1.
pub const fn rule(id: &'static str, expected: &'static str, test: fn(&mut Bench) -> Judgement) -> Rule {
    Rule::new(id, Error, INFERRING, expected, Test::EachDevice(test))
}

pub const RULES: &[Rule] = &[
    Rule::new(
        "objects.platform",
        Error,
        INFERRING,
        "The platform accepts and holds its dispatch data.",
        Test::Platform(platform),
    ),
    rule("objects.device", "Devices carry the dispatch data, or a valid table.", device),
    rule("objects.sub-device", "Sub-devices carry the dispatch data, or a valid table.", sub_device),
    rule("objects.context", "Contexts carry the dispatch data, or a valid table.", context),
    rule("objects.queue", "Command queues carry the dispatch data, or a valid table.", queue),
    rule("objects.buffer", "Buffers carry the dispatch data, or a valid table.", buffer),
    rule("objects.sub-buffer", "Sub-buffers carry the dispatch data, or a valid table.", sub_buffer),
    rule("objects.image", "Images carry the dispatch data, or a valid table.", image),
    rule("objects.pipe", "Pipes carry the dispatch data, or a valid table.", pipe),
    rule("objects.sampler", "Samplers carry the dispatch data, or a valid table.", sampler),
];

fn platform(session: &mut Session) -> Judgement {
    match (session.data_status, session.header_fault(session.platform.id())) {
        (None, _) => skip("the platform is ICD 1"),
        (Some(CL_SUCCESS), None) => Ok(String::new()),
        (Some(CL_SUCCESS), Some(fault)) => fail(format!("the platform {fault}")),
        (Some(refusal), _) => fail(format!("clIcdSetPlatformDispatchDataKHR gave {}", Status(refusal))),
    }
}

fn device(bench: &mut Bench) -> Judgement {
    let id = bench.device.id();
    bench.examine("clGetDeviceIDs", |_| id)
}

fn sub_device(bench: &mut Bench) -> Judgement {
    let (cl, id, units) = (bench.cl, bench.device.id(), bench.value::<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS));
    if bench.value::<cl_uint>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES) < 2 {
        return skip("the device cannot be partitioned");
    }
    let supported = bench
        .session
        .platform
        .device_value::<[cl_device_partition_property; 16]>(bench.device, CL_DEVICE_PARTITION_PROPERTIES);
    let ways = [
        ("clCreateSubDevices (equally)", [CL_DEVICE_PARTITION_EQUALLY, (units / 2).max(1) as isize, 0, 0]),
        (
            "clCreateSubDevices (by counts)",
            [CL_DEVICE_PARTITION_BY_COUNTS, 1, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0],
        ),
        (
            "clCreateSubDevices (by affinity)",
            [CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE as isize, 0, 0],
        ),
    ];
    let mut judgements = Vec::new();
    for (way, properties) in
        ways.into_iter().filter(|(_, properties)| supported.is_ok_and(|list| list.contains(&properties[0])))
    {
        crate::child::stage(&format!("in {way}"));
        // SAFETY: see `subject`.
        match query::handles(|room, out, count| unsafe {
            (cl.clCreateSubDevices)(id, properties.as_ptr(), room, out, count)
        }) {
            Ok(parts) => judgements.extend(parts.into_iter().map(|part| bench.examine(way, |_| part))),
            Err(error) => judgements.push(skip(format!("{way} gave {error}"))),
        }
    }
    if judgements.is_empty() { skip("the device names no way to be partitioned") } else { combine(judgements) }
}

fn context(bench: &mut Bench) -> Judgement {
    let (cl, id, device_type) = (bench.cl, bench.device.id(), bench.value::<cl_device_type>(CL_DEVICE_TYPE));
    let properties = [CL_CONTEXT_PLATFORM, bench.session.platform.id() as isize, 0];
    // SAFETY: see `subject`.
    combine(unsafe {
        [
            bench.examine("clCreateContext", |status| (cl.clCreateContext)(null(), 1, &id, None, null_mut(), status)),
            bench.examine("clCreateContextFromType", |status| {
                (cl.clCreateContextFromType)(properties.as_ptr(), device_type, None, null_mut(), status)
            }),
        ]
    })
}

fn queue(bench: &mut Bench) -> Judgement {
    let (cl, id, context) = (bench.cl, bench.device.id(), bench.context()?);
    let mut ways = vec![("clCreateCommandQueueWithProperties", [0; 3])];
    if bench.value::<cl_uint>(CL_DEVICE_MAX_ON_DEVICE_QUEUES) > 0 {
        let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        ways.push(("clCreateCommandQueueWithProperties (on the device)", [CL_QUEUE_PROPERTIES.into(), on_device, 0]));
    }
    // SAFETY: see `subject`.
    unsafe {
        let plain = bench.examine("clCreateCommandQueue", |status| (cl.clCreateCommandQueue)(context, id, 0, status));
        let others = ways.iter().map(|(way, properties)| {
            bench.examine(way, |status| {
                (cl.clCreateCommandQueueWithProperties)(context, id, properties.as_ptr(), status)
            })
        });
        combine([plain].into_iter().chain(others))
    }
}

fn buffer(bench: &mut Bench) -> Judgement {
    let (cl, context) = (bench.cl, bench.context()?);
    // SAFETY: see `subject`.
    combine(unsafe {
        [
            bench.examine("clCreateBuffer", |status| {
                (cl.clCreateBuffer)(context, CL_MEM_READ_WRITE, BUFFER_BYTES, null_mut(), status)
            }),
            bench.examine("clCreateBufferWithProperties", |status| {
                (cl.clCreateBufferWithProperties)(context, null(), CL_MEM_READ_WRITE, BUFFER_BYTES, null_mut(), status)
            }),
        ]
    })
}

pub fn make_sub_buffer(cl: &Dispatch, parent: cl_mem) -> impl FnOnce(*mut cl_int) -> cl_mem {
    let region = [0, BUFFER_BYTES / 2];
    // SAFETY: see `subject`.
    move |status| unsafe {
        (cl.clCreateSubBuffer)(parent, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast(), status)
    }
}

fn sub_buffer(bench: &mut Bench) -> Judgement {
    let parent = bench.buffer(bench.context()?)?;
    bench.examine("clCreateSubBuffer", make_sub_buffer(bench.cl, parent))
}

pub fn plain_image(bench: &Bench, context: cl_context) -> Result<cl_mem, Stop> {
    bench.require(CL_DEVICE_IMAGE_SUPPORT, "images")?;
    // SAFETY: see `subject`.
    given("clCreateImage2D", |status| unsafe {
        (bench.cl.clCreateImage2D)(
            context,
            CL_MEM_READ_WRITE,
            &IMAGE_FORMAT,
            IMAGE_SIDE,
            IMAGE_SIDE,
            0,
            null_mut(),
            status,
        )
    })
}

fn image(bench: &mut Bench) -> Judgement {
    bench.require(CL_DEVICE_IMAGE_SUPPORT, "images")?;
    let (cl, context, flags, side) = (bench.cl, bench.context()?, CL_MEM_READ_ONLY, IMAGE_SIDE);
    // SAFETY: see `subject`; zero is valid for each member of the description.
    combine(unsafe {
        let flat = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: side,
            image_height: side,
            ..std::mem::zeroed()
        };
        let over_buffer = bench.buffer(context).map(|buffer| cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE1D_BUFFER,
            buffer,
            ..flat
        });
        let create = |description| {
            move |status| (cl.clCreateImage)(context, flags, &IMAGE_FORMAT, &description, null_mut(), status)
        };
        [
            bench.examine("clCreateImage2D", |status| {
                (cl.clCreateImage2D)(context, flags, &IMAGE_FORMAT, side, side, 0, null_mut(), status)
            }),
            bench.examine("clCreateImage3D", |status| {
                (cl.clCreateImage3D)(context, flags, &IMAGE_FORMAT, side, side, side, 0, 0, null_mut(), status)
            }),
            bench.examine("clCreateImage", create(flat)),
            over_buffer.and_then(|description| bench.examine("clCreateImage (over a buffer)", create(description))),
            bench.examine("clCreateImageWithProperties", |status| {
                (cl.clCreateImageWithProperties)(context, null(), flags, &IMAGE_FORMAT, &flat, null_mut(), status)
            }),
        ]
    })
}

fn pipe(bench: &mut Bench) -> Judgement {
    // Pipes are required in OpenCL 2, and optional since.
    if bench.version().major != 2 {
        bench.require(CL_DEVICE_PIPE_SUPPORT, "pipes")?;
    }
    let (cl, context) = (bench.cl, bench.context()?);
    // SAFETY: see `subject`.
    bench.examine("clCreatePipe", |status| unsafe { (cl.clCreatePipe)(context, 0, 4, 16, null(), status) })
}

pub fn make_sampler(cl: &Dispatch, context: cl_context) -> impl FnOnce(*mut cl_int) -> cl_sampler {
    // SAFETY: see `subject`.
    move |status| unsafe { (cl.clCreateSampler)(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, status) }
}

fn sampler(bench: &mut Bench) -> Judgement {
    bench.require(CL_DEVICE_IMAGE_SUPPORT, "images")?;
    let (cl, context) = (bench.cl, bench.context()?);
    let properties = [CL_SAMPLER_NORMALIZED_COORDS.into(), CL_FALSE.into(), 0];
    // SAFETY: see `subject`.
    let with_properties = |status| unsafe { (cl.clCreateSamplerWithProperties)(context, properties.as_ptr(), status) };
    combine([
        bench.examine("clCreateSampler", make_sampler(cl, context)),
        bench.examine("clCreateSamplerWithProperties", with_properties),
    ])
}
