use crate::support::*;
use scenarios::*;
use serde_json::json;
use std::process::{Command, Stdio};

scenarios![
    the_order_is_the_one_that_programs_see,
    devices_layers_places_and_settings_are_described,
    devices_keep_their_numbers_whatever_is_hidden,
    a_program_gets_its_own_settings_and_its_own_loader,
    the_text_fits_80_columns_and_leads_with_the_problems,
    it_says_which_loader_programs_get,
    a_drivers_text_stays_text,
    colour_and_progress_are_for_terminals_only: SCRIPT,
    a_reader_that_leaves_is_no_error,
    wrong_use_has_status_two,
    cllayerinfo_lists_the_layers_that_start,
    cllayerinfo_prints_what_ocl_icds_does: ICD2_PEER,
    real_drivers_are_reported: POCL_3 & POCL_7,
];

fn the_order_is_the_one_that_programs_see(world: &World) {
    on_own_loader(world);
    for (name, gpus, cpus) in [("a", 0, 1), ("b", 2, 0), ("c", 1, 3), ("d", 0, 0)] {
        world.install(Script::new(name).counting(gpus, cpus));
    }
    for (name, value) in [
        ("", ""),
        ("FILENAMES", "mocks/libd.so"),
        ("VISIBLE_DEVICES", "cpu"),
        ("PLATFORM_SORT", "none"),
        ("SELECT", "c,*"),
    ] {
        let report = scan(world.set(&format!("OCL_ICD_{name}"), value), &["--json"]).expect_code(0).json();
        let shown = report["platforms"].as_array().unwrap().iter().filter(|platform| !platform["number"].is_null());
        assert_eq!(
            shown.map(|platform| platform["name"].as_str().unwrap()).collect::<Vec<_>>(),
            world.names(),
            "{name}"
        );
    }
}

