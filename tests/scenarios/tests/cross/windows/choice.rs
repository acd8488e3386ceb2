//! Choosing drivers and devices, and the commands that edit the choice.

use super::machine::{Data::*, *};
use super::trust::INHERITED_FILE;
use super::wine::{Listing, WINDOWS, Wine};
use scenarios::*;

scenarios![
    two_drivers_with_one_file_name_are_disabled_apart: WINDOWS,
    devices_are_chosen_by_number_and_drivers_by_program: WINDOWS,
    only_an_elevated_command_edits_the_machine: WINDOWS,
];

fn two_drivers_with_one_file_name_are_disabled_apart(world: &World) {
    let wine = Wine::start(world);
    let [integrated, discrete] = [("B390182", "integrated"), ("B401234", "discrete")]
        .map(|(folder, name)| wine.mock_at(&format!("store/{folder}/amdocl64.dll"), Script::new(name)));
    wine.set_machine(&Machine::default().adapter(&[(DRIVER, Text(&integrated))]).adapter(&[(DRIVER, Text(&discrete))]));
    assert_contains(&wine.scan(&[]).stdout, &["B390182", "B401234"]);

    for (pattern, left) in
        [(r"b390182\AMDOCL64.dll", "discrete"), ("B401234/amdocl64", "integrated"), (&discrete, "integrated")]
    {
        wine.scan(&["disable", pattern]).expect_code(0);
        assert_eq!(wine.platforms(), [left], "{pattern}");
        wine.scan(&["enable", pattern]).expect_code(0);
        assert_eq!(wine.platforms(), ["integrated", "discrete"]);
    }
    world.set("OCL_ICD_VISIBLE_DEVICES", format!("{discrete}:0"));
    assert_eq!(wine.listing().devices, ["discrete cpu"]);
    world.unset("OCL_ICD_VISIBLE_DEVICES").set("OCL_ICD_DISABLE", "amdocl64");
    assert!(wine.platforms().is_empty());
}

fn devices_are_chosen_by_number_and_drivers_by_program(world: &World) {
    let wine = Wine::start(world);
    let gpus = ["gpu 0", "gpu 1"].map(|name| Device::new(name, CL_DEVICE_TYPE_GPU));
    let [a, b] = [Script::new("a"), Script::new("b").having(&gpus)].map(|script| wine.mock(script));
    wine.set_machine(&Machine::default().vendor(&a).vendor(&b));
    for (devices, expected) in [("2,1", &["gpu 1", "gpu 0"][..]), ("gpu:1", &["gpu 1"]), ("!gpu", &["a cpu"])] {
        let listing = Listing::read(wine.scan(&["run", "--devices", devices, "--", "app/platforms.exe"]));
        assert_eq!(listing.devices, expected, "{devices}");
    }

    wine.scan(&["disable", "--program", "platforms", "a"]).expect_code(0);
    assert_eq!(wine.platforms(), ["b"]);
    world.copy(&wine.test_file("platforms.exe"), "app/other.exe");
    assert_eq!(Listing::read(wine.run(&["app/other.exe"])).platforms, ["a", "b"]);
    assert_eq!(Listing::read(wine.scan(&["run", "--enable", "a", "--", r"app\platforms"])).platforms, ["a", "b"]);
}

fn only_an_elevated_command_edits_the_machine(world: &World) {
    let wine = Wine::start(world);
    let [a, b] = wine.drivers(["a", "b"]);
    let layer = wine.mock(Script::layer("layer"));
    let crashes = wine.mock(Script::new("crashes").at("clIcdGetPlatformIDsKHR", Act::Crash));
    wine.set_machine(&Machine::default().vendor(&a).security("loader.json", INHERITED_FILE));
    for edit in [&["add", &b][..], &["add", "--layer", &layer], &["remove", "a"], &["disable", "--system", "a"]] {
        assert_contains(&wine.scan(edit).expect_code(1).stderr, &["run as administrator"]);
    }

    wine.set_elevated(true);
    assert_contains(&wine.scan(&["add", &crashes]).expect_code(1).stderr, &["access violation"]);
    let refused = wine.scan(&["run", "--disable", "a", "--", "app/platforms.exe"]).expect_code(2);
    assert_contains(&refused.stderr, &["is not started", "ordinary shell"]);
    wine.scan(&["add", &b]).expect_code(0);
    wine.scan(&["add", "--layer", &layer]).expect_code(0);
    assert_eq!(wine.platforms(), ["a", "b"]);
    wine.every_slot();
    assert_eq!(world.events(&["clFinish"]), ["layer:clFinish"; 2]);
    wine.scan(&["remove", "--layer", "layer"]).expect_code(0);
    wine.every_slot();
    assert!(world.events(&["clFinish"]).is_empty());

    // The fake keeps the access list that the command gives the new folder, and the loader judges that.
    wine.scan(&["disable", "--system", "a"]).expect_code(0);
    assert_eq!(wine.platforms(), ["b"]);
    wine.scan(&["remove", "b"]).expect_code(0);
    assert!(wine.platforms().is_empty());

    // A file that others can change is not made trustworthy by an edit.
    wine.set_machine(&Machine::default().vendor(&a).security("loader.json", "O:BAD:(A;;FA;;;WD)"));
    assert_contains(&wine.scan(&["enable", "--system", "a"]).expect_code(1).stderr, &["can be changed by everyone"]);
}
