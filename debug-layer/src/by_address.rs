//! Wraps the extension functions that a program gets by their address.

use crate::below::Handle;
use crate::description::{ByAddress, Kind, Revisions};
use crate::generated::functions::FUNCTIONS;
use crate::generated::wrappers::{BY_ADDRESS, SLOTTED, TARGETS};
use crate::model::HAS_UNWRAPPED_FUNCTIONS;
use crate::process::Process;
use cl_abi::*;
use discovery::os::Module;
use std::ffi::CStr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// What the layer's table has in a slot.
pub fn entry_point(index: usize) -> usize {
    if index == slot::clGetExtensionFunctionAddress.index() {
        address as *const () as usize
    } else if index == slot::clGetExtensionFunctionAddressForPlatform.index() {
        address_for_platform as *const () as usize
    } else {
        SLOTTED.get(index).map_or(0, |wrapper| wrapper.0 as usize)
    }
}

unsafe extern "system" fn address(name: *const c_char) -> usize {
    let slot = slot::clGetExtensionFunctionAddress;
    // SAFETY: the wrapper has its slot's signature, and the program vouches for the name.
    unsafe { wrap(slot.function(slot.of(&SLOTTED).0 as _)(name) as usize, name, None) }
}

unsafe extern "system" fn address_for_platform(platform: cl_platform_id, name: *const c_char) -> usize {
    let slot = slot::clGetExtensionFunctionAddressForPlatform;
    // SAFETY: as above.
    unsafe {
        let real = slot.function(slot.of(&SLOTTED).0 as _)(platform, name) as usize;
        let platform =
            Process::current().read(|model| model.objects.find_a(Kind::Platform, platform as usize)?.handle());
        wrap(real, name, platform)
    }
}

/// # Safety
/// `name` is NULL or a string.
unsafe fn wrap(real: usize, name: *const c_char, platform: Option<Handle>) -> usize {
    if real == 0 || name.is_null() {
        return real;
    }
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) };
    if let Some(index) = slot_of(name.to_bytes()) {
        // A loader's own function already leads through the layer.
        let is_the_loaders = Module::containing(real).is_some_and(|module| module.is_loader() && !module.is_ours());
        return if is_the_loaders || crate::below::address(index) == 0 { real } else { entry_point(index) };
    }
    let is_named_so =
        |entry: &&ByAddress| FUNCTIONS.get(entry.index).is_some_and(|it| it.name.as_bytes() == name.to_bytes());
    let entry = BY_ADDRESS.iter().filter(is_named_so).find(|entry| suits(&entry.revisions, platform));
    entry.and_then(|entry| wrapper_for(entry, real)).unwrap_or_else(|| {
        HAS_UNWRAPPED_FUNCTIONS.store(true, Relaxed);
        real
    })
}

/// None if other drivers have taken all the copies.
fn wrapper_for(entry: &ByAddress, real: usize) -> Option<usize> {
    for (target, copy) in TARGETS.get(entry.index)?.iter().zip(entry.copies) {
        let (Ok(before) | Err(before)) = target.compare_exchange(0, real, AcqRel, Acquire);
        if before == 0 || before == real {
            return Some(copy.0 as usize);
        }
    }
    None
}

/// A wrapper with the wrong parameters would garble the call, so one is used only if the revision is certain.
fn suits(revisions: &Revisions, platform: Option<Handle>) -> bool {
    match *revisions {
        Revisions::Any => true,
        Revisions::Since(extension, first) => revision(platform, extension).is_some_and(|found| found >= first),
        Revisions::Before(extension, first) => revision(platform, extension).is_some_and(|found| found < first),
    }
}

fn revision(platform: Option<Handle>, extension: &str) -> Option<(u32, u32, u32)> {
    let in_device = |device: Handle| {
        let list = device.bytes(slot::clGetDeviceInfo, CL_DEVICE_EXTENSIONS_WITH_VERSION)?;
        let is_wanted =
            |name: &[u8]| CStr::from_bytes_until_nul(name).is_ok_and(|name| name.to_bytes() == extension.as_bytes());
        let mut entries = list.chunks_exact(size_of::<cl_name_version>()).filter_map(<[u8]>::split_first_chunk);
        entries.find(|(_, name)| is_wanted(name)).map(|(version, _)| u32::from_ne_bytes(*version))
    };
    let version = platform?.devices().into_iter().find_map(in_device)?;
    Some((version >> 22, version >> 12 & 0x3FF, version & 0xFFF))
}
