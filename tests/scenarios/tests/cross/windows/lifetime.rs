//! Process exit, and `FreeLibrary`.

use super::machine::Machine;
use super::wine::{WINDOWS, Wine};
use scenarios::*;

scenarios![unloading_closes_what_allows_it: WINDOWS, a_call_after_the_detach_at_exit_reaches_no_driver: WINDOWS];

fn unloading_closes_what_allows_it(world: &World) {
    let wine = Wine::start(world);
    let [stays, leaves, top, low] =
        [Script::new("1"), Script::new("2").icd2().unloadable(), Script::layer("top"), Script::layer("low")]
            .map(|script| wine.mock(script));
    wine.set_machine(&Machine::default().vendor(&stays).vendor(&leaves).layer(&top, 2).layer(&low, 1));
    wine.install("unload.exe", "app");
    let unloaded = wine.run(&["app/unload.exe", "OpenCL.dll", &stays, &leaves, &top]).expect_code(0).stdout;
    assert_eq!(unloaded, "2 platform(s): gone stays gone gone\n");
    assert_eq!(world.events(&["clDeinitLayer"]), ["top:clDeinitLayer", "low:clDeinitLayer"]);
}

/// Runs `late_host.exe` beside the loader in `folder`.
pub fn call_late(world: &World, wine: &Wine, folder: &str, arguments: &[&str]) -> String {
    for file in ["late_host.exe", "late_caller.dll"] {
        wine.install(file, folder);
    }
    world.write("mocks/journal", "");
    wine.run(&[&[&*format!("{folder}/late_host.exe")], arguments].concat()).expect_code(0).stdout
}

fn a_call_after_the_detach_at_exit_reaches_no_driver(world: &World) {
    let wine = Wine::start(world);
    for script in [Script::new("driver"), Script::new("driver").icd2()] {
        let machine = Machine::default().vendor(&wine.mock(script));
        for machine in [machine.clone(), machine.layer(&wine.mock(Script::layer("layer")), 1)] {
            wine.set_machine(&machine);
            assert_eq!(call_late(world, &wine, "app", &[]), "in main: success success\nat exit: error error\n");
            let journal = world.read("mocks/journal");
            let after_detach = journal.split_once("driver:unload\n").unwrap().1;
            assert!(!after_detach.contains("driver:"), "{journal}");
        }
    }
    // A first call that comes so late loads nothing.
    assert_eq!(call_late(world, &wine, "app", &["idle"]), "at exit: error error\n");
    assert_eq!(world.read("mocks/journal"), "");
}
