//! The parent's side.

use super::outcome::{Ending, Outcome};
use super::printed::Printed;
use super::protocol::{CHILD_FLAG, Job, Message};
use super::system::{self, ProcessTree};
use super::variables::Variables;
use crate::installed;
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::de::DeserializeOwned;
use std::io::{self, BufRead, BufReader, Read};
use std::num::NonZeroUsize;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};
use terminal::lossy;

const CANNOT_START: &str = "cannot start a process to try the drivers in";
/// How often the parent looks whether a child has ended.
const PAUSE: Duration = Duration::from_millis(2);
/// How long a dead child's pipes may stay open, and a killed child may take to die. A daemon that the child started
/// holds the pipes for ever, and a process that is stuck in a GPU's kernel driver never dies.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Runner {
    timeout: Duration,
    most_at_once: usize,
    variables: Variables,
}

enum Event {
    Said(Message),
    Printed(Vec<u8>),
}

impl Runner {
    pub fn new(timeout: Duration) -> Self {
        // More than the cores, since a hung child uses none.
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Runner { timeout, most_at_once: (2 * cores).clamp(6, 16), variables: Variables::default() }
    }

    pub fn with_jobs(&self, most_at_once: NonZeroUsize) -> Runner {
        Runner { most_at_once: most_at_once.get(), ..self.clone() }
    }

