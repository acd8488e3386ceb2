//! The child's side.

use super::{CHILD_FLAG, Job, Message};
use crate::{check, probe};
use serde::Serialize;
use std::{fs::File, io::Write, path::Path, sync::OnceLock};

static CHANNEL: OnceLock<File> = OnceLock::new();

/// Does not return if this process is a child.
pub fn serve_if_asked() {
    if std::env::args_os().nth(1).is_none_or(|argument| argument != CHILD_FLAG) {
        return;
    }
    let (Ok(job), Ok(channel)) = (serde_json::from_reader(std::io::stdin()), take_stdout()) else {
        std::process::exit(2)
    };
    CHANNEL.get_or_init(|| channel);
    crash_quietly();
    let mut exits_in_full = true;
    match job {
        Job::Drivers(libraries) => answer(&probe::drivers(&libraries)),
        Job::Layer { library, loader } => answer(&probe::layer(library.as_ref(), loader)),
        Job::Locate(name) => answer(&probe::locate(name.as_ref())),
        Job::Rule { id, library, loader } => {
            let judgement;
            (judgement, exits_in_full) = check::judge(&id, library.as_ref(), loader.as_deref().map(Path::new));
            answer(&judgement);
        }
    }
    // A full exit runs the foreign code's handlers, as a program's would, and the parent sees how that goes.
    stage("the process was exiting");
    if exits_in_full {
        std::process::exit(0);
    }
    // SAFETY: no preconditions.
    unsafe { libc::_exit(0) }
}

pub fn stage(doing: &str) {
    send(&Message::Stage(doing.into()));
}

fn answer(value: &impl Serialize) {
    // SAFETY: it flushes C's streams, whose text would otherwise be lost in a quick exit or a crash.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    send(&Message::Answer(serde_json::to_value(value).unwrap_or_default()));
}

fn send(message: &Message) {
    if let (Some(mut channel), Ok(line)) = (CHANNEL.get(), serde_json::to_string(message)) {
        _ = channel.write_all((line + "\n").as_bytes());
    }
}

fn take_stdout() -> std::io::Result<File> {
    #[cfg(unix)]
    let channel = std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let channel = std::os::windows::io::AsHandle::as_handle(&std::io::stdout()).try_clone_to_owned()?;
    // SAFETY: both descriptors are open, and nothing has been written to the first.
    unsafe { libc::dup2(2, 1) };
    Ok(channel.into())
}

/// No core file, no dialog, and no hung child left behind by a parent that was killed.
fn crash_quietly() {
    // SAFETY: each call only changes a setting of this process.
    unsafe {
        #[cfg(unix)]
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        // Rust's own handlers would swallow a signal that a driver raises itself.
        #[cfg(unix)]
        for signal in [libc::SIGSEGV, libc::SIGBUS] {
            libc::signal(signal, libc::SIG_DFL);
        }
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        #[cfg(windows)]
        {
            use windows_sys::Win32::System::Diagnostics::Debug::*;
            SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
        }
    }
}
