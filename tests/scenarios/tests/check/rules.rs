//! Every rule, both ways: a sound mock passes it, and a mock with just that defect fails it.

use crate::check::{check, detail, failed, with_status};
use scenarios::{Quirk::*, *};
use std::collections::BTreeSet;

scenarios![
    sound_drivers_pass_every_rule,
    each_defect_fails_its_rule_and_no_other,
    every_way_of_making_an_object_is_examined
];

const ACQUIRE: &str = "clEnqueueAcquireExternalMemObjectsKHR";
const RELEASE: &str = "clEnqueueReleaseExternalMemObjectsKHR";
const PLATFORM_IDS: &str = "clIcdGetPlatformIDsKHR";

fn sound() -> Script {
    let device = Device {
        uuid: [7; 16],
        extensions: "cl_khr_device_uuid cl_khr_subgroups cl_khr_external_memory".into(),
        ..Device::new("d", CL_DEVICE_TYPE_GPU)
    };
    Script::new("a").having(&[device]).with(Offers(ACQUIRE.into())).with(Offers(RELEASE.into()))
}

fn every_rule(world: &World) -> BTreeSet<String> {
    column(&scan(world, &["check", "--list", "--json"]).json()["rules"], "id").into_iter().map(String::from).collect()
}

fn sound_drivers_pass_every_rule(world: &World) {
    let mut passed = BTreeSet::new();
    for script in [
        sound(),
        sound().icd2().unloadable(),
        Script { platforms: 2, ..sound() },
        sound().declaring("1.1", 89).counting(0, 1),
    ] {
        world.install(script);
        let rules = check(world, &[]);
        assert_eq!(failed(&rules), [""; 0], "{rules:#}");
        passed.extend(with_status(&rules, &["passed"]).into_iter().map(String::from));
    }
    assert_eq!(passed, every_rule(world));
}

/// The rule about objects, and each function that it must examine.
const WAYS: &[(&str, &str)] = &[
    ("device", "clGetDeviceIDs"),
    ("sub-device", "clCreateSubDevices"),
    ("context", "clCreateContext clCreateContextFromType"),
    ("queue", "clCreateCommandQueue clCreateCommandQueueWithProperties"),
    ("buffer", "clCreateBuffer clCreateBufferWithProperties"),
    ("sub-buffer", "clCreateSubBuffer"),
    ("image", "clCreateImage clCreateImage2D clCreateImage3D clCreateImageWithProperties"),
    ("pipe", "clCreatePipe"),
    ("sampler", "clCreateSampler clCreateSamplerWithProperties"),
    (
        "program",
        "clCreateProgramWithSource clCreateProgramWithBinary clCreateProgramWithIL clCreateProgramWithBuiltInKernels",
    ),
    ("linked-program", "clLinkProgram"),
    ("kernel", "clCreateKernel clCreateKernelsInProgram"),
    ("cloned-kernel", "clCloneKernel"),
    ("user-event", "clCreateUserEvent"),
    (
        "queried",
        "clGetContextInfo clGetCommandQueueInfo clGetMemObjectInfo clGetEventInfo clGetSamplerInfo clGetProgramInfo clGetKernelInfo",
    ),
];