fn devices_layers_places_and_settings_are_described(world: &World) {
    on_own_loader(world);
    let uuid = std::array::from_fn(|at| 0xA0 + at as u8);
    let gpu = Device { uuid, extensions: "cl_khr_pci_bus_info".into(), ..Device::new("Big", CL_DEVICE_TYPE_GPU) };
    let script = Script::new("a")
        .icd2()
        .having(&[gpu, Device::new("Host", CL_DEVICE_TYPE_CPU)])
        .with(Quirk::Answers(CL_DEVICE_GLOBAL_MEM_SIZE, (8u64 << 30).to_ne_bytes().into()))
        .with(Quirk::Answers(CL_DRIVER_VERSION, b"7.1\0".into()))
        .with(Quirk::Answers(0x410F, [0u32, 0x41, 0, 1].map(u32::to_ne_bytes).concat()))
        .at("load", Act::Print("hello from a\n".into()));
    let library = world.install(script);
    let file = world.write("config/OpenCL/loader.json", r#"{"visible_devices": ["gpu"]}"#);
    world.use_layers([
        Script::layer("low").old_style(),
        Script::layer("high").at("clInitLayerWithProperties", Act::CallLoader),
    ]);

    let report = scan(world, &["--json"]).expect_code(0).json();
    assert_eq!(
        (&report["format_version"], &report["usable"], &report["drivers"][0]["path"]),
        (&json!(1), &json!(true), &json!(library))
    );
    assert!(report["drivers"][0]["load_ms"].is_number());
    let devices = json!([
        {"number": 0, "name": "Big", "type": "gpu", "uuid": "a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf",
         "luid": "a0a1a2a3a4a5a6a7", "max_work_group_size": 256, "available": true, "visible": true, "kernel": "ran",
         "memory_bytes": 8u64 << 30, "compute_units": 2, "driver_version": "7.1", "pci_address": "0000:41:00.1",
         "kernel_driver": null},
        {"number": 1, "name": "Host", "type": "cpu", "uuid": null, "luid": null, "max_work_group_size": 256,
         "available": true, "visible": false, "kernel": "not_tried", "memory_bytes": 8u64 << 30, "compute_units": 2,
         "driver_version": "7.1", "pci_address": null, "kernel_driver": null},
    ]);
    let platform = json!({"number": 0, "default": true, "driver": "a", "name": "a", "version": "OpenCL 3.1 mock",
                          "icd": 2, "devices": devices});
    assert_eq!(report["platforms"], json!([platform]));
    assert_eq!(column(&report["layers"], "layer_name"), ["high", "low"]);
    assert_eq!(world.events(&["saw"])[0], "high:saw 1");
    assert_eq!(
        row(&report["places"], "holds", "drivers"),
        &json!({"holds": "drivers", "place": world.path("vendors"), "state": "searched"})
    );
    assert_eq!(report["settings"][0], json!({"name": "visible_devices", "value": "gpu", "source": file}));

    let text = scan(world, &[]).expect_code(0).stdout;
    assert_contains(&text, &["0 gpu: Big", "1 cpu: Host (hidden)", "UUID a0a1a2a3-", "visible_devices = gpu"]);
    assert!(
        text.ends_with("find 1 usable device.\nIf your program does not, run: icd-scan why -- PROGRAM\n")
            && !text.contains("8192 MiB"),
        "{text}"
    );
    let details = ["ICD 2", "8192 MiB", "compute units 2", "version 7.1", "0000:41:00.1", "> hello from a"];
    assert_contains(&scan(world, &["-v"]).expect_code(0).stdout, &details);
}

/// Each device as `number:visible`, by platform.
fn numbers(report: &serde_json::Value) -> Vec<String> {
    let of_platform = |platform: &serde_json::Value| {
        let devices = platform["devices"].as_array().unwrap().iter();
        let marks: Vec<_> =
            devices.map(|it| format!("{}{}", it["number"], if it["visible"] == true { "+" } else { "-" })).collect();
        format!("{} {}", platform["name"].as_str().unwrap(), marks.join(" "))
    };
    report["platforms"].as_array().unwrap().iter().map(of_platform).collect()
}

fn devices_keep_their_numbers_whatever_is_hidden(world: &World) {
    on_own_loader(world).install(Script::new("a").counting(0, 1));
    world.install(Script::new("b").counting(3, 0));
    let preview = |arguments: &[&str]| numbers(&scan(world, &[&["--json"], arguments].concat()).json());
    assert_eq!(preview(&[]), ["b 0+ 1+ 2+", "a 3+"]);
    assert_eq!(preview(&["--devices", "1"]), ["b 0- 1+ 2-", "a 3-"]);
    assert_eq!(preview(&["--devices", "2,0"]), ["b 2+ 0+ 1-", "a 3-"]);
    assert_eq!(preview(&["--devices", "!gpu"]), ["a 3+", "b 0- 1- 2-"]);
    assert_eq!(preview(&["--disable", "b"]), ["a 0+"]);
    assert_eq!(preview(&["--select", "a,b"]), ["a 0+", "b 1+ 2+ 3+"]);
    world.write("config/OpenCL/loader.json", r#"{"disable": ["a"]}"#);
    assert_eq!(preview(&["--enable", "a"]), ["b 0+ 1+ 2+", "a 3+"]);
    // Any choice hides a platform that has no device.
    world.install(Script::new("empty").counting(0, 0));
    assert_eq!(preview(&["--devices", "all"]), ["b 0+ 1+ 2+", "empty "]);
}

fn a_program_gets_its_own_settings_and_its_own_loader(world: &World) {
    world.install(Script::new("a"));
    world.install(Script::new("b"));
    world.write("config/OpenCL/loader.json", r#"{"programs": {"ho*": {"disable": ["a"]}}}"#);
    // Its run path leads to this world's loader, which other programs do not get.
    let host = world.program("host", &[]);
    let report = scan(world, &["--json", "--program", host.to_str().unwrap()]).expect_code(0).json();
    assert_eq!((column(&report["platforms"], "name"), world.names()), (vec!["b"], vec!["b".into()]));
    assert_eq!(report["programs"]["loader"], json!(world.loader_path()));
    assert_problem(&report, "a", "disabled", "for `ho*`", "icd-scan enable --program='ho*' a");
    let other = scan(on_own_loader(world), &["--json", "--program", "other"]).json();
    assert_eq!(column(&other["platforms"], "name"), ["a", "b"]);
    assert_contains(&scan(world, &["--program", "./other"]).stdout, &["./other was not found"]);
}

fn the_text_fits_80_columns_and_leads_with_the_problems(world: &World) {
    let long = "a-rather-long-name".repeat(6);
    on_own_loader(world).install(Script::new(&long).at("load", Act::Print(format!("{long} {long}\n"))));
    world.register(&format!("vendors/{long}-too.icd"), world.mock(Script::new("bad").at("load", Act::Crash)));
    for arguments in [&[][..], &["-v"], &["fix", "--dry-run"], &["fix", "--yes"], &["-v"]] {
        let text = scan(world, arguments).stdout;
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
        assert_eq!(text.starts_with("Problems\n  error: "), !text.contains("Setting  disable ="), "{text}");
    }
}

fn it_says_which_loader_programs_get(world: &World) {
    let other =
        world.compile("cc", "links_loader.c", "libOpenCL.so.1", &["-shared", "-fPIC", "-DclGetPlatformIDs=abs", "-w"]);
    let ours = world.loader_path();
    for (first, second) in [(&ours, &other), (&other, &ours)] {
        let report =
            scan(world.set_list("LD_LIBRARY_PATH", &[first.parent().unwrap(), second.parent().unwrap()]), &["--json"])
                .json();
        assert_eq!(report["loaders"][0], json!({"path": first, "is_ocl_loader": *first == ours, "is_used": true}));
        assert_eq!(report["loaders"][1], json!({"path": second, "is_ocl_loader": *second == ours, "is_used": false}));
        assert_eq!(column(&report["problems"], "kind").contains(&"other_loader"), *first == other);
    }
}

fn a_drivers_text_stays_text(world: &World) {
    on_own_loader(world);
    let name = "evil\x1b[2J\u{9b}\"\n\u{202e}";
    let noisy = Script::new("a").at("load", Act::Print(format!("{name}{}", "x".repeat(1 << 20))));
    world.install(
        noisy
            .having(&[Device::new(name, CL_DEVICE_TYPE_CPU)])
            .with(Quirk::Answers(CL_PLATFORM_NAME, b"\xFF\x07".into())),
    );
    world.register("vendors/$(it's).icd", world.mock(Script::new("b").counting(0, 0)));
    let (text, json) =
        (scan(world.set("CLICOLOR_FORCE", "1"), &["-v"]).expect_code(0), scan(world, &["--json"]).expect_code(0));
    assert_eq!(json.json()["platforms"][0]["devices"][0]["name"], name);
    for output in [&text.stdout, &json.stdout] {
        assert!(
            !output.contains("\x1b[2J") && !output.contains(['\u{9b}', '\u{202e}', '\x07']) && output.len() < 30_000,
            "{output}"
        );
    }
    assert_contains(&text.stdout, &[r"evil\u{1b}[2J", "[...]"]);
    let fix = row(&json.json()["problems"], "kind", "no_device")["fix"].as_str().unwrap().to_owned();
    let pasted = format!("printf %s {}", fix.split_once("icd-scan disable ").unwrap().1);
    assert_eq!(Command::new("sh").args(["-c", &pasted]).ok(), "$(it's)");
}

fn colour_and_progress_are_for_terminals_only(world: &World) {
    on_own_loader(world);
    world.install(Script::new("a").at("load", Act::SleepMs(400)));
    let piped = scan(world.set("TERM", "xterm"), &[]).expect_code(0);
    assert_eq!((piped.stdout.contains('\x1b'), &*piped.stderr), (false, ""));
    let terminal =
        Command::new("script").args(["-qec", "stty cols 100 rows 40; prefix/bin/icd-scan", "/dev/null"]).ok();
    assert_contains(&terminal, &["\x1b[32mPrograms will find", "Trying drivers"]);
}

fn a_reader_that_leaves_is_no_error(world: &World) {
    on_own_loader(world);
    world.install(Script::new("a"));
    for arguments in [&[][..], &["--json"], &["check", "--list"], &["completions", "bash"]] {
        let mut child =
            world.command("icd-scan").args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), ended.stderr), (Some(0), vec![]), "{arguments:?}");
    }
}

