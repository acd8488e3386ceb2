//! Registrations on Windows: values of one key, which is the whole machine's with or without `--system`.

use anyhow::{Context, Result};
use icd_scan::discovery::{Candidate, windows::System, windows::VENDORS_KEY};
use icd_scan::settings::{Settings, Source};
use icd_scan::{os::LiveSystem, pattern::Pattern};
use std::path::{Path, PathBuf};
use windows_registry::{Key, LOCAL_MACHINE};

fn key() -> Result<Key> {
    LOCAL_MACHINE
        .create(VENDORS_KEY)
        .with_context(|| format!(r"cannot write HKLM\{VENDORS_KEY}; it takes an administrator"))
}

/// Returns the place, for people. A driver's name is that of its library.
pub fn add(_: &Settings, _: &[Candidate], library: &Path, _name: &str, _is_system: bool) -> Result<String> {
    key()?.set_u32(library.to_str().context("the path is not valid Unicode")?, 0)?;
    Ok(format!(r"HKLM\{VENDORS_KEY}"))
}

/// Returns the places that it removed.
pub fn remove(_: &Settings, name: &Pattern, _is_system: bool) -> Result<Vec<String>> {
    let is_named =
        |library: &PathBuf| Candidate::new(Source::System(String::new()), Ok(library.clone())).is_named(name);
    let delete = |library: PathBuf| {
        key()?.remove_value(library.to_string_lossy())?;
        Ok(format!(r"{} from HKLM\{VENDORS_KEY}", library.display()))
    };
    LiveSystem
        .machine_values(VENDORS_KEY)
        .into_iter()
        .map(|(library, _)| library)
        .filter(is_named)
        .map(delete)
        .collect()
}
