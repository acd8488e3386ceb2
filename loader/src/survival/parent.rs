//! Waits for the child of a rehearsal, and tells a hang from a slow machine.

use super::child::{Child, FINISHED, LINGERING, PREPARING};
use discovery::{Failure, os};
use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};
use std::{fs, path::Path, process::ExitStatus, thread};

/// A child with one thread that waits so long for a lock has most likely inherited it.
pub const STALL: Duration = Duration::from_secs(1);
/// The same before the child has reached a plugin, where it has nothing else to wait for.
const EARLY_STALL: Duration = Duration::from_millis(30);
/// When a user begins to wonder.
const SLOW: Duration = Duration::from_secs(10);
const LONGEST_NAP: Duration = Duration::from_millis(8);

/// The functions take a plugin's number.
pub struct Limits<'a> {
    pub step: Duration,
    /// For a child whose only thread waits for a lock.
    pub on_a_lock: &'a dyn Fn(usize, Lock) -> Duration,
    pub when_slow: &'a dyn Fn(usize),
}

/// Whose lock a child waits for. One that the child has made itself cannot be inherited, and does not count as a lock.
#[derive(Clone, Copy, PartialEq)]
pub enum Lock {
    /// It is a variable of the program's, or of one of its libraries, and the child has no other thread.
    OfProgram,
    Unknown,
}

pub enum Ending {
    Finished,
    Died(Failure),
    Hung { lock: Option<Lock> },
    Unclear,
}

pub struct Report {
    pub ending: Ending,
    /// The one that the child was in.
    pub plugin: Option<usize>,
    pub lifetime: Duration,
    /// After a hang, the child's list of mappings.
    pub mapped: Vec<u8>,
}

pub fn wait(child: &Child, limits: &Limits) -> Report {
    let birth = Instant::now();
    let mut mapped = Vec::new();
    let status = wait_while_it_progresses(child, limits);
    let stage = child.progress().stage.load(SeqCst);
    let ending = match status {
        Err(Hang { lock }) => {
            mapped = fs::read(format!("/proc/{}/maps", child.id)).unwrap_or_default();
            kill(child);
            Ending::Hung { lock }
        }
        Ok(None) => Ending::Unclear,
        Ok(Some(status)) => match status.signal() {
            Some(signal) => Failure::of_signal(signal).map_or(Ending::Unclear, Ending::Died),
            None => Ending::Died(Failure::Exit),
        },
    };
    let (ending, plugin) = match (stage, ending) {
        (FINISHED, _) | (LINGERING, Ending::Hung { .. }) => (Ending::Finished, None),
        (PREPARING, _) => (Ending::Unclear, None),
        (LINGERING, ending) => (ending, None),
        (plugin, ending) => (ending, Some(plugin)),
    };
    Report { ending, plugin, lifetime: birth.elapsed(), mapped }
}

struct Hang {
    lock: Option<Lock>,
}

/// Time counts in naps, so none passes while this process is stopped. Nor does it while the child is stopped, or waits
/// for a core. There is no status if the program has taken it.
fn wait_while_it_progresses(child: &Child, limits: &Limits) -> Result<Option<ExitStatus>, Hang> {
    let (mut in_step, mut on_a_lock) = (Duration::ZERO, Duration::ZERO);
    let (mut step, mut cpu_before) = (0, Duration::ZERO);
    let mut nap = LONGEST_NAP / 16;
    loop {
        thread::sleep(nap);
        if let Some(status) = reap(child) {
            return Ok(status);
        }
        let (stage, cpu) = (child.progress().stage.load(SeqCst), cpu_time(child));
        let activity = activity(child);
        let spent = match activity {
            Activity::Stopped => Duration::ZERO,
            Activity::Runnable => cpu.saturating_sub(cpu_before).min(nap),
            Activity::Asleep | Activity::OnALock { .. } => nap,
        };
        in_step += spent;
        let (lock, is_alone) = match activity {
            Activity::OnALock { lock, is_alone } => (Some(lock), is_alone),
            _ => (None, false),
        };
        on_a_lock = if is_alone { on_a_lock + spent } else { Duration::ZERO };
        if std::mem::replace(&mut step, child.progress().steps.load(SeqCst)) != step {
            (in_step, on_a_lock) = (Duration::ZERO, Duration::ZERO);
        }
        let is_stuck = match stage {
            PREPARING => in_step > STALL || (in_step > EARLY_STALL && lock.is_some()),
            _ => in_step > limits.step || lock.is_some_and(|lock| on_a_lock > (limits.on_a_lock)(stage, lock)),
        };
        if is_stuck {
            return Err(Hang { lock });
        }
        if (SLOW..SLOW + spent).contains(&in_step) {
            (limits.when_slow)(stage);
        }
        (cpu_before, nap) = (cpu, LONGEST_NAP.min(nap * 2));
    }
}

