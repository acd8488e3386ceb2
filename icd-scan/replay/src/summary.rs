//! Says what was examined and with what, and names all that was not.

use crate::examine::{Examined, Plan, has_failed};
use crate::protocol::{Coverage, Skipped};
use crate::schedule::Record;
use crate::text::{counted, grouped};
use crate::uses::OBSTACLES;
use captures::{Kept, KernelCounts, LeftOut};
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Default, Serialize)]
pub struct Summary {
    pub kernels: u64,
    pub launches: u64,
    pub kept_launches: u64,
    pub checked_kernels: u64,
    pub checked_launches: u64,
    pub simulated_launches: u64,
    /// Of the simulated ones, those of which only some work-groups were run.
    pub partly_simulated_launches: u64,
    pub compared_launches: u64,
    /// Left out by `--kernels` or `--launches`.
    pub not_chosen: u64,
    /// Left out since others of the same kernel were taken.
    pub not_sampled: u64,
    pub devices: BTreeSet<String>,
    pub simulator: Option<String>,
    pub compared_on: Option<String>,
    pub gaps: Vec<Gap>,
    #[serde(skip)]
    checks: bool,
    /// The names of the kernels of which a launch was run.
    #[serde(skip)]
    run: BTreeSet<String>,
}

/// What was not done for some launches of a kernel.
#[derive(Serialize)]
pub struct Gap {
    /// `kept`, `checked`, `simulated`, `compared` or `judged in full`.
    pub not: &'static str,
    pub kernel: String,
    pub launches: u64,
    pub reason: String,
    /// The cause lies in the run or the machine, and not in what the kernel does.
    #[serde(skip)]
    is_avoidable: bool,
}

fn reason_for(left_out: LeftOut) -> &'static str {
    match left_out {
        LeftOut::NotChosen | LeftOut::NotSampled => "",
        LeftOut::Budget => "the budget is spent; --budget raises it",
        LeftOut::DiskFull => "the disk is too full; TMPDIR or --capture chooses another",
        LeftOut::CannotWrite => "its process cannot write to the capture's folder",
        LeftOut::Pipe => "it uses a pipe",
        LeftOut::DeviceQueue => "it enqueues kernels on the device",
        LeftOut::ForeignObject => "it uses an object that is shared with OpenGL or another API",
        LeftOut::SharedPointers => "it is given pointers inside shared virtual memory",
        LeftOut::UnknownArgument => "an argument points to memory whose extent is not known",
        LeftOut::UnusualImage => "an image has mipmaps or samples, or shares its memory with another argument",
        LeftOut::NoCode => "it is built into the driver, or its code was not seen",
        LeftOut::CommandBuffer => "it is launched by a command buffer",
        LeftOut::ReadRefused => "the driver refused to read its memory",
    }
}

fn launches(count: u64) -> String {
    counted(count, "launch")
}

fn count_kernels<'a>(launches: impl Iterator<Item = &'a Kept>) -> u64 {
    launches.map(|it| (it.launch.program.identity(), &it.launch.kernel)).collect::<BTreeSet<_>>().len() as u64
}

impl Summary {
    /// `kept` has those too that are not ready.
    pub fn new(plan: &Plan, kept: &[Kept], examined: &[Examined]) -> Self {
        let mut summary = Summary {
            kernels: count_kernels(kept.iter()),
            launches: kept.len() as u64,
            kept_launches: kept.iter().filter(|it| it.is_ready).count() as u64,
            simulator: plan.simulator.as_ref().filter(|_| plan.checks).map(|it| it.to_string_lossy().into_owned()),
            compared_on: plan.compare_on.as_ref().map(|device| device.name.clone()),
            checks: plan.checks,
            ..Summary::default()
        };
        let first_step = summary.first_step();
        for kept in kept.iter().filter(|it| !it.is_ready) {
            summary.add_gap(
                first_step,
                &kept.launch.kernel,
                1,
                "the program ended before the launch could start",
                false,
            );
        }
        for it in examined {
            let kernel = &it.kept.launch.kernel;
            summary.not_sampled += u64::from(it.record.skipped == Some(Skipped::Enough));
            if summary.add_record(if plan.checks { "checked" } else { "run" }, kernel, &it.record) {
                summary.checked_launches += u64::from(plan.checks);
                summary.devices.insert(it.device.clone());
                if has_failed(it) {
                    summary.add_gap("judged in full", kernel, 1, "it gave no result to examine", false);
                }
                if it.comparison.as_ref().is_none_or(|record| record.skipped.is_none()) {
                    summary.run.insert(kernel.clone());
                }
            }
            if let Some(record) = it.simulation.as_ref().map(|simulation| &simulation.record) {
                summary.simulated_launches += u64::from(summary.add_record("simulated", kernel, record));
                summary.partly_simulated_launches += u64::from(record.coverage == Some(Coverage::FirstAndLastGroup));
            }
            if let Some(record) = &it.comparison {
                let has_result = !record.has_crashed() && !record.has_hung();
                summary.compared_launches += u64::from(summary.add_record("compared", kernel, record) && has_result);
            }
        }
        let checked = examined.iter().filter(|it| plan.checks && it.record.skipped.is_none());
        summary.checked_kernels = count_kernels(checked.map(|it| it.kept));
        summary
    }

