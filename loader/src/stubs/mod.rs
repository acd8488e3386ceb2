//! The few instructions that a call passes on its way to a driver.
//!
//! Each slot has an *entry point*, which programs call, and a *shortcut*, which leads from the slow way straight to
//! the driver when that is safe. Whatever a shortcut cannot settle goes on to `generated/routed.rs`.
//!
//! `portable.rs` says in Rust what they do. On x86-64 Linux the same steps are in assembly, because the compiler does
//! not fold a load into a comparison or a jump, and so needs a third more instructions.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64", target_pointer_width = "64")))]
mod portable;
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_pointer_width = "64"))]
mod x86_64;

#[cfg(not(all(target_os = "linux", target_arch = "x86_64", target_pointer_width = "64")))]
pub use portable::{extension_entry_point, shortcut};
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_pointer_width = "64"))]
pub use x86_64::{extension_entry_point, shortcut};
