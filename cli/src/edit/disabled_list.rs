//! Edits `disable` in a `loader.json`, and keeps everything else as it is.

use super::atomic;
use anyhow::{Result, anyhow, ensure};
use icd_scan::{pattern::Pattern, settings::file, text};
use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};
use std::path::Path;

/// Returns whether the list changed.
pub fn change(path: &Path, edit: impl FnOnce(&mut Vec<Pattern>)) -> Result<bool> {
    let _lock = atomic::enter(&path.with_file_name(""))?;
    let refuse = |problem: file::Problem| anyhow!("nothing was changed, because {} {problem}", path.display());
    let bytes = match text::read_file(path) {
        Err(skip) if skip.is_absence() => Vec::new(),
        other => other.map_err(|skip| refuse(skip.into()))?,
    };
    let before = file::parse(&bytes)
        .map_err(refuse)?
        .choices
        .list(icd_scan::settings::List::Disable)
        .unwrap_or_default()
        .to_vec();
    let mut after = before.clone();
    edit(&mut after);
    if after == before {
        return Ok(false);
    }

    let json = text::content(&bytes)?.trim_ascii();
    let mut keys: IndexMap<String, Box<RawValue>> =
        if json.is_empty() { IndexMap::new() } else { serde_json::from_slice(json)? };
    keys.insert("disable".into(), to_raw_value(&after.iter().map(Pattern::as_str).collect::<Vec<_>>())?);
    let text = serde_json::to_string_pretty(&keys)? + "\n";
    ensure!(
        text.len() as u64 <= text::MAX_FILE_BYTES,
        "nothing was changed, because {} would grow too large",
        path.display()
    );
    atomic::write(path, text.as_bytes()).map(|()| true)
}
