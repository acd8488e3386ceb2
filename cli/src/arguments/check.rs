//! The arguments of `check`.

use clap::{Args, ValueHint};
use std::path::PathBuf;

#[derive(Args)]
pub struct Check {
    /// A library, an .icd file or a registered name; all registered drivers if none is given
    #[arg(value_name = "DRIVER", value_hint = ValueHint::FilePath)]
    pub drivers: Vec<PathBuf>,
    /// List the rules, and run none
    #[arg(long, conflicts_with_all = ["drivers", "junit"])]
    pub list: bool,
    /// Run only these rules, such as 'objects.*'
    #[arg(long, value_name = "PATTERNS")]
    pub only: Vec<String>,
    /// Report these rules' failures, but do not count them
    #[arg(long, value_name = "PATTERNS")]
    pub waive: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub junit: Option<PathBuf>,
}
