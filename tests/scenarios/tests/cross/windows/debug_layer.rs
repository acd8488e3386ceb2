//! The debug layer, through `icd-scan run`.

use super::machine::Machine;
use super::peers::{SQUARES, intel_driver, khronos_loader};
use super::wine::{INTEL_FOR_WINDOWS, WINDOWS, Wine};
use scenarios::*;

scenarios![
    it_traces_validates_and_profiles_intels_driver: WINDOWS & INTEL_FOR_WINDOWS,
    a_trace_names_the_call_that_crashed: WINDOWS,
];

fn it_traces_validates_and_profiles_intels_driver(world: &World) {
    let wine = Wine::start(world);
    wine.set_machine(&Machine::default().vendor(&intel_driver()));
    wine.install("kernel.exe", "app");
    let flags = ["run", "--trace=trace.txt", "--validate", "--error-exitcode=9", "--profile=timeline.json"];
    let sound = wine.scan(&[&flags[..], &["--", "app/kernel.exe"]].concat()).expect_code(0);
    assert_eq!(sound.stdout, SQUARES);
    assert_contains(&sound.stderr, &["square"]);
    assert_contains(&world.read("trace.txt"), &["clEnqueueNDRangeKernel", "\"square\"", "clReleaseContext"]);
    let timeline: serde_json::Value = serde_json::from_str(&world.read("timeline.json")).unwrap();
    assert_contains(&timeline.to_string(), &["\"square\""]);

    // The layer works on Khronos' loader too.
    world.copy(&khronos_loader(), "khronos/OpenCL.dll");
    wine.install("kernel.exe", "khronos");
    for program in ["app/kernel.exe", "khronos/kernel.exe"] {
        let faulty = wine.scan(&["run", "--validate", "--error-exitcode=9", "--", program, "forget"]).expect_code(9);
        assert_contains(&faulty.stderr, &["CL_INVALID_KERNEL_ARGS", "Argument 0 \"x\"", "at main"]);
    }
}

fn a_trace_names_the_call_that_crashed(world: &World) {
    let wine = Wine::start(world);
    let crashes = wine.mock(Script::new("crashes").at("clCreateContext", Act::Crash));
    wine.set_machine(&Machine::default().vendor(&crashes));
    wine.install("kernel.exe", "app");
    let ran = wine.scan(&["run", "--trace=trace.txt", "--", "app/kernel.exe"]);
    assert_ne!(ran.code, Some(0));
    assert_contains(&world.read("trace.txt"), &["clGetDeviceIDs", "clCreateContext"]);
}
