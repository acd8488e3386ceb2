//! Says when a choice matches nothing, lists what there is, and refuses to start a program that would get nothing.

use crate::arguments::Selection;
use anyhow::Result;
use discovery::settings::environment::{DISABLE, DISABLE_LAYERS};
use discovery::settings::{List, Patterns, Problem, Source, file};
use discovery::visibility::{Choice, DeviceFacts, TYPES, UNSURE};
use discovery::{Candidate, distinct_name};
use discovery::{Skip, pattern::Pattern};
use probe::Context;
use run::Program;
use terminal::{WrongUse, complain, lossy};

/// Returns whether it tried the drivers, which it does only if devices are chosen. The loader itself names the faults
/// that do not stop the run. `unsafe_drivers` are those that `--safe` has disabled.
pub fn examine(context: &Context, options: &Selection, program: &Program, unsafe_drivers: &[Pattern]) -> Result<bool> {
    let settings = &context.settings;
    if let Some(problem) = settings.problems.iter().find(|problem| loses_a_whole_file(problem)) {
        return Err(refusal(&problem.to_string().replacen("is ignored", "cannot be used", 1)));
    }
    for pattern in Pattern::list(&options.devices.join(",")) {
        if let Some(flaw) = List::VisibleDevices.flaw(&pattern) {
            return Err(refusal(&format!("--devices has the malformed pattern `{pattern}`: {flaw}")));
        }
    }
    let obstacle = if options.is_empty() { None } else { run::obstacle(program) };
    if let Some(obstacle) = obstacle {
        return Err(refusal(&format!("it would ignore the choice, since {} {obstacle}", program.file.display())));
    }
    // A cluster's other nodes may have what this one lacks.
    let insists = !program.is_launched;

    let drivers = context.drivers().candidates;
    let notes = notes_on_drivers(context, options, &drivers);
    if !notes.is_empty() {
        print_with_list(&notes, "driver", &list_drivers(&drivers));
    }
    if insists && settings.select.is_some() && drivers.iter().all(|driver| driver.skip.is_some()) {
        return Err(refusal("the choice leaves no driver"));
    }

    if settings.visible_devices.is_empty() {
        return Ok(false);
    }
    let mut left_out = unsafe_drivers.to_vec();
    let Some(devices) = try_drivers(context, &mut left_out)? else { return Ok(true) };
    let missing: Vec<_> = drivers.iter().filter(|driver| left_out.iter().any(|name| driver.is_named(name))).collect();
    let mut facts = Vec::new();
    for device in devices {
        let Some(driver) = drivers.get(device.driver) else { continue };
        facts.push(DeviceFacts { driver, types: device.types, name: device.name, uuid: device.uuid });
    }
    let choice = Choice { missing: &missing, ..settings.device_choice() };
    let notes = notes_on_devices(choice, options, &facts);
    if !notes.is_empty() {
        print_with_list(&notes, "device", &list_devices(&facts, &drivers));
    }
    if insists && choice.wanted().is_some() && choice.choose(&facts).is_empty() {
        return Err(refusal("the choice leaves no device"));
    }
    // To the loader, these are disabled like any others, and it numbers the rest anew.
    if !unsafe_drivers.is_empty() && choice.choose(&facts) != settings.device_choice().choose(&facts) {
        return Err(refusal("--safe changes the numbers that the choice goes by"));
    }
    Ok(true)
}

/// The devices in the order of their numbers. Drivers that end the trial are added to `left_out`, since the loader will
/// leave them out too. None if it fails without them as well.
fn try_drivers(context: &Context, left_out: &mut Vec<Pattern>) -> Result<Option<Vec<report::NumberedDevice>>> {
    // A layer has no say in the numbers, and may write files that are meant for the program's run.
    let context = context.with_variables(&[(DISABLE_LAYERS, "*")]);
    match report::numbered_devices(&context)? {
        Ok(devices) => return Ok(Some(devices)),
        Err(failure) => {
            complain(&format!("icd-scan: a trial of the drivers {failure}; --safe leaves out those at fault"));
        }
    }
    left_out.extend(report::unsafe_plugins(&context)?.iter().map(|plugin| Pattern::new(&plugin.pattern)));
    let mut disabled = Pattern::list(&context.settings.environment.text(DISABLE).unwrap_or_default());
    disabled.extend_from_slice(left_out);
    Ok(report::numbered_devices(&context.with_variables(&[(DISABLE, Pattern::join(&disabled))]))?.ok())
}

/// Another user's file, as under `sudo -E`, is not meant for this run.
fn loses_a_whole_file(problem: &Problem) -> bool {
    match problem {
        Problem::File(_, file::Problem::Unusable(Skip::Untrusted { .. })) | Problem::Variable(..) => false,
        Problem::File(_, fault) => fault.spoils_the_file() && problem.is_certain(),
    }
}

pub fn refusal(cause: &str) -> anyhow::Error {
    WrongUse(format!("the program is not started: {cause}")).into()
}

