//! The `icd-scan` and `cllayerinfo` commands. A driver's or a layer's code only ever runs in a child process.

mod arguments;
mod check;
mod child;
mod edit;
mod installed;
mod output;
mod probe;
mod run;
mod scan;

use anyhow::Result;
use arguments::{Arguments, Command, LayerInfoArguments};
use clap::{CommandFactory, Parser};
use icd_scan::discovery::{self, Search};
use icd_scan::settings::{Environment, Settings};
use std::{path::PathBuf, process::ExitCode};

/// A mistake in the command line, which ends the command with status 2.
#[derive(Debug)]
struct WrongUse(String);

impl std::fmt::Display for WrongUse {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongUse {}

/// What every subcommand works from.
struct Context {
    settings: Settings,
    /// The canonical path of the loader that the command speaks for.
    loader: Option<PathBuf>,
    children: child::Runner,
}

impl Context {
    fn new(options: &arguments::Options) -> Result<Self> {
        let loader = installed::own_loader(options.loader.as_deref())?;
        Ok(Context {
            settings: Settings::read(Environment::of_process()),
            loader,
            children: child::Runner::new(options.timeout),
        })
    }

    fn drivers(&self) -> Search {
        discovery::drivers(&self.settings, &|| self.loader.clone())
    }

    /// What is registered, whatever this shell's variables narrow it to.
    fn registered_drivers(&self) -> Search {
        let is_kept = |name: &str| !icd_scan::settings::environment::STEERING.contains(&name);
        let lookup = |name: &str| is_kept(name).then(|| std::env::var_os(name)).flatten();
        let settings = Settings::read(Environment::new(self.settings.environment.is_privileged, &lookup));
        discovery::drivers(&settings, &|| self.loader.clone())
    }
}

pub fn icd_scan_main() -> ExitCode {
    child::serve_if_asked();
    finish("icd-scan", dispatch(Arguments::parse()))
}

pub fn cllayerinfo_main() -> ExitCode {
    child::serve_if_asked();
    let arguments = LayerInfoArguments::parse();
    finish("cllayerinfo", Context::new(&arguments.options).and_then(|context| scan::print_layer_info(&context)))
}

fn dispatch(arguments: Arguments) -> Result<ExitCode> {
    let context = || Context::new(&arguments.options);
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
            clap_mangen::generate_to(Arguments::command(), &folder)?;
            clap_mangen::generate_to(LayerInfoArguments::command(), &folder)?;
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
