use scenarios::every_slot::{assert_all_arrived, calls};
use scenarios::*;
use std::ptr::{null, null_mut};
use std::{ffi::CStr, process::Command};

scenarios![
    every_slot_gets_its_arguments_on_icd1_and_icd2,
    every_slot_gets_its_arguments_under_a_layer,
    every_slot_gets_its_arguments_beside_a_driver_that_lacks_it,
    a_null_handle_gets_its_types_error,
    a_missing_function_is_an_invalid_operation,
    a_table_ends_at_unreadable_memory_or_at_data,
    a_table_goes_on_past_its_declared_version,
    a_slot_bound_to_the_loader_reaches_the_drivers_own_symbol,
    a_slot_bound_to_the_programs_stub_reaches_the_drivers_own_symbol,
    a_slot_bound_under_its_core_name_does_not_end_the_table,
    a_slot_may_hold_a_global_function_of_the_drivers_backend,
    a_table_of_no_known_platform_is_used_as_it_is,
    malformed_icd2_platforms_are_skipped_with_their_reasons,
    null_means_the_default_platform,
    an_unknown_platform_in_the_properties_is_refused_unread,
    empty_lists_are_invalid_values,
    extension_functions_come_from_their_platform_or_by_suffix,
    the_loader_keeps_some_names_to_itself,
];

fn every_slot(world: &World, arguments: &[&str]) -> String {
    Command::new(world.program("every_slot", &[])).args(arguments).ok()
}

fn every_slot_gets_its_arguments_on_icd1_and_icd2(world: &World) {
    // Sorting moves both ICD 2 platforms after their tables have been handed out.
    world.install(Script::new("a").icd2().counting(0, 0));
    world.install(Script::new("b"));
    world.install(Script::new("c").icd2().counting(1, 0));
    assert_all_arrived(world, &every_slot(world, &[]), &["c", "b", "a"]);
}

fn every_slot_gets_its_arguments_under_a_layer(world: &World) {
    world.install(Script::new("a"));
    world.install(Script::new("b").icd2());
    world.use_layers([Script::new("layer").with(Quirk::Intercepts("*".into()))]);
    assert_all_arrived(world, &every_slot(world, &[]), &["a", "b"]);
    for name in slot_names().map(|name| name.to_str().unwrap()).filter(|name| *name != "clUnloadCompiler") {
        assert!(world.events(&[name]).contains(&format!("layer:{name}")), "{name} went past the layer");
    }
}

fn lacking_most(script: Script) -> Script {
    let needed = ["clGetPlatformInfo", "clGetDeviceIDs", "clGetExtensionFunctionAddressForPlatform"];
    slot_names().map(|name| name.to_str().unwrap()).filter(|name| !needed.contains(name)).fold(script, Script::lacking)
}

fn every_slot_gets_its_arguments_beside_a_driver_that_lacks_it(world: &World) {
    world.install(Script::new("a"));
    world.install(Script::new("b").icd2());
    world.install(lacking_most(Script::new("poor")).lacking("clEchoMOCK"));
    assert_all_arrived(world, &every_slot(world, &[]), &["a", "b"]);
}

fn a_null_handle_gets_its_types_error(world: &World) {
    macro_rules! first_types {
        ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => { [$(&[$(stringify!($type)),*] as &[&str]),*] };
    }
    let types = each_function!(first_types);
    world.install(Script::new("a"));
    let (stdout, mut refused) = (every_slot(world, &["null"]), 0);
    for call in calls(&stdout) {
        let error = match (call.function, types[call.slot()][0]) {
            ("clCreateContext", _) | (_, "cl_device_id") => CL_INVALID_DEVICE,
            ("clWaitForEvents", _) | (_, "cl_event") => CL_INVALID_EVENT,
            (_, "cl_context") => CL_INVALID_CONTEXT,
            (_, "cl_command_queue") => CL_INVALID_COMMAND_QUEUE,
            (_, "cl_mem") => CL_INVALID_MEM_OBJECT,
            (_, "cl_sampler") => CL_INVALID_SAMPLER,
            (_, "cl_program") => CL_INVALID_PROGRAM,
            (_, "cl_kernel") => CL_INVALID_KERNEL,
            _ => continue,
        };
        call.assert_refused(error);
        refused += 1;
    }
    // The seven functions that take a platform, and the two that take properties, reach the driver.
    assert_eq!((refused, world.events(&["echo"]).len()), (SLOT_COUNT - every_slot::NOT_FORWARDED - 9, 9));
}

