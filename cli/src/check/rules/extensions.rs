//! That advertised extensions are really there.

use super::unless;
use crate::check::bench::Bench;
use crate::check::rule::{Judgement, Rule, Severity::Error, Test, combine, fail, skip};
use crate::check::subject::Session;
use cl_abi::*;
use std::ffi::CStr;

/// Their functions are a loader's or a layer's, or have rules of their own.
const NOT_FOR_PROGRAMS: [&str; 3] = ["cl_khr_icd", "cl_loader_layers", "cl_loader_info"];

pub const RULES: &[Rule] = &[
    Rule::new(
        "extensions.functions",
        Error,
        "OpenCL Extensions, Getting OpenCL API Extension Function Pointers",
        "Each function that cl.xml gives an advertised extension resolves.",
        Test::Devices(functions),
    ),
    Rule::new(
        "extensions.uuid",
        Error,
        "cl_khr_device_uuid; OpenCL API, Querying Devices",
        "The UUID and LUID queries have exactly their specified sizes, and answer the same twice.",
        Test::EachDevice(uuid),
    ),
];

#[derive(Default)]
pub struct Advertised {
    /// Each function, with its extension.
    pub required: Vec<(&'static str, &'static CStr)>,
    /// Extensions at a revision whose functions may differ from cl.xml's.
    pub other_revisions: Vec<String>,
}

pub fn advertised_functions(session: &Session) -> Advertised {
    let (devices, version, mut advertised) = (session.devices(), session.platform.version(), Advertised::default());
    for extension in
        EXTENSIONS.iter().filter(|e| !NOT_FOR_PROGRAMS.contains(&e.name) && session.advertises(&devices, e.name))
    {
        let registered = Version::parse(format!("OpenCL {}", extension.revision).as_bytes());
        // Drivers that keep no revisions list 0.0.0.
        let listed = session.revision(&devices, extension.name).filter(|listed| *listed != Version::new(0, 0));
        if extension.experimental || listed.is_some_and(|listed| Some(listed) < registered) {
            advertised
                .other_revisions
                .push(format!("{} is experimental, or older than {}", extension.name, extension.revision));
        } else {
            let functions = extension.functions.iter().filter(|(_, needs)| needs.is_none_or(|needs| needs <= version));
            advertised.required.extend(functions.map(|(name, _)| (extension.name, *name)));
        }
    }
    advertised
}

fn functions(session: &mut Session) -> Judgement {
    let Advertised { mut required, other_revisions } = advertised_functions(session);
    // A loader answers for these itself, so `table.extensions` is their rule.
    required.retain(|(_, name)| slot_names().all(|slotted| slotted != *name));
    let (id, has_query) = (session.platform.id(), session.platform.version() >= Version::new(1, 2));
    let resolves = |name: &CStr, session: &mut Session| match has_query {
        // SAFETY: see `subject`.
        true => !unsafe { (session.cl.clGetExtensionFunctionAddressForPlatform)(id, name.as_ptr()) }.is_null(),
        false => session.subject.queried(name).is_some(),
    };
    let missing = required.iter().filter(|(_, name)| !resolves(name, session));
    let faults =
        missing.map(|(extension, name)| format!("{} of {extension} is NULL", name.to_string_lossy())).collect();
    let main = match required.len() {
        0 => skip("no other advertised extension has functions outside the table"),
        count => unless(faults, crate::output::counted(count, "function")),
    };
    combine(other_revisions.into_iter().map(skip).chain([main]))
}

fn uuid(bench: &mut Bench) -> Judgement {
    if !bench.session.advertises(&[bench.device], "cl_khr_device_uuid") && bench.version() < Version::new(3, 1) {
        return skip("the device lacks cl_khr_device_uuid");
    }
    let has_luid = bench.value::<cl_bool>(CL_DEVICE_LUID_VALID_KHR) != CL_FALSE;
    let queries = [
        ("CL_DEVICE_UUID_KHR", CL_DEVICE_UUID_KHR, CL_UUID_SIZE_KHR, true),
        ("CL_DRIVER_UUID_KHR", CL_DRIVER_UUID_KHR, CL_UUID_SIZE_KHR, true),
        ("CL_DEVICE_LUID_VALID_KHR", CL_DEVICE_LUID_VALID_KHR, size_of::<cl_bool>(), true),
        ("CL_DEVICE_LUID_KHR", CL_DEVICE_LUID_KHR, CL_LUID_SIZE_KHR, has_luid),
        ("CL_DEVICE_NODE_MASK_KHR", CL_DEVICE_NODE_MASK_KHR, size_of::<cl_uint>(), has_luid),
    ];
    combine(queries.map(|(shown, name, size, is_defined)| {
        let ask = || bench.session.platform.device_bytes(bench.device, name);
        match ask() {
            Err(error) => fail(format!("{shown} failed: {error}")),
            Ok(first) if first.len() != size => fail(format!("{shown} has {} bytes, not {size}", first.len())),
            Ok(first) if is_defined && ask().as_ref() != Ok(&first) => {
                fail(format!("{shown} changed between two queries"))
            }
            Ok(_) => Ok(String::new()),
        }
    }))
}
