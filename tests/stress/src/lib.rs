//! A loader in the test's own process. The scenarios use it too.
//!
//! Tests call OpenCL with valid arguments on drivers that they set up. That is the reason behind their unsafe blocks.
#![allow(clippy::undocumented_unsafe_blocks)]

use cl_abi::*;
use discovery::os::{Library, Module};
use discovery::{Device, Platform};
use std::{ffi::CStr, ffi::CString, path::Path};

pub struct Loader {
    library: Library,
    pub cl: Dispatch,
}

impl Loader {
    /// With global symbols, as in a program that links it.
    pub fn open(path: &Path) -> Self {
        let name = CString::new(path.as_os_str().as_encoded_bytes()).unwrap();
        unsafe {
            let global = libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
            let loader = Self::open_locally(path);
            libc::dlclose(global);
            loader
        }
    }

    pub fn open_locally(path: &Path) -> Self {
        let library = unsafe { Library::open(path) }.unwrap();
        let cl = unsafe { library.exports() };
        let owner = Module::containing(cl.clGetPlatformIDs as usize).and_then(|module| module.path());
        assert_eq!(owner, path.canonicalize().ok(), "another library answers");
        Loader { library, cl }
    }

    pub fn close(self) {
        unsafe { self.library.close() };
    }

    pub fn platforms(&self) -> Vec<Platform> {
        match query::handles(|room, out, count| unsafe { (self.cl.clGetPlatformIDs)(room, out, count) }) {
            Err(query::Error::Refused(Status(CL_PLATFORM_NOT_FOUND_KHR))) => Vec::new(),
            ids => ids.unwrap().into_iter().map(|id| self.platform(id)).collect(),
        }
    }

    /// What a NULL platform means.
    pub fn default_platform(&self) -> Platform {
        self.platform(std::ptr::null_mut())
    }

    fn platform(&self, id: cl_platform_id) -> Platform {
        unsafe { Platform::new(id, &self.cl) }
    }

    pub fn name(platform: Platform) -> String {
        String::from_utf8(platform.string(CL_PLATFORM_NAME).unwrap()).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        self.platforms().into_iter().map(Self::name).collect()
    }

    /// The first platform's first device, which a mock takes for an object of any kind.
    pub fn object<T>(&self) -> *mut T {
        Device::id(self.platforms()[0].all_devices()[0]).cast()
    }

    pub fn finish(&self) -> cl_int {
        unsafe { (self.cl.clFinish)(self.object()) }
    }

    pub fn address(&self, name: &CStr) -> usize {
        unsafe { (self.cl.clGetExtensionFunctionAddress)(name.as_ptr()) as usize }
    }

    pub fn address_for(&self, platform: Platform, name: &CStr) -> usize {
        unsafe { (self.cl.clGetExtensionFunctionAddressForPlatform)(platform.id(), name.as_ptr()) as usize }
    }
}

pub fn is_mapped(library: &Path) -> bool {
    std::fs::read_to_string("/proc/self/maps").unwrap().contains(library.canonicalize().unwrap().to_str().unwrap())
}
