use crate::support::*;
use scenarios::*;
use std::os::unix::fs::{PermissionsExt, chown};
use std::{fs, process::Command};

scenarios![
    libraries_that_do_not_load_are_told_apart,
    libraries_that_are_no_drivers_are_told_apart,
    drivers_without_platforms_or_devices_say_why,
    a_crash_an_exit_or_a_hang_spoils_nothing_else,
    drivers_that_crash_only_together_are_named,
    a_second_registration_is_noted,
    what_the_loader_leaves_out_is_shown_and_a_trial_leaves_no_mark,
    a_driver_that_fails_in_one_program_only_is_shown,
    a_driver_that_is_not_chosen_names_the_setting_and_is_not_opened,
    files_and_places_that_are_passed_over_are_explained,
    a_choice_that_leaves_only_a_driver_without_devices_is_blamed,
    faults_in_settings_are_named,
    a_broken_layer_is_explained,
    an_unregistered_driver_is_found_and_its_fix_works,
    variables_that_privilege_ignores_are_named: ROOT,
];

fn libraries_that_do_not_load_are_told_apart(world: &World) {
    on_own_loader(world);
    let good = world.install(Script::new("good"));
    let shared =
        |name, flag| world.compile("cc", "links_loader.c", name, &["-shared", "-fPIC", "-Wl,--no-as-needed", flag]);
    shared("libgone.so", "-Wl,-soname,libgone.so.3");
    world.register("vendors/needy.icd", shared("libneedy.so", "libgone.so"));
    world.register("vendors/lost.icd", "libnowhere.so");
    world.register("vendors/moved.icd", "/nowhere/lib.so");
    world.register("vendors/text.icd", world.write("text.so", [b'x'; 100]));
    let mut foreign = fs::read(good).unwrap();
    // The ELF header's machine, now RISC-V.
    foreign[18] = 243;
    world.register("vendors/foreign.icd", world.write("foreign.so", foreign));

    let report = report(world, 0);
    assert_problem(&report, "lost", "library_not_found", "libnowhere.so", "lost.icd");
    assert_problem(&report, "moved", "library_not_found", "/nowhere/lib.so", "moved.icd");
    assert_problem(&report, "needy", "missing_dependency", "needs libgone.so.3", "LD_LIBRARY_PATH");
    assert_problem(&report, "foreign", "other_architecture", "Riscv64", "harmless");
    assert_problem(&report, "text", "cannot_load", "invalid ELF header", "text.icd");
}

fn libraries_that_are_no_drivers_are_told_apart(world: &World) {
    on_own_loader(world);
    world.register("vendors/maths.icd", "libm.so.6");
    world.register("vendors/loop.icd", world.loader_path());
    let report = report(world, 1);
    assert_problem(&report, "maths", "not_a_driver", "lacks clGetExtensionFunctionAddress", "maths.icd");
    assert_problem(&report, "loop", "loader", "is an OpenCL loader", "loop.icd");
}

fn drivers_without_platforms_or_devices_say_why(world: &World) {
    on_own_loader(world);
    world.install(Script::new("none").failing("clIcdGetPlatformIDsKHR", CL_OUT_OF_HOST_MEMORY));
    let rusticl = Script::new("rusticl").counting(0, 0);
    world.register(
        "vendors/rusticl.icd",
        world.mock_from(&artifacts().join("libmock.so"), "libRusticlOpenCL.so.1", rusticl),
    );
    world.install(Script::new("torn").icd2().with(Quirk::TaggedOnlyAt(0)));
    let report = report(world, 1);
    assert_problem(&report, "none", "no_platform", "CL_OUT_OF_HOST_MEMORY", "icd-scan disable none");
    assert_problem(&report, "rusticl", "no_device", "no device", "RUSTICL_ENABLE");
    assert_problem(&report, "torn", "bad_platform", "ICD 2 tags", "icd-scan check");

    let report = crate::support::report(world.set("RUSTICL_ENABLE", "iris"), 1);
    assert_problem(&report, "rusticl", "no_device", "though RUSTICL_ENABLE is iris", "supports your GPU");
    assert!(!column(&report["problems"], "fix").concat().contains("set RUSTICL_ENABLE"));
}

