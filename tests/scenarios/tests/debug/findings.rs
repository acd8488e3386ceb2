//! Each finding has a program in `tests/programs/debug/findings`. With `FAULTY` it has the fault, on the line that is
//! marked `here`. Without, it is the correct twin.

use crate::rig::{self, build, read_json, run};
use scenarios::*;

scenarios![
    a_failed_call_is_shown_with_its_arguments: HEADERS & POCL_3,
    a_wrong_kernel_name_gets_the_right_ones: HEADERS & POCL_3,
    a_short_buffer_for_an_answer_is_no_probe: HEADERS & POCL_3,
    a_failed_build_has_its_log: HEADERS & POCL_3,
    a_build_with_a_callback_is_reported_once: HEADERS & POCL_3,
    an_unset_argument_is_named: HEADERS & POCL_3,
    an_argument_of_the_wrong_size_has_both_sizes: HEADERS & POCL_3,
    a_structure_of_the_wrong_size_is_found_though_the_driver_takes_it: HEADERS & POCL_3,
    an_argument_beyond_the_last_gets_the_count: HEADERS & POCL_3,
    an_indivisible_range_has_both_numbers: HEADERS & POCL_3,
    a_large_work_group_has_both_numbers: HEADERS & POCL_3,
    a_required_work_group_size_is_given: HEADERS & POCL_3,
    too_much_local_memory_is_reported_before_the_driver_aborts: HEADERS & POCL_3,
    a_read_beyond_a_buffer: HEADERS & POCL_3,
    a_rectangle_beyond_a_buffer: HEADERS & POCL_3,
    a_region_beyond_an_image: HEADERS & POCL_3,
    a_queue_and_a_buffer_of_two_contexts: HEADERS & POCL_3,
    an_argument_of_another_context: HEADERS & POCL_3,
    a_buffer_after_its_release: HEADERS & POCL_3,
    an_event_in_a_wait_list_after_its_release: HEADERS & POCL_3,
    an_argument_released_before_the_launch: HEADERS & POCL_3,
    a_dead_handle_is_told_from_a_number_with_its_bits: HEADERS & POCL_3,
    a_release_too_many: HEADERS & POCL_3,
    a_context_for_a_queue: HEADERS & POCL_3,
    a_program_for_a_buffer_argument: HEADERS & POCL_3,
    a_handle_in_place_of_its_address: HEADERS & POCL_3,
    a_context_that_its_queue_hands_back_is_a_warning: HEADERS & POCL_3,
    leaks_are_warnings_by_type_and_place: HEADERS & POCL_3,
    a_value_in_place_of_its_address_does_not_crash_the_layer: HEADERS & POCL_3,
    a_count_with_no_array: HEADERS & POCL_3,
    a_query_of_another_function_is_no_probe: HEADERS & POCL_3,
    an_event_with_no_times_gets_the_reason: HEADERS & POCL_3,
    an_image_for_a_buffer: HEADERS & POCL_3,
    places_are_told_apart_without_debug_information: HEADERS & POCL_3 & BINUTILS,
    devices_of_two_platforms: HEADERS & POCL_3,
    repeats_are_counted_for_each_place: HEADERS & POCL_3,
    the_manual_lists_each_id,
];

#[track_caller]
fn check(world: &World, name: &str, [severity, id]: [&str; 2], pieces: &[&str]) {
    rig::on(world, needs::POCL_3);
    let [twin, faulty] = ["-DFAULTY=0", "-DFAULTY=1"].map(|flag| build(world, &format!("findings/{name}"), &[flag]));
    let flags = "--validate=findings.json --error-exitcode 9";
    assert_eq!(run(world, &format!("{flags} --leaks error"), &[&twin]).expect_code(0).stderr, "");

    let ran = run(world, flags, &[&faulty]).expect_code(if severity == "error" { 9 } else { 0 });
    assert_eq!(ran.stdout, "", "the program's own checks failed");
    let source = std::fs::read_to_string(workspace().join(format!("tests/programs/debug/findings/{name}.c"))).unwrap();
    let line = 1 + source.lines().position(|line| line.ends_with("/* here */")).unwrap();
    let expected = [format!("ocl-debug: {severity}: "), format!("[{id}]"), format!("{name}.c:{line})")];
    assert_contains(&ran.stderr, &expected.each_ref().map(String::as_str));
    assert_contains(&ran.stderr, pieces);

    // A driver may crash on the fault, which is a finding of its own.
    let findings = &read_json("findings.json")["findings"];
    assert_eq!(column(findings, "id").into_iter().filter(|id| *id != "crash").collect::<Vec<_>>(), [id]);
    assert_eq!(findings[0]["severity"], severity);
    assert_eq!(findings[0]["stack"][0]["line"], line);
}

