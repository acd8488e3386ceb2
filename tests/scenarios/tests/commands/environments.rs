//! The report in a Python or conda environment, whose programs bring a loader of their own.

use crate::support::*;
use scenarios::*;
use std::path::PathBuf;
use std::process::Command;

scenarios![
    it_speaks_for_pyopencl_in_a_virtual_environment: DEBIAN_LOADER,
    a_wheels_driver_is_registered_for_its_environment_alone: DEBIAN_LOADER,
    a_folder_that_is_searched_twice_is_listed_once,
];

/// An environment with a blank in its path, whose pyopencl has a loader that reads its own folder too.
fn with_pyopencl(world: &World) -> PathBuf {
    let folder = "my env/lib/python3.12/site-packages/pyopencl/.libs";
    shared(
        world,
        "wheel_loader.c",
        format!("{folder}/libOpenCL-0123abcd.so.1.0.0"),
        &[&format!("-DBEHIND={:?}", needs::DEBIAN_LOADER.path()), "-ldl"],
    );
    world.write("my env/pyvenv.cfg", "");
    on_own_loader(world).set("VIRTUAL_ENV", world.path("my env"));
    world.path(folder)
}

fn it_speaks_for_pyopencl_in_a_virtual_environment(world: &World) {
    let folder = with_pyopencl(world);
    world.register(folder.join("wheel.icd").to_str().unwrap(), world.mock(Script::new("wheel")));
    let report = report(world, 0);
    assert_eq!((column(&report["platforms"], "driver"), alarms(&report)), (vec!["wheel"], vec![]));
    assert_eq!(report["programs"]["environment"], world.path("my env").to_str().unwrap());
    assert_eq!(report["programs"]["devices_outside_environment"], 0);
    assert!(!column(&report["settings"], "name").contains(&"OCL_ICD_PROGRAM_VENDORS"));
    crate::support::report(world.unset("VIRTUAL_ENV"), 1);
}

fn a_wheels_driver_is_registered_for_its_environment_alone(world: &World) {
    let folder = with_pyopencl(world);
    let library = world.mock_from(&artifacts().join("libmock.so"), "my env/lib/libwheel.so", gpu("wheel"));
    world.register("my env/etc/OpenCL/vendors/wheel.icd", "/where/it/was/built/libwheel.so");
    let before = scan(world, &["--json"]).json();
    Command::new("sh").args(["-c", first_command(&before, library.to_str().unwrap())]).ok();
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 2);
    assert_eq!(column(&report(world, 0)["platforms"], "name"), ["wheel"]);
}

/// As in an environment that holds the command too.
fn a_folder_that_is_searched_twice_is_listed_once(world: &World) {
    let folder = world.path("vendors");
    world.register("vendors/gone.icd", "/where/it/was/built/libgone.so");
    on_own_loader(world).unset("OCL_ICD_VENDORS").set("OPENCL_VENDOR_PATH", &folder);
    world.set("OCL_ICD_EXTRA_VENDORS", &folder);
    assert_eq!(column(&report(world, 1)["drivers"], "name"), ["gone"]);
    assert_eq!(scan(world, &["-v"]).stdout.matches("vendors\n").count(), 1);
}
