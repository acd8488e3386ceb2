//! Broken machines. Each scenario takes the report's advice, and asks a real program whether that has helped.

use crate::machine::{MOUNTS, Machine, SETPRIV, shell, system_libraries};
use crate::support::*;
use scenarios::*;
use std::fs;

scenarios![
    a_healthy_machine_gets_no_warning_and_no_change: MOUNTS & POCL_3 & RUSTICL & CLOVER & DEBIAN_LOADER,
    a_machine_with_no_driver_is_told_what_to_install: MOUNTS,
    fix_registers_a_driver_where_debians_loader_looks: MOUNTS & DEBIAN_LOADER,
    a_crash_under_debians_loader_is_mended_and_the_undo_works: MOUNTS & DEBIAN_LOADER,
    edits_that_debians_loader_ignores_are_named: MOUNTS & DEBIAN_LOADER,
    a_driver_for_all_is_tried_beside_those_that_are_disabled: MOUNTS & DEBIAN_LOADER,
    a_file_that_debians_loader_cannot_read_is_rewritten: MOUNTS & DEBIAN_LOADER,
    trials_load_drivers_in_the_order_of_debians_loader: MOUNTS & DEBIAN_LOADER,
    a_driver_of_nixos_is_kept_across_an_upgrade: MOUNTS,
    a_read_only_temporary_folder_leads_to_another: MOUNTS & SETPRIV,
    a_node_that_an_acl_closes_leads_to_setfacl: MOUNTS & SETPRIV & SETFACL,
    a_compiler_without_the_c_librarys_files_names_their_package: MOUNTS & POCL_3,
    a_step_that_needs_root_is_printed_and_not_taken: MOUNTS & DEBIAN_LOADER & SETPRIV,
    a_closed_device_node_leads_to_its_group: MOUNTS & SETPRIV,
    a_closed_folder_or_file_leads_to_chmod: MOUNTS & SETPRIV,
    a_cache_that_cannot_be_written_leads_to_a_variable: MOUNTS & SETPRIV,
    an_absent_node_is_named_with_the_containers_flag: MOUNTS,
    a_gpu_with_no_driver_is_named_with_its_package: MOUNTS,
    rusticl_is_switched_on_for_the_gpu_that_is_there: MOUNTS,
    a_driver_that_has_moved_to_a_newer_release_is_found: MOUNTS,
    a_variable_that_hides_a_registration_is_blamed: MOUNTS,
    an_unversioned_name_that_leads_to_another_loader_is_named: MOUNTS & DEBIAN_LOADER,
    a_second_pocl_is_seen_to_lose_its_device: MOUNTS & POCL_3 & POCL_7,
    a_compiler_without_its_headers_is_quoted: MOUNTS & POCL_3,
    the_report_needs_no_proc: MOUNTS,
    sudo_leaves_nothing_of_roots_in_the_users_home: MOUNTS,
];

needs! {
    SETFACL: "setfacl" = Program("setfacl");
}

const NONE: [&str; 0] = [];

fn a_healthy_machine_gets_no_warning_and_no_change(world: &World) {
    let machine = Machine::with_debians_drivers(world);
    for (name, library) in
        [("pocl", "libpocl.so.2"), ("mesa", "libMesaOpenCL.so.1"), ("rusticl", "libRusticlOpenCL.so.1")]
    {
        machine.register(name, library);
    }
    for is_debians_loader in [false, true] {
        if is_debians_loader {
            machine.use_debians_loader();
        }
        let report = report(world, 0);
        assert_eq!((alarms(&report), &report["programs"]["is_ocl_loader"]), (vec![], &(!is_debians_loader).into()));
        assert_eq!(column(&report["platforms"], "name"), world.names());
        assert_eq!(report["platforms"][0]["devices"][0]["kernel"], "ran");
        let text = scan(world, &[]).stdout;
        assert!(text.lines().count() <= 15 && !text.contains("fix:"), "{text}");
        assert_contains(&scan(world, &["fix", "--yes"]).expect_code(0).stdout, &["nothing to fix"]);
        assert_eq!(
            (fs::read_dir("/etc/OpenCL/vendors").unwrap().count(), world.path("home/.config").exists()),
            (3, false)
        );
    }
}

