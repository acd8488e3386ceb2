//! Each cause, on made-up facts.

use super::findings;
use crate::model::facts::*;
use crate::model::finding::{Change, Finding, Kind, Severity};
use crate::model::listing::{Device, Listing, Platform, PlatformName};
use crate::model::process::{DeviceQuery, Library, LibraryId, Request, SearchRule};
use cl_abi::{CL_BUILD_PROGRAM_FAILURE, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};

const DRIVER: &str = "/opt/acme/libacme.so";
const LOSS: Symptom = Symptom::Loss(0);

fn platform(name: &str, types: u64) -> Platform {
    let devices = vec![Device { name: format!("{name} One"), types }];
    Platform {
        name: PlatformName { name: name.into(), version: "OpenCL 3.0".into() },
        driver: Some(DRIVER.into()),
        devices,
    }
}

/// A plain process gets a GPU, and no program has been seen.
fn machine() -> Facts {
    let file = "/etc/OpenCL/vendors/acme.icd";
    let registration =
        Registration { name: "acme".into(), library: DRIVER.into(), source: file.into(), file: Some(file.into()) };
    let platform = platform("Acme", CL_DEVICE_TYPE_GPU);
    Facts {
        ending: Ending::Exited(1),
        available: vec![Available { platform, registration: Some(registration), ..Available::default() }],
        plain_loader: Some(Loader { path: "/usr/lib/libOpenCL.so.1".into(), ..Loader::default() }),
        ..Facts::default()
    }
}

/// It has called its loader, and got nothing.
fn client() -> Client {
    let mut client = Client { name: "app".into(), is_main: true, ..Client::default() };
    client.process.libraries.push(Library { path: "/app/bin/app".into(), ..Library::default() });
    client.loader_library = load(&mut client, "/app/lib/libOpenCL.so.1", 0);
    client.loader.path = "/app/lib/libOpenCL.so.1".into();
    client.process.called = Some(client.loader_library);
    client
}

fn healthy_client() -> Client {
    let mut client = Client { platforms: vec![platform("Acme", CL_DEVICE_TYPE_GPU)], ..client() };
    client.drivers = vec![load(&mut client, DRIVER, 1)];
    client
}

fn load(client: &mut Client, path: &str, asker: LibraryId) -> LibraryId {
    let request = Some(Request { name: path.rsplit('/').next().unwrap().into(), asker });
    let library = Library { path: path.into(), request, found_by: SearchRule::RunPath, ..Library::default() };
    client.process.libraries.push(library);
    client.process.libraries.len() - 1
}

fn library(id: LibraryId) -> Difference {
    Difference::Library(ProgramLibrary { id, soname: "".into(), needs: Vec::new(), is_global: true })
}

fn blaming(mut client: Client, symptom: Symptom, differences: &[Difference]) -> Client {
    client.lost.extend((symptom == LOSS).then_some(0));
    client.culprits.push(Culprit {
        symptom,
        differences: differences.to_vec(),
        listing: Listing::default(),
        shadowed: None,
    });
    client
}

#[track_caller]
fn the_finding(facts: Facts, kind: Kind, pieces: &[&str]) -> Finding {
    let mut all = findings(&facts);
    assert_eq!(all.iter().map(|finding| finding.kind).collect::<Vec<_>>(), [kind], "{all:#?}");
    let finding = all.remove(0);
    assert!(pieces.iter().all(|piece| finding.cause.contains(piece)), "{}", finding.cause);
    finding
}

fn with(client: Client) -> Facts {
    Facts { clients: vec![client], ..machine() }
}

fn with_idle_process(idle_process: IdleProcess) -> Facts {
    Facts { idle_processes: vec![idle_process], ..machine() }
}

fn with_unwatched(obstacle: Obstacle, mentions_opencl: bool) -> Facts {
    Facts { unwatched: vec![Unwatched { file: "/app/old".into(), mentions_opencl, obstacle }], ..machine() }
}

fn changes(finding: &Finding) -> Vec<Change> {
    finding.cures.iter().map(|cure| cure.change.clone()).collect()
}

fn set(name: &'static str, value: &str) -> Change {
    Change::Variables(vec![(name, value.into())])
}

