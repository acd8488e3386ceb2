//! The report, which is also the JSON format. Fields may be added; none may change its meaning.

use icd_scan::Skip;
use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    pub format_version: u32,
    pub usable: bool,
    pub drivers: Vec<Entry>,
    pub platforms: Vec<Platform>,
    pub layers: Vec<Layer>,
    pub places: Vec<Place>,
    pub settings: Vec<Setting>,
    pub loaders: Vec<Loader>,
    pub problems: Vec<Problem>,
}

/// One registration of a driver or a layer.
#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    pub source: String,
    pub library: Option<String>,
    pub path: Option<String>,
    #[serde(flatten)]
    pub finding: Finding,
    pub load_ms: Option<f64>,
    pub output: String,
}

#[derive(Serialize)]
pub struct Layer {
    #[serde(flatten)]
    pub entry: Entry,
    pub layer_name: Option<String>,
    pub can_stop: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub verdict: Verdict,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    Disabled,
    NotSelected,
    Hidden,
    Empty,
    BadFile,
    Untrusted,
    DeviceUnavailable,
    LibraryNotFound,
    MissingDependency,
    OtherArchitecture,
    CannotLoad,
    RegisteredTwice,
    Loader,
    NotADriver,
    NoPlatform,
    BadPlatform,
    NoDevice,
    BadLayer,
    Crash,
    Hang,
    // The rest are kinds of problem only.
    BadExit,
    CrashTogether,
    IgnoredVariables,
    BadSetting,
    Unregistered,
    NoDriver,
    DevicesHidden,
    OtherLoader,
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

#[derive(Clone, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    #[serde(rename = "type")]
    pub device_type: String,
    pub uuid: Option<String>,
    pub luid: Option<String>,
    pub max_work_group_size: Option<usize>,
    pub available: bool,
    pub visible: bool,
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
pub struct Problem {
    pub kind: Verdict,
    pub severity: Severity,
    pub subject: String,
    pub cause: String,
    pub fix: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Verdict {
    /// The JSON's name, with spaces.
    pub fn label(self) -> String {
        serde_json::to_value(self).ok().and_then(|name| Some(name.as_str()?.replace('_', " "))).unwrap_or_default()
    }

    pub fn takes_programs_down(self) -> bool {
        matches!(self, Verdict::Crash | Verdict::Hang | Verdict::CrashTogether)
    }
}

impl Finding {
    pub fn new(verdict: Verdict, detail: impl Into<String>) -> Self {
        Finding { verdict, detail: detail.into() }
    }
}

impl From<&Skip> for Finding {
    fn from(skip: &Skip) -> Self {
        use Skip::*;
        let verdict = match skip {
            Unreadable(_) | NotAFile | TooLarge | NotText | BadValue(_) => Verdict::BadFile,
            Empty => Verdict::Empty,
            Untrusted { .. } => Verdict::Untrusted,
            Hidden(_) => Verdict::Hidden,
            DeviceUnavailable(_) => Verdict::DeviceUnavailable,
            SwitchedOff | Disabled { .. } => Verdict::Disabled,
            NotSelected(_) => Verdict::NotSelected,
            CannotLoad(_) => Verdict::CannotLoad,
            Duplicate(_) | DuplicatePlatform => Verdict::RegisteredTwice,
            IsLoader => Verdict::Loader,
            LinksLoader | NotADriver(_) => Verdict::NotADriver,
            NoPlatform(_) => Verdict::NoPlatform,
            BadPlatform | QueryFailed(..) | NoIcdExtension | HalfTagged | LacksIcd2Function(_) | DataRefused(_)
            | DataLost => Verdict::BadPlatform,
            NotALayer(_) | NoLayerVersion(_) | LayerVersion(_) | LayerFailed(_) | NoLayerTable => Verdict::BadLayer,
        };
        Finding::new(verdict, skip.to_string())
    }
}
