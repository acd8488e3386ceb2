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
        for number in 0..count {
            let copy = self.path(&format!("idle{icd}-{number}.so"));
            fs::copy(&library, &copy)?;
            fs::write(vendors.join(format!("{number}.icd")), format!("{}\n", copy.display()))?;
        }
        Ok(vendor_directory(&vendors))
    }

    /// Adds a layer that intercepts one function.
    pub fn with_layer(&self, setup: &Setup, function: &str) -> Result<Setup> {
        let layer = self.compile(
            "idle.c",
            &format!("{function}.so"),
            &["-shared", "-fPIC", &format!("-DLAYER=SLOT_{function}")],
        )?;
        Ok([setup.clone(), vec![("OPENCL_LAYERS", layer.into())]].concat())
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
