//! Entry points, and the first questions that a loader asks.

use super::{ADDING, PLATFORM_INFO, unless};
use crate::check::rule::{Judgement, Rule, Severity::*, Test, fail, skip};
use crate::check::subject::{Session, Subject, table_of, tags};
use crate::{child::stage, output::lossy};
use cl_abi::*;
use icd_scan::{handshake::CodeMap, os::Library};
use std::{ffi::CStr, path::Path, ptr::null_mut};

const QUERY: &CStr = c"clGetExtensionFunctionAddress";
const PLATFORM_IDS: &CStr = c"clIcdGetPlatformIDsKHR";
const INFO: &CStr = c"clGetPlatformInfo";

pub const RULES: &[Rule] = &[
    Rule::new("entry.loads", Error, ADDING, "The library loads, and is not itself a loader.", Test::File(loads)).gate(),
    Rule::new(
        "entry.functions",
        Error,
        ADDING,
        "clGetExtensionFunctionAddress, clIcdGetPlatformIDsKHR and clGetPlatformInfo can be found.",
        Test::File(functions),
    ),
    Rule::new(
        "entry.khronos",
        Warning,
        ADDING,
        "clGetExtensionFunctionAddress gives the clIcd functions, since Khronos' loader looks nowhere else.",
        Test::Driver(khronos),
    ),
    Rule::new(
        "entry.ocl-icd",
        Warning,
        ADDING,
        "clGetPlatformInfo is exported or given by clGetExtensionFunctionAddress, where ocl-icd looks for it.",
        Test::Driver(ocl_icd),
    ),
    Rule::new(
        "entry.platforms",
        Error,
        PLATFORM_INFO,
        "clIcdGetPlatformIDsKHR gives as many valid platforms as it counts, or an error that it may give.",
        Test::Driver(platforms),
    )
    .gate(),
    Rule::new(
        "entry.arguments",
        Error,
        PLATFORM_INFO,
        "clIcdGetPlatformIDsKHR gives CL_INVALID_VALUE for a list with no room, and for no output at all.",
        Test::Driver(arguments),
    ),
    Rule::new(
        "entry.repeatable",
        Error,
        PLATFORM_INFO,
        "clIcdGetPlatformIDsKHR answers the same twice.",
        Test::Driver(repeatable),
    ),
    Rule::new(
        "entry.devices",
        Error,
        "OpenCL API, Querying Devices",
        "clGetDeviceIDs gives the devices, or CL_DEVICE_NOT_FOUND.",
        Test::Devices(devices),
    )
    .gate(),
    Rule::new(
        "platform.lists-icd",
        Error,
        ADDING,
        "CL_PLATFORM_EXTENSIONS lists cl_khr_icd.",
        Test::Platform(lists_icd),
    ),
    Rule::new("platform.suffix", Error, ADDING, "CL_PLATFORM_ICD_SUFFIX_KHR gives a string.", Test::Platform(suffix)),
    Rule::new(
        "platform.versions",
        Error,
        "OpenCL API, Querying Platform Info and Querying Devices",
        "The platform's and each device's version has the form \"OpenCL <major>.<minor> <anything>\".",
        Test::Devices(versions),
    ),
];

fn loads(path: &Path) -> Judgement {
    stage("loading");
    // SAFETY: see `subject`.
    let library = unsafe { Library::open(path) }.or_else(|cause| fail(format!("it {cause}")))?;
    if CodeMap::new(library).is_loader() { fail("it is an OpenCL loader") } else { Ok(String::new()) }
}

fn functions(path: &Path) -> Judgement {
    if loads(path).is_err() {
        return skip("the library does not load as a driver");
    }
    let mut subject = match Subject::open(path) {
        Err(crate::check::rule::Stop::Skip(cause)) => return fail(cause),
        other => other?,
    };
    if subject.entry.extension_address.is_none() {
        return fail(format!("{QUERY:?} is not exported"));
    }
    if subject.lookup(INFO).is_some() {
        return Ok(String::new());
    }
    subject.each_platform(&|session| match session.functions[slot::clGetPlatformInfo.index()] {
        0 => fail(format!("{INFO:?} is not exported, nor given by name, nor in the table")),
        _ => Ok(String::new()),
    })
}

fn khronos(subject: &mut Subject) -> Judgement {
    if subject.entry.extension_address.is_none() {
        return skip(format!("{QUERY:?} is not exported"));
    }
    let is_tagged = subject.platforms().is_ok_and(|ids| ids.into_iter().any(|id| tags(&table_of(id))[0]));
    let icd2 = [c"clIcdGetFunctionAddressForPlatformKHR", c"clIcdSetPlatformDispatchDataKHR"];
    let names = [PLATFORM_IDS].into_iter().chain(icd2.into_iter().filter(|_| is_tagged));
    let only_exported = names.filter(|name| subject.queried(name).is_none() && subject.code.own_symbol(name).is_some());
    unless(only_exported.map(|name| format!("{name:?} is only exported")).collect(), "")
}

