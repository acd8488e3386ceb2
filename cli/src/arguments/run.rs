//! The arguments of `run`.

use clap::{Args, ValueHint};
use std::{ffi::OsString, path::PathBuf};

#[derive(Args)]
pub struct Run {
    /// Only these drivers, in this order
    #[arg(long, value_name = "PATTERNS")]
    pub select: Vec<String>,
    /// Never these drivers
    #[arg(long, value_name = "PATTERNS")]
    pub disable: Vec<String>,
    /// Only these devices: gpu, cpu, accelerator, all, a UUID or a name pattern
    #[arg(long, value_name = "PATTERNS")]
    pub devices: Vec<String>,
    /// Add a layer; the last is called first
    #[arg(long, value_name = "LIBRARY", value_hint = ValueHint::FilePath)]
    pub layer: Vec<PathBuf>,
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub program: Vec<OsString>,
}
