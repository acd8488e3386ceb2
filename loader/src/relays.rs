//! Targets for old-style layers that sit above a layer that can stop.
//!
//! Such a layer outlives the one below, and may have copied its target. So it is handed relays: functions that look
//! the real target up at each call.

use crate::{arena, layers::Target};
use cl_abi::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Each set of relays is code of its own, so there are few.
const SETS: usize = 2;

/// Rarely used, so it lies behind the arena, off the pages that start-up touches.
#[cfg_attr(target_os = "linux", unsafe(link_section = ".bss.zzz_relays"))]
static TARGETS: [Target; SETS] = [const { [const { AtomicUsize::new(0) }; SLOT_COUNT] }; SETS];
static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// An unused target, still to be filled, and the table of relays that leads to it.
pub fn take() -> Option<(&'static Target, &'static Dispatch)> {
    let set = TAKEN.fetch_add(1, Ordering::Relaxed);
    let tables: [fn() -> Dispatch; SETS] = [table::<0>, table::<1>];
    Some((TARGETS.get(set)?, arena::keep(tables.get(set)?())))
}

#[inline(always)]
#[expect(clippy::indexing_slicing, reason = "the compiler checks this index")]
fn target<const SET: usize>() -> &'static Target {
    const { assert!(SET < SETS) };
    &TARGETS[SET]
}

macro_rules! relay_table {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        $(unsafe extern "system" fn $name<const SET: usize>($($parameter: $type),*) $(-> $result)? {
            let address = slot::$name.of(target::<SET>()).load(Ordering::Acquire);
            // SAFETY: the target is filled before its relays are handed out; the arguments are passed on as they came.
            unsafe { slot::$name.function(address as _)($($parameter),*) }
        })*

        fn table<const SET: usize>() -> Dispatch {
            Dispatch { $($name: $name::<SET>),* }
        }
    };
}
each_function!(relay_table);
