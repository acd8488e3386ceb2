//! The flags of `icd-scan run`.

use crate::rig::{self, build, read_json, run};
use scenarios::*;
use std::{os::unix::fs::PermissionsExt, os::unix::process::CommandExt, process::Command};

scenarios![
    an_unwritable_file_stops_the_run_and_loses_nothing,
    mistakes_in_the_flags_are_named,
    the_files_are_json_even_if_nothing_uses_opencl,
    the_error_status_covers_a_whole_script: HEADERS,
    without_errors_the_programs_own_ending_is_passed_on,
    a_signal_for_the_command_reaches_the_program,
    leaks_can_be_errors_or_ignored: HEADERS,
    a_privileged_program_writes_no_file: HEADERS & ROOT,
];

fn an_unwritable_file_stops_the_run_and_loses_nothing(world: &World) {
    rig::install_layer(world);
    world.write("kept.txt", "an earlier trace");
    for flag in ["--validate", "--profile"] {
        for file in ["no/such/folder", "mocks"] {
            let ran = run(world, &format!("--trace=kept.txt {flag}={file}"), &["touch", "started"]).expect_code(2);
            assert_contains(&ran.stderr, &[&format!("cannot write {file}: ")]);
        }
    }
    assert!(!world.path("started").exists());
    assert_eq!(world.read("kept.txt"), "an earlier trace");
}

fn mistakes_in_the_flags_are_named(world: &World) {
    assert_contains(&run(world, "--trace", &["true"]).expect_code(2).stderr, &[rig::LAYER, "not installed"]);
    rig::install_layer(world);
    for (flags, message) in [
        ("--trace-filter Enqueue", "no OpenCL function matches `Enqueue`"),
        ("--trace=out --profile=./out", "give each a file of its own"),
        ("--error-exitcode 0", "1..=255"),
    ] {
        assert_contains(&run(world, flags, &["true"]).expect_code(2).stderr, &[message]);
    }
}

fn the_files_are_json_even_if_nothing_uses_opencl(world: &World) {
    rig::install_layer(world);
    world.write("findings.json", "from an earlier run");
    run(world, "--validate=findings.json --profile=timeline.json", &["true"]).expect_code(0);
    assert_eq!(read_json("findings.json")["errors"], 0);
    assert!(read_json("timeline.json")["traceEvents"].is_array());
}

fn the_error_status_covers_a_whole_script(world: &World) {
    rig::on_a_mock(world, Script::new("a"));
    let program = build(world, "findings/release_too_many", &["-DFAULTY=1"]);
    let ran = run(world, "--error-exitcode 9", &["sh", "-c", &format!("{program}; echo $?")]).expect_code(9);
    assert_eq!(ran.stdout, "9\n");
    run(world, "--validate", &[&program]).expect_code(0);
}

fn without_errors_the_programs_own_ending_is_passed_on(world: &World) {
    rig::install_layer(world);
    run(world, "--error-exitcode 9", &["sh", "-c", "exit 42"]).expect_code(42);
    assert_eq!(run(world, "--error-exitcode 9", &["sh", "-c", "kill $$"]).code, None);
    run(world, "--error-exitcode 9", &["no-such-program"]).expect_code(127);
}

fn a_signal_for_the_command_reaches_the_program(world: &World) {
    rig::install_layer(world);
    let script = "trap 'exit 5' TERM; kill $PPID; while sleep 0.1; do :; done";
    run(world, "--error-exitcode 9", &["sh", "-c", script]).expect_code(5);
}

fn leaks_can_be_errors_or_ignored(world: &World) {
    rig::on_a_mock(world, Script::new("a"));
    let program = build(world, "findings/leak", &["-DFAULTY=1"]);
    let ran = run(world, "--leaks error --error-exitcode 9", &[&program]).expect_code(9);
    assert_contains(&ran.stderr, &["ocl-debug: error: leaked at exit"]);
    assert_eq!(run(world, "--leaks ignore --error-exitcode 9", &[&program]).expect_code(0).stderr, "");
}

/// The program starts the layer itself, as a loader would for an administrator's `.lay` file.
fn a_privileged_program_writes_no_file(world: &World) {
    let layer = rig::install_layer(world);
    let program = world.compile("cc", "debug/starts_layer.c", "starts_layer", &["-ldl"]);
    std::fs::create_dir(world.path("open")).unwrap();
    std::fs::set_permissions(world.path("open"), PermissionsExt::from_mode(0o777)).unwrap();
    for (mode, file, is_written) in [(0o755, "open/ordinary", true), (0o4755, "open/privileged", false)] {
        std::fs::set_permissions(&program, PermissionsExt::from_mode(mode)).unwrap();
        Command::new(&program).arg(&layer).env("OCL_DEBUG_TRACE", file).uid(65534).ok();
        assert_eq!(world.path(file).exists(), is_written);
    }
}
