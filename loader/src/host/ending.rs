//! Passes the end of the library's life on to whoever has asked for it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(PartialEq)]
pub enum Ending {
    Exit,
    /// Or an exit that cannot be told from one, so whatever follows from this must be harmless then.
    Unload,
}

static HANDLER: OnceLock<fn(Ending)> = OnceLock::new();
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

pub fn set_handler(handler: fn(Ending)) {
    HANDLER.get_or_init(|| handler);
}

pub fn announce(ending: Ending) {
    HAS_ENDED.store(true, Ordering::Relaxed);
    if let Some(handler) = HANDLER.get() {
        handler(ending);
    }
}

pub fn has_ended() -> bool {
    HAS_ENDED.load(Ordering::Relaxed)
}
