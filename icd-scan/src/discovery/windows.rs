//! Discovery on Windows, as plain logic over a [`System`], so that every host can test it.

use super::{Candidate, Search};
use crate::{Skip, settings::Source};
use std::path::PathBuf;

pub const VENDORS_KEY: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";
pub const LAYERS_KEY: &str = r"SOFTWARE\Khronos\OpenCL\Layers";
const SOFTWARE_COMPONENT_CLASS: &str = "{5c4c3332-344d-483c-8739-259e934c9cc8}";
const MAPPING_LAYERS_PACKAGE: &str = "Microsoft.D3DMappingLayers_8wekyb3d8bbwe";

pub type Luid = [u8; 8];
pub type DeviceNode = u32;

#[derive(Clone, Debug)]
pub enum Value {
    /// `REG_SZ` or `REG_MULTI_SZ`, with whatever NULs it was stored with.
    Text(Vec<u16>),
    Number(u32),
    /// Of another type, or too large to be a path.
    Unusable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeviceState {
    Ready,
    Disabled,
    AwaitsRestart,
}

/// What Windows knows. A call that fails gives nothing, so that no source stops another.
pub trait System {
    fn is_wow64(&self) -> bool;
    /// The process's architecture, as OpenCLOn12 names its folders.
    fn architecture(&self) -> &str;
    /// The display kernel's adapters that have the value `name`.
    fn adapter_values(&self, name: &str) -> Vec<(Luid, Value)>;
    fn display_devices(&self) -> Vec<DeviceNode>;
    fn children(&self, device: DeviceNode) -> Vec<DeviceNode>;
    fn class(&self, device: DeviceNode) -> Option<String>;
    fn state(&self, device: DeviceNode) -> DeviceState;
    /// A value of the device's software key.
    fn device_value(&self, device: DeviceNode, name: &str) -> Option<Value>;
    fn package_path(&self, family: &str) -> Option<PathBuf>;
    /// The values of a key under `HKEY_LOCAL_MACHINE`, in the process's own view.
    fn machine_values(&self, key: &str) -> Vec<(PathBuf, Value)>;
    fn dxgi_order(&self) -> Vec<Luid>;
}

pub fn add_drivers(search: &mut Search, system: &dyn System) {
    let name = if system.is_wow64() { "OpenCLDriverNameWow" } else { "OpenCLDriverName" };
    let mut found = Vec::new();

    let source = search.add_system_place("the display kernel");
    for (luid, value) in system.adapter_values(name) {
        found.push((Some(luid), Candidate::new(source.clone(), first_string(value))));
    }
    let source = search.add_system_place("Plug and Play");
    for device in system.display_devices() {
        let library = device_driver(system, device, name);
        found.extend(library.map(|library| (None, Candidate::new(source.clone(), library))));
    }
    let source = search.add_system_place(&format!(r"HKLM\{VENDORS_KEY}"));
    for (library, value) in system.machine_values(VENDORS_KEY) {
        let skip = number(&value).and_then(|state| if state == 0 { Ok(()) } else { Err(Skip::SwitchedOff) }).err();
        found.push((None, Candidate { skip, ..Candidate::new(source.clone(), Ok(library)) }));
    }

    // DXGI is slow to start, so it is asked only when there is something to order.
    let differ = found.windows(2).any(|pair| matches!(pair, [(_, one), (_, other)] if one.library != other.library));
    let needs_order = differ && found.iter().any(|(luid, _)| luid.is_some());
    let adapters = if needs_order { system.dxgi_order() } else { Vec::new() };
    found.sort_by_key(|(luid, _)| adapters.iter().position(|adapter| Some(*adapter) == *luid).unwrap_or(usize::MAX));
    for (_, candidate) in found {
        // Windows itself reports most drivers twice, which is nobody's mistake.
        let repeats = |known: &Candidate| {
            known.skip.is_none() && known.library.as_os_str().eq_ignore_ascii_case(&candidate.library)
        };
        if candidate.source == source || !search.candidates.iter().any(repeats) {
            search.candidates.push(candidate);
        }
    }

    let source = search.add_system_place("the OpenCLOn12 package");
    if let Some(package) = system.package_path(MAPPING_LAYERS_PACKAGE) {
        search.candidates.push(Candidate::new(source, Ok(package.join(system.architecture()).join("OpenCLOn12.dll"))));
    }
}

pub fn add_layers(search: &mut Search, system: &dyn System) {
    let source = search.add_system_place(&format!(r"HKLM\{LAYERS_KEY}"));
    let mut layers = system.machine_values(LAYERS_KEY);
    layers.sort_by_key(|(_, priority)| number(priority).ok());
    for (library, priority) in layers {
        search
            .candidates
            .push(Candidate { skip: number(&priority).err(), ..Candidate::new(source.clone(), Ok(library)) });
    }
}

impl Search {
    fn add_system_place(&mut self, description: &str) -> Source {
        let source = Source::System(description.into());
        self.add_place(source.clone(), None);
        source
    }
}

/// The device's own driver, or else that of its first software component that has a usable one.
fn device_driver(system: &dyn System, device: DeviceNode, name: &str) -> Option<Result<PathBuf, Skip>> {
    let is_component = |child: &DeviceNode| {
        system.class(*child).is_some_and(|class| class.eq_ignore_ascii_case(SOFTWARE_COMPONENT_CLASS))
    };
    let mut first_fault = None;
    for node in [device].into_iter().chain(system.children(device).into_iter().filter(is_component)) {
        let Some(value) = system.device_value(node, name) else { continue };
        match available(system, device).and(available(system, node)).and(first_string(value)) {
            Ok(library) => return Some(Ok(library)),
            Err(skip) => first_fault = first_fault.or(Some(skip)),
        }
    }
    first_fault.map(Err)
}

fn available(system: &dyn System, device: DeviceNode) -> Result<(), Skip> {
    match system.state(device) {
        DeviceState::Ready => Ok(()),
        DeviceState::Disabled => Err(Skip::DeviceUnavailable("is disabled")),
        DeviceState::AwaitsRestart => Err(Skip::DeviceUnavailable("awaits a restart")),
    }
}

fn first_string(value: Value) -> Result<PathBuf, Skip> {
    let Value::Text(units) = value else { return Err(Skip::BadValue("is not a REG_SZ or REG_MULTI_SZ path")) };
    let first = units.split(|&unit| unit == 0).next().filter(|first| !first.is_empty()).ok_or(Skip::Empty)?;
    Ok(String::from_utf16_lossy(first).into())
}

fn number(value: &Value) -> Result<u32, Skip> {
    match value {
        Value::Number(number) => Ok(*number),
        _ => Err(Skip::BadValue("is not a REG_DWORD")),
    }
}
