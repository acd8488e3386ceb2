//! The DLLs as files: what they export, import and declare.

use super::wine::{WINDOWS, make};
use scenarios::*;
use std::{fs, path::Path, process::Command};

scenarios![the_x86_64_dll_is_a_drop_in: WINDOWS, the_x86_dll_is_a_drop_in_with_stdcall: MINGW_32 & STD_WINDOWS_32];

fn listed_exports(list: &str) -> Vec<String> {
    let list = fs::read_to_string(workspace().join("loader/link/generated").join(list)).unwrap();
    list.lines().filter_map(|line| line.strip_prefix("  ")).map(str::to_owned).collect()
}

/// In lower case.
pub fn imported_dlls(file: &Path, architecture: &str) -> Vec<String> {
    let headers = Command::new(format!("{architecture}-w64-mingw32-objdump")).arg("-p").arg(file).ok();
    headers.lines().filter_map(|line| line.trim().strip_prefix("DLL Name: ")).map(str::to_lowercase).collect()
}

pub fn assert_is_a_drop_in(dll: &Path, architecture: &str) {
    let headers = Command::new(format!("{architecture}-w64-mingw32-objdump")).arg("-p").arg(dll).ok();
    let table = headers.split_once("[Ordinal/Name Pointer] Table\n").unwrap().1;
    let exports: Vec<_> = table.lines().map_while(|line| line.split_whitespace().last()).collect();
    let mut expected = listed_exports("OpenCL.def");
    expected.sort_unstable();
    assert_eq!(exports, expected);
    assert_eq!(exports.len(), 124);

    let always_loaded = ["kernel32", "ntdll", "msvcrt", "advapi32", "api-ms-win-core-synch"];
    for import in imported_dlls(dll, architecture) {
        assert!(always_loaded.iter().any(|name| import.starts_with(name)), "it imports {import}");
    }

    let mut windres = Command::new(format!("{architecture}-w64-mingw32-windres"));
    assert_contains(&windres.arg("-i").arg(dll).args(["-J", "coff", "-O", "rc"]).ok(), &["FILEVERSION 3, 1, 0, 0"]);
}

fn the_x86_64_dll_is_a_drop_in(_: &World) {
    assert_is_a_drop_in(&make("windows-tests", "x86_64").join("OpenCL.dll"), "x86_64");
}

fn the_x86_dll_is_a_drop_in_with_stdcall(world: &World) {
    let only_the_dll = ["windows-x86", "WINDOWS_TOOLS="];
    let built = crate::build("i686-pc-windows-gnu", Command::new("make").args(only_the_dll));
    assert_is_a_drop_in(&built.join("OpenCL.dll"), "i686");
    // The C compiler works out each function's suffix for itself, and must find it in the import library.
    let import_library = built.join("libOpenCL.a");
    world.compile("i686-w64-mingw32-gcc", "every_slot.c", "every_slot.exe", &[import_library.to_str().unwrap()]);

    // rustc gives a function that suffix, within the DLL, only if it compiled it as stdcall with that many bytes.
    let symbols = Command::new("i686-w64-mingw32-nm").arg(built.join("OpenCL.dll")).ok();
    let decorated = listed_exports("OpenCL-x86.def");
    assert_eq!(decorated.iter().filter(|name| symbols.contains(&format!(" T _{name}\n"))).count(), 124);
}
