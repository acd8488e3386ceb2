//! What follows from the loader that programs get.

use super::cause::listed;
use super::unregistered::{new_devices, severity_of_missing};
use crate::model::facts::Facts;
use crate::model::finding::{Finding, Remedy, Severity};
use crate::model::loaders::Loader;
use crate::model::observation::Observation;
use crate::model::plugin::Role;
use crate::model::{program::ProgramKind, verdict::Verdict};
use discovery::Skip;
use probe::installed::{LOADER_NAME, unversioned_loader_name};
use terminal::{counted, quoted};

pub fn findings(facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(unusable_loader(facts));
    if let Some(loader) = facts.foreign_loader() {
        findings.extend(unread_drivers(facts, loader));
        findings.extend(ignored_choices(facts, loader));
        findings.extend(ignored_hiding(facts, loader));
        if findings.is_empty() {
            let cause = "is another make of loader, which ignores your own drivers and loader.json";
            findings.push(
                Finding::new(Severity::Note, Verdict::OtherLoader, LOADER_NAME, cause)
                    .with_remedies([Remedy::OwnLoader]),
            );
        }
    }
    findings.extend(unversioned(facts));
    findings.extend(unreached_program(facts));
    findings
}

/// The report has followed a bundled loader. Of these it cannot tell which loader they get.
fn unreached_program(facts: &Facts) -> Option<Finding> {
    let kind = facts.program_kind.as_ref().filter(|kind| !matches!(kind, ProgramKind::BundledLoader(_)))?;
    let program = facts.program.as_ref()?.to_string_lossy();
    let cause = format!("{kind}. So it may get other devices than this report shows");
    let mut finding = Finding::new(Severity::Warning, Verdict::ProgramNotReached, &program, cause);
    finding.remedies.push(Remedy::Command("watch it run", format!("icd-scan why -- {}", quoted(&program))));
    if let ProgramKind::Wrapper { starts: Some(real) } = kind {
        finding.remedies.push(Remedy::Command("", format!("icd-scan --program {}", quoted(real))));
    }
    Some(finding)
}

fn unusable_loader(facts: &Facts) -> Option<Finding> {
    let cause = match (&facts.loaders.observed, facts.programs.libraries.first()) {
        _ if facts.loaders.of_programs.is_none() && !facts.has_chosen_loader() => {
            "is not on the library path, so programs that need it will not start".into()
        }
        (Some(loader), Some(refusal)) => format!("is {}, which {}", loader.path.display(), refusal.diagnosis.detail),
        _ => return None,
    };
    let remedies = [Remedy::OwnLoader, Remedy::InstallFile(LOADER_NAME.into())];
    Some(Finding::new(Severity::Warning, Verdict::OtherLoader, LOADER_NAME, cause).with_remedies(remedies))
}

/// Drivers that this project's loader would give to programs, and that theirs never hears of.
fn unread_drivers(facts: &Facts, loader: &Loader) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (id, plugin) in facts.plugins_in(Role::Driver).filter(|(_, plugin)| plugin.is_chosen && !plugin.is_loaded) {
        let devices = new_devices(facts, id);
        if devices.is_empty() || facts.programs.devices_of(id).next().is_some() {
            continue;
        }
        let reads = match &loader.vendor_folder {
            Some(folder) => format!("reads {} and not that", folder.display()),
            None => "does not read that".into(),
        };
        let cause = format!(
            "is registered in {}, with {}. But programs get another loader, {}, which {reads}",
            plugin.candidate.source,
            counted(devices.len(), "device"),
            loader.path.display(),
        );
        let finding = Finding::new(severity_of_missing(facts, &devices), Verdict::OtherLoader, &plugin.name, cause);
        findings.push(finding.with_remedies([Remedy::Register(id), Remedy::OwnLoader]));
    }
    findings
}

/// Drivers and layers that the user has left out, and that programs load all the same.
fn ignored_choices(facts: &Facts, loader: &Loader) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (id, plugin) in facts.plugins.iter().enumerate().filter(|(_, plugin)| plugin.is_loaded) {
        let Some(skip @ (Skip::Disabled { .. } | Skip::NotSelected(_))) = &plugin.candidate.skip else { continue };
        let has_effect =
            plugin.role == Role::Layer || plugin.device_count_alone() > 0 || plugin.death_alone().is_some();
        let severity = if has_effect { Severity::Warning } else { Severity::Note };
        let cause = format!("{skip}. But programs get another loader, {}, which ignores that", loader.path.display());
        let count = facts.programs.devices_of(id).count();
        let has_all_devices = count > 0 && count == facts.programs.devices().count();
        let when = if has_all_devices { "for all programs, which then get no device" } else { "for all programs" };
        let remedies = [Remedy::OwnLoader, Remedy::MayLeaveOut(id, when)];
        findings.push(Finding::new(severity, Verdict::OtherLoader, &plugin.name, cause).with_remedies(remedies));
    }
    findings
}

fn ignored_hiding(facts: &Facts, loader: &Loader) -> Option<Finding> {
    let list = facts.settings.visible_devices.last()?;
    let cause =
        format!("chooses devices. But programs get another loader, {}, which ignores that", loader.path.display());
    Some(Finding::new(Severity::Warning, Verdict::OtherLoader, &list.source, cause).with_remedies([Remedy::OwnLoader]))
}

/// Programs such as hashcat and OpenCV open the loader by the name that only a package for developers installs.
fn unversioned(facts: &Facts) -> Option<Finding> {
    let name = unversioned_loader_name();
    if name == LOADER_NAME || facts.has_chosen_loader() || facts.loaders.of_programs.is_none() {
        return None;
    }
    let (severity, cause) = match (&facts.loaders.unversioned, &facts.with_unversioned) {
        (None, _) => (Severity::Note, "is missing, so programs that open only that name find no OpenCL".into()),
        (Some(other), Some(observation)) => {
            let theirs = outcome(observation);
            let has_less = observation.devices().count() < facts.programs.devices().count();
            let cause =
                format!("leads to another loader, {}. Programs that open that name {theirs}", other.path.display());
            (if has_less { Severity::Warning } else { Severity::Note }, cause)
        }
        (Some(_), None) => return None,
    };
    Some(
        Finding::new(severity, Verdict::UnversionedLoader, name, cause)
            .with_remedies([Remedy::UnversionedLink, Remedy::OwnLoader]),
    )
}

fn outcome(observation: &Observation) -> String {
    match (observation.death(), observation.devices().count()) {
        (Some(death), _) if death.is_hang => "hang".into(),
        (Some(_), _) => "crash".into(),
        (None, 0) => "get no device".into(),
        (None, 1..=3) => format!("get {}", listed(observation.devices().map(|device| &device.name))),
        (None, count) => format!("get {count} devices"),
    }
}
