mod directory;
#[cfg(not(target_vendor = "apple"))]
mod elf;
mod lookup;
#[cfg(target_vendor = "apple")]
mod mach_o;
mod module;
mod owners;

pub use directory::list_directory;
pub(super) use libloading::os::unix as native;
pub use lookup::{is_on_library_path, started_as};
pub(super) use module::symbol;
pub use module::{Module, global_symbol};
pub use owners::{Owners, check_system_file, check_user_file};

use std::os::unix::{ffi::OsStrExt, fs::OpenOptionsExt};
use std::{ffi::OsStr, fs::File, io, path::Path, path::PathBuf};

/// Whether the process has rights that its caller lacks: setuid, setgid or file capabilities.
pub fn is_privileged() -> bool {
    // SAFETY: no preconditions.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    return unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    // SAFETY: no preconditions.
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    return unsafe { libc::issetugid() } != 0;
}

pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// The file may have become a FIFO or a terminal since it was looked at.
pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

pub(super) unsafe fn open_native(path: &Path) -> Result<native::Library, libloading::Error> {
    // SAFETY: the caller accepts that constructors run.
    unsafe { native::Library::open(Some(path), native::RTLD_LAZY | native::RTLD_LOCAL) }
}

/// Has the kernel read a word, which it answers with `EFAULT` where we would crash. Requeueing no waiters changes
/// nothing, needs no file descriptor, and passes every seccomp filter.
#[cfg(any(target_os = "linux", target_os = "android"))]
pub(super) fn is_readable(address: usize) -> bool {
    let (operation, other) = (libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG, 0u32);
    // SAFETY: the kernel checks both addresses, and writes to neither.
    let result = unsafe { libc::syscall(libc::SYS_futex, address, operation, 0, 0usize, &raw const other, 0) };
    result >= 0 || io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT)
}

/// Has the kernel copy a byte into a socket, which it answers with `EFAULT` where we would crash.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
pub(super) fn is_readable(address: usize) -> bool {
    use std::os::{fd::AsRawFd, unix::net::UnixStream};
    // SAFETY: the kernel checks the address.
    UnixStream::pair().is_ok_and(|(near, _far)| unsafe { libc::write(near.as_raw_fd(), address as _, 1) } == 1)
}
