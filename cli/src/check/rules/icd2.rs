//! What cl_khr_icd 2.0 adds.

use super::{ADDING, PLATFORM_INFO, tables, unless};
use crate::check::rule::{Judgement, Rule, Severity::*, Stop, Test, combine, fail, skip};
use crate::check::subject::{Session, Subject, table_of, tags};
use cl_abi::*;
use std::ptr::null_mut;

const IS_ICD1: &str = "the platform is ICD 1";

pub const RULES: &[Rule] = &[
    Rule::new(
        "icd2.tags",
        Error,
        ADDING,
        "CL_ICD2_TAG_KHR is in the slots of both clGetPlatformIDs and clUnloadCompiler, or in neither.",
        Test::Driver(both_tags),
    ),
    Rule::new(
        "icd2.functions",
        Error,
        ADDING,
        "A tagged driver has clIcdGetFunctionAddressForPlatformKHR and clIcdSetPlatformDispatchDataKHR.",
        Test::Driver(both_functions),
    ),
    Rule::new(
        "icd2.extension-version",
        Error,
        "cl_khr_icd, Version History; OpenCL API, Querying Platform Info",
        "cl_khr_icd is listed with version 2.0.0 or later if the platform is tagged, and only then.",
        Test::Platform(extension_version),
    ),
    Rule::new(
        "icd2.core-functions",
        Error,
        PLATFORM_INFO,
        "clIcdGetFunctionAddressForPlatformKHR gives every core function of the declared version.",
        Test::Platform(|session| functions(session).and_then(|_| tables::core_functions(session))),
    ),
    Rule::new(
        "icd2.unknown-name",
        Error,
        PLATFORM_INFO,
        "clIcdGetFunctionAddressForPlatformKHR gives NULL for a function that does not exist.",
        Test::Platform(unknown_name),
    ),
    Rule::new(
        "icd2.invalid-platform",
        Error,
        PLATFORM_INFO,
        "For an invalid platform, the address query gives NULL, and setting the data gives CL_INVALID_PLATFORM.",
        Test::Platform(invalid_platform),
    ),
];

fn both_tags(subject: &mut Subject) -> Judgement {
    combine(subject.platforms()?.into_iter().map(|id| match tags(&table_of(id)) {
        [true, true] => Ok("ICD 2".into()),
        [false, false] => Ok("ICD 1".into()),
        [true, false] => fail("only clGetPlatformIDs has it"),
        [false, true] => fail("only clUnloadCompiler has it"),
    }))
}

fn both_functions(subject: &mut Subject) -> Judgement {
    if !subject.platforms()?.into_iter().any(|id| tags(&table_of(id)).contains(&true)) {
        return skip(IS_ICD1);
    }
    // SAFETY: see `subject`.
    unsafe { subject.entry.icd2_functions(&mut subject.code) }
        .map_or_else(|cause| fail(format!("it {cause}")), |_| Ok(String::new()))
}

fn extension_version(session: &mut Session) -> Judgement {
    let Some(listed) = session.revision(&[], "cl_khr_icd") else {
        return skip("the platform lists no version of cl_khr_icd");
    };
    let seen = format!("ICD {}, with version {listed}", 1 + u8::from(session.is_icd2()));
    if (listed.major >= 2) == session.is_icd2() { Ok(seen) } else { fail(seen) }
}

fn functions(
    session: &mut Session,
) -> Result<(signature::clIcdGetFunctionAddressForPlatformKHR, signature::clIcdSetPlatformDispatchDataKHR), Stop> {
    // SAFETY: see `subject`.
    let functions = unsafe { session.subject.entry.icd2_functions(&mut session.subject.code) };
    functions.ok().filter(|_| session.is_icd2()).map_or(skip(IS_ICD1), Ok)
}

fn unknown_name(session: &mut Session) -> Judgement {
    let (resolve, _) = functions(session)?;
    // The second name catches a comparison that stops at the end of a known one.
    let names = [c"clNoSuchFunction", c"clFinishNothing"].into_iter();
    // SAFETY: see `subject`.
    let resolved = names.filter(|name| !unsafe { resolve(session.platform.id(), name.as_ptr()) }.is_null());
    unless(resolved.map(|name| format!("{name:?} resolves")).collect(), "")
}

/// A driver may take NULL for its default platform, and need not see through a forged one. Refusing either passes.
fn invalid_platform(session: &mut Session) -> Judgement {
    let (resolve, set_data) = functions(session)?;
    let forged = vec![0usize; 4096].leak();
    forged[0] = icd_scan::os::read_word(session.platform.id() as usize).unwrap_or(0);
    let (invalid, data) = ([null_mut(), forged.as_mut_ptr().cast()], (&raw const *session.cl).cast_mut().cast());
    let mut faults = Vec::new();
    // SAFETY: see `subject`.
    unsafe {
        if !invalid.iter().any(|&platform| resolve(platform, c"clGetPlatformInfo".as_ptr()).is_null()) {
            faults.push("clGetPlatformInfo resolves for both NULL and a forged platform".into());
        }
        let mut status = CL_SUCCESS;
        if !invalid.iter().any(|&platform| {
            status = set_data(platform, data);
            status == CL_INVALID_PLATFORM
        }) {
            faults.push(format!(
                "setting the data is refused for neither NULL nor a forged platform, which gave {}",
                Status(status)
            ));
        }
    }
    unless(faults, "")
}