fn ocl_icd(subject: &mut Subject) -> Judgement {
    if subject.lookup(INFO).is_some() { Ok(String::new()) } else { fail("it is in neither place") }
}

fn platforms(subject: &mut Subject) -> Judgement {
    stage("listing platforms");
    let mut count = 0;
    // SAFETY: see `subject`.
    match unsafe { (subject.entry.platform_ids)(0, null_mut(), &mut count) } {
        CL_SUCCESS if count == 0 => return fail("it reports success with no platform, not CL_PLATFORM_NOT_FOUND_KHR"),
        CL_SUCCESS => {}
        status @ (CL_PLATFORM_NOT_FOUND_KHR | CL_OUT_OF_HOST_MEMORY) => {
            return skip(format!("the driver has no platform: {}", Status(status)));
        }
        status => return fail(format!("counting gave {}", Status(status))),
    }
    let ids = subject.platform_ids().or_else(|error| fail(format!("listing failed: {error}")))?;
    let valid = ids.into_iter().filter(|&id| !table_of(id).is_empty()).count();
    if valid != count as usize {
        return fail(format!("it counts {count}, of which {valid} are objects with a table"));
    }
    // Setting a platform up belongs here too, so that a crash in it has a rule to fail.
    subject
        .each_platform(&|session| {
            Ok(format!("ICD {}, OpenCL {}", 1 + u8::from(session.is_icd2()), session.platform.version()))
        })
        .or(Ok(String::new()))
}

fn arguments(subject: &mut Subject) -> Judgement {
    subject.platforms()?;
    let (mut room, mut count) = (vec![null_mut(); query::MAX_HANDLES], 0);
    let cases = [("(0, list, &count)", room.as_mut_ptr(), &raw mut count), ("(0, NULL, NULL)", null_mut(), null_mut())];
    let faults = cases.into_iter().filter_map(|(shown, list, count)| {
        stage(&format!("called with {shown}"));
        // SAFETY: see `subject`.
        let status = unsafe { (subject.entry.platform_ids)(0, list, count) };
        (status != CL_INVALID_VALUE).then(|| format!("{shown} gave {}", Status(status)))
    });
    unless(faults.collect(), "")
}

fn repeatable(subject: &mut Subject) -> Judgement {
    match (subject.platforms()?, subject.platform_ids()) {
        (first, Ok(second)) if first == second => Ok(String::new()),
        (first, Ok(second)) => fail(format!("first {first:?}, then {second:?}")),
        (_, Err(error)) => fail(format!("the second time: {error}")),
    }
}

fn devices(session: &mut Session) -> Judgement {
    stage("listing devices");
    match session.platform.devices(CL_DEVICE_TYPE_ALL) {
        Ok(devices) if !devices.is_empty() => Ok(crate::output::counted(devices.len(), "device")),
        Ok(_) => fail("it reports success with no device"),
        Err(query::Error::Refused(
            status @ Status(CL_DEVICE_NOT_FOUND | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY),
        )) => skip(format!("the platform has no device: {status}")),
        Err(error) => fail(format!("it failed: {error}")),
    }
}

fn lists_icd(session: &mut Session) -> Judgement {
    let list =
        session.platform.string(CL_PLATFORM_EXTENSIONS).or_else(|error| fail(format!("the query failed: {error}")))?;
    if query::lists(&list, "cl_khr_icd") {
        Ok(String::new())
    } else {
        fail(format!("the list is \"{:.300}\"", lossy(&list)))
    }
}

fn suffix(session: &mut Session) -> Judgement {
    text(session.platform.bytes(CL_PLATFORM_ICD_SUFFIX_KHR)).map(|suffix| format!("\"{suffix:.100}\"")).or_else(fail)
}

fn text(answer: Result<Vec<u8>, query::Error>) -> Result<String, String> {
    let bytes = answer.map_err(|error| format!("the query failed: {error}"))?;
    CStr::from_bytes_until_nul(&bytes)
        .map(|text| lossy(text.to_bytes()))
        .map_err(|_| "the answer does not end with a NUL".into())
}

fn versions(session: &mut Session) -> Judgement {
    let of_devices = session
        .devices()
        .into_iter()
        .map(|device| ("CL_DEVICE_VERSION", session.platform.device_bytes(device, CL_DEVICE_VERSION)));
    let answers = [("CL_PLATFORM_VERSION", session.platform.bytes(CL_PLATFORM_VERSION))].into_iter().chain(of_devices);
    let is_well_formed = |text: &str| {
        Version::parse(text.as_bytes()).is_some_and(|version| text.starts_with(&format!("OpenCL {version} ")))
    };
    let faults = answers.filter_map(|(name, answer)| match text(answer) {
        Ok(text) => (!is_well_formed(&text)).then(|| format!("{name} is \"{text:.100}\"")),
        Err(fault) => Some(format!("{name}: {fault}")),
    });
    unless(faults.collect(), "")
}
