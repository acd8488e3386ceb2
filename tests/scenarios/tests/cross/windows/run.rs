//! `icd-scan run`.

use super::machine::Machine;
use super::peers::{KHRONOS, khronos_loader};
use super::wine::{INTEL_FOR_WINDOWS, Listing, WINDOWS, Wine};
use scenarios::*;

scenarios![run_replaces_the_loader_in_system32_but_not_the_programs_own: WINDOWS & INTEL_FOR_WINDOWS];

fn run_replaces_the_loader_in_system32_but_not_the_programs_own(world: &World) {
    let wine = Wine::start(world);
    let [a, b] = wine.drivers(["a", "b"]);
    wine.set_machine(&Machine::default().vendor(&a).vendor(&b));
    wine.set_system_file("opencl.dll", Some(&khronos_loader()));
    wine.install("platforms.exe", "program");
    assert_eq!(Listing::read(wine.run(&["program/platforms.exe"])).loader, KHRONOS);

    let under_run = || wine.scan(&["run", "--disable", "a", "--", r"program\platforms"]);
    let ran = under_run();
    assert_eq!(ran.stderr, "");
    let listing = Listing::read(ran);
    assert_eq!((&*listing.loader, listing.platforms), ("ocl-loader", vec!["b".to_owned()]));

    world.copy(&khronos_loader(), "program/OpenCL.dll");
    let ran = under_run();
    assert_contains(&ran.stderr, &[r"program\OpenCL.dll", "own folder"]);
    assert_eq!(Listing::read(ran).loader, KHRONOS);

    wine.scan(&["run", "--", "cmd", "/c", "exit 42"]).expect_code(42);
    wine.scan(&["run", "--", "no-such-program"]).expect_code(127);
}
