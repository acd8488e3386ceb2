use scenarios::*;
use std::os::unix::{ffi::OsStrExt, fs::symlink};
use std::{ffi::OsStr, fs, process::Command};

scenarios![
    junk_files_hide_no_good_driver,
    a_loader_posing_as_a_driver_is_never_called,
    another_make_of_loader_posing_as_a_driver_is_never_called: DEBIAN_LOADER,
    absurd_answers_hide_no_good_driver,
    odd_answers_that_can_be_used_are,
    paths_and_variables_are_bytes,
    hundreds_of_drivers_and_platforms_all_work,
];

fn junk_files_hide_no_good_driver(world: &World) {
    world.install(Script::new("good"));
    world.write("vendors/empty.icd", "");
    world.write("vendors/utf16.icd", b"\xFF\xFEl\0i\0b\0");
    world.register("vendors/lost.icd", "libnowhere.so");
    world.register("vendors/maths.icd", "libm.so.6");
    world.register(
        "vendors/text.icd",
        world.write("text.so", "This is longer than the header of an ELF file would be, but no library."),
    );
    world.register("vendors/old.icd.dpkg-old", world.mock(Script::new("old")));
    world.register("vendors/waits.icd", world.path("vendors/pipe.icd"));
    Command::new("mkfifo").args(["vendors/pipe.icd", "config/pipe"]).ok();
    fs::create_dir_all(world.path("vendors/folder.icd")).unwrap();
    fs::File::create(world.path("vendors/huge.icd")).unwrap().set_len(1 << 36).unwrap();
    symlink("loop.icd", world.path("vendors/loop.icd")).unwrap();
    symlink("/dev/zero", world.path("vendors/endless.icd")).unwrap();
    fs::create_dir(world.path("config/OpenCL")).unwrap();
    symlink("../pipe", world.path("config/OpenCL/loader.json")).unwrap();
    assert_eq!(world.set("OCL_ICD_ENABLE_TRACE", "1").names(), ["good"]);
    assert_contains(
        &world.output(),
        &[
            "empty.icd names no library",
            "utf16.icd holds a NUL byte",
            "lost.icd) cannot be loaded: libnowhere.so: cannot open shared object file: No such file",
            "maths.icd) is not a driver",
            "invalid ELF header",
            "waits.icd) is not a regular file",
            "endless.icd is not a regular file",
            "huge.icd is larger than 64 KiB",
            "loop.icd cannot be read",
            "loader.json is ignored: it is not a regular file",
        ],
    );
}

fn assert_is_told_from_a_driver(world: &World, loader: &std::path::Path) {
    world.install(Script::new("good"));
    let linker = world.compile("cc", "links_loader.c", "liblinker.so", &["-shared", "-fPIC", loader.to_str().unwrap()]);
    world.register("vendors/a-copy.icd", world.copy(loader, "libRenamed-1234.so"));
    world.register("vendors/b-linker.icd", linker);
    world.register("vendors/c-itself.icd", world.loader_path());
    assert_eq!(world.set("OCL_ICD_LOG", "warn").names(), ["good"]);
    assert_contains(
        &world.output(),
        &["copy.icd) is an OpenCL loader", "linker.icd) is not a driver: it only links", "itself.icd) is an"],
    );
    assert_eq!(world.events(&["clIcdGetPlatformIDsKHR"]).len(), 2, "a second loader has started");
}

fn a_loader_posing_as_a_driver_is_never_called(world: &World) {
    assert_is_told_from_a_driver(world, &world.loader_path());
}

fn another_make_of_loader_posing_as_a_driver_is_never_called(world: &World) {
    assert_is_told_from_a_driver(world, &needs::DEBIAN_LOADER.path());
}

fn absurd_answers_hide_no_good_driver(world: &World) {
    let quirks = [
        Quirk::ReportsPlatformCount(u32::MAX),
        Quirk::ReportsPlatformCount(3),
        Quirk::FirstPlatformIs(0x1238),
        Quirk::FirstPlatformIs(1),
        Quirk::BareObjectFrom("clIcdGetPlatformIDsKHR".into()),
        Quirk::ReportsSize(CL_PLATFORM_EXTENSIONS, u64::MAX),
        Quirk::ReportsSize(CL_PLATFORM_ICD_SUFFIX_KHR, 1 << 40),
        Quirk::Refuses(CL_PLATFORM_ICD_SUFFIX_KHR),
        Quirk::Fails("clIcdGetPlatformIDsKHR".into(), CL_OUT_OF_HOST_MEMORY),
    ];
    for (number, quirk) in quirks.iter().enumerate() {
        world.install(Script::new(&format!("bad{number}")).with(quirk.clone()));
    }
    world.install(Script::new("good"));
    assert_eq!(world.set("OCL_ICD_LOG", "warn").names(), ["good"]);
    assert_eq!(world.output().matches("skipped: ").count(), quirks.len());
}

fn odd_answers_that_can_be_used_are(world: &World) {
    world.install(Script::new("a").with(Quirk::Answers(CL_PLATFORM_EXTENSIONS, b"\xFF\xFE cl_khr_icd".into())));
    world.install(Script::new("b").with(Quirk::Answers(CL_PLATFORM_ICD_SUFFIX_KHR, Vec::new())));
    world.install(Script::new("c").with(Quirk::ReportsSize(CL_PLATFORM_VERSION, u64::MAX / 2)));
    world.install(Script { platforms: 2, ..Script::new("d").with(Quirk::FirstPlatformIs(0)) });
    world.install(Script::new("e").failing("clGetDeviceIDs", CL_OUT_OF_RESOURCES));
    assert_eq!(world.names(), ["a", "b", "c", "d", "e"]);
}

fn paths_and_variables_are_bytes(world: &World) {
    let odd = |name: &[u8]| world.path(OsStr::from_bytes(name));
    symlink(world.mock(Script::new("a")), odd(b"lib\xE9 .so")).unwrap();
    world.write(odd(b"f\xFF/\xFE.icd"), odd(b"lib\xE9 .so").as_os_str().as_bytes());
    for name in ["DISABLE", "PLATFORM_SORT", "DEFAULT_PLATFORM", "LOG", "DEBUG", "FILENAMES"] {
        world.set(&format!("OCL_ICD_{name}"), OsStr::from_bytes(b"\xFF\xC0=/=,:"));
    }
    assert_eq!(world.set("OCL_ICD_VENDORS", odd(b"f\xFF")).set("OPENCL_LAYERS", "x".repeat(100_000)).names(), ["a"]);
}

fn hundreds_of_drivers_and_platforms_all_work(world: &World) {
    for number in 0..200 {
        world.install(Script {
            is_icd2: number % 2 == 0,
            ..Script::new(&format!("d{number:03}")).declaring("3.0", 149)
        });
    }
    // More ICD 2 tables than the loader's static memory holds.
    world.install(Script { platforms: 500, ..Script::new("many").icd2() });
    let names = world.load().names();
    assert_eq!((names.len(), names.is_sorted()), (700, true));
}
