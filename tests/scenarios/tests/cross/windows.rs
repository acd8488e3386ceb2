use scenarios::every_slot::assert_all_arrived;
use scenarios::*;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

scenarios![
    the_x86_64_dll_is_a_drop_in: MINGW_64 & STD_WINDOWS_64,
    the_x86_dll_is_a_drop_in_with_stdcall: MINGW_32 & STD_WINDOWS_32,
    under_wine_every_slot_reaches_drivers_from_the_registry: MINGW_64 & STD_WINDOWS_64 & WINE,
    under_wine_the_command_registers_reports_checks_and_disables: MINGW_64 & STD_WINDOWS_64 & WINE,
];

const GCC: &str = "x86_64-w64-mingw32-gcc";
const VENDORS: &str = r"HKEY_LOCAL_MACHINE\SOFTWARE\Khronos\OpenCL\Vendors";

fn make(goal: &str, architecture: &str) -> PathBuf {
    crate::build(&format!("{architecture}-pc-windows-gnu"), Command::new("make").arg(goal))
}

fn assert_is_a_drop_in(dll: &Path, architecture: &str) {
    let headers = Command::new(format!("{architecture}-w64-mingw32-objdump")).arg("-p").arg(dll).ok();
    let table = headers.split_once("[Ordinal/Name Pointer] Table\n").unwrap().1;
    let exports: Vec<_> = table.lines().map_while(|line| line.split_whitespace().last()).collect();
    let list = std::fs::read_to_string(workspace().join("loader/link/generated/OpenCL.def")).unwrap();
    let mut expected: Vec<_> = list.lines().filter_map(|line| line.strip_prefix("  ")).collect();
    expected.sort_unstable();
    assert_eq!((exports.len(), exports), (124, expected));

    let imports: Vec<_> =
        headers.lines().filter_map(|line| line.trim().strip_prefix("DLL Name: ")).map(str::to_lowercase).collect();
    let is_always_loaded = |name: &String| {
        ["kernel32", "ntdll", "msvcrt", "advapi32", "api-ms-win-core-synch"].iter().any(|n| name.starts_with(n))
    };
    assert!(imports.iter().all(is_always_loaded), "{imports:?}");

    let resources = Command::new(format!("{architecture}-w64-mingw32-windres"))
        .arg("-i")
        .arg(dll)
        .args(["-J", "coff", "-O", "rc"])
        .ok();
    assert_contains(&resources, &["FILEVERSION 3, 1, 0, 0"]);
}

fn the_x86_64_dll_is_a_drop_in(_: &World) {
    assert_is_a_drop_in(&make("windows", "x86_64").join("OpenCL.dll"), "x86_64");
}

fn the_x86_dll_is_a_drop_in_with_stdcall(world: &World) {
    let built = make("windows-x86", "i686");
    assert_is_a_drop_in(&built.join("OpenCL.dll"), "i686");
    // The C compiler works out each function's suffix for itself, and must find it in the import library.
    world.compile(
        "i686-w64-mingw32-gcc",
        "every_slot.c",
        "every_slot.exe",
        &[built.join("libOpenCL.a").to_str().unwrap()],
    );

    // rustc gives a function that suffix, within the DLL, only if it compiled it as stdcall with that many bytes.
    let symbols = Command::new("i686-w64-mingw32-nm").arg(built.join("OpenCL.dll")).ok();
    let list = std::fs::read_to_string(workspace().join("loader/link/generated/OpenCL-x86.def")).unwrap();
    let decorated = list.lines().filter_map(|line| line.strip_prefix("  "));
    assert_eq!(decorated.filter(|name| symbols.contains(&format!(" T _{name}\n"))).count(), 124);
}

/// A Wine prefix in the world, with this project's DLL and command in `app`.
struct Wine<'a> {
    world: &'a World,
    built: PathBuf,
}

impl<'a> Wine<'a> {
    fn start(world: &'a World) -> Self {
        let wine = Wine { world, built: make("windows", "x86_64") };
        // Without `opencl=n`, Wine would run its own OpenCL.dll.
        world.set("WINEDLLOVERRIDES", "mscoree,mshtml=;winedbg.exe=d;winemenubuilder.exe=d;opencl=n");
        world.set("WINEPREFIX", world.path("wine")).set("WINEDEBUG", "-all").set("LC_ALL", "C.UTF-8");
        // A server that outlives each program, and holds none of their pipes.
        std::fs::create_dir(world.path("wine")).unwrap();
        for command in [&["wineserver", "--persistent=60"][..], &["wine", "wineboot", "--init"]] {
            let status =
                Command::new(command[0]).args(&command[1..]).stdout(Stdio::null()).stderr(Stdio::null()).status();
            assert!(status.unwrap().success());
        }
        for file in ["OpenCL.dll", "icd-scan.exe"] {
            world.copy(&wine.built.join(file), &format!("app/{file}"));
        }
        let shim = "wine/drive_c/windows/system32/bcryptprimitives.dll";
        if !world.path(shim).exists() {
            world.compile(GCC, "process_prng.c", shim, &["-shared", "-ladvapi32"]);
        }
        wine
    }

    /// Returns its Windows path, which has spaces and letters beyond ASCII.
    fn mock(&self, script: Script) -> String {
        let file = self.world.mock_from(
            &self.built.join("mock.dll"),
            &format!("mocks/pilote é 駆 {}.dll", script.name),
            script,
        );
        format!("Z:{}", file.display()).replace('/', "\\")
    }

