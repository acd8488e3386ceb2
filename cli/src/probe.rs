//! What a child does for the report: the loader's own handshake, and a description of what it finds.

use crate::scan::{Device, Finding, Verdict};
use crate::{child::stage, output::lossy};
use cl_abi::*;
use icd_scan::handshake::{Accepted, Dispatching, Handshake};
use icd_scan::os::{Library, Module, Opened};
use icd_scan::settings::{Environment, Settings, Source};
use icd_scan::{Platform, Skip, discovery::Candidate, layer::Layer, visibility};
use serde::{Deserialize, Serialize};
use std::sync::{LazyLock, OnceLock};
use std::{ffi::OsString, path::Path, time::Instant};

#[derive(Serialize, Deserialize)]
pub struct Loaded {
    pub finding: Finding,
    /// The file that the system chose.
    pub path: Option<OsString>,
    pub milliseconds: f64,
}

#[derive(Serialize, Deserialize)]
pub struct ProbedDriver {
    pub loaded: Loaded,
    pub platforms: Vec<ProbedPlatform>,
    pub rejected_platforms: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ProbedPlatform {
    pub name: String,
    pub version: String,
    pub icd: u8,
    pub devices: Vec<Device>,
    /// GPUs, CPUs and all devices, as sorting counts them.
    pub counts: [usize; 3],
}

#[derive(Serialize, Deserialize)]
pub struct ProbedLayer {
    pub loaded: Loaded,
    pub name: Option<String>,
    pub can_stop: bool,
}

pub fn drivers(libraries: &[OsString]) -> Vec<ProbedDriver> {
    let settings = Settings::read(Environment::of_process());
    let mut handshake = Handshake::new(&settings, |table| Box::leak(Box::new(table)));
    let mut open = |library: &OsString| {
        stage(&format!("loading {}", library.to_string_lossy()));
        // SAFETY: whatever the library does, it does to this child alone.
        timed(library.as_ref(), |candidate| unsafe { handshake.open(candidate) })
    };
    // As in a program, all are loaded before any device starts.
    let opened: Vec<_> = libraries.iter().map(&mut open).collect();
    let describe = |(library, (loaded, driver)): (&OsString, (Loaded, Option<icd_scan::handshake::Driver>))| {
        stage(&format!("starting the devices of {}", library.to_string_lossy()));
        let (accepted, rejected) = driver.map(|driver| (driver.platforms, driver.rejected)).unwrap_or_default();
        let platforms = accepted.iter().map(|accepted| platform(accepted, &settings)).collect();
        ProbedDriver { loaded, platforms, rejected_platforms: rejected.iter().map(Skip::to_string).collect() }
    };
    libraries.iter().zip(opened).map(describe).collect()
}

fn timed<T>(library: &Path, load: impl FnOnce(&mut Candidate) -> Result<T, Skip>) -> (Loaded, Option<T>) {
    let start = Instant::now();
    let outcome = load(&mut Candidate::new(Source::File(library.into()), Ok(library.into())));
    let milliseconds = (start.elapsed().as_secs_f64() * 1e4).round() / 10.0;
    let finding = outcome.as_ref().map_or_else(Finding::from, |_| Finding::new(Verdict::Ok, ""));
    let path = if finding.verdict == Verdict::CannotLoad { None } else { locate(library) };
    (Loaded { finding, path, milliseconds }, outcome.ok())
}

pub fn locate(name: &Path) -> Option<OsString> {
    // SAFETY: whatever the library does, it does to this child alone.
    Some(Module::of(unsafe { Library::open(name) }.ok()?)?.path()?.into())
}

fn platform(accepted: &Accepted, settings: &Settings) -> ProbedPlatform {
    let platform = accepted.platform;
    let visible =
        settings.visible_devices.as_ref().map(|patterns| visibility::visible_devices(platform, &patterns.value));
    let counts = platform.count_devices(visible.as_deref());
    let is_visible = |id| visible.as_ref().is_none_or(|visible| visible.contains(&id));
    ProbedPlatform {
        name: lossy(&platform.string(CL_PLATFORM_NAME).unwrap_or_default()),
        version: lossy(&platform.string(CL_PLATFORM_VERSION).unwrap_or_default()),
        icd: if matches!(accepted.dispatch, Dispatching::Icd1(_)) { 1 } else { 2 },
        devices: platform.all_devices().into_iter().map(|id| device(platform, id, is_visible(id))).collect(),
        counts: [counts.gpus, counts.cpus, counts.all],
    }
}

fn device(platform: Platform, id: icd_scan::Device, visible: bool) -> Device {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat();
    let dashed =
        |uuid: [u8; CL_UUID_SIZE_KHR]| [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&uuid[part])).join("-");
    let flag = |name| platform.device_value::<cl_bool>(id, name).ok().map(|value| value != CL_FALSE);
    let luid = || platform.device_value::<[u8; CL_LUID_SIZE_KHR]>(id, CL_DEVICE_LUID_KHR).ok();
    let mut types = visibility::TYPES.into_iter().chain([("custom", CL_DEVICE_TYPE_CUSTOM)]);
    let own_type = platform.device_value::<cl_device_type>(id, CL_DEVICE_TYPE).unwrap_or(0);
    Device {
        name: lossy(&platform.device_string(id, CL_DEVICE_NAME).unwrap_or_default()),
        device_type: types.find(|(_, bit)| own_type & bit != 0).map_or("unknown", |(word, _)| word).into(),
        uuid: platform.uuid(id).map(dashed),
        luid: flag(CL_DEVICE_LUID_VALID_KHR).filter(|is_valid| *is_valid).and_then(|_| luid()).map(|luid| hex(&luid)),
        max_work_group_size: platform.device_value(id, CL_DEVICE_MAX_WORK_GROUP_SIZE).ok(),
        available: flag(CL_DEVICE_AVAILABLE).unwrap_or(true),
        visible,
    }
}

pub fn layer(library: &Path, loader: Option<OsString>) -> ProbedLayer {
    stage(&format!("starting {}", library.display()));
    LOADER_PATH.get_or_init(|| loader);
    let settings = Settings::read(Environment::of_process());
    // SAFETY: whatever the library does, it does to this child alone; the table is static.
    let (loaded, layer) = timed(library, |candidate| unsafe {
        let layer = Layer::open(candidate, &mut Opened::default(), &settings)?;
        layer.start((&raw const BELOW_LAYER).cast()).map(|_| layer)
    });
    let name = layer.as_ref().and_then(Layer::name).map(|name| lossy(&name));
    ProbedLayer { loaded, name, can_stop: layer.is_some_and(|layer| layer.deinit.is_some()) }
}

static LOADER_PATH: OnceLock<Option<OsString>> = OnceLock::new();
/// Opened only if the layer calls down, since that loads the drivers.
static LOADER: LazyLock<Dispatch> = LazyLock::new(|| {
    // SAFETY: the path is that of an OpenCL loader.
    let exports = |path: &OsString| unsafe { Some(Library::open(path.as_ref()).ok()?.exports()) };
    LOADER_PATH.get().and_then(|path| exports(path.as_ref()?)).unwrap_or(missing::TABLE)
});

macro_rules! forward_to_loader {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        static BELOW_LAYER: Dispatch = Dispatch {$(
            $name: {
                unsafe extern "system" fn forward($($parameter: $type),*) $(-> $result)? {
                    // SAFETY: the arguments are passed on as they came.
                    unsafe { (LOADER.$name)($($parameter),*) }
                }
                forward
            }
        ),*};
    };
}
each_function!(forward_to_loader);
