use scenarios::*;
use std::ptr::{null, null_mut};

scenarios![
    select_orders_the_drivers_and_opens_no_other,
    disable_adds_up_and_beats_select,
    a_driver_is_named_by_its_file_or_its_library,
    the_environment_beats_the_users_file,
    a_broken_settings_file_is_ignored_and_explained,
    devices_are_hidden_by_type_name_or_uuid,
    hidden_devices_stay_out_of_lists_and_contexts,
    the_order_counts_only_visible_devices,
];

const SETTINGS: &str = "config/OpenCL/loader.json";

fn select_orders_the_drivers_and_opens_no_other(world: &World) {
    for (name, gpus) in [("amd", 2), ("intel", 0), ("nvidia", 0), ("nvidia-new", 1)] {
        world.install(Script::new(name).counting(gpus, 1));
    }
    world.set("OCL_ICD_FILENAMES", world.mock(Script::new("listed")));
    assert_eq!(world.set("OCL_ICD_SELECT", "NV*, amd,").names(), ["nvidia-new", "nvidia", "amd"]);
    assert_eq!(world.events(&["load"]), ["amd:load", "nvidia-new:load", "nvidia:load"]);
}

fn disable_adds_up_and_beats_select(world: &World) {
    for name in ["bad", "worse"] {
        world.install(Script::new(name).at("load", Act::Crash));
    }
    world.install(Script::new("good"));
    world.write(SETTINGS, "\u{feff}{\r\n  \"disable\": [\"worse\"]\r\n}\r\n");
    assert_eq!(world.set("OCL_ICD_DISABLE", "bad").set("OCL_ICD_SELECT", "*").names(), ["good"]);
}

fn a_driver_is_named_by_its_file_or_its_library(world: &World) {
    world.register(
        "vendors/acme.icd",
        world.mock_from(&artifacts().join("libmock.so"), "mocks/libgpu.so.1.2", Script::new("a")),
    );
    for (pattern, count) in
        [("acme", 1), ("ACME.icd", 1), ("libgpu", 1), ("libgpu.so.1.2", 1), ("*gpu*", 1), ("gpu", 0), ("acm", 0)]
    {
        assert_eq!(world.set("OCL_ICD_SELECT", pattern).names().len(), count, "{pattern}");
    }
}

fn the_environment_beats_the_users_file(world: &World) {
    world.install(Script::new("a"));
    world.install(Script::new("b").counting(1, 0));
    world.install(Script::new("c"));
    world.write(SETTINGS, r#"{"select": ["*"], "disable": ["c"], "sort": "none", "default_platform": 1}"#);
    assert_eq!(world.names(), ["a", "b"]);
    assert_eq!(Loader::name(world.load().default_platform()), "b");
    assert_eq!(world.set("OCL_ICD_PLATFORM_SORT", "devices").names(), ["b", "a"]);
    assert_eq!(world.set("OCL_ICD_SELECT", "a,c").names(), ["a"]);
}

fn a_broken_settings_file_is_ignored_and_explained(world: &World) {
    world.install(Script::new("a"));
    world.write(SETTINGS, "{\"disable\": [\"a\"],\n\"sort\": 3}");
    assert_eq!(world.set("OCL_ICD_LOG", "warn").names(), ["a"]);
    world.write(SETTINGS, r#"{"disable": ["a"], "selcet": []}"#);
    assert_eq!(world.names().len(), 0);
    assert_contains(
        &world.output(),
        &["loader.json is ignored: \"sort\": invalid type", "line 2", "unknown key \"selcet\""],
    );
}

fn install_devices(world: &World) {
    let gpu = |name, first| Device {
        uuid: [first, 0xCD, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
        ..Device::new(name, CL_DEVICE_TYPE_GPU)
    };
    world.install(Script::new("a").having(&[
        gpu("Acme Big", 0xAB),
        gpu("Acme Small ", 0x12),
        Device::new("Host", CL_DEVICE_TYPE_CPU),
    ]));
    world.install(Script::new("b").icd2().having(&[Device::new("Signal", CL_DEVICE_TYPE_ACCELERATOR)]));
}

fn device_names(platform: icd_scan::Platform, device_type: cl_device_type) -> Vec<String> {
    let name =
        |device| String::from_utf8(platform.device_string(device, CL_DEVICE_NAME).unwrap()).unwrap().trim().to_owned();
    platform.devices(device_type).unwrap_or_default().into_iter().map(name).collect()
}

fn devices_are_hidden_by_type_name_or_uuid(world: &World) {
    install_devices(world);
    for (patterns, expected) in [
        ("GPU", &["Acme Big,Acme Small"][..]),
        ("accelerator, cpu", &["Host", "Signal"]),
        ("all", &["Acme Big,Acme Small,Host", "Signal"]),
        ("*small", &["Acme Small"]),
        ("abc", &["Acme Big"]),
        ("GPU-12cd0203-0405-0607-0809-0a0b0c0d0e0f", &["Acme Small"]),
        // A UUID of zeros is none.
        ("0000", &[]),
        ("Acme", &[]),
    ] {
        let loader = Loader::open_locally(&world.copy(&world.loader_path(), &format!("{patterns}/libOpenCL.so.1")));
        world.set("OCL_ICD_VISIBLE_DEVICES", patterns);
        let seen: Vec<_> = loader
            .platforms()
            .into_iter()
            .map(|platform| device_names(platform, CL_DEVICE_TYPE_ALL).join(","))
            .collect();
        assert_eq!(seen, expected, "{patterns}");
    }
}

fn hidden_devices_stay_out_of_lists_and_contexts(world: &World) {
    install_devices(world);
    world.write(SETTINGS, r#"{"visible_devices": ["*small"]}"#);
    let loader = world.load();
    let (cl, platform) = (loader.cl, loader.platforms()[0]);
    assert_eq!(device_names(platform, CL_DEVICE_TYPE_DEFAULT), ["Acme Small"]);
    assert_eq!(platform.devices(CL_DEVICE_TYPE_CPU), Err(query::Error::Refused(Status(CL_DEVICE_NOT_FOUND))));
    assert_eq!(
        unsafe { (cl.clGetDeviceIDs)(platform.id(), CL_DEVICE_TYPE_GPU, 0, null_mut(), null_mut()) },
        CL_INVALID_VALUE
    );
    let context = |device_type| {
        query::create(|status| unsafe { (cl.clCreateContextFromType)(null(), device_type, None, null_mut(), status) })
    };
    assert_eq!(context(CL_DEVICE_TYPE_CPU), Err(query::Error::Refused(Status(CL_DEVICE_NOT_FOUND))));
    context(CL_DEVICE_TYPE_ALL).unwrap();
    assert_eq!(world.events(&["context", "clCreateContextFromType"]), ["a:context [1]"]);
}

fn the_order_counts_only_visible_devices(world: &World) {
    world.install(Script::new("a").counting(2, 1));
    world.install(Script::new("b").counting(0, 2));
    assert_eq!(world.set("OCL_ICD_VISIBLE_DEVICES", "cpu").names(), ["b", "a"]);
}
