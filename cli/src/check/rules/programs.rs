//! That programs and kernels can be dispatched on.

use super::objects::rule;
use crate::check::bench::{Bench, KERNEL_NAME, KERNEL_SOURCE, given, stored};
use crate::check::rule::{Judgement, Rule, Stop, combine, skip};
use cl_abi::*;
use std::ptr::{null, null_mut};

pub const RULES: &[Rule] = &[
    rule("objects.program", "Programs carry the dispatch data, or a valid table.", program),
    rule("objects.linked-program", "Linked programs carry the dispatch data, or a valid table.", linked_program),
    rule("objects.kernel", "Kernels carry the dispatch data, or a valid table.", kernel),
    rule("objects.cloned-kernel", "Cloned kernels carry the dispatch data, or a valid table.", cloned_kernel),
];

fn program(bench: &mut Bench) -> Judgement {
    let (cl, id, context) = (bench.cl, bench.device.id(), bench.context()?);
    let text = |name| bench.session.platform.device_string(bench.device, name).unwrap_or_default();
    let built_in: Vec<u8> =
        text(CL_DEVICE_BUILT_IN_KERNELS).into_iter().take_while(|&byte| byte != b';').chain([0]).collect();
    let takes_spir_v = text(CL_DEVICE_IL_VERSION).starts_with(b"SPIR-V");
    // SAFETY: see `subject`.
    unsafe {
        let from_source =
            |status| (cl.clCreateProgramWithSource)(context, 1, &mut KERNEL_SOURCE.as_ptr(), null(), status);
        let mut judgements = vec![
            bench
                .require(CL_DEVICE_COMPILER_AVAILABLE, "compiler")
                .and_then(|()| bench.examine("clCreateProgramWithSource", from_source)),
            binary(bench, context).and_then(|binary| {
                bench.examine("clCreateProgramWithBinary", |status| {
                    (cl.clCreateProgramWithBinary)(
                        context,
                        1,
                        &id,
                        &binary.len(),
                        &mut binary.as_ptr(),
                        null_mut(),
                        status,
                    )
                })
            }),
        ];
        if built_in.len() > 1 {
            let make =
                |status| (cl.clCreateProgramWithBuiltInKernels)(context, 1, &id, built_in.as_ptr().cast(), status);
            judgements.push(bench.examine("clCreateProgramWithBuiltInKernels", make));
        }
        if takes_spir_v {
            let module = empty_spir_v_kernel(bench.value(CL_DEVICE_ADDRESS_BITS));
            let make =
                |status| (cl.clCreateProgramWithIL)(context, module.as_ptr().cast(), size_of_val(&*module), status);
            judgements.push(bench.examine("clCreateProgramWithIL", make));
        }
        combine(judgements)
    }
}

fn binary(bench: &Bench, context: cl_context) -> Result<Vec<u8>, Stop> {
    const LARGEST: usize = 1 << 28;
    let program = bench.built_program(context)?;
    // SAFETY: see `subject`.
    let info = |name| move |room, out, size| unsafe { (bench.cl.clGetProgramInfo)(program, name, room, out, size) };
    let Ok(size @ 1..LARGEST) = query::value(info(CL_PROGRAM_BINARY_SIZES)) else {
        return skip("the built program has no binary");
    };
    let mut binary = vec![0u8; size];
    let mut start = binary.as_mut_ptr();
    let status = info(CL_PROGRAM_BINARIES)(size_of_val(&start), (&raw mut start).cast(), null_mut());
    query::check(status).map_or_else(|error| skip(format!("CL_PROGRAM_BINARIES gave {error}")), |()| Ok(binary))
}

/// `kernel void k() {}` in SPIR-V 1.0.
fn empty_spir_v_kernel(address_bits: cl_uint) -> Vec<u32> {
    let (void, signature, function, label) = (1, 2, 3, 4);
    let instructions: [(u32, &[u32]); 10] = [
        (17, &[4]),                                         // OpCapability Addresses
        (17, &[6]),                                         // OpCapability Kernel
        (14, &[if address_bits == 32 { 1 } else { 2 }, 2]), // OpMemoryModel Physical32 or Physical64, OpenCL
        (15, &[6, function, b'k'.into()]),                  // OpEntryPoint Kernel
        (19, &[void]),                                      // OpTypeVoid
        (33, &[signature, void]),                           // OpTypeFunction
        (54, &[void, function, 0, signature]),              // OpFunction
        (248, &[label]),                                    // OpLabel
        (253, &[]),                                         // OpReturn
        (56, &[]),                                          // OpFunctionEnd
    ];
    let header = [0x0723_0203, 0x0001_0000, 0, label + 1, 0];
    let words = instructions
        .iter()
        .flat_map(|(code, operands)| [&[(operands.len() as u32 + 1) << 16 | code], *operands].concat());
    header.into_iter().chain(words).collect()
}

fn linked_program(bench: &mut Bench) -> Judgement {
    let (cl, context) = (bench.cl, bench.context()?);
    let program = bench.source_program(context)?;
    bench.require(CL_DEVICE_LINKER_AVAILABLE, "linker")?;
    // SAFETY: see `subject`.
    unsafe {
        let compiled = given("clCompileProgram", |status| {
            *status = (cl.clCompileProgram)(program, 0, null(), null(), 0, null(), null_mut(), None, null_mut());
            program
        })?;
        bench.examine("clLinkProgram", |status| {
            (cl.clLinkProgram)(context, 0, null(), null(), 1, &compiled, None, null_mut(), status)
        })
    }
}

fn kernel(bench: &mut Bench) -> Judgement {
    let (cl, program) = (bench.cl, bench.built_program(bench.context()?)?);
    // SAFETY: see `subject`.
    combine(unsafe {
        [
            bench.examine("clCreateKernel", |status| (cl.clCreateKernel)(program, KERNEL_NAME.as_ptr(), status)),
            bench.examine(
                "clCreateKernelsInProgram",
                stored(|out| (cl.clCreateKernelsInProgram)(program, 1, out, null_mut())),
            ),
        ]
    })
}

fn cloned_kernel(bench: &mut Bench) -> Judgement {
    let (cl, context) = (bench.cl, bench.context()?);
    let kernel = bench.kernel(context, bench.buffer(context)?)?;
    // SAFETY: see `subject`.
    bench.examine("clCloneKernel", |status| unsafe { (cl.clCloneKernel)(kernel, status) })
}
