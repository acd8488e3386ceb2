//! What a vendor's CI needs: requirements, waivers, and control over the processes.

use crate::results::*;
use scenarios::{Quirk::*, *};
use serde_json::{Value, json};

scenarios![
    a_run_that_tests_nothing_fails_unless_that_is_expected,
    icd2_and_single_rules_can_be_required,
    warnings_fail_on_request,
    a_waiver_can_name_one_finding,
    a_waived_crash_hides_nothing_behind_it,
    a_waiver_that_matches_nothing_is_reported,
    one_job_opens_the_driver_in_one_process_at_a_time,
    wrong_use_of_the_flags_is_refused,
];

fn results(world: &World, arguments: &[&str], code: i32) -> Value {
    let results =
        scan(world, &[&["check", "--json", "--junit", "out.xml"], arguments].concat()).expect_code(code).json();
    assert_eq!(results["passed"], code == 0);
    assert_eq!(world.read("out.xml").contains("<failure"), code != 0);
    results
}

fn unmet(results: &Value) -> Vec<&str> {
    column(&results["drivers"][0]["unmet_requirements"], "requirement")
}

fn a_run_that_tests_nothing_fails_unless_that_is_expected(world: &World) {
    let unavailable = Script::new("a").with(Answers(CL_DEVICE_AVAILABLE, vec![0; 4]));
    for script in [Script::new("a").counting(0, 0), Script { platforms: 0, ..Script::new("a") }, unavailable] {
        world.install(script);
        assert_eq!(unmet(&results(world, &["--only", "entry.loads"], 1)), ["device"]);
        assert_eq!(unmet(&results(world, &["--only", "kernel.runs", "--allow-no-device"], 1)), ["any-rule"]);
        let text = scan(world, &["check", "--only", "entry.loads,kernel.*", "--allow-no-device"]).expect_code(0).stdout;
        assert_contains(&text, &["Most rules were skipped", "No device was tested"]);
    }
    results(world, &["--only", "entry.loads", "--allow-no-device", "--require", "device"], 1);

    world.install(Script::new("a"));
    let text = scan(world, &["check", "--only", "icd2.effects"]).expect_code(1).stdout;
    assert_contains(&text, &["the platform is ICD 1", "--allow-all-skipped"]);
    results(world, &["--only", "icd2.effects", "--allow-all-skipped"], 0);
    let text = scan(world, &["check"]).expect_code(0).stdout;
    assert_eq!(text.lines().count(), 3, "{text}");
}

fn icd2_and_single_rules_can_be_required(world: &World) {
    let arguments =
        ["--only", "icd2.t*,icd2.unknown-name,objects.pipe", "--require", "icd2,icd2.*", "--require", "objects.pipe"];
    world.install(Script::new("a").with(Refuses(CL_DEVICE_PIPE_SUPPORT)));
    assert_eq!(unmet(&results(world, &arguments, 1)), ["icd2", "icd2.unknown-name", "objects.pipe"]);
    let text = scan(world, &[&["check"], &arguments[..]].concat()).expect_code(1).stdout;
    assert_contains(&text, &["`objects.pipe` is not met: the rule was skipped: the device has no pipes"]);
    world.install(Script::new("a").icd2());
    results(world, &arguments, 0);
}

fn warnings_fail_on_request(world: &World) {
    world.install(Script::new("a").at("load", Act::Print("hello".into())));
    results(world, &["--only", "conduct.*"], 0);
    let denied = results(world, &["--only", "conduct.*", "--deny-warnings"], 1);
    assert_eq!(with_status(&denied["drivers"][0]["rules"], &["warning"]), ["conduct.silent"]);
    results(world, &["--only", "conduct.*", "--deny-warnings", "--waive", "conduct.silent"], 0);
}

