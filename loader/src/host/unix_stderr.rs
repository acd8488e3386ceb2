//! Writes to a stderr that may be closed, full or broken, with no harm to the host program.

use std::sync::atomic::{AtomicI32, Ordering};
use std::{io, mem, ptr::null_mut};

/// How long a full pipe may hold up the first line that meets it. Later lines are dropped until it drains.
const PATIENCE_MS: i32 = 250;
/// A pipe that polls as writable takes this much without blocking, on every Unix.
const ATOMIC_WRITE: usize = 512;

static WAIT_MS: AtomicI32 = AtomicI32::new(PATIENCE_MS);

pub fn write_to_stderr(line: &[u8]) {
    for piece in line.chunks(if cfg!(target_os = "linux") { libc::PIPE_BUF } else { ATOMIC_WRITE }) {
        let mut stderr = libc::pollfd { fd: libc::STDERR_FILENO, events: libc::POLLOUT, revents: 0 };
        // SAFETY: there is one valid entry.
        let ready = unsafe { libc::poll(&mut stderr, 1, WAIT_MS.load(Ordering::Relaxed)) };
        WAIT_MS.store(if ready == 0 { 0 } else { PATIENCE_MS }, Ordering::Relaxed);
        if stderr.revents != libc::POLLOUT {
            return;
        }
        write_without_signals(piece);
    }
}

/// A failing write raises SIGPIPE or SIGXFSZ, which would end a program that never asked to write.
fn write_without_signals(bytes: &[u8]) {
    // SAFETY: each call gets valid sets and buffers, and the thread's mask is restored.
    unsafe {
        let set_of = |signals: &[i32]| {
            let mut set = mem::zeroed();
            libc::sigemptyset(&mut set);
            signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
            set
        };
        let (mut old_mask, mut pending) = (set_of(&[]), set_of(&[]));
        libc::pthread_sigmask(libc::SIG_BLOCK, &set_of(&[libc::SIGPIPE, libc::SIGXFSZ]), &mut old_mask);
        if libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) < 0 {
            let is_too_large = io::Error::last_os_error().raw_os_error() == Some(libc::EFBIG);
            let signal = if is_too_large { libc::SIGXFSZ } else { libc::SIGPIPE };
            libc::sigpending(&mut pending);
            // One that the program blocks is the program's to collect.
            if libc::sigismember(&pending, signal) == 1 && libc::sigismember(&old_mask, signal) == 0 {
                libc::sigwait(&set_of(&[signal]), &mut 0);
            }
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &old_mask, null_mut());
    }
}
