//! The arguments of the commands that change the configuration.

use clap::{Args, ValueHint, builder::NonEmptyStringValueParser};
use std::path::PathBuf;

#[derive(Args)]
pub struct Add {
    /// A path, or a file name on the library path
    #[arg(value_hint = ValueHint::FilePath)]
    pub library: PathBuf,
    /// The name to register it under, in place of the library's
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    pub name: Option<String>,
    /// Register it even if it does not work now
    #[arg(long)]
    pub force: bool,
    /// Change the system's configuration, not your own
    #[arg(long)]
    pub system: bool,
}

#[derive(Args)]
pub struct Target {
    /// A driver's name, as the report shows it
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub name: String,
    /// Change the system's configuration, not your own
    #[arg(long)]
    pub system: bool,
}
