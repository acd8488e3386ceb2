//! `icd-scan remove`, `disable` and `enable`: each takes its step, and says what came of it.

use super::outcome::Outcome;
use super::{other_loader, program};
use crate::arguments::{Switch, Target};
use anyhow::{Result, bail};
use discovery::pattern::Pattern;
use discovery::settings::{Source, file};
use edit::registration;
use edit::scope::{Scope, single_pattern};
use edit::switches::{self, Changed, Matches};
use probe::Context;
use terminal::{WrongUse, command};

pub fn remove(context: &Context, target: &Target, outcome: &mut Outcome) -> Result<()> {
    let scope = Scope { is_system: target.options.system, is_layer: target.options.layer, program: None };
    let (name, pattern) = (&target.name, single_pattern(&target.name)?);
    outcome.name = Some(name.clone());
    let removed = registration::remove(context, name, &scope)?;
    let mut left = scope.known(context);
    left.retain(|candidate| candidate.is_named(&pattern));
    if removed.is_empty() {
        let Some(elsewhere) = left.first() else {
            bail!("no {} is registered as {pattern}{}", scope.noun(), hint_at_other_kind(context, name, &scope)?);
        };
        let own = Scope { is_system: false, ..scope.clone() };
        let other = Scope { is_system: !scope.is_system, ..scope };
        outcome.offer("to keep it out of your programs", command(&format!("disable{}", own.options()), name));
        outcome.offer("to delete it there", command(&format!("remove{}", other.options()), name));
        bail!("{pattern} is registered in {}; nothing was changed", elsewhere.source);
    }
    for place in &removed {
        outcome.say(format!("Removed {place}."));
    }
    let has_reached_all = removed.iter().any(|place| other_loader::is_read_by_all(place.as_ref()));
    (outcome.changed, outcome.places) = (true, removed);
    if !has_reached_all && other_loader::note(context, outcome, "never read that file")? {
        other_loader::offer_to_remove(outcome, &left, &scope);
    }
    Ok(())
}

pub fn disable(context: &Context, switch: &Switch, outcome: &mut Outcome) -> Result<()> {
    let (name, scope) = (&switch.target.name, scope_of(switch)?);
    if !switch.force {
        program::refuse_idle_entry(context, outcome, "disable", name, &scope)?;
    }
    let changed = switches::disable(context, name, &scope)?;
    let matches = record(context, outcome, name, &scope, &changed)?;
    let (pattern, whom, file) = (&matches.pattern, for_whom(&scope), changed.file.display());
    if changed.has_changed {
        outcome.say(format!("Disabled {pattern}{whom} in {file}."));
    } else {
        outcome.say(format!("{pattern} is disabled{whom} already, in {file}."));
    }

    if !scope.is_of_another_user(&context.settings) {
        note_if_unknown(context, outcome, &matches, &scope)?;
        let settings = scope.reread(context).settings;
        if let Some(problem) = settings.problems.first() {
            outcome.note(problem.to_string());
        }
        for list in scope.switches(&settings).1.iter().filter(|list| list.strength > scope.strength()) {
            if let Some(listed) = list.value.iter().find(|listed| matches.named.iter().any(|it| it.is_named(listed))) {
                outcome.note(format!("`{listed}` in {} enables it again", list.source));
            }
        }
    }
    if other_loader::note_on_settings(context, outcome, &scope)? && scope.program.is_none() {
        other_loader::offer_to_remove(outcome, &matches.named, &scope);
    }
    Ok(())
}

pub fn enable(context: &Context, switch: &Switch, outcome: &mut Outcome) -> Result<()> {
    let (name, scope) = (&switch.target.name, scope_of(switch)?);
    // An entry that is there can always be taken back.
    if !switch.force && !program::has_entry(context, &scope) {
        program::refuse_idle_entry(context, outcome, "enable", name, &scope)?;
    }
    let changed = switches::enable(context, name, &scope)?;
    let matches = record(context, outcome, name, &scope, &changed)?;
    let pattern = &matches.pattern;
    let settings = scope.reread(context).settings;
    match matches.disabled_by(&settings, &scope).first() {
        Some((list, listed)) if !scope.is_of_another_user(&settings) => {
            bail!("{pattern} is still disabled by `{listed}` in {}", list.source)
        }
        _ => {}
    }
    if changed.has_changed {
        outcome.say(format!("Enabled {pattern}{} in {}.", for_whom(&scope), changed.file.display()));
    } else {
        outcome.say(format!("{pattern} was not disabled{}.", for_whom(&scope)));
        note_if_unknown(context, outcome, &matches, &scope)?;
    }

    for entry in settings.programs.iter().filter(|_| scope.program.is_none()) {
        let scope = Scope { program: Some(entry.value.to_string()), ..scope.clone() };
        let settings = scope.reread(context).settings;
        if matches.disabled_by(&settings, &scope).iter().any(|(list, _)| matches!(list.source, Source::Entry(..))) {
            outcome.note(format!("it stays disabled{}", for_whom(&scope)));
            let step = command(&format!("enable{}", scope.options()), pattern.as_str());
            outcome.offer(format!("to enable it{} too", for_whom(&scope)), step);
        }
    }
    other_loader::note_on_settings(context, outcome, &scope).map(drop)
}

fn record(context: &Context, outcome: &mut Outcome, name: &str, scope: &Scope, changed: &Changed) -> Result<Matches> {
    let matches = Matches::of(context, name, scope)?;
    (outcome.changed, outcome.name) = (changed.has_changed, Some(matches.pattern.to_string()));
    outcome.places.push(changed.file.display().to_string());
    program::note_earlier_entries(context, outcome, scope, &changed.file);
    Ok(matches)
}

fn scope_of(switch: &Switch) -> Result<Scope> {
    let scope = Scope {
        is_system: switch.target.options.system,
        is_layer: switch.target.options.layer,
        program: switch.program.clone(),
    };
    let (Some(program), Some(key)) = (&switch.program, scope.program_key()) else { return Ok(scope) };
    if file::is_comment(&key) {
        bail!(WrongUse(format!("loader.json takes the key `{program}` for a comment; give the program's path")));
    }
    match file::dead_key(&Pattern::new(&key)) {
        Some(why) => bail!(WrongUse(format!("`{program}` is not a program's name: {why}"))),
        None => Ok(scope),
    }
}

fn for_whom(scope: &Scope) -> String {
    scope.program_key().map(|program| format!(" for {program}")).unwrap_or_default()
}

fn note_if_unknown(context: &Context, outcome: &mut Outcome, matches: &Matches, scope: &Scope) -> Result<()> {
    if matches.named.is_empty() {
        let hint = hint_at_other_kind(context, matches.pattern.as_str(), scope)?;
        outcome.note(format!("no {} has the name {} at present{hint}", scope.noun(), matches.pattern));
    }
    Ok(())
}

/// For a layer's name without `--layer`, and for a driver's with it.
fn hint_at_other_kind(context: &Context, name: &str, scope: &Scope) -> Result<&'static str> {
    let other_kind = Scope { is_layer: !scope.is_layer, ..scope.clone() };
    if Matches::of(context, name, &other_kind)?.named.is_empty() {
        Ok("")
    } else if other_kind.is_layer {
        Ok("; a layer has that name, and takes --layer")
    } else {
        Ok("; a driver has that name, and takes no --layer")
    }
}
