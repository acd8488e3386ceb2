//! Gathers the facts: what the program was given, what a plain process is given, and which difference matters.

mod binary;
mod culprits;
mod libraries;
mod loaders;
mod others;
mod variables;

pub use culprits::without;

use crate::model::facts::{Available, Client, Difference, Ending, Facts, Loader, Make, Registration, Symptom};
use crate::model::listing::{Platform, device_count};
use crate::model::process::{LibraryId, Process, RunStage, Variables, file_name};
use crate::replica::Replica;
use crate::watch::Run;
use anyhow::Result;
use cl_abi::{CL_DEVICE_TYPE_CUSTOM, CL_DEVICE_TYPE_DEFAULT};
use discovery::settings::{Source, environment::PROGRAM};
use probe::Context;
use probe::installed::{self, LOADER_NAME, PATH_VARIABLE, SearchPath, is_same_file};
use std::path::Path;
use terminal::WrongUse;

/// A suite of tests may start hundreds.
const MOST_CLIENTS: usize = 6;

pub fn facts(context: &Context, run: Run) -> Result<Facts> {
    let mut facts = Facts { ending: run.ending, is_interrupted: run.is_interrupted, ..Facts::default() };
    add_plain_process(context, &mut facts)?;
    facts.unwatched = others::unwatched(context, &run.processes, &run.silent);

    let mut clients = clients(&run);
    for (_, process) in
        programs(&run).filter(|(_, process)| process.called.is_none() && process.driver_users.is_empty())
    {
        let ending = is_main(&run, process).then_some(run.ending);
        facts.idle_processes.push(others::idle_process(name_of(process), process, ending));
    }
    clients.iter_mut().for_each(|client| client.lost = lost(&facts, client));
    clients.sort_by_key(|client| client.lost.is_empty() && failure(&facts, client).is_none());
    facts.clients_left_out = clients.len().saturating_sub(MOST_CLIENTS);
    for mut client in clients.into_iter().take(MOST_CLIENTS) {
        investigate(context, &facts, &mut client)?;
        facts.clients.push(client);
    }
    Ok(facts)
}

fn add_plain_process(context: &Context, facts: &mut Facts) -> Result<()> {
    let Some(own) = &context.loader else {
        return Err(WrongUse(format!("no {LOADER_NAME} of ocl-loader is installed beside this command")).into());
    };
    facts.own_loader = own.clone();
    let (plain, system) = Replica::plain(LOADER_NAME.as_ref()).run_for_loader(context)?;
    let mut listings = Vec::from_iter(system.clone().map(|loader| (loader, plain)));
    if !system.as_ref().is_some_and(|system| is_same_file(system, own)) {
        listings.push((own.clone(), Replica::plain(own).run(context)?));
    }
    facts.plain_loader = system.as_deref().map(loaders::describe);
    facts.plain = listings[0].1.clone();

    let (candidates, search_path) = (context.drivers().candidates, SearchPath::of_process());
    for (loader, listing) in &listings {
        for platform in listing.platforms.iter().filter(|platform| !platform.devices.is_empty()) {
            if facts.available.iter().any(|known| known.platform.name == platform.name) {
                continue;
            }
            let is_its = |library: &Path| {
                search_path
                    .resolve(library)
                    .zip(platform.driver())
                    .is_some_and(|(one, other)| is_same_file(&one, other))
            };
            let registration = candidates.iter().find(|it| is_its(&it.library)).map(|candidate| Registration {
                name: discovery::distinct_name(candidate, &candidates),
                library: candidate.library.clone(),
                source: candidate.source.to_string(),
                file: if let Source::File(file) = &candidate.source { Some(file.clone()) } else { None },
            });
            facts.available.push(Available { platform: platform.clone(), loader: loader.clone(), registration });
        }
    }
    Ok(())
}

/// One of each kind of process that has used OpenCL, with what the observer alone can say of it.
pub fn clients(run: &Run) -> Vec<Client> {
    let mut distinct: Vec<(usize, &Process)> = Vec::new();
    for (index, process) in programs(run) {
        if !distinct.iter().any(|(_, known)| is_alike(known, process)) {
            distinct.push((index, process));
        }
    }
    let with_loader = |find: fn(&Process) -> Option<(LibraryId, Loader)>| -> Vec<Client> {
        distinct.iter().filter_map(|&(index, process)| Some(client(run, index, find(process)?))).collect()
    };
    match with_loader(loaders::in_use) {
        clients if clients.is_empty() => with_loader(loaders::silent_and_static),
        clients => clients,
    }
}

/// The program may be this command, whose trials are not what the user asks about.
fn programs(run: &Run) -> impl Iterator<Item = (usize, &Process)> {
    let own = installed::own_file().unwrap_or_default();
    run.processes.iter().enumerate().filter(move |(_, process)| process.executable != own && !process.is_helper)
}

fn is_alike(one: &Process, other: &Process) -> bool {
    let loader = |process: &Process| process.called.map(|id| process.libraries[id].path.clone());
    (&one.executable, &one.platforms, &one.device_queries, &one.statuses, one.signal, &one.unfinished_call)
        == (
            &other.executable,
            &other.platforms,
            &other.device_queries,
            &other.statuses,
            other.signal,
            &other.unfinished_call,
        )
        && (loader(one), one.driver_users.len()) == (loader(other), other.driver_users.len())
}

fn is_main(run: &Run, process: &Process) -> bool {
    let last = run.processes.iter().rfind(|other| other.id == run.main_id);
    last.is_some_and(|last| std::ptr::eq(last, process))
}

