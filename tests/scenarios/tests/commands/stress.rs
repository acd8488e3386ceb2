//! The command, in a process that is treated badly.

use crate::support::*;
use scenarios::*;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::{fs, thread, time::Duration};

scenarios![
    an_ignored_sigchld_changes_nothing,
    a_suspended_command_blames_no_driver,
    a_killed_command_leaves_no_process_behind,
    what_a_driver_starts_ends_with_its_child,
    a_process_that_cannot_be_started_is_an_error: ROOT,
];

fn wait_until(holds: impl Fn() -> bool) {
    while !holds() {
        thread::sleep(Duration::from_millis(20));
    }
}

fn noted_processes() -> Vec<String> {
    fs::read_to_string("processes").unwrap_or_default().lines().map(str::to_owned).collect()
}

fn all_have_ended() -> bool {
    let has_ended =
        |id: &String| fs::read_to_string(format!("/proc/{id}/stat")).map_or(true, |stat| stat.contains(") Z"));
    noted_processes().iter().all(has_ended)
}

fn start(world: &World, needs: &str, timeout: &str) -> Child {
    world.register("vendors/d.icd", gated(on_own_loader(world), "libgate.so", "d", needs, &[]));
    world.command("icd-scan").args(["--json", "--timeout", timeout]).stdout(Stdio::piped()).spawn().unwrap()
}

fn signal(child: &Child, signal: i32) {
    // SAFETY: no preconditions.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

fn an_ignored_sigchld_changes_nothing(world: &World) {
    on_own_loader(world).install(gpu("good"));
    world.install(gpu("late").at("unload", Act::Crash));
    let mut command = world.command("icd-scan");
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            Ok(())
        })
    };
    assert_problem(&command.arg("--json").run().expect_code(0).json(), "late", "bad_exit", "SIGSEGV", "disable");
}

fn a_suspended_command_blames_no_driver(world: &World) {
    let command = start(world, "waits()", "5");
    wait_until(|| !noted_processes().is_empty());
    signal(&command, libc::SIGSTOP);
    thread::sleep(Duration::from_secs(6));
    signal(&command, libc::SIGCONT);
    // The command wakes first, and finds the driver still busy.
    thread::sleep(Duration::from_millis(200));
    world.write("go", "");
    let report: serde_json::Value = serde_json::from_slice(&command.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!((column(&report["drivers"], "verdict"), alarms(&report)), (vec!["ok"], vec![]));
}

fn a_killed_command_leaves_no_process_behind(world: &World) {
    let mut command = start(world, "(fork(),waits())", "600");
    wait_until(|| noted_processes().len() >= 2);
    signal(&command, libc::SIGKILL);
    command.wait().unwrap();
    wait_until(all_have_ended);
}

fn what_a_driver_starts_ends_with_its_child(world: &World) {
    let command = start(world, r#"(fork()?({while(access("processes",F_OK))usleep(1000);1;}):waits())"#, "600");
    assert!(command.wait_with_output().unwrap().status.success());
    wait_until(all_have_ended);
}

fn a_process_that_cannot_be_started_is_an_error(world: &World) {
    on_own_loader(world).install(gpu("d"));
    for most_processes in 1..=4 {
        let mut command = world.command("icd-scan");
        // The limit does not bind root, and it counts all of a user's processes, so this user has no others.
        command.uid(61_234).gid(61_234);
        let limit = libc::rlimit { rlim_cur: most_processes, rlim_max: most_processes };
        // SAFETY: `setrlimit` may be called between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::setrlimit(libc::RLIMIT_NPROC, &limit);
                Ok(())
            })
        };
        assert_contains(&command.run().expect_code(1).stderr, &["icd-scan: cannot start a process"]);
    }
}
