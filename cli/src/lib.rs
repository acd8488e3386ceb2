//! The `icd-scan` and `cllayerinfo` commands. A driver's or a layer's code only ever runs in a child process.

mod arguments;
mod check;
mod child;
mod context;
mod edit;
mod installed;
mod manuals;
mod output;
mod probe;
mod run;
mod scan;
mod wrong_use;

use anyhow::Result;
use arguments::{Arguments, Command, LayerInfoArguments};
use clap::{CommandFactory, Parser};
use child::{Job, Reply, Runner};
use context::Context;
use std::{path::Path, process::ExitCode};
use wrong_use::WrongUse;

pub fn icd_scan_main() -> ExitCode {
    child::serve_if_asked(work_as_child);
    finish("icd-scan", dispatch(Arguments::parse()))
}

pub fn cllayerinfo_main() -> ExitCode {
    child::serve_if_asked(work_as_child);
    let arguments = LayerInfoArguments::parse();
    finish("cllayerinfo", new_context(&arguments.options).and_then(|context| scan::print_layer_info(&context)))
}

fn work_as_child(job: Job) -> Reply {
    match job {
        Job::Drivers(libraries) => Reply::new(&probe::drivers(&libraries), true),
        Job::Layer { library, loader } => Reply::new(&probe::layer(library.as_ref(), loader), true),
        Job::Locate(name) => Reply::new(&probe::locate(name.as_ref()), true),
        Job::Check(request) => Reply::new(&true, check::serve(request)),
        Job::Rule { id, library, loader } => {
            let (judgement, exits_in_full) = check::judge(&id, library.as_ref(), loader.as_deref().map(Path::new));
            Reply::new(&judgement, exits_in_full)
        }
    }
}

fn new_context(options: &arguments::Options) -> Result<Context> {
    let loader = installed::own_loader(options.loader.as_deref())?;
    let children = Runner::new(options.timeout.unwrap_or(arguments::DEFAULT_TIMEOUT));
    Ok(Context {
        loader_is_given: options.loader.is_some(),
        timeout_is_given: options.timeout.is_some(),
        ..Context::new(loader, children)
    })
}

fn dispatch(arguments: Arguments) -> Result<ExitCode> {
    let context = || new_context(&arguments.options);
    let Some(command) = arguments.command else { return scan::command(&context()?, arguments.json) };
    if arguments.json {
        return Err(WrongUse("--json before a subcommand has no meaning".into()).into());
    }
    match command {
        Command::Add(add) => edit::add(&context()?, &add),
        Command::Remove(target) => edit::remove(&context()?, &target),
        Command::Disable(target) => edit::disable(&context()?, &target),
        Command::Enable(target) => edit::enable(&context()?, &target),
        Command::Run(run) => run::command(&context()?, &run),
        Command::Check(check) => check::command(&context()?, &check),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "icd-scan", &mut script);
            output::print(&String::from_utf8(script)?).map(|()| ExitCode::SUCCESS)
        }
        Command::Manuals { folder } => {
            manuals::write_all(Arguments::command(), &folder)?;
            manuals::write_all(LayerInfoArguments::command(), &folder)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn finish(command: &str, outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        output::complain(&format!("{command}: {error:#}"));
        ExitCode::from(if error.is::<WrongUse>() { 2 } else { 1 })
    })
}
