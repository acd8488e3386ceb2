//! Finds what a program does wrong, and says it in the program's terms.
//!
//! A problem that could crash the driver is reported before the call. All others wait for the call's status.

mod arguments;
mod bounds;
mod builds;
mod declarations;
mod failures;
mod handles;
mod launches;
mod leaks;
mod log;
mod private_build;
mod problem;

use crate::call::Call;
use crate::model::{Kind, Topic};
use crate::objects::{Objects, Observer};
use crate::output::{Sink, Stream};
use crate::settings::Settings;
use crate::stacks::Stacks;
use arguments::Setting;
use builds::Rendezvous;
use cl_abi::{CL_SUCCESS, cl_int};
use declarations::Declarations;
use log::Log;
use problem::{Problem, Problems, Timing};
use std::sync::Arc;

pub struct Validator {
    settings: &'static Settings,
    objects: &'static Objects,
    stacks: &'static Stacks,
    declarations: Declarations,
    log: Log,
}

/// What the validator learnt before a call, and needs after it.
#[derive(Default)]
pub struct Inspection {
    /// None for a sound call.
    trouble: Option<Box<Trouble>>,
    setting: Option<Setting>,
}

#[derive(Default)]
struct Trouble {
    refusal: Option<cl_int>,
    waiting: Vec<Problem>,
    /// The error that was reported before the call. It explains a failure.
    foretold: Option<log::Entry>,
    /// For a build that may end after its call has returned.
    build: Option<Arc<Rendezvous>>,
}

impl Inspection {
    /// The error that the call gets in place of reaching the driver.
    #[inline(always)]
    pub fn refusal(&self) -> Option<cl_int> {
        self.trouble.as_ref()?.refusal
    }

    /// What must hear of the call's callback.
    #[inline(always)]
    pub fn observer(&self) -> Option<Observer> {
        let build = self.trouble.as_ref()?.build.clone()?;
        Some(Box::new(move |program| build.arrive(program)))
    }
}

impl Validator {
    /// `trace` is flushed before each finding, so that the two stay in order.
    pub fn new(
        settings: &'static Settings,
        objects: &'static Objects,
        stacks: &'static Stacks,
        json: Option<Sink>,
        trace: Option<&'static Stream>,
    ) -> Self {
        let log = Log::new(json, trace, settings.error_marker.as_deref());
        Validator { settings, objects, stacks, declarations: Declarations::new(objects), log }
    }

    #[inline(always)]
    pub fn before(&'static self, call: &Call, inspection: &mut Inspection) {
        let mut problems = Problems::default();
        if call.function.topic == Topic::SetsArgument {
            inspection.setting = arguments::check(call, self.objects, &self.declarations, &mut problems);
        } else {
            self.check(call, inspection, &mut problems);
        }
        if !problems.is_empty() {
            inspection.trouble = Some(self.sort_out(&call.aside(), problems, inspection.trouble.take()));
        }
    }

    #[inline(always)]
    fn check(&'static self, call: &Call, inspection: &mut Inspection, problems: &mut Problems) {
        handles::check(call, self.objects, problems);
        if problems.refusal().is_some() {
            return;
        }
        if !call.function.extents.is_empty() {
            problems.extend(bounds::check_buffers(&call.aside(), self.objects));
        }
        match call.function.topic {
            Topic::Launches(launch) => {
                launches::check(&call.aside(), launch, self.objects, &self.declarations, problems)
            }
            Topic::MakesContext => problems.extend(handles::check_platform_property(&call.aside(), self.objects)),
            Topic::Builds | Topic::Links => {
                if let Some(build) = self.expect_callback(&call.aside()) {
                    inspection.trouble.get_or_insert_default().build = Some(build);
                }
            }
            _ => {}
        }
    }

    fn expect_callback(&'static self, call: &Call) -> Option<Arc<Rendezvous>> {
        call.function.lends.filter(|lends| call.get(lends.at) != 0)?;
        let (function, stack) = (call.function, self.stacks.current(call.function.index));
        Some(Rendezvous::new(move |program| {
            if let Some(problem) = builds::failure(program) {
                self.log.report(problem, function.name, Some(builds::status_of(function)), stack);
            }
        }))
    }

    #[cold]
    fn sort_out(&self, call: &Call, problems: Problems, trouble: Option<Box<Trouble>>) -> Box<Trouble> {
        let mut trouble = trouble.unwrap_or_default();
        trouble.refusal = problems.refusal();
        for problem in problems {
            if problem.timing == Timing::BeforeTheCall && trouble.refusal.is_none() {
                let is_error = problem.is_error;
                let entry = self.report(call, problem);
                if is_error {
                    trouble.foretold = Some(entry);
                }
            } else {
                trouble.waiting.push(problem);
            }
        }
        trouble
    }

    #[inline(always)]
    pub fn after(&self, call: &Call, inspection: Inspection) {
        if call.succeeded() {
            let problem = match inspection.setting {
                Some(setting) => setting.accept(&self.declarations),
                None => self.note_success(call),
            };
            if let Some(problem) = problem {
                self.report(&call.aside(), problem);
            }
        }
        if !call.succeeded() || inspection.trouble.is_some() {
            self.conclude(&call.aside(), inspection.trouble);
        }
    }

    #[inline(always)]
    fn note_success(&self, call: &Call) -> Option<Problem> {
        match call.function.topic {
            Topic::SetsPointerArgument => arguments::accept_pointer(&call.aside(), self.objects),
            Topic::ClonesKernel => arguments::accept_clone(&call.aside(), self.objects),
            Topic::Allocates if call.result == 0 => return Some(failures::of_allocation(&call.aside(), self.objects)),
            _ => {}
        }
        None
    }

    #[cold]
    fn conclude(&self, call: &Call, trouble: Option<Box<Trouble>>) {
        let Trouble { mut waiting, foretold, build, .. } = *trouble.unwrap_or_default();
        if !call.succeeded() {
            match foretold {
                Some(entry) => self.log.add_status(entry, call.status),
                None if waiting.is_empty() => waiting.extend(self.explain(call)),
                None => {}
            }
        } else if let Some(build) = build {
            let program = builds::program_of(call, self.objects);
            program.into_iter().for_each(|program| build.arrive(program));
        }
        for problem in waiting {
            self.report(call, problem);
        }
    }

    /// None for a failure that the program has asked for.
    fn explain(&self, call: &Call) -> Option<Problem> {
        let (objects, declarations) = (self.objects, &self.declarations);
        let explanation = match call.function.topic {
            _ if failures::is_a_probe(call) => return None,
            Topic::SetsArgument | Topic::SetsPointerArgument => arguments::explain(call, objects, declarations),
            Topic::Launches(launch) => launches::explain(call, launch, objects, declarations),
            Topic::Builds | Topic::Links => builds::explain(call, objects),
            _ => bounds::explain_images(call, objects).or_else(|| failures::of_query(call, objects)),
        };
        Some(explanation.unwrap_or_else(|| {
            let program = objects.find_a(Kind::Program, call.word(0)).and_then(|program| program.handle());
            failures::of_any_call(call, objects).and(program.and_then(|program| builds::hint(call, program)))
        }))
    }

    #[cold]
    fn report(&self, call: &Call, problem: Problem) -> log::Entry {
        let status = Some(call.status).filter(|&status| status != CL_SUCCESS);
        self.log.report(problem, call.function.name, status, self.stacks.current(call.function.index))
    }

    /// Reports leaks and sums up. Returns whether there was an error.
    pub fn finish(&self) -> bool {
        self.log.finish(leaks::find(self.objects, self.settings.leaks))
    }
}
