//! `debug-stress LOADER`: threads that share a context and make mistakes in it, in a program of its own so that
//! sanitizers can be built in. The environment names the driver and the debug layer.
#![allow(clippy::undocumented_unsafe_blocks, reason = "as in the library")]

use cl_abi::{query::check, query::create, *};
use std::ptr::{null, null_mut};
use stress::Loader;

const THREADS: usize = 4;
const ROUNDS: usize = 100;

fn main() {
    let loader = Loader::open_locally(std::env::args().nth(1).unwrap().as_ref());
    let (cl, device) = (&loader.cl, loader.platforms()[0].all_devices()[0].id());
    let context = create(|status| unsafe { (cl.clCreateContext)(null(), 1, &device, None, null_mut(), status) });
    let shared = (context.unwrap() as usize, device as usize);
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(move || unsafe { work(cl, shared.0 as cl_context, shared.1 as cl_device_id) }.unwrap());
        }
    });
}

unsafe extern "system" fn completed(_: cl_event, _: cl_int, _: *mut c_void) {}

/// Each round has a write that nothing orders, and a source that changes.
unsafe fn work(cl: &Dispatch, context: cl_context, device: cl_device_id) -> Result<(), query::Error> {
    unsafe {
        let queue = || create(|status| (cl.clCreateCommandQueue)(context, device, 0, status));
        let (first, second, mut bytes) = (queue()?, queue()?, vec![0u8; 256]);
        for _ in 0..ROUNDS {
            let buffer = create(|status| (cl.clCreateBuffer)(context, 0, 256, null_mut(), status))?;
            let (source, mut event) = (bytes.as_ptr().cast(), null_mut());
            check((cl.clEnqueueWriteBuffer)(first, buffer, CL_FALSE, 0, 256, source, 0, null(), &mut event))?;
            check((cl.clEnqueueWriteBuffer)(second, buffer, CL_TRUE, 0, 256, source, 0, null(), null_mut()))?;
            bytes[0] = bytes[0].wrapping_add(1);
            // A driver need not have callbacks.
            (cl.clSetEventCallback)(event, CL_COMPLETE, Some(completed), null_mut());
            check((cl.clWaitForEvents)(1, &event))?;
            check((cl.clReleaseEvent)(event))?;
            check((cl.clReleaseMemObject)(buffer))?;
        }
        check((cl.clReleaseCommandQueue)(first))?;
        check((cl.clReleaseCommandQueue)(second))
    }
}
