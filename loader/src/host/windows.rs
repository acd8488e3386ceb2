//! Threads, stderr and the end of the library's life, on Windows.

use super::ending::{self, Ending};
use std::{ffi::c_void, io::Write};
use windows_sys::Win32::Foundation::{HINSTANCE, TRUE};
use windows_sys::Win32::System::{SystemServices::DLL_PROCESS_DETACH, Threading::GetCurrentThreadId};

extern "system" fn on_event(_: HINSTANCE, reason: u32, reserved: *mut c_void) -> i32 {
    if reason == DLL_PROCESS_DETACH {
        ending::announce(if reserved.is_null() { Ending::Unload } else { Ending::Exit });
    }
    TRUE
}

// Defined as a jump, because `#[no_mangle]` would also export it.
#[cfg(target_arch = "x86_64")]
std::arch::global_asm!(".globl DllMain", "DllMain: jmp {}", sym on_event);
#[cfg(target_arch = "x86")]
std::arch::global_asm!(".globl \"_DllMain@12\"", "\"_DllMain@12\": jmp {}", sym on_event);
#[cfg(target_arch = "aarch64")]
std::arch::global_asm!(".globl DllMain", "DllMain: b {}", sym on_event);
#[cfg(target_arch = "arm64ec")]
#[unsafe(no_mangle)]
extern "system" fn DllMain(module: HINSTANCE, reason: u32, reserved: *mut c_void) -> i32 {
    on_event(module, reason, reserved)
}

/// `DllMain` is told which ending it is.
pub fn watch_for_exit() {}

pub fn thread_id() -> usize {
    // SAFETY: no preconditions.
    unsafe { GetCurrentThreadId() as usize }
}

pub fn write_to_stderr(line: &[u8]) {
    _ = std::io::stderr().write_all(line);
}