fn a_failed_call_is_shown_with_its_arguments(world: &World) {
    let pieces = ["clCreateBuffer failed with CL_INVALID_BUFFER_SIZE (-61)", "flags=CL_MEM_READ_ONLY, size=0"];
    check(world, "call_failed", ["error", "call-failed"], &pieces);
}

fn a_wrong_kernel_name_gets_the_right_ones(world: &World) {
    let pieces = ["CL_INVALID_KERNEL_NAME", "kernels are: saxpy, stage"];
    check(world, "kernel_name", ["error", "call-failed"], &pieces);
}

fn a_short_buffer_for_an_answer_is_no_probe(world: &World) {
    let pieces = ["CL_KERNEL_FUNCTION_NAME has 6 bytes", "is 2."];
    check(world, "short_answer", ["error", "call-failed"], &pieces);
}

fn a_failed_build_has_its_log(world: &World) {
    let pieces = ["CL_BUILD_PROGRAM_FAILURE", "undeclared identifier 'nowhere'"];
    check(world, "build_failed", ["error", "build-failed"], &pieces);
}

fn a_build_with_a_callback_is_reported_once(world: &World) {
    check(world, "build_failed_with_callback", ["error", "build-failed"], &["undeclared identifier 'nowhere'"]);
}

fn an_unset_argument_is_named(world: &World) {
    let pieces = ["CL_INVALID_KERNEL_ARGS (-52)", r#"Argument 2 "y" of kernel#1 "saxpy" was never set"#];
    check(world, "argument_not_set", ["error", "argument-not-set"], &pieces);
}

fn an_argument_of_the_wrong_size_has_both_sizes(world: &World) {
    let pieces = [r#"Argument 0 "a""#, "8 bytes, but its type float has 4"];
    check(world, "argument_size", ["error", "argument-size"], &pieces);
}

fn a_structure_of_the_wrong_size_is_found_though_the_driver_takes_it(world: &World) {
    let pieces = [r#"Argument 1 "body""#, "16 bytes, but its type particle has 32"];
    check(world, "structure_size", ["error", "argument-size"], &pieces);
}

fn an_argument_beyond_the_last_gets_the_count(world: &World) {
    let pieces = ["no argument 3", "has 3 arguments"];
    check(world, "argument_index", ["error", "call-failed"], &pieces);
}

fn an_indivisible_range_has_both_numbers(world: &World) {
    check(
        world,
        "work_group_indivisible",
        ["error", "work-group-indivisible"],
        &["size 64 does not divide the global size 1000"],
    );
}

fn a_large_work_group_has_both_numbers(world: &World) {
    check(
        world,
        "work_group_too_large",
        ["error", "work-group-too-large"],
        &["65536 exceeds CL_KERNEL_WORK_GROUP_SIZE, which is 4096"],
    );
}

fn a_required_work_group_size_is_given(world: &World) {
    check(
        world,
        "work_group_not_as_required",
        ["error", "work-group-not-as-required"],
        &["10 x 1 x 1, but the launch gives 20"],
    );
}

fn too_much_local_memory_is_reported_before_the_driver_aborts(world: &World) {
    let pieces = ["needs 268435456 bytes of local memory", r#"Argument 1 "scratch""#];
    check(world, "local_memory", ["error", "local-memory"], &pieces);
}

fn a_read_beyond_a_buffer(world: &World) {
    let pieces = ["CL_INVALID_VALUE", "4000 bytes at offset 8", "buffer#2, which has 4000"];
    check(world, "buffer_bounds", ["error", "out-of-bounds"], &pieces);
}

fn a_rectangle_beyond_a_buffer(world: &World) {
    check(world, "rectangle_bounds", ["error", "out-of-bounds"], &["ends at 4001"]);
}

fn a_region_beyond_an_image(world: &World) {
    let pieces = ["16 x 9 x 1", "image#3, which has 16 x 8 x 1"];
    check(world, "image_bounds", ["error", "out-of-bounds"], &pieces);
}

fn a_queue_and_a_buffer_of_two_contexts(world: &World) {
    let pieces = ["queue#1 belongs to context#1", "buffer#3 belongs to context#2"];
    check(world, "mixed_contexts", ["error", "mixed-contexts"], &pieces);
}

fn an_argument_of_another_context(world: &World) {
    check(world, "argument_of_another_context", ["error", "mixed-contexts"], &[r#""saxpy" belongs to context#1"#]);
}

fn a_buffer_after_its_release(world: &World) {
    let pieces = ["`buffer` is buffer#3", "released at main", "made at main"];
    check(world, "use_after_release", ["error", "use-after-release"], &pieces);
}

fn an_event_in_a_wait_list_after_its_release(world: &World) {
    check(world, "released_event", ["error", "use-after-release"], &["`event_wait_list[0]` is event#1"]);
}

fn an_argument_released_before_the_launch(world: &World) {
    check(
        world,
        "released_argument",
        ["error", "use-after-release"],
        &[r#"Argument 2 "y" of kernel#1 "saxpy" is buffer#3"#],
    );
}

fn a_dead_handle_is_told_from_a_number_with_its_bits(world: &World) {
    check(world, "dead_handle_as_argument", ["error", "use-after-release"], &[r#"Argument 0 "y""#]);
}

fn a_release_too_many(world: &World) {
    check(world, "release_too_many", ["error", "release-too-many"], &["buffer#3 was already released"]);
}

fn a_context_for_a_queue(world: &World) {
    check(
        world,
        "wrong_handle_type",
        ["error", "wrong-handle-type"],
        &["must be a cl_command_queue, but it is context#1"],
    );
}

fn a_program_for_a_buffer_argument(world: &World) {
    check(world, "wrong_type_as_argument", ["error", "wrong-handle-type"], &["must be a cl_mem, but it is program#1"]);
}

fn a_handle_in_place_of_its_address(world: &World) {
    check(world, "handle_for_its_address", ["error", "wrong-handle-type"], &["is buffer#1 itself"]);
}

fn a_context_that_its_queue_hands_back_is_a_warning(world: &World) {
    check(world, "handed_back", ["warning", "released-and-handed-back"], &["context#2, which a query handed back"]);
}

fn leaks_are_warnings_by_type_and_place(world: &World) {
    check(world, "leak", ["warning", "leak"], &["5 buffers (cl_mem) were never released"]);
}

fn a_value_in_place_of_its_address_does_not_crash_the_layer(world: &World) {
    check(
        world,
        "value_for_its_address",
        ["error", "bad-pointer"],
        &["`arg_value` is 42", "then failed with CL_INVALID_ARG_SIZE"],
    );
}

fn a_count_with_no_array(world: &World) {
    check(world, "missing_array", ["error", "bad-pointer"], &["is 3, but `event_wait_list` is NULL"]);
}

fn a_query_of_another_function_is_no_probe(world: &World) {
    check(world, "query_of_another_function", ["error", "call-failed"], &["is a query for clGetDeviceInfo"]);
}

fn an_event_with_no_times_gets_the_reason(world: &World) {
    check(world, "no_times", ["error", "call-failed"], &["lacks CL_QUEUE_PROFILING_ENABLE"]);
}

fn an_image_for_a_buffer(world: &World) {
    check(world, "image_for_buffer", ["error", "image-for-buffer"], &["must be a buffer, but it is image#3"]);
}

fn places_are_told_apart_without_debug_information(world: &World) {
    rig::on(world, needs::POCL_3);
    let program = build(world, "repeats", &[]);
    std::process::Command::new("strip").args([&program, "-o", "stripped"]).ok();
    run(world, "--validate=findings.json", &["./stripped"]).expect_code(0);
    let findings = &read_json("findings.json")["findings"];
    assert_eq!([&findings[0]["count"], &findings[1]["count"]], [1000, 1]);
    let offset = format!("{:#x}", findings[0]["stack"][0]["offset"].as_u64().unwrap());
    assert_contains(&std::process::Command::new("addr2line").args(["-e", &program, &offset]).ok(), &["repeats.c:5"]);
}

fn devices_of_two_platforms(world: &World) {
    world.install(Script::new("second"));
    world.set("OCL_ICD_PLATFORM_SORT", "none");
    let pieces = ["device#2 belongs to platform#2, but device#1 belongs to platform#1"];
    check(world, "mixed_platforms", ["error", "mixed-platforms"], &pieces);
}

fn repeats_are_counted_for_each_place(world: &World) {
    rig::on(world, needs::POCL_3);
    let ran = run(world, "--validate=findings.json", &[&build(world, "repeats", &[])]).expect_code(0);
    assert_eq!(ran.stderr.matches("ocl-debug: error: ").count(), 2, "{}", ran.stderr);
    assert_contains(&ran.stderr, &["2 errors and 0 warnings", "1000 times: [out-of-bounds] in clEnqueueReadBuffer"]);
    let findings = &read_json("findings.json")["findings"];
    assert_eq!([&findings[0]["count"], &findings[1]["count"]], [1000, 1]);
    assert_eq!(column(&findings[1]["stack"], "function"), ["read_too_much", "main"]);
}

fn the_manual_lists_each_id(_: &World) {
    let read = |path| std::fs::read_to_string(workspace().join(path)).unwrap();
    let (source, manual) = (read("records/src/id.rs"), read("docs/findings.md"));
    let ids: Vec<_> =
        source.lines().filter(|line| line.ends_with("\",")).filter_map(|line| line.split('"').nth(1)).collect();
    assert!(ids.contains(&"leak"));
    for id in ids {
        assert_contains(&manual, &[&format!("| `{id}` |")]);
    }
}
