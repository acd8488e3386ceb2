use scenarios::*;
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::{fs, process::Command, ptr::null_mut};

scenarios![
    platforms_sort_by_gpus_cpus_devices_and_file_name,
    devices_start_only_when_the_order_needs_them,
    filenames_come_first_as_listed,
    vendors_lists_directories_files_and_libraries,
    files_are_read_as_people_save_them,
    a_relative_library_is_tried_from_its_files_folder_and_then_as_written,
    one_library_is_loaded_once,
    drivers_are_reached_by_any_of_their_entry_points,
    cl_khr_icd_must_be_listed_unless_it_is_assumed,
    the_vendor_directories_are_merged_with_hiding,
    the_folder_beside_the_loader_is_found_after_a_change_of_directory,
    an_implicit_place_that_everyone_can_write_is_skipped,
    an_implicit_place_of_a_stranger_is_skipped_unless_the_loader_is_theirs: ROOT,
    a_privileged_program_uses_only_the_systems_places: ROOT,
    a_bare_name_is_sought_on_the_library_path_and_then_beside_its_file,
];

fn platforms_sort_by_gpus_cpus_devices_and_file_name(world: &World) {
    for (name, gpus, cpus) in [("e", 0, 1), ("a", 0, 0), ("f", 1, 0), ("B", 0, 1), ("c", 0, 3)] {
        world.install(Script::new(name).counting(gpus, cpus));
    }
    world.install(Script::new("g").having(&[Device::new("dsp", CL_DEVICE_TYPE_ACCELERATOR)]));
    assert_eq!(world.names(), ["f", "c", "B", "e", "g", "a"]);
    assert_eq!(world.set("OCL_ICD_PLATFORM_SORT", "none").names(), ["B", "a", "c", "e", "f", "g"]);
}

fn devices_start_only_when_the_order_needs_them(world: &World) {
    world.install(Script::new("a"));
    assert_eq!(world.names(), ["a"]);
    world.install(Script::new("b"));
    assert_eq!(world.set("OCL_ICD_PLATFORM_SORT", "none").names(), ["a", "b"]);
    let (loader, mut count) = (world.unset("OCL_ICD_PLATFORM_SORT").load(), 0);
    unsafe { (loader.cl.clGetPlatformIDs)(0, null_mut(), &mut count) };
    assert_eq!((count, world.events(&["clGetDeviceIDs"]).len()), (2, 0));
    loader.platforms();
    assert_ne!(world.events(&["clGetDeviceIDs"]).len(), 0);
}

fn filenames_come_first_as_listed(world: &World) {
    world.install(Script::new("a").counting(4, 0));
    let (z, y) = (world.mock(Script::new("z")), world.mock(Script::new("y").counting(1, 0)));
    assert_eq!(world.set_list("OCL_ICD_FILENAMES", &[&z, "".as_ref(), &y, "".as_ref()]).names(), ["z", "y", "a"]);
}

fn vendors_lists_directories_files_and_libraries(world: &World) {
    world.install(Script::new("a"));
    world.register("other/a.icd", world.mock(Script::new("namesake")));
    world.register("path/bare.icd", world.mock(Script::new("bare")));
    world.register("path/unnamed.icd", world.mock(Script::new("unnamed")));
    let (file, library) =
        (world.register("file.icd", world.mock(Script::new("file"))), world.mock(Script::new("library")));
    world.set("OPENCL_VENDOR_PATH", world.path("path"));
    world.set_list(
        "OCL_ICD_VENDORS",
        &["vendors".as_ref(), "absent".as_ref(), "other".as_ref(), "bare.icd".as_ref(), &file, &library],
    );
    assert_eq!(world.names(), ["a", "namesake", "bare", "file", "library"]);
    assert_eq!(world.set("OCL_ICD_VENDORS", "").names(), ["bare", "unnamed"]);
    world.register("with:colon/a.icd", library);
    assert_eq!(world.set("OCL_ICD_VENDORS", "with:colon").names(), ["library"]);
    assert_eq!(world.unset("OCL_ICD_VENDORS").set("OPENCL_VENDOR_PATH", "with:colon").names(), ["library"]);
}

