//! Registrations on Unix: one `.icd` file each.

use super::{atomic, user_folder};
use crate::WrongUse;
use anyhow::{Context, Result, bail, ensure};
use icd_scan::settings::{Settings, Source};
use icd_scan::{discovery::Candidate, pattern::Pattern, text};
use std::{fs, path::Path, path::PathBuf};

fn folder(settings: &Settings, is_system: bool) -> Result<PathBuf> {
    if is_system {
        settings.places.system_vendors.first().cloned().context("this build has no system folder for drivers")
    } else {
        Ok(user_folder(settings)?.join("vendors"))
    }
}

/// Returns the place, for people.
pub fn add(
    settings: &Settings,
    registered: &[Candidate],
    library: &Path,
    name: &str,
    is_system: bool,
) -> Result<String> {
    if name.contains(['/', ',', '*']) {
        bail!(WrongUse(format!("`{name}` cannot be a driver's name; give one with --name, free of `/`, `,` and `*`")));
    }
    let line = library.as_os_str().as_encoded_bytes();
    ensure!(text::library_line(line).is_ok_and(|read| read == line), "an .icd file cannot hold the path {library:?}");

    let folder = folder(settings, is_system)?;
    let file = folder.join(format!("{}.icd", name.trim_end_matches(".icd")));
    let _lock = atomic::enter(&folder)?;
    // A file of the same name elsewhere would be hidden by this one, or hide it.
    let namesake = registered.iter().find_map(|known| match &known.source {
        Source::File(other) if other.file_name() == file.file_name() && known.library != library => Some(other),
        _ => None,
    });
    if let Some(taken) = namesake.or(file.symlink_metadata().is_ok().then_some(&file)) {
        bail!("{} exists already; nothing was changed (--name picks another name)", taken.display());
    }
    atomic::write(&file, &[line, b"\n"].concat())?;
    Ok(file.display().to_string())
}

/// Returns the places that it removed.
pub fn remove(settings: &Settings, name: &Pattern, is_system: bool) -> Result<Vec<String>> {
    let Ok(entries) = fs::read_dir(folder(settings, is_system)?) else { return Ok(Vec::new()) };
    let files = entries
        .map_while(Result::ok)
        .map(|entry| entry.path())
        .filter(|file| file.extension().is_some_and(|e| e == "icd"));
    let mut named: Vec<_> = files.filter(|file| Candidate::from_file(file, false).is_named(name)).collect();
    // A file's own name is more exact than that of its library, which another file may name too.
    if let Some(exact) = named.iter().find(|file| file.file_stem().is_some_and(|stem| stem == name.as_str())) {
        named = vec![exact.clone()];
    }
    let delete = |file: &PathBuf| {
        fs::remove_file(file)
            .with_context(|| format!("cannot remove {}", file.display()))
            .map(|()| file.display().to_string())
    };
    named.iter().map(delete).collect()
}
