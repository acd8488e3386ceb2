//! Keeps the code of a build, and remembers which build a binary came from.

use crate::below::{self, Handle};
use crate::call::Call;
use crate::model::{Build, Code, Launch};
use crate::os;
use crate::process::Process;
use captures::headers::{self, Search};
use captures::{BuildInputs, LeftOut, Program, Writer};
use cl_abi::*;
use std::sync::Arc;

/// `device` chooses among binaries.
pub fn inputs<'a>(writer: &Writer, build: &'a Build, device: Handle) -> &'a BuildInputs {
    inputs_for(writer, build, Some(device))
}

fn inputs_for<'a>(writer: &Writer, build: &'a Build, device: Option<Handle>) -> &'a BuildInputs {
    // No thread waits for another's work, which a fork could leave unfinished.
    build.inputs.get().unwrap_or_else(|| {
        let inputs = os::with_room(|| BuildInputs::new(keep(writer, build, device)));
        build.inputs.get_or_init(|| inputs)
    })
}

fn keep(writer: &Writer, build: &Build, device: Option<Handle>) -> Result<Program, LeftOut> {
    let (options, folder) = (build.options.clone(), build.directory.to_string_lossy().into_owned());
    let code = match &*build.code {
        Code::Source(text) => {
            let given = |path: &str| match &*build.headers.iter().find(|(name, _)| name == path)?.1 {
                Code::Source(text) => Some(String::from_utf8_lossy(text).into_owned()),
                _ => None,
            };
            let read = |path: &str| given(path).or_else(|| headers::read_from_disk(path));
            let found = Search::new(&options, &folder).find(&String::from_utf8_lossy(text), headers::UNNAMED, read);
            let files = found.into_iter().map(|(path, text)| Ok((path, writer.add_code(text.as_bytes(), "h")?)));
            captures::Code::Source {
                file: writer.add_code(text, "cl")?,
                headers: files.collect::<Result<_, LeftOut>>()?,
            }
        }
        Code::Il(il) => captures::Code::Il {
            file: writer.add_code(il, "spv")?,
            constants: build.constants.clone().into_iter().collect(),
        },
        Code::Binaries(binaries) => {
            let own = binaries.iter().find(|(owner, _)| Some(*owner) == device.map(Handle::address));
            let (_, binary) = own.or(binaries.first()).ok_or(LeftOut::NoCode)?;
            match writer.origin(binary) {
                Some(program) => return Ok(program),
                None => captures::Code::Binary { file: writer.add_code(binary, "bin")? },
            }
        }
        Code::Linked(parts) => {
            let inputs = parts.iter().map(|part| inputs_for(writer, part, device).program.clone());
            captures::Code::Linked { inputs: inputs.collect::<Result<_, _>>()? }
        }
        Code::Other => return Err(LeftOut::NoCode),
    };
    Ok(Program { code, options, folder })
}

/// The model has only the latest build, and a program may have built for each device with other options.
pub fn for_device(program: &Program, launch: &Launch) -> Program {
    let mut program = program.clone();
    let Some(build) = &launch.signature.build else { return program };
    if build.device.is_some_and(|named| named != launch.device) && matches!(*build.code, Code::Source(_) | Code::Il(_))
    {
        let owner = launch.kernel.parent(slot::clGetKernelInfo, CL_KERNEL_PROGRAM);
        let options = owner.and_then(|owner| below::text(owner.ask_build(launch.device, CL_PROGRAM_BUILD_OPTIONS)));
        program.options = options.unwrap_or(program.options);
    }
    program
}

fn latest_build(process: &Process, call: &Call) -> Option<Arc<Build>> {
    process.read(|model| model.objects.find(call.word(0))?.program()?.build.clone())
}

/// A program may delete its headers as soon as it has built them.
pub fn keep_headers(writer: &Writer, process: &Process, call: &Call) {
    let Some(build) = latest_build(process, call) else { return };
    if matches!(&*build.code, Code::Source(text) if text.windows(7).any(|word| word == b"include")) {
        inputs_for(writer, &build, None);
    }
}

/// A program that asks for binaries means to cache them.
pub fn note_binaries(writer: &Writer, process: &Process, call: &Call) {
    let (room, places) = (call.named("param_value_size") as usize, call.named("param_value") as usize);
    if call.named("param_name") as cl_uint != CL_PROGRAM_BINARIES || places == 0 {
        return;
    }
    let Some(build) = latest_build(process, call) else { return };
    let Ok(program) = &inputs_for(writer, &build, None).program else { return };
    os::with_room(|| {
        // SAFETY: the driver has just answered a question about this program.
        let sizes = unsafe { Handle::new(call.word(0)) }.words(slot::clGetProgramInfo, CL_PROGRAM_BINARY_SIZES);
        for (index, size) in sizes.into_iter().enumerate().take(room / size_of::<usize>()) {
            // SAFETY: the program has given this many pointers, and the driver has filled each that is not NULL.
            let place = unsafe { (places as *const *const u8).add(index).read_unaligned() };
            if !place.is_null() && size > 0 {
                // SAFETY: the same.
                writer.add_origin(unsafe { std::slice::from_raw_parts(place, size) }, program);
            }
        }
    });
}