fn files_are_read_as_people_save_them(world: &World) {
    let forms =
        ["{}", "{}\r\n", "  {} \t\n", "\u{feff}{}\r\n", "\n\n{}\n\n", "# mine\n{}\nlibother.so\n", "# old Mac\r{}\r"];
    for (name, form) in ('a'..).zip(forms) {
        let library = world.mock(Script::new(&name.to_string()));
        world.write(format!("vendors/{name}.icd"), form.replace("{}", library.to_str().unwrap()));
    }
    assert_eq!(world.names().concat(), "abcdefg");
}

fn a_relative_library_is_tried_from_its_files_folder_and_then_as_written(world: &World) {
    for name in ["a", "b", "c"] {
        world.mock(Script::new(name));
    }
    world.register("vendors/a.icd", "../mocks/liba.so");
    world.register("vendors/b.icd", "mocks/libb.so");
    world.register("vendors/c.icd", "$ORIGIN/../../mocks/libc.so");
    assert_eq!(world.names(), ["a", "b", "c"]);
}

fn one_library_is_loaded_once(world: &World) {
    let library = world.install(Script::new("a"));
    symlink(&library, world.path("link.so")).unwrap();
    world.register("vendors/b.icd", world.path("link.so"));
    assert_eq!(world.set("OCL_ICD_FILENAMES", library).set("OCL_ICD_LOG", "warn").names(), ["a"]);
    assert_eq!(world.output().matches("is loaded already, through OCL_ICD_FILENAMES").count(), 2);
}

fn drivers_are_reached_by_any_of_their_entry_points(world: &World) {
    world.install(Script::new("a").unexported("clGetPlatformInfo").unexported("clIcdGetPlatformIDsKHR"));
    world.install(Script::new("b").lacking("clGetPlatformInfo"));
    world.install(Script::new("c").lacking("clIcdGetPlatformIDsKHR"));
    world.install(Script::new("d").unexported("clGetExtensionFunctionAddress"));
    world.install(Script::new("none").lacking("clIcdGetPlatformIDsKHR").unexported("clIcdGetPlatformIDsKHR"));
    assert_eq!(world.names(), ["a", "b", "c", "d"]);
}

fn cl_khr_icd_must_be_listed_unless_it_is_assumed(world: &World) {
    world.install(Script { extensions: "cl_khr_icd_unloadable".into(), ..Script::new("a") });
    world.install(Script { extensions: "cl_khr_fp64  cl_khr_icd ".into(), ..Script::new("b") });
    assert_eq!(world.names(), ["b"]);
    assert_eq!(world.set("OCL_ICD_ASSUME_ICD_EXTENSION", "1").names(), ["a", "b"]);
}

const USER: &str = "config/OpenCL/vendors";
const BESIDE: &str = "prefix/etc/OpenCL/vendors";

/// Searches the default places, but opens none of the machine's own drivers.
fn with_default_places(world: &World, files: &[(&str, &str, &str)]) {
    for (folder, file, name) in files {
        world.register(&format!("{folder}/mock-{file}.icd"), world.mock(Script::new(name)));
    }
    world.unset("OCL_ICD_VENDORS").set("OCL_ICD_SELECT", "mock-*");
}

fn the_vendor_directories_are_merged_with_hiding(world: &World) {
    let later =
        [(BESIDE, "1", "hidden"), (BESIDE, "2", "emptied"), (BESIDE, "3", "nulled"), (BESIDE, "4", "behind-junk")];
    with_default_places(
        world,
        &[&[(USER, "1", "users"), (&format!("{USER}/deeper"), "5", "too-deep")], &later[..]].concat(),
    );
    world.write(format!("{USER}/mock-2.icd"), "");
    symlink("/dev/null", world.path(USER).join("mock-3.icd")).unwrap();
    symlink("nowhere", world.path(USER).join("mock-4.icd")).unwrap();
    assert_eq!(world.names(), ["users", "behind-junk"]);

    fs::rename(world.path("config"), world.path(".config")).unwrap();
    assert_eq!(
        world.set("XDG_CONFIG_HOME", ".config").set("HOME", ".").names(),
        ["hidden", "emptied", "nulled", "behind-junk"]
    );
    assert_eq!(world.set("HOME", world.path("")).names(), ["users", "behind-junk"]);
}

