//! Programs and kernels that the layer makes for itself, to learn what a driver does not tell.

use crate::below::{self, Handle};
use cl_abi::*;
use std::ffi::CString;
use std::ptr::{null, null_mut};

/// All that it takes to build a program again.
pub struct Recipe {
    context: Handle,
    pub device: Handle,
    source: String,
    options: String,
}

impl Recipe {
    /// None for a program that has no source.
    pub fn of(program: Handle) -> Option<Self> {
        let source = program.text(slot::clGetProgramInfo, CL_PROGRAM_SOURCE).filter(|source| !source.is_empty())?;
        let context = program.parent(slot::clGetProgramInfo, CL_PROGRAM_CONTEXT)?;
        let status = |device| query::value(program.ask_build(device, CL_PROGRAM_BUILD_STATUS));
        let devices = program.related(slot::clGetProgramInfo, CL_PROGRAM_DEVICES);
        let device = devices.into_iter().find(|&device| status(device) == Ok(CL_BUILD_SUCCESS))?;
        let options = below::text(program.ask_build(device, CL_PROGRAM_BUILD_OPTIONS)).unwrap_or_default();
        Some(Recipe { context, device, source, options })
    }

    /// Headers may have changed or gone since the program's own build.
    pub fn is_self_contained(&self) -> bool {
        !self.source.contains("include") && !self.options.contains("-include")
    }

    /// Builds the source with `appendix` after it, and lets `look` see the program.
    pub fn build<T>(&self, appendix: &str, look: impl FnOnce(Handle) -> Option<T>) -> Option<T> {
        let source = CString::new(format!("{}\n{appendix}", self.source)).ok()?;
        // Some compilers print their warnings, which the user has already seen.
        let options = CString::new(format!("{} -cl-kernel-arg-info -w", self.options)).ok()?;
        let create = below::function(slot::clCreateProgramWithSource);
        // SAFETY: the handles are alive, the strings end with a NUL, and the new program is released last.
        unsafe {
            let copy =
                query::create(|status| create(self.context.raw(), 1, &mut source.as_ptr(), null(), status)).ok()?;
            let build = below::function(slot::clBuildProgram);
            let is_built = build(copy, 1, &self.device.raw(), options.as_ptr(), None, null_mut()) == CL_SUCCESS;
            let seen = if is_built { look(Handle::new(copy as usize)) } else { None };
            below::function(slot::clReleaseProgram)(copy);
            seen
        }
    }
}

/// Lets `look` see a new kernel of a program.
pub fn with_kernel<T>(program: Handle, name: &str, look: impl FnOnce(Handle) -> Option<T>) -> Option<T> {
    let (name, create) = (CString::new(name).ok()?, below::function(slot::clCreateKernel));
    // SAFETY: the program is alive, the name ends with a NUL, and the new kernel is released last.
    unsafe {
        let kernel = query::create(|status| create(program.raw(), name.as_ptr(), status)).ok()?;
        let seen = look(Handle::new(kernel as usize));
        below::function(slot::clReleaseKernel)(kernel);
        seen
    }
}

/// Whether the driver takes `size` bytes for an argument. It changes the kernel, which must be the layer's own.
pub fn accepts(kernel: Handle, index: usize, size: usize) -> bool {
    let zeros = vec![0u8; size];
    let set = below::function(slot::clSetKernelArg);
    // SAFETY: the kernel is alive, and the value has that size.
    unsafe { set(kernel.raw(), index as cl_uint, size, zeros.as_ptr().cast()) == CL_SUCCESS }
}