/// Asserts that the slots of each platform are forwarded where `works` says so, and refused elsewhere.
fn assert_reach(world: &World, platforms: usize, works: impl Fn(&str, usize) -> bool) {
    let stdout = every_slot(world, &[]);
    let (calls, arrived) = (calls(&stdout), world.events(&["echo"]));
    assert_eq!(calls.len(), platforms * (SLOT_COUNT - every_slot::NOT_FORWARDED));
    for call in calls {
        assert_eq!(arrived.iter().any(|echo| echo == call.echo), works(call.platform, call.slot()), "{}", call.echo);
        if !works(call.platform, call.slot()) {
            call.assert_refused(CL_INVALID_OPERATION);
        }
    }
}

fn a_missing_function_is_an_invalid_operation(world: &World) {
    world.install(lacking_most(Script::new("one")).with(Quirk::PointsAtData("clGetDeviceIDs".into())));
    world.install(lacking_most(Script::new("two").icd2()).with(Quirk::PointsAtData("clGetDeviceIDs".into())));
    assert_reach(world, 2, |_, slot| {
        [slot::clGetPlatformInfo.index(), slot::clGetExtensionFunctionAddressForPlatform.index()].contains(&slot)
    });
}

fn a_table_ends_at_unreadable_memory_or_at_data(world: &World) {
    world.install(Script::new("edge").declaring("1.2", 123));
    world.install(Script::new("data").declaring("1.2", 123).with(Quirk::DataAfterTable));
    world.install(Script::new("overstated").declaring("3.0", 123));
    assert_reach(world, 3, |_, slot| slot < 123);
}

fn a_table_goes_on_past_its_declared_version(world: &World) {
    world.install(Script::new("modest").declaring("1.1", 149).lacking("clCreatePipe").with(Quirk::DataAfterTable));
    world.install(Script::new("unreadable").declaring("?", 149).lacking("clCreatePipe"));
    assert_reach(world, 2, |_, slot| slot < 149 && slot != slot::clCreatePipe.index());
}

fn a_slot_bound_to_the_loader_reaches_the_drivers_own_symbol(world: &World) {
    // The mock exports the first of these, and not the second.
    let bound = |script: Script| {
        script.with(Quirk::Interposed("clRetainDevice".into())).with(Quirk::Interposed("clFinish".into()))
    };
    world.install(bound(Script::new("one")));
    world.install(bound(Script::new("two").icd2()));
    world.install(bound(Script::new("understated").declaring("1.1", SLOT_COUNT)));
    assert_reach(world, 3, |_, slot| slot != slot::clFinish.index());
}

fn a_slot_bound_to_the_programs_stub_reaches_the_drivers_own_symbol(world: &World) {
    world.install(Script::new("a").with(Quirk::Interposed("clRetainDevice".into())));
    assert_eq!(Command::new(world.program("host", &["-DRETAIN", "-fno-pic", "-no-pie"])).ok(), "a\nretained: 0\n");
    assert_eq!(world.events(&["clRetainDevice"]), ["a:clRetainDevice"]);
}

fn a_slot_bound_under_its_core_name_does_not_end_the_table(world: &World) {
    let alias = Quirk::Aliases("clRetainDeviceEXT".into(), "clRetainDevice".into());
    world.install(Script::new("a").declaring("1.1", SLOT_COUNT).with(alias));
    let loader = world.load();
    let results = [loader.cl.clRetainDeviceEXT, loader.cl.clReleaseDevice].map(|call| unsafe { call(loader.object()) });
    assert_eq!(results, [CL_SUCCESS; 2]);
    assert_eq!(world.events(&["clRetainDevice", "clReleaseDevice"]), ["a:clRetainDevice", "a:clReleaseDevice"]);
}

