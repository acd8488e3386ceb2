//! Buffers and sub-buffers.

use crate::{context::Context, object::*, platform::LARGEST_BUFFER};
use cl_abi::*;
use std::ptr::null_mut;

pub struct Buffer {
    pub context: Shared<Context>,
    flags: cl_mem_flags,
    start: usize,
    size: usize,
    storage: Storage,
}

enum Storage {
    /// Written only through `start`.
    Own(#[expect(dead_code, reason = "held to be freed")] Vec<u8>),
    Programs,
    Parent(Shared<Buffer>),
}

impl Body for Buffer {
    type Target = _cl_mem;
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Buffer {
    /// The address of a range that lies within the buffer.
    pub fn address(&self, offset: usize, size: usize) -> Outcome<usize> {
        require(offset.checked_add(size).is_some_and(|end| end <= self.size), CL_INVALID_VALUE)?;
        Ok(self.start + offset)
    }

    fn parent(&self) -> Option<&Shared<Buffer>> {
        if let Storage::Parent(parent) = &self.storage { Some(parent) } else { None }
    }
}

pub unsafe extern "system" fn clCreateBuffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    created(errcode_ret, || {
        let context = get::<Context>(context)?;
        require((1..=LARGEST_BUFFER).contains(&size), CL_INVALID_BUFFER_SIZE)?;
        require(
            host_ptr.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0),
            CL_INVALID_HOST_PTR,
        )?;
        let (start, storage) = if flags & CL_MEM_USE_HOST_PTR != 0 {
            (host_ptr as usize, Storage::Programs)
        } else {
            let mut bytes = if host_ptr.is_null() {
                vec![0; size]
            } else {
                std::slice::from_raw_parts(host_ptr.cast(), size).to_vec()
            };
            (bytes.as_mut_ptr() as usize, Storage::Own(bytes))
        };
        Ok(context.child(Buffer { context: context.clone(), flags, start, size, storage }))
    })
}

pub unsafe extern "system" fn clCreateBufferWithProperties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    match properties.as_ref() {
        None | Some(0) => clCreateBuffer(context, flags, size, host_ptr, errcode_ret),
        Some(_) => refuse(CL_INVALID_PROPERTY, errcode_ret),
    }
}

pub unsafe extern "system" fn clCreateSubBuffer(
    buffer: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    created(errcode_ret, || {
        let parent = get::<Buffer>(buffer)?;
        require(parent.parent().is_none(), CL_INVALID_MEM_OBJECT)?;
        require(kind == CL_BUFFER_CREATE_TYPE_REGION && !region.is_null(), CL_INVALID_VALUE)?;
        let [origin, size] = *region.cast::<[usize; 2]>();
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        let (context, start) = (parent.context.clone(), parent.address(origin, size)?);
        Ok(parent.child(Buffer { context, flags, start, size, storage: Storage::Parent(parent.clone()) }))
    })
}

info_function! {
    clGetMemObjectInfo(handle: cl_mem) -> buffer = get::<Buffer>(handle);
    CL_MEM_REFERENCE_COUNT => [reference_count(&buffer)],
    CL_MEM_TYPE => [CL_MEM_OBJECT_BUFFER],
    CL_MEM_FLAGS => [buffer.flags],
    CL_MEM_SIZE => [buffer.size],
    CL_MEM_OFFSET => [buffer.parent().map_or(0, |parent| buffer.start - parent.start)],
    CL_MEM_CONTEXT => [buffer.context.handle::<c_void>()],
    CL_MEM_ASSOCIATED_MEMOBJECT => [buffer.parent().map_or(null_mut(), |parent| parent.handle::<c_void>())],
}
