//! The platforms that a program got, with each device's number, and then what is hidden from it.

use super::json;
use crate::model::facts::Facts;
use crate::model::observation::{Device, Kernel, Platform};
use discovery::settings::Source;

/// A platform as it is with nothing hidden.
struct UnfilteredPlatform<'a> {
    platform: &'a Platform,
    first_number: usize,
}

pub fn platforms(facts: &Facts) -> Vec<json::Platform> {
    let mut unfiltered = Vec::new();
    let mut first_number = 0;
    for platform in facts.numbered().map_or(&[][..], |observation| &observation.platforms) {
        unfiltered.push(UnfilteredPlatform { platform, first_number });
        first_number += platform.devices.len();
    }
    let chosen = chosen_numbers(facts);

    let mut listed = Vec::new();
    for (number, platform) in facts.programs.platforms.iter().enumerate() {
        let is_it = |full: &UnfilteredPlatform| {
            let is_shown = chosen.as_ref().is_none_or(|chosen| chosen.iter().any(|number| full.has(*number)));
            // One library may be registered twice, and each loader may take it from another file.
            let has_same_driver = full.platform.plugin == platform.plugin || full.platform.home == platform.home;
            has_same_driver && full.platform.name == platform.name && is_shown
        };
        let full = unfiltered.iter().position(is_it).map(|at| unfiltered.remove(at));
        listed.push(json::Platform {
            number: Some(number),
            default: number == default_platform(facts),
            ..describe(facts, platform, devices(facts, &platform.devices, full.as_ref(), chosen.as_deref()))
        });
    }
    if chosen.is_some() {
        for full in &unfiltered {
            listed.push(describe(facts, full.platform, devices(facts, &[], Some(full), Some(&[]))));
        }
    }
    listed
}

impl UnfilteredPlatform<'_> {
    fn has(&self, number: usize) -> bool {
        (self.first_number..self.first_number + self.platform.devices.len()).contains(&number)
    }
}

/// The numbers that the settings leave visible, in their order. None if programs get every device.
fn chosen_numbers(facts: &Facts) -> Option<Vec<usize>> {
    if facts.settings.visible_devices.is_empty() || facts.foreign_loader().is_some() || facts.programs.death().is_some()
    {
        return None;
    }
    Some(facts.settings.device_choice().choose(&facts.numbered_devices()?))
}

fn default_platform(facts: &Facts) -> usize {
    let is_heeded = |source: &Source| match facts.foreign_loader() {
        Some(loader) => matches!(source, Source::Variable(name) if loader.knows(name)),
        None => true,
    };
    facts.settings.default_platform.as_ref().filter(|number| is_heeded(&number.source)).map_or(0, |number| number.value)
}

/// The program's own list says which devices are visible. The settings only tell which of several equal ones they are.
fn devices(
    facts: &Facts,
    seen: &[Device],
    full: Option<&UnfilteredPlatform>,
    chosen: Option<&[usize]>,
) -> Vec<json::Device> {
    let mut unclaimed: Vec<(usize, &Device)> = Vec::new();
    if let Some(full) = full {
        unclaimed.extend((full.first_number..).zip(&full.platform.devices));
    }
    if let Some(chosen) = chosen {
        unclaimed.sort_by_key(|(number, _)| chosen.iter().position(|it| it == number).unwrap_or(usize::MAX));
    }
    let mut listed = Vec::new();
    for device in seen {
        let at = unclaimed.iter().position(|(_, other)| other.name == device.name && other.uuid == device.uuid);
        listed.push(describe_device(facts, device, at.map(|at| unclaimed.remove(at).0), true));
    }
    if chosen.is_some() {
        let is_in_order = listed.is_sorted_by_key(|device| device.number);
        listed
            .extend(unclaimed.into_iter().map(|(number, device)| describe_device(facts, device, Some(number), false)));
        if is_in_order {
            listed.sort_by_key(|device| device.number);
        }
    }
    listed
}

fn describe(facts: &Facts, platform: &Platform, devices: Vec<json::Device>) -> json::Platform {
    let home = || Some(std::path::Path::new(platform.home.as_ref()?).file_name()?.to_string_lossy().into_owned());
    json::Platform {
        number: None,
        default: false,
        driver: platform.plugin.map(|id| facts.plugins[id].name.clone()).or_else(home).unwrap_or_default(),
        name: platform.name.clone(),
        version: platform.version.clone(),
        icd: platform.icd,
        devices,
    }
}

fn describe_device(facts: &Facts, device: &Device, number: Option<usize>, visible: bool) -> json::Device {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat();
    let dashed = |uuid: [u8; 16]| [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex(&uuid[group])).join("-");
    let gpu = facts.machine.gpus.iter().find(|gpu| Some(&gpu.address) == device.pci_address.as_ref());
    json::Device {
        number,
        name: device.name.clone(),
        device_type: device.type_name(),
        uuid: device.uuid.map(dashed),
        luid: device.luid.map(|luid| hex(&luid)),
        max_work_group_size: device.max_work_group_size,
        available: device.is_available,
        visible,
        kernel: match device.kernel {
            Kernel::Ran => json::Kernel::Ran,
            Kernel::Failed { .. } => json::Kernel::Failed,
            Kernel::NoCompiler => json::Kernel::NoCompiler,
            Kernel::NotTried => json::Kernel::NotTried,
        },
        memory_bytes: device.memory_bytes,
        compute_units: device.compute_units,
        driver_version: device.driver_version.clone(),
        pci_address: device.pci_address.clone(),
        kernel_driver: gpu.and_then(|gpu| gpu.kernel_driver.clone()),
    }
}
