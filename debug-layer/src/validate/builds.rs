//! Failed builds, with their logs.

use super::problem::{Id, Problem};
use crate::below::{self, Handle};
use crate::call::Call;
use crate::model::{Function, Kind, Topic};
use crate::objects::Objects;
use cl_abi::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

const MOST_LOG_LINES: usize = 100;
const LONGEST_LOG_LINE: usize = 400;

/// A build that has a callback may end before or after its call returns. Whichever comes second looks at the outcome.
pub struct Rendezvous {
    arrivals: AtomicU32,
    look: Box<dyn Fn(Handle) + Send + Sync>,
}

impl Rendezvous {
    pub fn new(look: impl Fn(Handle) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Rendezvous { arrivals: AtomicU32::new(0), look: Box::new(look) })
    }

    pub fn arrive(&self, program: Handle) {
        if self.arrivals.fetch_add(1, Ordering::AcqRel) == 1 {
            (self.look)(program);
        }
    }
}

/// The error that the function would have returned, had it waited.
pub fn status_of(function: &Function) -> cl_int {
    match function.name {
        "clCompileProgram" => CL_COMPILE_PROGRAM_FAILURE,
        "clLinkProgram" => CL_LINK_PROGRAM_FAILURE,
        _ => CL_BUILD_PROGRAM_FAILURE,
    }
}

/// The program that a call builds.
pub fn program_of(call: &Call, objects: &Objects) -> Option<Handle> {
    let address = if call.function.topic == Topic::Links { call.result } else { call.get(0) };
    objects.find_a(Kind::Program, address as usize)?.handle()
}

pub fn explain(call: &Call, objects: &Objects) -> Option<Problem> {
    let about_options = [CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_LINKER_OPTIONS];
    if about_options.contains(&call.status) {
        let options = call.function.find("options").and_then(|at| call.text(at, LONGEST_LOG_LINE))?;
        let sentence = format!("The compiler refused the options \"{}\".", String::from_utf8_lossy(options));
        let lines = program_of(call, objects).map(logs).unwrap_or_default();
        return Some(Problem::error(Id::BuildFailed, sentence).and(lines).told_apart_by(options));
    }
    if ![CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE].contains(&call.status) {
        return None;
    }
    let without_log = || Problem::error(Id::BuildFailed, "The build failed, and the driver gives no log.".into());
    Some(program_of(call, objects).and_then(failure).unwrap_or_else(without_log))
}

/// None unless the program's last build failed on some device.
pub fn failure(program: Handle) -> Option<Problem> {
    let mut lines = logs(program).into_iter();
    // A log names temporary files, so it differs each time. The source tells builds apart.
    let source = program.text(slot::clGetProgramInfo, CL_PROGRAM_SOURCE);
    Some(Problem::error(Id::BuildFailed, lines.next()?).and(lines).told_apart_by(source))
}

fn logs(program: Handle) -> Vec<String> {
    let mut lines = Vec::new();
    for device in program.related(slot::clGetProgramInfo, CL_PROGRAM_DEVICES) {
        if query::value(program.ask_build(device, CL_PROGRAM_BUILD_STATUS)) != Ok(CL_BUILD_ERROR) {
            continue;
        }
        let name = device.text(slot::clGetDeviceInfo, CL_DEVICE_NAME).unwrap_or_default();
        let log = below::text(program.ask_build(device, CL_PROGRAM_BUILD_LOG)).unwrap_or_default();
        let count = log.trim_end().lines().count();
        lines.push(format!(
            "The build failed on \"{name}\". {}",
            if count == 0 { "Its log is empty." } else { "Its log:" }
        ));
        lines.extend(log.lines().take(count.min(MOST_LOG_LINES)).map(log_line));
        if count > MOST_LOG_LINES {
            lines.push(format!("  ... and {} more lines", count - MOST_LOG_LINES));
        }
    }
    lines
}

fn log_line(line: &str) -> String {
    let shown: String = line.chars().take(LONGEST_LOG_LINE).collect();
    format!("  {}{}", shown.replace('\t', "    "), if shown.len() < line.len() { "..." } else { "" })
}

/// A sentence for a failure to get a kernel from a program.
pub fn hint(call: &Call, program: Handle) -> Option<String> {
    match call.status {
        CL_INVALID_PROGRAM_EXECUTABLE => Some("The program has not been built, or its build failed.".into()),
        CL_INVALID_KERNEL_NAME => {
            let names = program.text(slot::clGetProgramInfo, CL_PROGRAM_KERNEL_NAMES)?;
            Some(log_line(&format!("The program's kernels are: {}", names.replace(';', ", "))).trim_start().into())
        }
        _ => None,
    }
}
