//! The command line. The help, the man pages and the completions all come from here.

mod check;
mod edit;
mod replay;
mod report;
mod run;
mod why;

pub use check::*;
pub use edit::*;
pub use replay::*;
pub use report::*;
pub use run::*;
pub use why::*;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use std::{path::PathBuf, time::Duration};

const EXAMPLES: &str = "\
Examples:
  # Which devices do programs get, and why no more?
  icd-scan
  # Why does this one program get fewer?
  icd-scan why -- python3 train.py
  # Mend what can be mended
  icd-scan fix
  # Register a driver, without root
  icd-scan add libnvidia-opencl.so.1
  # Keep a driver out of all programs
  icd-scan disable rusticl
  # Show one program only the GPUs
  icd-scan run --devices gpu -- clinfo -l
  # Test a driver against cl_khr_icd
  icd-scan check ./libmydriver.so

Exit status:
  0  programs will find a usable device
  1  they will not
  2  wrong use";

/// Shows the OpenCL drivers and devices that programs will find, and why others are missing
#[derive(Parser)]
#[command(name = "icd-scan", version, after_help = EXAMPLES, max_term_width = 80)]
pub struct Arguments {
    #[command(flatten)]
    pub report: Report,
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    pub command: Option<Command>,
}

/// Lists the OpenCL layers that programs will load, first called first
#[derive(Parser)]
#[command(name = "cllayerinfo", version)]
pub struct LayerInfoArguments {
    #[command(flatten)]
    pub options: Options,
}

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Args)]
pub struct Options {
    /// The loader to report on or to run with, in place of the usual one
    #[arg(long, global = true, value_name = "PATH", value_hint = ValueHint::FilePath)]
    pub loader: Option<PathBuf>,
    /// How long a driver, a layer or a replayed kernel may take before it counts as hung [default: 20]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a program, and say why it gets other devices than a plain process
    Why(Why),
    /// Take the steps that the report has tried, and show the result
    Fix(Fix),
    /// Try a driver or a layer, and register it
    Add(Add),
    /// Delete a driver's or a layer's registration
    Remove(Target),
    /// Keep a driver or a layer from being loaded
    Disable(Switch),
    /// Undo `disable`, or lift the system's
    Enable(Switch),
    /// Run a program on this loader, and pass on its exit status
    Run(Box<Run>),
    /// Run kept kernel launches again: check, compare, time or export them
    Replay(Box<Replay>),
    /// Test drivers against cl_khr_icd
    Check(Check),
    /// Print a shell's completion script
    Completions { shell: Shell },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Elvish,
    Fish,
    Powershell,
    Zsh,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above zero")
}
