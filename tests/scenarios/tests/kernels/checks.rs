//! What the checks find, and what they leave alone.

use crate::rig::*;
use scenarios::{needs::*, *};
use serde_json::json;

scenarios![
    the_device_alone_shows_these_faults: HEADERS & POCL_3 & OCLGRIND,
    the_simulator_adds_these_with_their_lines: HEADERS & OCLGRIND,
    correct_kernels_get_no_finding_and_keep_their_results: HEADERS & POCL_3 & OCLGRIND,
    a_launch_that_kills_the_program_is_found: HEADERS & POCL_3,
    findings_obey_suppressions_and_set_the_status: HEADERS & OCLGRIND,
    a_program_of_any_origin_is_checked: HEADERS & OCLGRIND,
    a_comparison_names_the_first_launch_that_differs: HEADERS & POCL_3 & OCLGRIND,
    the_manual_has_every_id,
];

fn the_device_alone_shows_these_faults(world: &World) {
    set_up(world, POCL_3, "faults");
    let (ran, found) = run(world, "--check-kernels --simulator none --kernels !forget", "./faults device");
    let (outside, uninitialised) = ("kernel-out-of-bounds", "kernel-uninitialised");
    let expected = [
        ("smooth", outside),
        ("copy", outside),
        ("largest", uninitialised),
        ("bump", "kernel-writes-read-only"),
        ("total", uninitialised),
        ("ramp", outside),
    ];
    assert_eq!(faults(&found), expected, "{}", ran.stderr);
    assert_contains(
        message(&found, "smooth"),
        &["reads outside argument 0 \"in\"", "8 bytes before the start of buffer#"],
    );
    assert_contains(message(&found, "copy"), &["writes outside argument 1 \"out\"", "4 bytes past the end"]);
    assert_contains(message(&found, "total"), &["2,000 bytes of buffer#", "the first at offset 2000"]);
    assert_contains(message(&found, "ramp"), &["wrote 96 bytes past the end", "which has 4,000", "1,024 work-items"]);

    let source = std::fs::read_to_string(workspace().join("tests/programs/kernels/faults.c")).unwrap();
    let line = 1 + source.lines().position(|line| line.contains("too many")).unwrap();
    assert_eq!(row(&found["findings"], "kernel", "ramp")["stack"][0]["line"], line);
    assert_contains(&ran.stderr, &["checked 6 of 7 kernels and 7 of 8 launches", "not checked: races that repeat"]);
    assert_eq!(names_in("tmp"), [""; 0]);

    // It depends on PoCL's threads whether the device shows this as a result that varies.
    let (ran, found) = run(world, "--check-kernels --kernels forget", "./faults device");
    assert_eq!(faults(&found), [("forget", uninitialised)], "{}", ran.stderr);
    assert_contains(message(&found, "forget"), &["local", "sums[get_local_id(0)] +="]);
}

fn the_simulator_adds_these_with_their_lines(world: &World) {
    set_up(world, OCLGRIND, "faults");
    world.set("OCLGRIND_NUM_THREADS", "1");
    let (ran, found) = run(world, "--check-kernels", "./faults simulator");
    let expected = [
        ("tally", "kernel-race", "Line 15 of the kernel's source"),
        ("stage", "kernel-out-of-bounds", "The program gave 8 bytes to argument 1 \"tile\""),
        ("leave", "kernel-barrier", "barrier(CLK_GLOBAL_MEM_FENCE);"),
        ("unset", "kernel-uninitialised", "data[0] = steps[2"),
        ("swap", "kernel-race", "Add CLK_GLOBAL_MEM_FENCE"),
        ("maybe", "kernel-uninitialised", "data[0] = step;"),
    ];
    assert_eq!(faults(&found), expected.map(|(kernel, id, _)| (kernel, id)), "{}", ran.stderr);
    assert_eq!([&found["errors"], &found["warnings"]], [5, 1]);
    for (kernel, _, words) in expected {
        assert_contains(message(&found, kernel), &[words]);
    }

    let (_, found) = run(world, "--check-kernels --kernels smooth,largest", "./faults device");
    let line = json!({ "file": "input.cl", "line": 4, "text": "out[i] = in[i] + in[i - 2];" });
    assert_eq!(
        found["findings"].as_array().unwrap().iter().find(|it| it["kernel"] == "smooth").unwrap()["source"][0],
        line
    );
    assert_contains(message(&found, "largest"), &["Nothing ever wrote buffer#", "Line 8 of the kernel's source"]);
}

