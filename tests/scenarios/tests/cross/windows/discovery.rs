//! The five sources of drivers, through the system's calls.

use super::machine::{Data::*, *};
use super::wine::{WINDOWS, Wine, windows_path};
use scenarios::every_slot::assert_all_arrived;
use scenarios::*;

scenarios![
    every_slot_reaches_drivers_and_layers_from_the_registry: WINDOWS,
    all_five_sources_are_merged_in_order: WINDOWS,
    a_call_that_fails_or_is_absent_costs_only_its_own_drivers: WINDOWS,
    devices_that_cannot_work_and_odd_values_hide_no_other: WINDOWS,
    a_driver_may_be_named_like_a_loader: WINDOWS,
];

/// The platforms of [`laptop`], in order.
pub const LAPTOP: [&str; 6] = ["discrete", "integrated", "own", "component", "cpu", "on12"];

/// Has drivers in each of the system's four sources. `name` is the value that names them, and `folder` OpenCLOn12's.
pub fn laptop(world: &World, wine: &Wine, name: &str, folder: &str) -> Machine {
    let [discrete, integrated, own, component, cpu, decoy] =
        wine.drivers(["discrete", "integrated", "own", "component", "cpu", "decoy"]);
    wine.mock_at(&format!("package/{folder}/OpenCLOn12.dll"), Script::new("on12"));
    let other_name = if name == DRIVER { DRIVER_WOW } else { DRIVER };
    Machine::default()
        .adapter(&[(name, Text(&integrated)), (other_name, Text(&decoy))])
        .adapter(&[])
        .adapter(&[(name, Texts(&[&discrete, &decoy]))])
        .dxgi_order(&[3, 2, 1])
        .display(&[(name, Text(&integrated))])
        .display(&[(name, Texts(&[&own])), (other_name, Text(&decoy))])
        .component(&[(name, Text(&decoy))])
        .display(&[])
        .monitor(&[(name, Text(&decoy))])
        .component(&[])
        .component(&[(name, Text(&component))])
        .component(&[(name, Text(&decoy))])
        .vendor(&cpu)
        .package(&windows_path(&world.path("package")))
}

fn every_slot_reaches_drivers_and_layers_from_the_registry(world: &World) {
    let wine = Wine::start(world);
    let mock = |script: Script| wine.mock_at(&format!("mocks/pilote é 駆 {}.dll", script.name), script);
    let machine = Machine::default()
        .vendor_value(r"A:\huge.dll", Text(&"x".repeat(200_000)))
        .vendor(r"C:\dangling.dll")
        .vendor(&"n".repeat(16_000))
        .vendor_value(&mock(Script::new("off")), Number(1))
        .vendor_value(&mock(Script::new("typed")), Text("0"))
        .vendor(&mock(Script::new("1")))
        .vendor(&mock(Script::new("2").icd2()));
    wine.set_machine(&machine);
    assert_all_arrived(world, &wine.every_slot(), &["1", "2"]);

    let [top, low] = ["a-top", "b-low"].map(|name| mock(Script::new(name).with(Quirk::Intercepts("*".into()))));
    wine.set_machine(&machine.layer(&top, 9).layer(&low, 2));
    assert_all_arrived(world, &wine.every_slot(), &["1", "2"]);
    assert_eq!(world.events(&["clFinish"]), ["a-top:clFinish", "b-low:clFinish"].repeat(2));
}

fn all_five_sources_are_merged_in_order(world: &World) {
    let wine = Wine::start(world);
    let machine = laptop(world, &wine, DRIVER, "x64");
    wine.set_machine(&machine);
    assert_eq!(wine.platforms(), LAPTOP);

    let [first, second, compute, late] = wine.drivers(["first", "second", "compute", "late"]);
    world.set("OCL_ICD_FILENAMES", format!("{first};{}", second.replace('\\', "/")));
    assert_eq!(wine.platforms(), [&["first", "second"][..], &LAPTOP].concat());
    wine.set_elevated(true);
    assert_eq!(wine.platforms(), LAPTOP);

    // Each of these two arrives after its list was counted, so that the list's buffer must grow.
    let compute_only = [(DRIVER, Text(&compute)), ("ComputeOnly", Number(1))];
    wine.set_machine(&machine.adapter(&compute_only).display(&[(DRIVER, Text(&late))]));
    world.set("FAKE_ARRIVAL", "1");
    assert_eq!(wine.platforms(), ["discrete", "integrated", "compute", "own", "component", "late", "cpu", "on12"]);
}

