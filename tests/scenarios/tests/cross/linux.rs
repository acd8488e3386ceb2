use scenarios::every_slot::assert_all_arrived;
use scenarios::*;
use std::process::Command;

scenarios![
    aarch64_has_its_exports_and_every_slot: GCC_AARCH64 & STD_AARCH64 & QEMU & BINUTILS,
    i686_has_its_exports_and_every_slot: GCC_I686 & STD_I686 & BINUTILS,
];

fn aarch64_has_its_exports_and_every_slot(world: &World) {
    every_slot_on(world, "aarch64", &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]);
}

fn i686_has_its_exports_and_every_slot(world: &World) {
    every_slot_on(
        world,
        "i686",
        &["/usr/i686-linux-gnu/lib/ld-linux.so.2", "--library-path", "/usr/i686-linux-gnu/lib"],
    );
}

fn every_slot_on(world: &World, architecture: &str, runner: &[&str]) {
    let (target, compiler) = (format!("{architecture}-unknown-linux-gnu"), format!("{architecture}-linux-gnu-gcc"));
    let build = |arguments: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--target", &target, "--config", &format!("target.{target}.linker='{compiler}'")]);
        crate::build(&target, cargo.args(arguments))
    };
    let built = build(&["--release", "-p", "ocl-loader"]);
    let built_mock = build(&["-p", "mock"]).with_file_name("debug").join("libmock.so");
    let loader = world.copy(&built.join("libOpenCL.so"), "prefix/lib/libOpenCL.so.1");
    elf::assert_is_a_drop_in(&loader);

    let mock = |script: Script| world.mock_from(&built_mock, &format!("mocks/lib{}.so", script.name), script);
    world.register("vendors/1.icd", mock(Script::new("one")));
    world.register("vendors/2.icd", mock(Script::new("two").icd2()));
    let program = world.compile(
        &compiler,
        "every_slot.c",
        "every_slot",
        &[loader.to_str().unwrap(), "-Wl,-rpath,$ORIGIN/prefix/lib"],
    );
    let run = || Command::new(runner[0]).args(&runner[1..]).arg(&program).ok();
    assert_all_arrived(world, &run(), &["one", "two"]);

    // Again on the slow way: under a layer, and beside a table that ends at an unreadable page.
    world.register("vendors/3.icd", mock(Script::new("short").declaring("1.2", 123).lacking("clEchoMOCK")));
    world.register("layers/a.lay", mock(Script::new("layer").with(Quirk::Intercepts("*".into()))));
    world.write("mocks/journal", "");
    assert_all_arrived(world, &run(), &["one", "two"]);
    assert_eq!(
        world.events(&["clFinish", "clDeinitLayer"]),
        ["layer:clFinish", "layer:clFinish", "layer:clDeinitLayer"]
    );
}
