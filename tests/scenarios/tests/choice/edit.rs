use scenarios::*;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::{fs, process::Command};

scenarios![
    an_added_driver_reaches_programs_until_it_is_removed,
    add_tries_the_library_first,
    add_replaces_and_hides_no_other_registration,
    disable_and_enable_keep_the_rest_of_the_file,
    a_file_that_cannot_be_parsed_is_left_alone,
    enable_says_what_still_disables_a_driver,
    edits_at_the_same_time_all_count,
    add_takes_an_icd_file,
    add_refuses_a_driver_that_crashes_beside_another,
    libraries_of_one_name_can_be_disabled_apart,
    each_edit_can_print_json,
    an_entry_that_could_never_take_effect_is_refused,
    a_path_names_one_program_of_that_name,
    adds_at_the_same_time_all_count,
    a_layer_is_added_disabled_enabled_and_removed,
    a_programs_entry_is_made_and_undone,
    a_new_entry_keeps_what_a_wider_one_gave_the_program,
    an_entry_for_a_link_counts_though_its_target_has_one,
    a_link_to_a_device_is_left_alone: MOUNTS,
    a_user_overrules_the_systems_settings_and_layers: MOUNTS & SYSTEM_FOLDER,
    a_privileged_program_takes_the_systems_entry: MOUNTS & SYSTEM_FOLDER,
    a_link_to_nothing_is_written_through,
    root_leaves_nothing_of_its_own_in_a_users_home: ROOT,
    edits_say_when_programs_get_another_loader: DEBIAN_LOADER,
];

needs! {
    SYSTEM_FOLDER: "/etc/OpenCL" = File("/etc/OpenCL");
    MOUNTS: "a mount namespace" = Probe(|| Command::new("unshare").args(["-m", "true"]).run().code == Some(0));
}

const SETTINGS: &str = "config/OpenCL/loader.json";

fn with_user_drivers(world: &World) -> &World {
    world.unset("OCL_ICD_VENDORS").set("OCL_ICD_SELECT", "libmine*")
}

fn an_added_driver_reaches_programs_until_it_is_removed(world: &World) {
    let library = with_user_drivers(world).mock(Script::new("mine"));
    // The loader would not trust folders that were made under this umask.
    let add = format!("umask 0; {} add mocks/libmine.so", world.command("icd-scan").get_program().to_str().unwrap());
    assert_contains(&Command::new("sh").args(["-c", &add]).ok(), &["Registered", "libmine.icd"]);
    assert_eq!(
        (world.read("config/OpenCL/vendors/libmine.icd"), world.names()),
        (format!("{}\n", library.display()), vec!["mine".into()])
    );
    assert_contains(&scan(world, &["add", library.to_str().unwrap()]).expect_code(0).stdout, &["registered already"]);

    scan(world, &["remove", "libmine"]).expect_code(0);
    assert_eq!(world.names().len(), 0);
    assert_contains(
        &scan(world, &["remove", "libmine"]).expect_code(1).stderr,
        &["no driver is registered as libmine"],
    );

    // A name that only this shell can resolve is stored as a path.
    world.command("icd-scan").args(["add", "libmine.so"]).env("LD_LIBRARY_PATH", "mocks").ok();
    assert_eq!(world.names(), ["mine"]);
}

fn add_tries_the_library_first(world: &World) {
    with_user_drivers(world).mock(Script::new("mine").at("load", Act::Crash));
    for (library, cause) in
        [("mocks/libmine.so", "SIGSEGV"), ("libm.so.6", "not a driver"), ("./libnowhere.so", "cannot be found")]
    {
        assert_contains(&scan(world, &["add", library]).expect_code(1).stderr, &[cause, "nothing was changed"]);
    }
    assert!(!world.path("config/OpenCL/vendors").exists());
    scan(world, &["add", "--force", "mocks/libmine.so"]).expect_code(0);
    assert!(world.path("config/OpenCL/vendors/libmine.icd").exists());
}

fn add_replaces_and_hides_no_other_registration(world: &World) {
    with_user_drivers(world).mock(Script::new("mine"));
    world.write("config/OpenCL/vendors/junk.icd", "\0");
    world.register("prefix/etc/OpenCL/vendors/later.icd", "libother.so");
    for name in ["junk", "later"] {
        assert_contains(
            &scan(world, &["add", "--name", name, "mocks/libmine.so"]).expect_code(1).stderr,
            &["exists already"],
        );
    }
    scan(world, &["add", "--name", "../escape", "mocks/libmine.so"]).expect_code(2);
    assert_contains(&scan(world, &["remove", "later"]).expect_code(1).stderr, &["later.icd", "icd-scan disable later"]);
    assert_eq!(
        (world.read("config/OpenCL/vendors/junk.icd"), fs::read_dir("config/OpenCL/vendors").unwrap().count()),
        ("\0".into(), 1)
    );
}