fn a_crash_an_exit_or_a_hang_spoils_nothing_else(world: &World) {
    on_own_loader(world);
    world.install(Script::new("good"));
    world.install(Script::new("late").at("unload", Act::Crash));
    assert_problem(&report(world, 0), "late", "bad_exit", "SIGSEGV while the process was exiting", "disable late");

    world.install(Script::new("crashes").at("clGetDeviceIDs", Act::Crash));
    world.install(Script::new("exits").at("load", Act::Exit));
    world.install(Script::new("hangs").at("load", Act::Hang));
    let report = scan(world, &["--json", "--timeout", "3"]).expect_code(1).json();
    assert_problem(&report, "crashes", "crash", "SIGSEGV while starting the devices", "icd-scan disable crashes");
    assert_problem(&report, "exits", "crash", "status 7", "icd-scan disable exits");
    assert_problem(&report, "hangs", "hang", "hung for 3 s while loading", "icd-scan disable hangs");
    assert_eq!((&report["platforms"], &report["programs"]["usable"]), (&serde_json::json!([]), &false.into()));
}

fn drivers_that_crash_only_together_are_named(world: &World) {
    on_own_loader(world);
    for name in ["a", "c"] {
        world.install(Script::new(name).at("load", Act::Clash));
    }
    for name in ["b", "d"] {
        world.install(Script::new(name));
    }
    let report = report(world, 1);
    assert_eq!(column(&report["drivers"], "verdict"), ["ok"; 4]);
    assert_problem(&report, "a and c", "crash_together", "SIGSEGV", "icd-scan disable c, or: icd-scan disable a");
}

fn what_the_loader_leaves_out_is_shown_and_a_trial_leaves_no_mark(world: &World) {
    on_own_loader(world).install(Script::new("good"));
    world.install(Script::new("bad").at("load", Act::Crash));
    let host = world.program("host", &[]);
    assert_eq!(report(world, 1)["programs"]["recovers"], true);
    assert_eq!(Command::new("find").args(["runtime", "-type", "f"]).ok(), "");
    assert_eq!((Command::new(&host).run().code, world.names()), (None, vec!["good".into()]));

    let text = scan(world, &["--program", host.to_str().unwrap()]).stdout;
    assert_contains(&text, &["The program has failed once, and now starts without what fails."]);
    let report = report(world, 1);
    assert_problem(&report, "bad", "crash", &format!("The loader leaves bad out of {}", host.display()), "disable bad");
    assert_eq!(row(&report["drivers"], "name", "bad")["left_out_of"], serde_json::json!([host]));
    assert_eq!(world.names(), ["good"]);
}

fn a_driver_that_fails_in_one_program_only_is_shown(world: &World) {
    let needs = r#"strcmp(program_invocation_short_name,"host")||(abort(),0)"#;
    world.register(
        "vendors/d.icd",
        gated(on_own_loader(world), "libgate.so", "d", needs, &["-include", "errno.h", "-D_GNU_SOURCE="]),
    );
    Command::new(world.program("host", &[])).run();
    assert_eq!(world.names().len(), 0);
    assert_problem(&report(world, 0), "d", "left_out", "SIGABRT", "icd-scan why -- /");
}

fn a_second_registration_is_noted(world: &World) {
    on_own_loader(world);
    fs::hard_link(world.install(Script::new("a")), "mocks/twin.so").unwrap();
    fs::copy("mocks/liba.so.json", "mocks/twin.so.json").unwrap();
    world.register("vendors/b.icd", world.path("mocks/twin.so"));
    let report = report(world, 0);
    assert_problem(&report, "b", "registered_twice", "a.icd", "b.icd");
    assert_eq!(column(&report["platforms"], "name"), world.names());
}

