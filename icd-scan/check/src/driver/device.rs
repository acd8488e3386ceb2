//! One device, and what it says that it can do.

use super::platform::PlatformUnderTest;
use crate::api::{Command, Origin};
use crate::journal::{self, Case};
use crate::test_result::{PASSED, Stop, TestResult, refusal, skip};
use cl_abi::*;
use discovery::Device;
use std::ffi::CString;
use terminal::lossy;

pub struct DeviceUnderTest<'a> {
    pub platform: &'a PlatformUnderTest<'a>,
    pub cl: &'static Dispatch,
    pub device: Device,
}

impl DeviceUnderTest<'_> {
    /// Records a test's result on each device.
    pub fn each(platform: &PlatformUnderTest, test: &dyn Fn(&DeviceUnderTest) -> TestResult) -> TestResult {
        let devices = platform.devices();
        if devices.is_empty() {
            return skip("the platform has no device");
        }
        for (number, &device) in devices.iter().enumerate() {
            let device = DeviceUnderTest { platform, cl: platform.cl, device };
            if devices.len() > 1 {
                let glue = if platform.place.is_empty() { "" } else { ", " };
                let name = lossy(&device.string(CL_DEVICE_NAME));
                journal::set_place(format!("{}{glue}device {number} ({name})", platform.place));
            }
            let result = if device.is_available() { test(&device) } else { skip("the device is not available") };
            journal::record(Case::default(), result);
        }
        journal::set_place(platform.place.clone());
        PASSED
    }

    pub fn id(&self) -> cl_device_id {
        self.device.id()
    }

    /// Zero if the device does not answer.
    pub fn value<T: query::Plain>(&self, name: cl_device_info) -> T {
        self.platform.queries.device_value(self.device, name).unwrap_or_default()
    }

    /// Empty if the device does not answer.
    pub fn string(&self, name: cl_device_info) -> Vec<u8> {
        self.platform.queries.device_string(self.device, name).unwrap_or_default()
    }

    pub fn is_available(&self) -> bool {
        self.platform.is_available(self.device)
    }

    /// The lower of the platform's and the device's.
    pub fn version(&self) -> Version {
        let declared = Version::parse(&self.string(CL_DEVICE_VERSION)).unwrap_or(Version::FIRST);
        declared.min(self.platform.queries.version())
    }

    pub fn advertises(&self, extension: &str) -> bool {
        self.platform.advertises(&[self.device], extension)
    }

    pub fn require(&self, capability: cl_device_info, what: &str) -> Result<(), Stop> {
        if self.value::<cl_bool>(capability) == CL_FALSE { skip(format!("the device has no {what}")) } else { Ok(()) }
    }

    pub fn require_version(&self, needed: Version) -> Result<(), Stop> {
        if self.version() < needed { skip(format!("it needs OpenCL {needed}")) } else { Ok(()) }
    }

    /// The driver's function for a command, if the device's version or extensions promise one.
    pub fn function<F: Copy>(&self, command: Command<F>) -> Result<F, Stop> {
        // SAFETY: the command's name fixes its type.
        Ok(unsafe { function_at(self.address(command.name, command.origin)?) })
    }

    pub fn address(&self, name: &str, origin: Origin) -> Result<usize, Stop> {
        match origin {
            Origin::Core(since) => self.require_version(since)?,
            Origin::Extension(extension) if self.advertises(extension) => {}
            Origin::Extension(extension) => return skip(format!("the device lacks {extension}")),
        }
        let address = match slot_of(name.as_bytes()) {
            Some(slot) => Some(self.cl.addresses()[slot] as usize),
            None => self.platform.extension_function(&CString::new(name).unwrap_or_default()),
        };
        match address {
            Some(address) => Ok(address),
            None => refusal("NULL for its address"),
        }
    }
}