fn defects() -> Vec<(&'static str, Script, &'static str)> {
    let (one, two) = (|quirk| sound().with(quirk), |quirk| sound().icd2().with(quirk));
    let (unloadable, no_info_export) = (|| sound().unloadable(), || sound().unexported("clGetPlatformInfo"));
    vec![
        ("entry.loads", sound().at("load", Act::Exit), "status 7"),
        ("entry.functions", sound().unexported("clGetExtensionFunctionAddress"), "not exported"),
        ("entry.functions", sound().lacking(PLATFORM_IDS).unexported(PLATFORM_IDS), PLATFORM_IDS),
        ("entry.khronos", sound().lacking(PLATFORM_IDS), "only exported"),
        ("entry.ocl-icd", no_info_export(), "neither"),
        ("entry.platforms", sound().failing(PLATFORM_IDS, CL_INVALID_OPERATION), "CL_INVALID_OPERATION"),
        ("entry.platforms", one(FirstPlatformIs(0)), "counts 1, of which 0"),
        ("entry.arguments", one(IgnoresBadArguments), "gave CL_SUCCESS"),
        ("entry.repeatable", one(NewPlatformEachTime), "then"),
        ("entry.devices", sound().failing("clGetDeviceIDs", CL_INVALID_VALUE), "CL_INVALID_VALUE"),
        ("platform.lists-icd", Script { extensions: "cl_khr_icd2".into(), ..sound() }, "cl_khr_icd2"),
        ("platform.suffix", one(Refuses(CL_PLATFORM_ICD_SUFFIX_KHR)), "CL_INVALID_VALUE"),
        ("platform.suffix", one(Answers(CL_PLATFORM_ICD_SUFFIX_KHR, b"ACME".into())), "NUL"),
        ("platform.versions", one(Answers(CL_DEVICE_VERSION, b"OpenCL 3.1x\0".into())), "CL_DEVICE_VERSION"),
        ("icd2.tags", two(TaggedOnlyAt(0)), "only clGetPlatformIDs"),
        ("icd2.tags", two(TaggedOnlyAt(31)), "only clUnloadCompiler"),
        ("icd2.functions", sound().icd2().lacking("clIcdSetPlatformDispatchDataKHR"), "clIcdSet"),
        (
            "icd2.extension-version",
            two(Answers(CL_PLATFORM_EXTENSIONS_WITH_VERSION, mock_script::name_version("cl_khr_icd", 1))),
            "1.0",
        ),
        ("icd2.core-functions", sound().icd2().lacking("clSVMFree"), "NULL: clSVMFree"),
        ("icd2.unknown-name", two(ResolvesAnyName), "resolves"),
        ("icd2.invalid-platform", two(AcceptsAnyPlatform), "forged"),
        ("objects.platform", two(DropsDispatchData), "dispatch data 0x0"),
        ("objects.command-event", two(BareObjectFrom("clEnqueueFillImage".into())), "clEnqueueFillImage"),
        ("table.core", sound().lacking("clGetKernelSuggestedLocalWorkSize"), "NULL: clGetKernelSuggestedLocalWorkSize"),
        ("table.core", one(PointsAtData("clFlush".into())), "outside code: clFlush"),
        ("table.core", sound().declaring("3.1", 149), "readable end"),
        ("table.extensions", sound().lacking("clGetKernelSubGroupInfoKHR"), "clGetKernelSubGroupInfoKHR"),
        ("table.optional", sound().lacking("clUnloadCompiler"), "clUnloadCompiler"),
        ("table.optional", sound().icd2().lacking("clSetCommandQueueProperty"), "clSetCommandQueueProperty"),
        ("table.binding", one(Interposed("clFlush".into())), "clFlush"),
        ("extensions.functions", sound().lacking(RELEASE), RELEASE),
        ("extensions.uuid", one(Answers(CL_DEVICE_UUID_KHR, vec![1; 17])), "17 bytes"),
        ("extensions.uuid", one(Answers(CL_DEVICE_LUID_KHR, vec![1; 4])), "4 bytes"),
        ("extensions.uuid", one(Unsteady(CL_DRIVER_UUID_KHR)), "changed"),
        ("kernel.runs", one(KernelComputesNothing), "wrote 0"),
        ("kernel.runs", sound().failing("clBuildProgram", CL_BUILD_PROGRAM_FAILURE), "CL_BUILD_PROGRAM_FAILURE"),
        ("kernel.work-group-size", one(KernelWorkGroupSize(257)), "257 for the kernel"),
        ("conduct.silent", sound().at("load", Act::Print("hello".into())), "hello"),
        ("conduct.no-callback", sound().at(PLATFORM_IDS, Act::CallLoader), "called the loader"),
        ("conduct.exits", sound().at("unload", Act::Crash), "exiting"),
        ("conduct.unloads", unloadable().at(PLATFORM_IDS, Act::StayMapped), "still mapped"),
        (
            "conduct.unloads",
            unloadable().at(PLATFORM_IDS, Act::StayMapped).at(PLATFORM_IDS, Act::StartThread),
            "thread",
        ),
        ("conduct.unloads", unloadable().at("load", Act::Clash), "loaded again"),
    ]
}

fn each_defect_fails_its_rule_and_no_other(world: &World) {
    let first_way = |(kind, ways): &(&str, &'static str)| {
        let way = ways.split(' ').next().unwrap();
        (&*format!("objects.{kind}").leak(), sound().icd2().with(BareObjectFrom(way.into())), way)
    };
    let mut proved = BTreeSet::new();
    for (id, script, seen) in defects().into_iter().chain(WAYS.iter().map(first_way)) {
        world.install(script);
        world.write("mocks/journal", "");
        let rules = check(world, &[]);
        assert_eq!(failed(&rules), [id], "{seen}");
        assert_contains(detail(&rules, id), &[seen]);
        proved.insert(id.to_owned());
    }
    assert_eq!(proved, every_rule(world));
}

fn every_way_of_making_an_object_is_examined(world: &World) {
    let listed = WAYS.iter().flat_map(|(kind, ways)| ways.split(' ').map(move |way| (*kind, way)));
    // The old barrier and the old wait have no event.
    let has_event =
        |name: &&str| name.starts_with("clEnqueue") && !["clEnqueueBarrier", "clEnqueueWaitForEvents"].contains(name);
    let core =
        slot_names().zip(CORE_SINCE).filter(|(_, since)| since.is_some()).map(|(name, _)| name.to_str().unwrap());
    for (number, (kind, way)) in listed.chain(core.filter(has_event).map(|way| ("command-event", way))).enumerate() {
        world.install(Script { is_icd2: number % 2 == 0, ..sound().with(BareObjectFrom(way.into())) });
        let id = format!("objects.{kind}");
        let rules = check(world, &["--only", &id]);
        assert_eq!(failed(&rules), [&id], "{way}");
        assert_contains(detail(&rules, &id), &[&format!("the object from {way} ")]);
    }
}
