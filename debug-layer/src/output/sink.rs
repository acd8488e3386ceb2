//! A file or stderr, and how processes that were given one path each get a file of their own.

use crate::os;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::{fs, fs::File, mem::ManuallyDrop, time::Duration};

/// A pipe takes this much in one piece, so lines from several processes do not mix.
const ATOMIC_WRITE: usize = 4096;

pub enum Sink {
    Stderr,
    File(OwnFile),
    /// After a failure, or the end.
    Nowhere,
}

pub struct OwnFile {
    /// It is never closed, since the program may have closed it and got its number for a file of its own.
    file: ManuallyDrop<File>,
    path: PathBuf,
    identity: Option<(u64, u64)>,
    /// False for a pipe, a terminal and the like.
    is_rewritable: bool,
    /// How many provisional bytes follow the position.
    provisional: usize,
}

impl OwnFile {
    fn open(&mut self) -> io::Result<&mut File> {
        if identity(&self.file) != self.identity {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        }
        Ok(&mut self.file)
    }
}

#[cfg(unix)]
use crate::os::{identity, out_of_the_way};

/// Programs on Windows do not close handles that they do not know.
#[cfg(windows)]
fn identity(_: &File) -> Option<(u64, u64)> {
    None
}

impl Sink {
    pub fn file(file: File, path: &Path, is_rewritable: bool) -> Sink {
        #[cfg(unix)]
        let file = out_of_the_way(file);
        let (path, identity) = (path.to_owned(), identity(&file));
        Sink::File(OwnFile { path, identity, file: ManuallyDrop::new(file), is_rewritable, provisional: 0 })
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Sink::File(own) => Some(&own.path),
            _ => None,
        }
    }

    pub fn is_rewritable(&self) -> bool {
        matches!(self, Sink::File(OwnFile { is_rewritable: true, .. }))
    }

    /// Writes something that later output replaces, in place of what was provisional so far. Only a regular file can
    /// do that, and the others get nothing.
    pub fn write_provisionally(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Sink::File(own @ OwnFile { is_rewritable: true, .. }) = self else { return Ok(()) };
        let before = std::mem::replace(&mut own.provisional, bytes.len());
        if before == 0 && bytes.is_empty() {
            return Ok(());
        }
        let file = own.open()?;
        file.write_all(bytes)?;
        if before > bytes.len() {
            let end = file.stream_position()?;
            file.set_len(end)?;
        }
        file.seek_relative(-(bytes.len() as i64))
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Sink::Nowhere => Ok(bytes.len()),
            Sink::File(own) => {
                let piece = if own.is_rewritable { bytes } else { whole_lines(bytes) };
                let written = own.open()?.write(piece)?;
                own.provisional = own.provisional.saturating_sub(written);
                Ok(written)
            }
            Sink::Stderr => loop {
                match os::write_to_stderr(whole_lines(bytes)) {
                    // The program has made its stderr non-blocking, and the reader is behind.
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                        std::thread::sleep(Duration::from_millis(1));
                    }
                    outcome => return outcome,
                }
            },
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn whole_lines(bytes: &[u8]) -> &[u8] {
    let Some(start) = bytes.get(..ATOMIC_WRITE) else { return bytes };
    memchr::memrchr(b'\n', start).and_then(|end| start.get(..=end)).unwrap_or(start)
}

/// Opens `path` if no other process has used it, and otherwise a file with this process's number in its name.
/// A file is unused if it is empty, or holds just `placeholder`.
pub fn claim(path: &Path, placeholder: &str) -> io::Result<Sink> {
    #[cfg(unix)]
    if let Some(descriptor) = os::descriptor_named(path) {
        return Ok(Sink::file(descriptor, path, false));
    }
    if fs::metadata(path).is_ok_and(|file| !file.is_file()) {
        return File::options().append(true).open(path).map(|device| Sink::file(device, path, false));
    }
    if let Some(file) = os::open_alone(path)? {
        let length = file.metadata()?.len();
        if length == 0 || (length == placeholder.len() as u64 && fs::read(path)? == placeholder.as_bytes()) {
            file.set_len(0)?;
            return Ok(Sink::file(file, path, true));
        }
    }
    let mut attempt = 0;
    loop {
        let path = numbered(path, attempt);
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            created => return created.map(|file| Sink::file(file, &path, true)),
        }
    }
}

/// `trace.txt` becomes `trace.4242.txt`. A process number comes up twice after `exec`, and in containers.
fn numbered(path: &Path, attempt: u32) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!(".{}", std::process::id()));
    if attempt > 0 {
        name.push(format!("-{attempt}"));
    }
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_use_or_with_content_is_never_claimed_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.json");
        fs::write(&path, "placeholder").unwrap();
        let mut first = claim(&path, "placeholder").unwrap();
        claim(&path, "placeholder").unwrap().write_all(b"second").unwrap();
        first.write_all(b"first").unwrap();

        claim(&path, "placeholder").unwrap().write_all(b"third").unwrap();
        let contents = [path.clone(), numbered(&path, 0), numbered(&path, 1)].map(|file| fs::read(file).unwrap());
        assert_eq!(contents, [&b"first"[..], b"second", b"third"]);
    }
}