/// None while the child runs.
fn reap(child: &Child) -> Option<Option<ExitStatus>> {
    let mut status = 0;
    // SAFETY: the status is writable.
    match unsafe { libc::waitpid(child.id, &mut status, libc::WNOHANG | libc::__WALL) } {
        0 => None,
        id => Some((id == child.id).then(|| ExitStatus::from_raw(status))),
    }
}

/// With what it has started. A child that is stuck in the kernel cannot be waited for, and is left behind.
fn kill(child: &Child) {
    // SAFETY: the child has not been reaped, so its id is still its own, and so is its group's.
    unsafe {
        libc::kill(-child.id, libc::SIGKILL);
        libc::kill(child.id, libc::SIGKILL);
    }
    let start = Instant::now();
    while reap(child).is_none() && start.elapsed() < STALL {
        thread::sleep(LONGEST_NAP / 8);
    }
}

fn cpu_time(child: &Child) -> Duration {
    // SAFETY: zeros are a valid time, and both results are writable.
    unsafe {
        let (mut clock, mut time) = (0, std::mem::zeroed::<libc::timespec>());
        if libc::clock_getcpuclockid(child.id, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Stopped,
    /// Some thread runs, or waits for a core.
    Runnable,
    /// Also if the system does not say.
    Asleep,
    OnALock {
        lock: Lock,
        is_alone: bool,
    },
}

fn activity(child: &Child) -> Activity {
    let process = format!("/proc/{}", child.id);
    let folder = Path::new(&process).join("task");
    let threads = os::list_directory(&folder).unwrap_or_default();
    for thread in &threads {
        // The state follows the name, which is in brackets and may hold any byte.
        let line = fs::read(folder.join(thread).join("stat")).unwrap_or_default();
        match line.rsplit(|&byte| byte == b')').next().and_then(|rest| rest.get(1)) {
            Some(b'T' | b't') => return Activity::Stopped,
            Some(b'R') => return Activity::Runnable,
            _ => {}
        }
    }
    // This is the kernel's function in which the first thread sleeps.
    let function = fs::read(format!("{process}/wchan")).unwrap_or_default();
    if !function.windows(5).any(|part| part == b"futex") {
        return Activity::Asleep;
    }
    let is_alone = threads.len() == 1;
    // What the child has inherited lies at the same address in this process.
    match first_argument(&fs::read(process + "/syscall").unwrap_or_default()) {
        Some(address) if os::read_word(address & !(size_of::<usize>() - 1)).is_none() => Activity::Asleep,
        Some(address) if is_alone && os::Module::containing(address).is_some() => {
            Activity::OnALock { lock: Lock::OfProgram, is_alone }
        }
        _ => Activity::OnALock { lock: Lock::Unknown, is_alone },
    }
}

/// Of a system call, as `/proc` shows it.
fn first_argument(call: &[u8]) -> Option<usize> {
    let digits = call.split(|&byte| byte == b' ').nth(1)?.strip_prefix(b"0x")?;
    usize::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
}
