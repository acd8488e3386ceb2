//! `select`, `disable` and `enable`.

use super::Candidate;
use crate::Skip;
use crate::settings::{Patterns, Settings};

pub fn apply_to_driver(settings: &Settings, candidate: &mut Candidate) {
    apply_switches(&settings.disable, &settings.enable, candidate);
    let Some(select) = &settings.select else { return };
    if is_left_out(candidate) {
        return;
    }
    match select.value.iter().position(|pattern| candidate.is_named(pattern)) {
        Some(selection) => candidate.rank.selection = selection,
        None => candidate.skip = Some(Skip::NotSelected(select.source.clone())),
    }
}

pub fn apply_to_layer(settings: &Settings, candidate: &mut Candidate) {
    apply_switches(&settings.disable_layers, &settings.enable_layers, candidate);
}

/// A `disable` holds unless a stronger source enables the candidate.
fn apply_switches(disable: &[Patterns], enable: &[Patterns], candidate: &mut Candidate) {
    if is_left_out(candidate) {
        return;
    }
    for list in disable {
        let Some(pattern) = list.value.iter().find(|pattern| candidate.is_named(pattern)) else { continue };
        let lifts_it = |other: &Patterns| {
            other.strength > list.strength && other.value.iter().any(|pattern| candidate.is_named(pattern))
        };
        if !enable.iter().any(lifts_it) {
            candidate.skip = Some(Skip::Disabled { pattern: pattern.as_str().into(), by: list.source.clone() });
            return;
        }
    }
}

fn is_left_out(candidate: &Candidate) -> bool {
    candidate.skip.as_ref().is_some_and(Skip::is_intended)
}