    pub fn with_timeout(&self, timeout: Duration) -> Runner {
        Runner { timeout, ..self.clone() }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn with_variables(&self, changes: &Variables) -> Runner {
        let mut runner = self.clone();
        runner.variables.extend(changes);
        runner
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    /// Does work that runs children, several at once and with progress on a terminal. The results are in order.
    pub fn for_each<I: Sync, T: Send>(
        &self,
        doing: &str,
        items: &[I],
        work: impl Fn(&I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let results: Vec<Mutex<Option<Result<T>>>> = items.iter().map(|_| Mutex::new(None)).collect();
        self.for_each_index(doing, items.len(), &|index| {
            let result = work(&items[index]);
            *results[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        })?;
        results.into_iter().filter_map(|result| result.into_inner().unwrap_or_else(PoisonError::into_inner)).collect()
    }

    fn for_each_index(&self, doing: &str, count: usize, work: &(dyn Fn(usize) + Sync)) -> Result<()> {
        let style = ProgressStyle::with_template("{spinner} {msg}: {pos} of {len} done, {elapsed}")?;
        let progress = ProgressBar::new(count as u64).with_style(style).with_message(doing.to_owned());
        let next = &AtomicUsize::new(0);
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| -> Result<()> {
            for started in 0..self.most_at_once.min(count) {
                let sender = sender.clone();
                let worker = move || {
                    loop {
                        let index = next.fetch_add(1, Ordering::Relaxed);
                        if index >= count {
                            break;
                        }
                        work(index);
                        _ = sender.send(());
                    }
                };
                match thread::Builder::new().spawn_scoped(scope, worker) {
                    Err(error) if started == 0 => return Err(error).context(CANNOT_START),
                    Err(_) => break,
                    Ok(_) => {}
                }
            }
            drop(sender);
            let mut done = 0;
            loop {
                match receiver.recv_timeout(Duration::from_millis(100)) {
                    Ok(()) => done += 1,
                    Err(RecvTimeoutError::Timeout) => progress.set_position(done),
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
            }
        })?;
        progress.finish_and_clear();
        Ok(())
    }

    pub fn run<T: DeserializeOwned>(&self, job: &Job) -> Result<Outcome<T>> {
        let (record, ending) = self.watch(job)?;
        Ok(record.into_outcome(ending))
    }

    fn watch(&self, job: &Job) -> Result<(Record, Ending)> {
        #[cfg(unix)]
        let _statuses = system::KeptStatuses::begin();
        let mut child = self.command(job)?.spawn().context(CANNOT_START)?;
        let started = start(&mut child, job);
        if started.is_err() {
            _ = child.kill();
            _ = child.wait();
        }
        let (tree, events) = started.context(CANNOT_START)?;

        let mut record = Record::default();
        let mut clock = Stopwatch::start();
        let mut status = None;
        while status.is_none() && clock.read() < self.timeout {
            match events.recv_timeout(PAUSE) {
                Ok(event) => {
                    // The timeout bounds each step of a job, and not their sum.
                    if matches!(event, Event::Said(_)) {
                        clock = Stopwatch::start();
                    }
                    record.add(event);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => thread::sleep(PAUSE / 4),
            }
            status = child.try_wait()?;
        }
        if status.is_none() {
            child.kill()?;
        }
        drop(tree);

        let mut clock = Stopwatch::start();
        while clock.read() < GRACE {
            match events.recv_timeout(PAUSE) {
                Ok(event) => record.add(event),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) if child.try_wait()?.is_some() => break,
                Err(RecvTimeoutError::Disconnected) => thread::sleep(PAUSE),
            }
        }
        Ok((record, status.map_or(Ending::Hung(self.timeout), ending_of)))
    }

    fn command(&self, job: &Job) -> Result<Command> {
        let mut command = Command::new(installed::own_file()?);
        command.arg(CHILD_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        self.variables.apply_to(&mut command);
        // A trial must meet the crash, and leave no mark for a later program.
        command.env(discovery::settings::environment::REHEARSE, "never");
        #[cfg(unix)]
        system::keep_out_of_borrowed_home(&mut command);
        if let Job::Check(_) = job {
            Variables::isolating().apply_to(&mut command);
        }
        Ok(command)
    }
}

/// The job goes out last, so that no foreign code runs in a child that could outlive this process.
fn start(child: &mut Child, job: &Job) -> io::Result<(ProcessTree, mpsc::Receiver<Event>)> {
    let tree = ProcessTree::of(child)?;
    let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("all three are piped")
    };
    // Bounded, so that a child that prints without end fills its pipe and not our memory.
    let (for_messages, events) = mpsc::sync_channel(64);
    let for_output = for_messages.clone();
    thread::Builder::new().spawn(move || forward_messages(stdout, for_messages))?;
    thread::Builder::new().spawn(move || forward_output(stderr, for_output))?;
    // A child that has died already shows in its ending.
    _ = serde_json::to_writer(io::BufWriter::new(stdin), job);
    Ok((tree, events))
}

fn forward_messages(stdout: impl Read, events: SyncSender<Event>) {
    for line in BufReader::new(stdout).split(b'\n').map_while(Result::ok) {
        // A preloaded library may print before the child has taken its stdout.
        let Ok(message) = serde_json::from_slice(&line) else { continue };
        if events.send(Event::Said(message)).is_err() {
            return;
        }
    }
}

fn forward_output(mut stderr: impl Read, events: SyncSender<Event>) {
    let mut piece = [0; 16 * 1024];
    while let Ok(size @ 1..) = stderr.read(&mut piece) {
        if events.send(Event::Printed(piece[..size].to_vec())).is_err() {
            return;
        }
    }
}

fn ending_of(status: ExitStatus) -> Ending {
    match system::crash_name(status) {
        Some(cause) => Ending::Crashed(cause),
        None if status.success() => Ending::Clean,
        None => Ending::Exited(status.code().unwrap_or_default()),
    }
}

/// All that has come from a child so far.
#[derive(Default)]
struct Record {
    stage: Option<String>,
    posts: Vec<serde_json::Value>,
    answer: Option<serde_json::Value>,
    printed: Printed,
}

impl Record {
    fn add(&mut self, event: Event) {
        match event {
            Event::Said(Message::Stage(stage)) => self.stage = Some(stage),
            Event::Said(Message::Post(value)) => self.posts.push(value),
            Event::Said(Message::Answer(value)) => self.answer = Some(value),
            Event::Printed(piece) => self.printed.add(&piece),
        }
    }

    fn into_outcome<T: DeserializeOwned>(self, ending: Ending) -> Outcome<T> {
        let answer = self.answer.and_then(|value| serde_json::from_value(value).ok());
        let has_left_early = answer.is_none() && ending == Ending::Clean;
        Outcome {
            answer,
            posts: self.posts,
            ending: if has_left_early { Ending::Exited(0) } else { ending },
            stage: self.stage.unwrap_or_else(|| "starting".into()),
            output: lossy(&self.printed.head),
            output_tail: lossy(&self.printed.tail),
            has_loader_log: self.printed.has_loader_log,
        }
    }
}

/// Counts only the time during which this process runs. It must be read often: a long gap between two readings means
/// that the command or the machine was suspended, which is no fault of a driver.
struct Stopwatch {
    last_reading: Instant,
    counted: Duration,
}

impl Stopwatch {
    const LONGEST_GAP: Duration = Duration::from_millis(100);

    fn start() -> Self {
        Stopwatch { last_reading: Instant::now(), counted: Duration::ZERO }
    }

    fn read(&mut self) -> Duration {
        let now = Instant::now();
        self.counted += (now - self.last_reading).min(Self::LONGEST_GAP);
        self.last_reading = now;
        self.counted
    }
}
