//! Writes a file so that a reader sees all of the old one or all of the new.

use anyhow::{Context, Result};
use std::{fs, io::Write, path::Path};

/// Creates a folder as the loader will trust it, whatever the umask. While the result lives, no other `icd-scan`
/// edits the folder.
#[cfg(unix)]
pub fn enter(folder: &Path) -> Result<fs::File> {
    use std::os::{fd::AsRawFd, unix::fs::PermissionsExt};
    let open = || -> std::io::Result<fs::File> {
        let new: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        fs::create_dir_all(folder)?;
        new.iter().try_for_each(|folder| fs::set_permissions(folder, fs::Permissions::from_mode(0o755)))?;
        fs::File::open(folder)
    };
    let handle = open().with_context(|| format!("cannot create {}", folder.display()))?;
    // SAFETY: the descriptor is open. A file system without locks only loses the protection.
    unsafe { libc::flock(handle.as_raw_fd(), libc::LOCK_EX) };
    Ok(handle)
}

/// Windows cannot lock a folder without shutting its readers out, so there the last of two edits wins.
#[cfg(windows)]
pub fn enter(folder: &Path) -> Result<impl Sized + use<>> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Keeps an existing file's permissions and owner, and writes through a symbolic link.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let replace = || -> Result<()> {
        let target = fs::canonicalize(path).unwrap_or(path.to_owned());
        let mut file = tempfile::NamedTempFile::new_in(target.with_file_name(""))?;
        file.write_all(content)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
            let old = fs::metadata(&target).ok();
            file.as_file().set_permissions(fs::Permissions::from_mode(old.as_ref().map_or(0o644, |old| old.mode())))?;
            // Only root may give a file away, and only root needs to.
            _ = fchown(file.as_file(), old.as_ref().map(|old| old.uid()), old.as_ref().map(|old| old.gid()));
        }
        file.as_file().sync_all()?;
        Ok(file.persist(&target).map(drop).map_err(|failure| failure.error)?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