fn a_waiver_can_name_one_finding(world: &World) {
    world.install(Script::new("a").lacking("clFlush").lacking("clSVMFree"));
    let waiving = |waivers| check(world, &["--only", "table.core", "--waive", waivers]);
    assert_eq!(detail(&waiving("table.core:clFlush"), "table.core"), "NULL: clSVMFree");
    assert_eq!(with_status(&waiving("table.core:clFlush,*:clSVM*"), &["waived"]), ["table.core"]);

    let bare = |function: &str| BareObjectFrom(function.into());
    world.install(Script::new("a").with(bare("clGetKernelInfo")).with(bare("clEnqueueReadBuffer")));
    let left = |rule: &str, name: &str| {
        let rules = check(world, &["--only", rule, "--waive", &format!("{rule}:{name}")]);
        let findings = rules[0]["findings"].as_array().unwrap().iter().filter(|found| found["waived_by"] == json!([]));
        findings.map(|finding| finding["variant"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(left("objects.queried", "cl_context"), ["CL_KERNEL_PROGRAM"]);
    assert_eq!(left("objects.queried", "CL_KERNEL_PROGRAM"), ["CL_KERNEL_CONTEXT"]);
    let blocking = left("objects.command-event", "clEnqueueReadBuffer (non-blocking*");
    assert!(!blocking.is_empty() && blocking.iter().all(|variant| variant.starts_with("blocking")), "{blocking:?}");
}

fn a_waived_crash_hides_nothing_behind_it(world: &World) {
    let crashes = Script::new("a").at("clEnqueueCopyBuffer", Act::Crash);
    let arguments = ["--only", "objects.command-event", "--waive", "objects.*:clEnqueueCopyBuffer"];
    world.install(crashes.clone());
    assert_eq!(check(world, &arguments)[0]["status"], "waived");
    world.install(crashes.with(BareObjectFrom("clEnqueueTask".into())));
    assert_contains(detail(&check(world, &arguments), "objects.command-event"), &["the object from clEnqueueTask"]);

    let everywhere = slot_names().map(|name| name.to_str().unwrap()).filter(|name| name.starts_with("clEnqueue"));
    world.install(everywhere.fold(Script::new("a"), |script, name| script.at(name, Act::Crash)));
    let rules = check(world, &["--only", "objects.command-event", "--waive", "objects.*:cl*"]);
    assert_contains(detail(&rules, "objects.command-event"), &["given up"]);
}

fn a_waiver_that_matches_nothing_is_reported(world: &World) {
    world.install(Script::new("a").lacking("clFlush"));
    world.install(Script::new("b"));
    let arguments =
        ["--only", "table.*", "--waive", "table.core:clFlush,table.core:clFinish,table.binding,kernel.runs"];
    assert_eq!(results(world, &arguments, 0)["unused_waivers"], json!(["table.core:clFinish", "table.binding"]));
    let text = scan(world, &[&["check"], &arguments[..]].concat()).expect_code(0).stdout;
    assert_contains(&text, &["The waiver table.core:clFinish matches no finding, so it can be removed"]);
    let text = scan(world, &["check", "--only", "table.binding", "--waive", "table.*:clFlush"]).expect_code(0).stdout;
    assert_contains(&text, &["matches no finding, but not all of its rules have run"]);
}

fn one_job_opens_the_driver_in_one_process_at_a_time(world: &World) {
    // A second process would note its own load during the sleep.
    world.install(Script::new("a").at("load", Act::SleepMs(100)));
    check(world, &["--jobs", "1", "--only", "platform.*"]);
    let mut events = world.events(&["load", "clIcdGetPlatformIDsKHR"]);
    let loads = events.iter().filter(|event| *event == "a:load").count();
    events.dedup();
    // The first gate only loads the driver.
    assert_eq!((loads, events.iter().filter(|event| *event == "a:load").count()), (6, 5));
}

fn wrong_use_of_the_flags_is_refused(world: &World) {
    world.install(Script::new("a"));
    for (wrong, message) in [
        (&["--require", "gpu"][..], "is not `device`, `icd2` or a rule"),
        (&["--require", ""], "names nothing"),
        (&["--require", "kernel.runs", "--only", "entry.*"], "--only leaves it out"),
        (&["--waive", "table.core:"], "is not a waiver"),
        (&["--waive", "tabel.core:clFinish"], "names no rule"),
        (&["--waive", "clFinish"], "*:clFinish"),
        (&["--jobs", "0"], "--jobs"),
        (&["--in-process", "--only", "entry.*"], "one rule"),
    ] {
        assert_contains(&scan(world, &[&["check"], wrong].concat()).expect_code(2).stderr, &[message]);
    }
}