fn a_call_that_fails_or_is_absent_costs_only_its_own_drivers(world: &World) {
    let wine = Wine::start(world);
    wine.set_machine(&laptop(world, &wine, DRIVER, "x64"));
    let without = |lost: &[&str]| LAPTOP.into_iter().filter(|name| !lost.contains(name)).collect::<Vec<_>>();
    let unordered = [&["integrated", "discrete"][..], &LAPTOP[2..]].concat();
    let outcomes = [
        (&["D3DKMTEnumAdapters3", "D3DKMTCloseAdapter", "CM_Get_DevNode_Status"][..], without(&[])),
        (&["OpenProcessToken", "GetTokenInformation"], without(&[])),
        (&["D3DKMTQueryAdapterInfo"], without(&["discrete"])),
        (&["CM_Get_Device_ID_List_SizeW", "CM_Get_Device_ID_ListW"], without(&["own", "component"])),
        (&["CM_Locate_DevNodeW", "CM_Open_DevNode_Key"], without(&["own", "component"])),
        (&["CM_Get_Child", "CM_Get_Sibling", "CM_Get_DevNode_Registry_PropertyW"], without(&["component"])),
        (&["GetPackagesByPackageFamily", "GetPackagePathByFullName"], without(&["on12"])),
        (&["CreateDXGIFactory"], unordered.clone()),
    ];
    for variable in ["FAKE_FAILING", "FAKE_ABSENT"] {
        for (functions, expected) in &outcomes {
            // Without this one, no adapter can be closed.
            for function in functions.iter().filter(|&&name| (variable, name) != ("FAKE_ABSENT", "D3DKMTCloseAdapter"))
            {
                world.set(variable, function);
                assert_eq!(wine.platforms(), *expected, "{variable}={function}");
            }
        }
        world.unset(variable);
    }
    for method in ["EnumAdapters", "GetDesc"] {
        world.set("FAKE_FAILING", method);
        assert_eq!(wine.platforms(), unordered, "{method}");
    }
    world.set("FAKE_ABSENT", "D3DKMTEnumAdapters3").set("FAKE_FAILING", "D3DKMTEnumAdapters2");
    assert_eq!(wine.platforms(), without(&["discrete"]));

    world.unset("FAKE_ABSENT").unset("FAKE_FAILING");
    for call in 1..=wine.listing().calls {
        world.set("FAKE_FAILING", call.to_string());
        let platforms = wine.platforms();
        let lost: Vec<_> = LAPTOP.iter().filter(|name| !platforms.iter().any(|found| found == *name)).collect();
        assert!(lost.len() <= 1, "call {call} failed, and {lost:?} were lost");
    }
}

fn devices_that_cannot_work_and_odd_values_hide_no_other(world: &World) {
    let wine = Wine::start(world);
    let [skipped, ready] = wine.drivers(["skipped", "ready"]);
    let long = wine.mock_at(&format!("mocks/{}/é 駆.dll", "deep/".repeat(30)), Script::new("long"));
    let skipped = (DRIVER, Text(&skipped));
    let machine = Machine::default()
        .adapter(&[(DRIVER, Number(1))])
        .adapter(&[(DRIVER, Text(""))])
        .adapter(&[(DRIVER, Text(&"x".repeat(40_000)))])
        .adapter(&[(DRIVER, Text(&long))])
        .display(&[skipped, RESTART_FLAG])
        .display(&[skipped, RESTART_PROBLEM])
        .display(&[skipped, DISABLED])
        .display(&[RESTART_FLAG])
        .component(&[skipped])
        .display(&[(DRIVER, Number(1))])
        .component(&[skipped, RESTART_PROBLEM])
        .component(&[(DRIVER, Text(&ready))]);
    wine.set_machine(&machine);
    assert_eq!(wine.platforms(), ["long", "ready"]);

    world.set("OCL_ICD_LOG", "warn");
    let log = wine.run(&["app/platforms.exe"]).stderr;
    assert_contains(&log, &["skipped.dll (from Plug and Play) belongs to a device that awaits a restart"]);
}

fn a_driver_may_be_named_like_a_loader(world: &World) {
    let wine = Wine::start(world);
    wine.mock_at("stand-in/real.dll", Script::new("stand-in"));
    let stand_in = windows_path(&world.copy(&wine.test_file("stand_in.dll"), "stand-in/OpenCL.dll"));
    let copies =
        ["other/OpenCL.dll", "other/OpenCL-1a2b.dll"].map(|name| world.copy(&wine.built.join("OpenCL.dll"), name));
    let machine = Machine::default().vendor(&stand_in).vendor(&windows_path(&world.path("app/OpenCL.dll")));
    wine.set_machine(&machine.vendor(&windows_path(&copies[0])).vendor(&windows_path(&copies[1])));
    assert_eq!(wine.platforms(), ["stand-in"]);
}