#[test]
fn a_program_with_its_device_has_no_finding() {
    assert!(findings(&with(healthy_client())).is_empty());
}

#[test]
fn the_drivers_copy_is_offered_only_if_it_suits_the_program() {
    let in_two_variables =
        Change::Variables(vec![("LD_LIBRARY_PATH", "/a b".into()), ("LD_PRELOAD", "libstdc++.so.6".into())]);
    for (path, suits_program, first) in [
        ("/opt/libstdc++.so.6", true, set("LD_PRELOAD", "/opt/libstdc++.so.6")),
        ("/a b/libstdc++.so.6", true, in_two_variables),
        ("/opt/libstdc++.so.6", false, Change::None),
    ] {
        let mut client = client();
        let own = load(&mut client, "/app/lib/libstdc++.so.6", 0);
        let mut client = blaming(client, LOSS, &[library(own)]);
        client.culprits[0].shadowed = Some(Shadowed { path: path.into(), suits_program });
        let finding = the_finding(with(client), Kind::ShadowedLibrary, &["Acme One", "/app/lib/libstdc++.so.6", path]);
        assert_eq!(changes(&finding)[0], first);
    }
}

#[test]
fn llvm_is_traced_back_to_opengl() {
    let mut client = healthy_client();
    let opengl = load(&mut client, "/usr/lib/libGL.so.1", 0);
    let dri = load(&mut client, "/usr/lib/radeonsi_dri.so", opengl);
    let (llvm, compiler) = (load(&mut client, "/usr/lib/libLLVM-9.so", dri), load(&mut client, "/opt/libcomgr.so", 2));
    client.captures =
        vec![Capture { user: compiler, owner: llvm, symbol: "LLVMParse".into(), rightful_owner: compiler }];
    client.process.signal = Some(libc::SIGSEGV);
    let client = blaming(client, Symptom::Failure(Vec::new()), &[library(llvm)]);
    the_finding(with(client), Kind::SymbolClash, &["radeonsi_dri.so, which libGL.so.1", "LLVMParse from libLLVM-9.so"]);
}

#[test]
fn a_symbol_of_the_executable_is_only_a_likely_cause() {
    let mut client = healthy_client();
    client.captures = vec![Capture { user: 2, owner: 0, symbol: "LLVMParse".into(), rightful_owner: 2 }];
    (client.process.signal, client.stack) = (Some(libc::SIGSEGV), vec![(0, None), (2, Some(2))]);
    assert_eq!(changes(&the_finding(with(client), Kind::SymbolClash, &["likely", "from app"])), [Change::None]);
}

