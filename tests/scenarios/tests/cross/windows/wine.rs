//! One scenario's Windows: a Wine prefix with the fake in System32, and this project's files in the folder `app`.

use super::machine::Machine;
use scenarios::needs::{self, Need};
use scenarios::*;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, fs::File};

needs! {
    WINDOWS: "wine, mingw, llvm, opencl-c-headers and Rust's x86_64-pc-windows-gnu" = Probe(can_run_windows);
    LLVM: "llvm" = Program("llvm-dlltool");
    WINE_10: "`tests/windows/install wine-10`" = Tool("windows-wine-10");
    INTEL_FOR_WINDOWS: "`tests/windows/install intel`" = Tool("windows-intel/Library/bin");
}

fn can_run_windows() -> bool {
    [needs::WINE, needs::MINGW_64, needs::STD_WINDOWS_64, needs::HEADERS, LLVM].iter().all(Need::is_met)
}

/// Without the `=n` part, Wine would run its own DLL whichever file it found.
const OVERRIDES: &str = "mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d;opencl,dxgi,bcryptprimitives=n";
const MEDIUM_INTEGRITY: &str = "0x2000";

pub struct Wine<'a> {
    world: &'a World,
    /// The target's folder of artifacts.
    pub built: PathBuf,
    /// The words that come before a command of Wine's.
    launcher: Vec<PathBuf>,
    /// System32, or SysWOW64 for 32-bit programs.
    system: &'static str,
}

/// What `platforms.exe` saw.
pub struct Listing {
    pub loader: String,
    pub platforms: Vec<String>,
    pub devices: Vec<String>,
    /// How often the fake was called.
    pub calls: usize,
    pub leftovers: Vec<String>,
}

pub fn make(goal: &str, architecture: &str) -> PathBuf {
    crate::build(&format!("{architecture}-pc-windows-gnu"), Command::new("make").arg(goal))
}

