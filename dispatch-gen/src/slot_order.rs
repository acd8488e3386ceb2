//! Reads `slot-order.txt`, which holds what cl.xml lacks.

use anyhow::{Result, anyhow, ensure};
use registry_xml::Version;

pub struct Slot {
    pub name: String,
    pub exported_at: Option<Version>,
}

pub fn parse(text: &str) -> Result<Vec<Slot>> {
    let mut slots: Vec<Slot> = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (name, version) = line.split_once(' ').map_or((line, None), |(name, rest)| (name, Some(rest.trim())));
        let exported_at = version.map(str::parse).transpose().map_err(|cause| anyhow!("{name}: {cause}"))?;
        ensure!(slots.iter().all(|slot| slot.name != name), "{name} has two slots");
        slots.push(Slot { name: name.to_owned(), exported_at });
    }
    Ok(slots)
}