fn notes_on_drivers(context: &Context, options: &Selection, drivers: &[Candidate]) -> Vec<String> {
    let names_none = |pattern: &&Pattern| !drivers.iter().any(|driver| driver.is_named(pattern));
    let mut notes = Vec::new();
    for (option, items) in [("--disable", &options.disable), ("--enable", &options.enable)] {
        for pattern in Pattern::list(&items.join(",")).iter().filter(names_none) {
            notes.push(format!("`{pattern}` in {option} matches no driver"));
        }
    }

    for driver in drivers {
        let Some(skip @ Skip::NotSelected(_)) = &driver.skip else { continue };
        if Pattern::list(&options.enable.join(",")).iter().any(|pattern| driver.is_named(pattern)) {
            notes.push(format!("--enable does not bring in {}, which {skip}", driver.name()));
        }
    }

    let is_any_left = drivers.iter().any(|driver| driver.skip.is_none());
    let Some(select) = &context.settings.select else {
        if !is_any_left && !options.disable.is_empty() {
            notes.push("--disable leaves no driver".into());
        }
        return notes;
    };
    let origin = origin(select, "--select", &options.select);
    if is_for_this_run(select) || !is_any_left {
        for pattern in &select.value {
            if names_none(&pattern) {
                notes.push(format!("`{pattern}` in {origin} matches no driver"));
            } else if !drivers.iter().any(|driver| driver.is_named(pattern) && driver.skip.is_none()) {
                notes.push(format!("`{pattern}` in {origin} matches no driver that can be loaded"));
            }
        }
    }
    notes
}

fn notes_on_devices(choice: Choice, options: &Selection, devices: &[DeviceFacts]) -> Vec<String> {
    // The option is the strongest list.
    let origin = |index: usize, list| {
        origin(list, "--devices", if index + 1 == choice.lists.len() { &options.devices } else { &[] })
    };
    let is_any_left = !choice.choose(devices).is_empty();
    let (mut notes, mut lists) = (Vec::new(), Vec::new());
    for (index, list) in choice.lists.iter().enumerate() {
        let origin = origin(index, list);
        for pattern in &list.value {
            if choice.is_unsure(devices, pattern) {
                notes.push(format!("`{pattern}` in {origin} {UNSURE}"));
            } else if (is_for_this_run(list) || !is_any_left) && choice.named(devices, pattern).is_empty() {
                notes.push(format!("`{pattern}` in {origin} matches no device{}", hint_at_driver(pattern, devices)));
            }
        }
        lists.push(format!("`{}` in {origin}", Pattern::join(&list.value)));
    }
    if notes.is_empty() && !is_any_left {
        notes.push(format!("{} leaves no device", lists.join(" with ")));
    }
    notes
}

/// A driver's name alone, as in `!nvidia`, is compared with the devices' names.
fn hint_at_driver(pattern: &Pattern, devices: &[DeviceFacts]) -> String {
    let name = pattern.as_str().trim_start_matches('!').trim_end_matches(":*");
    if devices.iter().any(|device| device.driver.is_named(&Pattern::new(name))) {
        format!("; `{name}:0` is that driver's first device, and --select and --disable take whole drivers")
    } else {
        String::new()
    }
}

/// A file may serve several machines, so there an item that matches nothing is no mistake by itself.
fn is_for_this_run(patterns: &Patterns) -> bool {
    matches!(patterns.source, Source::Variable(_))
}

fn origin(patterns: &Patterns, option: &str, items: &[String]) -> String {
    if items.is_empty() || !is_for_this_run(patterns) { patterns.source.to_string() } else { option.into() }
}

fn list_drivers(drivers: &[Candidate]) -> Vec<String> {
    let mut lines = Vec::new();
    for driver in drivers {
        let name = distinct_name(driver, drivers);
        match &driver.skip {
            None | Some(Skip::NotSelected(_)) => lines.push(name),
            Some(skip) if skip.is_intended() && driver.library.as_os_str().is_empty() => {}
            Some(skip) => lines.push(format!("{name}, which {skip}")),
        }
    }
    lines
}

fn list_devices(devices: &[DeviceFacts], drivers: &[Candidate]) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, device) in devices.iter().enumerate() {
        let within_type = match TYPES.iter().find(|(_, bit)| device.types & bit != 0) {
            Some((word, bit)) => {
                format!("{word}:{}", devices[..number].iter().filter(|earlier| earlier.types & bit != 0).count())
            }
            None => String::new(),
        };
        let (name, driver) = (lossy(device.name.trim_ascii()), distinct_name(device.driver, drivers));
        lines.push(format!("{number}  {within_type}  {name} ({driver})"));
    }
    lines
}

fn print_with_list(notes: &[String], noun: &str, lines: &[String]) {
    for note in notes {
        complain(&format!("icd-scan: {note}"));
    }
    if lines.is_empty() {
        return complain(&format!("icd-scan: there is no {noun} to choose from; `icd-scan` says why"));
    }
    complain(&format!("icd-scan: the {noun}s are:"));
    for line in lines {
        complain(&format!("  {line}"));
    }
}
