//! `icd-scan run`.

mod choice;
mod debugged;
mod kernels;
mod layers;

use crate::arguments::Run;
use anyhow::Result;
use discovery::pattern::Pattern;
use discovery::settings::environment::{DISABLE, DISABLE_LAYERS, LOG, LOGGING, PROGRAM};
use probe::Context;
use probe::installed::{self, LOADER_NAME};
#[cfg(unix)]
use run::own_drivers;
use run::{HOW_TO_INSTALL, Program, Variables, exec, on_loader};
use std::io;
use std::process::{Command, ExitCode};
use terminal::WrongUse;
use terminal::complain;

pub fn command(context: &Context, run: &Run) -> Result<ExitCode> {
    let Some(loader) = &context.loader else {
        let problem = format!("no {LOADER_NAME} of ocl-loader is installed beside this command");
        return Err(WrongUse(format!("{problem}. {HOW_TO_INSTALL}; or give --loader PATH")).into());
    };
    run.selection.refuse_if_empty()?;
    let program = Program::find(&run.program);
    let mut variables = Variables::new();
    #[cfg(unix)]
    variables.extend(own_drivers::variables(&context.settings, &program)?);
    let drivers = as_the_program(context, &program, &variables).drivers().candidates;
    for (name, value) in run.selection.variables(&context.settings.environment, &drivers) {
        variables.push((name, value.into()));
    }
    variables.extend(layers::variables(context, run)?);
    let mut unsafe_drivers = Vec::new();
    if run.safe {
        let context = as_the_program(context, &program, &variables);
        let plugins = report::unsafe_plugins(&context)?;
        variables.extend(leave_out(&context, &plugins));
        unsafe_drivers.extend(plugins.iter().filter(|it| !it.is_layer).map(|it| Pattern::new(&it.pattern)));
    }
    examine(&as_the_program(context, &program, &variables), run, &program, &unsafe_drivers)?;
    // Only the program's own process shows why a driver does not load there.
    if LOGGING.iter().all(|name| context.settings.environment.get(name).is_none()) {
        variables.push((LOG, "warn".into()));
    }

    let mut command = Command::new(&run.program[0]);
    command.args(&run.program[1..]).envs(variables);
    let command = on_loader(command, loader)?;
    if run.needs_the_layer() {
        debugged::run(context, run, command, loader)
    } else {
        Ok(cannot_run(run, exec(command)))
    }
}

/// With the status that a shell would give.
fn cannot_run(run: &Run, error: io::Error) -> ExitCode {
    complain(&format!("icd-scan: cannot run {}: {error}", run.program[0].to_string_lossy()));
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}

/// The settings as the program will read them. Its name stays out of its real environment, where its children would
/// inherit it.
fn as_the_program(context: &Context, program: &Program, variables: &Variables) -> Context {
    let mut variables = variables.clone();
    if context.settings.environment.get(PROGRAM).is_none() {
        variables.push((PROGRAM, program.names()));
    }
    #[cfg(unix)]
    if let Some(home) = own_drivers::pyopencl_home(program) {
        variables.push((discovery::settings::environment::PYOPENCL_HOME, home.into()));
    }
    context.with_variables(&variables)
}

fn leave_out(context: &Context, parts: &[report::UnsafePlugin]) -> Variables {
    let mut variables = Variables::new();
    for (name, is_layer) in [(DISABLE, false), (DISABLE_LAYERS, true)] {
        let mut disabled = Pattern::list(&context.settings.environment.text(name).unwrap_or_default());
        for part in parts.iter().filter(|part| part.is_layer == is_layer) {
            let noun = if is_layer { "layer" } else { "driver" };
            complain(&format!("icd-scan: leaving out the {noun} {}, which {}", part.pattern, part.why));
            disabled.push(Pattern::new(&part.pattern));
        }
        if !disabled.is_empty() {
            variables.push((name, Pattern::join(&disabled).into()));
        }
    }
    variables
}

/// Says which options will not do what they seem to, and refuses a choice that cannot be kept.
fn examine(context: &Context, run: &Run, program: &Program, unsafe_drivers: &[Pattern]) -> Result<()> {
    let chooses = !run.selection.is_empty() || run.safe;
    let mut has_tried_drivers = run.safe;
    if context.settings.environment.is_privileged {
        let cause = "a privileged program ignores these options; run it from an ordinary shell";
        if !run.selection.is_empty() {
            return Err(choice::refusal(cause));
        }
        if run.safe || !run.layer.is_empty() || run.needs_the_layer() {
            complain(&format!("icd-scan: {cause}"));
        }
    } else if context.loader.as_deref().is_some_and(installed::is_ocl_loader) {
        has_tried_drivers |= choice::examine(context, &run.selection, program, unsafe_drivers)?;
    } else if chooses {
        complain("icd-scan: --loader names a loader of another make, which ignores a choice of drivers or devices");
    }
    if context.timeout_is_given && !has_tried_drivers && !run.kernels.replays() {
        complain(
            "icd-scan: --timeout has no effect here: it limits the trials of --safe and --devices, not the program",
        );
    }
    Ok(())
}
