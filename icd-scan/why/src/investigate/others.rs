//! The processes that have not used OpenCL, and the programs that could not be watched.

use super::binary::{Binary, Symbols, excerpts};
use super::loaders::has_loaders_name;
use crate::model::facts::{Ending, Foreign, IdleProcess, Obstacle, Unwatched};
use crate::model::process::{Process, file_name};
use crate::watch::Exec;
use probe::Context;
use probe::installed::{self, LOADER_NAME, SearchPath};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const OTHER_APIS: [(&str, &str); 4] =
    [("libcuda.so", "CUDA"), ("libamdhip64.so", "HIP"), ("libze_loader.so", "Level Zero"), ("libvulkan.so", "Vulkan")];

/// What these start may lack the observer, or may be unable to write its file.
const LAUNCHERS: [&str; 19] = [
    "apptainer",
    "bwrap",
    "chroot",
    "distrobox",
    "doas",
    "docker",
    "firejail",
    "flatpak",
    "nsenter",
    "podman",
    "runuser",
    "setpriv",
    "singularity",
    "snap",
    "srun",
    "ssh",
    "su",
    "sudo",
    "systemd-run",
];

pub fn idle_process(name: String, process: &Process, ending: Option<Ending>) -> IdleProcess {
    let libraries = &process.libraries;
    let idle_loader = libraries.iter().find(|it| it.has_entry_points && has_loaders_name(&it.path)).map(|it| &it.path);
    let not_found = process.not_found.iter().map(|request| request.name.clone());
    let has_loaded = |start: &str| libraries.iter().any(|library| file_name(&library.path).starts_with(start));
    let loaders_not_found = not_found.clone().filter(|name| has_loaders_name(name) && idle_loader.is_none());
    IdleProcess {
        name,
        idle_loader: idle_loader.cloned(),
        missing_functions: idle_loader.map(|loader| missing_functions(process, loader, ending)).unwrap_or_default(),
        loaders_not_found: loaders_not_found.collect::<indexmap::IndexSet<_>>().into_iter().collect(),
        missing_library: not_found.clone().next_back().filter(|_| !process.has_reached_main),
        is_refused: !process.has_reached_main && matches!(ending, Some(Ending::Exited(1 | 127))),
        other_apis: OTHER_APIS.into_iter().filter(|(library, _)| has_loaded(library)).map(|(_, api)| api).collect(),
    }
}

/// Only those for want of which the linker has given up on the program, or on one of its libraries.
fn missing_functions(process: &Process, loader: &Path, ending: Option<Ending>) -> Vec<String> {
    let has_given_up = !process.has_reached_main || ending == Some(Ending::Exited(127));
    let offered = Symbols::read(loader).defined;
    let is_missing = |name: &String| cl_abi::slot_of(name.as_bytes()).is_some() && !offered.contains(name);
    let users = process.libraries.iter().filter(|library| has_given_up || library.is_closed);
    let missing = users.flat_map(|library| Symbols::read(&library.path).imported).filter(is_missing);
    missing.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

pub fn unwatched(context: &Context, processes: &[Process], silent: &[Exec]) -> Vec<Unwatched> {
    let own = installed::own_file().ok().and_then(|file| Binary::read(&file)).unwrap_or_default();
    let mut all: Vec<Unwatched> = Vec::new();
    for exec in silent {
        let Some(file) = installed::find_program(&exec.file).or(exec.file.is_file().then(|| exec.file.clone())) else {
            continue;
        };
        if all.iter().any(|known| known.file == file) {
            continue;
        }
        let obstacle = match Binary::read(&file) {
            Some(binary) if !binary.suits(&own) => Obstacle::Architecture(foreign(context, &file, &binary, exec)),
            _ if exec.has_failed => continue,
            _ if is_launcher(&file) => Obstacle::Launcher,
            _ if file.metadata().is_ok_and(|file| file.mode() & 0o6000 != 0) => Obstacle::Privileged,
            Some(Binary { interpreter: None, .. }) => Obstacle::Static,
            Some(Binary { interpreter: Some(linker), .. }) if file_name(&linker).contains("musl") => {
                Obstacle::OtherCLibrary
            }
            _ => Obstacle::Unknown,
        };
        let mentions_opencl = !excerpts(&file, &["libOpenCL", "clGetPlatformIDs", "OpenCL/vendors"]).is_empty();
        all.push(Unwatched { file, mentions_opencl, obstacle });
    }
    if let Some(launcher) = processes.iter().find(|process| is_launcher(&process.started_as)) {
        all.insert(
            0,
            Unwatched { file: launcher.started_as.clone(), mentions_opencl: false, obstacle: Obstacle::Launcher },
        );
    } else if let Some(process) = processes.iter().find(|process| process.has_changed_user) {
        all.push(Unwatched { file: process.started_as.clone(), mentions_opencl: false, obstacle: Obstacle::OtherUser });
    }
    all
}

fn is_launcher(file: &Path) -> bool {
    [file, &installed::canonical(file)].iter().any(|file| LAUNCHERS.contains(&file_name(file).as_str()))
}

fn foreign(context: &Context, program: &Path, binary: &Binary, exec: &Exec) -> Foreign {
    let search_path = SearchPath::of_process();
    let suits = |file: &PathBuf| Binary::read(file).is_some_and(|library| library.suits(binary));
    let loaders = installed::unix::loader_in_run_path(program).into_iter().chain(search_path.find(LOADER_NAME));
    let (mut drivers, mut other_drivers) = (Vec::new(), Vec::new());
    for driver in context.drivers().candidates.iter().filter(|driver| driver.skip.is_none()) {
        let has_build = search_path.find(&driver.library).iter().any(suits);
        if has_build { &mut drivers } else { &mut other_drivers }.push(driver.name());
    }
    let architecture = installed::foreign_architecture(program).map(|it| format!("{it:?}")).unwrap_or_default();
    Foreign {
        kind: if binary.is_32_bit { "32-bit".into() } else { architecture },
        can_start: !exec.has_failed,
        loader: loaders.into_iter().find(suits),
        drivers,
        other_drivers,
    }
}
