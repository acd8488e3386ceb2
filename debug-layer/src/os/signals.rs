//! Gets a word in before a signal ends the process, and then lets the signal do what it would have done.
//!
//! Programs and drivers install handlers of their own. LLVM's, for one, never passes an `abort` on. So the layer can
//! put a handler on top more than once. Each time it uses another copy, which remembers the handler under it.

use super::CrashHandler;
use libc::{c_int, c_void, siginfo_t};
use std::sync::OnceLock;
use std::{mem, ptr};

const FAULTS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];
const REQUESTS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
/// These often have a harmless use, so they are watched only while they would end the process.
const OTHERS: [c_int; 7] =
    [libc::SIGPIPE, libc::SIGALRM, libc::SIGTRAP, libc::SIGSYS, libc::SIGXCPU, libc::SIGUSR1, libc::SIGUSR2];
const COPIES: [Handler; 3] = [handle::<0>, handle::<1>, handle::<2>];
/// Above each signal that is watched.
const SIGNAL_LIMIT: usize = 32;

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// The handler that a copy has replaced.
#[derive(Clone, Copy)]
struct Replaced {
    address: usize,
    takes_info: bool,
}

static ON_CRASH: OnceLock<CrashHandler> = OnceLock::new();
static REPLACED: [[OnceLock<Replaced>; COPIES.len()]; SIGNAL_LIMIT] =
    [const { [const { OnceLock::new() }; COPIES.len()] }; SIGNAL_LIMIT];

/// May be called again, to get back on top of handlers that came later.
pub fn watch_for_crashes(on_crash: CrashHandler) {
    ON_CRASH.get_or_init(|| on_crash);
    for signal in FAULTS.into_iter().chain(REQUESTS).chain(OTHERS) {
        get_on_top(signal);
    }
}

fn installed(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid action, and the call only reads the current one.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

fn get_on_top(signal: c_int) {
    let mut action = installed(signal);
    let address = action.sa_sigaction;
    let is_harmless = address == libc::SIG_IGN || (address != libc::SIG_DFL && OTHERS.contains(&signal));
    if is_harmless || COPIES.iter().any(|copy| *copy as usize == address) {
        return;
    }
    let replaced = Replaced { address, takes_info: action.sa_flags & libc::SA_SIGINFO != 0 };
    for (copy, memory) in COPIES.into_iter().zip(REPLACED.get(signal as usize).into_iter().flatten()) {
        if memory.get_or_init(|| replaced).address == address {
            action.sa_sigaction = copy as usize;
            action.sa_flags |= libc::SA_SIGINFO;
            if address == libc::SIG_DFL {
                action.sa_flags |= libc::SA_ONSTACK;
            }
            // SAFETY: the handler has the form that SA_SIGINFO asks for, and the layer is pinned.
            unsafe {
                let mut old = mem::zeroed();
                libc::sigaction(signal, &action, &mut old);
                // Another thread has just installed a handler, which must not be lost.
                if old.sa_sigaction != address {
                    libc::sigaction(signal, &old, ptr::null_mut());
                }
            }
            return;
        }
    }
}

extern "C" fn handle<const COPY: usize>(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    if let Some(on_crash) = ON_CRASH.get() {
        on_crash("signal", signal as u64);
    }
    let Some(replaced) = REPLACED.get(signal as usize).and_then(|copies| copies.get(COPY)?.get()) else { return };
    // SAFETY: the replaced handler is called in the form that it was installed with.
    unsafe {
        if replaced.address == libc::SIG_DFL {
            take_default_action(signal, handle::<COPY>);
        } else if replaced.takes_info {
            cl_abi::function_at::<Handler>(replaced.address)(signal, info, context);
        } else {
            cl_abi::function_at::<extern "C" fn(c_int)>(replaced.address)(signal);
        }
    }
}

fn take_default_action(signal: c_int, ours: Handler) {
    // A later handler may pass a request on as a courtesy. It would not have passed it to the default action.
    if !FAULTS.contains(&signal) && installed(signal).sa_sigaction != ours as usize {
        return;
    }
    // SAFETY: both calls are allowed in a handler. The signal arrives when the handler returns.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