    fn first_step(&self) -> &'static str {
        match self.compared_on {
            _ if self.checks => "checked",
            Some(_) => "compared",
            None => "kept",
        }
    }

    /// Adds what the layer has counted in a run. `uncounted` launches were of more kernels than it can count.
    pub fn add_counts(&mut self, kernels: &[KernelCounts], uncounted: u64) {
        let found = self.launches;
        self.kernels = self.kernels.max(kernels.len() as u64);
        self.launches = self.launches.max(kernels.iter().map(|kernel| kernel.launches).sum::<u64>() + uncounted);
        for kernel in kernels {
            for &(reason, count) in &kernel.left_out {
                match reason {
                    LeftOut::NotChosen => self.not_chosen += count,
                    LeftOut::NotSampled => self.not_sampled += count,
                    _ => self.add_gap(
                        self.first_step(),
                        &kernel.name,
                        count,
                        reason_for(reason),
                        matches!(reason, LeftOut::Budget | LeftOut::DiskFull | LeftOut::CannotWrite),
                    ),
                }
            }
        }
        let left_out: u64 = kernels.iter().flat_map(|kernel| &kernel.left_out).map(|(_, count)| count).sum();
        if let lost @ 1.. = self.launches.saturating_sub(found + left_out + uncounted) {
            self.add_gap(self.first_step(), "*", lost, "its process ended while the launch was being kept", false);
        }
        if uncounted > 0 {
            self.add_gap(self.first_step(), "*", uncounted, "the run has too many different kernels", true);
        }
    }

    /// Returns whether the step was taken.
    fn add_record(&mut self, step: &'static str, kernel: &str, record: &Record) -> bool {
        for limit in &record.limits {
            self.add_gap("judged in full", kernel, 1, limit, false);
        }
        if let Some(Skipped::Because(reason)) = &record.skipped {
            let is_avoidable = step != "simulated" && !OBSTACLES.contains(&reason.as_str());
            // A compiler's log follows the first line.
            let mut lines = reason.lines();
            let parts = [lines.next(), lines.find(|line| line.contains("error"))];
            self.add_gap(step, kernel, 1, &parts.into_iter().flatten().collect::<Vec<_>>().join(": "), is_avoidable);
        }
        record.skipped.is_none()
    }

    fn add_gap(&mut self, not: &'static str, kernel: &str, launches: u64, reason: &str, is_avoidable: bool) {
        match self.gaps.iter_mut().find(|gap| gap.not == not && gap.kernel == kernel && gap.reason == reason) {
            Some(gap) => gap.launches += launches,
            None => self.gaps.push(Gap { not, kernel: kernel.into(), launches, reason: reason.into(), is_avoidable }),
        }
    }

    /// Why kernels that the user has asked for were not examined at all, where another run could do it.
    pub fn avoidable_gaps(&self) -> Vec<String> {
        if self.launches > 0 && self.not_chosen == self.launches {
            return vec!["No launch matches --kernels and --launches.".into()];
        }
        // The layer cuts a long name.
        let was_run = |gap: &Gap| {
            self.run.iter().any(|name| *name == gap.kernel || (gap.kernel.len() == 64 && name.starts_with(&gap.kernel)))
        };
        let gaps = self.gaps.iter().filter(|gap| gap.is_avoidable && !was_run(gap));
        gaps.take(10).map(|gap| format!("\"{}\": {}.", gap.kernel, gap.reason)).collect()
    }

    /// `without_simulator` says why there is none.
    pub fn lines(&self, without_simulator: &str) -> Vec<String> {
        if self.launches == 0 {
            return vec![format!("the layer saw no launch, so no kernel was {}", self.first_step())];
        }
        let (mut lines, all) = (Vec::new(), launches(self.launches));
        let devices = self.devices.iter().cloned().collect::<Vec<_>>().join(" and ");
        if self.checks {
            let (kernels, checked) = (counted(self.kernels, "kernel"), grouped(self.checked_launches));
            let mut line = format!("checked {} of {kernels} and {checked} of {all}", grouped(self.checked_kernels));
            if self.checked_launches > 0 {
                line += &format!(" on {devices}, for bounds, uninitialised memory and results that vary");
            }
            lines.push(line);
        }
        if self.checked_launches > 0 && self.simulator.is_none() {
            lines.push(format!(
                "not checked: races that repeat, barriers, private memory, and the bounds of images and local memory; {without_simulator}"
            ));
        } else if self.simulated_launches > 0 {
            let mut line = format!("simulated {} with Oclgrind", launches(self.simulated_launches));
            if self.partly_simulated_launches > 0 {
                line +=
                    &format!(" ({} in the first and last work-group only)", grouped(self.partly_simulated_launches));
            }
            lines.push(line + ", for races, local and private memory, and barriers");
        }
        if let Some(other) = &self.compared_on {
            lines.push(format!("compared {} of {all} on {other}", grouped(self.compared_launches)));
        }
        lines.extend(self.gap_lines());
        if self.not_sampled > 0 {
            lines.push(format!("the sample leaves out {}; --launches chooses them", launches(self.not_sampled)));
        }
        if self.not_chosen == self.launches {
            lines.push("no launch matches --kernels and --launches".into());
        }
        lines
    }

    /// A line for each reason.
    fn gap_lines(&self) -> Vec<String> {
        const MOST_NAMES: usize = 5;
        let (mut lines, mut seen) = (Vec::new(), BTreeSet::new());
        for first in self.gaps.iter().filter(|gap| seen.insert((gap.not, &gap.reason))) {
            let same: Vec<_> =
                self.gaps.iter().filter(|gap| gap.not == first.not && gap.reason == first.reason).collect();
            let mut names =
                same.iter().take(MOST_NAMES).map(|gap| format!("\"{}\"", gap.kernel)).collect::<Vec<_>>().join(", ");
            if same.len() > MOST_NAMES {
                names += &format!(" and {} more", same.len() - MOST_NAMES);
            }
            let count = launches(same.iter().map(|gap| gap.launches).sum());
            let of = if first.kernel == "*" { String::new() } else { format!(" of {names}") };
            lines.push(format!("not {}: {count}{of}: {}", first.not, first.reason));
        }
        lines
    }
}
