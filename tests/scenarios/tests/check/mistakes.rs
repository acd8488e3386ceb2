//! The mistakes of a move to ICD 2, each planted in the reference driver and in PoCL by `tests/programs/check`.

use crate::results::*;
use scenarios::{needs::POCL_7, *};

scenarios![
    each_mistake_in_the_reference_driver_fails_its_rule: HEADERS,
    each_mistake_in_pocl_fails_its_rule: HEADERS & POCL_7,
    a_failed_rule_shows_the_drivers_words_and_how_to_repeat_it: HEADERS,
];

#[derive(Clone, Default)]
struct Mistake {
    rule: &'static str,
    /// What the finding has to say.
    seen: String,
    /// For the shim, without the `SHIM_` in their names.
    variables: Vec<(&'static str, String)>,
    /// The other rules that the mistake reaches in the reference driver.
    also: &'static [&'static str],
    needs_compiler: bool,
}

fn mistake(kind: &str, rule: &'static str, seen: &str) -> Mistake {
    Mistake { rule, seen: seen.into(), ..Mistake::default() }.with("MISTAKE", kind)
}

fn mistake_in(kind: &str, function: &str, rule: &'static str) -> Mistake {
    mistake(kind, rule, function).with("FUNCTION", function)
}

impl Mistake {
    fn with(mut self, variable: &'static str, value: impl ToString) -> Self {
        self.variables.push((variable, value.to_string()));
        self
    }

    /// Only in a call whose argument at `position`, masked, has this value. `variant` is how `check` names that call.
    fn when(mut self, (position, mask, value): (usize, u64, u64), variant: &str) -> Self {
        self.seen += &format!(" ({variant}");
        self.with("WHEN", format!("{position} {mask} {value}"))
    }

    fn also(self, also: &'static [&'static str]) -> Self {
        Mistake { also, ..self }
    }

    fn plant(&self, world: &World) {
        for variable in ["FUNCTION", "OTHER", "OUTPUT", "WHEN"] {
            world.unset(&format!("SHIM_{variable}"));
        }
        for (variable, value) in &self.variables {
            world.set(&format!("SHIM_{variable}"), value);
        }
    }
}

fn objects_without_data() -> Vec<Mistake> {
    let bare = |function, rule| mistake_in("bare", function, rule);
    let event = |function, position| bare(function, "objects.command-event").with("OUTPUT", position);
    let callback = |function, position| mistake_in("callback", function, "objects.callback").with("OUTPUT", position);
    let flag = |position, flag| (position, flag, flag);
    let default_queue = (1, 0xFFFF, CL_QUEUE_DEVICE_DEFAULT.into());
    vec![
        bare("clCreateCommandQueueWithPropertiesKHR", "objects.queue"),
        bare("clCreateProgramWithILKHR", "objects.program"),
        bare("clCreateSubDevicesEXT", "objects.sub-device").with("OUTPUT", 3),
        event("clEnqueueSignalSemaphoresKHR", 6),
        event("clEnqueueWaitSemaphoresKHR", 6),
        event("clEnqueueMemcpyINTEL", 7),
        event("clEnqueueMemFillINTEL", 7),
        event("clEnqueueMigrateMemINTEL", 6),
        event("clEnqueueMigrateMemObjectEXT", 6),
        event("clEnqueueMigrateMemObjects", 6),
        event("clEnqueueAcquireExternalMemObjectsKHR", 5),
        event("clEnqueueReadBuffer", 8).when((2, 1, 0), "non-blocking"),
        event("clEnqueueReadBuffer", 8).when((2, 1, 1), "blocking"),
        event("clEnqueueMarkerWithWaitList", 3).when((1, 1, 1), "behind a user event"),
        // The reference driver's sub-buffers inherit from their parent.
        bare("clCreateBuffer", "objects.buffer")
            .when(flag(1, CL_MEM_USE_HOST_PTR), "CL_MEM_USE_HOST_PTR")
            .also(&["objects.sub-buffer"]),
        bare("clCreateBuffer", "objects.buffer").when(flag(1, CL_MEM_ALLOC_HOST_PTR), "CL_MEM_ALLOC_HOST_PTR"),
        bare("clGetCommandQueueInfo", "objects.queried")
            .with("OUTPUT", 3)
            .when(default_queue, "CL_QUEUE_DEVICE_DEFAULT"),
        bare("clCreateBuffer", "objects.buffer").when(flag(1, CL_MEM_HOST_NO_ACCESS), "CL_MEM_HOST_NO_ACCESS"),
        callback("clSetEventCallback", 2),
        Mistake { needs_compiler: true, ..callback("clBuildProgram", 4) },
        mistake("lazy-device", "objects.lazy-device", "CL_CONTEXT_DEVICES before any device is listed"),
        mistake("early-device", "objects.early-device", "listed before the data was set"),
        mistake_in("thread-local", "clCreateBuffer", "objects.threads"),
        mistake_in("race", "clCreateUserEvent", "objects.threads"),
    ]
}

