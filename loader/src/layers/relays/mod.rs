//! Lets a layer stop although the layer above it cannot.
//!
//! The upper layer outlives the lower one, and may have copied its target, where the loader cannot change it. So it is
//! given relays in place of the lower layer's functions. A relay looks its function up anew at each call.

#[cfg_attr(has_assembly, path = "x86_64.rs")]
#[cfg_attr(not(has_assembly), path = "portable.rs")]
mod code;

use crate::table::Table;
use std::sync::atomic::{AtomicUsize, Ordering};

/// One set serves any number of layers, as long as none between them can stop. Each set is code of its own.
const SETS: usize = 2;

static TARGETS: [Table; SETS] = [const { Table::empty() }; SETS];
static TAKEN: AtomicUsize = AtomicUsize::new(0);

pub struct Relays {
    /// Where they look their functions up. It is empty at first.
    pub target: &'static Table,
    set: usize,
}

impl Relays {
    pub fn address(&self, slot: usize) -> usize {
        code::address(self.set, slot)
    }
}

pub fn are_used_up() -> bool {
    TAKEN.load(Ordering::Relaxed) >= SETS
}

/// An unused set, while there is one.
pub fn take() -> Option<Relays> {
    let set = TAKEN.fetch_add(1, Ordering::Relaxed);
    Some(Relays { target: TARGETS.get(set)?, set })
}
