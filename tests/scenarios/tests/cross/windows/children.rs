//! The processes in which `icd-scan` runs drivers.

use super::machine::Machine;
use super::wine::{WINDOWS, Wine, windows_path};
use scenarios::*;
use std::{process::Stdio, thread, time::Duration};

scenarios![a_child_raises_no_dialog_and_leaves_no_process: WINDOWS, check_judges_a_driver: WINDOWS];

/// Those of the command and of the driver's helper.
fn remaining_processes(wine: &Wine) -> Vec<String> {
    let list = wine.run(&["wmic", "process", "get", "name"]).expect_code(0).stdout.replace('\0', "");
    assert_contains(&list, &["wmic.exe"]);
    let is_ours = |name: &&str| ["bystander.exe", "icd-scan.exe"].contains(name);
    list.split_whitespace().filter(is_ours).map(str::to_owned).collect()
}

/// The scenario's own limit ends the wait.
fn wait_until(is_done: impl Fn() -> bool) {
    while !is_done() {
        thread::sleep(Duration::from_millis(100));
    }
}

fn assert_none_remains(wine: &Wine) {
    // A process that was told to end takes a moment to go.
    let gone = (0..100).any(|_| remaining_processes(wine).is_empty());
    assert!(gone, "{:?}", remaining_processes(wine));
}

fn a_child_raises_no_dialog_and_leaves_no_process(world: &World) {
    let wine = Wine::start(world);
    let bystander = windows_path(&wine.install("bystander.exe", "app"));
    wine.set_machine(&Machine::default().vendor(&windows_path(&wine.install("spawning_driver.dll", "mocks"))));
    // Wine's crash dialog is the program that this value names.
    let debugger = r"HKLM\Software\Microsoft\Windows NT\CurrentVersion\AeDebug";
    wine.run(&["reg", "add", debugger, "/f", "/v", "Debugger", "/d", &format!("{bystander} dialog")]).expect_code(0);
    wine.run(&["app/bystander.exe", "crash"]);
    let (dialog, helper) = (world.path("dialog-raised"), world.path("helper-started"));
    std::fs::remove_file(&dialog).unwrap();

    world.set("CRASHES", "1");
    assert_contains(&wine.scan(&[]).stdout, &["access violation"]);
    std::fs::remove_file(&helper).unwrap();
    assert!(!dialog.exists());
    assert_none_remains(&wine);

    world.unset("CRASHES");
    assert_contains(&wine.scan(&["--timeout", "2"]).stdout, &["for 2 s"]);
    assert_none_remains(&wine);

    // The command itself is killed while its child hangs.
    _ = std::fs::remove_file(&helper);
    let mut command = wine.command(&["app/icd-scan.exe", "--timeout", "1000"]).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| helper.exists());
    assert!(remaining_processes(&wine).contains(&"bystander.exe".to_owned()));
    command.kill().unwrap();
    command.wait().unwrap();
    assert_none_remains(&wine);
}

fn check_judges_a_driver(world: &World) {
    let wine = Wine::start(world);
    let sound = wine.mock(Script::new("sound").icd2().with(Quirk::FillsOldTable));
    assert_contains(&wine.scan(&["check", &sound]).expect_code(0).stdout, &["0 errors, 0 warnings", "kernel.runs"]);
    let lacking = wine.mock(Script::new("lacking").lacking("clFinish"));
    assert_contains(&wine.scan(&["check", &lacking]).expect_code(1).stdout, &["clFinish"]);
}
