//! Unmodified OpenCL programs, on this loader and on another, with their results compared.

mod quick;
mod slow;

use scenarios::{needs::Need, *};
use std::{collections::BTreeSet, fs, path::Path, path::PathBuf, process::Command};

fn main() -> std::process::ExitCode {
    run_scenarios(&[quick::ALL, slow::ALL])
}

/// One loader, under both names that programs ask for.
struct Side {
    folder: PathBuf,
}

impl Side {
    fn new(world: &World, name: &str, loader: &Path) -> Self {
        let library = world.copy(loader, &format!("{name}/libOpenCL.so.1"));
        std::os::unix::fs::symlink(&library, library.with_file_name("libOpenCL.so")).unwrap();
        Side { folder: world.path(name) }
    }

    /// Runs a program, and asserts from the dynamic linker's log that this was the only loader that it loaded.
    fn run(&self, command: &mut Command) -> Ran {
        let logs = tempfile::tempdir().unwrap();
        let ran = command
            .env("LD_LIBRARY_PATH", &self.folder)
            .env("LD_DEBUG", "libs")
            .env("LD_DEBUG_OUTPUT", logs.path().join("log"))
            .run();
        let texts: Vec<_> =
            fs::read_dir(logs.path()).unwrap().map(|log| fs::read_to_string(log.unwrap().path()).unwrap()).collect();
        let started = texts
            .iter()
            .flat_map(|text| text.lines())
            .filter_map(|line| Some(Path::new(line.split_once("calling init: ")?.1)));
        let loaders =
            started.filter(|file| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("libOpenCL")));
        assert_eq!(
            loaders.map(|file| file.parent().unwrap()).collect::<BTreeSet<_>>(),
            [&*self.folder].into(),
            "{command:?}\n{}",
            ran.stderr
        );
        ran
    }
}

/// Asserts that a client has the same result on both loaders, and returns that.
fn compare<T: PartialEq + std::fmt::Debug>(world: &World, peer: Need, driver: &Path, client: impl Fn(&Side) -> T) -> T {
    world.register("vendors/driver.icd", driver);
    let [ours, theirs] = [("ours", world.loader_path()), ("theirs", peer.path())]
        .map(|(name, loader)| client(&Side::new(world, name, &loader)));
    assert_eq!(ours, theirs, "ours is on the left");
    ours
}

fn script(name: &str) -> PathBuf {
    workspace().join("tests/clients").join(name)
}
