//! One device, and the objects that rules need on it. `subject` states the reason for the unsafe blocks.
//!
//! Objects are not released: the child ends with its rule.

use super::rule::{Judgement, Stop, combine, fail, skip};
use super::subject::{Session, begin, prepare, table_of, tags};
use crate::{child::stage, output::lossy};
use cl_abi::*;
use icd_scan::{Device, os};
use std::ptr::{null, null_mut};

pub const BUFFER_BYTES: usize = 4096;
pub const KERNEL_NAME: &std::ffi::CStr = c"number";
pub const KERNEL_SOURCE: &std::ffi::CStr =
    c"kernel void number(global uint *out) { out[get_global_id(0)] = get_global_id(0) + 1; }";

pub struct Bench<'a, 'b> {
    pub session: &'a mut Session<'b>,
    pub cl: &'static Dispatch,
    pub device: Device,
}

/// The version that made a function core.
fn since(function: &str) -> Version {
    slot_names()
        .zip(CORE_SINCE)
        .find(|(name, _)| name.to_bytes() == function.as_bytes())
        .and_then(|(_, since)| since)
        .unwrap_or(Version::FIRST)
}

/// Makes something that the rule needs but is not about.
pub fn given<T>(function: &str, make: impl FnOnce(*mut cl_int) -> *mut T) -> Result<*mut T, Stop> {
    prepare(function);
    let object = made(function, make)?;
    begin();
    Ok(object)
}

/// A refusal says nothing about dispatch, so it is a reason to skip, not a failure.
fn made<T>(function: &str, make: impl FnOnce(*mut cl_int) -> *mut T) -> Result<*mut T, Stop> {
    match query::create(make) {
        Ok(object) if object.is_null() => skip(format!("{function} gave NULL")),
        outcome => outcome.or_else(|error| skip(format!("{function} gave {error}"))),
    }
}

/// Adapts a function that returns a status and stores an object to one that returns the object.
pub fn stored<T>(call: impl FnOnce(*mut *mut T) -> cl_int) -> impl FnOnce(*mut cl_int) -> *mut T {
    |status| {
        let mut object = null_mut();
        // SAFETY: `query::create` passes its own variable.
        unsafe { query::store(status, call(&mut object)) };
        object
    }
}

impl Bench<'_, '_> {
    pub fn each(session: &mut Session, test: fn(&mut Bench) -> Judgement) -> Judgement {
        let (devices, cl) = (session.devices(), session.cl);
        if devices.is_empty() {
            return skip("the platform has no device");
        }
        let is_alone = devices.len() == 1;
        combine(devices.into_iter().map(|device| match test(&mut Bench { session, cl, device }) {
            Err(Stop::Fail(seen)) if !is_alone => fail(format!(
                "{}: {seen}",
                lossy(&session.platform.device_string(device, CL_DEVICE_NAME).unwrap_or_default())
            )),
            other => other,
        }))
    }

    pub fn value<T: query::Plain>(&self, name: cl_device_info) -> T {
        self.session.platform.device_value(self.device, name).unwrap_or_default()
    }

    /// The lower of the platform's and the device's.
    pub fn version(&self) -> Version {
        let declared = self.session.platform.device_string(self.device, CL_DEVICE_VERSION).ok();
        declared.and_then(|text| Version::parse(&text)).unwrap_or(Version::FIRST).min(self.session.platform.version())
    }

    pub fn require(&self, capability: cl_device_info, what: &str) -> Result<(), Stop> {
        if self.value::<cl_bool>(capability) == CL_FALSE { skip(format!("the device has no {what}")) } else { Ok(()) }
    }

    /// Makes an object in one way, and examines its header. `way` begins with the function's name.
    pub fn examine<T>(&mut self, way: &str, make: impl FnOnce(*mut cl_int) -> *mut T) -> Judgement {
        let needed = since(way.split(' ').next().unwrap_or(way));
        if self.version() < needed {
            return skip(format!("{way} needs OpenCL {needed}"));
        }
        if self.session.is_icd2() {
            self.session
                .header_fault(self.session.platform.id())
                .map_or(Ok(()), |_| skip("the platform itself lacks its dispatch data"))?;
        }
        stage(&format!("in {way}"));
        let object = made(way, make)?;
        self.session.header_fault(object).map_or(Ok(way.into()), |fault| fail(format!("the object from {way} {fault}")))
    }

    pub fn context(&self) -> Result<cl_context, Stop> {
        // SAFETY: see the module's note.
        given("clCreateContext", |status| unsafe {
            (self.cl.clCreateContext)(null(), 1, &self.device.id(), None, null_mut(), status)
        })
    }

    pub fn queue(&self, context: cl_context) -> Result<cl_command_queue, Stop> {
        // SAFETY: see the module's note.
        given("clCreateCommandQueue", |status| unsafe {
            (self.cl.clCreateCommandQueue)(context, self.device.id(), 0, status)
        })
    }

    pub fn buffer(&self, context: cl_context) -> Result<cl_mem, Stop> {
        // SAFETY: see the module's note.
        given("clCreateBuffer", |status| unsafe {
            (self.cl.clCreateBuffer)(context, CL_MEM_READ_WRITE, BUFFER_BYTES, null_mut(), status)
        })
    }

    pub fn source_program(&self, context: cl_context) -> Result<cl_program, Stop> {
        self.require(CL_DEVICE_COMPILER_AVAILABLE, "compiler")?;
        // SAFETY: see the module's note.
        given("clCreateProgramWithSource", |status| unsafe {
            (self.cl.clCreateProgramWithSource)(context, 1, &mut KERNEL_SOURCE.as_ptr(), null(), status)
        })
    }

    pub fn built_program(&self, context: cl_context) -> Result<cl_program, Stop> {
        let program = self.source_program(context)?;
        // SAFETY: see the module's note.
        given("clBuildProgram", |status| unsafe {
            *status = (self.cl.clBuildProgram)(program, 0, null(), null(), None, null_mut());
            program
        })
    }

    /// With its argument set to `buffer`.
    pub fn kernel(&self, context: cl_context, buffer: cl_mem) -> Result<cl_kernel, Stop> {
        let program = self.built_program(context)?;
        // SAFETY: see the module's note.
        unsafe {
            let kernel =
                given("clCreateKernel", |status| (self.cl.clCreateKernel)(program, KERNEL_NAME.as_ptr(), status))?;
            given("clSetKernelArg", |status| {
                *status = (self.cl.clSetKernelArg)(kernel, 0, size_of::<cl_mem>(), (&raw const buffer).cast());
                kernel
            })
        }
    }
}

impl Session<'_> {
    /// What would keep a loader from routing a call on this object.
    pub fn header_fault<T>(&mut self, object: *mut T) -> Option<String> {
        let table = table_of(object);
        if table.is_empty() {
            return Some("has no readable dispatch table".into());
        }
        if tags(&table) != tags(&self.table) {
            return Some("differs from its platform in its ICD 2 tags".into());
        }
        if self.is_icd2() {
            let (data, wanted) =
                (os::read_word(object as usize + size_of::<usize>()).unwrap_or(0), &raw const *self.cl as usize);
            return (data != wanted)
                .then(|| format!("has the dispatch data {data:#x}, not the {wanted:#x} that was set"));
        }
        // An object may have a table of its own, with only the functions that take its kind.
        let has_code = table == self.table
            || table.iter().take(Version::FIRST.table_length()).any(|&f| self.subject.code.known_target(f).is_some());
        (!has_code).then(|| "has a dispatch table with none of the driver's functions".into())
    }
}