fn the_folder_beside_the_loader_is_found_after_a_change_of_directory(world: &World) {
    with_default_places(world, &[(BESIDE, "1", "beside"), ("elsewhere/prefix/etc/OpenCL/vendors", "1", "decoy")]);
    world.copy(&world.loader_path(), "elsewhere/prefix/lib/libOpenCL.so.1");
    let loader = Loader::open("prefix/lib/libOpenCL.so.1".as_ref());
    std::env::set_current_dir("elsewhere").unwrap();
    assert_eq!(loader.names(), ["beside"]);
}

fn an_implicit_place_that_everyone_can_write_is_skipped(world: &World) {
    with_default_places(world, &[(USER, "1", "users"), (BESIDE, "2", "beside")]);
    for (path, left) in
        [(USER, "beside"), ("config/OpenCL/vendors/mock-1.icd", "beside"), (BESIDE, "users"), ("prefix/etc", "users")]
    {
        let set_mode = |mode| fs::set_permissions(world.path(path), fs::Permissions::from_mode(mode)).unwrap();
        set_mode(0o777);
        assert_eq!(world.names(), [left], "{path}");
        set_mode(0o755);
    }
    let mask = world.write(format!("{USER}/mock-2.icd"), "");
    assert_eq!(world.names(), ["users"]);
    fs::set_permissions(mask, fs::Permissions::from_mode(0o666)).unwrap();
    assert_eq!(world.names(), ["users", "beside"]);
}

const NOBODY: u32 = 65534;

fn an_implicit_place_of_a_stranger_is_skipped_unless_the_loader_is_theirs(world: &World) {
    with_default_places(world, &[(USER, "1", "users"), (BESIDE, "2", "beside")]);
    chown(world.path(BESIDE), Some(NOBODY), None).unwrap();
    assert_eq!(world.set("OCL_ICD_LOG", "warn").names(), ["users"]);
    assert_contains(&world.output(), &["belongs to another user"]);
    chown(world.loader_path(), Some(NOBODY), None).unwrap();
    assert_eq!(world.names(), ["users", "beside"]);
}

fn a_privileged_program_uses_only_the_systems_places(world: &World) {
    with_default_places(world, &[(USER, "1", "users"), (BESIDE, "2", "beside")]);
    world.write("config/OpenCL/loader.json", "broken");
    world.install(Script::new("a"));
    world.register("layers/a.lay", world.mock(Script::layer("filed")));
    world.use_layers([Script::layer("listed")]).set("OCL_ICD_FILENAMES", world.mock(Script::new("b")));
    world
        .set("OCL_ICD_VENDORS", world.path("vendors"))
        .set("OPENCL_VENDOR_PATH", world.path("vendors"))
        .set("OCL_ICD_LOG", "warn");
    let host = world.program("host", &[]);
    chown(&host, None, Some(NOBODY)).unwrap();
    fs::set_permissions(&host, fs::Permissions::from_mode(0o2755)).unwrap();
    let log = Command::new(host).run().expect_code(0).stderr;
    assert_contains(
        &log,
        &["OCL_ICD_FILENAMES is ignored, because this process is privileged", "OPENCL_LAYERS is ignored"],
    );
    assert_eq!((world.events(&["load"]), log.contains("loader.json")), (vec![], false));
}

fn a_bare_name_is_sought_on_the_library_path_and_then_beside_its_file(world: &World) {
    let mock = artifacts().join("libmock.so");
    world.mock_from(&mock, "vendors/libacme.so", Script::new("beside"));
    world.mock_from(&mock, "path/libacme.so", Script::new("on-the-path"));
    let file = world.register("vendors/acme.icd", "libacme.so");
    assert_eq!(world.names(), ["beside"]);
    assert_eq!(world.set("OCL_ICD_VENDORS", file).names(), ["beside"]);
    assert_eq!(world.set("LD_LIBRARY_PATH", world.path("path")).names(), ["on-the-path"]);
}
