//! What `run` and `replay` both do with kept launches.

mod devices;

use crate::arguments::Launches;
use anyhow::{Result, bail};
use debug_output::{Finding, Severity};
use probe::{Context, installed};
use replay::{Examined, Plan};
use serde_json::json;
use std::path::Path;
use terminal::WrongUse;

/// A mistake in an option shows here, before anything has run.
pub fn plan(context: &Context, options: &Launches, checks: bool, device: Option<&str>) -> Result<Plan> {
    let simulator = match &options.simulator {
        None => replay::find_oclgrind(),
        Some(word) if word == Path::new("none") => None,
        Some(library) if library.is_file() => Some(installed::canonical(library)),
        Some(other) => bail!(WrongUse(format!("--simulator: {} is no file", other.display()))),
    };
    let find = |option, wanted: Option<&str>| wanted.map(|wanted| devices::find(context, option, wanted)).transpose();
    Ok(Plan {
        checks,
        device: find("--device", device)?,
        compare_on: find("--compare", options.compare.as_deref())?,
        tolerance: options.tolerance.unwrap_or_default(),
        simulator,
        takes_all: options.launches.is_some(),
        ..Plan::default()
    })
}

pub fn why_no_simulator(options: &Launches) -> &'static str {
    if options.simulator.is_some() { "--simulator is none" } else { "install Oclgrind for those, and for source lines" }
}

/// The command that replays a folder, with the same comparison.
pub fn replay_command(folder: &Path, options: &Launches) -> String {
    let is_like_an_option = folder.as_os_str().as_encoded_bytes().starts_with(b"-");
    let folder = if is_like_an_option { &Path::new(".").join(folder) } else { folder };
    let mut command = terminal::command("replay", &folder.to_string_lossy());
    if let Some(device) = &options.compare {
        command += &format!(" --compare={}", terminal::quoted(device));
    }
    if let Some(tolerance) = &options.tolerance {
        command += &format!(" --tolerance={tolerance}");
    }
    command
}

/// As the debug layer's findings, each with its launch. `kept_in` is the capture as the user has named it.
pub fn findings<'a>(
    examined: &[Examined<'a>],
    plan: &Plan,
    options: &Launches,
    kept_in: Option<&Path>,
) -> Vec<(Finding, &'a captures::Kept)> {
    let mut converted = Vec::new();
    for found in replay::findings(examined, plan.compare_on.as_ref().map_or("", |device| &device.name)) {
        let (launch, mut lines) = (&found.kept.launch, found.lines);
        if let Some(folder) = kept_in {
            let command = replay_command(&folder.join(launch.name()), options);
            lines.push(format!("This is launch {} of the kernel: {command}", launch.number));
        } else if launch.number > 1 || found.id == replay::DIFFERS {
            lines.push(format!("This is launch {} of the kernel.", launch.number));
        }
        let mut finding = Finding::error(found.id, found.title, lines);
        finding.severity = if found.is_error { Severity::Error } else { Severity::Warning };
        (finding.function, finding.count) = (Some("clEnqueueNDRangeKernel".into()), found.count);
        finding.kernel = Some(launch.kernel.clone());
        finding.variant = captures::hash(&finding.lines);
        let fields =
            [("launch", json!(launch.number)), ("argument", json!(found.argument)), ("source", json!(found.source))];
        finding.extra.extend(fields.map(|(name, value)| (name.to_owned(), value)));
        converted.push((finding, found.kept));
    }
    converted
}
