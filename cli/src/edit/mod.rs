//! `add`, `remove`, `disable` and `enable`.

mod add;
mod atomic;
mod commands;
#[cfg(unix)]
mod icd_files;
mod other_loader;
mod registration;
#[cfg(windows)]
mod registry;
mod scope;
mod settings_file;
mod switches;
#[cfg(windows)]
mod windows;

pub use add::add;
pub use commands::{disable, enable, remove};

/// The edits alone, for `fix`. They run no driver, and print nothing.
pub mod steps {
    pub use super::registration::{add, remove};
    pub use super::scope::Scope;
    pub use super::switches::disable;
}
