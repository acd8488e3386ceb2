//! The child of a rehearsal. It has the program's libraries, so it meets the same clashes, but it runs none of the
//! program's code and touches none of its files.
//!
//! It is made by `clone`, since `fork` would run the program's fork handlers, and show the child to its `wait` and its
//! `SIGCHLD`. It has a stack of its own, so that a driver's exception cannot reach a `catch` of the program's.

use crate::watch::{Step, StepRecorder, Watch};
use discovery::os::{self, global_symbol};
use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// As much as a program's first thread has.
const STACK_SIZE: usize = 8 << 20;

/// The stages that are no plugin's number.
pub const PREPARING: usize = usize::MAX;
pub const LINGERING: usize = usize::MAX - 1;
pub const FINISHED: usize = usize::MAX - 2;

/// In memory that both processes share, since a driver may close any descriptor.
#[repr(C)]
pub struct Progress {
    pub stage: AtomicUsize,
    /// Counts the steps, of which one plugin has several.
    pub steps: AtomicUsize,
}

impl Progress {
    fn reach(&self, stage: usize) {
        self.stage.store(stage, SeqCst);
        self.steps.fetch_add(1, SeqCst);
    }
}

impl StepRecorder for &Progress {
    fn note(&self, step: Step) {
        self.reach(step.plugin);
    }
}

pub struct Child {
    pub id: libc::pid_t,
    progress: Mapping,
}

impl Child {
    pub fn progress(&self) -> &Progress {
        // SAFETY: the mapping is large enough, and zeros are a valid value.
        unsafe { &*self.progress.start.cast() }
    }
}

struct Mapping {
    start: *mut c_void,
    size: usize,
}

impl Mapping {
    fn new(size: usize, flags: c_int) -> Option<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new anonymous mapping touches nothing else.
        let start = unsafe { libc::mmap(null_mut(), size, access, flags | libc::MAP_ANONYMOUS, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Mapping { start, size })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing borrows it any more.
        unsafe { libc::munmap(self.start, self.size) };
    }
}

struct Plan<'a> {
    steps: &'a mut dyn FnMut(&Watch),
    shortest_life: Duration,
    progress: &'static Progress,
    parent: u32,
    signal_mask: libc::sigset_t,
}

/// None if the system gives no child.
pub fn start(steps: &mut dyn FnMut(&Watch), shortest_life: Duration) -> Option<Child> {
    let shared = Mapping::new(size_of::<Progress>(), libc::MAP_SHARED)?;
    let stack = Mapping::new(STACK_SIZE, libc::MAP_PRIVATE | libc::MAP_STACK | libc::MAP_NORESERVE)?;
    // SAFETY: the child has its own copy of all memory but `shared`, and never leaves `run`, so it unmaps nothing. No
    // signal reaches it before it has dropped the program's handlers.
    let id = unsafe {
        // A driver that overflows the stack must crash.
        libc::mprotect(stack.start, 1, libc::PROT_NONE);
        let progress: &Progress = &*shared.start.cast();
        progress.reach(PREPARING);
        let mut all_signals = std::mem::zeroed();
        libc::sigfillset(&mut all_signals);
        let mut plan = Plan { steps, shortest_life, progress, parent: std::process::id(), signal_mask: all_signals };
        libc::pthread_sigmask(libc::SIG_SETMASK, &all_signals, &mut plan.signal_mask);
        let id = libc::clone(run, stack.start.byte_add(STACK_SIZE), 0, (&raw mut plan).cast());
        libc::pthread_sigmask(libc::SIG_SETMASK, &plan.signal_mask, null_mut());
        id
    };
    (id > 0).then_some(Child { id, progress: shared })
}

extern "C" fn run(plan: *mut c_void) -> c_int {
    let birth = Instant::now();
    // SAFETY: `start` passes its plan. This process is the child, and has one thread.
    let plan = unsafe {
        let plan = &mut *plan.cast::<Plan>();
        leave_the_program(plan);
        give_up_files();
        skip_exit_handlers();
        take_the_libraries_locks();
        plan
    };
    (plan.steps)(&Watch(Some(Box::new(plan.progress))));
    plan.progress.reach(LINGERING);
    std::thread::sleep(plan.shortest_life.saturating_sub(birth.elapsed()));
    plan.progress.reach(FINISHED);
    // SAFETY: no preconditions.
    unsafe { libc::_exit(0) }
}

