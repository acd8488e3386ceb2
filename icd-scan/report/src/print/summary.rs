//! From facts and problems to the report.

use super::{json, listing};
use crate::explain::diagnosis;
use crate::model::facts::Facts;
use crate::model::loaders::Loader;
use crate::model::plugin::{Plugin, PluginId, Role};

use crate::model::offer::{Offer, Problem};
use discovery::settings::{List, Patterns, Source, environment::*};
use discovery::{Place, marks::Failure, pattern::Pattern};

pub fn report(facts: &Facts, problems: &[Problem]) -> json::Report {
    let driver =
        |(id, _)| json::Driver { entry: entry(facts, id), devices_alone: facts.plugins[id].device_count_alone() };
    let layer = |(id, plugin): (PluginId, &Plugin)| {
        let loaded = plugin.loaded();
        json::Layer {
            entry: entry(facts, id),
            layer_name: loaded.and_then(|loaded| loaded.layer_name.clone()),
            can_stop: loaded.is_some_and(|loaded| loaded.layer_can_stop),
        }
    };
    let mut layers: Vec<_> = facts.plugins_in(Role::Layer).map(layer).collect();
    layers.reverse();
    let loader = |loader: &Loader, is_used| json::Loader {
        path: loader.path.display().to_string(),
        is_ocl_loader: loader.is_ocl_loader,
        is_used,
    };
    let used = facts.loaders.of_programs.iter().map(|used| loader(used, true));
    json::Report {
        format_version: json::FORMAT_VERSION,
        usable: facts.own_observation().has_usable_device(),
        programs: programs(facts),
        drivers: facts.plugins_in(Role::Driver).map(driver).collect(),
        platforms: listing::platforms(facts),
        layers,
        places: places("drivers", &facts.driver_places).chain(places("layers", &facts.layer_places)).collect(),
        settings: settings_in_force(facts),
        loaders: used.chain(facts.loaders.unused.iter().map(|unused| loader(unused, false))).collect(),
        machine: machine(facts),
        problems: problems.iter().map(problem).collect(),
    }
}

fn programs(facts: &Facts) -> json::Programs {
    let has_loader = facts.has_chosen_loader() || facts.loaders.of_programs.is_some();
    let loader = facts.loaders.observed.as_ref().filter(|_| has_loader);
    let working = facts.programs.devices().filter(|device| has_loader && device.works());
    json::Programs {
        program: facts.program.as_ref().map(|program| program.display().to_string()),
        loader: loader.map(|loader| loader.path.display().to_string()),
        is_ocl_loader: loader.is_some_and(|loader| loader.is_ocl_loader),
        usable: has_loader && facts.programs.has_usable_device(),
        working_devices: working.count(),
        failure: facts.programs.death().map(|death| death.text.clone()),
        recovers: facts.is_protected && facts.programs.death().is_some(),
        has_failed_before: facts.program.is_some() && !facts.is_program_absent && !facts.records.is_empty(),
        is_absent: facts.is_program_absent,
        environment: facts.observed_environment().map(|environment| environment.prefix.display().to_string()),
        devices_outside_environment: facts
            .outside_environment
            .as_ref()
            .map(|it| it.devices().filter(|it| it.works()).count()),
    }
}

fn entry(facts: &Facts, id: PluginId) -> json::Entry {
    let plugin = &facts.plugins[id];
    let (output, output_tail) =
        plugin.alone.as_ref().map(|it| (it.output.clone(), it.output_tail.clone())).unwrap_or_default();
    let confirmed = facts.records_of(id).filter(|record| record.failure != Failure::Unfinished);
    json::Entry {
        name: plugin.name.clone(),
        source: plugin.candidate.source.to_string(),
        library: Some(plugin.candidate.library.display().to_string()).filter(|library| !library.is_empty()),
        path: plugin.path.as_ref().map(|path| path.display().to_string()),
        diagnosis: diagnosis(&facts.plugins, id),
        load_ms: plugin.loaded().map(|loaded| loaded.milliseconds),
        output,
        output_tail,
        is_loaded: plugin.is_loaded,
        left_out_of: confirmed.map(|record| record.program.display().to_string()).collect(),
    }
}

