//! `icd-scan fix`.

use crate::support::*;
use scenarios::*;
use std::process::{Command, Stdio};

scenarios![
    it_changes_nothing_unless_it_is_told_to,
    it_asks_on_a_terminal: SCRIPT,
    each_step_can_be_undone,
    it_can_mend_one_program_alone,
    it_leaves_a_variable_to_the_user,
    it_gives_up_a_driver_that_has_a_cure_only_to_save_others,
    it_offers_no_edit_that_a_stronger_source_undoes,
];

fn with_a_crash(world: &World) {
    on_own_loader(world).install(gpu("good"));
    world.install(gpu("bad").at("load", Act::Crash));
}

fn is_unchanged(world: &World) -> bool {
    !world.path("config/OpenCL").exists()
}

fn it_changes_nothing_unless_it_is_told_to(world: &World) {
    with_a_crash(world);
    let dry = scan(world, &["fix", "--dry-run", "--yes"]).expect_code(0);
    assert_contains(&dry.stdout, &["Steps\n  icd-scan disable bad\n", "dry run"]);
    let unasked = world.command("icd-scan").arg("fix").stdin(Stdio::null()).run().expect_code(1);
    assert_contains(&unasked.stderr, &["--yes"]);
    assert!(is_unchanged(world));
}

fn it_asks_on_a_terminal(world: &World) {
    with_a_crash(world);
    let command = world.command("icd-scan");
    for (answer, status) in [("n", 1), ("", 1), ("y", 0)] {
        assert!(is_unchanged(world));
        let line = format!("echo {answer} | script -qec '{} fix' /dev/null", command.get_program().to_str().unwrap());
        assert_contains(&Command::new("sh").args(["-c", &line]).run().expect_code(status).stdout, &["[y/N]"]);
    }
    assert_eq!(world.names(), ["good"]);
}

fn each_step_can_be_undone(world: &World) {
    on_own_loader(world).unset("OCL_ICD_VENDORS").set("OCL_ICD_SELECT", "*bad,libnvidia*");
    world.register("config/OpenCL/vendors/-it's bad.icd", world.mock(gpu("bad").at("load", Act::Crash)));
    world.mock_from(&artifacts().join("libmock.so"), "prefix/lib/libnvidia-opencl.so.1", gpu("nv"));
    let before = report(world, 1);
    let printed = scan(world, &["fix", "--yes"]).expect_code(0).stdout;
    assert_eq!(world.names(), ["nv"]);

    let undoing: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("  undo: ")).collect();
    assert_eq!(undoing.len(), 2, "{printed}");
    for line in undoing {
        Command::new("sh").args(["-c", &format!("prefix/bin/{line}")]).ok();
    }
    assert_eq!(report(world, 1)["problems"], before["problems"]);
}

fn it_can_mend_one_program_alone(world: &World) {
    with_a_crash(world);
    scan(world, &["fix", "--yes", "--program", "host"]).expect_code(0);
    assert_eq!(world.names(), ["good"]);
    report(world, 1);
}

fn it_leaves_a_variable_to_the_user(world: &World) {
    let library = gated(on_own_loader(world), "libgate.so", "d", r#"!getenv("CUDA_VISIBLE_DEVICES")"#, &[]);
    world.set("CUDA_VISIBLE_DEVICES", "").register("vendors/d.icd", library);
    let ran = scan(world, &["fix", "--yes"]).expect_code(1);
    assert_contains(&ran.stdout, &["unset CUDA_VISIBLE_DEVICES", "Nothing was changed"]);
    assert!(is_unchanged(world));
}

fn it_gives_up_a_driver_that_has_a_cure_only_to_save_others(world: &World) {
    let library = gated(on_own_loader(world), "libgate.so", "d", r#"!getenv("HSA_FROB")||(abort(),0)"#, &[]);
    world.set("HSA_FROB", "1").register("vendors/d.icd", library);
    assert_contains(&scan(world, &["fix", "--yes"]).expect_code(1).stdout, &["fix: unset HSA_FROB"]);
    assert!(is_unchanged(world));

    world.install(gpu("other"));
    let printed = scan(world, &["fix", "--yes"]).expect_code(0).stdout;
    assert_contains(printed.split_once("undo: icd-scan enable d").unwrap().1, &["To get d back", "unset HSA_FROB"]);
}

fn it_offers_no_edit_that_a_stronger_source_undoes(world: &World) {
    with_a_crash(world);
    let ran = scan(world.set("OCL_ICD_ENABLE", "bad"), &["fix", "--yes"]).expect_code(1);
    assert_contains(&ran.stdout, &["stop enabling it in OCL_ICD_ENABLE"]);
    assert!(is_unchanged(world));
}