fn wrong_use_has_status_two(world: &World) {
    for arguments in
        [&["--nonsense"][..], &["--timeout", "0"], &["--loader", "nowhere"], &["add"], &["disable", "a,b"], &["run"]]
    {
        assert_ne!(scan(world, arguments).expect_code(2).stderr, "");
    }
    scan(world, &["--devices", "gpu", "fix"]).expect_code(2);
    for arguments in [&["--help"][..], &["help"], &["help", "fix"]] {
        assert_contains(&scan(world, arguments).expect_code(0).stdout, &["Usage:", "Exit status:"]);
    }
}

fn cllayerinfo_lists_the_layers_that_start(world: &World) {
    world.command("icd-scan");
    let nameless = Script::layer("nameless").with(Quirk::Refuses(CL_LAYER_NAME)).at("load", Act::Print("noise".into()));
    world.use_layers([Script::layer("a"), Script::layer("crashes").at("load", Act::Crash), nameless]);
    let mocks = world.path("mocks").display().to_string();
    let expected = format!(
        "{mocks}/libnameless.so:\n\tCL_LAYER_API_VERSION: 100\n{mocks}/liba.so:\n\tCL_LAYER_API_VERSION: 100\n\tCL_LAYER_NAME: a\n"
    );
    assert_eq!(world.command("cllayerinfo").ok(), expected);
}

fn cllayerinfo_prints_what_ocl_icds_does(world: &World) {
    world.command("icd-scan");
    world.install(Script::new("driver"));
    world.use_layers([
        Script::layer("a").old_style(),
        Script::layer("b").old_style().with(Quirk::Refuses(CL_LAYER_NAME)),
    ]);
    let theirs = Command::new(needs::tools().join("ocl-icd/bin/cllayerinfo")).ok();
    assert_eq!((theirs.lines().count(), world.command("cllayerinfo").ok()), (5, theirs));
}

fn real_drivers_are_reported(world: &World) {
    on_own_loader(world);
    for (driver, icd) in [(needs::POCL_3, 1), (needs::POCL_7, 2)] {
        let report = scan(world.set("OCL_ICD_VENDORS", driver.path()), &["--json"]).expect_code(0).json();
        let platform = &report["platforms"][0];
        assert_eq!(
            (&platform["icd"], &platform["devices"][0]["type"], &platform["devices"][0]["uuid"]),
            (&json!(icd), &json!("cpu"), &json!(null))
        );
    }
}