fn a_slot_may_hold_a_global_function_of_the_drivers_backend(world: &World) {
    let backend = std::ffi::CString::new(world.mock(Script::new("backend")).to_str().unwrap()).unwrap();
    assert!(!unsafe { libc::dlopen(backend.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) }.is_null());
    world.install(Script::new("shim").unexported("clRetainDevice").with(Quirk::Interposed("clRetainDevice".into())));
    let loader = Loader::open_locally(&world.loader_path());
    assert_eq!(unsafe { (loader.cl.clRetainDevice)(loader.object()) }, CL_SUCCESS);
    assert_eq!(world.events(&["clRetainDevice"]), ["backend:clRetainDevice"]);
}

fn a_table_of_no_known_platform_is_used_as_it_is(world: &World) {
    extern "system" fn finish(_: cl_command_queue) -> cl_int {
        42
    }
    world.install(Script::new("a").lacking("clFlush"));
    let (cl, mut table) = (world.load().cl, [0; SLOT_COUNT]);
    table[slot::clFinish.index()] = finish as *const () as usize;
    let mut object = table.as_ptr();
    let queue = (&raw mut object).cast();
    assert_eq!(
        unsafe { [(cl.clFinish)(queue), (cl.clFinish)(queue), (cl.clFlush)(queue)] },
        [42, 42, CL_INVALID_OPERATION]
    );
}

fn malformed_icd2_platforms_are_skipped_with_their_reasons(world: &World) {
    const SET_DATA: &str = "clIcdSetPlatformDispatchDataKHR";
    let icd2 = |name| Script::new(name).icd2();
    world.install(icd2("first-tag").with(Quirk::TaggedOnlyAt(slot::clGetPlatformIDs.index())));
    world.install(icd2("second-tag").with(Quirk::TaggedOnlyAt(slot::clUnloadCompiler.index())));
    world.install(icd2("no-setter").lacking(SET_DATA));
    world.install(icd2("no-getter").lacking("clIcdGetFunctionAddressForPlatformKHR"));
    world.install(icd2("refuses").failing(SET_DATA, CL_OUT_OF_HOST_MEMORY));
    world.install(icd2("forgets").with(Quirk::DropsDispatchData));
    world.install(Script { extensions: "cl_khr_icd_unloadable".into(), ..icd2("unlisted") });
    world.install(icd2("good"));
    assert_eq!(world.set("OCL_ICD_LOG", "warn").names(), ["good"]);
    let reasons = [
        "only one of the two",
        "lacks clIcdSet",
        "lacks clIcdGetFunction",
        "CL_OUT_OF_HOST_MEMORY",
        "did not store",
        "not list",
    ];
    assert_contains(&world.output(), &reasons);
}

fn context_from_type(loader: &Loader, properties: *const cl_context_properties) -> Result<cl_context, query::Error> {
    query::create(|status| unsafe {
        (loader.cl.clCreateContextFromType)(properties, CL_DEVICE_TYPE_CPU, None, null_mut(), status)
    })
}

fn null_means_the_default_platform(world: &World) {
    world.install(Script::new("a"));
    world.install(Script::new("b").counting(1, 1));
    let no_default = Err(query::Error::Refused(Status(CL_INVALID_PLATFORM)));
    for (number, expected) in
        [("", Ok("b")), ("1", Ok("a")), ("2", no_default), ("-1", no_default), ("first", no_default)]
    {
        let loader = world.set("OCL_ICD_DEFAULT_PLATFORM", number).load();
        assert_eq!(loader.default_platform().string(CL_PLATFORM_NAME), expected.map(Vec::from));
        for properties in [null(), [0].as_ptr(), [CL_CONTEXT_INTEROP_USER_SYNC, 1, 0].as_ptr()] {
            let owner = context_from_type(&loader, properties)
                .map(|_| world.events(&["clCreateContextFromType"]).pop().unwrap());
            assert_eq!(owner, expected.map(|name| format!("{name}:clCreateContextFromType")));
        }
        loader.close();
    }
}

