//! Finds the fewest of a program's differences that give a replica its symptom.

use super::libraries;
use crate::model::facts::{Client, Culprit, Difference, Facts, Symptom};
use crate::model::process::{RunStage, SearchRule};
use crate::replica::{Replica, shows};
use anyhow::Result;
use probe::Context;
use probe::installed::PATH_VARIABLE;

/// Of one symptom. Each can hide the next.
const MOST_CULPRITS: usize = 3;

/// Empty if no replica has the symptom.
pub fn find(context: &Context, facts: &Facts, client: &Client, symptom: &Symptom) -> Result<Vec<Culprit>> {
    let run = |differences: &[Difference]| Replica::of(facts, client, Some(symptom), differences).run(context);
    let has_symptom = |differences: &[Difference]| Ok(shows(facts, symptom, &run(differences)?));
    let plain = run(&[])?;
    if shows(facts, symptom, &plain) {
        return Ok(vec![Culprit { symptom: symptom.clone(), differences: Vec::new(), listing: plain, shadowed: None }]);
    }

    let mut suspects = client.differences.clone();
    if !has_symptom(&suspects)? {
        // The linker does not say whether a library that the program opens is for all to see.
        for suspect in &mut suspects {
            if let Difference::Library(library) = suspect {
                library.is_global = true;
            }
        }
        if suspects == client.differences || !has_symptom(&suspects)? {
            return Ok(Vec::new());
        }
    }
    let mut culprits = Vec::new();
    loop {
        let differences = probe::narrow(&suspects, has_symptom)?;
        let shadowed = differences.iter().find_map(|difference| match difference {
            Difference::Library(library) => libraries::shadowed_by(client, library, &plain),
            _ => None,
        });
        suspects = without(client, &suspects, &differences);
        culprits.push(Culprit { symptom: symptom.clone(), listing: run(&differences)?, differences, shadowed });
        if culprits.len() == MOST_CULPRITS || suspects.is_empty() || !has_symptom(&suspects)? {
            return Ok(culprits);
        }
    }
}

/// Takes differences away, with those that would bring them back or that they have brought in.
pub fn without(client: &Client, all: &[Difference], removed: &[Difference]) -> Vec<Difference> {
    let has_variable = |name: &str| {
        removed.iter().any(|it| matches!(it, Difference::Variable(at) if client.changed_variables[*at].name == name))
    };
    let is_from_path = |id: usize| client.process.libraries[id].found_by == SearchRule::LibraryPath;
    let has_library_from_path =
        removed.iter().any(|it| matches!(it, Difference::Library(library) if is_from_path(library.id)));
    let preloads = client.variable("LD_PRELOAD").map(|list| list.to_string_lossy()).unwrap_or_default();
    let (mut kept, mut gone) = (Vec::new(), Vec::new());
    for difference in all.iter().rev() {
        let Difference::Library(library) = difference else {
            let is_path =
                matches!(difference, Difference::Variable(at) if client.changed_variables[*at].name == PATH_VARIABLE);
            if !(removed.contains(difference) || (is_path && has_library_from_path)) {
                kept.push(difference.clone());
            }
            continue;
        };
        let loaded = &client.process.libraries[library.id];
        let is_preloaded = loaded.moment == RunStage::BeforeMain
            && loaded
                .request
                .as_ref()
                .is_some_and(|it| preloads.split([' ', ':']).any(|name| it.name.as_os_str() == name));
        let is_removed = removed.iter().any(|it| matches!(it, Difference::Library(other) if other.id == library.id))
            || library.needs.iter().any(|needed| gone.contains(&needed))
            || (has_variable(PATH_VARIABLE) && loaded.found_by == SearchRule::LibraryPath)
            || (has_variable("LD_PRELOAD") && is_preloaded);
        if is_removed { gone.push(&library.soname) } else { kept.push(difference.clone()) }
    }
    kept.reverse();
    kept
}
