//! Builds, compiles and links. One that has a callback may end before or after its call returns.

use super::CallState;
use super::facts::Facts;
use super::lifetimes::{self, Owners};
use crate::below::Handle;
use crate::call::Call;
use crate::description::{Action, Function, Kind};
use crate::model::{Build, Code, Data, Model, Name, Program};
use crate::problem::Problems;
use crate::process::{Process, State};
use crate::validate;
use cl_abi::*;
use records::{Record, StackId};
use std::sync::atomic::{AtomicU32, Ordering::AcqRel};
use std::sync::{Arc, OnceLock};

const LONGEST_OPTIONS: usize = 1 << 20;
const LONGEST_SHOWN_OPTIONS: usize = 200;

pub struct BuildInProgress {
    function: &'static Function,
    stack: StackId,
    started: u64,
    /// The return of the call, and the callback. Whichever comes last looks at the outcome.
    ends_to_come: AtomicU32,
    /// It has no name yet.
    draft: Build,
    owners: Owners,
    /// The program's address, and its build. For a link, the first to see the new program enters it.
    entered: OnceLock<(usize, Option<Arc<Build>>)>,
}

fn draft(process: &Process, model: &Model, call: &Call) -> Build {
    let list = |name| call.function.find(name).into_iter().flat_map(|at| call.elements(at)).map(|it| it as usize);
    let program = |address| model.objects.find(address)?.program();
    let names = call.function.find("header_include_names").into_iter().flat_map(|at| call.texts(at, LONGEST_OPTIONS));
    let header = |(name, address): (Option<&[u8]>, _)| {
        Some((String::from_utf8_lossy(name?).into_owned(), program(address)?.code.clone()))
    };
    let options = call.function.find("options").and_then(|at| call.text(at, LONGEST_OPTIONS));
    let parts = || Arc::new(Code::Linked(list("input_programs").filter_map(|it| program(it)?.build.clone()).collect()));
    let own = program(call.word(0));
    Build {
        name: String::new(),
        code: own.map_or_else(parts, |own| own.code.clone()),
        options: String::from_utf8_lossy(options.unwrap_or_default()).into_owned(),
        constants: own.map(|own| own.constants.clone()).unwrap_or_default(),
        headers: names.zip(list("input_headers")).filter_map(header).collect(),
        directory: if process.settings.capture {
            std::env::current_dir().unwrap_or_default()
        } else {
            Default::default()
        },
        context: own.and_then(|own| own.context),
        device: list("device_list").next().and_then(|it| model.objects.find_a(Kind::Device, it)?.handle()),
        kernels_in_source: OnceLock::new(),
        inputs: OnceLock::new(),
    }
}

/// The build is entered beforehand, since a callback may make kernels before the call returns.
pub fn before(process: &Process, state: &mut State, call: &Call, begun: &mut CallState, stack: StackId) {
    let has_a_callback = call.function.callback.is_some_and(|callback| call.get(callback.at) != 0);
    let progress = begun.build.insert(Arc::new(BuildInProgress {
        function: call.function,
        stack,
        started: process.clock.map_or(0, |clock| clock.now()),
        ends_to_come: AtomicU32::new(1 + u32::from(has_a_callback)),
        draft: draft(process, &state.model, call),
        owners: Owners::of(&state.model, call, stack),
        entered: OnceLock::new(),
    }));
    if call.function.action == Action::Builds {
        let name = state.model.objects.find(call.word(0)).map(|object| object.name());
        let program = state.model.program_mut(call.word(0));
        begun.earlier_build = program.as_ref().and_then(|program| program.build.clone());
        _ = progress
            .entered
            .set((call.word(0), name.zip(program).map(|(name, program)| progress.enter(name, program))));
    }
}

impl BuildInProgress {
    fn enter(&self, name: Name, program: &mut Program) -> Arc<Build> {
        program.builds += 1;
        program.signatures.clear();
        let name = if program.builds == 1 { name.to_string() } else { format!("{name}.{}", program.builds) };
        program.build.insert(Arc::new(Build { name, ..self.draft.clone() })).clone()
    }

    /// Returns the address that was seen first.
    fn adopt(&self, process: &Process, state: &mut State, address: usize) -> usize {
        let enter = || {
            let name =
                lifetimes::make(process, state, self.function, (address, Kind::Program), self.owners, &Facts::None)?;
            let mut program = Program { code: self.draft.code.clone(), ..Program::new(Code::Other, None) };
            let build = self.enter(name, &mut program);
            state.model.objects.record_mut(address)?.data = Data::Program(Box::new(program));
            Some(build)
        };
        self.entered.get_or_init(|| (address, { enter }())).0
    }

    fn record_time(&self, process: &Process) {
        let (Some(clock), Some((_, Some(build))), true) = (process.clock, self.entered.get(), process.profiles())
        else {
            return;
        };
        let options: String = build.options.chars().take(LONGEST_SHOWN_OPTIONS).collect();
        process.send(Record::Built {
            program: &build.name,
            options: &options,
            started: self.started,
            ended: clock.now(),
        });
    }

    fn end(&self, process: &Process, program: Option<Handle>, problems: &mut Problems) {
        if self.ends_to_come.fetch_sub(1, AcqRel) != 1 {
            return;
        }
        self.record_time(process);
        if let Some(program) = program.filter(|_| process.validates()) {
            problems
                .add(validate::build_outcome(program, self.function).map(|it| it.of_call(self.function, self.stack)));
        }
    }
}

pub fn after(process: &Process, call: &Call, begun: &mut CallState, problems: &mut Problems) {
    let (Some(progress), Some(mut state)) = (&begun.build, process.lock()) else { return };
    // A link that fails may still give a program, which holds the log.
    let address = progress.adopt(process, &mut state, call.result as usize);
    if let Some(shown) =
        state.model.objects.find_mut(address).filter(|_| call.function.action == Action::Links && call.result == 0)
    {
        // The callback was shown a program that the call then did not return.
        shown.references = 0;
        let name = shown.name();
        state.outbox.send(Record::Released { noun: name.noun, number: name.number });
    }
    let has_compiled = [CL_SUCCESS, CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE].contains(&call.status);
    if let Some(program) = state.model.program_mut(address).filter(|_| !has_compiled) {
        program.build = begun.earlier_build.take();
    }
    let program = state.model.objects.find(address).and_then(|program| program.handle());
    drop(state);
    if call.succeeded() { progress.end(process, program, problems) } else { progress.record_time(process) }
}

/// # Safety
/// The driver has handed `program` to the build's callback, which has not returned.
pub unsafe fn build_called_back(
    process: &Process,
    progress: &BuildInProgress,
    program: usize,
    problems: &mut Problems,
) {
    if let Some(mut state) = process.lock() {
        progress.adopt(process, &mut state, program);
    }
    // SAFETY: the caller's promise.
    progress.end(process, (program != 0).then(|| unsafe { Handle::new(program) }), problems);
}
