//! How the driver behaves as a guest in a process.

use super::ADDING;
use crate::check::bench::Bench;
use crate::check::rule::{Judgement, Rule, Severity::*, Stop, Test, fail, skip};
use crate::check::subject::{Session, Subject, last_step};
use crate::child::stage;
use cl_abi::*;
use icd_scan::os::Module;
use std::{path::Path, thread, time::Duration};

pub const RULES: &[Rule] = &[
    Rule {
        watches_output: Some(|output| {
            (!output.is_empty()).then(|| format!("it printed \"{:.300}\"", output.trim_end()))
        }),
        ..Rule::new(
            "conduct.silent",
            Warning,
            ADDING,
            "The driver prints nothing while it loads.",
            Test::Platform(|_| Ok(String::new())),
        )
    },
    Rule {
        watches_output: Some(|output| {
            output.contains("ocl-loader DEBUG").then(|| "it, or a library that it uses, called the loader".into())
        }),
        ..Rule::new(
            "conduct.no-callback",
            Warning,
            ADDING,
            "The driver does not call a loader while it loads or lists its devices, which deadlocks some loaders.",
            Test::BesideLoader(|session| {
                session.devices();
                Ok(String::new())
            }),
        )
    },
    Rule {
        watches_exit: true,
        ..Rule::new(
            "conduct.exits",
            Warning,
            ADDING,
            "The process can exit after using the driver.",
            Test::Devices(use_briefly),
        )
    },
    Rule::new(
        "conduct.unloads",
        Error,
        "cl_khr_icd_unloadable, Description",
        "A driver that claims to be unloadable is unmapped when closed, leaves no thread, and loads again.",
        Test::Lifetime(unloads),
    ),
];

/// Makes and releases a context and a queue on each device, if there is one.
fn use_briefly(session: &mut Session) -> Judgement {
    let used = Bench::each(session, |bench| {
        let context = bench.context()?;
        // SAFETY: see `subject`.
        unsafe {
            _ = bench.queue(context).map(|queue| (bench.cl.clReleaseCommandQueue)(queue));
            (bench.cl.clReleaseContext)(context);
        }
        Ok(String::new())
    });
    used.or(Ok("without a context".into()))
}

/// A loader closes a driver only if all its platforms allow it.
fn claim(session: &mut Session) -> Judgement {
    match session.platform.value::<cl_bool>(CL_PLATFORM_UNLOADABLE_KHR) {
        Err(error) if session.advertises(&[], "cl_khr_icd_unloadable") => {
            fail(format!("CL_PLATFORM_UNLOADABLE_KHR failed: {error}"))
        }
        Ok(CL_FALSE) | Err(_) => skip("the driver does not claim to be unloadable"),
        Ok(_) => use_briefly(session).map(|_| String::new()),
    }
}

fn unloads(path: &Path) -> Judgement {
    let threads_before = thread_count();
    let mut subject = Subject::open(path)?;
    let reservations = subject.each_platform(&claim)?;
    if !reservations.is_empty() {
        return skip("not all its platforms claim to be unloadable");
    }
    let code_address = subject.entry.platform_ids as usize;
    stage("it was being unloaded");
    // SAFETY: the driver says that it may be closed, and all its objects have been released.
    unsafe { subject.code.library.close() };

    // A thread that was joined can take a moment to leave the kernel's list.
    let mut counts = (0..50).map(|_| thread::sleep(Duration::from_millis(20))).map(|()| thread_count());
    if !counts.any(|count| count <= threads_before) {
        return fail("a thread of it still runs after closing");
    }
    if Module::containing(code_address).is_some() {
        return fail("it is still mapped after closing");
    }
    last_step("it was being loaded again");
    match Subject::open(path).and_then(|mut subject| subject.each_platform(&claim)) {
        Ok(_) if threads_before.is_none() => Ok("threads were not counted on this system".into()),
        Ok(_) => Ok(String::new()),
        Err(Stop::Fail(seen) | Stop::Skip(seen)) => fail(format!("on loading it again, {seen}")),
    }
}

fn thread_count() -> Option<usize> {
    std::fs::read_dir("/proc/self/task").ok().map(Iterator::count)
}
