//! Starts each scenario as a child, and reports those that cannot run here as skipped.

use crate::{World, needs::Need};
use libtest_mimic::{Arguments, Failed, Trial};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, path::Path, path::PathBuf, thread};

const CHILD: &str = "OCL_TEST_SCENARIO";
/// Only there to end a hang.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Scenario {
    pub name: &'static str,
    pub run: fn(&World),
    pub needs: &'static [Need],
}

/// Lists a module's scenarios, each with what it needs. One that is left out shows as dead code.
#[macro_export]
macro_rules! scenarios {
    ($($name:ident $(: $($need:ident)&+)?),* $(,)?) => {
        pub const ALL: &[$crate::Scenario] = &[$($crate::Scenario {
            name: concat!(module_path!(), "::", stringify!($name)),
            run: $name,
            needs: &[$($({
                #[allow(unused_imports, reason = "a module may define needs of its own")]
                use $crate::needs::*;
                $need
            }),+)?],
        }),*];
    };
}

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The folder of the libraries and commands under test.
pub fn artifacts() -> PathBuf {
    let target = || env::current_exe().unwrap().ancestors().nth(3).unwrap().join("quick");
    env::var_os("OCL_TEST_ARTIFACTS").map_or_else(target, PathBuf::from)
}

pub fn run_scenarios(modules: &[&[Scenario]]) -> ExitCode {
    run_scenarios_within(PATIENCE, modules)
}

/// For scenarios that build or install something, and so need more than a minute.
pub fn run_scenarios_within(patience: Duration, modules: &[&[Scenario]]) -> ExitCode {
    let scenarios = modules.concat();
    if let Ok(name) = env::var(CHILD) {
        (scenarios.iter().find(|scenario| scenario.name == name).unwrap().run)(&World::enter());
        return ExitCode::SUCCESS;
    }
    let mut arguments = Arguments::from_args();
    // Many scenarios wait for a timeout, so one more than there are cores keeps those busy.
    arguments.test_threads.get_or_insert(thread::available_parallelism().map_or(1, usize::from) + 1);
    if !arguments.list && env::var_os("OCL_TEST_ARTIFACTS").is_none() {
        let status =
            Command::new("make").arg("quick").env("CARGO_TERM_QUIET", "true").current_dir(workspace()).status();
        assert!(status.unwrap().success(), "`make quick` failed");
    }
    let patience = match env::var("OCL_TEST_PATIENCE") {
        Ok(seconds) => Duration::from_secs(seconds.parse().expect("OCL_TEST_PATIENCE is a number of seconds")),
        Err(_) => patience,
    };
    let allows_skips = env::var_os("OCL_TEST_NO_SKIPS").is_none();
    let trial = |scenario: Scenario| match scenario.needs.iter().find(|need| !need.is_met()) {
        None => Trial::test(scenario.name, move || in_child(scenario.name, patience)),
        Some(need) => Trial::test(scenario.name, move || Err(format!("needs {}", need.what).into()))
            .with_kind(format!("skipped: needs {}", need.what))
            .with_ignored_flag(allows_skips),
    };
    libtest_mimic::run(&arguments, scenarios.into_iter().map(trial).collect()).exit_code()
}

fn in_child(name: &str, patience: Duration) -> Result<(), Failed> {
    let folder = tempfile::Builder::new().prefix("ocl-test").tempdir()?;
    let output = fs::File::options().create(true).append(true).open(folder.path().join("output"))?;
    let mut command = Command::new(env::current_exe()?);
    let steers = |name: &str| {
        ["OCL_ICD", "OPENCL_", "XDG_", "LD_", "CONDA_", "NO_COLOR", "CLICOLOR"].iter().any(|p| name.starts_with(p))
    };
    for (name, _) in env::vars_os().filter(|(name, _)| steers(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.env(CHILD, name).env("OCL_TEST_TOOLS", crate::needs::tools()).current_dir(folder.path()).process_group(0);
    let mut child = command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()?;
    let start = Instant::now();
    while child.try_wait()?.is_none() && start.elapsed() < patience {
        thread::sleep(Duration::from_millis(5));
    }
    let has_hung = child.try_wait()?.is_none();
    unsafe { libc::killpg(child.id() as i32, libc::SIGKILL) };
    let (status, output) = (child.wait()?, fs::read(folder.path().join("output"))?);
    if status.success() {
        return Ok(());
    }
    let ending = if has_hung { format!("still running after {patience:?}") } else { status.to_string() };
    Err(format!("{ending}\n{}", String::from_utf8_lossy(&output)).into())
}