pub fn windows_path(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

impl<'a> Wine<'a> {
    /// For 64-bit programs. They start unelevated.
    pub fn start(world: &'a World) -> Self {
        let wine = Wine { world, built: make("windows-tests", "x86_64"), launcher: Vec::new(), system: "system32" };
        set_variables(world);
        wine.link_to_template();
        wine.boot();
        wine
    }

    /// For 32-bit programs on a 64-bit Windows.
    pub fn start_wow64(world: &'a World) -> Self {
        let launcher = vec![workspace().join("tests/windows/in-root"), WINE_10.path()];
        let wine = Wine { world, built: make("windows-tests-x86", "i686"), launcher, system: "syswow64" };
        set_variables(world);
        wine.create_prefix(&world.path("wine"));
        wine.boot();
        wine
    }

    fn create_prefix(&self, prefix: &Path) {
        self.detached(self.tool("wine").args(["wineboot", "--init"]).env("WINEPREFIX", prefix));
        self.tool("wineserver").arg("--wait").env("WINEPREFIX", prefix).ok();
    }

    /// A prefix is slow to make, so one is kept. Each scenario gets links to its files, and a copy of its registry.
    fn link_to_template(&self) {
        let version = self.tool("wine").arg("--version").ok();
        let template = self.built.join("tests").join(version.split_whitespace().next().unwrap());
        let turn = crate::take_turn();
        if !template.join("complete").exists() {
            self.create_prefix(&template);
            File::create(template.join("complete")).unwrap();
        }
        drop(turn);
        let prefix = self.world.path("wine");
        fs::create_dir(&prefix).unwrap();
        Command::new("cp").arg("-rs").arg(template.join("drive_c")).arg(&prefix).ok();
        let own = ["dosdevices", "system.reg", "user.reg", "userdef.reg", ".update-timestamp"];
        Command::new("cp").arg("-a").args(own).arg(&prefix).current_dir(template).ok();
    }

    fn boot(&self) {
        // The server and Wine's services outlive each program, so they must hold none of its pipes.
        self.detached(self.tool("wineserver").arg("--persistent=60"));
        self.detached(self.tool("wine").args(["cmd", "/c", "exit"]));
        self.set_system_file("opencl.dll", None);
        for fake in ["bcryptprimitives.dll", "dxgi.dll"] {
            self.set_system_file(fake, Some(&self.test_file(fake)));
        }
        self.world.set("FAKE_INTEGRITY", MEDIUM_INTEGRITY);
        for file in ["OpenCL.dll", "icd-scan.exe", "ocl_debug_layer.dll"] {
            self.world.copy(&self.built.join(file), &format!("app/{file}"));
        }
        self.install("platforms.exe", "app");
    }

    fn tool(&self, name: &str) -> Command {
        let mut words = self.launcher.iter().map(PathBuf::as_path).chain([Path::new(name)]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words);
        command
    }

    fn detached(&self, command: &mut Command) {
        assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success(), "{command:?}");
    }

    /// Later programs run as in an administrator's shell, or as in an ordinary one.
    pub fn set_elevated(&self, is_elevated: bool) {
        self.world.set("FAKE_INTEGRITY", if is_elevated { "0x3000" } else { MEDIUM_INTEGRITY });
    }

    pub fn test_file(&self, name: &str) -> PathBuf {
        self.built.join("tests").join(name)
    }

    /// Copies one of the test programs into a folder of the world.
    pub fn install(&self, name: &str, folder: &str) -> PathBuf {
        self.world.copy(&self.test_file(name), &format!("{folder}/{name}"))
    }

    /// Replaces or removes a file in the system's folder.
    pub fn set_system_file(&self, name: &str, source: Option<&Path>) {
        let relative = format!("wine/drive_c/windows/{}/{name}", self.system);
        // It may be a link, whose target other scenarios use.
        _ = fs::remove_file(self.world.path(&relative));
        if let Some(source) = source {
            self.world.copy(source, &relative);
        }
    }

    /// Returns the Windows path of `mocks/<name>.dll`.
    pub fn mock(&self, script: Script) -> String {
        self.mock_at(&format!("mocks/{}.dll", script.name), script)
    }

    pub fn mock_at(&self, relative: &str, script: Script) -> String {
        windows_path(&self.world.mock_from(&self.built.join("mock.dll"), relative, script))
    }

    /// Sound drivers, each with a platform of that name.
    pub fn drivers<const N: usize>(&self, names: [&str; N]) -> [String; N] {
        names.map(|name| self.mock(Script::new(name)))
    }

    /// Makes this the machine, in place of any earlier one.
    pub fn set_machine(&self, machine: &Machine) {
        let text = machine.registry_file(self.system == "syswow64");
        self.world.write("machine.reg", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        self.run(&["reg", "import", "machine.reg"]).expect_code(0);
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.tool("wine");
        // For a relative path, Wine would put a process of its own in between.
        let own_program = self.world.path(arguments[0]);
        command.arg(if own_program.exists() { &own_program } else { Path::new(arguments[0]) }).args(&arguments[1..]);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).run()
    }

    pub fn scan(&self, arguments: &[&str]) -> Ran {
        self.run(&[&["app/icd-scan.exe"], arguments].concat())
    }

    /// What a program gets from this project's loader, which must leave nothing behind.
    #[track_caller]
    pub fn listing(&self) -> Listing {
        let listing = Listing::read(self.run(&["app/platforms.exe"]));
        assert_eq!((&*listing.loader, &*listing.leftovers), ("ocl-loader", &[][..]));
        listing
    }

    #[track_caller]
    pub fn platforms(&self) -> Vec<String> {
        self.listing().platforms
    }

    /// The output of `every_slot.exe`, with a fresh journal.
    pub fn every_slot(&self) -> String {
        self.install("every_slot.exe", "app");
        self.world.write("mocks/journal", "");
        self.run(&["app/every_slot.exe"]).expect_code(0).stdout
    }
}

impl Drop for Wine<'_> {
    fn drop(&mut self) {
        self.tool("wineserver").arg("--kill").run();
        self.tool("wineserver").arg("--wait").run();
    }
}

fn set_variables(world: &World) {
    world.set("WINEPREFIX", world.path("wine")).set("WINEDLLOVERRIDES", OVERRIDES);
    world.set("WINEDEBUG", "-all").set("LC_ALL", "C.UTF-8");
    for unwanted in ["DISPLAY", "WAYLAND_DISPLAY", "OCL_ICD_VENDORS", "OPENCL_LAYER_PATH"] {
        world.unset(unwanted);
    }
}

impl Listing {
    #[track_caller]
    pub fn read(ran: Ran) -> Self {
        let stdout = ran.expect_code(0).stdout;
        let lines = |label| -> Vec<String> {
            stdout.lines().filter_map(|line| line.strip_prefix(label)).map(str::to_owned).collect()
        };
        Listing {
            loader: lines("loader ").concat(),
            platforms: lines("platform "),
            devices: lines("device "),
            calls: lines("calls ").concat().parse().unwrap(),
            leftovers: lines("left "),
        }
    }
}
