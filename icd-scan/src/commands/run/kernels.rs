//! `--check-kernels`, `--compare` and `--capture`: a capture during the run, and its replay afterwards.

use crate::arguments::Kernels;
use crate::commands::kernels;
use anyhow::{Context as _, Result, bail};
use captures::{Capture, Kept, KernelCounts, Writer};
use debug::{Place, Session};
use debug_output::say;
use probe::Context;
use replay::{Plan, Scratch, Summary, counted, grouped};
use std::fs;
use std::io::{self, ErrorKind, IsTerminal};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use terminal::WrongUse;

/// With these, a program builds from its source, and leaves its cache of binaries alone.
const WITHOUT_CACHES: [(&str, &str); 2] = [("PYOPENCL_NO_CACHE", "1"), ("OPENCV_OPENCL_CACHE_ENABLE", "0")];

pub struct Capturing<'a> {
    options: &'a Kernels,
    plan: Plan,
    folder: PathBuf,
    writer: Writer,
    scratch: Scratch,
    has_run: bool,
}

impl<'a> Capturing<'a> {
    /// None if no option asks for it, or if the disk is full. The program runs all the same then.
    pub fn prepare(context: &Context, options: &'a Kernels, program: &mut Command) -> Result<Option<Self>> {
        if options.launches.tolerance.is_some() && options.launches.compare.is_none() {
            bail!(WrongUse("--tolerance has a meaning only with --compare".into()));
        }
        if !options.captures() {
            return Ok(None);
        }
        let plan = kernels::plan(context, &options.launches, options.check_kernels, None)?;
        let prepared = Scratch::new().and_then(|scratch| {
            let folder =
                options.capture.as_deref().map_or_else(|| Ok(scratch.path().join("capture")), std::path::absolute)?;
            fs::create_dir_all(&folder)?;
            if fs::read_dir(&folder)?.next().is_some() {
                return Err(io::Error::other("it is not empty; delete it, or name another"));
            }
            Ok(Capturing {
                options,
                plan,
                writer: Writer::create(&folder, options.choice())?,
                folder,
                scratch,
                has_run: false,
            })
        });
        let place = options.capture.clone().unwrap_or_else(std::env::temp_dir);
        match prepared {
            Ok(capturing) => {
                program.envs(WITHOUT_CACHES.into_iter().filter(|(name, _)| context.variable(name).is_none()));
                Ok(Some(capturing))
            }
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge
                ) =>
            {
                say(&format!("no kernel is kept or checked, since the disk of {} is full: {error}", place.display()));
                Ok(None)
            }
            Err(error) => bail!(WrongUse(format!("cannot keep launches in {}: {error}", place.display()))),
        }
    }

    /// Whatever goes wrong after the program has run, the run keeps its findings and its status.
    pub fn run(mut self, context: &Context, session: &mut Session, program: Command) -> Result<io::Result<ExitStatus>> {
        self.writer.name_in(session.folder()).context("cannot tell the program's processes of the capture")?;
        let start = Instant::now();
        let ended = session.run(program);
        self.has_run = ended.is_ok();
        let has_failed = ended.as_ref().is_ok_and(|status| !status.success());
        let took = Some(start.elapsed()).filter(|_| !session.was_interrupted());
        if let Some(Err(error)) = self.has_run.then(|| self.replay(context, session, took, has_failed)) {
            session.not_checked("no kernel was checked", &[&format!("The replay failed: {error:#}.")]);
        }
        Ok(ended)
    }

    fn replay(
        &mut self,
        context: &Context,
        session: &mut Session,
        took: Option<Duration>,
        has_failed: bool,
    ) -> Result<()> {
        // On a full disk, the manifest stays as it was.
        _ = self.writer.close(took.map(|took| took.as_secs_f64()), !has_failed);
        let capture = Capture::open(&self.folder)?;
        let mut kept = Vec::new();
        for folder in capture.launch_folders()? {
            match capture.launch(&folder) {
                Ok(launch) => kept.push(launch),
                Err(error) => say(&error.to_string()),
            }
        }
        kept.sort_by_key(|kept| kept.launch.sequence);
        if self.options.capture.is_some() {
            // The launches are of use without either.
            _ = self.writer.prune(&kept);
            _ = kept.iter().try_for_each(|kept| self.writer.add_stack(kept, &session.frames(place(kept))));
        }

        let ready: Vec<_> = kept.iter().filter(|kept| kept.is_ready && self.options.replays()).cloned().collect();
        if !ready.is_empty() && io::stderr().is_terminal() {
            say(&format!("running {} of the launches again", grouped(ready.len() as u64)));
        }
        let examined = replay::examine(context, &capture, &ready, &self.plan, self.scratch.path())?;
        let kept_in = self.options.capture.as_deref();
        for (finding, kept) in kernels::findings(&examined, &self.plan, &self.options.launches, kept_in) {
            session.report(finding, Some(place(kept)));
        }
        let mut summary = Summary::new(&self.plan, &kept, &examined);
        let counts = self.writer.tally.kernels();
        summary.add_counts(&counts, self.writer.tally.uncounted());
        let gaps = summary.avoidable_gaps();
        if self.options.replays() && !gaps.is_empty() {
            session.not_checked("kernels were left unchecked", &gaps.iter().map(String::as_str).collect::<Vec<_>>());
        }
        let mut lines = summary.lines(kernels::why_no_simulator(&self.options.launches));
        lines.extend(late_launch_hint(&counts, &kept).filter(|_| has_failed && summary.not_sampled > 0));
        if let Some(folder) = kept_in.filter(|_| summary.launches > 0) {
            lines.insert(0, kept_line(&summary, &kernels::replay_command(folder, &self.options.launches)));
        }
        // The summary counts errors, and none were looked for.
        if !self.options.replays() {
            lines.drain(..).for_each(|line| say(&line));
        }
        session.add_to_summary(lines, "kernels", serde_json::to_value(&summary)?);
        Ok(())
    }
}

/// A mistake in the command line must not make the next try find the folder taken.
impl Drop for Capturing<'_> {
    fn drop(&mut self) {
        if !self.has_run {
            self.writer.undo();
        }
    }
}

/// For a program that has failed after the sample was full.
fn late_launch_hint(counts: &[KernelCounts], kept: &[Kept]) -> Option<String> {
    let kernel = counts.iter().max_by_key(|kernel| kernel.last_sequence)?;
    if kept.last().is_some_and(|last| last.launch.sequence == kernel.last_sequence) {
        return None;
    }
    let (name, last, first) = (&kernel.name, kernel.last_number, kernel.last_number.saturating_sub(20).max(1));
    Some(format!(
        "the program failed, and its last launch, number {last} of \"{name}\", is not kept; try --launches {first}-"
    ))
}

fn kept_line(summary: &Summary, replay_command: &str) -> String {
    let (kept, all) = (grouped(summary.kept_launches), counted(summary.launches, "launch"));
    format!("kept {kept} of {all}, with the program's data: {replay_command}")
}

fn place(kept: &Kept) -> Place {
    Place { process: (kept.launch.place >> 32) as u32, stack: kept.launch.place as u32 }
}
