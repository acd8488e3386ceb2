//! The verdict on each driver and layer.

use crate::report::model::facts::{Part, PartId, Role};
use crate::report::model::linker::LinkFault;
use crate::report::model::machine::Obstacle;
use crate::report::model::verdict::{Ruling, Verdict};
use icd_scan::Skip;
use std::path::Path;

/// What this project's loader makes of it.
pub fn ruling(parts: &[Part], id: PartId) -> Ruling {
    match &parts[id].candidate.skip {
        Some(skip) => Ruling::from(skip),
        None => ruling_alone(parts, id),
    }
}

/// What it did when it was opened.
pub fn ruling_alone(parts: &[Part], id: PartId) -> Ruling {
    let part = &parts[id];
    if let Some(earlier) = part.repeats {
        return Ruling::from(&Skip::Duplicate(parts[earlier].candidate.source.to_string()));
    }
    if let Some(death) = part.death_alone() {
        return Ruling::new(if death.is_hang { Verdict::Hang } else { Verdict::Crash }, &death.text);
    }
    let Some(loaded) = part.loaded() else { return Ruling::ok() };
    match loaded.ruling.verdict {
        Verdict::CannotLoad => refusal(part, &loaded.ruling),
        Verdict::Ok if part.role != Role::Layer && part.device_count_alone() == 0 => {
            Ruling::new(Verdict::NoDevice, "has a platform, but no device")
        }
        _ => loaded.ruling.clone(),
    }
}

/// The system's text is the same for a missing library, a missing dependency, and often a foreign architecture.
fn refusal(part: &Part, by_system: &Ruling) -> Ruling {
    let library = part.candidate.library.display().to_string();
    if let Some(architecture) = &part.foreign_architecture {
        return Ruling::new(Verdict::OtherArchitecture, format!("is built for {architecture}"));
    }
    if obstacle_to_library(part).is_some() {
        return Ruling::new(Verdict::CannotLoad, format!("names {library}, which you have no permission to read"));
    }
    let dependency = match LinkFault::parse(&by_system.detail) {
        Some(LinkFault::Missing(name)) if name != library => Some(name),
        _ => part.inquiry.missing_import.as_deref(),
    };
    match dependency {
        Some(name) => Ruling::new(Verdict::MissingDependency, format!("needs {name}, which cannot be found")),
        None if part.path.is_none() => {
            Ruling::new(Verdict::LibraryNotFound, format!("names {library}, which cannot be found"))
        }
        None => by_system.clone(),
    }
}

/// The linker may have met it while it searched for a bare name.
pub fn obstacle_to_library(part: &Part) -> Option<&Obstacle> {
    let library = part.candidate.library.file_name();
    let mut searches =
        part.inquiry.failed_accesses.iter().filter(|it| Path::new(&it.access.path).file_name() == library);
    part.inquiry.obstacle.as_ref().or_else(|| searches.find_map(|failed| failed.obstacle.as_ref()))
}
