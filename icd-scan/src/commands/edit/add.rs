//! `icd-scan add`: tries a library, and registers it.

use super::{other_loader, outcome::Outcome};
use crate::arguments::Add;
use anyhow::{Result, bail};
use edit::registration::{self, Naming};
use edit::{scope::Scope, switches};
use probe::Context;
use report::{ConflictingDriver, Verdict};
use std::path::Path;
use terminal::{command, quoted};

pub fn add(context: &Context, add: &Add, outcome: &mut Outcome) -> Result<()> {
    let is_lay_file = add.library.extension().is_some_and(|extension| extension == "lay");
    let scope = Scope { is_system: add.options.system, is_layer: add.options.layer || is_lay_file, program: None };
    let candidate = registration::read_argument(&add.library)?;
    let natural_name = candidate.name();
    let name = add.name.as_deref().unwrap_or(&natural_name);
    let (fault, rivals) = try_first(context, outcome, &candidate.library, name, &scope)?;
    match fault {
        Some(_) if add.replace && !rivals.is_empty() => {}
        Some(fault) if add.force => outcome.note(fault),
        Some(fault) => {
            offer_to_replace(outcome, add, &rivals, &scope);
            bail!("{fault}; nothing was changed (--force registers it all the same)");
        }
        None => {}
    }

    let library = registration::lasting_name(&candidate.library)?;
    let naming = add.name.as_deref().map_or(Naming::Like(&natural_name), Naming::Exactly);
    let argument = std::path::absolute(&add.library)?;
    let original = report::is_rewritten_by_upgrades(&argument).then_some(argument.as_path());
    let added = registration::add(context, &library, original, naming, &scope)?;
    (outcome.changed, outcome.name) = (added.is_new, Some(added.name.clone()));
    outcome.places.push(added.place.clone());
    if added.is_new {
        outcome.say(format!("Registered {} in {}.", library.display(), added.place));
    } else {
        outcome.say(format!("{} is registered already, in {}.", library.display(), added.place));
    }
    if added.is_new && add.name.is_none() && added.name != natural_name {
        outcome.say(format!("Its name is {}, since another {} answers to {natural_name}.", added.name, scope.noun()));
    }
    for rival in rivals.iter().filter(|_| add.replace) {
        make_way(context, outcome, rival, &scope)?;
    }
    if !scope.is_of_another_user(&context.settings) {
        note_what_hides_it(&scope.reread(context), outcome, &library, &scope);
    }
    let is_read = other_loader::is_read_by_all(added.place.as_ref());
    if !is_read && other_loader::note(context, outcome, "does not read that folder")? && !scope.is_system {
        let options = Scope { is_system: true, ..scope }.options() + if add.replace { " --replace" } else { "" };
        let step = command(&format!("add{options}"), &original.unwrap_or(&library).to_string_lossy());
        outcome.offer("to register it for that loader too, as root", step);
    }
    Ok(())
}

/// Returns what speaks against registering it, and the drivers without which nothing would.
fn try_first(
    context: &Context,
    outcome: &mut Outcome,
    library: &Path,
    name: &str,
    scope: &Scope,
) -> Result<(Option<String>, Vec<ConflictingDriver>)> {
    let (finding, harm, rivals) = if scope.is_layer {
        (report::try_layer(context, library)?, None, Vec::new())
    } else {
        let addition = report::try_addition(context, library, scope.is_system.then_some(name))?;
        (addition.alone, addition.harm, addition.rivals)
    };
    let library = library.display();
    match finding.verdict {
        Verdict::Ok => {}
        // Its hardware may be plugged in later.
        Verdict::NoDevice => outcome.note(format!("{library} {}", finding.detail)),
        Verdict::LibraryNotFound => return Ok((Some(format!("{library} cannot be found")), Vec::new())),
        _ => return Ok((Some(format!("{library} {}", finding.detail)), Vec::new())),
    }
    Ok((harm.map(|harm| format!("{library} {harm}")), rivals))
}

fn offer_to_replace(outcome: &mut Outcome, add: &Add, rivals: &[ConflictingDriver], scope: &Scope) {
    if rivals.is_empty() {
        return;
    }
    let names: Vec<_> = rivals.iter().map(|rival| rival.name.as_str()).collect();
    let naming = add.name.as_ref().map(|name| format!(" --name={}", quoted(name))).unwrap_or_default();
    let line = command(&format!("add --replace{}{naming}", scope.options()), &add.library.to_string_lossy());
    outcome.offer(format!("to replace {} with it, which was tried and works", names.join(" and ")), line);
}

/// Disables the rival. It is deleted only where the new driver reaches a loader that knows no other way.
fn make_way(context: &Context, outcome: &mut Outcome, rival: &ConflictingDriver, scope: &Scope) -> Result<()> {
    let is_read_by_all = rival.file.as_deref().is_some_and(other_loader::is_read_by_all);
    let undo = if scope.is_system && is_read_by_all && report::foreign_loader(context)?.is_some() {
        let old = registration::read_argument(rival.file.as_deref().unwrap_or(rival.name.as_ref()))?;
        for place in registration::remove(context, &old.name(), scope)? {
            outcome.say(format!("Removed {place}."));
        }
        command(&format!("add --system --replace --name={}", quoted(&old.name())), &old.library.to_string_lossy())
    } else {
        let changed = switches::disable(context, &rival.name, scope)?;
        outcome.say(format!("Disabled {} in {}.", rival.name, changed.file.display()));
        let remove = command(&format!("remove{}", scope.options()), outcome.name.as_deref().unwrap_or_default());
        format!("{remove} && {}", command(&format!("enable{}", scope.options()), &rival.name))
    };
    outcome.offer("to go back", undo);
    outcome.changed = true;
    outcome.replaced.push(rival.name.clone());
    Ok(())
}

fn note_what_hides_it(context: &Context, outcome: &mut Outcome, library: &Path, scope: &Scope) {
    let found = scope.found(context);
    let registrations = registration::with_library(&found, library);
    if registrations.iter().any(|candidate| candidate.skip.is_none()) {
        return;
    }
    match registrations.first().and_then(|candidate| candidate.skip.as_ref()) {
        Some(skip) => outcome.note(format!("it {skip}")),
        None => outcome.note("programs in this shell will not see it; `icd-scan` shows which places they search"),
    }
}