fn a_machine_with_no_driver_is_told_what_to_install(world: &World) {
    Machine::bare(world);
    fs::write("/etc/os-release", "ID=debian\n").unwrap();
    assert_problem(&report(world, 1), "no driver", "no_driver", "is registered", "apt install pocl-opencl-icd");
    scan(world, &["fix", "--yes"]).expect_code(1);
}

fn install_nvidia(world: &World) {
    let library = system_libraries().join("libnvidia-opencl.so.1");
    world.mock_from(&artifacts().join("libmock.so"), library.to_str().unwrap(), gpu("nv"));
}

fn fix_registers_a_driver_where_debians_loader_looks(world: &World) {
    Machine::bare(world).use_debians_loader();
    install_nvidia(world);
    assert_contains(
        &scan(world, &["fix", "--yes"]).expect_code(0).stdout,
        &["add --system", "undo: icd-scan remove --system"],
    );
    assert_eq!((world.names(), alarms(&report(world, 0))), (vec!["nv".into()], vec![]));
}

fn a_crash_under_debians_loader_is_mended_and_the_undo_works(world: &World) {
    let machine = Machine::bare(world);
    machine.use_debians_loader();
    machine.register("bad", world.mock(gpu("bad").at("load", Act::Crash)));
    assert_contains(&scan(world, &["fix", "--yes"]).expect_code(1).stdout, &["Nothing was changed"]);
    machine.register("good", world.mock(gpu("good")));
    let before = world.read("/etc/OpenCL/vendors/bad.icd");
    assert_eq!(first_command(&report(world, 1), "bad"), "icd-scan remove --system bad");

    let printed = scan(world, &["fix", "--yes"]).expect_code(0).stdout;
    assert_eq!(world.names(), ["good"]);
    assert_eq!(world.read("/etc/OpenCL/vendors/bad.disabled"), before);
    let undo = printed.split_once("undo: ").unwrap().1.split_once("\n\n").unwrap().0;
    shell(undo);
    assert_eq!(world.read("/etc/OpenCL/vendors/bad.icd"), before);
}

fn edits_that_debians_loader_ignores_are_named(world: &World) {
    let machine = Machine::bare(world);
    machine.use_debians_loader();
    machine.register("unwanted", world.mock(gpu("unwanted")));
    scan(world, &["disable", "unwanted"]).expect_code(0);
    scan(world, &["add", "--name", "mine", world.mock(gpu("mine")).to_str().unwrap()]).expect_code(0);

    let report = report(world, 0);
    assert_eq!((column(&report["platforms"], "name"), world.names()), (vec!["unwanted"], vec!["unwanted".into()]));
    assert_problem(&report, "unwanted", "other_loader", "ignores that", "icd-scan run -- PROGRAM");
    shell(first_command(&report, "mine"));
    assert!(world.names().contains(&"mine".into()));
    let preview = scan(world, &["--json", "--select", "mine"]).expect_code(0).json();
    assert_eq!(column(&preview["platforms"], "name"), ["mine"]);
}

fn a_driver_for_all_is_tried_beside_those_that_are_disabled(world: &World) {
    let machine = Machine::bare(world);
    machine.register("old", world.mock(gpu("old").at("load", Act::Clash)));
    let new = world.mock(gpu("new").at("load", Act::Clash));
    let new = new.to_str().unwrap();
    scan(world, &["add", "--replace", new]).expect_code(0);
    assert_contains(&scan(world, &["add", "--system", new]).expect_code(1).stderr, &["to replace old with it"]);

    machine.use_debians_loader();
    assert_problem(&report(world, 0), "old", "other_loader", "ignores that", "which then get no device");
    scan(world, &["disable", "--system", "old"]).expect_code(0);
    scan(world, &["add", "--system", new]).expect_code(1);
    scan(world, &["add", "--system", "--replace", new]).expect_code(0);
    assert_eq!(world.names(), ["new"]);
}

fn a_file_that_debians_loader_cannot_read_is_rewritten(world: &World) {
    Machine::bare(world).use_debians_loader();
    world.write("/etc/OpenCL/vendors/dos.icd", format!("{}\r\n", world.mock(gpu("dos")).display()));
    let report = report(world, 1);
    assert_eq!((&report["programs"]["usable"], world.names()), (&false.into(), vec![]));
    assert!(scan(world, &[]).stdout.ends_with("Programs will find no usable device.\n"));
    shell(first_command(&report, "dos"));
    assert_eq!(world.names(), ["dos"]);
}

