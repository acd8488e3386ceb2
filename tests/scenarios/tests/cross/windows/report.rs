//! The report and `icd-scan fix`.

use super::discovery::{LAPTOP, laptop};
use super::machine::{Data::*, *};
use super::peers::{intel_driver, khronos_loader};
use super::trust::INHERITED_FILE;
use super::wine::{INTEL_FOR_WINDOWS, Listing, WINDOWS, Wine, windows_path};
use scenarios::*;

scenarios![
    a_healthy_machine_gets_no_warning: WINDOWS & INTEL_FOR_WINDOWS,
    it_names_the_loader_that_a_program_gets: WINDOWS & INTEL_FOR_WINDOWS,
    its_advice_is_for_windows: WINDOWS,
    fix_leaves_out_a_driver_that_crashes: WINDOWS,
    fix_beside_another_loader_offers_only_what_works_there: WINDOWS & INTEL_FOR_WINDOWS,
];

/// With this project's loader in System32.
fn start(world: &World) -> Wine<'_> {
    let wine = Wine::start(world);
    wine.set_system_file("opencl.dll", Some(&wine.built.join("OpenCL.dll")));
    wine
}

/// What the command printed, as one line.
fn said(ran: Ran) -> String {
    (ran.stdout + &ran.stderr).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn a_healthy_machine_gets_no_warning(world: &World) {
    let wine = start(world);
    let integrated = windows_path(&world.path("mocks/integrated.dll"));
    wine.set_machine(&laptop(world, &wine, DRIVER, "x64").vendor(&integrated).vendor(&intel_driver()));
    let report = said(wine.scan(&["--timeout", "600"]).expect_code(0));
    assert_contains(&report, &LAPTOP);
    assert_contains(&report, &["Intel(R) OpenCL"]);
    assert!(!report.contains("warning") && !report.contains("error"), "{report}");
}

fn it_names_the_loader_that_a_program_gets(world: &World) {
    let wine = Wine::start(world);
    let [a, b] = wine.drivers(["a", "b"]);
    wine.set_machine(&Machine::default().vendor(&a).vendor(&b));
    world.set("OCL_ICD_DISABLE", "a");
    wine.install("platforms.exe", "bare");
    let assert_gets = |program: &[&str], loader: &str, platforms: &[&str]| {
        let json = wine.scan(&[&["--json"], program].concat()).json();
        let named = json["programs"]["loader"].as_str().unwrap().to_lowercase();
        assert!(named.ends_with(loader), "{named}");
        assert_eq!(column(&json["platforms"], "name"), platforms);
    };

    // The loader beside the command is not the one that other programs get.
    wine.set_system_file("opencl.dll", Some(&khronos_loader()));
    assert_gets(&[], r"system32\opencl.dll", &["a", "b"]);
    assert_gets(&["--program", r"bare\platforms.exe"], r"system32\opencl.dll", &["a", "b"]);
    assert_gets(&["--program", r"app\platforms"], r"app\opencl.dll", &["b"]);

    wine.set_system_file("opencl.dll", Some(&wine.built.join("OpenCL.dll")));
    world.copy(&khronos_loader(), "bare/OpenCL.dll");
    assert_gets(&[], r"system32\opencl.dll", &["b"]);
    assert_gets(&["--program", r"bare\platforms.exe"], r"bare\opencl.dll", &["a", "b"]);
    let report = said(wine.scan(&["--program", r"bare\platforms.exe"]));
    assert_contains(&report, &["own folder first"]);
    assert!(!report.contains("icd-scan run"), "{report}");
}

fn its_advice_is_for_windows(world: &World) {
    let wine = Wine::start(world);
    let empty = |name: &str| wine.mock(Script::new(name).having(&[]));
    let gpu = |id| ("Id", Text(id));
    // This DLL imports another, which is not installed.
    let needy = windows_path(&world.copy(&wine.test_file("needy.dll"), "mocks/needy.dll"));
    let broken = Machine::default()
        .display(&[gpu(r"PCI\VEN_10DE&DEV_2684&SUBSYS_00000000&REV_A1\4&1")])
        .display(&[gpu(r"PCI\VEN_1002&DEV_744C&SUBSYS_00000000&REV_C8\4&2"), (DRIVER, Text(&empty("amdocl64")))])
        .display(&[(DRIVER, Text(r"C:\waiting\igdrcl64.dll")), RESTART_FLAG])
        .adapter(&[(DRIVER, Text(r"C:\gone\driver.dll"))])
        .vendor(&empty("pocl"))
        .vendor(&needy);
    let expected: [(Machine, &[&str]); 2] = [
        (Machine::default(), &["no driver", "System32"]),
        (broken, &["the graphics driver from NVIDIA", "awaits a restart", "Device Manager", "late_caller.dll"]),
    ];
    for (machine, pieces) in expected {
        wine.set_machine(&machine);
        let report = said(wine.scan(&["-v"]).expect_code(1));
        assert_contains(&report, pieces);
        let of_linux =
            ["apt ", "dnf ", "/dev", "/etc", "sudo", "chmod", "dmesg", "kernel driver", ".icd", ".so", "LD_"];
        for word in of_linux.into_iter().chain(["Mesa", "export ", "remove it in the display kernel"]) {
            assert!(!report.contains(word), "`{word}` is in: {report}");
        }
    }
}

fn crashing_driver(wine: &Wine, relative: &str) -> String {
    wine.mock_at(relative, Script::new("crashes").at("clIcdGetPlatformIDsKHR", Act::Crash))
}

fn fix_leaves_out_a_driver_that_crashes(world: &World) {
    let wine = start(world);
    let sound = wine.mock_at("store/new/amdocl64.dll", Script::new("sound"));
    let machine = Machine::default()
        .adapter(&[(DRIVER, Text(&crashing_driver(&wine, "store/old/amdocl64.dll")))])
        .adapter(&[(DRIVER, Text(&sound))]);
    wine.set_machine(&machine.security("loader.json", INHERITED_FILE));
    // The user's settings do not count in an elevated process, so the second round starts afresh.
    for is_elevated in [false, true] {
        wine.set_elevated(is_elevated);
        wine.scan(&["fix", "--dry-run"]);
        assert_ne!(wine.run(&["app/platforms.exe"]).code, Some(0));
        assert_contains(&said(wine.scan(&["fix", "--yes"]).expect_code(0)), &["old/amdocl64", "icd-scan enable"]);
        assert_eq!(wine.platforms(), ["sound"]);
    }
}

fn fix_beside_another_loader_offers_only_what_works_there(world: &World) {
    let wine = Wine::start(world);
    wine.set_system_file("opencl.dll", Some(&khronos_loader()));
    wine.install("platforms.exe", "bare");
    let (sound, crashes) = (wine.mock(Script::new("sound")), crashing_driver(&wine, "mocks/crashes.dll"));

    wine.set_machine(&Machine::default().adapter(&[(DRIVER, Text(&crashes))]).vendor(&sound));
    let report = said(wine.scan(&[]).expect_code(1));
    assert_contains(&report, &["icd-scan run --disable"]);
    assert!(!report.contains("icd-scan remove"), "{report}");

    wine.set_machine(&Machine::default().vendor(&crashes).vendor(&sound));
    assert_contains(&said(wine.scan(&["fix", "--yes"]).expect_code(1)), &["run as administrator", "icd-scan remove"]);
    wine.set_elevated(true);
    wine.scan(&["fix", "--yes"]).expect_code(0);
    assert_eq!(Listing::read(wine.run(&["bare/platforms.exe"])).platforms, ["sound"]);
}
