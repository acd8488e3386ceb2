//! The clients that CI runs.

use crate::{compare, compare_results, debugged, script};
use scenarios::{needs::*, *};
use std::{collections::BTreeMap, process::Command};

scenarios![
    clinfo: CLINFO & POCL_3 & DEBIAN_LOADER,
    clinfo_on_icd2: CLINFO & POCL_7 & ICD2_PEER,
    piglit: PIGLIT & POCL_3 & DEBIAN_LOADER,
    pyopencl: PYOPENCL & POCL_3 & DEBIAN_LOADER,
];

fn clinfo_on(world: &World, peer: Need, driver: Need) {
    // PoCL's own figure follows the memory that is free at the moment.
    world.set("POCL_MEMORY_LIMIT", "2");
    let lines = compare(world, peer, &driver.path(), |side| {
        let report = side.run(&mut Command::new("clinfo")).expect_code(0).stdout;
        let (about_drivers, about_loader) = report.split_once("ICD loader properties").unwrap();
        assert_eq!(about_loader.contains("ocl-loader"), !side.folder.ends_with("theirs"));
        about_drivers.lines().filter(|line| !line.contains("clock frequency")).map(String::from).collect::<Vec<_>>()
    });
    assert_contains(&lines.join("\n"), &["Portable Computing Language", "NULL platform behavior", "Success"]);
}

fn clinfo(world: &World) {
    clinfo_on(world, DEBIAN_LOADER, POCL_3);
}

/// Debian's loader cannot use an ICD 2 driver.
fn clinfo_on_icd2(world: &World) {
    clinfo_on(world, ICD2_PEER, POCL_7);
}

/// Some tests fail in PoCL itself, so it is the verdicts that must agree.
pub fn piglit_on(world: &World, peer: Need, driver: Need) {
    let verdicts = compare_results(world, peer, &driver.path(), |side| {
        let programs =
            std::fs::read_dir(PIGLIT.path()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let verdict = |name: String| {
            let ran = side.run(&mut Command::new(PIGLIT.path().join(&name)));
            (name, (ran.code, ran.stdout.lines().filter(|line| line.starts_with("PIGLIT:")).collect::<String>()))
        };
        programs
            .filter(|name| name.starts_with("cl-api-") || name.starts_with("cl-custom-"))
            .map(verdict)
            .collect::<BTreeMap<_, _>>()
    });
    let passed = verdicts.values().filter(|(_, verdict)| verdict.ends_with(r#"{"result": "pass" }"#)).count();
    assert!(passed > verdicts.len() / 2, "{verdicts:#?}");

    // These tests pass bad arguments on purpose. An error is theirs if the driver has refused the call too.
    let errors = debugged::errors(world);

    let false_alarms: Vec<_> = errors.iter().filter(|error| !error.has_failed).collect();
    assert!(errors.len() > 100 && false_alarms.is_empty(), "{false_alarms:#?}");
}

fn piglit(world: &World) {
    piglit_on(world, DEBIAN_LOADER, POCL_3);
}

fn pyopencl(world: &World) {
    let run = |side: &crate::Side| {
        side.run(Command::new("/usr/bin/python3").arg(script("pyopencl_sum.py"))).expect_code(0).stdout
    };
    assert_eq!(compare(world, DEBIAN_LOADER, &POCL_3.path(), run), "332833500\n");
}
