//! Measures loaders side by side, and prints a Markdown table. docs/performance.md gives the method.

mod rig;

use anyhow::Result;
use clap::Parser;
use rig::{Rig, Setup};
use std::path::{Path, PathBuf};

const SET: &str = "clSetKernelArg";
const LAUNCH: &str = "clEnqueueNDRangeKernel";

/// Measures OpenCL loaders, interleaved, against a direct call to the driver.
#[derive(Parser)]
struct Arguments {
    /// Each libOpenCL.so.1 to measure
    #[arg(required = true)]
    loaders: Vec<PathBuf>,
    /// Also time start-up with only this .icd file of /etc/OpenCL/vendors selected, by its stem
    #[arg(long, value_name = "NAME")]
    select: Option<String>,
    /// Measure only calls and kernel launches, on this real ICD 1 driver
    #[arg(long, value_name = "LIBRARY")]
    device: Option<PathBuf>,
}

struct Comparison {
    rig: Rig,
    loaders: Vec<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let loaders = arguments.loaders.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
    let comparison = Comparison { rig: Rig::new()?, loaders };
    let names: Vec<_> = arguments.loaders.iter().map(|loader| loader.display().to_string()).collect();
    println!("| | Direct | {} |\n|{}", names.join(" | "), "---|".repeat(names.len() + 2));
    if let Some(library) = &arguments.device {
        return comparison.device(library);
    }
    comparison.calls()?;
    comparison.starting_layers()?;
    comparison.start_up(arguments.select.as_deref())
}

impl Comparison {
    fn calls(&self) -> Result<()> {
        let (one, two) = (self.rig.idle_drivers(1, 1)?, self.rig.idle_drivers(1, 2)?);
        let (past, through) = (self.rig.with_layers(&one, 1, "clFinish")?, self.rig.with_layers(&one, 1, SET)?);
        let beside_few = self.rig.beside_lacking_drivers(3, SET)?;
        let beside_many = self.rig.beside_lacking_drivers(100, LAUNCH)?;
        let worst = self.rig.with_layers(&beside_few, 1, SET)?;
        let cases = [
            (SET, "ICD 1", &one),
            (SET, "ICD 2", &two),
            (LAUNCH, "ICD 1", &one),
            (LAUNCH, "ICD 2", &two),
            (SET, "past a layer", &past),
            (SET, "through a layer", &through),
            (SET, "beside 3 drivers that lack it", &beside_few),
            (LAUNCH, "beside 100 drivers that lack it", &beside_many),
            (SET, "through a layer and beside those 3", &worst),
        ];
        for (function, what, setup) in cases {
            let per_call = |loader: &Path, way| {
                let total = |count| self.rig.instructions(loader, setup, &["idle", function, count, "1", way]);
                Some(((total("40000")? - total("20000")?) / 20_000.0).round())
            };
            let floor = per_call(&self.loaders[0], "direct");
            let added = self.loaders.iter().map(|loader| Some(per_call(loader, "loader")? - floor?));
            print_row(
                &format!("Instructions added: `{function}`, {what}"),
                [floor.map(|_| 0.0)].into_iter().chain(added),
                0,
            );
        }
        for (function, what, setup) in cases {
            self.time_calls(&format!("ns: `{function}`, {what}"), setup, ["idle", function, "20000000", "1"]);
        }
        self.time_calls(&format!("ns: `{SET}`, two threads at once"), &one, ["idle", SET, "20000000", "2"]);
        Ok(())
    }

    fn starting_layers(&self) -> Result<()> {
        let driver = self.rig.idle_drivers(1, 1)?;
        for (count, layers) in [(1, "one layer"), (200, "200 layers")] {
            let layered = self.rig.with_layers(&driver, count, SET)?;
            let added = |loader: &PathBuf| {
                let total = |setup| self.rig.instructions(loader, setup, &["start"]);
                Some((total(&layered)? - total(&driver)?) / 1000.0)
            };
            let title = format!("Thousands of instructions: starting and stopping {layers}");
            print_row(&title, [None].into_iter().chain(self.loaders.iter().map(added)), 0);
        }
        Ok(())
    }

