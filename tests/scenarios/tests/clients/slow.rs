//! The clients that take long to install or to run.

use crate::{Side, compare, script};
use scenarios::{needs::*, *};
use std::process::Command;

scenarios![
    piglit_on_icd2: PIGLIT & POCL_7 & ICD2_PEER,
    the_opencl3_crate: INTEL & DEBIAN_LOADER,
    ffmpeg: FFMPEG & POCL_3 & DEBIAN_LOADER,
    clblast: CLBLAST & POCL_3 & DEBIAN_LOADER,
    hashcat: HASHCAT & POCL_3 & DEBIAN_LOADER,
    sycl: DPCTL & DEBIAN_LOADER,
    the_debug_layer_works_on_khronos_loader: HEADERS & POCL_7 & KHRONOS_LOADER,
];

scenarios::needs! {
    KHRONOS_LOADER: "Khronos' loader, from PyPI's intel-opencl-rt" = Tool("sycl/lib/libOpenCL.so.1");
}

fn stdout_of(side: &Side, command_line: &str) -> String {
    let words: Vec<_> = command_line.split_whitespace().collect();
    side.run(Command::new(words[0]).args(&words[1..])).expect_code(0).stdout
}

fn piglit_on_icd2(world: &World) {
    crate::quick::piglit_on(world, ICD2_PEER, POCL_7);
}

/// On Intel's runtime, which has UUIDs.
fn the_opencl3_crate(world: &World) {
    let built = artifacts().with_file_name("clients");
    Command::new(env!("CARGO"))
        .args(["build", "--locked", "--manifest-path"])
        .arg(script("opencl3/Cargo.toml"))
        .arg("--target-dir")
        .arg(&built)
        .ok();
    let run = |side: &Side| side.run(&mut Command::new(built.join("debug/opencl3-client"))).expect_code(0).stdout;
    assert_contains(
        &compare(world, DEBIAN_LOADER, &INTEL.path(), run),
        &["device UUID [", "driver UUID [", "kernel nothing"],
    );
}

fn ffmpeg(world: &World) {
    let blur = "ffmpeg -v error -init_hw_device opencl=cl -filter_hw_device cl -f lavfi -i testsrc=d=0.2:s=128x96 \
                -vf format=yuv420p,hwupload,avgblur_opencl=3,hwdownload,format=yuv420p -f md5 -";
    assert!(compare(world, DEBIAN_LOADER, &POCL_3.path(), |side| stdout_of(side, blur)).starts_with("MD5="));
}

fn clblast(world: &World) {
    let results = compare(world, DEBIAN_LOADER, &POCL_3.path(), |side| stdout_of(side, "clblast_test_xaxpy"));
    assert_contains(&results, &["SAXPY", "test(s) passed"]);
}

fn hashcat(world: &World) {
    world.set("HOME", world.path("")).set("XDG_CACHE_HOME", world.path("cache"));
    // The MD5 of "loader".
    let crack = "hashcat --force --quiet --potfile-disable -D 1 -m 0 -a 3 4a527f83a3a4ca7e1d70adb26a35b72e load?l?l";
    let results = compare(world, DEBIAN_LOADER, &POCL_3.path(), |side| {
        [stdout_of(side, "hashcat -I").contains("pocl").to_string(), stdout_of(side, crack)]
    });
    assert_contains(&results.concat(), &["true", ":loader"]);
}

fn sycl(world: &World) {
    let python = tools().join("sycl/bin/python");
    let run = |side: &Side| side.run(Command::new(&python).arg(script("dpctl_kernel.py"))).expect_code(0).stdout;
    assert_eq!(compare(world, DEBIAN_LOADER, &DPCTL.path(), run), "332833500\n");
}

fn the_debug_layer_works_on_khronos_loader(world: &World) {
    crate::rig::assert_works_on_a_peer(world, KHRONOS_LOADER, POCL_7);
}
