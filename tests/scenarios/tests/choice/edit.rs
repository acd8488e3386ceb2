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
];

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
    let kept = r#""later": {"big": 123456789012345678901234567890}"#;
    let real = world.write(
        "dotfiles/loader.json",
        format!("\u{feff}{{\r\n{kept},\r\n\"disable\": [\"old\"], \"sort\": \"none\"}}"),
    );
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir("config/OpenCL").unwrap();
    symlink(&real, SETTINGS).unwrap();

    for _twice in 0..2 {
        scan(world, &["disable", "liba"]).expect_code(0);
    }
    let content = |disabled| format!("{{\n  {kept},\n  \"disable\": {disabled},\n  \"sort\": \"none\"\n}}\n");
    assert_eq!((world.read("dotfiles/loader.json"), world.names().len()), (content(r#"["old","liba"]"#), 0));
    scan(world, &["enable", "a"]).expect_code(0);
    assert_eq!((world.read("dotfiles/loader.json"), world.names().len()), (content(r#"["old"]"#), 1));
    assert_eq!((fs::metadata(&real).unwrap().mode() & 0o777, fs::read_dir("dotfiles").unwrap().count()), (0o600, 1));
}

fn a_file_that_cannot_be_parsed_is_left_alone(world: &World) {
    for (content, cause) in
        [("{\"disable\": [\"a\"],}", "line 1"), ("{\"disable\": \"a\"}", "\"disable\""), ("{\0}\0", "UTF-16")]
    {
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
