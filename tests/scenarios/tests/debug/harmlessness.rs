//! Correct programs run as they do without the layer, and get no finding.

use crate::rig::{self, build, read_json, run, table_row};
use scenarios::{needs::Need, *};

scenarios![
    on_icd1: HEADERS & POCL_3,
    on_icd2: HEADERS & POCL_7,
    on_intels_driver: HEADERS & INTEL,
    on_mocks_of_both_kinds: HEADERS,
    many_threads_lose_no_line_and_no_command: HEADERS & POCL_3,
    an_unknown_function_may_reuse_a_dead_address: HEADERS & POCL_3,
    a_type_that_cannot_be_measured_again_is_left_alone: HEADERS & POCL_3,
    it_works_on_debians_ocl_icd: HEADERS & POCL_3 & DEBIAN_LOADER,
    it_works_on_a_newer_ocl_icd: HEADERS & POCL_7 & ICD2_PEER,
    the_report_at_exit_starts_no_library_again: HEADERS,
    with_no_tool_on_it_does_nothing: HEADERS,
];

const ALL_TOOLS: &str = "--trace=trace.txt --profile=timeline.json --validate=findings.json --leaks error";

#[track_caller]
fn assert_sound(world: &World, program: &str) -> Ran {
    let ran = run(world, ALL_TOOLS, &[&build(world, program, &[])]).expect_code(0);
    assert_eq!(read_json("findings.json")["findings"], serde_json::json!([]), "{}", ran.stderr);
    assert!(read_json("timeline.json")["traceEvents"].as_array().unwrap().len() > 10);
    ran
}

fn on_a_driver(world: &World, driver: Need) {
    rig::on(world, driver);
    assert_eq!(assert_sound(world, "saxpy").stdout, "42\n");
    assert_sound(world, "probes");
    assert_sound(world, "callbacks");
}

fn on_icd1(world: &World) {
    on_a_driver(world, needs::POCL_3);
}

fn on_icd2(world: &World) {
    on_a_driver(world, needs::POCL_7);
}

fn on_intels_driver(world: &World) {
    on_a_driver(world, needs::INTEL);
}

fn on_mocks_of_both_kinds(world: &World) {
    for script in [Script::new("a"), Script::new("a").icd2()] {
        rig::on_a_mock(world, script);
        assert_sound(world, "saxpy");
    }
}

fn many_threads_lose_no_line_and_no_command(world: &World) {
    rig::on(world, needs::POCL_3);
    let stderr = assert_sound(world, "threads").stderr;
    assert_eq!((table_row(&stderr, "in_tens")[1], table_row(&stderr, "clReleaseEvent")[1]), ("2000", "2000"));
    let trace = world.read("trace.txt");
    let launches = trace.lines().filter(|line| line.contains("clEnqueueNDRangeKernel(") && line.ends_with(" us>"));
    let threads: Vec<_> = launches.map(|line| line.split_whitespace().nth(1).unwrap()).collect();
    assert_eq!((threads.len(), threads.iter().collect::<std::collections::BTreeSet<_>>().len()), (2000, 8));
    assert!(!trace.contains("(released)"));
}

fn an_unknown_function_may_reuse_a_dead_address(world: &World) {
    rig::on(world, needs::POCL_3);
    world.set("OPENCL_LAYERS", world.compile("cc", "debug/vendor_layer.c", "vendor.so", &["-shared", "-fPIC"]));
    assert_sound(world, "vendor_function");
}

fn a_type_that_cannot_be_measured_again_is_left_alone(world: &World) {
    rig::on(world, needs::POCL_3);
    assert_eq!(run(world, "--validate", &[&build(world, "own_types", &[])]).expect_code(0).stderr, "");
}

fn it_works_on_debians_ocl_icd(world: &World) {
    rig::assert_works_on_a_peer(world, needs::DEBIAN_LOADER, needs::POCL_3);
}

fn it_works_on_a_newer_ocl_icd(world: &World) {
    rig::assert_works_on_a_peer(world, needs::ICD2_PEER, needs::POCL_7);
}

fn the_report_at_exit_starts_no_library_again(world: &World) {
    rig::on_a_mock(world, Script::new("a"));
    let library = build(world, "leaky_library", &["-shared", "-fPIC"]);
    let link_flags = format!("-Wl,-rpath-link,{}", world.path("prefix/lib").display());
    std::process::Command::new("cc").args([&library, &link_flags, "-o", "program"]).ok();
    let ran = run(world, "--validate", &["./program"]).expect_code(0);
    assert_contains(&ran.stderr, &["never released", "made at main"]);
    assert_eq!(ran.stdout, "started\n");
}

fn with_no_tool_on_it_does_nothing(world: &World) {
    world.install(Script::new("a"));
    let flags = format!("--layer {}", rig::install_layer(world).display());
    assert_eq!(run(world, &flags, &[&build(world, "findings/leak", &["-DFAULTY=1"])]).expect_code(0).stderr, "");
}
