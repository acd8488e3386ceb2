//! The functions that a platform promises by listing extensions.

use crate::driver::PlatformUnderTest;
use cl_abi::*;
use std::ffi::CStr;

/// Their functions are a loader's or a layer's, or have rules of their own.
const NOT_FOR_PROGRAMS: [&str; 3] = ["cl_khr_icd", "cl_loader_layers", "cl_loader_info"];

#[derive(Default)]
pub struct Advertised {
    /// The slots of those that have one.
    pub slots: Vec<usize>,
    /// The others, each with its extension.
    pub unslotted: Vec<(&'static str, &'static CStr)>,
    /// Why some extensions are left out: their functions may differ from cl.xml's.
    pub other_revisions: Vec<String>,
}

pub fn functions(platform: &PlatformUnderTest) -> Advertised {
    let (devices, version) = (platform.devices(), platform.queries.version());
    let mut advertised = Advertised::default();
    for extension in EXTENSIONS {
        if NOT_FOR_PROGRAMS.contains(&extension.name) || !platform.advertises(&devices, extension.name) {
            continue;
        }
        let registered = Version::parse(format!("OpenCL {}", extension.revision).as_bytes());
        let is_older = match platform.revision(&devices, extension.name) {
            // Drivers that keep no revisions list 0.0.0.
            None | Some(Version { major: 0, minor: 0 }) => false,
            listed => listed < registered,
        };
        if extension.experimental || is_older {
            let reason = format!("{} is experimental, or older than {}", extension.name, extension.revision);
            advertised.other_revisions.push(reason);
            continue;
        }
        for (name, _) in extension.functions.iter().filter(|(_, needs)| *needs <= Some(version)) {
            match slot_of(name.to_bytes()) {
                Some(slot) => advertised.slots.push(slot),
                None => advertised.unslotted.push((extension.name, name)),
            }
        }
    }
    advertised
}
