//! From settings to the libraries that may be drivers or layers. Nothing is opened here.

mod choice;
#[cfg(unix)]
mod directories;
pub mod windows;

use crate::settings::{Settings, Source, environment};
use crate::{Skip, order::Rank};
use std::{fmt, path::Path, path::PathBuf};

#[derive(Debug)]
pub struct Candidate {
    pub source: Source,
    /// As it is given to the system's library loader. Empty if the source names none.
    pub library: PathBuf,
    pub rank: Rank,
    /// Why it is not to be opened.
    pub skip: Option<Skip>,
}

/// A place that was searched, or why it was not.
#[derive(Debug)]
pub struct Place {
    pub source: Source,
    pub skip: Option<Skip>,
}

#[derive(Debug, Default)]
pub struct Search {
    pub places: Vec<Place>,
    /// In the order of discovery.
    pub candidates: Vec<Candidate>,
}

/// `loader` gives the loader's own file, and is called only if the folder beside that is searched.
pub fn drivers(settings: &Settings, loader: &dyn Fn() -> Option<PathBuf>) -> Search {
    let mut search = Search::default();
    search.add_variable(settings, environment::FILENAMES);
    search.candidates.iter_mut().for_each(|candidate| candidate.rank.is_sortable = false);
    #[cfg(unix)]
    directories::add_drivers(&mut search, settings, loader);
    #[cfg(windows)]
    {
        let _ = loader;
        windows::add_drivers(&mut search, &crate::os::LiveSystem);
    }
    search.candidates.iter_mut().for_each(|candidate| choice::apply(settings, candidate));
    search
}

/// From the bottom of the chain to its top.
pub fn layers(settings: &Settings) -> Search {
    let mut search = Search::default();
    #[cfg(unix)]
    directories::add_layers(&mut search, settings);
    #[cfg(windows)]
    windows::add_layers(&mut search, &crate::os::LiveSystem);
    search.add_variable(settings, environment::LAYERS);
    search
}

impl Search {
    fn add_variable(&mut self, settings: &Settings, name: &'static str) {
        let libraries = settings.environment.paths(name).into_iter();
        self.candidates.extend(libraries.map(|library| Candidate::new(Source::Variable(name), Ok(library))));
    }

    fn add_place(&mut self, source: Source, skip: Option<Skip>) {
        match &skip {
            None => log::debug!("searching {source}"),
            Some(skip) if skip.is_absence() => log::debug!("{source} does not exist"),
            Some(skip) => skip.log(&source),
        }
        self.places.push(Place { source, skip });
    }
}

impl Candidate {
    pub fn new(source: Source, library: Result<PathBuf, Skip>) -> Self {
        let (library, skip) = match library {
            Ok(library) => (library, None),
            Err(skip) => (PathBuf::new(), Some(skip)),
        };
        Candidate { source, library, rank: Rank { selection: 0, is_sortable: true }, skip }
    }

    /// Reads an `.icd` or `.lay` file.
    pub fn from_file(file: &Path, is_privileged: bool) -> Self {
        let library = crate::text::read_file(file).and_then(|bytes| {
            Ok(locate(crate::os::path_from_bytes(crate::text::library_line(&bytes)?), file, is_privileged))
        });
        Candidate::new(Source::File(file.to_owned()), library)
    }
}

/// A relative path with a slash is tried from the file's folder, and then as written.
fn locate(library: PathBuf, file: &Path, is_privileged: bool) -> PathBuf {
    let written = library.as_os_str().as_encoded_bytes();
    if library.is_absolute() || written.starts_with(b"$") || !written.contains(&b'/') {
        return library;
    }
    let beside = file.with_file_name("").join(&library);
    if is_privileged || beside.exists() || !library.exists() { beside } else { library }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.library.as_os_str().is_empty() {
            self.source.fmt(f)
        } else {
            write!(f, "{} (from {})", self.library.display(), self.source)
        }
    }
}