    fn device(&self, library: &Path) -> Result<()> {
        let setup = self.rig.alone(format!("{}\n", library.display()).as_bytes())?;
        self.time_calls(&format!("ns: `{SET}`"), &setup, ["real", SET, "5000000", "1"]);
        self.time_calls("ns: a kernel launch", &setup, ["real", LAUNCH, "50000", "1"]);
        Ok(())
    }

    fn start_up(&self, selected: Option<&str>) -> Result<()> {
        self.time("µs: opening the library", &Setup::new(), "open", 301);
        for (count, runs) in [(1, 301), (10, 101), (100, 61)] {
            self.time(&format!("µs: start-up, {count} idle"), &self.rig.idle_drivers(count, 1)?, "start", runs);
        }
        let real = rig::vendor_directory(Path::new("/etc/OpenCL/vendors"));
        self.time("µs: start-up, the machine's drivers", &real, "start", 61);
        if let Some(name) = selected {
            // In one interleaved run, since the point is the ratio of the two rows.
            let alone = self.rig.alone(&std::fs::read(format!("/etc/OpenCL/vendors/{name}.icd"))?)?;
            let chosen = [real, vec![("OCL_ICD_SELECT", name.into())]].concat();
            let columns: Vec<_> = [&chosen, &alone]
                .into_iter()
                .flat_map(|setup| self.loaders.iter().map(move |loader| (loader, setup)))
                .collect();
            let medians = medians(41, &columns, |(loader, setup)| self.rig.measure(loader, setup, &["start"]));
            for (what, row) in
                ["with `OCL_ICD_SELECT` for", "with no driver but"].into_iter().zip(medians.chunks(self.loaders.len()))
            {
                print_row(&format!("µs: start-up, {what} {name}"), [None].into_iter().chain(row.iter().copied()), 0);
            }
        }
        for count in [1, 100] {
            self.time(&format!("KiB of private memory, {count} idle"), &self.rig.idle_drivers(count, 1)?, "memory", 5);
        }
        print_row(
            "KiB on disk, stripped",
            [None].into_iter().chain(self.loaders.iter().map(|loader| self.rig.stripped_kib(loader))),
            0,
        );
        Ok(())
    }

    fn time_calls(&self, title: &str, setup: &Setup, arguments: [&str; 4]) {
        let columns: Vec<_> = [(&self.loaders[0], "direct")]
            .into_iter()
            .chain(self.loaders.iter().map(|loader| (loader, "loader")))
            .collect();
        print_row(
            title,
            medians(21, &columns, |(loader, way)| self.rig.measure(loader, setup, &[&arguments[..], &[way]].concat())),
            2,
        );
    }

    fn time(&self, title: &str, setup: &Setup, mode: &str, runs: usize) {
        print_row(
            title,
            [None].into_iter().chain(medians(runs, &self.loaders, |loader| self.rig.measure(loader, setup, &[mode]))),
            0,
        );
    }
}

/// Each run measures every column once, so that a change in the machine's speed meets them all alike. The order is
/// shuffled, since a column that always follows a heavy one would always find the caches cold.
fn medians<T>(runs: usize, columns: &[T], measure: impl Fn(&T) -> Option<f64>) -> Vec<Option<f64>> {
    let (mut order, mut samples) = (Vec::from_iter(0..columns.len()), vec![Vec::new(); columns.len()]);
    for _ in 0..runs {
        fastrand::shuffle(&mut order);
        order.iter().for_each(|&column| samples[column].push(measure(&columns[column])));
    }
    let median = |samples: Vec<Option<f64>>| {
        let mut samples = samples.into_iter().collect::<Option<Vec<_>>>()?;
        samples.sort_by(f64::total_cmp);
        Some(samples[runs / 2])
    };
    samples.into_iter().map(median).collect()
}

fn print_row(title: &str, values: impl IntoIterator<Item = Option<f64>>, decimals: usize) {
    let cells: Vec<_> =
        values.into_iter().map(|value| value.map_or("-".into(), |value| format!("{value:.decimals$}"))).collect();
    println!("| {title} | {} |", cells.join(" | "));
}
