//! What `make test-windows` adds: 32-bit programs, the MSVC target and the archive.

use super::discovery::{LAPTOP, laptop};
use super::files::{assert_is_a_drop_in, imported_dlls};
use super::machine::*;
use super::wine::{WINDOWS, WINE_10, Wine, make};
use scenarios::every_slot::assert_all_arrived;
use scenarios::*;
use std::process::Command;

scenarios![
    a_32_bit_program_gets_its_own_drivers: WINDOWS & ROOT & WINE_10 & MINGW_32 & STD_WINDOWS_32,
    the_msvc_target_links_without_the_redistributable_and_runs: WINDOWS & STD_MSVC,
    the_archive_holds_all_that_a_user_needs: WINDOWS & MINGW_32 & STD_WINDOWS_32 & ZIP,
];

needs! {
    STD_MSVC: "Rust's x86_64-pc-windows-msvc" = RustTarget("x86_64-pc-windows-msvc");
    ZIP: "zip" = Program("zip");
}

fn a_32_bit_program_gets_its_own_drivers(world: &World) {
    let wine = Wine::start_wow64(world);
    wine.set_machine(&laptop(world, &wine, DRIVER_WOW, "x86"));
    assert_eq!(wine.platforms(), LAPTOP);
    assert_contains(&wine.scan(&["--loader", "app"]).expect_code(0).stdout, &LAPTOP);

    let [one, two] = [Script::new("1"), Script::new("2").icd2()].map(|script| wine.mock(script));
    let machine = Machine::default().vendor(&one).vendor(&two);
    wine.set_machine(&machine);
    assert_all_arrived(world, &wine.every_slot(), &["1", "2"]);
    wine.set_machine(&machine.layer(&wine.mock(Script::new("layer").with(Quirk::Intercepts("*".into()))), 1));
    assert_all_arrived(world, &wine.every_slot(), &["1", "2"]);
    assert_eq!(world.events(&["clFinish"]), ["layer:clFinish"; 2]);
}

fn the_msvc_target_links_without_the_redistributable_and_runs(world: &World) {
    let built = crate::build("x86_64-pc-windows-msvc", Command::new("make").arg("windows-tests-msvc"));
    assert_is_a_drop_in(&built.join("OpenCL.dll"), "x86_64");

    let wine = Wine::start(world);
    for file in ["OpenCL.dll", "icd-scan.exe"] {
        world.copy(&built.join(file), &format!("app/{file}"));
    }
    wine.set_machine(&laptop(world, &wine, DRIVER, "x64"));
    assert_eq!(wine.platforms(), LAPTOP);
    assert_contains(&wine.scan(&["--loader", "app"]).expect_code(0).stdout, &LAPTOP);
    wine.set_machine(&Machine::default().vendor(&wine.mock(Script::new("mock"))));
    assert_all_arrived(world, &wine.every_slot(), &["mock"]);
}

fn the_archive_holds_all_that_a_user_needs(world: &World) {
    let name = format!("ocl-loader-{}-windows", env!("CARGO_PKG_VERSION"));
    let built = make("dist-windows", "x86_64");
    Command::new("unzip").arg("-q").arg(built.join(format!("../../{name}.zip"))).ok();
    let unpacked = world.path(&name);
    for file in ["LICENSE", "THIRD-PARTY", "MINGW-RUNTIME"] {
        assert_contains(&world.read(&format!("{name}/licences/{file}.txt")), &["Copyright"]);
    }
    for (folder, architecture) in [("x64", "x86_64"), ("x86", "i686")] {
        assert_is_a_drop_in(&unpacked.join(folder).join("OpenCL.dll"), architecture);
        for file in ["icd-scan.exe", "cllayerinfo.exe", "ocl_debug_layer.dll"] {
            let imports = imported_dlls(&unpacked.join(folder).join(file), architecture);
            assert!(!imports.iter().any(|dll| dll.starts_with("lib")), "{file} needs one of mingw's DLLs: {imports:?}");
        }
        for library in ["libOpenCL.a", "OpenCL.lib"] {
            let library = unpacked.join(folder).join("lib").join(library);
            let compiler = format!("{architecture}-w64-mingw32-gcc");
            let program = world.compile(&compiler, "every_slot.c", "every_slot.exe", &[library.to_str().unwrap()]);
            let headers = Command::new(format!("{architecture}-w64-mingw32-objdump")).arg("-p").arg(program).ok();
            assert_contains(&headers, &["DLL Name: OpenCL.dll", " clFinish\n"]);
        }
    }

    let wine = Wine::start(world);
    wine.set_machine(&Machine::default().vendor(&wine.mock(Script::new("mock"))));
    wine.install("platforms.exe", "elsewhere");
    let ran = wine.run(&[&format!("{name}/x64/icd-scan.exe"), "run", "--trace", "--", "elsewhere/platforms.exe"]);
    assert_contains(&ran.stdout, &["loader ocl-loader", "platform mock"]);
    assert_contains(&ran.stderr, &["clGetDeviceIDs"]);

    // A 32-bit program is a matter for the other folder's command.
    let of_32_bits = format!("{name}/x86/cllayerinfo.exe");
    assert_contains(&wine.scan(&["--program", &of_32_bits]).expect_code(2).stderr, &["the x86 icd-scan.exe"]);
    assert_contains(&wine.scan(&["run", "--", &of_32_bits]).stderr, &["the x86 icd-scan.exe"]);
}
