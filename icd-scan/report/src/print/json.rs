//! The JSON format. Fields may be added; none may change its meaning.

use crate::model::finding::Severity;
use crate::model::verdict::{Diagnosis, Verdict};
use serde::Serialize;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    pub format_version: u32,
    /// Speaks for this project's loader, or for the one of `--loader`.
    pub usable: bool,
    pub programs: Programs,
    pub drivers: Vec<Driver>,
    pub platforms: Vec<Platform>,
    pub layers: Vec<Layer>,
    pub places: Vec<Place>,
    pub settings: Vec<Setting>,
    pub loaders: Vec<Loader>,
    pub machine: Machine,
    pub problems: Vec<Problem>,
}

/// What a program really got.
#[derive(Serialize)]
pub struct Programs {
    /// The program that was asked about.
    pub program: Option<String>,
    /// None if programs find no loader.
    pub loader: Option<String>,
    pub is_ocl_loader: bool,
    pub usable: bool,
    /// The devices that are available and have not failed to run a kernel.
    pub working_devices: usize,
    /// How the program crashed or hung before it had its devices.
    pub failure: Option<String>,
    /// Whether the loader then leaves the driver out of that program's next start.
    pub recovers: bool,
    /// Whether the named program has had that failure, so that its next start is rehearsed.
    #[serde(skip)]
    pub has_failed_before: bool,
    /// Whether the named program has no file, so that only its settings were examined.
    #[serde(skip)]
    pub is_absent: bool,
    /// The Python or conda environment whose programs get this loader.
    pub environment: Option<String>,
    /// How many devices other programs get then. None if they have no loader.
    pub devices_outside_environment: Option<usize>,
}

impl Programs {
    /// The verdict, which the exit status of the report and of `fix` follows.
    pub fn get_a_working_device(&self) -> bool {
        self.usable && self.working_devices > 0
    }
}

/// One registration of a driver or a layer.
#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    pub source: String,
    pub library: Option<String>,
    pub path: Option<String>,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    pub load_ms: Option<f64>,
    pub output: String,
    pub output_tail: String,
    /// Whether the loader of [`Programs`] opens it.
    pub is_loaded: bool,
    /// The programs that the loader kept it out of at their last start.
    pub left_out_of: Vec<String>,
}

#[derive(Serialize)]
pub struct Driver {
    #[serde(flatten)]
    pub entry: Entry,
    pub devices_alone: usize,
}

#[derive(Serialize)]
pub struct Layer {
    #[serde(flatten)]
    pub entry: Entry,
    pub layer_name: Option<String>,
    pub can_stop: bool,
}

#[derive(Serialize)]
pub struct Platform {
    /// Its place in what programs see. None if it is hidden.
    pub number: Option<usize>,
    pub default: bool,
    pub driver: String,
    pub name: String,
    pub version: String,
    pub icd: u8,
    pub devices: Vec<Device>,
}

#[derive(Serialize)]
pub struct Device {
    /// What `--devices` takes. None if this project's loader does not have the device.
    pub number: Option<usize>,
    pub name: String,
    #[serde(rename = "type")]
    pub device_type: &'static str,
    pub uuid: Option<String>,
    pub luid: Option<String>,
    pub max_work_group_size: Option<usize>,
    pub available: bool,
    pub visible: bool,
    pub kernel: Kernel,
    pub memory_bytes: Option<u64>,
    pub compute_units: Option<u32>,
    pub driver_version: Option<String>,
    pub pci_address: Option<String>,
    pub kernel_driver: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kernel {
    Ran,
    Failed,
    NoCompiler,
    NotTried,
}

#[derive(Serialize)]
pub struct Place {
    pub holds: &'static str,
    pub place: String,
    pub state: PlaceState,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PlaceState {
    Searched,
    Absent,
    Skipped,
}

#[derive(Serialize)]
pub struct Setting {
    pub name: &'static str,
    pub value: String,
    pub source: String,
}

#[derive(Serialize)]
pub struct Loader {
    pub path: String,
    pub is_ocl_loader: bool,
    /// Whether a program that asks for the loader by name gets this one.
    pub is_used: bool,
}

#[derive(Serialize)]
pub struct Machine {
    pub gpus: Vec<Gpu>,
    pub is_wsl: bool,
    pub sandbox: Option<String>,
    pub kernel_release: Option<String>,
}

#[derive(Serialize)]
pub struct Gpu {
    pub pci_address: String,
    pub pci_id: String,
    pub kernel_driver: Option<String>,
}

#[derive(Serialize)]
pub struct Problem {
    pub kind: Verdict,
    pub severity: Severity,
    pub subject: String,
    /// With the quotes at its end.
    pub cause: String,
    /// All the offers in one line.
    pub fix: String,
    pub offers: Vec<Offer>,
    /// The text form sets the quotes apart.
    #[serde(skip)]
    pub cause_without_quotes: String,
    #[serde(skip)]
    pub quotes: Vec<String>,
    #[serde(skip)]
    pub has_cure: bool,
}

#[derive(Serialize)]
pub struct Offer {
    pub words: String,
    pub command: Option<String>,
    pub devices_when_tried: Option<usize>,
    pub is_taken_by_fix: bool,
}

pub fn in_one_line(offers: &[Offer]) -> String {
    let words = |offer: &Offer| match (&offer.command, offer.words.as_str()) {
        (None, words) => words.to_owned(),
        (Some(command), "") => command.clone(),
        (Some(command), words) => format!("{words}: {command}"),
    };
    offers.iter().map(words).collect::<Vec<_>>().join(", or: ")
}

impl Report {
    /// For a step that has helped in a trial, and not when it was really taken.
    pub fn withdraw(&mut self, command: &str) {
        for problem in &mut self.problems {
            problem.offers.retain(|offer| offer.command.as_deref() != Some(command));
            if problem.offers.is_empty() {
                let words = "none is known; the usual step was taken, and programs were no better off".into();
                problem.offers.push(Offer { words, command: None, devices_when_tried: None, is_taken_by_fix: false });
            }
            problem.fix = in_one_line(&problem.offers);
        }
    }
}