    /// Each value is a name, and its data as a `.reg` file spells it.
    fn set_values(&self, key: &str, values: &[(&str, &str)]) {
        let lines: Vec<_> =
            values.iter().map(|(name, data)| format!("\"{}\"={data}", name.replace('\\', "\\\\"))).collect();
        let text = format!("\u{feff}Windows Registry Editor Version 5.00\r\n\r\n[{key}]\r\n{}\r\n", lines.join("\r\n"));
        self.world.write("values.reg", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        self.run(&["reg", "import", "values.reg"]).expect_code(0);
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        Command::new("wine").args(arguments).run()
    }

    fn every_slot(&self) -> String {
        self.world.compile(
            GCC,
            "every_slot.c",
            "app/every_slot.exe",
            &[self.built.join("libOpenCL.a").to_str().unwrap()],
        );
        self.world.write("mocks/journal", "");
        self.run(&["app/every_slot.exe"]).expect_code(0).stdout
    }
}

impl Drop for Wine<'_> {
    fn drop(&mut self) {
        Command::new("wineserver").arg("--kill").run();
        Command::new("wineserver").arg("--wait").run();
    }
}

fn under_wine_every_slot_reaches_drivers_from_the_registry(world: &World) {
    const ON: &str = "dword:00000000";
    let wine = Wine::start(world);
    let [one, two, off, typed] =
        [Script::new("1"), Script::new("2").icd2().unloadable(), Script::new("off"), Script::new("typed")]
            .map(|s| wine.mock(s));
    let (huge, long_name) = (format!("\"{}\"", "x".repeat(200_000)), "n".repeat(16_000));
    let junk = [
        ("A:\\huge.dll", &*huge),
        ("C:\\dangling.dll", ON),
        (&long_name, ON),
        (&off, "dword:00000001"),
        (&typed, "\"0\""),
    ];
    wine.set_values(VENDORS, &[&junk[..], &[(&one, ON), (&two, ON)]].concat());
    // Wine's processes have high integrity, so this must have no effect.
    world.set("OCL_ICD_DISABLE", "*");
    assert_all_arrived(world, &wine.every_slot(), &["1", "2"]);

    let [top, low] = ["a-top", "b-low"].map(|name| wine.mock(Script::new(name).with(Quirk::Intercepts("*".into()))));
    wine.set_values(
        r"HKEY_LOCAL_MACHINE\SOFTWARE\Khronos\OpenCL\Layers",
        &[(&top, "dword:00000009"), (&low, "dword:00000002")],
    );
    assert_all_arrived(world, &wine.every_slot(), &["1", "2"]);
    let stops = ["a-top:clDeinitLayer", "b-low:clDeinitLayer"];
    assert_eq!(
        world.events(&["clFinish", "clDeinitLayer"]),
        [&["a-top:clFinish", "b-low:clFinish"].repeat(2)[..], &stops].concat()
    );

    world.compile(GCC, "unload.c", "app/unload.exe", &[]);
    world.write("mocks/journal", "");
    let unloaded = wine.run(&["app/unload.exe", "OpenCL.dll", &one, &two, &top]).expect_code(0).stdout;
    assert_eq!(
        (&*unloaded, world.events(&["clDeinitLayer"])),
        ("2 platform(s): gone stays gone gone\n", stops.map(String::from).into())
    );
}

fn under_wine_the_command_registers_reports_checks_and_disables(world: &World) {
    let wine = Wine::start(world);
    let scan = |arguments: &[&str]| wine.run(&[&["app/icd-scan.exe"], arguments].concat());
    let [cpu, gpu] = [Script::new("cpu"), Script::new("gpu").icd2().counting(1, 0)].map(|script| wine.mock(script));
    let crashes = wine.mock(Script::new("crashes").at("clIcdGetPlatformIDsKHR", Act::Crash));
    for library in [&cpu, &gpu] {
        scan(&["add", library]).expect_code(0);
    }
    assert_contains(&scan(&["add", &crashes]).expect_code(1).stderr, &["exception 0xC0000005"]);
    let report = scan(&[]).expect_code(0).stdout;
    assert_contains(
        &report,
        &["é 駆 gpu.dll", "ICD 2", "is ignored, because this process is privileged", "2 usable devices"],
    );
    assert_contains(&scan(&["check", &gpu]).expect_code(0).stdout, &["0 errors, 0 warnings", "passed  kernel.runs"]);
    scan(&["run", "--", "cmd", "/c", "exit 42"]).expect_code(42);

    scan(&["disable", "--system", "*cpu"]).expect_code(0);
    assert_all_arrived(world, &wine.every_slot(), &["gpu"]);
    for (settings, platforms) in
        [(r#"{"select": ["*gpu", "*"]}"#, &["gpu", "cpu"][..]), (r#"{"visible_devices": ["gpu"]}"#, &["gpu"])]
    {
        world.write("wine/drive_c/ProgramData/OpenCL/loader.json", settings);
        let listed = wine.every_slot();
        let mut seen: Vec<_> = every_slot::calls(&listed).iter().map(|call| call.platform).collect();
        seen.dedup();
        assert_eq!(seen, platforms);
    }
    scan(&["remove", "*gpu"]).expect_code(0);
    scan(&[]).expect_code(1);
}
