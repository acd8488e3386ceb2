//! The libraries that are on this machine, found without running any.

use crate::WrongUse;
use anyhow::Result;
use icd_scan::os::is_bare_name;
use object::{Architecture, Object};
use std::{env, fs, path::Path, path::PathBuf};

pub const LOADER_NAME: &str = if cfg!(windows) {
    "OpenCL.dll"
} else if cfg!(target_vendor = "apple") {
    "libOpenCL.1.dylib"
} else {
    "libOpenCL.so.1"
};
pub const PATH_VARIABLE: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_vendor = "apple") {
    "DYLD_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// The loader that was asked for, or else this project's own beside the command, in an installation or a build folder.
pub fn own_loader(asked_for: Option<&Path>) -> Result<Option<PathBuf>> {
    let names = [LOADER_NAME, &format!("{}OpenCL{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX)];
    if let Some(path) = asked_for {
        let file = [path.to_owned()].into_iter().chain(names.map(|name| path.join(name))).find(|file| file.is_file());
        return Ok(Some(canonical(
            &file.ok_or_else(|| WrongUse(format!("there is no loader at {}", path.display())))?,
        )));
    }
    let command = env::current_exe()?;
    let folders = option_env!("OCL_LOADER_LIBDIR_FROM_BINDIR").into_iter().chain([".", "../lib", "../lib64"]);
    let mut files = folders.flat_map(|folder| names.map(|name| command.with_file_name(folder).join(name)));
    Ok(files.find(|file| is_ocl_loader(file)).map(|file| canonical(&file)))
}

pub fn is_ocl_loader(file: &Path) -> bool {
    let mark = icd_scan::LOADER_VENDOR;
    file.is_file() && fs::read(file).is_ok_and(|bytes| bytes.windows(mark.len()).any(|window| window == mark))
}

/// Without the `\\?\` that Windows adds, which its library loader does not take everywhere.
pub fn canonical(path: &Path) -> PathBuf {
    (if cfg!(windows) { std::path::absolute(path) } else { fs::canonicalize(path) }).unwrap_or(path.to_owned())
}

/// Whether the system's library loader takes two paths for one library.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    let identity = |path| {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
    };
    #[cfg(windows)]
    let identity = |path| fs::canonicalize(path).ok();
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// The folders that are searched for a bare name, roughly in order.
pub struct SearchPath(pub Vec<PathBuf>);

impl SearchPath {
    pub fn of_process() -> Self {
        let listed = icd_scan::settings::environment::path_list(&env::var_os(PATH_VARIABLE).unwrap_or_default());
        SearchPath([listed, Self::of_system().0].concat())
    }

    #[cfg(unix)]
    pub fn of_system() -> Self {
        let cache = std::process::Command::new("/sbin/ldconfig").arg("-p").output().map(|output| output.stdout);
        let cache = crate::output::lossy(&cache.unwrap_or_default());
        let cached = cache.lines().filter_map(|line| Path::new(line.split_once(" => ")?.1).parent());
        let folders = cached.chain(["/usr/local/lib", "/usr/lib64", "/usr/lib", "/lib"].map(Path::new));
        SearchPath(folders.collect::<indexmap::IndexSet<_>>().into_iter().map(Path::to_owned).collect())
    }

    #[cfg(windows)]
    pub fn of_system() -> Self {
        SearchPath(env::var_os("SystemRoot").map(|root| Path::new(&root).join("System32")).into_iter().collect())
    }

    /// Each file that a library's name or path could mean.
    pub fn find(&self, library: impl AsRef<Path>) -> Vec<PathBuf> {
        let mut found: Vec<PathBuf> = Vec::new();
        for file in self.0.iter().map(|folder| folder.join(&library)).filter(|file| file.is_file()) {
            if !found.iter().any(|known| is_same_file(known, &file)) {
                found.push(file);
            }
        }
        found
    }

    /// The file that a driver's registration most likely means.
    pub fn resolve(&self, library: &Path) -> Option<PathBuf> {
        if !is_bare_name(library) {
            return library.is_file().then(|| library.to_owned());
        }
        self.find(library).into_iter().min_by_key(|file| foreign_architecture(file).is_some())
    }
}

fn inspect<T>(file: &Path, read: impl FnOnce(object::File<&object::ReadCache<fs::File>>) -> Option<T>) -> Option<T> {
    read(object::File::parse(&object::ReadCache::new(fs::File::open(file).ok()?)).ok()?)
}

/// A library's architecture, if it is not this program's.
pub fn foreign_architecture(library: &Path) -> Option<Architecture> {
    let architecture = |file: &Path| inspect(file, |file| Some(file.architecture()));
    architecture(library)
        .filter(|theirs| architecture(&env::current_exe().unwrap_or_default()).is_some_and(|ours| ours != *theirs))
}

/// A DLL that `library` imports and that is nowhere to be found, since Windows does not say which.
pub fn missing_import(library: &Path, search_path: &SearchPath) -> Option<String> {
    inspect(library, |file| {
        let mut names = file.imports().ok()?.into_iter().map(|import| crate::output::lossy(import.library()));
        let is_virtual = |name: &str| name.starts_with("api-ms-") || name.starts_with("ext-ms-");
        names.find(|name| {
            !is_virtual(name) && !library.with_file_name(name).exists() && search_path.find(name).is_empty()
        })
    })
}

/// A library from the command line, in a form that means the same from any folder. A bare name stays bare unless it
/// is a file here, so that it survives the driver's upgrades.
pub fn library_argument(library: &Path) -> Result<PathBuf> {
    match library.is_file() {
        true => Ok(std::path::absolute(library)?),
        false if is_bare_name(library) => Ok(library.to_owned()),
        false => Err(WrongUse(format!("there is no library at {}", library.display())).into()),
    }
}
