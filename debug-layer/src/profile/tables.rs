//! The totals, and the tables that show them at exit.

use crate::generated::functions::{COUNT, FUNCTIONS};
use crate::model::Function;
use crate::output::{PREFIX, counted, program_name};
use crate::sync::{PerThread, Thread};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A longer name does not widen the other rows.
const WIDEST_NAME: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Row {
    Kernel(&'static str),
    /// With the function's name.
    Transfer(&'static str),
}

#[derive(Clone, Copy, Default)]
pub struct Total {
    count: u64,
    nanoseconds: u64,
    bytes: u64,
}

impl Total {
    pub fn add(&mut self, nanoseconds: u64, bytes: u64) {
        self.count += 1;
        self.nanoseconds = self.nanoseconds.saturating_add(nanoseconds);
        self.bytes = self.bytes.saturating_add(bytes);
    }
}

pub type Totals = BTreeMap<Row, Total>;

#[derive(Default)]
pub struct HostTimes(PerThread<ThreadTimes>);

/// The count and the clock's ticks of each function. Only one thread writes them.
struct ThreadTimes([[AtomicU64; 2]; COUNT]);

impl Default for ThreadTimes {
    fn default() -> Self {
        ThreadTimes([const { [const { AtomicU64::new(0) }; 2] }; COUNT])
    }
}

impl HostTimes {
    #[inline(always)]
    pub fn add(&self, thread: Thread, function: &Function, duration: u64) {
        if let Some([count, ticks]) = self.0.of(thread).0.get(function.index) {
            count.store(count.load(Relaxed) + 1, Relaxed);
            ticks.store(ticks.load(Relaxed).wrapping_add(duration), Relaxed);
        }
    }

    fn totals(&self) -> Vec<(&'static str, Total)> {
        let mut totals = BTreeMap::<_, Total>::new();
        for (function, [count, ticks]) in self.0.iter().flat_map(|thread| FUNCTIONS.iter().zip(&thread.0)) {
            let total = totals.entry(function.name).or_default();
            total.count += count.load(Relaxed);
            total.nanoseconds += crate::clock::nanoseconds(ticks.load(Relaxed));
        }
        totals.into_iter().filter(|(_, total)| total.count > 0).collect()
    }
}

pub fn lines(device: &Totals, untimed: u64, host: &HostTimes) -> Vec<String> {
    let (mut kernels, mut transfers) = (Vec::new(), Vec::new());
    for (row, total) in device {
        match *row {
            Row::Kernel(name) => kernels.push((name, *total)),
            Row::Transfer(name) => transfers.push((name, *total)),
        }
    }
    let tables = [("Kernel", kernels), ("Transfer", transfers), ("Host function", host.totals())];
    let names = tables.iter().flat_map(|(heading, rows)| rows.iter().map(|(name, _)| name).chain([heading]));
    let width = names.map(|name| name.chars().count()).filter(|&width| width <= WIDEST_NAME).max().unwrap_or(0);

    let mut lines = vec![format!("{PREFIX}: profile of {} (process {})", program_name(), std::process::id())];
    for (heading, mut rows) in tables.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        let more = if heading == "Transfer" { ["Bytes", "Bandwidth"] } else { ["", ""] };
        lines.push(String::new());
        lines.push(line(width, heading, &["Count", "Total", "Mean", more[0], more[1]].map(String::from)));
        rows.sort_by_key(|(_, total)| std::cmp::Reverse(total.nanoseconds));
        lines.extend(rows.iter().map(|(name, total)| line(width, name, &cells(total))));
    }
    if untimed > 0 {
        lines.push(String::new());
        lines.push(format!(
            "  Left out: {} that failed, had not finished, or had no times.",
            counted(untimed, "command")
        ));
    }
    lines
}

fn line(width: usize, name: &str, [count, total, mean, bytes, bandwidth]: &[String; 5]) -> String {
    format!("  {name:<width$} {count:>10} {total:>11} {mean:>11} {bytes:>11} {bandwidth:>12}")
}

fn cells(total: &Total) -> [String; 5] {
    let (nanoseconds, bytes) = (total.nanoseconds as f64, total.bytes as f64);
    let time = |nanoseconds| scaled(nanoseconds, &["ns", "us", "ms", "s"]);
    let size = |bytes| scaled(bytes, &["B", "kB", "MB", "GB", "TB"]);
    [
        total.count.to_string(),
        time(nanoseconds),
        time(nanoseconds / total.count as f64),
        if total.bytes > 0 { size(bytes) } else { String::new() },
        if total.bytes > 0 && total.nanoseconds > 0 { size(bytes / nanoseconds * 1e9) + "/s" } else { String::new() },
    ]
}

/// Each unit is a thousand of the one before.
fn scaled(mut amount: f64, units: &[&str]) -> String {
    let mut steps = 0;
    while amount >= 1000.0 && steps + 1 < units.len() {
        amount /= 1000.0;
        steps += 1;
    }
    let decimals = if steps == 0 { 0 } else { 2 };
    format!("{amount:.decimals$} {}", units.get(steps).unwrap_or(&""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transfer_has_its_mean_and_its_bandwidth() {
        let mut total = Total::default();
        total.add(1_000_000, 4_000_000);
        total.add(3_000_000, 6_000_000);
        assert_eq!(cells(&total), ["2", "4.00 ms", "2.00 ms", "10.00 MB", "2.50 GB/s"]);
    }
}
