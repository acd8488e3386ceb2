//! Intel's CPU driver, and the `OpenCL.dll` of Khronos that comes with it.

use super::discovery::{LAPTOP, laptop};
use super::lifetime::call_late;
use super::machine::{Data::*, *};
use super::wine::{INTEL_FOR_WINDOWS, Listing, WINDOWS, Wine, windows_path};
use scenarios::*;
use std::path::PathBuf;

scenarios![
    intels_driver_runs_a_kernel: WINDOWS & INTEL_FOR_WINDOWS,
    khronos_loader_gives_the_same_platforms_in_the_same_order: WINDOWS & INTEL_FOR_WINDOWS,
];

pub const KHRONOS: &str = "Khronos OpenCL ICD Loader";
pub const SQUARES: &str = "Intel(R) OpenCL: status 0: 4 9 25 49\n";

pub fn khronos_loader() -> PathBuf {
    INTEL_FOR_WINDOWS.path().join("OpenCL.dll")
}

pub fn intel_driver() -> String {
    windows_path(&INTEL_FOR_WINDOWS.path().join("intelocl64.dll"))
}

fn intels_driver_runs_a_kernel(world: &World) {
    let wine = Wine::start(world);
    wine.set_machine(&Machine::default().adapter(&[(DRIVER, Text(&intel_driver()))]));
    assert_eq!(wine.platforms(), ["Intel(R) OpenCL"]);
    wine.install("kernel.exe", "app");
    assert_eq!(wine.run(&["app/kernel.exe"]).expect_code(0).stdout, SQUARES);
}

fn khronos_loader_gives_the_same_platforms_in_the_same_order(world: &World) {
    let wine = Wine::start(world);
    world.copy(&khronos_loader(), "khronos/OpenCL.dll");
    wine.install("platforms.exe", "khronos");
    let theirs = || {
        let listing = Listing::read(wine.run(&["khronos/platforms.exe"]));
        assert_eq!(listing.loader, KHRONOS);
        listing.platforms
    };
    let both_give = |machine: Machine, expected: &[&str]| {
        wine.set_machine(&machine);
        assert_eq!(wine.platforms(), expected);
        assert_eq!(theirs(), expected);
    };

    // There are two differences. Khronos' loader puts OpenCLOn12 before the drivers of the Vendors key.
    let laptop = laptop(world, &wine, DRIVER, "x64");
    wine.set_machine(&laptop);
    assert_eq!(wine.platforms(), LAPTOP);
    assert_eq!(theirs(), [&LAPTOP[..3], &["on12", "cpu"]].concat());
    // And it finds a software component only if the class comes as a GUID, where Microsoft documents a string.
    world.set("FAKE_BINARY_CLASS", "1");
    assert_eq!(theirs(), [&LAPTOP[..4], &["on12", "cpu"]].concat());

    both_give(laptop.clone().package(r"C:\absent"), &LAPTOP[..5]);
    let cpu = windows_path(&world.path("mocks/cpu.dll"));
    both_give(laptop.vendor_value(&cpu, Number(1)), &[&LAPTOP[..4], &["on12"]].concat());

    let [a, b, c, d] = wine.drivers(["a", "b", "c", "d"]);
    let [a, b, c] = [&a, &b, &c].map(|library| (DRIVER, Text(library)));
    let adapters = Machine::default().adapter(&[a]).adapter(&[b]).adapter(&[c]);
    both_give(adapters.clone(), &["a", "b", "c"]);
    both_give(adapters.clone().dxgi_order(&[3]), &["c", "a", "b"]);
    both_give(adapters.clone().adapter(&[c]).dxgi_order(&[9, 4, 2, 1, 3]), &["c", "b", "a"]);
    let waiting = Machine::default().display(&[a, RESTART_FLAG]).display(&[]).component(&[b, RESTART_PROBLEM]);
    both_give(waiting.component(&[c]).vendor(&d), &["c", "d"]);
    world.set("OCL_ICD_FILENAMES", &d);
    both_give(adapters.clone().dxgi_order(&[2, 1]).vendor(&d), &["d", "b", "a", "c"]);
    world.unset("OCL_ICD_FILENAMES");
    for function in ["D3DKMTQueryAdapterInfo", "CreateDXGIFactory", "CM_Locate_DevNodeW"] {
        wine.set_machine(&adapters.clone().dxgi_order(&[2, 1]).display(&[c]).vendor(&d));
        world.set("FAKE_FAILING", function);
        assert_eq!(wine.platforms(), theirs(), "{function}");
    }
    world.unset("FAKE_FAILING");

    let khronos = windows_path(&world.path("khronos/OpenCL.dll"));
    wine.set_machine(&Machine::default().vendor(&d).vendor(&khronos));
    assert_eq!(wine.platforms(), ["d"]);
    wine.set_machine(&Machine::default().vendor(&d));
    assert_eq!(call_late(world, &wine, "app", &[]), call_late(world, &wine, "khronos", &[]));
}
