//! The entry points and shortcuts of x86-64 Linux. Their instructions are in `x86_64.s`.

use crate::{gates, generated::routed, guards, proofs};
use cl_abi::CL_ICD2_TAG_KHR;

/// Each slot has a block of code: its entry point, and then its two shortcuts. None of them crosses a cache line.
const BLOCK_SIZE: usize = 128;
const PLAIN_SHORTCUT: usize = 37;
const GUARDED_SHORTCUT: usize = 64;

std::arch::global_asm!(
    include_str!("x86_64.s"),
    "stubs_begin",
    include_str!("../generated/stubs.s"),
    "stubs_end",
    gates = sym gates::GATES,
    slow_ways = sym gates::SLOW_WAYS,
    routed = sym routed::TABLE,
    multiplier = sym proofs::MULTIPLIER,
    proofs = sym proofs::PROOFS,
    buckets = const proofs::BUCKETS,
    bucket_shift = const proofs::BUCKET_SHIFT,
    tag_upper_half = const CL_ICD2_TAG_KHR >> 32,
    block_size = const BLOCK_SIZE,
    plain_shortcut = const PLAIN_SHORTCUT,
    guarded_shortcut = const GUARDED_SHORTCUT,
    options(att_syntax),
);

unsafe extern "C" {
    /// The first slot's block.
    fn ocl_loader_stubs();
}

fn block(slot: usize) -> usize {
    ocl_loader_stubs as *const () as usize + slot * BLOCK_SIZE
}

/// The entry point of a slot that belongs to an extension.
pub fn extension_entry_point(slot: usize) -> Option<usize> {
    let core_since = cl_abi::CORE_SINCE.get(slot)?;
    if core_since.is_none() { Some(block(slot)) } else { None }
}

/// For a slot whose first argument is no handle, this leads to `generated/routed.rs` at once.
pub fn shortcut(slot: usize) -> usize {
    block(slot) + if guards::is_guarded(slot) { GUARDED_SHORTCUT } else { PLAIN_SHORTCUT }
}
