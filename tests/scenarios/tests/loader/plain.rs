//! Builds the C drivers, layers and programs of `tests/programs/loader`.

use scenarios::World;
use std::path::PathBuf;

pub fn library(world: &World, source: &str, file: &str, flags: &[&str]) -> PathBuf {
    world.compile("cc", &format!("loader/{source}.c"), file, &[&["-shared", "-fPIC"], flags].concat())
}

/// Registers a build of `plain_driver.c`, which lists the flags.
pub fn install(world: &World, name: &str, flags: &[&str]) {
    let named = format!("-DNAME=\"{name}\"");
    let driver = library(world, "plain_driver", &format!("lib{name}.so"), &[&[named.as_str()], flags].concat());
    world.register(&format!("vendors/{name}.icd"), driver);
}

pub fn use_layer(world: &World, flags: &[&str]) {
    world.set("OPENCL_LAYERS", library(world, "plain_layer", "libplain_layer.so", flags));
}

pub fn program(world: &World, name: &str, flags: &[&str]) -> PathBuf {
    std::fs::create_dir_all(world.path("loader")).unwrap();
    world.program(&format!("loader/{name}"), flags)
}