fn disable_and_enable_keep_the_rest_of_the_file(world: &World) {
    world.install(Script::new("a"));
    let content = |disabled: &str| {
        let lines = [
            "\u{feff}{ # mine",
            r#"  "//": "one", "//": "two", "later": {"big": 123456789012345678901234567890},"#,
            &format!(r#"  "disable": [/* why */ "old"{disabled}], // see above"#),
            r#"  "sort": "none","#,
            "}",
        ];
        lines.join("\r\n")
    };
    let real = world.write("dotfiles/loader.json", content(""));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir("config/OpenCL").unwrap();
    symlink(&real, SETTINGS).unwrap();

    for _twice in 0..2 {
        scan(world, &["disable", "liba"]).expect_code(0);
    }
    assert_eq!((world.read("dotfiles/loader.json"), world.names().len()), (content(r#", "liba""#), 0));
    scan(world, &["enable", "a"]).expect_code(0);
    assert_eq!((world.read("dotfiles/loader.json"), world.names().len()), (content(""), 1));
    assert_eq!((fs::metadata(&real).unwrap().mode() & 0o777, fs::read_dir("dotfiles").unwrap().count()), (0o600, 1));
}

fn a_file_that_cannot_be_parsed_is_left_alone(world: &World) {
    for (content, cause) in [("{\"disable\": [\"a\" \"b\"]}", "line 1"), ("{\0}\0", "UTF-16")] {
        world.write(SETTINGS, content);
        for command in ["disable", "enable"] {
            assert_contains(&scan(world, &[command, "a"]).expect_code(1).stderr, &["nothing was changed", cause]);
        }
        assert_eq!(world.read(SETTINGS), content);
    }
}

fn enable_says_what_still_disables_a_driver(world: &World) {
    world.install(Script::new("acme"));
    assert_contains(&scan(world, &["enable", "acme"]).expect_code(0).stdout, &["was not disabled"]);
    assert_contains(&scan(world, &["disable", "typo"]).expect_code(0).stderr, &["no driver has the name typo"]);
    scan(world, &["disable", "ac*"]).expect_code(0);
    assert_contains(&scan(world, &["enable", "acme"]).expect_code(1).stderr, &["still disabled by `ac*`"]);
    assert_contains(
        &scan(world.set("OCL_ICD_DISABLE", "acme"), &["enable", "ac*"]).expect_code(1).stderr,
        &["in OCL_ICD_DISABLE"],
    );
}

fn edits_at_the_same_time_all_count(world: &World) {
    let start = |number| world.command("icd-scan").args(["disable", &format!("driver{number}")]).spawn().unwrap();
    assert!((0..16).map(start).collect::<Vec<_>>().iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!(world.read(SETTINGS).matches("driver").count(), 16);
}

fn add_takes_an_icd_file(world: &World) {
    let library = with_user_drivers(world).mock(Script::new("mine"));
    world.write("mocks/acme.icd", "\u{feff}# Acme\r\nlibmine.so\r\n");
    scan(world, &["add", "mocks/acme.icd"]).expect_code(0);
    assert_eq!(world.read("config/OpenCL/vendors/acme.icd"), format!("{}\n", library.display()));
    world.write("empty.icd", "");
    assert_contains(&scan(world, &["add", "empty.icd"]).expect_code(1).stderr, &["names no library"]);
}

fn add_refuses_a_driver_that_crashes_beside_another(world: &World) {
    world.install(Script::new("first").at("load", Act::Clash));
    world.install(Script::new("bystander"));
    world.mock(Script::new("mine").at("load", Act::Clash));
    let refusal = scan(world, &["add", "mocks/libmine.so"]).expect_code(1).stderr;
    assert_contains(&refusal, &["first", "nothing was changed"]);
    assert!(!refusal.contains("bystander") && !world.path("config/OpenCL").exists(), "{refusal}");
    assert_contains(&refusal, &["to replace first with it", "icd-scan add --replace mocks/libmine.so"]);
    let outcome = scan(world, &["add", "--replace", "--json", "mocks/libmine.so"]).expect_code(0).json();
    assert_eq!(outcome["replaced"], serde_json::json!(["first"]));
    world
        .unset("OCL_ICD_VENDORS")
        .set_list("OPENCL_VENDOR_PATH", &[&world.path("config/OpenCL/vendors"), &world.path("vendors")]);
    assert_eq!(world.names(), ["mine", "bystander"]);
}

fn namesake(world: &World, name: &str) -> String {
    let library = format!("mocks/{name}/libmine.so.1");
    world.mock_from(&artifacts().join("libmock.so"), &library, Script::new(name));
    library
}

fn libraries_of_one_name_can_be_disabled_apart(world: &World) {
    for name in ["old", "new"] {
        scan(with_user_drivers(world), &["add", &namesake(world, name)]).expect_code(0);
    }
    for (name, left) in [("libmine", "new"), ("libmine-2", "old"), ("new/libmine", "old")] {
        scan(world, &["disable", name]).expect_code(0);
        assert_eq!(world.names(), [left], "{name}");
        scan(world, &["enable", name]).expect_code(0);
    }
    scan(world, &["add", "--name", "LIBMINE.so.1", &namesake(world, "third")]).expect_code(1);
    scan(world, &["remove", "libmine"]).expect_code(0);
    assert_eq!(world.names(), ["new"]);
}

fn adds_at_the_same_time_all_count(world: &World) {
    let libraries = ["a", "b", "c", "d"].map(|name| namesake(with_user_drivers(world), name));
    let start = |library| world.command("icd-scan").args(["add", library]).spawn().unwrap();
    let mut children: Vec<_> = libraries.iter().chain(&libraries).map(String::as_str).map(start).collect();
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!((world.names().len(), fs::read_dir("config/OpenCL/vendors").unwrap().count()), (4, 4));
}

fn a_layer_is_added_disabled_enabled_and_removed(world: &World) {
    world.unset("OPENCL_LAYER_PATH").mock(Script::layer("mine"));
    let is_loaded = || {
        world.write("mocks/journal", "");
        world.names();
        world.events(&["load"]) == ["mine:load"]
    };
    assert_contains(&scan(world, &["add", "--layer", "libm.so.6"]).expect_code(1).stderr, &["not a layer"]);
    for (step, expected) in [("add", true), ("disable", false), ("enable", true), ("remove", false)] {
        if step == "remove" {
            assert_contains(&scan(world, &["remove", "libmine"]).expect_code(1).stderr, &["takes --layer"]);
        }
        scan(world, &[step, "--layer", if step == "add" { "mocks/libmine.so" } else { "libmine" }]).expect_code(0);
        assert_eq!(is_loaded(), expected, "{step}");
    }
}

fn settings(world: &World) -> serde_json::Value {
    serde_json::from_str(&world.read(SETTINGS)).unwrap()
}

fn a_programs_entry_is_made_and_undone(world: &World) {
    world.install(Script::new("a"));
    world.write(SETTINGS, r#"{"programs": {"other": {"later": 1}}}"#);
    let before = settings(world);
    scan(world, &["disable", "--program", "host", "a"]).expect_code(0);
    assert_eq!((world.names().len(), world.load().names().len()), (0, 1));
    assert_contains(&scan(world, &["enable", "a"]).expect_code(0).stderr, &["icd-scan enable --program host a"]);
    scan(world, &["enable", "--program", "host", "a"]).expect_code(0);
    assert_eq!(settings(world), before);

    scan(world, &["disable", "a"]).expect_code(0);
    scan(world, &["enable", "--program", "ho*", "a"]).expect_code(0);
    assert_eq!((settings(world)["disable"].to_string(), world.names()), (r#"["a"]"#.into(), vec!["a".into()]));
}

fn a_new_entry_keeps_what_a_wider_one_gave_the_program(world: &World) {
    for name in ["a", "b", "c"] {
        world.install(Script::new(name));
    }
    world.write(SETTINGS, r#"{"programs": {"ho*": {"disable": ["a"], "later": 1}}}"#);
    let before = settings(world);
    scan(world, &["disable", "--program", "host", "b"]).expect_code(0);
    assert_eq!((world.names(), &settings(world)["programs"]["ho*"]), (vec!["c".into()], &before["programs"]["ho*"]));
    scan(world, &["enable", "--program", "host", "b"]).expect_code(0);
    assert_eq!(settings(world), before);

    world.write(SETTINGS, r#"{"programs": {"ho*": {}, "host": {"sort": "none"}}}"#);
    assert_contains(
        &scan(world, &["disable", "--program", "host", "b"]).expect_code(1).stderr,
        &["`ho*` comes before"],
    );
}

/// The command runs where `/dev/null` is a mount of its own, so that a fault in it could not replace the machine's.
fn a_link_to_a_device_is_left_alone(world: &World) {
    fs::create_dir("config/OpenCL").unwrap();
    symlink("/dev/null", SETTINGS).unwrap();
    let script = r#"mount --bind /dev/null /dev/null && exec "$0" disable a"#;
    let ran =
        Command::new("unshare").args(["-m", "sh", "-c", script]).arg(world.command("icd-scan").get_program()).run();
    assert_contains(&ran.expect_code(1).stderr, &["nothing was changed", "is a link to /dev/null"]);
    assert!(fs::symlink_metadata(SETTINGS).unwrap().is_symlink());
}

fn a_link_to_nothing_is_written_through(world: &World) {
    fs::create_dir("config/OpenCL").unwrap();
    symlink("../../dotfile.json", SETTINGS).unwrap();
    scan(world, &["disable", "a"]).expect_code(0);
    assert_contains(&world.read("dotfile.json"), &["\"a\""]);
}

fn root_leaves_nothing_of_its_own_in_a_users_home(world: &World) {
    const NOBODY: u32 = 65534;
    with_user_drivers(world).mock(Script::new("mine"));
    fs::create_dir("home").unwrap();
    std::os::unix::fs::chown("home", Some(NOBODY), Some(NOBODY)).unwrap();
    world.unset("XDG_CONFIG_HOME").set("HOME", world.path("home"));
    for arguments in [["add", "mocks/libmine.so"], ["add", "mocks/libmine.so"], ["disable", "a"], ["enable", "a"]] {
        scan(world, &arguments).expect_code(0);
    }
    let listing = Command::new("find").args(["home/.config", "-printf", "%U %m %P\n"]).ok();
    let mut lines: Vec<_> = listing.lines().collect();
    lines.sort();
    let expected =
        ["644 OpenCL/loader.json", "644 OpenCL/vendors/libmine.icd", "755 ", "755 OpenCL", "755 OpenCL/vendors"];
    assert_eq!(lines, expected.map(|line| format!("{NOBODY} {line}")));
}

fn edits_say_when_programs_get_another_loader(world: &World) {
    with_user_drivers(world).mock(Script::new("mine"));
    world.copy(&needs::DEBIAN_LOADER.path(), "stock/libOpenCL.so.1");
    for (folder, is_ours) in [("stock", false), ("prefix/lib", true)] {
        world.set("LD_LIBRARY_PATH", world.path(folder));
        for step in ["add", "disable", "enable", "remove"] {
            let note = scan(world, &[step, if step == "add" { "mocks/libmine.so" } else { "libmine" }]).stderr;
            if is_ours {
                assert_eq!(note, "");
            } else {
                assert_contains(&note, &["stock/libOpenCL.so.1", "will not notice", "icd-scan run --"]);
                assert_eq!(note.contains("icd-scan add --system"), step == "add");
            }
        }
    }
    // Its run path leads to this project's loader.
    let host = world.unset("LD_LIBRARY_PATH").program("host", &[]);
    let note = scan(world, &["disable", "--program", host.to_str().unwrap(), "libmine"]).expect_code(0).stderr;
    assert!(!note.contains("will not notice"), "{note}");
}

/// Runs a script where this world's folder `system` stands in for `/etc/OpenCL`.
fn on_own_system(world: &World, script: &str) -> String {
    world.command("icd-scan");
    let script = format!("mount --bind system /etc/OpenCL && PATH=$PWD/prefix/bin:$PATH && {script}");
    Command::new("unshare").args(["-m", "sh", "-c", &script]).ok()
}

fn a_user_overrules_the_systems_settings_and_layers(world: &World) {
    world.install(Script::new("a"));
    world.register("system/layers/bad.lay", world.mock(Script::layer("bad").at("load", Act::Crash)));
    world.register("system/layers/z.lay", world.mock(Script::layer("systems")));
    world.register("config/OpenCL/layers/a.lay", world.mock(Script::layer("users")));
    world.unset("OPENCL_LAYER_PATH").program("host", &[]);
    on_own_system(world, "icd-scan disable --system a && icd-scan disable --layer bad");
    assert_eq!(on_own_system(world, "./host"), "");
    assert_eq!(world.events(&["load"]), ["systems:load", "users:load"]);
    assert_eq!(on_own_system(world, "icd-scan enable a >&2 && ./host"), "a\n");
    assert_eq!(on_own_system(world, "icd-scan disable a >&2 && ./host"), "");
}

fn a_privileged_program_takes_the_systems_entry(world: &World) {
    for name in ["a", "b"] {
        world.register(&format!("system/vendors/{name}.icd"), world.mock(Script::new(name)));
    }
    world.write("system/loader.json", r#"{"programs": {"alias": {"select": ["a"]}, "host": {"select": ["b"]}}}"#);
    world.write(SETTINGS, r#"{"programs": {"host": {"disable": ["b"]}}}"#);
    let host = world.program("host", &[]);
    std::os::unix::fs::chown(&host, None, Some(65534)).unwrap();
    fs::set_permissions(&host, fs::Permissions::from_mode(0o2755)).unwrap();
    symlink(host, "alias").unwrap();
    assert_eq!(on_own_system(world, "OCL_ICD_PROGRAM=alias ./alias"), "b\n");
}

fn an_entry_for_a_link_counts_though_its_target_has_one(world: &World) {
    for name in ["a", "b", "c"] {
        world.install(Script::new(name));
    }
    symlink(world.program("host", &[]), "alias").unwrap();
    scan(world, &["disable", "--program", "host", "a"]).expect_code(0);
    scan(world, &["disable", "--program", "./alias", "b"]).expect_code(0);
    assert_eq!((Command::new("./alias").ok(), world.names().concat()), ("c\n".into(), "bc".into()));
    assert_contains(&scan(world, &["disable", "--program", "h*", "c"]).stderr, &["entry for `host` comes first"]);
}

fn each_edit_can_print_json(world: &World) {
    with_user_drivers(world).mock(Script::new("mine"));
    let (file, settings) = (world.path("config/OpenCL/vendors/libmine.icd"), world.path(SETTINGS));
    for (step, argument, changed, place) in [
        ("add", "mocks/libmine.so", true, &file),
        ("add", "mocks/libmine.so", false, &file),
        ("disable", "libmine", true, &settings),
        ("enable", "libmine", true, &settings),
        ("enable", "libmine", false, &settings),
        ("remove", "libmine", true, &file),
    ] {
        let ran = scan(world, &[step, "--json", argument]).expect_code(0);
        let fields = ["changed", "name", "places", "error"].map(|field| ran.json()[field].clone());
        assert_eq!(serde_json::json!(fields), serde_json::json!([changed, "libmine", [place], null]), "{step}");
        assert_eq!(ran.stderr, "");
    }
    let failure = scan(world, &["remove", "--json", "libmine"]).expect_code(1).json();
    assert_eq!((&failure["changed"], &failure["error"]), (&false.into(), &"no driver is registered as libmine".into()));
}

fn an_entry_that_could_never_take_effect_is_refused(world: &World) {
    world.install(Script::new("a"));
    world.program("host", &[]);
    world.write("wrapper", "#!/bin/sh\nexec ./host \"$@\"\n");
    world.write("static", "\x7fELF\0/etc/OpenCL/vendors\0clIcdGetPlatformIDsKHR\0");
    world.write("own/libOpenCL.so.1", "another loader");
    world.compile("cc", "choice/nothing.c", "bundles", &["-Wl,--disable-new-dtags,-rpath,$ORIGIN/own"]);
    for (program, cause, offer) in [
        ("./static", "has a static loader", "OCL_ICD_VENDORS="),
        ("./bundles", "brings its own loader", "icd-scan run --disable=a -- ./bundles"),
        ("./wrapper", "is a script that starts host", "icd-scan disable --program host a"),
    ] {
        assert_contains(&scan(world, &["disable", "--program", program, "a"]).expect_code(1).stderr, &[cause, offer]);
    }
    assert!(!world.path(SETTINGS).exists());
    scan(world, &["disable", "--program", "./wrapper", "--force", "a"]).expect_code(0);
    scan(world, &["enable", "--program", "./wrapper", "a"]).expect_code(0);
    assert_eq!(settings(world), serde_json::json!({}));
}

fn a_path_names_one_program_of_that_name(world: &World) {
    world.install(Script::new("a"));
    let namesake = world.copy(&world.program("host", &[]), "other/host");
    scan(world, &["disable", "--program", "/", "a"]).expect_code(2);
    scan(world, &["disable", "--program", "other/host", "a"]).expect_code(0);
    assert_eq!((Command::new(&namesake).ok(), world.names()), (String::new(), vec!["a".into()]));

    // A name reaches those with an entry of their own too.
    world.install(Script::new("b"));
    scan(world, &["disable", "--program", "host", "b"]).expect_code(0);
    assert_eq!((Command::new(&namesake).ok(), world.names()), (String::new(), vec!["a".into()]));
    for name in ["a", "b"] {
        scan(world, &["enable", "--program", "host", name]).expect_code(0);
    }
    assert_eq!(settings(world), serde_json::json!({}));
}
