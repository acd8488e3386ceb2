//! The parent's side.

use super::{CHILD_FLAG, Job, Message};
use crate::output::lossy;
use anyhow::{Context, Result};
use icd_scan::settings::environment::*;
use indicatif::{ProgressBar, ProgressStyle};
use serde::de::DeserializeOwned;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, thread};

const KEPT_OUTPUT: usize = 4096;
/// A child's own children may hold its pipes open.
const DRAIN_TIME: Duration = Duration::from_millis(500);
const NOWHERE: &str = "/nonexistent/";

pub struct Runner {
    timeout: Duration,
}

pub struct Outcome<T> {
    pub answer: Option<T>,
    pub ending: Ending,
    /// What the child was doing last.
    pub stage: String,
    /// The start of what it printed.
    pub output: String,
}

#[derive(Clone, PartialEq)]
pub enum Ending {
    Clean,
    Exited(i32),
    Crashed(String),
    Hung(Duration),
}

impl Runner {
    pub fn new(timeout: Duration) -> Self {
        Runner { timeout }
    }

    /// Runs several at once, with progress on a terminal. The outcomes are in the jobs' order.
    pub fn run_all<T: DeserializeOwned + Send>(&self, doing: &str, jobs: &[Job]) -> Result<Vec<Outcome<T>>> {
        let style = ProgressStyle::with_template("{spinner} {msg}: {pos} of {len} done, {elapsed}")?;
        let progress = ProgressBar::new(jobs.len() as u64).with_style(style).with_message(doing.to_owned());
        progress.enable_steady_tick(Duration::from_millis(100));
        let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
        // More than the cores, since a hung child uses none.
        let workers = (2 * thread::available_parallelism().map_or(1, usize::from)).clamp(4, 16).min(jobs.len());
        thread::scope(|scope| {
            for _ in 0..workers {
                scope.spawn(|| {
                    let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    for (index, job) in taken.map_while(|index| Some((index, jobs.get(index)?))) {
                        _ = sender.send((index, self.run(job)));
                        progress.inc(1);
                    }
                });
            }
        });
        progress.finish_and_clear();
        let mut outcomes: Vec<_> = receiver.try_iter().collect();
        outcomes.sort_by_key(|(index, _)| *index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    pub fn run<T: DeserializeOwned>(&self, job: &Job) -> Result<Outcome<T>> {
        let mut child = command(job)?.spawn().context("cannot start a child process")?;
        let (Some(stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let (sender, messages) = mpsc::channel();
        let output = Arc::new(Mutex::new(Vec::new()));
        let (printed, until_drained) = (output.clone(), sender.clone());
        thread::spawn(move || {
            let mut piece = [0; KEPT_OUTPUT];
            while let (Ok(size @ 1..), Ok(mut printed)) = (stderr.read(&mut piece), printed.lock()) {
                printed.extend_from_slice(&piece[..size]);
                printed.truncate(KEPT_OUTPUT);
            }
            drop(until_drained);
        });
        thread::spawn(move || {
            let lines = BufReader::new(stdout).lines().map_while(Result::ok);
            lines
                .filter_map(|line| serde_json::from_str::<Message>(&line).ok())
                .try_for_each(|message| sender.send(message))
        });
        // A child that has died already shows in its ending.
        _ = serde_json::to_writer(std::io::BufWriter::new(stdin), job);

        let mut outcome =
            Outcome { answer: None, ending: self.wait(&mut child)?, stage: "starting".into(), output: String::new() };
        while let Ok(message) = messages.recv_timeout(DRAIN_TIME) {
            match message {
                Message::Stage(stage) => outcome.stage = stage,
                Message::Answer(value) => outcome.answer = serde_json::from_value(value).ok(),
            }
        }
        if outcome.answer.is_none() && outcome.ending == Ending::Clean {
            outcome.ending = Ending::Exited(0);
        }
        outcome.output = output.lock().map(|bytes| lossy(&bytes)).unwrap_or_default();
        Ok(outcome)
    }

    fn wait(&self, child: &mut Child) -> Result<Ending> {
        let (start, pause) = (Instant::now(), Duration::from_millis(2));
        while start.elapsed() < self.timeout {
            match child.try_wait()? {
                Some(status) => return Ok(Ending::of(status)),
                None => thread::sleep(pause),
            }
        }
        child.kill()?;
        // A process that is stuck in a GPU's kernel driver does not die even then, so this wait is bounded too.
        let killed = Instant::now();
        while child.try_wait()?.is_none() && killed.elapsed() < DRAIN_TIME {
            thread::sleep(pause);
        }
        Ok(Ending::Hung(self.timeout))
    }
}

/// Foreign code may call a loader. That loader gets no layers, and no other drivers unless a layer needs them, so
/// that nobody is blamed for another's fault.
fn command(job: &Job) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().context("cannot find this program's file")?);
    command.arg(CHILD_FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    for name in LOGGING.into_iter().chain([LAYERS]) {
        command.env_remove(name);
    }
    command.env(LAYER_PATH, NOWHERE);
    if !matches!(job, Job::Layer { .. }) {
        command.env_remove(FILENAMES).env(VENDORS, NOWHERE);
    }
    Ok(command)
}

impl Ending {
    fn of(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            let name = signal_hook::low_level::signal_name(signal);
            return Ending::Crashed(name.map_or(format!("signal {signal}"), str::to_owned));
        }
        match status.code().unwrap_or_default() {
            0 => Ending::Clean,
            // Windows ends a process with the code of the exception that it did not handle.
            code @ ..0 => Ending::Crashed(format!("exception {code:#X}")),
            code => Ending::Exited(code),
        }
    }
}

impl<T> Outcome<T> {
    /// How and when the child went wrong.
    pub fn mishap(&self) -> String {
        format!("{} while {}", self.ending, self.stage)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Clean => write!(f, "finished"),
            Ending::Exited(code) => write!(f, "ended the process with status {code}"),
            Ending::Crashed(cause) => write!(f, "crashed with {cause}"),
            Ending::Hung(timeout) => write!(f, "hung for {} s", timeout.as_secs_f64()),
        }
    }
}