fn an_unknown_platform_in_the_properties_is_refused_unread(world: &World) {
    world.install(Script::new("a"));
    let (loader, refused) = (world.load(), Err(query::Error::Refused(Status(CL_INVALID_PLATFORM))));
    for properties in [[CL_CONTEXT_PLATFORM, 0, 0], [CL_CONTEXT_PLATFORM, 0x1238, 0]] {
        let (cl, properties) = (loader.cl, properties.as_ptr());
        assert_eq!(context_from_type(&loader, properties), refused);
        assert_eq!(
            query::create(|status| unsafe {
                (cl.clCreateContext)(properties, 1, &loader.object(), None, null_mut(), status)
            }),
            refused
        );
        assert_eq!(
            unsafe { (cl.clGetGLContextInfoKHR)(properties, 0, 0, null_mut(), null_mut()) },
            CL_INVALID_PLATFORM
        );
    }
}

fn empty_lists_are_invalid_values(world: &World) {
    let (cl, mut status, mut count) = (world.load().cl, 0, 9);
    unsafe {
        (cl.clCreateContext)(null(), 0, &null_mut(), None, null_mut(), &mut status);
        let listings =
            [(cl.clGetPlatformIDs)(0, null_mut(), null_mut()), (cl.clGetPlatformIDs)(0, &mut null_mut(), &mut count)];
        assert_eq!(
            [status, (cl.clWaitForEvents)(0, &null_mut()), (cl.clWaitForEvents)(1, null()), listings[0], listings[1]],
            [CL_INVALID_VALUE; 5]
        );
        assert_eq!(((cl.clGetPlatformIDs)(0, null_mut(), &mut count), count), (CL_PLATFORM_NOT_FOUND_KHR, 0));
        assert_eq!((cl.clUnloadCompiler)(), CL_SUCCESS);
    }
}

/// The name of the mock that offers a function.
fn owner(address: usize) -> Option<&'static str> {
    (address != 0).then(|| {
        unsafe { CStr::from_ptr(function_at::<extern "system" fn() -> *const c_char>(address)()) }.to_str().unwrap()
    })
}

fn extension_functions_come_from_their_platform_or_by_suffix(world: &World) {
    let offering = |name, suffix: &str| Script {
        suffix: suffix.into(),
        ..Script::new(name).with(Quirk::Offers("clFooACME".into()))
    };
    world.install(offering("a", ""));
    world.install(Script { suffix: "ACME".into(), ..Script::new("b").counting(2, 0) });
    world.install(offering("c", "ACME"));
    world.install(offering("d", "ACME").icd2().counting(1, 0));
    let loader = world.load();
    let owners: Vec<_> =
        loader.platforms().into_iter().map(|platform| owner(loader.address_for(platform, c"clFooACME"))).collect();
    assert_eq!(owners, [None, Some("d"), Some("a"), Some("c")]);
    assert_eq!([c"clFooACME", c"clBarACME"].map(|name| owner(loader.address(name))), [Some("d"), None]);
}

fn the_loader_keeps_some_names_to_itself(world: &World) {
    world.install(Script {
        suffix: "KHR".into(),
        ..Script::new("a").icd2().with(Quirk::Offers("clRetainDeviceEXT".into()))
    });
    let loader = world.load();
    let both = |name| [loader.address(name), loader.address_for(loader.platforms()[0], name)];
    assert_eq!(both(c"clRetainDeviceEXT"), [loader.cl.clRetainDeviceEXT as usize; 2]);
    for name in
        [c"clIcdGetPlatformIDsKHR", c"clIcdSetPlatformDispatchDataKHR", c"clIcdGetFunctionAddressForPlatformKHR"]
    {
        assert_eq!(both(name), [0, 0]);
    }
    assert!(unsafe { (loader.cl.clGetExtensionFunctionAddress)(null()) }.is_null());
}
