//! The report: what programs get, why they get no more, and what would mend that.
//!
//! ```text
//! observe  ->  explain  ->  propose  ->  try_out  ->  print
//! ```
//!
//! The stages share the plain values of `model`. `in_child` is what `observe` runs in a child, and `queries` are what
//! the other commands ask.

mod explain;
mod in_child;
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "some facts exist only on Linux"))]
mod model;
mod observe;
mod print;
mod propose;
mod queries;
mod try_out;

pub use in_child::serve;
pub use model::finding::{Goal, Severity};
pub use model::offer::{Action, Step};
pub use model::verdict::Verdict;
pub use model::{program::ProgramKind, score::Score, vendors::is_rewritten_by_upgrades};
pub use observe::{bundled_loader, foreign_loader, program_kind};
pub use print::{json::Report, text};
pub use propose::command_of;
pub use queries::{
    ConflictingDriver, NumberedDevice, UnsafePlugin, numbered_devices, try_addition, try_layer, unsafe_plugins,
};

use anyhow::Result;
use discovery::text::printable;
use probe::Context;
use std::process::ExitCode;

pub struct Examination {
    pub report: Report,
    /// The steps that were tried and have helped, in the order in which they are to be taken.
    pub steps: Vec<(Step, Goal)>,
    pub score: Score,
}

/// With `prefers_system`, steps change the system's configuration even where the user's would do.
pub fn examine(context: &Context, prefers_system: bool) -> Result<Examination> {
    let context = &observe::enter_environment(context);
    let facts = observe::everything(context)?;
    let findings = explain::findings(&facts);
    let mut problems = propose::problems(&facts, findings, prefers_system);
    try_out::try_offers(context, &facts, &mut problems, prefers_system)?;

    let mut steps: Vec<(Step, Goal)> = Vec::new();
    for (step, goal) in problems.iter().filter_map(|problem| problem.step()) {
        if steps.iter().all(|(known, _)| known != step) {
            steps.push((step.clone(), goal));
        }
    }
    let score = Score::of(&facts.plugins, &facts.loaded_plugins(), facts.programs_unhidden());
    Ok(Examination { report: print::report(&facts, &problems), steps, score })
}

pub fn command(context: &Context, as_json: bool, is_verbose: bool) -> Result<ExitCode> {
    let report = examine(context, false)?.report;
    if as_json {
        terminal::print_json(&report)?;
    } else {
        text::page(&report, &fix_command(context), is_verbose).print()?;
    }
    Ok(if report.programs.get_a_working_device() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn fix_command(context: &Context) -> String {
    let mut line = "icd-scan fix".to_owned();
    if let (true, Some(loader)) = (context.loader_is_given, &context.loader) {
        line += &format!(" --loader {}", terminal::quoted(&loader.to_string_lossy()));
    }
    if let Some(program) = &context.program {
        line += &format!(" --program {}", terminal::quoted(&program.to_string_lossy()));
    }
    line
}

/// In the format of the other loaders' `cllayerinfo`.
pub fn print_layer_info(context: &Context) -> Result<ExitCode> {
    let mut text = String::new();
    for (library, name) in queries::working_layers(context)? {
        let library = printable(&library.to_string_lossy());
        text += &format!("{library}:\n\tCL_LAYER_API_VERSION: {}\n", cl_abi::CL_LAYER_API_VERSION_100);
        if let Some(name) = name {
            text += &format!("\tCL_LAYER_NAME: {}\n", printable(&name));
        }
    }
    terminal::print(&text)?;
    Ok(ExitCode::SUCCESS)
}
