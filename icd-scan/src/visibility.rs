//! Which devices `visible_devices` leaves to programs.

use crate::{Device, Platform, pattern::Pattern};
use cl_abi::*;

pub const TYPES: [(&str, cl_device_type); 3] =
    [("gpu", CL_DEVICE_TYPE_GPU), ("cpu", CL_DEVICE_TYPE_CPU), ("accelerator", CL_DEVICE_TYPE_ACCELERATOR)];

/// The devices that any pattern admits, in the driver's order.
pub fn visible_devices(platform: Platform, patterns: &[Pattern]) -> Vec<Device> {
    let mut hidden = platform.all_devices();
    let mut visible = hidden.clone();
    for pattern in patterns {
        let is_word = |word: &str| pattern.as_str().eq_ignore_ascii_case(word);
        if is_word("all") {
            hidden.clear();
        } else if let Some((_, device_type)) = TYPES.iter().find(|(word, _)| is_word(word)) {
            let admitted = platform.devices(*device_type).unwrap_or_default();
            hidden.retain(|device| !admitted.contains(device));
        } else {
            hidden.retain(|&device| !names(pattern, platform, device));
        }
    }
    visible.retain(|device| !hidden.contains(device));
    visible
}

fn names(pattern: &Pattern, platform: Platform, device: Device) -> bool {
    platform.device_string(device, CL_DEVICE_NAME).is_ok_and(|name| pattern.matches(name.trim_ascii()))
        || uuid_digits(pattern.as_str())
            .is_some_and(|digits| platform.uuid(device).is_some_and(|uuid| begins_with(&uuid, &digits)))
}

/// The hexadecimal digits of a UUID or its start, written with or without dashes and `GPU-`.
pub fn uuid_digits(text: &str) -> Option<Vec<u8>> {
    let prefixed = text.split_at_checked(4).filter(|(prefix, _)| prefix.eq_ignore_ascii_case("GPU-"));
    let digits = prefixed.map_or(text, |(_, rest)| rest).chars().filter(|&character| character != '-');
    let digits: Vec<u8> = digits.map(|digit| digit.to_digit(16).map(|value| value as u8)).collect::<Option<_>>()?;
    (1..=2 * CL_UUID_SIZE_KHR).contains(&digits.len()).then_some(digits)
}

fn begins_with(uuid: &[u8], digits: &[u8]) -> bool {
    uuid.iter().flat_map(|byte| [byte >> 4, byte & 15]).zip(digits).all(|(own, &wanted)| own == wanted)
}
