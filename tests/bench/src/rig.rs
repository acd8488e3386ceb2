//! Builds the measuring program and the idle drivers, and takes single measurements.

use anyhow::{Context, Result, ensure};
use cl_abi::{CL_ICD2_TAG_KHR, SLOT_COUNT, slot_names};
use std::{ffi::OsString, fs, path::Path, path::PathBuf, process::Command};

pub struct Rig {
    folder: tempfile::TempDir,
}

/// Environment variables for one measurement.
pub type Setup = Vec<(&'static str, OsString)>;

/// With a final slash, which older loaders need.
pub fn vendor_directory(folder: &Path) -> Setup {
    vec![("OCL_ICD_VENDORS", folder.join("").into())]
}

impl Rig {
    pub fn new() -> Result<Self> {
        let rig = Rig { folder: tempfile::tempdir()? };
        fs::write(rig.path("idle.c"), include_str!("../c/idle.c"))?;
        fs::write(rig.path("measure.c"), include_str!("../c/measure.c"))?;
        fs::create_dir(rig.path("nothing"))?;
        rig.compile("measure.c", "measure", &["-ldl", "-pthread"])?;
        Ok(rig)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn compile(&self, source: &str, output: &str, flags: &[&str]) -> Result<PathBuf> {
        let slots = slot_names().enumerate().map(|(slot, name)| format!("-DSLOT_{}={slot}", name.to_string_lossy()));
        let mut compiler = Command::new("cc");
        compiler.args(slots).args([format!("-DSLOT_COUNT={SLOT_COUNT}"), format!("-DTAG={CL_ICD2_TAG_KHR}")]);
        let status = compiler.args(["-O2", source, "-o", output]).args(flags).current_dir(&self.folder).status();
        ensure!(status.context("cannot run cc")?.success(), "cannot compile {source}");
        Ok(self.path(output))
    }

    pub fn idle_drivers(&self, count: usize, icd: u8) -> Result<Setup> {
        let library = self.compile("idle.c", "idle.so", &["-shared", "-fPIC", &format!("-DICD{icd}")])?;
        let vendors = self.path(&format!("{count}-of-icd{icd}"));
        fs::create_dir_all(&vendors)?;
        for (number, copy) in self.copies(&library, count, &format!("idle{icd}"))?.iter().enumerate() {
            fs::write(vendors.join(format!("{number}.icd")), format!("{}\n", copy.display()))?;
        }
        Ok(vendor_directory(&vendors))
    }

    /// An idle ICD 1 driver, and `count` that lack `function`.
    pub fn beside_lacking_drivers(&self, count: usize, function: &str) -> Result<Setup> {
        let vendors = self.path(&format!("{count}-lack-{function}"));
        fs::create_dir_all(&vendors)?;
        let whole = self.compile("idle.c", "whole.so", &["-shared", "-fPIC"])?;
        fs::write(vendors.join("0.icd"), format!("{}\n", whole.display()))?;
        let lacking =
            self.compile("idle.c", "lacking.so", &["-shared", "-fPIC", &format!("-DLACKS=SLOT_{function}")])?;
        for (number, copy) in self.copies(&lacking, count, &format!("lacks-{function}"))?.iter().enumerate() {
            fs::write(vendors.join(format!("lacking-{number}.icd")), format!("{}\n", copy.display()))?;
        }
        Ok(vendor_directory(&vendors))
    }

    /// Adds `count` layers that each intercept one function.
    pub fn with_layers(&self, setup: &Setup, count: usize, function: &str) -> Result<Setup> {
        let layer = self.compile("idle.c", "layer.so", &["-shared", "-fPIC", &format!("-DLAYER=SLOT_{function}")])?;
        let layers = std::env::join_paths(self.copies(&layer, count, &format!("layer-{function}"))?)?;
        Ok([setup.clone(), vec![("OPENCL_LAYERS", layers)]].concat())
    }

    /// Each is a library of its own to the dynamic linker.
    fn copies(&self, library: &Path, count: usize, name: &str) -> Result<Vec<PathBuf>> {
        let copies: Vec<_> = (0..count).map(|number| self.path(&format!("{name}-{number}.so"))).collect();
        for copy in &copies {
            fs::copy(library, copy)?;
        }
        Ok(copies)
    }

    /// A vendor directory that has only this `.icd` text.
    pub fn alone(&self, icd_text: &[u8]) -> Result<Setup> {
        fs::create_dir_all(self.path("alone"))?;
        fs::write(self.path("alone/driver.icd"), icd_text)?;
        Ok(vendor_directory(&self.path("alone")))
    }

    /// None if the loader cannot do it.
    pub fn measure(&self, loader: &Path, setup: &Setup, arguments: &[&str]) -> Option<f64> {
        self.run(Command::new(self.path("measure")), loader, setup, arguments)?.0.trim().parse().ok()
    }

    /// All the instructions of one run, by callgrind.
    pub fn instructions(&self, loader: &Path, setup: &Setup, arguments: &[&str]) -> Option<f64> {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--tool=callgrind", "--callgrind-out-file=/dev/null"]).arg(self.path("measure"));
        self.run(valgrind, loader, setup, arguments)?.1.split_once("Collected : ")?.1.lines().next()?.parse().ok()
    }

    fn run(&self, mut command: Command, loader: &Path, setup: &Setup, arguments: &[&str]) -> Option<(String, String)> {
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| ["OCL_ICD_", "OPENCL_"].iter().any(|own| name.to_string_lossy().starts_with(own)))
        {
            command.env_remove(name);
        }
        command.env("OPENCL_LAYER_PATH", self.path("nothing")).env("XDG_CONFIG_HOME", self.path("nothing"));
        let output = command.arg(loader).args(arguments).envs(setup.iter().cloned()).output().ok()?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        output.status.success().then(|| (text(&output.stdout), text(&output.stderr)))
    }

    pub fn stripped_kib(&self, loader: &Path) -> Option<f64> {
        Command::new("strip").arg("-o").arg(self.path("stripped")).arg(loader).status().ok()?.success().then_some(())?;
        Some(fs::metadata(self.path("stripped")).ok()?.len() as f64 / 1024.0)
    }
}