/// Afterwards the child gets no signal from the terminal, runs no handler, dumps no core, and ends with the program.
unsafe fn leave_the_program(plan: &Plan) {
    // SAFETY: the calls take plain values and valid structures, and change only this process.
    unsafe {
        libc::setsid();
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        if libc::getppid() as u32 != plan.parent {
            libc::_exit(0);
        }
        // The kernel ignores a limit of 0 when it pipes cores to a program, but not one of 1.
        if libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 1, rlim_max: 1 }) != 0 {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
        }
        for signal in 1..=libc::SIGRTMAX() {
            let mut action: libc::sigaction = std::mem::zeroed();
            if libc::sigaction(signal, null(), &mut action) == 0 && action.sa_sigaction != libc::SIG_IGN {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &plan.signal_mask, null_mut());
    }
}

/// Each descriptor becomes `/dev/null`. If it were closed, a driver's file could get a number that a library of the
/// program's still uses.
unsafe fn give_up_files() {
    // SAFETY: the calls take plain values, and nothing in this process will use the old files again.
    unsafe {
        // This makes room, should the program have used up its descriptors.
        libc::close(libc::STDIN_FILENO);
        let open: Vec<c_int> = match os::list_directory("/proc/self/fd".as_ref()) {
            Ok(names) => names.iter().filter_map(|name| name.to_str()?.parse().ok()).collect(),
            Err(_) => (0..1024).collect(),
        };
        let nothing = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        for descriptor in open {
            if libc::fcntl(descriptor, libc::F_GETFD) >= 0 && libc::dup2(nothing, descriptor) < 0 {
                libc::close(descriptor);
            }
        }
    }
}

/// Puts a handler that ends the process ahead of all that the program has registered.
unsafe fn skip_exit_handlers() {
    extern "C" fn end() {
        // SAFETY: no preconditions.
        unsafe { libc::_exit(1) }
    }
    type Register = unsafe extern "C" fn(extern "C" fn(), *mut c_void, *const c_void) -> c_int;
    // SAFETY: each name fixes its signature, and `end` ignores any argument.
    unsafe {
        libc::atexit(end);
        // `exit` runs the thread's destructors first.
        for name in [c"__cxa_thread_atexit_impl", c"__cxa_at_quick_exit"] {
            if let Some(register) = global_symbol(name) {
                cl_abi::function_at::<Register>(register)(end, null_mut(), end as *const c_void);
            }
        }
        if let Some(set_terminate) = global_symbol(c"_ZSt13set_terminatePFvvE") {
            cl_abi::function_at::<unsafe extern "C" fn(unsafe extern "C" fn() -> !)>(set_terminate)(libc::abort);
        }
    }
}

/// Another thread of the program may have held one of the C library's locks, and nobody will release it here. Such a
/// child must stall now, and not in a driver that would get the blame.
unsafe fn take_the_libraries_locks() {
    unsafe extern "C" {
        fn tzset();
        fn flockfile(stream: *mut libc::FILE);
        fn funlockfile(stream: *mut libc::FILE);
    }
    extern "C" fn allocate(_: *mut c_void) -> *mut c_void {
        std::hint::black_box(vec![0u8; 4096]);
        null_mut()
    }
    os::Module::ours();
    allocate(null_mut());
    // SAFETY: the strings end with a NUL, the streams are the C library's, and the calls change only this process.
    unsafe {
        libc::dlopen(null(), libc::RTLD_LAZY);
        libc::unsetenv(c"OCL_ICD_NO_SUCH_VARIABLE".as_ptr());
        libc::setlocale(libc::LC_ALL, null());
        libc::rand();
        tzset();
        let file = libc::fopen(c"/dev/null".as_ptr(), c"r".as_ptr());
        if !file.is_null() {
            libc::fclose(file);
        }
        for stream in [c"stdout", c"stderr"].into_iter().filter_map(global_symbol) {
            flockfile(*(stream as *const *mut libc::FILE));
            funlockfile(*(stream as *const *mut libc::FILE));
        }
        let mut thread = 0;
        if libc::pthread_create(&mut thread, null(), allocate, null_mut()) != 0 {
            // A driver may give up when it gets no thread, and the child itself may have taken the last one.
            libc::_exit(0);
        }
        libc::pthread_join(thread, null_mut());
    }
}