fn broken_handshakes() -> Vec<Mistake> {
    let wrong = |kind, function, other, rule| mistake_in(kind, function, rule).with("OTHER", other);
    let everywhere = |function, other| wrong("wrong-everywhere", function, other, "icd2.effects");
    vec![
        wrong("wrong-function", "clFlush", "clFinish", "icd2.addresses"),
        wrong("wrong-function", "clReleaseEvent", "clRetainEvent", "icd2.addresses").also(&["icd2.effects"]),
        // The shim wraps this other function, so its address is in no table.
        wrong("wrong-function", "clGetKernelInfo", "clGetCommandQueueInfo", "icd2.addresses"),
        everywhere("clReleaseMemObject", "clRetainMemObject"),
        everywhere("clEnqueueWriteBuffer", "clEnqueueReadBuffer"),
        everywhere("clFinish", "clFlush"),
        everywhere("clWaitForEvents", "clUnloadPlatformCompiler"),
        mistake("empty-table", "icd2.old-table", "the table holds the tags and no function"),
        mistake_in("empty-slot", "clCreateSubBuffer", "icd2.old-table"),
        mistake_in("table-needs-data", "clCreateBuffer", "icd2.old-loader"),
        wrong("wrong-slot", "clFinish", "clFlush", "icd2.old-loader"),
        mistake_in("remembers-data", "clCreateSubBuffer", "icd2.data-again"),
        mistake("refuses-again", "icd2.data-again", "gave CL_INVALID_OPERATION"),
        mistake("aborts-again", "icd2.data-again", "SIGABRT while in clIcdSetPlatformDispatchDataKHR"),
        mistake("stale-device", "icd2.data-again", "clGetDeviceIDs (after the data was set again)"),
    ]
}

/// Builds the shim, and returns its path.
fn shim_over(world: &World, driver: impl AsRef<std::ffi::OsStr>) -> String {
    let lent = workspace().join("tests/programs/check/lent_extensions.c");
    world.set("SHIM_DRIVER", driver);
    let flags = [lent.to_str().unwrap(), "-shared", "-fPIC", "-ldl"];
    world.compile("cc", "check/shim.c", "libshim.so", &flags).to_str().unwrap().into()
}

fn each_mistake_in_the_reference_driver_fails_its_rule(world: &World) {
    let shim = shim_over(world, reference_driver());
    assert_eq!(failed(&check(world, &[&shim])), [""; 0]);
    for mistake in [objects_without_data(), broken_handshakes()].concat().iter().filter(|found| !found.needs_compiler) {
        mistake.plant(world);
        let rules = check(world, &["--only", &quick_rules_and(world, mistake.rule), &shim]);
        assert_eq!(failed(&rules), [&[mistake.rule], mistake.also].concat(), "{:?}", mistake.variables);
        assert_contains(detail(&rules, mistake.rule), &[&mistake.seen]);
    }
}

/// Whatever else PoCL gets wrong, and whether or not it mends that, each rule gains just this finding.
fn each_mistake_in_pocl_fails_its_rule(world: &World) {
    let shim = shim_over(world, POCL_7.path());
    let mistakes = [objects_without_data(), broken_handshakes()].concat();
    let run = |only: &str| check(world, &["--timeout", "300", "--only", only, &shim]);
    let sound = run(&mistakes.iter().map(|mistake| mistake.rule).collect::<Vec<_>>().join(","));
    for mistake in mistakes {
        let before = row(&sound, "id", mistake.rule);
        assert!(!before["findings"].to_string().contains(&mistake.seen), "{before:#}");
        mistake.plant(world);
        let rules = run(mistake.rule);
        assert_eq!(failed(&rules), [mistake.rule], "{:?}", mistake.variables);
        assert_contains(detail(&rules, mistake.rule), &[&mistake.seen]);
    }
}

fn a_failed_rule_shows_the_drivers_words_and_how_to_repeat_it(world: &World) {
    let built = shim_over(world, reference_driver());
    let shim = world.copy(built.as_ref(), "it's a folder/libshim.so");
    let arguments = ["check", "--only", "icd2.data-again", "--junit", "out.xml", shim.to_str().unwrap()];
    let repeat = || {
        let text = scan(world, &arguments).expect_code(1).stdout;
        let command = text.lines().find_map(|line| line.trim_start().strip_prefix("repeat:")).unwrap();
        (std::process::Command::new("sh").args(["-c", &format!("exec {command}")]).run(), text)
    };

    world.set("SHIM_MISTAKE", "aborts-again");
    let (repeated, text) = repeat();
    assert_contains(&text, &["printed:  shim: the dispatch data is set already"]);
    assert_contains(&world.read("out.xml"), &["<system-err>shim: the dispatch data is set already", "--in-process"]);
    assert_eq!((repeated.code, &*repeated.stderr), (None, "shim: the dispatch data is set already\n"));

    world.set("SHIM_MISTAKE", "refuses-again");
    assert_contains(&repeat().0.expect_code(1).stdout, &["error   icd2.data-again", "gave CL_INVALID_OPERATION"]);
}