fn correct_kernels_get_no_finding_and_keep_their_results(world: &World) {
    set_up(world, POCL_3, "correct");
    let alone = icd_scan(world, "run ./correct").expect_code(0).stdout;
    let (ran, found) = run(world, "--check-kernels --compare oclgrind --capture kept", "./correct");
    assert_eq!((&ran.stdout, ran.code, &found["findings"]), (&alone, Some(0), &json!([])), "{}", ran.stderr);
    assert!(alone.contains("said once") && !ran.stderr.contains("said once"));
    let counts = ["launches", "checked_launches", "compared_launches"].map(|field| found["kernels"][field].clone());
    assert_eq!(counts, [13, 12, 12], "{}", ran.stderr);
    assert_contains(&ran.stderr, &["not checked: 1 launch of \"follow\": it is given pointers inside shared virtual"]);
    // The launch that was held back has what was written after it was enqueued.
    assert_eq!(std::fs::read("kept/scale.5/memory-0.bin").unwrap()[..8], [1, 0, 0, 0, 14, 0, 0, 0]);
}

fn a_launch_that_kills_the_program_is_found(world: &World) {
    set_up(world, POCL_3, "faults");
    let (ran, found) = run(world, "--check-kernels --simulator none", "./faults crash");
    assert_eq!((faults(&found), ran.code), (vec![("leap", "kernel-crash")], None), "{}", ran.stderr);
    assert_contains(message(&found, "leap"), &["SIGSEGV"]);
    assert_contains(&ran.stderr, &["not judged in full: 1 launch of \"leap\": it gave no result"]);
}

fn findings_obey_suppressions_and_set_the_status(world: &World) {
    set_up(world, OCLGRIND, "origins");
    let flags = "--check-kernels --simulator none --error-exitcode 9";
    assert_eq!(run(world, flags, "./origins header").0.expect_code(9).stdout, "");
    let (ran, found) = run(world, &format!("{flags} --suppress kernel-out-of-bounds:mar*"), "./origins header");
    assert_eq!((ran.code, &found["suppressed"]), (Some(0), &json!(1)), "{}", ran.stderr);
}

fn a_program_of_any_origin_is_checked(world: &World) {
    set_up(world, OCLGRIND, "origins");
    world.write("both", "./origins save && ./origins binary");
    for (program, has_source) in
        [("./origins header", true), ("./origins link", true), ("sh both", true), ("./origins binary", false)]
    {
        let (ran, found) = run(world, "--check-kernels", program);
        assert_eq!(faults(&found), [("mark", "kernel-out-of-bounds")], "{program}: {}", ran.stderr);
        assert_eq!(
            message(&found, "mark").contains("put.h, work-item 16: out[at] = VALUE;"),
            has_source,
            "{}",
            ran.stderr
        );
        assert_eq!(ran.stderr.contains("not simulated: 1 launch of \"mark\": it has no source"), !has_source);
    }
}

fn a_comparison_names_the_first_launch_that_differs(world: &World) {
    set_up(world, OCLGRIND, "series");
    world.register("vendors/other.icd", POCL_3.path());
    let (ran, found) = run(world, "--select driver --compare other --tolerance 0.001 --capture kept", "./series");
    assert_eq!(faults(&found), [("advance", "kernel-differs")], "{}", ran.stderr);
    assert_eq!(found["findings"][0]["launch"], 4);
    let values = "In argument 0 \"state\", element 17 is 4.0 on Oclgrind Simulator, and 4.5 on ";
    assert_contains(message(&found, "advance"), &[values, "1 of 1,000 differs"]);
    let (_, advice) = message(&found, "advance").split_once("icd-scan ").unwrap();
    assert_eq!(advice, "replay kept/advance.4 --compare=other --tolerance=1e-3");
    assert_contains(&icd_scan(world, advice).expect_code(1).stderr, &["[kernel-differs]"]);

    let (ran, _) = run(world, "--select driver --compare driver --error-exitcode 9", "./series");
    assert_contains(&ran.expect_code(9).stderr, &["--compare names the device that it ran on"]);

    icd_scan(world, "replay kept/advance.4 --no-checks --compare other --tolerance 0.2").expect_code(0);
    let refused = icd_scan(world, "run --compare absent -- ./series").expect_code(2);
    assert_contains(&refused.stderr, &["`absent` matches no device", "is Oclgrind Simulator"]);
    assert_eq!(refused.stdout, "");
}

fn the_manual_has_every_id(_: &World) {
    let read = |file| std::fs::read_to_string(workspace().join(file)).unwrap();
    let (code, manual) = (read("icd-scan/replay/src/findings/mod.rs"), read("docs/findings.md"));
    let ids: Vec<_> = code.split('"').filter(|text| text.starts_with("kernel-")).collect();
    assert!(ids.len() >= 10);
    ids.iter().for_each(|id| assert_contains(&manual, &[&format!("| `{id}` |")]));
}
