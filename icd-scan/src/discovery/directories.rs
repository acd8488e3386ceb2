//! Discovery on Unix: directories of `.icd` and `.lay` files.

use super::{Candidate, Search};
use crate::settings::{Settings, Source, environment};
use crate::{Skip, os::Owners};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::{fs, path::Path, path::PathBuf};

struct Directory {
    path: PathBuf,
    /// For a place that nobody named: who may own it, and how many levels, from itself up, they must own.
    implicit: Option<(Owners, usize)>,
}

/// The file that holds each name, and so hides that name in later directories.
type Claims = BTreeMap<OsString, PathBuf>;

pub fn add_drivers(search: &mut Search, settings: &Settings, loader: &dyn Fn() -> Option<PathBuf>) {
    if settings.environment.get(environment::VENDORS).is_none() {
        return add_directories(search, settings, &vendor_directories(settings, loader), ".icd");
    }
    for item in listed_paths(settings, environment::VENDORS) {
        let written = item.as_os_str().as_encoded_bytes();
        if item.is_dir() || written.ends_with(b"/") {
            add_directories(search, settings, &[Directory::named(item)], ".icd");
        } else if written.ends_with(b".icd") {
            let directories = if written.contains(&b'/') { Vec::new() } else { vendor_directories(settings, loader) };
            let registered = directories.iter().find_map(|directory| {
                let file = directory.path.join(&item);
                (file.exists() && directory.check_trust().is_ok()).then(|| directory.read(file, settings))
            });
            search.candidates.push(registered.unwrap_or_else(|| Candidate::from_file(&item, false)));
        } else {
            search.candidates.push(Candidate::new(Source::Variable(environment::VENDORS), Ok(item)));
        }
    }
}

pub fn add_layers(search: &mut Search, settings: &Settings) {
    let mut paths = listed_paths(settings, environment::LAYER_PATH);
    if paths.is_empty() {
        paths.push(settings.places.system.join("layers"));
    }
    add_directories(search, settings, &paths.into_iter().map(Directory::named).collect::<Vec<_>>(), ".lay");
}

/// Other loaders take these variables as one path, which may have a colon in it.
fn listed_paths(settings: &Settings, name: &str) -> Vec<PathBuf> {
    match settings.environment.get(name) {
        Some(whole) if whole.as_encoded_bytes().contains(&b':') && Path::new(whole).exists() => vec![whole.into()],
        _ => settings.environment.paths(name),
    }
}

fn vendor_directories(settings: &Settings, loader: &dyn Fn() -> Option<PathBuf>) -> Vec<Directory> {
    let listed = listed_paths(settings, environment::VENDOR_PATH);
    if !listed.is_empty() {
        return listed.into_iter().map(Directory::named).collect();
    }
    let system = &settings.places.system_vendors;
    let loader = if settings.environment.is_privileged { None } else { loader() };
    let owners = Owners::with_owner_of(loader.as_deref());
    let user = settings.places.user.as_ref().map(|user| (user.join("vendors"), 2));
    let beside = loader.as_ref().and_then(|file| Some((file.parent()?.parent()?.join("etc/OpenCL/vendors"), 3)));
    let implicit = user.into_iter().chain(beside).filter(|(path, _)| !system.contains(path));
    let implicit = implicit.map(|(path, levels)| Directory { path, implicit: Some((owners, levels)) });
    implicit.chain(system.iter().cloned().map(Directory::named)).collect()
}

fn add_directories(search: &mut Search, settings: &Settings, directories: &[Directory], extension: &str) {
    let mut claims = Claims::new();
    for directory in directories {
        let (names, skip) = match directory.list(extension) {
            Ok(names) => (names, None),
            Err(skip) => (Vec::new(), Some(skip)),
        };
        search.add_place(Source::File(directory.path.clone()), skip);
        for name in names {
            let file = directory.path.join(&name);
            if let Some(earlier) = claims.get(&name) {
                search.candidates.push(Candidate::new(Source::File(file), Err(Skip::Hidden(earlier.clone()))));
                continue;
            }
            let candidate = directory.read(file.clone(), settings);
            // Junk claims nothing, so it cannot hide a good driver.
            if matches!(candidate.skip, None | Some(Skip::Empty)) {
                claims.insert(name, file);
            }
            search.candidates.push(candidate);
        }
    }
}

impl Directory {
    fn named(path: PathBuf) -> Self {
        Directory { path, implicit: None }
    }

    fn check_trust(&self) -> Result<(), Skip> {
        let Some((owners, levels)) = self.implicit else { return Ok(()) };
        self.path.ancestors().take(levels).try_for_each(|folder| owners.check(folder))
    }

    fn list(&self, extension: &str) -> Result<Vec<OsString>, Skip> {
        self.check_trust()?;
        let names = fs::read_dir(&self.path)?.map_while(Result::ok).map(|entry| entry.file_name());
        let mut names: Vec<_> = names.filter(|name| name.as_encoded_bytes().ends_with(extension.as_bytes())).collect();
        names.sort_unstable();
        Ok(names)
    }

    fn read(&self, file: PathBuf, settings: &Settings) -> Candidate {
        let mut candidate = Candidate::from_file(&file, settings.environment.is_privileged);
        if let (None | Some(Skip::Empty), Some((owners, _))) = (&candidate.skip, self.implicit) {
            candidate.skip = owners.check(&file).err().or(candidate.skip);
        }
        candidate
    }
}
