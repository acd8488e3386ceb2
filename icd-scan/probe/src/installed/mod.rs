//! The libraries that are on this machine, found without running any.

#[cfg(unix)]
pub mod unix;
#[cfg(windows)]
pub mod windows;

#[cfg(unix)]
pub use unix::find_program;
#[cfg(windows)]
pub use windows::find_program;

use anyhow::{Context, Result};
use discovery::os::is_bare_name;
use object::{Architecture, Object};
use std::{env, fs, path::Path, path::PathBuf};
use terminal::WrongUse;

pub const LOADER_NAME: &str = if cfg!(windows) {
    "OpenCL.dll"
} else if cfg!(target_vendor = "apple") {
    "libOpenCL.1.dylib"
} else if cfg!(target_os = "android") {
    "libOpenCL.so"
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

/// The name that the linker uses, and that many programs open.
pub fn unversioned_loader_name() -> String {
    format!("{}OpenCL{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX)
}

/// This program's file.
pub fn own_file() -> Result<PathBuf> {
    // Linux answers the first through /proc, which a chroot may lack.
    env::current_exe().ok().or_else(file_as_started).context("cannot find this program's own file")
}

#[cfg(target_os = "linux")]
fn file_as_started() -> Option<PathBuf> {
    // SAFETY: no preconditions.
    let name = unsafe { libc::getauxval(libc::AT_EXECFN) } as *const libc::c_char;
    if name.is_null() {
        return None;
    }
    // SAFETY: the kernel keeps the name that was given to `execve` on the first stack, with a NUL.
    let name = unsafe { std::ffi::CStr::from_ptr(name) };
    fs::canonicalize(discovery::os::path_from_bytes(name.to_bytes())).ok()
}

#[cfg(not(target_os = "linux"))]
fn file_as_started() -> Option<PathBuf> {
    None
}

/// The loader that was asked for, or else this project's own beside the command, in an installation or a build folder.
pub fn own_loader(asked_for: Option<&Path>) -> Result<Option<PathBuf>> {
    let names = [LOADER_NAME, &unversioned_loader_name()];
    if let Some(path) = asked_for {
        let mut files = [path.to_owned()].into_iter().chain(names.map(|name| path.join(name)));
        return match files.find(|file| file.is_file()) {
            Some(file) => Ok(Some(canonical(&file))),
            None => Err(WrongUse(format!("there is no loader at {}", path.display())).into()),
        };
    }
    let mut files = own_folders()?.into_iter().flat_map(|folder| names.map(|name| folder.join(name)));
    Ok(files.find(|file| is_ocl_loader(file)).map(|file| canonical(&file)))
}

/// A library that is installed for the command alone, such as the debug layer.
pub fn private_file(name: &str) -> Option<PathBuf> {
    let mut files = own_folders().ok()?.into_iter().map(|folder| folder.join(name));
    files.find(|file| file.is_file()).map(|file| canonical(&file))
}

/// Where this installation or build has its libraries: those for all programs first, and then the command's own.
fn own_folders() -> Result<Vec<PathBuf>> {
    let command = own_file()?;
    let relative = option_env!("OCL_LOADER_LIBDIR_FROM_BINDIR").into_iter().chain([".", "../lib", "../lib64"]);
    let public: Vec<_> = relative.map(|folder| command.with_file_name(folder)).collect();
    let private: Vec<_> = public.iter().map(|folder| folder.join("ocl-loader")).collect();
    Ok([public, private].concat())
}

/// Whether a program's file has a loader of another make linked into it. Only a loader asks drivers for that function,
/// and only one that is linked in does without the library's name.
pub fn has_static_loader(program: &[u8]) -> bool {
    let has = |text: &[u8]| find_bytes(program, text).is_some();
    let is_loader = has(b"clIcdGetPlatformIDsKHR") && has(b"OpenCL/vendors") && !program.starts_with(b"#!");
    is_loader && !has(b"libOpenCL.so") && !has(discovery::LOADER_VENDOR)
}

pub fn is_ocl_loader(file: &Path) -> bool {
    read_loader(file).is_some_and(|bytes| find_bytes(&bytes, discovery::LOADER_VENDOR).is_some())
}

/// A library's content, unless it is too large for a loader. A vendor's whole driver may have a loader's name.
pub fn read_loader(file: &Path) -> Option<Vec<u8>> {
    let metadata = fs::metadata(file).ok()?;
    if !metadata.is_file() || metadata.len() > 64 << 20 {
        return None;
    }
    fs::read(file).ok()
}

pub fn find_bytes(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    memchr::memmem::find(bytes, wanted)
}

/// The folder of `.icd` files that a loader names among its strings.
///
/// Code may stand right before the string, with no NUL between. So the path begins at the first slash from which the
/// installation's prefix exists.
pub fn vendor_folder_in(library: &[u8]) -> Option<PathBuf> {
    let names_it = |string: &&[u8]| string.strip_suffix(b"/").unwrap_or(string).ends_with(b"/OpenCL/vendors");
    let string = library.split(|&byte| byte == 0).find(names_it)?;
    let starts = (0..string.len()).filter(|&at| string[at] == b'/');
    let mut folders = starts.filter_map(|at| std::str::from_utf8(&string[at..]).ok()).map(Path::new);
    let folder = folders.find(|folder| folder.ancestors().nth(3).is_some_and(Path::is_dir))?;
    Some(folder.components().collect())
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
        SearchPath([Self::of_variable().0, Self::of_system().0].concat())
    }

    pub fn of_variable() -> Self {
        SearchPath(discovery::settings::environment::path_list(&env::var_os(PATH_VARIABLE).unwrap_or_default()))
    }

    #[cfg(unix)]
    pub fn of_system() -> Self {
        // In every format of glibc's cache, each library's path stands as a C string.
        let cache = fs::read("/etc/ld.so.cache").unwrap_or_default();
        let strings = cache.split(|&byte| byte == 0).filter_map(|bytes| std::str::from_utf8(bytes).ok());
        let cached = strings.filter(|text| text.starts_with('/') && text.contains(".so"));
        let cached = cached.filter_map(|library| Path::new(library).parent());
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

/// A library's architecture, if it is not this program's.
pub fn foreign_architecture(library: &Path) -> Option<Architecture> {
    let (theirs, ours) = (architecture(library)?, architecture(&own_file().ok()?)?);
    (theirs != ours).then_some(theirs)
}

fn architecture(file: &Path) -> Option<Architecture> {
    // SAFETY: the bytes are only parsed, with checked bounds. Reading them would copy the whole table of symbols.
    let bytes = unsafe { memmap2::Mmap::map(&fs::File::open(file).ok()?) }.ok()?;
    Some(object::File::parse(&*bytes).ok()?.architecture())
}

/// A library from the command line, in a form that means the same from any folder. A bare name stays bare unless it
/// is a file here, so that it survives the driver's upgrades.
pub fn library_argument(library: &Path) -> Result<PathBuf> {
    if library.is_file() {
        Ok(std::path::absolute(library)?)
    } else if is_bare_name(library) {
        Ok(library.to_owned())
    } else {
        Err(WrongUse(format!("there is no library at {}", library.display())).into())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_loaders_folder_is_read_from_its_strings() {
        let folder = |library: &[u8]| vendor_folder_in(library).map(|folder| folder.display().to_string());
        assert_eq!(folder(b"\0\x48/\xc4\xc3/etc/OpenCL/vendors/\0.icd\0").unwrap(), "/etc/OpenCL/vendors");
        assert_eq!(folder(b"x\0/usr/etc/OpenCL/vendors\0\0\0").unwrap(), "/usr/etc/OpenCL/vendors");
        assert_eq!(folder(b"\0a whole driver\0"), None);
    }
}
