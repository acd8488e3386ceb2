//! What happens when the process exits, or the library is unloaded.

use crate::{drivers, host, layers, logging};
use icd_scan::os::Module;
use icd_scan::settings::{Settings, environment};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(PartialEq)]
pub enum Ending {
    Exit,
    /// Or an exit that cannot be told from one, so whatever follows from this must be harmless then.
    Unload,
}

/// Set when start-up ends. An exit in the middle of start-up tears nothing down.
static CLOSES_LIBRARIES: OnceLock<bool> = OnceLock::new();
static IS_PINNED: AtomicBool = AtomicBool::new(false);

/// Keeps the loader mapped, because something that outlives it has pointers into it.
pub fn pin(reason: &str) {
    if !IS_PINNED.swap(true, Ordering::Relaxed) {
        log::debug!("the loader stays in memory: {reason}");
        Module::ours().inspect(|module| module.pin());
    }
}

pub fn prepare(settings: &Settings) {
    if settings.environment.is_on(environment::LEGACY_TERMINATION) {
        return pin("legacy termination was asked for");
    }
    host::watch_for_exit();
    CLOSES_LIBRARIES.get_or_init(|| closes_libraries(settings));
}

pub fn closes_libraries(settings: &Settings) -> bool {
    !settings.environment.is_on(environment::DISABLE_UNLOADING)
}

/// Takes no lock: the thread that holds it may never run again.
pub fn run(ending: Ending) {
    let Some(&closes_libraries) = CLOSES_LIBRARIES.get() else { return };
    layers::stop();
    if ending == Ending::Exit || IS_PINNED.load(Ordering::Relaxed) {
        return;
    }
    if closes_libraries {
        log::debug!("closing the layers, and the drivers that allow it");
        // SAFETY: if this is an exit after all, glibc keeps each library mapped until its destructors have run. Only
        // one that depends on the loader is ahead of us in that, and such a one has pinned it.
        unsafe {
            layers::close();
            drivers::close();
        }
    }
    logging::stop();
}
