//! Installs the layer, and builds and runs the programs of `tests/programs/debug`.

use scenarios::{needs::Need, *};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const LAYER: &str = "libocl_debug_layer.so";

pub fn install_layer(world: &World) -> PathBuf {
    world.copy(&artifacts().join(LAYER), &format!("prefix/lib/ocl-loader/{LAYER}"))
}

/// Installs the layer, and registers one real driver.
pub fn on(world: &World, driver: Need) {
    install_layer(world);
    world.register("vendors/driver.icd", driver.path());
}

/// Installs the layer, and registers a mock.
pub fn on_a_mock(world: &World, script: Script) {
    install_layer(world);
    world.install(script);
}

/// Returns the program's path. It takes whichever loader it is given.
pub fn build(world: &World, name: &str, flags: &[&str]) -> String {
    let (loader, output) = (world.loader_path(), name.replace('/', "-") + &flags.concat());
    let libraries = ["-g", loader.to_str().unwrap(), "-pthread"];
    world.compile("cc", &format!("debug/{name}.c"), &output, &[flags, &libraries].concat()).display().to_string()
}

/// `flags` are split at spaces.
pub fn run(world: &World, flags: &str, program: &[&str]) -> Ran {
    let flags: Vec<_> = flags.split_whitespace().collect();
    scan(world, &[&["run"], &flags[..], &["--"], program].concat())
}

pub fn read_json(file: impl AsRef<Path>) -> Value {
    let text = std::fs::read_to_string(file).unwrap();
    serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}:\n{text}"))
}

/// The files of the world's folder whose names begin so.
pub fn files(world: &World, start: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(world.path("")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with(start)).collect()
}

/// The words of the first line that begins with `first`.
#[track_caller]
pub fn table_row<'a>(text: &'a str, first: &str) -> Vec<&'a str> {
    let mut rows = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.find(|row| row.first() == Some(&first)).unwrap_or_else(|| panic!("no row {first} in:\n{text}"))
}