fn a_step_that_needs_root_is_printed_and_not_taken(world: &World) {
    let machine = Machine::bare(world);
    machine.use_debians_loader();
    install_nvidia(world);
    let ran = machine.as_nobody("icd-scan fix --yes").expect_code(1);
    assert_contains(&ran.stdout, &["fix: sudo ", "--system", "Nothing was changed"]);
    assert_eq!(world.names(), NONE);
}

/// Runs the first command that the report offers to nobody for `subject`, as sudo would.
fn take_advice_as_root(machine: &Machine, subject: &str, cause: &str) {
    let report = machine.as_nobody("icd-scan --json").json();
    assert_contains(row(&report["problems"], "subject", subject)["cause"].as_str().unwrap(), &[cause]);
    shell(&first_command(&report, subject).replace("sudo ", ""));
}

fn a_closed_device_node_leads_to_its_group(world: &World) {
    let machine = Machine::bare(world);
    shell("groupadd accelerators && mknod -m 660 /dev/frob0 c 1 3 && chgrp accelerators /dev/frob0");
    machine.register("frob", gated(world, "/opt/libfrob.so", "frob", r#"can_open("/dev/frob0",O_RDWR)"#, &[]));
    assert_eq!(machine.as_nobody("./host").stdout, "");
    take_advice_as_root(&machine, "frob", "/dev/frob0 is for the group accelerators");
    assert_eq!(machine.as_nobody("./host").stdout, "frob\n");
}

fn a_closed_folder_or_file_leads_to_chmod(world: &World) {
    let machine = Machine::bare(world);
    world.write("/opt/data/firmware.bin", "");
    machine.register("d", gated(world, "/opt/d/libd.so", "d", r#"can_open("/opt/data/firmware.bin",O_RDONLY)"#, &[]));
    shell("chmod 700 /etc/OpenCL/vendors /opt/d && chmod 600 /etc/OpenCL/vendors/d.icd /opt/data/firmware.bin");
    take_advice_as_root(&machine, "/etc/OpenCL/vendors", "has the mode 0700");
    take_advice_as_root(&machine, "d", "d.icd has the mode 0600");
    take_advice_as_root(&machine, "d", "/opt/d has the mode 0700");
    take_advice_as_root(&machine, "d", "firmware.bin has the mode 0600");
    assert_eq!(machine.as_nobody("./host").stdout, "d\n");
}

fn a_cache_that_cannot_be_written_leads_to_a_variable(world: &World) {
    let machine = Machine::bare(world);
    machine.register("d", gated(world, "/opt/libd.so", "d", "can_make_cache()", &[]));
    let report = machine.as_nobody("HOME=/usr icd-scan --json").expect_code(1).json();
    assert_problem(&report, "d", "no_platform", "its cache in /usr, which you have no permission", "XDG_CACHE_HOME");
    let line = format!("export TMPDIR=$HOME HOME=/usr; {}; ./host", first_command(&report, "d"));
    assert_eq!(machine.as_nobody(&line).stdout, "d\n");
}

fn an_absent_node_is_named_with_the_containers_flag(world: &World) {
    let machine = Machine::bare(world);
    world.write("/run/.containerenv", "");
    machine.register("amd", gated(world, "/opt/rocm/lib/libamdocl64.so", "amd", r#"can_open("/dev/kfd",O_RDWR)"#, &[]));
    assert_problem(
        &report(world, 1),
        "amd",
        "no_platform",
        "/dev/kfd, which does not exist in this container",
        "--device /dev/kfd",
    );
}

fn a_gpu_with_no_driver_is_named_with_its_package(world: &World) {
    let machine = Machine::bare(world);
    fs::write("/etc/os-release", "ID=debian\n").unwrap();
    machine.register("cpu", world.mock(Script::new("cpu")));
    // A server's management chip is no GPU to compute on.
    machine.add_gpu("0000:03:00.0", "0x1a03", Some("ast"));
    assert_eq!(alarms(&report(world, 0)), NONE);
    machine.add_gpu("0000:00:02.0", "0x8086", Some("i915"));
    let subject = "the Intel GPU at 0000:00:02.0";
    assert_problem(&report(world, 0), subject, "gpu_without_driver", "i915", "apt install intel-opencl-icd");
}

fn rusticl_is_switched_on_for_the_gpu_that_is_there(world: &World) {
    let machine = Machine::bare(world);
    machine.add_gpu("0000:01:00.0", "0x1002", Some("amdgpu"));
    let needs = r#"getenv("RUSTICL_ENABLE")&&strstr(getenv("RUSTICL_ENABLE"),"radeonsi")"#;
    machine.register("rusticl", gated(world, "/opt/libRusticlOpenCL.so.1", "radeon", needs, &[]));
    assert_eq!(first_command(&report(world, 1), "rusticl"), "export RUSTICL_ENABLE=radeonsi");
    assert_eq!(alarms(&report(world.set("RUSTICL_ENABLE", "radeonsi"), 0)), NONE);
}

fn a_driver_that_has_moved_to_a_newer_release_is_found(world: &World) {
    let machine = Machine::bare(world);
    machine.register("acme", "/opt/acme-1.2/lib/libacme.so");
    for release in ["1.9", "1.10"] {
        gated(world, format!("/opt/acme-{release}/lib/libacme.so"), "acme", "1", &[]);
    }
    assert_eq!(first_command(&report(world, 1), "acme"), "icd-scan add /opt/acme-1.10/lib/libacme.so");
    scan(world, &["fix", "--yes"]).expect_code(0);
    assert_eq!((world.names(), alarms(&report(world, 0))), (vec!["acme".into()], vec![]));
}

fn a_variable_that_hides_a_registration_is_blamed(world: &World) {
    Machine::bare(world).register("gpu", world.mock(gpu("gpu")));
    world.install(Script::new("cpu"));
    for variable in ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"] {
        let report = report(world.set(variable, world.path("vendors")), 0);
        assert_eq!(
            (alarms(&report), first_command(&report, variable)),
            (vec![variable], &*format!("unset {variable}"))
        );
        world.unset(variable);
    }
}

fn an_unversioned_name_that_leads_to_another_loader_is_named(world: &World) {
    Machine::bare(world);
    world.register("home/.config/OpenCL/vendors/mine.icd", world.mock(gpu("mine")));
    let link = system_libraries().join("libOpenCL.so");
    shell(&format!("rm -f prefix/lib/libOpenCL.so {} && ldconfig -X", link.display()));
    let missing = report(world, 0);
    assert_problem(&missing, "libOpenCL.so", "unversioned_loader", "is missing", "ln -s");
    assert_eq!(alarms(&missing), NONE);

    shell(&format!("ln -s libOpenCL.so.1.0.0 {}", link.display()));
    let astray = report(world, 0);
    assert_problem(&astray, "libOpenCL.so", "unversioned_loader", "get no device", "link");
    assert_eq!(alarms(&astray), ["libOpenCL.so"]);
}

fn a_second_pocl_is_seen_to_lose_its_device(world: &World) {
    let machine = Machine::with_debians_drivers(world);
    machine.register("a", needs::POCL_3.path());
    machine.register("b", needs::POCL_7.path());
    let report = report(world, 0);
    // Two PoCLs may one day get on. The report must then say that too.
    let devices: usize =
        report["platforms"].as_array().unwrap().iter().map(|it| it["devices"].as_array().unwrap().len()).sum();
    assert_eq!(alarms(&report), if devices == 2 { vec![] } else { vec!["a and b"] });
    assert_eq!(column(&report["platforms"], "name"), world.names());
}

fn a_compiler_without_its_headers_is_quoted(world: &World) {
    Machine::with_debians_drivers(world).register("pocl", "libpocl.so.2");
    fs::remove_dir_all("/usr/share/pocl/include").unwrap();
    let report = report(world, 1);
    assert_problem(&report, "pocl", "kernel_fails", "file not found", "reinstall");
    assert_eq!(report["programs"]["working_devices"], 0);
}

fn the_report_needs_no_proc(world: &World) {
    Machine::bare(world).register("d", world.mock(gpu("d")));
    shell("mount -t tmpfs t /proc");
    let report = serde_json::from_str(&shell("icd-scan --json")).unwrap();
    assert_eq!((alarms(&report), column(&report["platforms"], "driver")), (vec![], vec!["d"]));
}

fn sudo_leaves_nothing_of_roots_in_the_users_home(world: &World) {
    let machine = Machine::bare(world);
    machine.register("d", gated(world, "/opt/libd.so", "d", "can_make_cache()", &[]));
    machine.register("bad", gated(world, "/opt/libbad.so", "bad", "(abort(),0)", &[]));
    // The driver's cache goes to root's own home, which must be thrown away too.
    shell("mount -t tmpfs t /root");
    world.set("HOME", world.path("home-of-nobody")).set("SUDO_UID", "65534");
    scan(world, &["fix", "--yes"]).expect_code(0);
    assert_eq!(shell("find home-of-nobody -user root"), "");
    assert_eq!(machine.as_nobody("./host").stdout, "d\n");
}

fn trials_load_drivers_in_the_order_of_debians_loader(world: &World) {
    let machine = Machine::bare(world);
    machine.use_debians_loader();
    let old = with_own_helper(world, "old", "1", 0);
    let helper = old.with_file_name("libhelper.so.1");
    let also_old = gated(world, "old/libalso.so", "also", "1", &[helper.to_str().unwrap(), "-Wl,-rpath,$ORIGIN"]);
    let drivers = [("a", with_own_helper(world, "young", "helper()", 1)), ("b", old), ("c", also_old)];
    let mut losses = 0;
    // The folder lists its files by their age, so the young driver is last in one of these, whatever its name.
    for order in [[0, 1, 2], [2, 1, 0]] {
        shell("rm -f /etc/OpenCL/vendors/*");
        order.iter().for_each(|&at| machine.register(drivers[at].0, &drivers[at].1));
        if world.names().contains(&"young".into()) {
            continue;
        }
        losses += 1;
        let outcome = scan(world, &["fix", "--yes", "--json"]).expect_code(1).json();
        let problem = &outcome["report"]["problems"][0];
        assert_contains(problem["cause"].as_str().unwrap(), &["load in the wrong order", "one of b and c"]);
        assert_eq!((&outcome["steps"], shell("ls /etc/OpenCL/vendors").lines().count()), (&serde_json::json!([]), 3));
        assert_contains(&shell(&format!("{}; ./host", problem["offers"][0]["command"].as_str().unwrap())), &["young"]);
    }
    assert_eq!(losses, 1);
}

fn a_driver_of_nixos_is_kept_across_an_upgrade(world: &World) {
    let _machine = Machine::bare(world);
    for release in ["six", "seven"] {
        shell("rm -rf /opt/store");
        let library = gated(world, format!("/opt/store/{release}/libacme.so"), release, "1", &[]);
        world.register("/run/opengl-driver/etc/OpenCL/vendors/acme.icd", library);
        if release == "six" {
            scan(world, &["fix", "--yes"]).expect_code(0);
        }
        assert_eq!(world.names(), [release]);
    }
}

fn a_read_only_temporary_folder_leads_to_another(world: &World) {
    let machine = Machine::bare(world);
    machine.register("d", gated(world, "/opt/libd.so", "d", "can_make_scratch()", &[]));
    shell("mkdir /opt/tmp && mount -t tmpfs -o ro t /opt/tmp");
    let report = machine.as_nobody("TMPDIR=/opt/tmp icd-scan --json").expect_code(1).json();
    assert_problem(&report, "d", "no_platform", "temporary folder /opt/tmp, which is read-only", "export TMPDIR=");
    let line = format!("export TMPDIR=/opt/tmp; {}; ./host", first_command(&report, "d"));
    assert_eq!(machine.as_nobody(&line).stdout, "d\n");
}

fn a_node_that_an_acl_closes_leads_to_setfacl(world: &World) {
    let machine = Machine::bare(world);
    shell("mknod -m 666 /dev/frob0 c 1 3 && setfacl -m u:nobody:- /dev/frob0");
    machine.register("frob", gated(world, "/opt/libfrob.so", "frob", r#"can_open("/dev/frob0",O_RDWR)"#, &[]));
    take_advice_as_root(&machine, "frob", "/dev/frob0 has an ACL that refuses you");
    assert_eq!(machine.as_nobody("./host").stdout, "frob\n");
}

fn a_compiler_without_the_c_librarys_files_names_their_package(world: &World) {
    Machine::with_debians_drivers(world).register("pocl", "libpocl.so.2");
    fs::write("/etc/os-release", "ID=debian\n").unwrap();
    shell(&format!("cd {}; rm crti.o libm.so libm.a libc.so libc.a", system_libraries().display()));
    assert_problem(&report(world, 1), "pocl", "kernel_fails", "development files", "apt install libc6-dev");
}
