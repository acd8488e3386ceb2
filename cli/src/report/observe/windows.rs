//! The machine, on Windows.

use crate::report::model::machine::{Machine, Obstacle, User};
use icd_scan::settings::Settings;
use std::path::Path;

pub fn machine(settings: &Settings) -> Machine {
    let is_elevated = settings.environment.is_privileged;
    let user = User {
        may_edit_own_configuration: !is_elevated,
        may_edit_system_configuration: is_elevated,
        ..User::default()
    };
    Machine { user, ..Machine::default() }
}

/// Windows' own errors name a refusal, so nothing is looked up.
pub fn obstacle(_: &Path, _writes: bool) -> Option<Obstacle> {
    None
}

/// A library that nobody has asked for is run only from the system's own folder.
pub fn is_trusted(library: &Path) -> bool {
    library.starts_with(icd_scan::os::windows_folder())
}
