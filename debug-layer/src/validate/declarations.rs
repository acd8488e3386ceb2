//! How a kernel declares its arguments.
//!
//! Many drivers tell only if the program was built with `-cl-kernel-arg-info`. Adding that option would change what the
//! program sees. So when a finding needs the names, the layer builds a private copy of the program.

use crate::below::{self, Handle};
use crate::model::Kind;
use crate::objects::{Class, Object, Objects};
use crate::show::name_of;
use crate::sync::lock;
use cl_abi::*;
use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

const MOST_REMEMBERED: usize = 256;

#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub type_name: String,
    pub class: Class,
}

impl Declaration {
    /// What the driver says, with no more effort.
    pub fn of(kernel: Handle, index: usize) -> Option<Self> {
        let ask = |name| kernel.ask_argument(index as cl_uint, name);
        let space: cl_uint = query::value(ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)).ok()?;
        let type_name = below::text(ask(CL_KERNEL_ARG_TYPE_NAME))?;
        let class = match space {
            _ if type_name == "sampler_t" => Class::Sampler,
            _ if type_name == "queue_t" => Class::Value,
            _ if type_name.starts_with("image") && type_name.ends_with("_t") => Class::Memory,
            CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT => Class::Memory,
            CL_KERNEL_ARG_ADDRESS_LOCAL => Class::Local,
            _ => Class::Value,
        };
        Some(Declaration { name: below::text(ask(CL_KERNEL_ARG_NAME)).unwrap_or_default(), type_name, class })
    }

    /// The size that `clSetKernelArg` must be given. None for local memory, and for the program's own types.
    pub fn size(&self) -> Option<usize> {
        match self.class {
            Class::Memory | Class::Sampler => Some(size_of::<usize>()),
            Class::Value => size_of_built_in(&self.type_name),
            _ => None,
        }
    }
}

fn size_of_built_in(type_name: &str) -> Option<usize> {
    let scalar = type_name.trim_end_matches(|character: char| character.is_ascii_digit());
    let lanes = match type_name.get(scalar.len()..)? {
        "" => 1,
        "2" => 2,
        "3" | "4" => 4,
        "8" => 8,
        "16" => 16,
        _ => return None,
    };
    let size = match scalar.strip_prefix("unsigned ").unwrap_or(scalar) {
        "char" | "uchar" => 1,
        "short" | "ushort" | "half" => 2,
        "int" | "uint" | "float" => 4,
        "long" | "ulong" | "double" => 8,
        _ => return None,
    };
    Some(size * lanes)
}

/// The declarations that came from private builds, by the program's number and the kernel's name.
type Remembered = HashMap<(usize, String), Vec<Declaration>>;

pub struct Declarations {
    objects: &'static Objects,
    remembered: Mutex<Remembered>,
}

impl Declarations {
    pub fn new(objects: &'static Objects) -> Self {
        Declarations { objects, remembered: Mutex::default() }
    }

    /// This may build the program again, so it is only for a call that is suspect already.
    pub fn find(&self, kernel: &Object, index: usize) -> Option<Declaration> {
        let handle = kernel.handle()?;
        if index >= argument_count(handle) {
            return None;
        }
        Declaration::of(handle, index).or_else(|| self.by_private_build(handle, index))
    }

    /// Such as `argument 2 "y" of kernel#1 "saxpy"`.
    pub fn name(&self, kernel: &Object, index: usize) -> String {
        match self.find(kernel, index).filter(|declaration| !declaration.name.is_empty()) {
            Some(declaration) => format!("argument {index} \"{}\" of {}", declaration.name, name_of(kernel)),
            None => format!("argument {index} of {}", name_of(kernel)),
        }
    }

    fn by_private_build(&self, kernel: Handle, index: usize) -> Option<Declaration> {
        let program = kernel.parent(slot::clGetKernelInfo, CL_KERNEL_PROGRAM)?;
        let name = kernel.text(slot::clGetKernelInfo, CL_KERNEL_FUNCTION_NAME)?;
        let key = (self.objects.find_a(Kind::Program, program.address())?.number(), name);
        if let Some(declarations) = lock(&self.remembered).get(&key) {
            return declarations.get(index).cloned();
        }
        let declarations = build_privately(program, &key.1).unwrap_or_default();
        let found = declarations.get(index).cloned();
        let mut remembered = lock(&self.remembered);
        if remembered.len() == MOST_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(key, declarations);
        found
    }
}

/// Zero if the driver does not say.
pub fn argument_count(kernel: Handle) -> usize {
    kernel.value::<cl_uint, _>(slot::clGetKernelInfo, CL_KERNEL_NUM_ARGS).unwrap_or(0) as usize
}

/// None for a program that has no source.
fn build_privately(program: Handle, kernel_name: &str) -> Option<Vec<Declaration>> {
    let source = program.text(slot::clGetProgramInfo, CL_PROGRAM_SOURCE).filter(|source| !source.is_empty())?;
    let context = program.parent(slot::clGetProgramInfo, CL_PROGRAM_CONTEXT)?;
    let is_built =
        |device: &Handle| query::value(program.ask_build(*device, CL_PROGRAM_BUILD_STATUS)) == Ok(CL_BUILD_SUCCESS);
    let device = program.related(slot::clGetProgramInfo, CL_PROGRAM_DEVICES).into_iter().find(is_built)?;
    let options = below::text(program.ask_build(device, CL_PROGRAM_BUILD_OPTIONS)).unwrap_or_default();
    let [source, options, name] = [source, options + " -cl-kernel-arg-info", kernel_name.into()].map(CString::new);
    let (source, options, name) = (source.ok()?, options.ok()?, name.ok()?);

    // SAFETY: the handles are alive, the strings end with a NUL, and each new object is released.
    unsafe {
        let create = below::function(slot::clCreateProgramWithSource);
        let copy = query::create(|status| create(context.raw(), 1, &mut source.as_ptr(), null(), status)).ok()?;
        below::function(slot::clBuildProgram)(copy, 1, &device.raw(), options.as_ptr(), None, null_mut());
        let kernel = query::create(|status| below::function(slot::clCreateKernel)(copy, name.as_ptr(), status));
        let declarations = kernel.ok().and_then(|kernel| {
            let handle = Handle::new(kernel as usize);
            let declarations = (0..argument_count(handle)).map(|index| Declaration::of(handle, index)).collect();
            below::function(slot::clReleaseKernel)(kernel);
            declarations
        });
        below::function(slot::clReleaseProgram)(copy);
        declarations
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_built_in_types_have_a_size() {
        let sizes = ["uchar", "float3", "unsigned int", "double16", "real", "int32", "float*"].map(size_of_built_in);
        assert_eq!(sizes, [Some(1), Some(16), Some(4), Some(128), None, None, None]);
    }
}