fn a_driver_that_is_not_chosen_names_the_setting_and_is_not_opened(world: &World) {
    on_own_loader(world);
    for name in ["filed", "variable", "other"] {
        world.install(Script::new(name));
    }
    world.write("config/OpenCL/loader.json", r#"{"disable": ["fil*"]}"#);
    let report = report(world.set("OCL_ICD_DISABLE", "variable").set("OCL_ICD_SELECT", "typo"), 1);
    assert_problem(&report, "filed", "disabled", "`fil*` in /", "icd-scan enable 'fil*'");
    assert_problem(&report, "variable", "disabled", "in OCL_ICD_DISABLE", "unset OCL_ICD_DISABLE");
    assert_problem(&report, "other", "not_selected", "OCL_ICD_SELECT", "unset OCL_ICD_SELECT");
    assert_problem(&report, "OCL_ICD_SELECT", "bad_setting", "`typo`, which names no driver", "unset");
    assert_eq!(world.events(&["load"]).len(), 0);
}

fn files_and_places_that_are_passed_over_are_explained(world: &World) {
    on_own_loader(world);
    world.write("vendors/masked.icd", "");
    world.write("vendors/wide.icd", b"\xFF\xFEl\0");
    world.register("later/masked.icd", "libhidden.so");
    world.unset("OCL_ICD_VENDORS").set_list("OPENCL_VENDOR_PATH", &[&world.path("vendors"), &world.path("later")]);
    let listed = report(world, 1);
    assert_eq!(column(&listed["drivers"], "verdict"), ["empty", "bad_file", "hidden"]);
    assert_problem(&listed, "wide", "bad_file", "save it as UTF-8", "wide.icd");

    let open = world.write("config/OpenCL/vendors/a.icd", "").with_file_name("");
    fs::set_permissions(&open, fs::Permissions::from_mode(0o777)).unwrap();
    let implicit = report(world.unset("OPENCL_VENDOR_PATH").set("OCL_ICD_DISABLE", "*"), 1);
    assert_problem(
        &implicit,
        open.to_str().unwrap().trim_end_matches('/'),
        "untrusted",
        "writable by everyone",
        "chmod go-w",
    );
}

fn a_choice_that_leaves_only_a_driver_without_devices_is_blamed(world: &World) {
    on_own_loader(world).install(Script::new("a").counting(0, 0));
    world.install(Script::new("b"));
    scan(world, &["disable", "b"]).expect_code(0);
    let problem = &report(world, 1)["problems"][0];
    assert_eq!((&problem["severity"], &problem["fix"]), (&"warning".into(), &"icd-scan enable b".into()));
}

fn faults_in_settings_are_named(world: &World) {
    on_own_loader(world);
    world.install(Script::new("a"));
    let file = world.write("config/OpenCL/loader.json", r#"{"visible_device": ["gpu"]}"#);
    world
        .set("OCL_ICD_VISIBLE_DEVICES", "gpu")
        .set("OCL_ICD_DEFAULT_PLATFORM", "4")
        .set("OCL_ICD_PLATFORM_SORT", "fast");
    let report = report(world, 1);
    assert_problem(&report, file.to_str().unwrap(), "bad_setting", "unknown key \"visible_device\"", "loader.json");
    assert_problem(&report, "OCL_ICD_VISIBLE_DEVICES", "devices_hidden", "hides every device", "unset");
    assert_problem(&report, "OCL_ICD_DEFAULT_PLATFORM", "bad_setting", "names no platform", "unset");
    assert_problem(&report, "OCL_ICD_PLATFORM_SORT", "bad_setting", "`devices` or `none`", "unset");
    world.write("config/OpenCL/loader.json", r#"{"//": 1, "sort": 7, "programs": {"./app": {}}}"#);
    let report = crate::support::report(world.set("OCL_ICD_VISIBLE_DEVICES", "cpu,gpu:"), 0);
    assert_contains(&column(&report["problems"], "fix").concat(), &["remove \"sort\" in", "remove \"./app\" in"]);
    assert_problem(&report, "OCL_ICD_VISIBLE_DEVICES", "bad_setting", "malformed pattern `gpu:`", "correct");
}

fn a_broken_layer_is_explained(world: &World) {
    on_own_loader(world);
    world.install(Script::new("a"));
    world.use_layers([Script::layer("bare").with(Quirk::NoLayerTable)]);
    assert_problem(&report(world, 0), "libbare", "bad_layer", "no readable table", "OPENCL_LAYERS");
    world.use_layers([Script::layer("wild").at("clInitLayerWithProperties", Act::Crash)]);
    assert_problem(&report(world, 1), "libwild", "crash", "SIGSEGV", "icd-scan disable --layer libwild");
    scan(world, &["fix", "--yes"]).expect_code(0);
    assert_problem(&report(world, 0), "libwild", "disabled", "loader.json", "icd-scan enable --layer libwild");
}

fn an_unregistered_driver_is_found_and_its_fix_works(world: &World) {
    on_own_loader(world);
    let library = world.mock_from(&artifacts().join("libmock.so"), "mocks/libnvidia-opencl.so.1", gpu("gpu"));
    let library = library.to_str().unwrap();
    world.unset("OCL_ICD_VENDORS").set("OCL_ICD_SELECT", "libnvidia*");
    world.set_list("LD_LIBRARY_PATH", &[&world.path("prefix/lib"), &world.path("mocks")]);
    assert_problem(&report(world, 1), library, "unregistered", "NVIDIA", &format!("icd-scan add {library}"));
    scan(world, &["add", library]).expect_code(0);
    assert!(!column(&report(world, 0)["problems"], "subject").contains(&library));
}

fn variables_that_privilege_ignores_are_named(world: &World) {
    on_own_loader(world);
    let command = world.copy(&artifacts().join("icd-scan"), "setgid-scan");
    chown(&command, None, Some(65534)).unwrap();
    fs::set_permissions(&command, fs::Permissions::from_mode(0o2755)).unwrap();
    let report = Command::new(command).arg("--json").run().json();
    assert_problem(&report, "OCL_ICD_VENDORS, OPENCL_LAYER_PATH", "ignored_variables", "privileged", "--system");
}