fn places(holds: &'static str, places: &[Place]) -> impl Iterator<Item = json::Place> {
    places.iter().map(move |place| {
        let state = match &place.skip {
            None => json::PlaceState::Searched,
            Some(skip) if skip.is_absence() => json::PlaceState::Absent,
            Some(_) => json::PlaceState::Skipped,
        };
        json::Place { holds, place: place.source.to_string(), state }
    })
}

fn settings_in_force(facts: &Facts) -> Vec<json::Setting> {
    let settings = &facts.settings;
    let mut found = Vec::new();
    let mut add =
        |name, value, source: &Source| found.push(json::Setting { name, value, source: facts.name_of(source) });
    let lists: [(List, &[Patterns]); 6] = [
        (List::Select, settings.select.as_slice()),
        (List::Disable, &settings.disable),
        (List::Enable, &settings.enable),
        (List::VisibleDevices, settings.visible_devices.as_slice()),
        (List::DisableLayers, &settings.disable_layers),
        (List::EnableLayers, &settings.enable_layers),
    ];
    for (list, sources) in lists {
        for patterns in sources {
            add(list.key(), Pattern::join(&patterns.value), &patterns.source);
        }
    }
    if let Some(sort) = &settings.sort {
        add("sort", sort.value.name().into(), &sort.source);
    }
    if let Some(number) = &settings.default_platform {
        add("default_platform", number.value.to_string(), &number.source);
    }
    if let Some(rehearse) = &settings.rehearse {
        add("rehearse", rehearse.value.name().into(), &rehearse.source);
    }
    if let Some(timeout) = &settings.rehearse_timeout {
        add("rehearse_timeout", timeout.value.as_secs_f64().to_string(), &timeout.source);
    }
    for entry in &settings.programs {
        add("programs", entry.value.to_string(), &entry.source);
    }
    let has_key = |name| {
        List::ALL.iter().any(|list| list.variable() == name)
            || [PLATFORM_SORT, DEFAULT_PLATFORM, REHEARSE, REHEARSE_TIMEOUT].contains(&name)
    };
    for name in STEERING.into_iter().chain(LOGGING).filter(|&name| !has_key(name)) {
        // The command sets some for its children, and those are not the user's.
        if let Some(value) = settings.environment.text(name).filter(|_| facts.variables.contains_key(name)) {
            add(name, value, &Source::Variable(name));
        }
    }
    found
}

fn machine(facts: &Facts) -> json::Machine {
    let gpus = facts.machine.gpus.iter().map(|gpu| json::Gpu {
        pci_address: gpu.address.clone(),
        pci_id: gpu.pci_id(),
        kernel_driver: gpu.kernel_driver.clone(),
    });
    json::Machine {
        gpus: gpus.collect(),
        is_wsl: facts.machine.is_wsl,
        sandbox: facts.machine.sandbox.as_ref().map(|sandbox| sandbox.noun().to_lowercase()),
        kernel_release: Some(facts.machine.linux.release.clone()).filter(|release| !release.is_empty()),
    }
}

fn problem(problem: &Problem) -> json::Problem {
    let finding = &problem.finding;
    let offer = |offer: &Offer| json::Offer {
        words: offer.words.clone(),
        command: offer.command.clone(),
        devices_when_tried: offer.devices_when_tried,
        is_taken_by_fix: offer.step.is_some() && offer.step.as_ref() == problem.step().map(|(step, _)| step),
    };
    let offers: Vec<_> = problem.offers.iter().map(offer).collect();
    json::Problem {
        kind: finding.kind,
        severity: finding.severity,
        subject: finding.subject.clone(),
        cause: finding.cause_with_quotes(),
        fix: json::in_one_line(&offers),
        offers,
        cause_without_quotes: finding.cause.clone(),
        quotes: finding.quotes.clone(),
        has_cure: finding.has_cure,
    }
}
