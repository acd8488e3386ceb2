//! A file or stderr, and how processes that were given one path each get a file of their own.

use crate::os;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::{fs, fs::File, time::Duration};

/// A pipe takes this much in one piece, so lines from several processes do not mix.
const ATOMIC_WRITE: usize = 4096;

pub enum Sink {
    Stderr,
    /// A pipe, a terminal or the like, which cannot be rewritten.
    Device(File),
    File(File),
}

impl Sink {
    /// Writes something that later output will replace. Only a file can do that.
    pub fn write_provisionally(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let Sink::File(file) = self {
            file.write_all(bytes)?;
            file.seek_relative(-(bytes.len() as i64))?;
        }
        Ok(())
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Sink::File(file) => file.write(bytes),
            Sink::Device(device) => device.write(whole_lines(bytes)),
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
    // `/dev/stdout` may lead to a regular file, which then has other writers.
    if fs::metadata(path).is_ok_and(|file| !file.is_file()) || is_a_descriptor(path) {
        return File::options().append(true).open(path).map(Sink::Device);
    }
    if let Some(file) = os::open_alone(path)? {
        let length = file.metadata()?.len();
        if length == 0 || (length == placeholder.len() as u64 && fs::read(path)? == placeholder.as_bytes()) {
            file.set_len(0)?;
            return Ok(Sink::File(file));
        }
    }
    let mut attempt = 0;
    loop {
        match File::create_new(numbered(path, attempt)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            created => return created.map(Sink::File),
        }
    }
}

fn is_a_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name))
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
        drop(first);
        claim(&path, "placeholder").unwrap().write_all(b"third").unwrap();
        let contents = [path.clone(), numbered(&path, 0), numbered(&path, 1)].map(|file| fs::read(file).unwrap());
        assert_eq!(contents, [&b"first"[..], b"second", b"third"]);
    }
}