fn name_of(process: &Process) -> String {
    file_name(&variables::script_of(process).map_or(process.started_as.clone(), |(script, _)| script))
}

fn client(run: &Run, index: usize, (loader_library, loader): (LibraryId, Loader)) -> Client {
    let process = &run.processes[index];
    let library = &process.libraries[loader_library];
    let is_linked = library.request.as_ref().is_some_and(|request| {
        let needs = binary::Binary::read(&process.libraries[request.asker].path).unwrap_or_default().needs;
        needs.iter().any(|needed| request.name == *needed)
    });
    let mut client = Client {
        name: name_of(process),
        process: process.clone(),
        is_main: is_main(run, process),
        opens_loader_itself: !loader.is_static && !is_linked && library.moment != RunStage::BeforeMain,
        loader,
        loader_library,
        changed_variables: variables::changed(&run.processes, index, &std::env::vars_os().collect::<Variables>()),
        platforms: process.given(),
        ..Client::default()
    };
    // A program may end while another of its threads is still starting a driver.
    if run.ending == Ending::Exited(0) && !run.is_interrupted && !process.is_main_thread_in_call {
        client.process.unfinished_call = None;
    }
    client.drivers = libraries::drivers(&client);
    client.stack = libraries::stack(&client);
    client
}

fn investigate(context: &Context, facts: &Facts, client: &mut Client) -> Result<()> {
    let (is_seen, failure) = (client.process.called.is_some(), failure(facts, client));
    if is_seen && client.lost.is_empty() && failure.is_none() {
        return Ok(());
    }
    client.differences = differences(facts, client);
    if !is_seen {
        client.platforms = Replica::of(facts, client, None, &client.differences).run(context)?.platforms;
        client.lost = lost(facts, client);
    }
    client.captures = libraries::captures(client);
    let losses = client.lost.iter().map(|&lost| Symptom::Loss(lost));
    for symptom in losses.chain(self::failure(facts, client)).collect::<Vec<_>>() {
        let search = |symptom: &Symptom| culprits::find(context, facts, client, symptom);
        let found = context.children.for_each("Looking for the cause", &[symptom], search)?;
        client.culprits.extend(found.into_iter().flatten());
    }
    Ok(())
}

/// The search drops the first ones first, so of two that each explain a symptom it keeps the later.
fn differences(facts: &Facts, client: &Client) -> Vec<Difference> {
    let mut differences = Vec::new();
    if std::env::current_dir().is_ok_and(|folder| folder != client.process.folder) {
        differences.push(Difference::Folder);
    }
    if client.loader.make == Make::OclLoader && client.variable(PROGRAM).is_none() {
        differences.push(Difference::ProgramName);
    }
    // A library says more than the path that has led to it.
    let is_path = |at: &usize| client.changed_variables[*at].name == PATH_VARIABLE;
    let (path, others): (Vec<_>, Vec<_>) = (0..client.changed_variables.len()).partition(is_path);
    differences.extend(path.into_iter().map(Difference::Variable));
    differences.extend(libraries::of_program(client, &facts.plain).into_iter().map(Difference::Library));
    differences.extend(others.into_iter().map(Difference::Variable));
    differences.push(Difference::Loader);
    differences
}

/// The available platforms that it lacks, or from which it got fewer devices than it asked for.
pub fn lost(facts: &Facts, client: &Client) -> Vec<usize> {
    let process = &client.process;
    let has_list = process.statuses.contains_key("clGetPlatformIDs") || process.contexts.is_empty();
    let is_lost = |wanted: &Platform| {
        if process.called.is_none() {
            return device_count(&client.platforms, &wanted.name) < wanted.devices.len();
        }
        let mut queries = process.device_queries.iter().filter(|query| query.platform == wanted.name);
        let is_absent = has_list && client.platforms.iter().all(|given| given.name != wanted.name);
        is_absent
            || queries.any(|query| {
                // CL_DEVICE_TYPE_ALL may leave custom devices out.
                let types = query.types & !(CL_DEVICE_TYPE_CUSTOM | CL_DEVICE_TYPE_DEFAULT);
                let matching = wanted.devices.iter().filter(|device| device.types & types != 0).count();
                query.devices.len() < matching.max((query.types == CL_DEVICE_TYPE_DEFAULT).into())
            })
    };
    // One that never came back from its first call has lost nothing but its life.
    if process.called.is_some() && process.statuses.is_empty() {
        return Vec::new();
    }
    (0..facts.available.len()).filter(|&at| is_lost(&facts.available[at].platform)).collect()
}

/// If it has crashed, hung or had a call fail: the symptom to look for in a replica.
pub fn failure(facts: &Facts, client: &Client) -> Option<Symptom> {
    let process = &client.process;
    // With no device, a context is bound to fail.
    let has_device = client.platforms.iter().any(|platform| !platform.devices.is_empty());
    let has_failed_call = has_device && process.failed_call().is_some();
    if facts.fatal_signal(client).is_none() && process.unfinished_call.is_none() && !has_failed_call {
        return None;
    }
    let mut platforms: Vec<_> = process.contexts.iter().map(|(platform, _)| platform.clone()).collect();
    if platforms.is_empty() {
        platforms.extend(client.platforms.iter().filter(|it| !it.devices.is_empty()).map(|it| it.name.clone()));
    }
    Some(Symptom::Failure(platforms))
}