fn on_loader(make: Make, variables: &[&'static str]) -> Client {
    let mut client = blaming(client(), LOSS, &[Difference::Loader]);
    client.loader =
        Loader { make, variables: variables.to_vec(), folder: Some("/app/vendors".into()), ..client.loader };
    client
}

#[test]
fn another_loader_gets_the_cures_that_it_knows() {
    let register =
        Change::Command("mkdir -p /app/vendors && echo /opt/acme/libacme.so >> /app/vendors/acme.icd".into());
    let cuda = with(on_loader(Make::Cuda, &["OCL_ICD_FILENAMES", "OCL_ICD_VENDORS"]));
    let finding =
        the_finding(cuda, Kind::OtherLoader, &["CUDA's own", "run path of app", "reads /app/vendors", "acme.icd"]);
    assert_eq!(changes(&finding), [Change::run(&[]), set("OCL_ICD_FILENAMES", DRIVER), register.clone()]);

    let mut linked_in = on_loader(Make::OclIcd, &["OCL_ICD_VENDORS"]);
    linked_in.loader.is_static = true;
    let finding = the_finding(with(linked_in), Kind::StaticLoader, &["linked statically"]);
    assert_eq!(changes(&finding), [set("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/"), register]);
}

#[test]
fn a_driver_is_registered_under_a_name_that_is_free() {
    let mut client = on_loader(Make::Unknown, &[]);
    client.loader.files = vec!["acme.icd".into(), "acme-2.icd".into()];
    let line = "mkdir -p /app/vendors && echo /opt/acme/libacme.so >> /app/vendors/acme-3.icd";
    assert_eq!(changes(&the_finding(with(client), Kind::OtherLoader, &[]))[1], Change::Command(line.into()));
}

#[test]
fn cudas_loader_needs_a_slash() {
    let mut client = on_loader(Make::Cuda, &["OCL_ICD_VENDORS"]);
    client.process.variables.insert("OCL_ICD_VENDORS".into(), "/etc/OpenCL/vendors".into());
    let finding = the_finding(with(client), Kind::OtherLoader, &["ends with a slash"]);
    assert_eq!(changes(&finding)[0], set("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/"));
}

#[test]
fn run_is_not_offered_for_a_loader_that_is_opened_by_its_path() {
    let mut client = Client { opens_loader_itself: true, ..on_loader(Make::Khronos, &[]) };
    client.process.libraries[1].request = Some(Request { name: client.loader.path.clone(), asker: 0 });
    assert!(!changes(&the_finding(with(client), Kind::OtherLoader, &[])).contains(&Change::run(&[])));
}

#[test]
fn a_variable_is_named_with_who_has_changed_it() {
    for (value, words) in [(Some("a b".into()), "start.sh:4 sets ACME='a b'"), (None, "start.sh:4 removes ACME")] {
        let changed_variables = vec![ChangedVariable { name: "ACME".into(), value, changed_by: "start.sh:4".into() }];
        let client = blaming(Client { changed_variables, ..client() }, LOSS, &[Difference::Variable(0)]);
        assert_eq!(changes(&the_finding(with(client), Kind::Variable, &[words])), [Change::Removal]);
    }
}

#[test]
fn settings_and_folders_are_told_apart() {
    let named = blaming(client(), LOSS, &[Difference::ProgramName, Difference::Loader]);
    the_finding(with(named), Kind::ProgramSettings, &["loader.json"]);
    the_finding(with(blaming(client(), LOSS, &[Difference::Folder])), Kind::CurrentFolder, &["relative path"]);
    the_finding(with(Client { lost: vec![0], ..client() }), Kind::Unexplained, &["Acme"]);
}

#[test]
fn a_loss_is_an_error_unless_as_good_a_device_is_left() {
    for (types, severity) in [(CL_DEVICE_TYPE_CPU, Severity::Error), (CL_DEVICE_TYPE_GPU, Severity::Warning)] {
        let client = Client { platforms: vec![platform("Other", types)], ..on_loader(Make::OclIcd, &[]) };
        assert_eq!(the_finding(with(client), Kind::OtherLoader, &[]).severity, severity);
    }
}

#[test]
fn a_fault_that_a_plain_process_has_too_is_the_machines() {
    the_finding(Facts { available: Vec::new(), ..with(client()) }, Kind::Machine, &["neither does a plain process"]);
    let client = blaming(healthy_client(), Symptom::Failure(Vec::new()), &[]);
    the_finding(Facts { ending: Ending::Signalled(libc::SIGABRT), ..with(client) }, Kind::Machine, &["SIGABRT"]);
}

#[test]
fn a_crash_is_the_drivers_only_if_the_driver_is_on_the_stack() {
    let crashed = |stack| {
        let mut client = Client { stack, ..healthy_client() };
        client.process.signal = Some(libc::SIGSEGV);
        with(client)
    };
    the_finding(crashed(vec![(2, Some(2)), (0, None)]), Kind::DiesInDriver, &["SIGSEGV, inside the driver libacme.so"]);
    the_finding(crashed(vec![(0, None)]), Kind::Dies, &["in app, with no driver"]);
    the_finding(crashed(Vec::new()), Kind::Dies, &["could not be seen"]);
}

#[test]
fn an_interrupted_call_may_only_be_slow() {
    for (is_interrupted, severity) in [(true, Severity::Warning), (false, Severity::Error)] {
        let mut client = healthy_client();
        client.process.unfinished_call = Some("clBuildProgram".into());
        let finding = the_finding(Facts { is_interrupted, ..with(client) }, Kind::DiesInDriver, &["in clBuildProgram"]);
        assert_eq!(finding.severity, severity);
    }
}

#[test]
fn a_program_can_ask_for_the_wrong_thing() {
    let asking = |name: &str, types| {
        let mut client = client();
        client.process.device_queries =
            vec![DeviceQuery { platform: platform(name, 0).name, types, devices: Vec::new() }];
        with(client)
    };
    let finding = the_finding(asking("Empty", CL_DEVICE_TYPE_GPU), Kind::WrongPlatform, &["never asks Acme"]);
    assert_eq!(changes(&finding)[0], Change::run(&["--select", "acme"]));
    the_finding(asking("Acme", CL_DEVICE_TYPE_CPU), Kind::WrongDeviceType, &["type cpu", "type gpu"]);

    let mut client = healthy_client();
    client.process.statuses.insert("clBuildProgram".into(), CL_BUILD_PROGRAM_FAILURE);
    the_finding(with(client), Kind::CallFails, &["CL_BUILD_PROGRAM_FAILURE"]);
}

#[test]
fn a_gpu_on_a_platform_that_is_never_asked_is_noted() {
    let first = platform("Processor", CL_DEVICE_TYPE_CPU);
    let mut client = Client { platforms: vec![first.clone()], ..client() };
    client.process.platforms = vec![first.name.clone(), platform("Acme", 0).name];
    client.process.device_queries = vec![DeviceQuery { platform: first.name, types: u64::MAX, devices: first.devices }];
    assert_eq!(the_finding(with(client), Kind::WrongPlatform, &["never asks Acme"]).severity, Severity::Note);
}

#[test]
fn a_missing_name_is_told_from_a_missing_loader() {
    let looking =
        || with_idle_process(IdleProcess { loaders_not_found: vec!["libOpenCL.so".into()], ..IdleProcess::default() });
    let link = Change::Command("ln -s /usr/lib/libOpenCL.so.1 /usr/lib/libOpenCL.so && ldconfig".into());
    assert_eq!(changes(&the_finding(looking(), Kind::UnversionedLoader, &["libOpenCL.so,"])), [Change::run(&[]), link]);
    the_finding(Facts { plain_loader: None, ..looking() }, Kind::NoLoader, &[]);
}

#[test]
fn a_program_that_never_calls_is_told_from_one_that_cannot_start() {
    let idle = IdleProcess { idle_loader: Some("/cuda/libOpenCL.so.1".into()), ..IdleProcess::default() };
    the_finding(with_idle_process(idle.clone()), Kind::NeverAsks, &["does not call it"]);
    the_finding(
        with_idle_process(IdleProcess { other_apis: vec!["CUDA"], ..IdleProcess::default() }),
        Kind::NeverAsks,
        &["CUDA"],
    );
    let missing_functions = vec!["clCloneKernel".into()];
    the_finding(
        with_idle_process(IdleProcess { missing_functions, ..idle.clone() }),
        Kind::OldLoader,
        &["clCloneKernel"],
    );
    the_finding(with_idle_process(IdleProcess { is_refused: true, ..idle.clone() }), Kind::DoesNotStart, &["`main`"]);
    let missing_library = Some("libz.so.1".into());
    the_finding(with_idle_process(IdleProcess { missing_library, ..idle }), Kind::DoesNotStart, &["libz.so.1"]);
}

#[test]
fn a_32_bit_program_is_told_what_it_lacks() {
    let bare =
        Foreign { kind: "32-bit".into(), can_start: true, other_drivers: vec!["acme".into()], ..Foreign::default() };
    let facts = with_unwatched(Obstacle::Architecture(bare.clone()), true);
    the_finding(facts, Kind::WrongArchitecture, &["a loader", "(acme)"]);
    let served = Foreign { loader: Some("/lib32/libOpenCL.so.1".into()), drivers: vec!["pocl".into()], ..bare };
    the_finding(with_unwatched(Obstacle::Architecture(served), true), Kind::NotWatched, &["not tried", "none of acme"]);
}

#[test]
fn what_was_not_watched_is_never_said_to_ask_for_nothing() {
    for obstacle in [
        Obstacle::Static,
        Obstacle::Privileged,
        Obstacle::OtherCLibrary,
        Obstacle::Launcher,
        Obstacle::OtherUser,
        Obstacle::Unknown,
    ] {
        the_finding(with_unwatched(obstacle.clone(), false), Kind::NotWatched, &["nothing is known"]);
        assert!(findings(&Facts { clients: vec![healthy_client()], ..with_unwatched(obstacle, false) }).is_empty());
    }
}
